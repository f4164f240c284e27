package sql

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"runnel/sql/value"
)

// Error is a fault at a place in the user's own text. Lines and columns count characters from 1.
type Error struct {
	Line, Column int
	// Length counts the characters of what is at fault.
	Length  int
	Message string
}

func (e *Error) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Message)
}

// Text is a statement as the user wrote it.
type Text string

// Errorf returns an Error at the start of a node.
func (t Text) Errorf(at Expr, format string, args ...any) error {
	before := string(t[:at.Pos().Start])
	return &Error{
		Line:    strings.Count(before, "\n") + 1,
		Column:  utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1,
		Length:  utf8.RuneCountInString(string(t[len(before):max(len(before), at.Pos().End)])),
		Message: fmt.Sprintf(format, args...),
	}
}

// Of returns the text of a node.
func (t Text) Of(node Expr) string { return string(t[node.Pos().Start:node.Pos().End]) }

// Excerpt returns the text of a node for a message: on one line, and cut if it is long.
func (t Text) Excerpt(node Expr) string {
	return strings.Join(strings.Fields(value.Excerpt(t.Of(node), 80)), " ")
}
