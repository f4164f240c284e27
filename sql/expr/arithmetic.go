package expr

import (
	"fmt"

	"runnel/sql"
	"runnel/sql/value"
)

var operations = map[string]func(a, b value.Value) (value.Value, error){
	"+": value.Add, "-": value.Subtract, "*": value.Multiply, "/": value.Divide, "%": value.Remainder,
	"&": value.BitAnd, "|": value.BitOr, "^": value.BitXor,
}

func (c *Compiler) arithmetic(node sql.Expr, op string, left, right Eval) Eval {
	at, operation, onBits := c.site(node), operations[op], op == "&" || op == "|" || op == "^"
	return func(env *Env) value.Value {
		switch a, b := left(env), right(env); {
		case a.IsNumber() && b.IsNumber():
			result, err := operation(a, b)
			if err != nil {
				return at.fail(env, err)
			}
			return result
		case a.IsNull() || b.IsNull():
			return value.Value{}
		case onBits && a.Kind() == value.Bool && b.Kind() == value.Bool:
			result, _ := operation(value.NewInt(a.Int()), value.NewInt(b.Int()))
			return value.NewBool(result.Int() != 0)
		default:
			return at.fail(env, fmt.Errorf("%s needs numbers, not %v and %v", op, a, b))
		}
	}
}
