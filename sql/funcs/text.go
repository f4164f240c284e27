package funcs

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"runnel/sql/value"
)

var (
	textS      = Param{Name: "s", Type: Text}
	oneText    = []Param{textS}
	textAndSub = []Param{nullable(textS), {Name: "part", Type: Text, Nullable: true}}
	patternArg = Param{Name: "pattern", Type: Text}
)

var textFuncs = []Func{
	{
		Name: "concat", Params: []Param{{Name: "s", Repeats: true, Nullable: true}},
		Doc:     "Joins values as text, or arrays into one array. Nulls are skipped.",
		Example: "concat('hall', '/', 'd7')", Gives: `"hall/d7"`, Prepare: checkedBy(onlyTextLiterals, concat),
	},
	{
		Name: "endswith", Params: textAndSub, Doc: "Whether s ends with the part. False for null.",
		Example: "endswith('oven_t', '_t')", Gives: "true", Call: textTest(strings.HasSuffix),
	},
	{
		Name: "format", Params: []Param{numberX, {Name: "places", Type: Integer}, {Name: "locale", Type: Text, Optional: true}},
		Doc:     "A number as text with so many places. With a locale, its digits are grouped as is usual there.",
		Example: "format(12345.678, 2, 'de_DE')", Gives: `"12.345,68"`, Prepare: compiling(2, localePrinter, formatNumber),
	},
	{
		Name: "indexof", Params: textAndSub, Doc: "Where the part first occurs, in characters from 0. Otherwise, and for null, -1.",
		Example: "indexof('t=21', '=')", Gives: "1", Call: indexOfText,
	},
	{
		Name: "length", Params: []Param{{Name: "x", Nullable: true}},
		Doc:     "The number of characters in text, elements in an array or members in an object. 0 for null.",
		Example: "length('21°C')", Gives: "4", Call: lengthOf,
	},
	{Name: "lower", Params: oneText, Doc: "Lower case.", Example: "lower('Pump-A')", Gives: `"pump-a"`, Call: changeCase('A', unicode.ToLower)},
	{
		Name: "lpad", Params: []Param{textS, integerN}, Doc: "Puts n spaces before s.", Example: "lpad('ab', 2)", Gives: `"  ab"`,
		Call: func(ctx *Context, args []value.Value) (value.Value, error) {
			return pad(ctx, "", args[1].Int(), args[0].Text())
		},
	},
	{
		Name: "ltrim", Params: oneText, Doc: "Drops white space at the start.", Example: "ltrim(' a ')", Gives: `"a "`,
		Call: partOfText(func(s string) string { return strings.TrimLeftFunc(s, unicode.IsSpace) }),
	},
	{
		Name: "numbytes", Params: []Param{nullable(textS)}, Doc: "The size in bytes of UTF-8. 0 for null.", Example: "numbytes('21°C')", Gives: "5",
		Call: func(_ *Context, args []value.Value) (value.Value, error) { return bigint(len(args[0].Text())) },
	},
	{
		Name: "regexp_matches", Params: []Param{nullable(textS), nullable(patternArg)},
		Doc:     "Whether an RE2 pattern matches anywhere in s. False for null.",
		Example: "regexp_matches('FAULT 12', '(?i)fault')", Gives: "true", Prepare: withPattern(regexpMatches),
	},
	{
		Name: "regexp_replace", Params: []Param{textS, patternArg, {Name: "replacement", Type: Text}},
		Doc:     "Replaces every match. In the replacement, `$1` or `${name}` is a group.",
		Example: "regexp_replace('t=21', '(.)=(.*)', '$2 $1')", Gives: `"21 t"`, Prepare: withPattern(regexpReplace),
	},
	{
		Name: "regexp_substr", Also: []string{"regexp_substring"}, Params: []Param{textS, patternArg}, Doc: "The first match, or else empty text.",
		Example: "regexp_substr('trip E42', 'E[0-9]+')", Gives: `"E42"`, Prepare: withPattern(regexpSubstring),
	},
	{Name: "reverse", Params: oneText, Doc: "The characters in reverse order.", Example: "reverse('A1é')", Gives: `"é1A"`, Call: reverseText},
	{
		Name: "rpad", Params: []Param{textS, integerN}, Doc: "Puts n spaces after s.", Example: "rpad('ab', 2)", Gives: `"ab  "`,
		Call: func(ctx *Context, args []value.Value) (value.Value, error) {
			return pad(ctx, args[0].Text(), args[1].Int(), "")
		},
	},
	{
		Name: "rtrim", Params: oneText, Doc: "Drops white space at the end.", Example: "rtrim(' a ')", Gives: `" a"`,
		Call: partOfText(func(s string) string { return strings.TrimRightFunc(s, unicode.IsSpace) }),
	},
	{
		Name: "split_value", Params: []Param{textS, {Name: "separator", Type: Text}, {Name: "index", Type: Integer}},
		Doc:     "One part of the split text. Parts count from 0, or from the end when negative.",
		Example: "split_value('hall/d7/up', '/', 1)", Gives: `"d7"`, Call: splitValue,
	},
	{
		Name: "startswith", Params: textAndSub, Doc: "Whether s starts with the part. False for null.",
		Example: "startswith('AHU1', 'AHU')", Gives: "true", Call: textTest(strings.HasPrefix),
	},
	{
		Name: "substring", Params: []Param{textS, {Name: "start", Type: Integer}, {Name: "end", Type: Integer, Optional: true}},
		Doc:     "The characters from position start, counting from 0, up to but not including position end.",
		Example: "substring('SN12345', 2, 4)", Gives: `"12"`, Prepare: checkedBy(checkPositions, substring),
	},
	{Name: "trim", Params: oneText, Doc: "Drops white space at both ends.", Example: "trim(' a ')", Gives: `"a"`, Call: partOfText(strings.TrimSpace)},
	{Name: "upper", Params: oneText, Doc: "Upper case.", Example: "upper('Pump-a')", Gives: `"PUMP-A"`, Call: changeCase('a', unicode.ToUpper)},
}

func partOfText(part func(string) string) Call {
	return func(_ *Context, args []value.Value) (value.Value, error) {
		return value.NewText(part(args[0].Text())), nil
	}
}

func eitherNull(args []value.Value) bool { return args[0].IsNull() || args[1].IsNull() }

func textTest(test func(s, part string) bool) Call {
	return func(_ *Context, args []value.Value) (value.Value, error) {
		return value.NewBool(!eitherNull(args) && test(args[0].Text(), args[1].Text())), nil
	}
}

func textOf(ctx *Context, v value.Value) string {
	return ctx.Arena.Text(v.AppendText(ctx.Arena.Buffer())).Text()
}

// appendAsText appends what a cast to string gives, and nothing for null.
func appendAsText(dst []byte, v value.Value) []byte {
	if v.Kind() == value.Bytes {
		return append(dst, v.Bytes()...)
	}
	return v.AppendText(dst)
}

// checkText is for arguments where a number is more likely a mistake than meant as its digits.
func checkText(v value.Value) error {
	if v.IsNull() || v.Kind() == value.Text || v.Kind() == value.Bytes {
		return nil
	}
	return fmt.Errorf("expected text, not %v", v)
}

func onlyTextLiterals(literals []value.Value) error {
	for _, literal := range literals {
		if err := checkText(literal); err != nil {
			return err
		}
	}
	return nil
}

func concat(ctx *Context, args []value.Value) (value.Value, error) {
	isArray := func(v value.Value) bool { return v.Kind() == value.Array }
	if !slices.ContainsFunc(args, func(v value.Value) bool { return !v.IsNull() && !isArray(v) }) && slices.ContainsFunc(args, isArray) {
		return concatArrays(ctx, args)
	}
	if err := ctx.CheckTotal(args...); err != nil {
		return value.Value{}, err
	}
	joined := ctx.Arena.Buffer()
	for _, arg := range args {
		joined = appendAsText(joined, arg)
	}
	return ctx.Arena.Text(joined), nil
}

func indexOfText(_ *Context, args []value.Value) (value.Value, error) {
	if !eitherNull(args) {
		if before, _, found := strings.Cut(args[0].Text(), args[1].Text()); found {
			return bigint(utf8.RuneCountInString(before))
		}
	}
	return bigint(-1)
}

func lengthOf(ctx *Context, args []value.Value) (value.Value, error) {
	switch x := args[0]; x.Kind() {
	case value.Text:
		return bigint(utf8.RuneCountInString(x.Text()))
	case value.Bytes:
		return bigint(len(x.Bytes()))
	case value.Array:
		return bigint(len(x.Elements(ctx.Arena)))
	case value.Object:
		return bigint(len(x.Members(ctx.Arena)))
	default:
		return bigint(len(textOf(ctx, x)))
	}
}

// checkCount refuses a number of parts, of the given bytes each, that is negative or too large.
func checkCount(ctx *Context, count, each int64) error {
	if count < 0 {
		return fmt.Errorf("the count must not be negative, but is %d", count)
	}
	return ctx.CheckSize(count, each)
}

func pad(ctx *Context, before string, spaces int64, after string) (value.Value, error) {
	if err := checkCount(ctx, spaces, 1); err != nil {
		return value.Value{}, err
	}
	padded := appendRepeated(append(ctx.Arena.Buffer(), before...), ' ', int(spaces))
	return ctx.Arena.Text(append(padded, after...)), nil
}

func appendRepeated(dst []byte, c byte, count int) []byte {
	dst = slices.Grow(dst, count)
	for range count {
		dst = append(dst, c)
	}
	return dst
}

func reverseText(ctx *Context, args []value.Value) (value.Value, error) {
	reversed := ctx.Arena.Buffer()
	for rest := args[0].Text(); rest != ""; {
		r, size := utf8.DecodeLastRuneInString(rest)
		reversed, rest = utf8.AppendRune(reversed, r), rest[:len(rest)-size]
	}
	return ctx.Arena.Text(reversed), nil
}

func splitValue(_ *Context, args []value.Value) (value.Value, error) {
	text, separator, index := args[0].Text(), args[1].Text(), args[2].Int()
	if index < 0 && separator == "" {
		index += int64(utf8.RuneCountInString(text))
	} else if index < 0 {
		index += int64(strings.Count(text, separator) + 1)
	}
	for part := range strings.SplitSeq(text, separator) {
		if index--; index == -1 {
			return value.NewText(part), nil
		}
	}
	return value.Value{}, fmt.Errorf("%v has no part %d", args[0], args[2].Int())
}

// checkPositions also serves for literals, where an unknown start reads as 0.
func checkPositions(args []value.Value) error {
	switch start := args[1].Int(); {
	case start < 0:
		return errors.New("start must not be negative")
	case len(args) > 2 && !args[2].IsNull() && args[2].Int() < start:
		return errors.New("end is a position, not a length, and must not be before start")
	}
	return nil
}

func substring(_ *Context, args []value.Value) (value.Value, error) {
	if err := checkPositions(args); err != nil {
		return value.Value{}, err
	}
	text, start := args[0].Text(), args[1].Int()
	if text = text[byteOffset(text, start):]; len(args) > 2 {
		text = text[:byteOffset(text, args[2].Int()-start)]
	}
	return value.NewText(text), nil
}

func byteOffset(text string, characters int64) int {
	for offset := range text {
		if characters--; characters < 0 {
			return offset
		}
	}
	return len(text)
}
