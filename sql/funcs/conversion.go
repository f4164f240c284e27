package funcs

import (
	"fmt"
	"strings"

	"runnel/internal/suggest"
	"runnel/sql"
	"runnel/sql/value"
)

var conversionFuncs = []Func{
	{
		Name: "cast", Params: []Param{{Name: "x"}, {Name: "type", Type: Text, Literal: true}},
		Doc: "Converts to bigint, float, string, boolean, datetime or bytea; also written `CAST(x AS type)`. " +
			"To bigint it cuts a fraction.",
		Example: "cast('21.5', 'float')", Gives: "21.5", Prepare: prepareCast,
	},
}

func prepareCast(literals []value.Value) (Call, error) {
	name := literals[1].Text()
	kind := sql.Types[strings.ToLower(name)]
	if kind == value.Missing || kind >= value.Array {
		known := []string{"bigint", "float", "string", "boolean", "datetime", "bytea"}
		return nil, fmt.Errorf("unknown type %q%s", name, suggest.Hint(name, known))
	}
	return func(ctx *Context, args []value.Value) (value.Value, error) { return args[0].Cast(kind, ctx.Arena) }, nil
}
