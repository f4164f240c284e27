package funcs

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"runnel/sql/value"
)

var textS = Param{Name: "s", Type: Text}

// mapRunes makes a Call that changes each character.
func mapRunes(change func(rune) rune) Call {
	return func(ctx *Context, args []value.Value) (value.Value, error) {
		changed := ctx.Arena.Buffer()
		for _, r := range args[0].Text() {
			changed = utf8.AppendRune(changed, change(r))
		}
		return ctx.Arena.Text(changed), nil
	}
}

var textFuncs = []Func{
	{Name: "lower", Params: []Param{textS}, Doc: "Lower case.", Example: "lower('Pump-A')", Gives: `"pump-a"`, Call: mapRunes(unicode.ToLower)},
	{
		Name: "split_value", Params: []Param{textS, {Name: "separator", Type: Text}, {Name: "index", Type: Integer}},
		Doc:     "One part of the split text. Parts count from 0, or from the end when negative.",
		Example: "split_value('hall/d7/up', '/', 1)", Gives: `"d7"`, Call: splitValue,
	},
	{Name: "upper", Params: []Param{textS}, Doc: "Upper case.", Example: "upper('Pump-a')", Gives: `"PUMP-A"`, Call: mapRunes(unicode.ToUpper)},
}

func splitValue(_ *Context, args []value.Value) (value.Value, error) {
	text, separator, index := args[0].Text(), args[1].Text(), args[2].Int()
	if index < 0 {
		for range strings.SplitSeq(text, separator) {
			index++
		}
	}
	for part := range strings.SplitSeq(text, separator) {
		if index--; index == -1 {
			return value.NewText(part), nil
		}
	}
	return value.Value{}, fmt.Errorf("%v has no part %d", args[0], args[2].Int())
}
