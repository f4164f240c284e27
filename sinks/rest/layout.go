package rest

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"runnel/internal/httpconn"
	"runnel/internal/props"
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
	path, parameters := httpconn.SplitURL(resource)
	parsed, err := template.Parse("url", path, httpconn.PrintInPath)
	l.path = add("", pathKey, parsed, err)
	for _, parameter := range parameters {
		name, _, _ := strings.Cut(template.Sample(parameter), "=")
		parsed, err := template.Parse("url", parameter, httpconn.PrintInQuery)
		l.query = append(l.query, add(name, "?"+name, parsed, err))
	}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		parsed, err := httpconn.ParseHeader(name, headers[name], httpconn.PrintInHeader)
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

func (p *part) render(dst []byte, data value.Value, arena *value.Arena) []byte {
	if dst = sinks.AppendPlace(dst, p.Template, data, arena); p.key == pathKey {
		return httpconn.MendPath(dst)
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

// anyOrigin makes a URL of a path or a query.
const anyOrigin = "http://h/"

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
