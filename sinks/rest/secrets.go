package rest

import (
	"cmp"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"runnel/internal/props"
)

// secrets are the texts of a request that must not be shown if they come back.
type secrets []string

// anyOrigin makes a URL of a path or a query.
const anyOrigin = "http://h/"

// secretsOf finds them in a request as it was sent, since a template may be a part of one.
func secretsOf(address string, header http.Header, fields map[string]string) (found secrets) {
	for _, given := range props.URLSecrets(address) {
		for _, secret := range given {
			decoded, _ := url.PathUnescape(secret)
			found = append(found, secret, decoded)
		}
	}
	request := http.Request{Header: header}
	if name, password, has := request.BasicAuth(); has {
		found = append(found, cmp.Or(password, name))
	}
	for _, cookie := range request.Cookies() {
		found = append(found, cookie.Value)
	}
	for name := range header {
		if secret := strings.TrimSpace(header.Get(name)); props.IsSecretField(name) {
			_, afterScheme, _ := strings.Cut(secret, " ")
			found = append(found, secret, afterScheme)
		}
	}
	for name, secret := range fields {
		if props.IsSecretField(name) {
			found = append(found, secret)
		}
	}
	return found
}

// hide masks the secrets in a text, which it also makes valid UTF-8.
func (s secrets) hide(text string) string {
	text = strings.ToValidUTF8(text, "?")
	slices.SortFunc(s, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
	for _, secret := range slices.Compact(slices.Clone(s)) {
		if len(secret) < 4 || text == "" { // a shorter one would be found everywhere
			break
		}
		var pattern strings.Builder
		for _, r := range strings.ToValidUTF8(secret, "?") {
			pattern.WriteString(spellings(r))
		}
		echo, err := regexp.Compile(pattern.String())
		if err != nil { // it is too long to look for
			return props.Mask
		}
		text = echo.ReplaceAllLiteralString(text, props.Mask)
	}
	return text
}

// spellings returns a pattern for a character as it is, or escaped for JSON, for HTML or any number of times for a URL.
func spellings(r rune) string {
	plain := regexp.QuoteMeta(string(r))
	if !isReserved(r) && r != '~' {
		return plain
	}
	if r == ' ' || r == '+' { // a query has one for the other
		return `(?i:[ +]|%(?:25)*2[0b]|\\u002b|&#(?:43|x2b);)`
	}
	var inURL, inJSON string
	for _, b := range []byte(string(r)) {
		inURL += fmt.Sprintf("%%(?:25)*%02x", b)
	}
	for _, unit := range utf16.AppendRune(nil, r) {
		inJSON += fmt.Sprintf(`\\u%04x`, unit)
	}
	named := regexp.QuoteMeta(strings.Replace(html.EscapeString(string(r)), "&#34;", "&quot;", 1))
	return fmt.Sprintf(`(?i:%s|%s|&#0*%d;|&#x0*%x;|%s|\\?%s)`, inURL, inJSON, r, r, named, plain)
}

// hideIn is for the errors of net/http, which quote a reply that it cannot parse.
func (s secrets) hideIn(err error) error { return &maskedError{err, s.hide(err.Error())} }

type maskedError struct {
	error
	text string
}

func (e *maskedError) Error() string { return e.text }
func (e *maskedError) Unwrap() error { return e.error }

// masked returns an address without its secrets. It goes by the keys, since the action may have been changed since.
func (a address) masked() address {
	masked := maps.Clone(a)
	for key, text := range a {
		switch {
		case key == pathKey:
			masked[key] = strings.TrimPrefix(props.MaskURL(anyOrigin+text), anyOrigin)
		case strings.HasPrefix(key, "?"):
			masked[key] = strings.TrimPrefix(props.MaskURL(anyOrigin+"?"+text), anyOrigin+"?")
		case props.IsSecretField(strings.Trim(key, "=+")):
			masked[key] = props.Mask
		}
	}
	return masked
}
