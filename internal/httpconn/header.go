package httpconn

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"runnel/internal/template"
	"runnel/sinks"
	"runnel/sql/value"
)

// ContentTypes has the Content-Type of each bodyType.
var ContentTypes = map[string]string{
	"json": "application/json", "text": "text/plain", "html": "text/html", "xml": "application/xml",
	"javascript": "application/javascript", "form": "application/x-www-form-urlencoded", "binary": "application/octet-stream",
}

// PrintInHeader keeps a value from adding a header.
var PrintInHeader = sinks.PlacePrinter(func(r rune, _ bool) bool { return unicode.IsControl(r) })

// ParseHeader checks a header, whose value is a template.
func ParseHeader(name, text string, print template.Printer) (*template.Template, error) {
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return nil, fmt.Errorf("headers: %q is not the name of a header", value.Excerpt(name, 60))
	case !httpguts.ValidHeaderFieldValue(text):
		return nil, fmt.Errorf("headers.%s: it cannot contain a line break or another control character", name)
	case strings.EqualFold(name, "Host") && (strings.Contains(text, "{{") || !httpguts.ValidHostHeader(text)):
		return nil, errors.New("headers.Host: expected a host, and no template")
	}
	return template.Parse("headers."+name, text, print)
}
