package rest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"

	"runnel/internal/template"
	"runnel/sinks"
	"runnel/sql/value"
)

// layout is the parts of a request that can be templates. A message's address in the outbox
// has only those that are, so all the others follow an update of the action and stay off the disk:
//
//	{"/":"/devices/kiln","?at":"at=7","X-Site":"north","=note":"a field of formData"}
//
// A key that comes again has a + added. The key ":", if it is there, has the bodyType that the payload was made for.
type layout struct {
	path                   *part
	query, headers, fields []*part
	templated              []*part
	scratch                []byte
}

const pathKey, typeKey = "/", ":"

type part struct {
	name, key string
	*template.Template
	// blank is the text for a row without columns. It also serves messages from before the part was a template.
	blank string
}

// address is a stored address, by key.
type address map[string]string

func parseAddress(stored []byte) (a address, err error) {
	if len(stored) > 0 {
		err = json.Unmarshal(stored, &a)
	}
	return a, err
}

// appendTyped appends a stored address, which may be empty, with a body type added.
func appendTyped(dst, stored []byte, bodyType string) []byte {
	dst = append(append(append(dst, `{"`+typeKey+`":"`...), bodyType...), '"')
	if len(stored) == 0 {
		return append(dst, '}')
	}
	return append(append(dst, ','), stored[1:]...)
}

func (a address) text(p *part) string {
	if text, has := a[p.key]; has && !p.Fixed {
		return text
	}
	return p.blank
}

func newLayout(resource string, headers, fields map[string]string) (*layout, error) {
	l := new(layout)
	var failure error
	add := func(name, key string, parsed *template.Template, err error) *part {
		if err != nil {
			failure = err
			return nil
		}
		for slices.ContainsFunc(l.templated, func(other *part) bool { return other.key == key }) {
			key += "+"
		}
		p := &part{name: name, key: key, Template: parsed, blank: parsed.Prefix}
		if !p.Fixed {
			p.blank, l.templated = string(p.render(nil, value.NewObject(nil), new(value.Arena))), append(l.templated, p)
		}
		return p
	}
	path, parameters := splitURL(resource)
	parsed, err := template.Parse("url", path, printInPath)
	l.path = add("", pathKey, parsed, err)
	for _, parameter := range parameters {
		name, _, _ := strings.Cut(template.Sample(parameter), "=")
		parsed, err := template.Parse("url", parameter, printInQuery)
		l.query = append(l.query, add(name, "?"+name, parsed, err))
	}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		parsed, err := parseHeader(name, headers[name], printInHeader)
		l.headers = append(l.headers, add(name, http.CanonicalHeaderKey(name), parsed, err))
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		parsed, err := template.Parse("formData."+name, fields[name], template.PrintData)
		l.fields = append(l.fields, add(name, "="+name, parsed, err))
	}
	if all := l.template(); all != nil && all.ReadsRow && all.ReadsArray && failure == nil {
		failure = errors.New("the templates of url, headers and formData must all read a row, or all read the array of rows")
	}
	return l, failure
}

var printInHeader = sinks.PlacePrinter(func(r rune, _ bool) bool { return unicode.IsControl(r) })

func parseHeader(name, text string, print template.Printer) (*template.Template, error) {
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

func (p *part) render(dst []byte, data value.Value, arena *value.Arena) []byte {
	if dst = sinks.AppendPlace(dst, p.Template, data, arena); p.key == pathKey {
		return mendPath(dst)
	}
	return dst
}

// template returns the template of the address, or nil.
func (l *layout) template() *template.Template {
	var all []*template.Template
	for _, p := range l.templated {
		all = append(all, p.Template)
	}
	if all == nil {
		return nil
	}
	return template.Combine(all, l.appendAddress)
}

func (l *layout) appendAddress(dst []byte, data value.Value, arena *value.Arena) []byte {
	separator := byte('{')
	for _, p := range l.templated {
		l.scratch = p.render(l.scratch[:0], data, arena)
		dst = append(value.NewText(p.key).AppendJSON(append(dst, separator)), ':')
		dst, separator = value.BorrowText(l.scratch).AppendJSON(dst), ','
	}
	return append(dst, '}')
}

// resource returns the path and the query.
func (l *layout) resource(a address) string {
	resource, separator := a.text(l.path), "?"
	for _, p := range l.query {
		resource, separator = resource+separator+a.text(p), "&"
	}
	return resource
}

// form returns the fields of formData.
func (l *layout) form(a address) map[string]string {
	fields := map[string]string{}
	for _, p := range l.fields {
		fields[p.name] = a.text(p)
	}
	return fields
}
