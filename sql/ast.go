// Package sql parses the dialect: SELECT and CREATE STREAM.
//
// A SELECT is split into tokens (token.go), rewritten into something that
// sqlparser's MySQL grammar accepts (lower.go), and sqlparser's tree is
// converted to the one below (lift.go). No other package sees sqlparser.
package sql

import "runnel/sql/value"

// Limits bound the statements that are accepted.
type Limits struct {
	Size  int // in bytes
	Depth int // of brackets and CASE
}

// MaxDepth is the most that Limits.Depth can be: sqlparser stops at 200 levels.
const MaxDepth = 190

// NoLimits are for a statement that is checked against the real ones at another time.
var NoLimits = Limits{Size: 1 << 30, Depth: MaxDepth}

// Span is a range of bytes in the statement's text.
type Span struct{ Start, End int }

// Pos returns s, so that every node that embeds a Span is an Expr.
func (s Span) Pos() Span { return s }

// Select is a SELECT statement.
type Select struct {
	Text    Text
	Fields  []Field
	From    Source
	Joins   []Join
	Where   Expr
	GroupBy []Expr
	Having  Expr
	OrderBy []Order
	Limit   Expr
}

// Field is an expression in a select list. Alias is nil when it has none.
type Field struct {
	Expr  Expr
	Alias *Name
	// Invisible keeps it out of the output, for an alias that only other expressions use.
	Invisible bool
}

// Source names a stream. Alias is the stream's own name when none was given.
type Source struct {
	Stream Name
	Alias  string
}

// Join adds a stream. Kind is INNER, LEFT, RIGHT, FULL or CROSS.
type Join struct {
	Source
	Kind string
	On   Expr
}

// Order is one key of ORDER BY.
type Order struct {
	Expr       Expr
	Descending bool
}

// Expr is one of the node types below.
type Expr interface{ Pos() Span }

type (
	// Literal is a constant.
	Literal struct {
		Span
		Value value.Value
	}
	// Name is a column, an alias or a stream.
	Name struct {
		Span
		Name string
	}
	// Star is * or stream.*, with its EXCEPT and REPLACE lists.
	Star struct {
		Span
		Stream  *Name
		Except  []*Name
		Replace []Field
	}
	// Member is Of.Name, or Of->Name when Arrow is set.
	Member struct {
		Span
		Of    Expr
		Name  *Name
		Arrow bool
	}
	// Index is Of[At].
	Index struct {
		Span
		Of, At Expr
	}
	// Slice is Of[From:To]. A bound that is left out is nil.
	Slice struct {
		Span
		Of, From, To Expr
	}
	// Unary has the Op "-", "NOT", "IS NULL" or "IS NOT NULL".
	Unary struct {
		Span
		Op      string
		Operand Expr
	}
	// Binary has an arithmetic or comparison symbol for Op, or "AND", "OR", "LIKE" or "NOT LIKE".
	Binary struct {
		Span
		Op          string
		Left, Right Expr
	}
	// In looks for Operand in List or, if that is nil, in Array.
	In struct {
		Span
		Operand, Array Expr
		List           []Expr
		Not            bool
	}
	// Between includes both bounds.
	Between struct {
		Span
		Operand, Low, High Expr
		Not                bool
	}
	// Case compares Operand with each When or, if it is nil, tests each When.
	Case struct {
		Span
		Operand, Else Expr
		When, Then    []Expr
	}
	// Call is a function call. Name is in lower case.
	Call struct {
		Span
		Name   string
		Args   []Expr
		Filter Expr
		Over   *Over
	}
)

// Over is the OVER clause of a call.
type Over struct {
	PartitionBy []Expr
	OrderBy     []Order
	When        Expr
}
