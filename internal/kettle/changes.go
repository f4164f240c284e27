package kettle

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"runnel/sql"
)

func (s *step) valueMapper() {
	from := *s.field("field_to_use", cmp.Or(s.text("field_to_use"), s.word("field_from")))
	into, fallback := cmp.Or(s.text("target_field"), s.word("field_to")), s.text("non_match_default")
	pairs, orNull := s.all("fields/field"), func(written string) *string { return map[bool]*string{true: &written}[written != ""] }
	if len(pairs) == 0 && s.file.isSketch() {
		s.faultf("no values are set: each is a fields/field with a source_value and a target_value")
	}
	mapped, longest, forNull := map[string]*string{}, utf8.RuneCountInString(fallback), []string(nil)
	for _, e := range pairs {
		source, target := e.text("source_value"), e.text("target_value")
		if longest = max(longest, utf8.RuneCountInString(target)); source != "" {
			mapped[source] = orNull(target)
		} else if forNull = append(forNull, target); len(forNull) > 1 {
			s.faultf("only one source_value can be empty")
		}
	}
	key, result := s.temporaryName(), s.temporaryName()
	s.pending = append(s.pending, column{key, s.plain(from.value(), from)})
	properties := object{"field": key, "into": result, "map": mapped, "default": orNull(fallback)}
	keeps := into == "" && fallback == ""
	if keeps {
		properties["default"] = "" // which no target is
	}
	if len(mapped) == 0 {
		mapped[""] = nil // the operator needs one
	}
	s.operator("", "valuemap", properties)
	found := when(from.value()+" IS NULL", s.literal(strings.Join(forNull, ""), newField(into, text)), sql.QuoteName(result))
	if into != "" {
		f := newField(into, text)
		f.length = cmp.Or(longest, -1)
		s.append(f, found)
		return
	}
	found = s.temporary(found)
	replaced := s.convert(found, newField(from.name, text), from.kind)
	if keeps {
		replaced = when(found+` = ""`, from.ref(), replaced)
	}
	s.set(from, replaced)
}

// unchanged is the length or precision of a field that keeps its own.
const unchanged = -2

func (f *field) resize(e *element) {
	if length := e.number("length", unchanged); length != unchanged {
		f.length = length
	}
	if precision := e.number("precision", unchanged); precision != unchanged {
		f.precision = precision
	}
}

func (s *step) selectValues() {
	picks, removals, changes := s.all("fields/field"), s.all("fields/remove"), s.all("fields/meta")
	if len(picks)+len(removals)+len(changes) == 0 {
		s.faultf("no field is selected, removed or changed")
	}
	next := layoutOf(s.fields)
	if len(picks) > 0 {
		next = s.selected(picks, s.flag("fields/select_unspecified"))
	}
	// place finds a field by the name that it has by now.
	place := func(e *element) int {
		before := s.fields
		s.fields = next.fields
		s.field(e.tag, e.text("name"))
		s.fields = before
		return indexOf(next.fields, e.text("name"))
	}
	for _, e := range removals {
		if i := place(e); i >= 0 {
			next.fields, next.exprs = slices.Delete(next.fields, i, i+1), slices.Delete(next.exprs, i, i+1)
		}
	}
	var places []int
	for _, e := range changes {
		i := place(e)
		if i >= 0 && slices.Contains(places, i) {
			s.faultf("meta: the field %s is listed twice", e.text("name"))
		}
		places = append(places, i)
	}
	var tried attempts
	for at, i := range places {
		if i >= 0 {
			next.exprs[i] = s.change(&next.fields[i], next.exprs[i], changes[at], &tried)
		}
	}
	if s.errorsTo != nil {
		r := tried.rejection("SELECT001")
		r.count = "1"
		s.reject(r)
	}
	var renamed layout
	for i, f := range next.fields {
		renamed.add(f, next.exprs[i])
	}
	s.become("", renamed)
}

// selected has some fields, and then perhaps the rest in the order of their names.
func (s *step) selected(picks []*element, withRest bool) (next layout) {
	rest := slices.Clone(s.fields)
	for _, e := range picks {
		f := *s.field("field", e.text("name"))
		rest = slices.DeleteFunc(rest, func(other field) bool { return other.name == f.name })
		expr := f.ref()
		f.name = cmp.Or(e.text("rename"), f.name)
		f.resize(e)
		next.add(f, expr)
	}
	if withRest {
		for _, f := range slices.SortedFunc(slices.Values(rest), func(a, b field) int { return strings.Compare(a.name, b.name) }) {
			next.add(f, f.ref())
		}
	}
	return next
}

// change applies a meta element to a field, and returns its new expression.
func (s *step) change(f *field, expr string, e *element, tried *attempts) string {
	f.setSymbols(e)
	f.lenientDate, f.lenientNumber, f.zone = e.flag("date_format_lenient"), e.flag("lenient_string_to_number"), e.word("date_format_timezone")
	_, err := time.LoadLocation(f.zone)
	s.check("date_format_timezone", err)
	s.checkLocale(*f, e.word("date_format_locale"))
	if to := s.kindAt(e, "type"); to != untyped && to != f.kind {
		if s.errorsTo != nil && (canFail(f.kind, to) || f.kind == untyped && canFail(text, to)) {
			expr = s.attempt(tried, nullIfEmpty(expr), *f, to)
		} else {
			expr = s.convert(expr, *f, to)
		}
		f.kind, f.blank = to, f.blank && to == text
	}
	f.name = cmp.Or(e.text("rename"), f.name)
	f.resize(e)
	return expr
}
