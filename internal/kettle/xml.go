package kettle

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"runnel/internal/lazy"
	"runnel/internal/textfile"
)

const deepest = 200

// element is one of a file. All methods take nil, which is an absent one.
type element struct {
	tag      string
	line     int
	content  []byte
	children []*element
}

// all returns the elements at a path such as fields/field.
func (e *element) all(path string) (found []*element) {
	if e == nil {
		return nil
	}
	tag, rest, goesOn := strings.Cut(path, "/")
	for _, child := range e.children {
		if strings.EqualFold(child.tag, tag) && goesOn {
			found = append(found, child.all(rest)...)
		} else if strings.EqualFold(child.tag, tag) {
			found = append(found, child)
		}
	}
	return found
}

func (e *element) at(path string) *element { return nth(e.all(path), 0) }

func nth(list []*element, i int) *element {
	if i < len(list) {
		return list[i]
	}
	return nil
}

// own is its text, which is not trimmed, since a separator can be a tab.
func (e *element) own() string {
	if e == nil {
		return ""
	}
	return string(e.content)
}

func (e *element) text(path string) string { return e.at(path).own() }

// word is for text in which white space means nothing.
func (e *element) word(path string) string { return strings.TrimSpace(e.text(path)) }

// keyword is for one of Kettle's own names, which it reads in any letter case.
func (e *element) keyword(path string) string { return strings.ToUpper(e.word(path)) }

func (e *element) flag(path string) bool { return e.flagOr(path, false) }

func (e *element) flagOr(path string, absent bool) bool {
	word := e.keyword(path)
	return word == "" && absent || word == "Y" || word == "YES" || word == "TRUE"
}

func (e *element) number(path string, absent int) int {
	if n, err := strconv.ParseInt(e.word(path), 10, 32); err == nil {
		return int(n)
	}
	return absent
}

var (
	sketchRoot = lazy.Regexp(`^\s*(?:<\?.*?\?>\s*|<!--(?s:.*?)-->\s*)*<trans\s*>`)
	// These are what tutorials print that is not XML.
	sketchWay       = lazy.Regexp(`<(true|false)>(?:\s*(?i:Y|true)?\s*</(?:true|false)>)?`)
	sketchCondition = lazy.Regexp(`(<condition>\s*)<>`)
)

// parse returns the root of a document. An error begins with the line.
func parse(content []byte) (*element, error) {
	if content = textfile.Decode(content); sketchRoot().Match(content) {
		content = sketchCondition().ReplaceAll(sketchWay().ReplaceAll(content, []byte("<$1/>")), []byte("$1"))
	}
	decoder := xml.NewDecoder(bytes.NewReader(content))
	decoder.CharsetReader = func(label string, rest io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToUpper(label), "UTF-16") && utf8.Valid(content) {
			return rest, nil // it has been decoded
		}
		return textfile.NewReader(rest, label)
	}
	open := []*element{{}}
	for {
		token, err := decoder.Token()
		line, _ := decoder.InputPos()
		document, inner := open[0], open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			child := &element{tag: token.Name.Local, line: line}
			if inner.children, open = append(inner.children, child), append(open, child); len(open) > deepest {
				err = fmt.Errorf("elements are nested more than %d deep", deepest)
			} else if len(document.children) > 1 {
				err = fmt.Errorf("<%s> follows the end of the document", child.tag)
			}
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			inner.content = append(inner.content, token...)
		}
		switch syntax, malformed := errors.AsType[*xml.SyntaxError](err); {
		case malformed:
			return nil, fmt.Errorf("%d: malformed XML: %s", syntax.Line, syntax.Msg)
		case errors.Is(err, io.EOF) && len(document.children) == 0:
			return nil, errors.New("1: expected XML that begins with <transformation> or <job>")
		case errors.Is(err, io.EOF):
			return document.children[0], nil
		case err != nil:
			return nil, fmt.Errorf("%d: %w", line, err)
		}
	}
}
