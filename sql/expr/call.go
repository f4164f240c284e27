package expr

import (
	"runnel/internal/suggest"
	"runnel/sql"
	"runnel/sql/funcs"
	"runnel/sql/value"
)

func (c *Compiler) call(node *sql.Call) Eval {
	declared := funcs.Lookup(node.Name)
	if declared == nil {
		c.Refuse(node, "unknown function %q%s", node.Name, suggest.Hint(node.Name, funcs.Names()))
		return nil
	}
	if node.Over != nil || node.Filter != nil {
		c.Refuse(node, "%s takes neither OVER nor FILTER", node.Name)
	}
	call, args := c.prepare(declared, node)
	if c.Err != nil {
		return nil
	}
	var computed []argument // the literals stay in args for good
	for i, arg := range node.Args {
		bind := c.bind
		if declared.Param(i).Type == funcs.Array {
			bind = c.array
		}
		if args[i].IsNull() {
			computed = append(computed, argument{bind(arg), &args[i], declared.Param(i).Ready()})
		}
	}
	at := c.site(node)
	return func(env *Env) value.Value {
		ready := true
		for i := range computed {
			arg := &computed[i]
			var v value.Value
			if arg.Column != nil {
				v = env.Slots[arg.Column.Slot]
			} else {
				v = arg.Eval(env)
			}
			*arg.into, ready = v, ready && arg.ready.Has(v)
		}
		var (
			result value.Value
			err    error
		)
		switch {
		case env.Err != nil:
		case ready:
			result, err = call(&env.Context, args)
		default:
			result, err = declared.Apply(call, &env.Context, args)
		}
		// Calls that each just double a value would otherwise use up all memory between them.
		if err == nil && result.Kind() >= value.Text {
			err = env.CheckTotal(result)
		}
		if err != nil {
			return at.fail(env, err)
		}
		return result
	}
}

// argument is one that differs from row to row.
type argument struct {
	Binding
	into  *value.Value
	ready funcs.Kinds
}

// prepare checks what can be checked of a call before there is a row. It also returns the
// arguments, converted where they are literals and else Missing.
func (c *Compiler) prepare(declared *funcs.Func, node *sql.Call) (funcs.Call, []value.Value) {
	literals := c.check(declared, node, true)
	if c.Err != nil {
		return nil, nil
	}
	call, err := declared.Prepared(literals)
	if err != nil {
		c.Refuse(node, "%s: %v", node.Name, err)
	} else if call == nil {
		c.Refuse(node, "%s cannot be used here", node.Name)
	}
	return call, literals
}
