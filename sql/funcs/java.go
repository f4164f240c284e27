package funcs

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"runnel/sql/numberformat"
	"runnel/sql/timeformat"
	"runnel/sql/value"
)

var (
	javaPattern   = Param{Name: "pattern", Type: Text, Literal: true}
	numberSymbols = Param{Name: "symbols", Type: Text, Literal: true, Optional: true}
	dateZone      = Param{Name: "zone", Type: Text, Literal: true, Optional: true}
	lenientArg    = Param{Name: "lenient", Type: Boolean, Literal: true, Optional: true}
)

var javaFuncs = slices.Concat([]Func{
	{
		Name: "double_math", Params: []Param{anyX, {Name: "operator", Type: Text, Literal: true}, {Name: "y"}},
		Doc:     "Does `+`, `-`, `*`, `/`, `%` or `^` as Java does for doubles. What is not finite is the text `Infinity`, `-Infinity` or `NaN`, going in and coming out.",
		Example: "double_math(1, '/', 0)", Gives: `"Infinity"`, Prepare: prepareDoubleMath,
	},
	{
		Name: "is_finite", Params: []Param{anyX}, Doc: "Whether x is a number, and not such a text.", Example: "is_finite(double_math(0, '/', 0))", Gives: "false",
		Call: func(_ *Context, args []value.Value) (value.Value, error) {
			return value.NewBool(args[0].Kind() == value.Int || args[0].Kind() == value.Float), nil
		},
	},
	{
		Name: "format_date", Params: []Param{timeT, javaPattern, dateZone},
		Doc: "A datetime as text, in a zone or else the daemon's, by a pattern of Java's `SimpleDateFormat` with English names. " +
			"The letters are G, y, M, d, D, E, u, a, H, k, K, h, m, s, S, z, Z and X.",
		Example: "format_date(1772608509123, 'd MMM yy, H:mm', 'Asia/Tokyo')", Gives: `"4 Mar 26, 16:15"`, Prepare: withDatePattern(formatDate),
	},
	{
		Name: "format_decimal", Params: []Param{numberX, javaPattern, numberSymbols},
		Doc: "A number as text, by a pattern of Java's `DecimalFormat`. Halves go to the even digit. " +
			"The symbols are the decimal mark, the group mark and then the currency, `.,$` unless given.",
		Example: "format_decimal(-1234.5, '#,##0.00 ¤', ',.€')", Gives: `"-1.234,50 €"`,
		Prepare: withNumberPattern(func(ctx *Context, format *numberformat.Format, args []value.Value) (value.Value, error) {
			return ctx.Arena.Text(format.Append(ctx.Arena.Buffer(), args[0])), nil
		}),
	},
	{
		Name: "format_double", Params: []Param{numberX}, Doc: "A number as Java prints a double.", Example: "format_double(12000000)", Gives: `"1.2E7"`,
		Call: func(ctx *Context, args []value.Value) (value.Value, error) {
			return ctx.Arena.Text(numberformat.AppendDouble(ctx.Arena.Buffer(), args[0].Float())), nil
		},
	},
}, withTry(Func{
	Name: "parse_date", Params: []Param{textS, javaPattern, dateZone, lenientArg},
	Doc:     "Reads what `format_date` writes, and leaves out any text after it. With `lenient`, 32 January is 1 February.",
	Example: "parse_date('4.3.2026', 'dd.MM.yyyy', 'Europe/Oslo')", Gives: `"2026-03-04T00:00:00+01:00"`, Prepare: withDatePattern(parseDate),
}, "isnull(try_parse_date('30.2.2026', 'dd.MM.yyyy'))"), withTry(Func{
	Name: "parse_decimal", Params: []Param{textS, javaPattern, numberSymbols, lenientArg},
	Doc:     "Reads what `format_decimal` writes, with any number of digits. With `lenient`, text may follow.",
	Example: "parse_decimal('(1,234.5)', '#,##0.00;(#)')", Gives: "-1234.5",
	Prepare: withNumberPattern(func(ctx *Context, format *numberformat.Format, args []value.Value) (value.Value, error) {
		return format.Parse(args[0].Text(), isTrue(optional(args, 3)), ctx.Arena)
	}),
}, "isnull(try_parse_decimal('12 kg', '#'))"),
	parsingAs("parse_long", value.Int, "`parse_decimal` as a BIGINT, without the fraction.", "-2"),
	parsingAs("parse_double", value.Float, "`parse_decimal` as a FLOAT.", "-2.5"),
)

// parsingAs saves the call of a cast for each cell of a file.
func parsingAs(name string, kind value.Kind, doc, gives string) []Func {
	return withTry(Func{
		Name: name, Params: []Param{textS, javaPattern, numberSymbols, lenientArg}, Doc: doc, Example: name + "('-2.50', '#')", Gives: gives,
		Prepare: withNumberPattern(func(ctx *Context, format *numberformat.Format, args []value.Value) (value.Value, error) {
			x, err := format.Parse(args[0].Text(), isTrue(optional(args, 3)), ctx.Arena)
			if err != nil {
				return x, err
			}
			return x.Cast(kind, ctx.Arena)
		}),
	}, "isnull(try_"+name+"('12 kg', '#'))")
}

// withTry returns a function, and its twin that gives null in place of an error. The example is true.
func withTry(f Func, example string) []Func {
	try := Func{Name: "try_" + f.Name, Params: f.Params, Doc: "The same, but null if s cannot be read.", Example: example, Gives: "true"}
	try.Prepare = func(literals []value.Value) (Call, error) {
		call, err := f.Prepare(literals)
		return func(ctx *Context, args []value.Value) (value.Value, error) {
			if v, failure := call(ctx, args); failure == nil {
				return v, nil
			}
			return value.Value{}, nil
		}, err
	}
	return []Func{f, try}
}

func literalText(literals []value.Value, i int) string {
	return string(optional(literals, i).AppendText(nil))
}

func withNumberPattern(use func(*Context, *numberformat.Format, []value.Value) (value.Value, error)) preparer {
	return func(literals []value.Value) (Call, error) {
		marks := []rune(literalText(literals, 2))
		first, second := min(1, len(marks)), min(2, len(marks))
		symbols := numberformat.Symbols{Decimal: string(marks[:first]), Group: string(marks[first:second]), Currency: string(marks[second:])}
		format, err := numberformat.Compile(literalText(literals, 1), symbols)
		return func(ctx *Context, args []value.Value) (value.Value, error) { return use(ctx, format, args) }, err
	}
}

// datePattern is a pattern and its zone.
type datePattern struct {
	*timeformat.Java
	zone *time.Location
}

func withDatePattern(use func(*Context, datePattern, []value.Value) (value.Value, error)) preparer {
	return func(literals []value.Value) (Call, error) {
		format, err := timeformat.CompileJava(literalText(literals, 1))
		zone, unknown := zoneNamed(cmp.Or(literalText(literals, 2), "Local"))
		return func(ctx *Context, args []value.Value) (value.Value, error) {
			return use(ctx, datePattern{format, cmp.Or(zone, ctx.Zone)}, args)
		}, cmp.Or(err, unknown)
	}
}

func formatDate(ctx *Context, p datePattern, args []value.Value) (value.Value, error) {
	return ctx.Arena.Text(p.Append(ctx.Arena.Buffer(), args[0].Time().In(p.zone))), nil
}

func parseDate(ctx *Context, p datePattern, args []value.Value) (value.Value, error) {
	t, err := p.Parse(args[0].Text(), ctx.Now.In(p.zone), isTrue(optional(args, 3)))
	return value.NewTime(t), err
}

func prepareDoubleMath(literals []value.Value) (Call, error) {
	compute := map[string]func(x, y float64) float64{
		"+": func(x, y float64) float64 { return x + y }, "-": func(x, y float64) float64 { return x - y },
		"*": func(x, y float64) float64 { return x * y }, "/": func(x, y float64) float64 { return x / y },
		"%": math.Mod, "^": math.Pow,
	}[literalText(literals, 1)]
	if compute == nil {
		return nil, errors.New("operator: expected +, -, *, /, % or ^")
	}
	return func(_ *Context, args []value.Value) (value.Value, error) {
		x, errX := toDouble(args[0])
		y, errY := toDouble(args[2])
		return fromDouble(compute(x, y)), cmp.Or(errX, errY)
	}, nil
}

func toDouble(v value.Value) (float64, error) {
	switch v.Kind() {
	case value.Int, value.Float:
		return v.Float(), nil
	case value.Text:
		if x, err := strconv.ParseFloat(v.Text(), 64); err == nil && x-x != 0 {
			return x, nil
		}
	}
	return 0, fmt.Errorf("expected a number, not %v", v)
}

func fromDouble(x float64) value.Value {
	switch {
	case math.IsNaN(x):
		return value.NewText("NaN")
	case math.IsInf(x, 1):
		return value.NewText("Infinity")
	case math.IsInf(x, -1):
		return value.NewText("-Infinity")
	}
	return value.NewFloat(x)
}
