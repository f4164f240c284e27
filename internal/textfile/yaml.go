package textfile

import (
	"errors"
	"regexp"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

// blankLine matches a line of white space, in which the parser would refuse a tab.
var blankLine = regexp.MustCompile(`(?m)^[ \t]+$`)

// ParseYAML returns the documents that are not empty, or an error and its line.
func ParseYAML(content []byte) (documents []ast.Node, line int, err error) {
	parsed, err := parser.ParseBytes(blankLine.ReplaceAll(Decode(content), nil), 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		// The library's own message quotes the lines around it, which may hold secrets.
		return nil, syntax.GetToken().Position.Line, errors.New(syntax.GetMessage())
	} else if err != nil {
		return nil, 1, err
	}
	for _, document := range parsed.Docs {
		if body := document.Body; body != nil && body.Type() != ast.NullType && body.Type() != ast.DirectiveType {
			documents = append(documents, body)
		}
	}
	return documents, 0, nil
}
