package httpconn

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"runnel/internal/props"
	"runnel/internal/template"
	"runnel/sinks"
	"runnel/sql/value"
)

const longestURL = 8 << 10

// Endpoint is a URL, cut where a template may begin.
type Endpoint struct {
	// Origin is the scheme, host and port, and Resource all that follows.
	Origin, Resource string
	// Header has the URL's credentials, if any.
	Header http.Header
}

var originAndResource = regexp.MustCompile(`(?is)^(https?://[^/?#]*)(.*)$`)

// ParseEndpoint refuses a URL in which a template could choose the server.
func ParseEndpoint(text string) (*Endpoint, error) {
	if len(text) > longestURL {
		return nil, errors.New("url: it can be at most 8 KiB")
	}
	parts := originAndResource.FindStringSubmatch(text)
	if head, _, templated := strings.Cut(text, "{{"); templated && (parts == nil || len(head) <= len(parts[1])) {
		return nil, errors.New("url: a row cannot choose the scheme, host or port; a template may follow them, as in http://host/{{.path}}")
	}
	invalid := fmt.Errorf("url: %q is not a URL such as https://host:8443/path", value.Excerpt(props.MaskURL(text), 200))
	if parts == nil {
		return nil, invalid
	}
	// The sample also keeps a value from completing a % that is left open.
	parsed, err := url.Parse(template.Sample(text))
	if err != nil || parsed.Hostname() == "" {
		return nil, invalid
	}
	if port, err := strconv.ParseUint(cmp.Or(parsed.Port(), "80"), 10, 16); err != nil || port == 0 {
		return nil, invalid
	}
	e := &Endpoint{Origin: parsed.Scheme + "://" + strings.ReplaceAll(strings.ToLower(parsed.Host), "%", "%25"), Resource: parts[2], Header: http.Header{}}
	if password, _ := parsed.User.Password(); parsed.User != nil {
		e.Header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(parsed.User.Username()+":"+password)))
	}
	return e, nil
}

// ownEscaping finds calls of urlquery, after which a value would be escaped twice.
var ownEscaping = regexp.MustCompile(`(\{\{(?:[^{}]*[\s|(])?)urlquery\b`)

// SplitURL returns the templates of the path and of each parameter.
func SplitURL(resource string) (path string, parameters []string) {
	resource, _, _ = cutTemplate(ownEscaping.ReplaceAllString(resource, "${1}print"), '#')
	path, resource, more := cutTemplate(resource, '?')
	for more {
		var parameter string
		parameter, resource, more = cutTemplate(resource, '&')
		parameters = append(parameters, parameter)
	}
	return path, parameters
}

// cutTemplate cuts at the first separator that leaves a template on each side, and so not inside an action or a block.
func cutTemplate(text string, separator byte) (before, after string, found bool) {
	parses := func(text string) bool {
		_, err := template.Parse("url", text, template.PrintData)
		return err == nil
	}
	for i := range len(text) {
		if text[i] == separator && parses(text[:i]) && parses(text[i+1:]) {
			return text[:i], text[i+1:], true
		}
	}
	return text, "", false
}

func isReserved(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("-._~", r)
}

var (
	// PrintInQuery escapes a value for a parameter.
	PrintInQuery = sinks.PlacePrinter(func(r rune, _ bool) bool { return isReserved(r) })
	printURL     = sinks.PlacePrinter(func(r rune, _ bool) bool { return isReserved(r) && !strings.ContainsRune("!$&'()*+,;=:@[]/?%", r) })
)

// escapeURL escapes what a URL's own text should have. Otherwise net/url would encode the path anew, and turn %2F into /.
func escapeURL(resource string) string { return string(printURL(nil, value.NewText(resource))) }

// emptyMark is printed for an empty value, until MendPath sees whether that is all of a segment.
const emptyMark = "\x00"

// PrintInPath escapes a value for a path, which then needs MendPath.
func PrintInPath(dst []byte, v value.Value) []byte {
	if printed := PrintInQuery(dst, v); len(printed) > len(dst) {
		return printed
	}
	return append(dst, emptyMark...)
}

var (
	emptySegment = regexp.MustCompile(`/\x00+($|/)`)
	// Escaping does not tame dots, since many servers decode a path before they resolve it.
	dotSegment = regexp.MustCompile(`(/|%2F|%5C)(\.\.?(?:$|[/?]|%2F|%5C|%3B))`)
)

// MendPath keeps values from naming the parent of the resource that the template means.
func MendPath(path []byte) []byte {
	for emptySegment.Match(path) {
		path = emptySegment.ReplaceAll(path, []byte("/"+sinks.MissingName+"${1}"))
	}
	path = bytes.ReplaceAll(path, []byte(emptyMark), nil)
	for dotSegment.Match(path) {
		path = dotSegment.ReplaceAll(path, []byte("${1}_${2}"))
	}
	return path
}
