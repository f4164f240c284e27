package funcs

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/number"

	"runnel/sql/value"
)

// The functions here write and read the digits of numbers.

func localePrinter(locale string) (*message.Printer, error) {
	tag, err := language.Parse(locale)
	if err != nil {
		return nil, fmt.Errorf("unknown locale %.60q; write one such as en_US", locale)
	}
	return message.NewPrinter(tag), nil
}

func formatNumber(ctx *Context, locale *message.Printer, args []value.Value) (value.Value, error) {
	const mostPlaces = math.MaxUint8 // package number keeps them in a byte
	x, places := args[0], int(args[1].Int())
	if n := args[1].Int(); n < 0 || n > mostPlaces {
		return value.Value{}, fmt.Errorf("places must be from 0 to %d, not %d", mostPlaces, n)
	}
	switch whole := x.Kind() == value.Int; { // a float would round a long one
	case locale != nil && whole:
		return value.NewText(locale.Sprint(number.Decimal(x.Int(), number.Scale(places)))), nil
	case locale != nil:
		return value.NewText(locale.Sprint(number.Decimal(x.Float(), number.Scale(places)))), nil
	case whole:
		digits := append(x.AppendText(ctx.Arena.Buffer()), "."[:min(places, 1)]...)
		return ctx.Arena.Text(appendRepeated(digits, '0', places)), nil
	}
	return ctx.Arena.Text(strconv.AppendFloat(ctx.Arena.Buffer(), x.Float(), 'f', places, 64)), nil
}

func convertBase(ctx *Context, args []value.Value) (value.Value, error) {
	text, err := textS.Convert(args[0], ctx.Arena)
	from, to := args[1].Int(), args[2].Int()
	fromBase, toBase := max(from, -from), max(to, -to)
	if err != nil || min(fromBase, toBase) < 2 || max(fromBase, toBase) > 36 {
		return value.Value{}, err
	}
	n, err := leadingNumber(strings.TrimSpace(text.Text()), int(fromBase), from < 0)
	if err != nil {
		return value.Value{}, fmt.Errorf("%v does not fit 64 bits", args[0])
	}
	digits := ctx.Arena.Buffer()
	if to < 0 {
		digits = strconv.AppendInt(digits, int64(n), int(toBase))
	} else {
		digits = strconv.AppendUint(digits, n, int(toBase))
	}
	for i, c := range digits {
		if c >= 'a' {
			digits[i] -= 'a' - 'A'
		}
	}
	return ctx.Arena.Text(digits), nil
}

// leadingNumber returns the bits of the number that text starts with. A signed one stops at the ends of int64.
func leadingNumber(text string, base int, signed bool) (uint64, error) {
	text, negative := strings.CutPrefix(text, "-")
	if !negative {
		text = strings.TrimPrefix(text, "+")
	}
	const lower, upper = "0123456789abcdefghijklmnopqrstuvwxyz", "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	end := 0
	for end < len(text) && max(strings.IndexByte(lower[:base], text[end]), strings.IndexByte(upper[:base], text[end])) >= 0 {
		end++
	}
	if end == 0 {
		return 0, nil
	}
	n, err := strconv.ParseUint(text[:end], base, 64)
	switch {
	case negative && signed:
		n = -min(n, 1<<63)
	case negative:
		n = -n
	case signed:
		n = min(n, math.MaxInt64)
	}
	return n, err
}

func decimalToHex(ctx *Context, args []value.Value) (value.Value, error) {
	return ctx.Arena.Text(strconv.AppendInt(append(ctx.Arena.Buffer(), "0x"...), args[0].Int(), 16)), nil
}

func hexToDecimal(_ *Context, args []value.Value) (value.Value, error) {
	n, err := strconv.ParseInt(strings.TrimPrefix(args[0].Text(), "0x"), 16, 64)
	if err != nil {
		return value.Value{}, fmt.Errorf("%v is not a hexadecimal number that fits a bigint", args[0])
	}
	return value.NewBigint(n), nil
}
