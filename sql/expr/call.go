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
	call := c.prepare(declared, node)
	if c.Err != nil {
		return nil
	}
	at, evals, args := c.site(node), c.Values(node.Args), make([]value.Value, len(node.Args))
	return func(env *Env) value.Value {
		givesNull := false
		for i, eval := range evals {
			args[i] = eval(env)
			givesNull = givesNull || args[i].IsNull() && !declared.Param(i).Nullable
		}
		if givesNull || env.Err != nil {
			return value.Value{}
		}
		var err error
		for i, arg := range args {
			if arg.IsNull() {
				continue
			}
			if args[i], err = declared.Param(i).Convert(arg, env.Arena); err != nil {
				return at.fail(env, err)
			}
		}
		result, err := call(&env.Context, args)
		if err != nil {
			return at.fail(env, err)
		}
		return result
	}
}

func (c *Compiler) prepare(declared *funcs.Func, node *sql.Call) funcs.Call {
	literals := c.Check(declared, node)
	if declared.Prepare == nil || c.Err != nil {
		return declared.Call
	}
	call, err := declared.Prepare(literals)
	if err != nil {
		c.Refuse(node, "%s: %v", node.Name, err)
	}
	return call
}
