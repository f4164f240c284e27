package funcs

import (
	"strings"

	"runnel/sql/value"
)

// Kinds is a set of kinds, a bit for each.
type Kinds uint16

// Has reports whether v is of one of the kinds.
func (k Kinds) Has(v value.Value) bool { return k>>(v.Kind()&15)&1 != 0 }

// Ready returns the kinds of argument that the function takes as they are, without Apply.
func (p *Param) Ready() Kinds {
	const null = 1<<value.Missing | 1<<value.Null
	ready := [...]Kinds{
		Any: ^Kinds(null), Number: 1<<value.Int | 1<<value.Float, Integer: 1 << value.Int,
		Text: 1 << value.Text, Boolean: 1 << value.Bool, Time: 1 << value.Time,
	}[p.Type]
	if p.Nullable {
		ready |= null
	}
	return ready
}

// Apply checks and converts the arguments in place, and makes the call.
func (f *Func) Apply(call Call, ctx *Context, args []value.Value) (_ value.Value, err error) {
	for i, arg := range args {
		if arg.IsNull() && !f.Param(i).Nullable {
			return value.Value{}, nil
		}
	}
	for i, arg := range args {
		if arg.IsNull() {
			continue
		}
		if args[i], err = f.Param(i).Convert(arg, ctx.Arena); err != nil {
			return value.Value{}, err
		}
	}
	return call(ctx, args)
}

// Prepared returns the Call for one place in a rule. An argument that is not a literal is Missing.
func (f *Func) Prepared(literals []value.Value) (Call, error) {
	if f.Prepare == nil {
		return f.Call, nil
	}
	return f.Prepare(literals)
}

type preparer = func(literals []value.Value) (Call, error)

// checkedBy has check refuse literals that would fail every row.
func checkedBy(check func(literals []value.Value) error, call Call) preparer {
	return func(literals []value.Value) (Call, error) { return call, check(literals) }
}

// compiling is for a function whose argument number i is text that is costly to read, such as a pattern.
// A literal is compiled with the rule, and other texts are remembered. Where it is null or absent, use gets the zero T.
func compiling[T any](i int, compile func(string) (T, error), use func(*Context, T, []value.Value) (value.Value, error)) preparer {
	return func(literals []value.Value) (Call, error) {
		if i < len(literals) && !literals[i].IsNull() {
			compiled, err := compile(literals[i].Text())
			return func(ctx *Context, args []value.Value) (value.Value, error) { return use(ctx, compiled, args) }, err
		}
		recall := Remembering(compile)
		return func(ctx *Context, args []value.Value) (_ value.Value, err error) {
			var compiled T
			if i < len(args) && !args[i].IsNull() {
				if compiled, err = recall(args[i].Text()); err != nil {
					return value.Value{}, err
				}
			}
			return use(ctx, compiled, args)
		}, nil
	}
}

// Remembering keeps what compile gives. It is bounded in both the number and the size of texts, since they come from payloads.
func Remembering[T any](compile func(string) (T, error)) func(string) (T, error) {
	const mostTexts, longestText = 32, 1024
	type outcome struct {
		compiled T
		err      error
	}
	known := map[string]outcome{}
	return func(text string) (T, error) {
		o, found := known[text]
		if found {
			return o.compiled, o.err
		}
		text = strings.Clone(text) // it borrows from the row
		if o.compiled, o.err = compile(text); len(text) <= longestText {
			if len(known) == mostTexts {
				clear(known)
			}
			known[text] = o
		}
		return o.compiled, o.err
	}
}

// nullable returns p, but taking null too.
func nullable(p Param) Param {
	p.Nullable = true
	return p
}

func bigint(n int) (value.Value, error) { return value.NewBigint(int64(n)), nil }
