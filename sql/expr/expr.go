// Package expr compiles expressions to closures.
package expr

import (
	"fmt"

	"runnel/sql"
	"runnel/sql/funcs"
	"runnel/sql/value"
)

// Env is the row that closures are evaluated on. A rule has one, and is run by one goroutine at a time.
type Env struct {
	funcs.Context
	Row
	// Window is the one whose rows are being sent, or else zero.
	Window Window
	rows   uint64
}

// Window is the bounds of a window, in Unix milliseconds.
type Window struct{ Start, End int64 }

// Row is the part of an Env that an operator must put back after it has sent other rows.
type Row struct {
	Slots []value.Value
	// Time is its timestamp or its arrival, in Unix milliseconds.
	Time int64
	// Side numbers its stream among those of a join.
	Side int
	// Err is the first failure on this row. After it, results mean nothing.
	// Keeping it here spares every closure an error result.
	Err error
	// serial differs for each row, so that a remembered result knows when it is stale.
	serial uint64
}

// Start begins the evaluation of another row.
func (e *Env) Start(slots []value.Value) {
	e.rows++
	e.Slots, e.Err, e.serial = slots, nil, e.rows
}

// Eval computes a value.
type Eval func(*Env) value.Value

// Test computes a condition. Null counts as false.
type Test func(*Env) bool

// Scope says what names mean.
type Scope interface {
	// Resolve returns the meaning of a node, or the zero Binding for a node that the compiler should handle itself.
	Resolve(node sql.Expr) Binding
}

// Binding is the meaning of a node. Column is set if Eval just reads it.
type Binding struct {
	Column *value.Column
	Eval   Eval
}

// Compiler compiles the expressions of one statement. It notes the first
// error, after which its results must not be run.
type Compiler struct {
	Text  sql.Text
	Scope Scope
	Err   error
}

// Refuse notes an error at a node.
func (c *Compiler) Refuse(at sql.Expr, format string, args ...any) {
	if c.Err == nil {
		c.Err = c.Text.Errorf(at, format, args...)
	}
}

// site is a node, as a failure at run time names it.
type site struct {
	text sql.Text
	span sql.Span
}

func (c *Compiler) site(node sql.Expr) site { return site{c.Text, node.Pos()} }

func (s site) fail(env *Env, err error) value.Value {
	if env.Err == nil {
		env.Err = fmt.Errorf("%s: %w", s.text.Excerpt(s.span), err)
	}
	return value.Value{}
}

// Value compiles an expression.
func (c *Compiler) Value(node sql.Expr) Eval { return c.bind(node).Eval }

func (c *Compiler) bind(node sql.Expr) Binding {
	if c.Err != nil {
		return Binding{}
	}
	binding := c.Scope.Resolve(node)
	if binding.Eval == nil {
		binding.Eval = c.Compute(node)
	}
	return binding
}

// Read gives the value of a column.
func Read(column *value.Column) Eval {
	return func(env *Env) value.Value { return env.Slots[column.Slot] }
}

// Compute compiles a node without asking the Scope for its meaning.
func (c *Compiler) Compute(node sql.Expr) Eval {
	switch node := node.(type) {
	case *sql.Literal:
		return Constant(node.Value)
	case *sql.Member:
		of, name := c.Value(node.Of), node.Name.Name
		return func(env *Env) value.Value { return of(env).Member(name, env.Arena) }
	case *sql.Index:
		return c.index(node)
	case *sql.Slice:
		return c.slice(node)
	case *sql.Case:
		return c.caseOf(node)
	case *sql.Call:
		return c.call(node)
	case *sql.Unary:
		if node.Op == "-" {
			return c.arithmetic(node, "-", Constant(value.NewBigint(0)), c.Value(node.Operand))
		}
	case *sql.Binary:
		if operations[node.Op] != nil {
			return c.arithmetic(node, node.Op, c.Value(node.Left), c.Value(node.Right))
		}
	}
	test := c.condition(node)
	if test == nil {
		c.Refuse(node, "%s does not belong here", c.Text.Excerpt(node))
	}
	return func(env *Env) value.Value { return value.NewBool(test(env)) }
}

// Values compiles several expressions.
func (c *Compiler) Values(nodes []sql.Expr) []Eval {
	evals := make([]Eval, len(nodes))
	for i, node := range nodes {
		evals[i] = c.Value(node)
	}
	return evals
}

// Constant always gives v.
func Constant(v value.Value) Eval { return func(*Env) value.Value { return v } }

// Once evaluates eval at most once a row, however often it is asked.
func Once(eval Eval) Eval {
	var (
		serial uint64
		result value.Value
	)
	return func(env *Env) value.Value {
		if serial != env.serial {
			result, serial = eval(env), env.serial
		}
		return result
	}
}

func (c *Compiler) caseOf(node *sql.Case) Eval {
	results, otherwise := c.Values(node.Then), Constant(value.Value{})
	if node.Else != nil {
		otherwise = c.Value(node.Else)
	}
	var operand Eval
	if node.Operand != nil {
		operand = Once(c.Value(node.Operand))
	}
	tests := make([]Test, len(node.When))
	for i, when := range node.When {
		if operand == nil {
			tests[i] = c.Test(when)
		} else {
			tests[i] = c.site(node).comparison("=", operand, c.comparable(when))
		}
	}
	var index literalIndex
	if operand != nil {
		index = indexLiterals(node.When)
	}
	return func(env *Env) value.Value {
		if index.exists() {
			if i, sure := index.find(operand(env)); sure && i >= 0 {
				return results[i](env)
			} else if sure {
				return otherwise(env)
			}
		}
		for i, test := range tests {
			if test(env) {
				return results[i](env)
			}
		}
		return otherwise(env)
	}
}
