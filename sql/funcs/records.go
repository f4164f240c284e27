package funcs

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"runnel/sql/value"
)

// recordFuncs are those that loading files and tables calls for.
var recordFuncs = []Func{
	{
		Name: "add_days", Params: []Param{timeT, integerN}, Doc: "The same time of day so many days later, in the daemon's zone.",
		Example: "add_days('2026-02-28 07:00', 1)", Gives: `"2026-03-01T07:00:00Z"`,
		Call: func(ctx *Context, args []value.Value) (value.Value, error) {
			const tenThousandYears = 3_652_425
			t := args[0].Time().In(ctx.Zone).AddDate(0, 0, int(max(-2*tenThousandYears, min(args[1].Int(), 2*tenThousandYears))))
			_, err := value.NewInt(t.UnixMilli()).ToTime()
			return value.NewTime(t), err
		},
	},
	{
		Name: "column_of", Params: []Param{{Name: "o", Type: Object}, {Name: "name", Type: Text}},
		Doc:     "The member with a name, or else with that name in another letter case. The row fails if there is none.",
		Example: "column_of(object_construct('RPM', 900), 'rpm')", Gives: "900", Call: columnOf,
	},
	{
		Name: "fail", Params: []Param{nullable(Param{Name: "reason", Type: Text})}, Volatile: true, Doc: "Fails the row, for a reason.",
		Example: "CASE WHEN pi() > 4 THEN fail('too large') ELSE 0 END", Gives: "0",
		Call: func(_ *Context, args []value.Value) (value.Value, error) {
			return value.Value{}, errors.New(literalText(args, 0))
		},
	},
	{
		Name: "fit", Params: []Param{textS, integerN}, Doc: "Cuts s to n characters, or fills it up with spaces.",
		Example: "fit('ab', 4)", Gives: `"ab  "`, Call: fit,
	},
	{
		Name: "initcap", Params: []Param{textS}, Doc: "Gives each word, as white space parts them, one capital.",
		Example: "initcap('nORTH hall')", Gives: `"North Hall"`, Call: initialCapitals,
	},
	{
		Name: "join_cells", Params: []Param{{Name: "separator", Type: Text}, {Name: "quote", Type: Text}, {Name: "always", Type: Boolean}, {Name: "cell", Repeats: true, Nullable: true}},
		Doc:     "A line of cells, with nothing for null. A cell that has the separator or the quote, or with `always` any that is not empty, is put in quotes, and those within it are doubled.",
		Example: "join_cells(';', '|', false, 'a;b', null, 7)", Gives: `"|a;b|;;7"`, Call: joinCells,
	},
	{
		Name: "nullif", Params: []Param{anyX, nullable(Param{Name: "y"})}, Doc: "Null if x equals y, and else x.",
		Example: "isnull(nullif('-', '-'))", Gives: "true",
		Call: func(ctx *Context, args []value.Value) (value.Value, error) {
			if value.Same(args[0], args[1], ctx.Arena) {
				return value.Value{}, nil
			}
			return args[0], nil
		},
	},
	{
		Name: "round_half_up", Params: []Param{numberX, {Name: "places", Type: Integer, Optional: true}},
		Doc:     "Rounds a number as it is written in decimals, with halves going to the greater side.",
		Example: "round_half_up(-2.345, 2)", Gives: "-2.34", Call: roundHalfUp,
	},
}

func columnOf(ctx *Context, args []value.Value) (value.Value, error) {
	name, members := args[1].Text(), args[0].Members(ctx.Arena)
	if exact := value.FindMember(members, new(int), name); exact != nil {
		return exact.Value, nil
	}
	for _, member := range members {
		if strings.EqualFold(member.Name, name) {
			return member.Value, nil
		}
	}
	var names []string
	for _, member := range members {
		names = append(names, member.Name)
	}
	return value.Value{}, unknownName("column", name, names)
}

func joinCells(ctx *Context, args []value.Value) (value.Value, error) {
	separator, quote, enclosesAll, line := args[0].Text(), args[1].Text(), isTrue(args[2]), ctx.Arena.Buffer()
	cells := args[3:]
	for i := range cells {
		if i > 0 && len(separator) == 1 {
			line = append(line, separator[0]) // which spares a call
		} else if i > 0 {
			line = append(line, separator...)
		}
		start, cell := len(line), cells[i]
		line = appendAsText(line, cell)
		if written := line[start:]; quote != "" && len(written) > 0 && (enclosesAll || hasEither(written, quote, separator)) {
			// The enclosed text is built behind the bare one, and then takes its place.
			end := len(line)
			line = appendEnclosed(line, value.BorrowText(written).Text(), quote)
			line = append(line[:start], line[end:]...)
		}
		if int64(len(line)) > ctx.ValueLimit {
			return value.Value{}, ctx.CheckSize(int64(len(line)), 1)
		}
	}
	return ctx.Arena.Text(line), nil
}

// hasEither is for short text, where two searches cost more than one loop. The second part may be empty.
func hasEither(text []byte, first, second string) bool {
	if second == "" {
		second = first
	}
	a, b := first[0], second[0]
	for i, c := range text {
		if c == a || c == b {
			rest := value.BorrowText(text[i:]).Text()
			return strings.Contains(rest, first) || strings.Contains(rest, second)
		}
	}
	return false
}

func appendEnclosed(dst []byte, text, quote string) []byte {
	dst = append(dst, quote...)
	for piece := range strings.SplitAfterSeq(text, quote) {
		dst = append(append(dst, piece...), quote...)
	}
	return dst
}

func fit(ctx *Context, args []value.Value) (value.Value, error) {
	text, room := args[0].Text(), args[1].Int()
	for i := range text {
		if room--; room < 0 {
			return value.NewText(text[:i]), nil
		}
	}
	if err := ctx.CheckSize(room, 1); err != nil || room <= 0 {
		return args[0], err
	}
	return ctx.Arena.Text(appendRepeated(append(ctx.Arena.Buffer(), text...), ' ', int(room))), nil
}

func initialCapitals(ctx *Context, args []value.Value) (value.Value, error) {
	text, before := ctx.Arena.Buffer(), ' '
	for _, c := range args[0].Text() {
		if c = unicode.ToLower(c); unicode.IsSpace(before) {
			c = unicode.ToTitle(c)
		}
		text, before = utf8.AppendRune(text, c), c
	}
	return ctx.Arena.Text(text), nil
}

func roundHalfUp(_ *Context, args []value.Value) (value.Value, error) {
	const mostPlaces = 400
	x, places := args[0], int(max(-mostPlaces, min(optional(args, 1).Int(), mostPlaces)))
	if x.Kind() == value.Int && places >= 0 {
		return x, nil
	}
	scaled := shifted(x.Float(), places)
	if math.Abs(scaled) >= 1<<52 {
		return x, nil
	}
	whole := math.Floor(scaled)
	if scaled-whole >= 0.5 {
		whole++
	}
	return value.Finite(shifted(whole, -places))
}

// shifted moves the point in a number's shortest digits, where multiplying would make 1.005 into 100.49999.
func shifted(x float64, places int) float64 {
	if places == 0 {
		return x
	}
	var room [48]byte
	digits := strconv.AppendInt(append(strconv.AppendFloat(room[:0], x, 'f', -1, 64), 'e'), int64(places), 10)
	x, _ = strconv.ParseFloat(value.BorrowText(digits).Text(), 64) // out of range it is infinite
	return x
}
