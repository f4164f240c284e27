package operators

import (
	"runnel/sql/expr"
	"runnel/sql/value"
)

// Fork gives each row to several operators, or to none.
type Fork []Operator

// Push implements Operator.
func (f Fork) Push(env *expr.Env) {
	row := env.Row
	for _, next := range f {
		env.Row = row
		env.Start(row.Slots)
		next.Push(env)
	}
}

// End implements Operator.
func (f Fork) End(env *expr.Env) {
	for _, next := range f {
		next.End(env)
	}
}

// EachRow makes a window of every single row.
type EachRow struct{ Step }

// Push implements Operator.
func (e *EachRow) Push(env *expr.Env) {
	e.Next.Push(env)
	e.Next.End(env)
}

// Limit passes on the first rows of each window.
type Limit struct {
	Step
	Most, passed int64
}

// Push implements Operator.
func (l *Limit) Push(env *expr.Env) {
	if l.In++; l.passed < l.Most {
		l.passed++
		l.send(env)
	}
}

// Spent reports whether it will pass no more rows of this window.
func (l *Limit) Spent() bool { return l.passed >= l.Most }

// End implements Operator.
func (l *Limit) End(env *expr.Env) {
	l.passed = 0
	l.Next.End(env)
}

// Unnest repeats a row for each element of an array.
type Unnest struct {
	Step
	Array   expr.Eval
	Element value.Value
}

// Push implements Operator.
func (u *Unnest) Push(env *expr.Env) {
	u.In++
	array := u.Array(env)
	if u.failed(env) || array.IsNull() {
		return
	}
	for _, u.Element = range array.Elements(env.Arena) {
		mark := env.Arena.Mark()
		env.Start(env.Slots)
		u.send(env)
		env.Arena.Release(mark)
	}
}
