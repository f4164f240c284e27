package kettle

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"runnel/sql"
	"runnel/sql/numberformat"
	"runnel/sql/timeformat"
	"runnel/sql/value"
)

// kind is one of Kettle's types.
type kind string

const (
	text, boolean              kind = "String", "Boolean"
	integer, number, bigNumber kind = "Integer", "Number", "BigNumber"
	date, timestamp            kind = "Date", "Timestamp"
	// untyped is for a column of a query that the database has not described. Its values are taken as they come.
	untyped kind = "None"
)

func (k kind) isNumeric() bool { return k == integer || k == number || k == bigNumber }
func (k kind) isDate() bool    { return k == date || k == timestamp }

var defaultMasks = map[kind]string{
	integer: "####0", number: "####0.0#########", bigNumber: "######0.0###################",
	date: "yyyy/MM/dd HH:mm:ss.SSS", timestamp: "yyyy/MM/dd HH:mm:ss.SSSSSSSSS",
}

// field is what Kettle knows of one. Its length and precision are -1 if unset.
type field struct {
	name              string
	kind              kind
	length, precision int
	mask              string
	numberformat.Symbols
	zone                       string
	lenientDate, lenientNumber bool
	// blank says that it can be empty text, which counts as null. In other fields that has been made null.
	blank bool
	// folded says that a sort has made it compare in any letter case.
	folded bool
	// unbounded says that a Number can be infinite or NaN, which it then holds as the text that double_math gives.
	unbounded bool
}

func newField(name string, of kind) field {
	return field{name: name, kind: of, length: -1, precision: -1}
}

func (f field) String() string { return f.name + " " + string(f.kind) }

// column differs for each name, has no backtick, and is never that of a temporary.
func (f field) column() string {
	if strings.HasPrefix(f.name, "~") || strings.Contains(f.name, "`") {
		return "~~" + url.PathEscape(f.name)
	}
	return f.name
}

func (f field) ref() string { return sql.QuoteName(f.column()) }

// value reads it, with null for empty text.
func (f field) value() string {
	if f.blank {
		return nullIfEmpty(f.ref())
	}
	return f.ref()
}

// key reads it for comparing.
func (f field) key() string {
	if f.folded && f.kind == text {
		return call("lower", f.value())
	}
	return f.bounded()
}

// bounded reads it with numbers in place of infinity and of NaN, which Java puts above that.
func (f field) bounded() string {
	const infinite, notANumber = "1.7976931348623155e308", "1.7976931348623157e308"
	return f.unlessFinite(f.value(), infinite, "-"+infinite, notANumber, f.value())
}

// unlessFinite chooses an expression by whether the field's value is infinite, negatively so, NaN, or none of these.
func (f field) unlessFinite(expr, above, below, notANumber, otherwise string) string {
	if !f.unbounded || f.kind != number {
		return otherwise
	}
	special := when(expr+` = "Infinity"`, above, when(expr+` = "NaN"`, notANumber, below))
	return when(call("is_finite", expr)+" = false", special, otherwise)
}

func call(function string, args ...string) string {
	return function + "(" + strings.Join(args, ", ") + ")"
}

func quote(literal string) string { return sql.QuoteText(literal) }

func cast(expr, to string) string    { return call("cast", expr, quote(to)) }
func nullIfEmpty(expr string) string { return call("nullif", expr, `""`) }

func when(condition, then, otherwise string) string {
	if otherwise != "" {
		then += " ELSE " + otherwise
	}
	return "CASE WHEN " + condition + " THEN " + then + " END"
}

// ifSet is null if the first expression is, and else the second.
func ifSet(expr, then string) string { return when(expr+" IS NOT NULL", then, "") }

func trimmed(expr, how string) string {
	if function := map[string]string{"left": "ltrim", "right": "rtrim", "both": "trim"}[how]; function != "" {
		return nullIfEmpty(call(function, expr))
	}
	return expr
}

// kindAt reads a type. Old files have its number.
func (s *step) kindAt(e *element, path string) kind {
	kinds, word := []kind{untyped, number, text, date, boolean, integer, bigNumber, timestamp}, e.word(path)
	i := slices.IndexFunc(kinds, func(k kind) bool { return strings.EqualFold(string(k), word) })
	switch code := e.number(path, -1); {
	case i >= 0:
		return kinds[i]
	case code >= 0 && code < len(kinds)-1:
		return kinds[code]
	case word != "" && word != "-":
		s.faultf("the type %s is not supported", word)
	}
	return untyped
}

// definition reads a field as the input steps have it.
func (s *step) definition(e *element) field {
	f := field{name: e.text("name"), kind: s.kindAt(e, "type")}
	if f.setFormat(e); f.kind == untyped {
		f.kind = text
	}
	return f
}

// setFormat takes all that a field's definition says of its text.
func (f *field) setFormat(e *element) {
	f.length, f.precision, f.mask = e.number("length", -1), e.number("precision", -1), e.text("format")
	f.Symbols = numberformat.Symbols{Decimal: e.text("decimal"), Group: e.text("group"), Currency: e.text("currency")}
}

// setSymbols takes those that an element has, as the later steps spell them.
func (f *field) setSymbols(e *element) {
	f.mask = cmp.Or(e.text("conversion_mask"), f.mask)
	f.Decimal, f.Group, f.Currency = cmp.Or(e.text("decimal_symbol"), f.Decimal), cmp.Or(e.text("grouping_symbol"), f.Group), cmp.Or(e.text("currency_symbol"), f.Currency)
}

// printMask pads a number that has a length and no mask with zeros, behind a place for the sign.
func (f field) printMask() string {
	const longest = 300
	if f.mask != "" || f.length < 1 || f.length > longest || !f.kind.isNumeric() {
		return cmp.Or(f.mask, defaultMasks[f.kind])
	}
	digits := strings.Repeat("0", f.length)
	switch point := f.length - f.precision; {
	case f.kind == integer:
	case f.precision < 0:
		digits += ".00"
	case point >= 0:
		digits = digits[:point] + "." + digits[point:]
	default:
		digits += "0"
	}
	return " " + digits + ";-" + digits
}

func (f field) marks() numberformat.Symbols {
	first := func(mark, absent string) string { return string([]rune(mark + absent)[:1]) }
	return numberformat.Symbols{Decimal: first(f.Decimal, "."), Group: first(f.Group, ","), Currency: f.Currency}
}

// patterned calls a function of a value, a mask, the symbols or the zone, and leniency, having checked the mask.
func (s *step) patterned(function, expr string, f field, of kind, mask string, lenient bool) string {
	detail := f.zone
	_, err := timeformat.CompileJava(mask)
	if marks := f.marks(); of.isNumeric() {
		_, err = numberformat.Compile(mask, marks)
		if detail = marks.Decimal + marks.Group; strings.Contains(mask, "¤") {
			detail += marks.Currency
		}
	}
	s.check("field "+f.name, err)
	switch {
	case lenient:
		return call(function, expr, quote(mask), quote(detail), "true")
	case detail != "" && detail != ".,":
		return call(function, expr, quote(mask), quote(detail))
	}
	return call(function, expr, quote(mask))
}

// print gives the text of a value, by its field's mask.
func (s *step) print(expr string, f field) string {
	switch {
	case f.kind == text:
		return expr
	case f.kind == untyped:
		return cast(expr, "string")
	case f.kind == boolean && f.length >= 3:
		return cast(expr, "string")
	case f.kind == boolean:
		return ifSet(expr, when(expr, `"Y"`, `"N"`))
	case f.kind.isDate():
		return s.patterned("format_date", expr, f, f.kind, f.printMask(), false)
	}
	return f.unlessFinite(expr, `"∞"`, `"-∞"`, expr, s.patterned("format_decimal", expr, f, f.kind, f.printMask(), false))
}

// printsDigits says that its mask adds nothing to a whole number.
func (f field) printsDigits() bool {
	return f.kind == integer && strings.TrimLeft(strings.TrimSuffix(f.printMask(), "0"), "#") == ""
}

// plain gives the text by which filters and mappers know a value, whatever its mask.
func (s *step) plain(expr string, f field) string {
	switch f.kind {
	case integer, bigNumber:
		return cast(expr, "string")
	case number:
		return f.unlessFinite(expr, expr, expr, expr, call("format_double", expr))
	}
	f.mask = ""
	return s.print(expr, f)
}

var casts = map[kind]string{integer: "bigint", number: "float", boolean: "boolean", date: "datetime", timestamp: "datetime"}

// typed makes a number that was computed or read one of a kind.
func typed(expr string, as kind) string {
	if as == integer || as == number {
		return cast(expr, casts[as])
	}
	return expr
}

// canFail says that text may not be of the kind.
func canFail(from, to kind) bool { return from == text && (to.isNumeric() || to.isDate()) }

var truths = []string{"Y", "YES", "TRUE", "1"}

// parse reads text by a field's mask. With the verb try_parse, bad text gives null.
func (s *step) parse(verb, expr string, f field, to kind) string {
	switch mask := cmp.Or(f.mask, defaultMasks[to]); {
	case to == boolean:
		return ifSet(expr, call("upper", expr)+` IN ("`+strings.Join(truths, `", "`)+`")`)
	case to.isNumeric():
		return s.patterned(verb+map[kind]string{integer: "_long", number: "_double", bigNumber: "_decimal"}[to], expr, f, to, mask, f.lenientNumber)
	case to.isDate():
		return s.patterned(verb+"_date", expr, f, to, mask, f.lenientDate)
	}
	return expr
}

// convert changes the kind of a value, by the mask of the field that it has been.
func (s *step) convert(expr string, from field, to kind) string {
	switch {
	case from.kind == to || to == untyped || from.kind.isDate() && to.isDate() || from.kind == untyped && to == bigNumber:
		return expr
	case to == text:
		return s.print(expr, from)
	case from.kind == text, from.kind == untyped && (to == boolean || to.isDate() && from.mask != ""):
		if from.blank {
			expr = nullIfEmpty(expr)
		}
		return s.parse("parse", expr, from, to)
	case from.kind == number && to == integer:
		return typed(call("round_half_up", expr), to)
	case from.kind == untyped && to == integer:
		return typed(call("round_half_up", call("parse_decimal", expr, `"#"`)), to)
	case from.kind == boolean && to.isDate(), from.kind.isDate() && to == boolean:
		s.faultf("field %s: a %s cannot become a %s", from.name, from.kind, to)
	case to == bigNumber && !from.kind.isNumeric():
		return cast(expr, "bigint")
	case to == bigNumber:
		return expr
	}
	return cast(expr, casts[to])
}

// literal returns the expression for a constant that is written by a field's mask. What cannot be read is a fault.
func (s *step) literal(written string, f field) string {
	if written == "" {
		return "null"
	}
	var err error
	switch mask := cmp.Or(f.mask, defaultMasks[f.kind]); {
	case f.kind == boolean:
		return fmt.Sprint(slices.Contains(truths, strings.ToUpper(written)))
	case f.kind.isNumeric():
		var x value.Value
		format, failure := numberformat.Compile(mask, f.marks())
		if err = failure; err == nil {
			x, err = format.Parse(written, f.lenientNumber, new(value.Arena))
		}
		if err == nil && f.kind == integer {
			x, err = x.Cast(value.Int, nil)
		}
		if digits := string(x.AppendText(nil)); err == nil && f.kind == number && !strings.Contains(digits, ".") {
			return "(" + digits + ".0)"
		} else if err == nil {
			return "(" + digits + ")"
		}
	case f.kind.isDate():
		if format, failure := timeformat.CompileJava(mask); failure == nil { // parse tells of a failure
			_, err = format.Parse(written, time.Now(), f.lenientDate)
		}
	}
	s.check("field "+f.name, err)
	return s.parse("parse", quote(written), f, f.kind)
}

// checkLocale refuses names of months and days in another language than English.
func (s *step) checkLocale(f field, locale string) {
	if locale != "" && !strings.HasPrefix(locale, "en") && (strings.Contains(f.mask, "MMM") || strings.ContainsAny(f.mask, "Ea")) {
		s.faultf("field %s: names in the date_format_locale %s are not supported", f.name, locale)
	}
}
