package kettle

import (
	"cmp"
	"slices"
	"strings"
)

// formula is a calculation as an expression in {A}, {B} and {C}.
type formula struct {
	expr string
	// takes is the kind that A is converted to, and gives that of the result. If unset they are A's own.
	takes, gives kind
	// counts says that B is a whole number. Otherwise B and C are converted as A is.
	counts bool
}

func onText(expr string) formula { return formula{expr: nullIfEmpty(expr), takes: text, gives: text} }
func without(pattern string) formula {
	return onText(call("regexp_replace", "{A}", quote(pattern), `""`))
}

func datePart(letter string) string { return cast(call("format_date", "{A}", quote(letter)), "bigint") }
func ofDates(expr string) formula   { return formula{expr: expr, takes: date, gives: integer} }
func later(milliseconds string) formula {
	return formula{expr: cast(cast("{A}", "bigint")+" + {B} * "+milliseconds, "datetime"), takes: date, gives: date, counts: true}
}

// wallMilliseconds leaves out the changes of summer time.
func wallMilliseconds(expr string) string {
	return cast(call("format_date", expr, wallClock), "datetime")
}

func between(milliseconds string) formula {
	return ofDates("(" + cast(wallMilliseconds("{A}"), "bigint") + " - " + cast(wallMilliseconds("{B}"), "bigint") + ") / " + milliseconds)
}

var formulas = map[string]formula{
	"ADD": {expr: "{A} + {B}"}, "ADD3": {expr: "{A} + {B} + {C}"}, "SUBTRACT": {expr: "{A} - {B}"},
	"MULTIPLY": {expr: "{A} * {B}"}, "DIVIDE": {expr: "{A} / {B}"}, "REMAINDER": {expr: "{A} % {B}"},
	"SQUARE": {expr: "{A} * {A}"}, "SQUARE_ROOT": {expr: "sqrt({A})"}, "ABS": {expr: "abs({A})"}, "CEIL": {expr: "ceil({A})"}, "FLOOR": {expr: "floor({A})"},
	"PERCENT_1": {expr: "100 * {A} / {B}"}, "PERCENT_2": {expr: "{A} - {A} * {B} / 100"}, "PERCENT_3": {expr: "{A} + {A} * {B} / 100"},
	"COMBINATION_1": {expr: "{A} + {B} * {C}"}, "COMBINATION_2": {expr: "sqrt({A} * {A} + {B} * {B})"},
	"ROUND_1": {expr: "round_half_up({A})"}, "ROUND_2": {expr: "round_half_up({A}, {B})", counts: true},
	"ROUND_STD_1": {expr: "round({A})"}, "ROUND_STD_2": {expr: "sign({A}) * round_half_up(abs({A}), {B})", counts: true},

	"UPPER_CASE": onText("upper({A})"), "LOWER_CASE": onText("lower({A})"), "INIT_CAP": onText("initcap({A})"),
	"STRING_LEN": {expr: "length({A})", takes: text, gives: integer}, "GET_ONLY_DIGITS": without(`\P{Nd}`), "REMOVE_DIGITS": without(`\p{Nd}`),
	"REMOVE_CR": without(`\r`), "REMOVE_LF": without(`\n`), "REMOVE_CRLF": without(`[\r\n]`), "REMOVE_TAB": without(`\t`),

	"ADD_DAYS": {expr: "add_days({A}, {B})", takes: date, gives: date, counts: true}, "ADD_HOURS": later("3600000"), "ADD_MINUTES": later("60000"), "ADD_SECONDS": later("1000"),
	"YEAR_OF_DATE": ofDates(datePart("y")), "QUARTER_OF_DATE": ofDates("(" + datePart("M") + " + 2) / 3"), "MONTH_OF_DATE": ofDates(datePart("M")),
	"DAY_OF_YEAR": ofDates(datePart("D")), "DAY_OF_MONTH": ofDates(datePart("d")), "DAY_OF_WEEK": ofDates(datePart("u") + " % 7 + 1"),
	"HOUR_OF_DAY": ofDates(datePart("H")), "MINUTE_OF_HOUR": ofDates(datePart("m")), "SECOND_OF_MINUTE": ofDates(datePart("s")),
	"REMOVE_TIME_FROM_DATE": {expr: `parse_date(format_date({A}, "y-M-d"), "y-M-d")`, takes: date, gives: date},
	"DATE_DIFF":             between("86400000"), "DATE_DIFF_HR": between("3600000"), "DATE_DIFF_MN": between("60000"), "DATE_DIFF_SEC": between("1000"), "DATE_DIFF_MSEC": between("1"),
}

func (s *step) calculator() {
	var temporaries []string
	for _, e := range s.all("calculation") {
		f := newField(e.text("field_name"), s.kindAt(e, "value_type"))
		if f.name == "" {
			continue
		}
		f.length, f.precision = e.number("value_length", -1), e.number("value_precision", -1)
		f.setSymbols(e)
		var expr string
		if e.word("calc_type") == "CONSTANT" {
			if f.kind == untyped {
				f.kind = text
			}
			expr = s.literal(e.text("field_a"), f)
		} else {
			result := f
			if expr, result.kind = s.calculate(e); f.kind == untyped {
				f.kind = result.kind
			}
			result.length, result.precision, result.blank = -1, -1, e.word("calc_type") == "COPY_FIELD" && s.field("field_a", e.text("field_a")).blank
			expr, f.blank = s.convert(expr, result, f.kind), result.blank && f.kind == result.kind
		}
		f = s.declare(f)
		if s.set(f, expr); e.flag("remove") {
			temporaries = append(temporaries, f.name)
		}
	}
	if temporaries != nil {
		s.flush("")
		s.become("kept", layoutOf(slices.DeleteFunc(s.fields, func(f field) bool { return slices.Contains(temporaries, f.name) })))
	}
}

// calculate returns an expression, and its kind.
func (s *step) calculate(e *element) (string, kind) {
	name := e.word("calc_type")
	calculation, known := formulas[name]
	if !known && name != "COPY_FIELD" && name != "NVL" {
		s.faultf("the calc_type %s is not supported", name)
		return "null", untyped
	}
	operand := func(letter string) field { return *s.field("field_"+letter, e.text("field_"+letter)) }
	a := operand("a")
	switch isSum := name == "ADD" || name == "ADD3"; {
	case name == "COPY_FIELD":
		return a.ref(), a.kind
	case name == "NVL":
		calculation.expr = "coalesce({A}, {B})"
	case calculation.takes != "":
	case name == "MULTIPLY" && (a.kind == text) != (operand("b").kind == text):
		piece, times := a, operand("b")
		if a.kind != text {
			piece, times = times, piece
		}
		return nullIfEmpty(call("array_join", call("repeat", piece.ref(), s.convert(times.ref(), times, integer)), `""`)), text
	case isSum && (a.kind == text || a.kind == untyped && (operand("b").kind == text || s.kindAt(e, "value_type") == text)):
		calculation = onText(when("{A} IS NOT NULL AND {B} IS NOT NULL", "concat({A}, {B})", ""))
		if name == "ADD3" {
			calculation = onText(when("{A} IS NOT NULL AND {B} IS NOT NULL AND {C} IS NOT NULL", "concat({A}, {B}, {C})", ""))
		}
	case name == "ADD" && a.kind == boolean:
		calculation.expr = when("{A} IS NOT NULL AND {B} IS NOT NULL", "{A} OR {B}", "")
	case name == "SUBTRACT" && a.kind.isDate():
		calculation.takes, calculation.gives = integer, integer
	case a.kind == untyped:
		calculation.takes, calculation.gives = number, number
	case !a.kind.isNumeric():
		s.faultf("field %s: %s takes a number, and %s is a %s", e.text("field_name"), name, a.name, a.kind)
	}
	takes, gives := cmp.Or(calculation.takes, a.kind), cmp.Or(calculation.gives, a.kind)
	var replacements []string
	for _, letter := range []string{"A", "B", "C"} {
		if mark := "{" + letter + "}"; strings.Contains(calculation.expr, mark) {
			f, as := operand(strings.ToLower(letter)), takes
			if letter == "B" && calculation.counts {
				as = integer
			}
			expr := s.convert(f.ref(), f, as)
			if as == bigNumber { // or two whole ones would divide as such
				expr = cast(expr, "float")
			}
			replacements = append(replacements, mark, expr)
		}
	}
	expr := strings.NewReplacer(replacements...).Replace(calculation.expr)
	if gives == integer && strings.HasPrefix(expr, "sqrt") {
		expr = call("round_half_up", expr)
	}
	return typed(expr, gives), gives
}
