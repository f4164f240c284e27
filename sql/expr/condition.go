package expr

import (
	"fmt"

	"runnel/sql"
	"runnel/sql/value"
)

// Test compiles an expression that must give a boolean or null.
func (c *Compiler) Test(node sql.Expr) Test {
	if test := c.condition(node); test != nil {
		return test
	}
	if literal, ok := node.(*sql.Literal); ok && literal.Value.Kind() > value.Bool {
		c.Refuse(node, "expected a condition, but found %v", literal.Value)
	}
	at, eval := c.site(node), c.Value(node)
	return func(env *Env) bool {
		v := eval(env)
		if v.Kind() > value.Bool {
			at.fail(env, fmt.Errorf("expected true or false, not %v", v))
		}
		return v.Kind() == value.Bool && v.Bool()
	}
}

// condition compiles a node that always gives a boolean, and returns nil for any other.
func (c *Compiler) condition(node sql.Expr) Test {
	switch node := node.(type) {
	case *sql.In:
		return c.in(node)
	case *sql.Between:
		return c.between(node)
	case *sql.Unary:
		switch node.Op {
		case "NOT":
			test := c.Test(node.Operand)
			return func(env *Env) bool { return !test(env) }
		case "IS NULL", "IS NOT NULL":
			eval, want := c.Value(node.Operand), node.Op == "IS NULL"
			return func(env *Env) bool { return eval(env).IsNull() == want }
		}
	case *sql.Binary:
		switch node.Op {
		case "AND":
			left, right := c.Test(node.Left), c.Test(node.Right)
			return func(env *Env) bool { return left(env) && right(env) }
		case "OR":
			left, right := c.Test(node.Left), c.Test(node.Right)
			return func(env *Env) bool { return left(env) || right(env) }
		case "LIKE", "NOT LIKE":
			return c.like(node)
		case "=", "!=", "<", "<=", ">", ">=":
			return c.compare(node)
		}
	}
	return nil
}

// comparable compiles an operand of a comparison.
func (c *Compiler) comparable(node sql.Expr) Eval {
	c.refuseNull(node)
	return c.Value(node)
}

func (c *Compiler) refuseNull(node sql.Expr) {
	if literal, ok := node.(*sql.Literal); ok && literal.Value.IsNull() {
		c.Refuse(node, "a comparison with null is never true; write IS NULL or IS NOT NULL")
	}
}

// outcomes says whether an operator holds when its left side is less, equal and greater.
var outcomes = map[string][3]bool{
	"=": {false, true, false}, "!=": {true, false, true},
	"<": {true, false, false}, "<=": {true, true, false},
	">": {false, false, true}, ">=": {false, true, true},
}

// compare has a shortcut for a column against a constant, which is most of every WHERE.
func (c *Compiler) compare(node *sql.Binary) Test {
	c.refuseNull(node.Left)
	left := c.bind(node.Left)
	general := c.site(node).comparison(node.Op, left.Eval, c.comparable(node.Right))
	literal, ok := node.Right.(*sql.Literal)
	if !ok {
		return general
	}
	column, constant, holds := left.Column, literal.Value, outcomes[node.Op]
	switch {
	case column != nil && constant.IsNumber():
		return func(env *Env) bool {
			if v := env.Slots[column.Slot]; v.IsNumber() {
				return holds[value.CompareNumbers(v, constant)+1]
			}
			return general(env)
		}
	case column != nil && constant.Kind() == value.Text && holds[0] == holds[2]:
		text, ifEqual := constant.Text(), holds[1]
		return func(env *Env) bool {
			if v := &env.Slots[column.Slot]; v.Kind() == value.Text {
				return v.Text() == text == ifEqual
			}
			return general(env)
		}
	}
	return general
}

func (s site) comparison(op string, left, right Eval) Test {
	holds := outcomes[op]
	if holds[0] == holds[2] {
		return func(env *Env) bool {
			a, b := left(env), right(env)
			return !a.IsNull() && !b.IsNull() && s.equal(env, a, b) == holds[1]
		}
	}
	return func(env *Env) bool {
		a, b := left(env), right(env)
		return !a.IsNull() && !b.IsNull() && holds[s.order(env, a, b)+1]
	}
}

func (s site) equal(env *Env, a, b value.Value) bool {
	equal, err := value.Equal(a, b)
	if err != nil {
		s.fail(env, err)
	}
	return equal
}

func (s site) order(env *Env, a, b value.Value) int {
	order, err := value.Compare(a, b)
	if err != nil {
		s.fail(env, err)
	}
	return order
}

func (c *Compiler) between(node *sql.Between) Test {
	at, not := c.site(node), node.Not
	operand, low, high := c.comparable(node.Operand), c.comparable(node.Low), c.comparable(node.High)
	return func(env *Env) bool {
		v, from, to := operand(env), low(env), high(env)
		if v.IsNull() || from.IsNull() || to.IsNull() {
			return false
		}
		return (at.order(env, v, from) >= 0 && at.order(env, v, to) <= 0) != not
	}
}

func (c *Compiler) in(node *sql.In) Test {
	at, operand, not := c.site(node), c.comparable(node.Operand), node.Not
	index := indexLiterals(node.List)
	var candidates Eval
	if node.List == nil {
		candidates = c.comparable(node.Array)
	} else {
		candidates = c.list(node.List)
	}
	return func(env *Env) bool {
		v := operand(env)
		if v.IsNull() {
			return false
		}
		if i, sure := index.find(v); sure {
			return i >= 0 != not
		}
		array, _ := at.elements(env, candidates(env))
		for _, candidate := range array {
			if !candidate.IsNull() && at.equal(env, v, candidate) {
				return !not
			}
		}
		return not
	}
}

// list compiles the list after IN to an array, of which only the computed elements change.
func (c *Compiler) list(nodes []sql.Expr) Eval {
	type computed struct {
		index int
		eval  Eval
	}
	elements, changing := make([]value.Value, len(nodes)), []computed(nil)
	for i, node := range nodes {
		eval := c.comparable(node)
		if literal, ok := node.(*sql.Literal); ok {
			elements[i] = literal.Value
		} else {
			changing = append(changing, computed{i, eval})
		}
	}
	return func(env *Env) value.Value {
		for _, element := range changing {
			elements[element.index] = element.eval(env)
		}
		return value.NewArray(elements)
	}
}
