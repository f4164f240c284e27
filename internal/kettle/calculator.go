package kettle

import (
	"cmp"
	"slices"
	"strings"
	"sync"
)

// formula is a calculation as an expression in {A}, {B} and {C}.
type formula struct {
	expr string
	// takes is the kind that A is converted to, and gives that of the result. If unset they are A's own.
	takes, gives kind
	// counts says that B is a whole number. Otherwise B and C are converted as A is.
	counts bool
	// double is the expression for Numbers, if the result or an operand can be infinite or NaN.
	double string
	// overflows says that the result can be so for finite operands.
	overflows bool
}

func double(a, operator, b string) string { return call("double_math", a, quote(operator), b) }

// rounding leaves what is not finite as it is.
func rounding(expr string) formula {
	return formula{expr: expr, counts: true, double: when("is_finite({A})", typed(expr, number), "{A}")}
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

var formulas = sync.OnceValue(func() map[string]formula {
	share := double(double("{A}", "*", "{B}"), "/", "100")
	return map[string]formula{
		"ADD":           {expr: "{A} + {B}", double: double("{A}", "+", "{B}")},
		"ADD3":          {expr: "{A} + {B} + {C}", double: double(double("{A}", "+", "{B}"), "+", "{C}")},
		"SUBTRACT":      {expr: "{A} - {B}", double: double("{A}", "-", "{B}")},
		"MULTIPLY":      {expr: "{A} * {B}", double: double("{A}", "*", "{B}")},
		"DIVIDE":        {expr: "{A} / {B}", double: double("{A}", "/", "{B}"), overflows: true},
		"REMAINDER":     {expr: "{A} % {B}", double: double("{A}", "%", "{B}"), overflows: true},
		"SQUARE":        {expr: "{A} * {A}", double: double("{A}", "*", "{A}")},
		"SQUARE_ROOT":   {expr: "sqrt({A})", double: double("{A}", "^", "0.5"), overflows: true},
		"ABS":           {expr: "abs({A})", double: when("is_finite({A})", "abs({A})", double("{A}", "*", "{A}"))},
		"PERCENT_1":     {expr: "100 * {A} / {B}", double: double(double("100", "*", "{A}"), "/", "{B}"), overflows: true},
		"PERCENT_2":     {expr: "{A} - {A} * {B} / 100", double: double("{A}", "-", share)},
		"PERCENT_3":     {expr: "{A} + {A} * {B} / 100", double: double("{A}", "+", share)},
		"COMBINATION_1": {expr: "{A} + {B} * {C}", double: double("{A}", "+", double("{B}", "*", "{C}"))},
		"COMBINATION_2": {expr: "sqrt({A} * {A} + {B} * {B})", double: double(double(double("{A}", "*", "{A}"), "+", double("{B}", "*", "{B}")), "^", "0.5")},

		"CEIL": rounding("ceil({A})"), "FLOOR": rounding("floor({A})"), "ROUND_1": rounding("round_half_up({A})"), "ROUND_2": rounding("round_half_up({A}, {B})"),
		"ROUND_STD_1": rounding("round({A})"), "ROUND_STD_2": rounding("sign({A}) * round_half_up(abs({A}), {B})"),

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
})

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
		if e.keyword("calc_type") == "CONSTANT" {
			if f.kind == untyped {
				f.kind = text
			}
			expr = s.literal(e.text("field_a"), f)
		} else {
			result := newField(f.name, untyped)
			result.setSymbols(e)
			if expr = s.calculate(e, &result); f.kind == untyped {
				f.kind = result.kind
			}
			if expr = s.convert(expr, result, f.kind); f.kind == result.kind {
				f.blank, f.unbounded = result.blank, result.unbounded
			}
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

// calculate returns an expression, and notes in the result what values it has.
func (s *step) calculate(e *element, result *field) string {
	name := e.keyword("calc_type")
	calculation, known := formulas()[name]
	if !known && name != "COPY_FIELD" && name != "NVL" {
		s.faultf("the calc_type %s is not supported", name)
		return "null"
	}
	operand := func(letter string) field { return *s.field("field_"+letter, e.text("field_"+letter)) }
	a := operand("a")
	switch isSum := name == "ADD" || name == "ADD3"; {
	case name == "COPY_FIELD":
		result.kind, result.blank, result.unbounded = a.kind, a.blank, a.unbounded
		return a.ref()
	case name == "NVL":
		calculation.expr, calculation.double = "coalesce({A}, {B})", "coalesce({A}, {B})"
	case calculation.takes != "":
	case name == "MULTIPLY" && (a.kind == text) != (operand("b").kind == text):
		piece, times := a, operand("b")
		if a.kind != text {
			piece, times = times, piece
		}
		result.kind = text
		return nullIfEmpty(call("array_join", call("repeat", piece.ref(), s.convert(times.ref(), times, integer)), `""`))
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
	unbounded := calculation.overflows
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
			replacements, unbounded = append(replacements, mark, expr), unbounded || f.unbounded
		}
	}
	fill := strings.NewReplacer(replacements...).Replace
	if result.kind, result.unbounded = gives, unbounded && gives == number && calculation.double != ""; result.unbounded {
		return fill(calculation.double)
	}
	expr := fill(calculation.expr)
	if gives == integer && strings.HasPrefix(expr, "sqrt") {
		expr = call("round_half_up", expr)
	}
	return typed(expr, gives)
}
