package expr

import (
	"runnel/sql"
	"runnel/sql/funcs"
	"runnel/sql/value"
)

// Check checks what can be checked of a call before there is a row. It returns the arguments, Missing unless they are literals.
func (c *Compiler) Check(declared *funcs.Func, node *sql.Call) []value.Value {
	return c.check(declared, node, false)
}

// check with strictText also refuses a literal that would only convert to the text that is wanted.
func (c *Compiler) check(declared *funcs.Func, node *sql.Call, strictText bool) []value.Value {
	if err := declared.CheckCount(len(node.Args)); err != nil {
		c.Refuse(node, "%v", err)
		return nil
	}
	literals := make([]value.Value, len(node.Args))
	for i, arg := range node.Args {
		param := declared.Param(i)
		if literal, ok := arg.(*sql.Literal); ok && !literal.Value.IsNull() {
			var err error
			if literals[i], err = param.Convert(literal.Value, new(value.Arena)); err != nil {
				c.Refuse(arg, "%s: %v", node.Name, err)
			} else if strictText && param.Type == funcs.Text && literal.Value.Kind() != value.Text {
				c.Refuse(arg, "%s: %s must be text, not %v", node.Name, param.Name, literal.Value)
			}
		} else if param.Literal {
			c.Refuse(arg, "%s: %s must be a literal, in quotes if it is text", node.Name, param.Name)
		}
	}
	return literals
}

// Argument compiles an argument of a checked call. It gives null, or a value of the declared type.
func (c *Compiler) Argument(declared *funcs.Func, node *sql.Call, i int) Eval {
	at, param, eval := c.site(node), declared.Param(i), c.Value(node.Args[i])
	if param.Type == funcs.Any {
		return eval
	}
	return func(env *Env) value.Value {
		v := eval(env)
		if v.IsNull() {
			return v
		}
		v, err := param.Convert(v, env.Arena)
		if err != nil {
			return at.fail(env, err)
		}
		return v
	}
}
