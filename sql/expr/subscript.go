package expr

import (
	"fmt"

	"runnel/sql"
	"runnel/sql/value"
)

// elements opens an array. It reports false for null, and fails the row on anything else.
func (s site) elements(env *Env, v value.Value) ([]value.Value, bool) {
	if v.Kind() == value.Array {
		return v.Elements(env.Arena), true
	}
	if !v.IsNull() {
		s.fail(env, fmt.Errorf("expected an array, not %v", v))
	}
	return nil, false
}

// array compiles something whose elements will be read.
func (c *Compiler) array(node sql.Expr) Binding {
	bound := c.bind(node)
	if bound.Column != nil {
		bound.Column.Listed = true
	}
	return bound
}

// position reads an index, which counts from the end when negative and may be at most last.
func (s site) position(env *Env, index value.Value, length, last int) (int, bool) {
	if index.IsNull() {
		return 0, false
	}
	i, whole := index.Whole()
	if i < 0 {
		i += int64(length)
	}
	if !whole || i < 0 || i > int64(last) {
		s.fail(env, fmt.Errorf("%v is not an index into %d elements", index, length))
		return 0, false
	}
	return int(i), true
}

func (c *Compiler) subscript(node sql.Expr) Eval {
	if _, all := node.(*sql.Star); all {
		c.Refuse(node, "an index must be a whole number; for a member of every element write json_path_query(a, '$[*].name')")
	}
	if literal, ok := node.(*sql.Literal); ok && literal.Value.Kind() != value.Int {
		c.Refuse(node, "an index must be a whole number; for a member write a.name")
	}
	return c.Value(node)
}

func (c *Compiler) index(node *sql.Index) Eval {
	at, of, index := c.site(node), c.array(node.Of).Eval, c.subscript(node.At)
	literal, _ := node.At.(*sql.Literal)
	return func(env *Env) value.Value {
		v := of(env)
		if literal != nil && v.Kind() == value.Array {
			if element, found := v.Element(literal.Value.Int(), env.Arena); found {
				return element
			}
		}
		if array, ok := at.elements(env, v); ok {
			if i, ok := at.position(env, index(env), len(array), len(array)-1); ok {
				return array[i]
			}
		}
		return value.Value{}
	}
}

func (c *Compiler) slice(node *sql.Slice) Eval {
	at, of, from, to := c.site(node), c.array(node.Of).Eval, Constant(value.NewInt(0)), Eval(nil)
	if node.From != nil {
		from = c.subscript(node.From)
	}
	if node.To != nil {
		to = c.subscript(node.To)
	}
	return func(env *Env) value.Value {
		array, ok := at.elements(env, of(env))
		start, end := 0, len(array)
		if ok {
			start, ok = at.position(env, from(env), len(array), len(array)-1)
		}
		if ok && to != nil {
			end, ok = at.position(env, to(env), len(array), len(array))
		}
		switch {
		case !ok:
			return value.Value{}
		case start > end:
			return at.fail(env, fmt.Errorf("the slice starts at %d, after its end at %d", start, end))
		}
		return value.NewArray(array[start:end])
	}
}
