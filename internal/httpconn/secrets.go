package httpconn

import (
	"cmp"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"runnel/internal/props"
)

// Secrets are the texts of a request that must not be shown if they come back.
type Secrets []string

// SecretsOf finds them in a request as it was sent, since a template may be a part of one.
func SecretsOf(address string, header http.Header, fields map[string]string) (found Secrets) {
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

// Hide masks the secrets in a text, which it also makes valid UTF-8.
func (s Secrets) Hide(text string) string {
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

// HideIn is for the errors of net/http, which quote a reply that it cannot parse.
func (s Secrets) HideIn(err error) error { return &maskedError{err, s.Hide(err.Error())} }

type maskedError struct {
	error
	text string
}

func (e *maskedError) Error() string { return e.text }
func (e *maskedError) Unwrap() error { return e.error }
