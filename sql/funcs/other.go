package funcs

import (
	"encoding/binary"
	"encoding/hex"
	"time"

	"runnel/sql/value"
)

var otherFuncs = []Func{
	{
		Name: "bypass", Params: []Param{anyX, {Name: "ignored", Optional: true, Repeats: true, Nullable: true}},
		Doc: "Gives x as it is.", Example: "bypass(7)", Gives: "7",
		Call: func(_ *Context, args []value.Value) (value.Value, error) { return args[0], nil },
	},
	{
		Name: "coalesce", Params: []Param{{Name: "x", Repeats: true, Nullable: true}},
		Doc:     "The first argument that is not null. All are evaluated, so any of them can fail the row.",
		Example: "coalesce(null, 0, 5)", Gives: "0",
		Call: func(_ *Context, args []value.Value) (value.Value, error) {
			for _, arg := range args {
				if !arg.IsNull() {
					return arg, nil
				}
			}
			return value.Value{}, nil
		},
	},
	{
		Name: "delay", Params: []Param{{Name: "milliseconds", Type: Number}, anyX}, Volatile: true,
		Doc: "Gives x, and holds the result back for so long.", Example: "delay(5, 'late')", Gives: `"late"`,
		Call: func(ctx *Context, args []value.Value) (value.Value, error) {
			const longest = 1 << 62 // short of where a Duration overflows
			ctx.Delay = time.Duration(min(float64(ctx.Delay)+max(args[0].Float(), 0)*float64(time.Millisecond), longest))
			return args[1], nil
		},
	},
	{
		Name: "get_keyed_state", Params: []Param{{Name: "key", Type: Text}, typeArg, {Name: "default"}},
		Doc:     "Gives the default, cast to the type: there is no external store to look the key up in.",
		Example: "get_keyed_state('gain', 'float', 1.5)", Gives: "1.5", Prepare: casting(2),
	},
	{
		Name: "isnull", Params: []Param{nullable(anyX)}, Doc: "Whether x is null or absent.", Example: "isnull('')", Gives: "false",
		Call: func(_ *Context, args []value.Value) (value.Value, error) { return value.NewBool(args[0].IsNull()), nil },
	},
	{Name: "newuuid", Volatile: true, Doc: "A random UUID, of version 4. Not for secrets.", Example: "length(newuuid())", Gives: "36", Call: newUUID},
	{
		Name: "rule_id", Doc: "The id of the rule.", Example: "rule_id()", Gives: `"rule1"`,
		Call: func(ctx *Context, _ []value.Value) (value.Value, error) { return value.NewText(ctx.ID), nil },
	},
	{
		Name: "rule_start", Doc: "When the rule was started, in Unix milliseconds.", Example: "rule_start()", Gives: "1772607600000",
		Call: func(ctx *Context, _ []value.Value) (value.Value, error) {
			return value.NewBigint(ctx.Started.UnixMilli()), nil
		},
	},
}

func newUUID(ctx *Context, _ []value.Value) (value.Value, error) {
	var id [16]byte
	binary.BigEndian.PutUint64(id[:], ctx.Random().Uint64())
	binary.BigEndian.PutUint64(id[8:], ctx.Random().Uint64())
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80 // the version and variant of RFC 9562
	text := hex.AppendEncode(ctx.Arena.Buffer(), id[:4])
	for _, group := range [...][]byte{id[4:6], id[6:8], id[8:10], id[10:]} {
		text = hex.AppendEncode(append(text, '-'), group)
	}
	return ctx.Arena.Text(text), nil
}
