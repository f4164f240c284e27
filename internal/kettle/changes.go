package kettle

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"runnel/sql"
)

func (s *step) valueMapper() {
	from := *s.field("field_to_use", cmp.Or(s.text("field_to_use"), s.word("field_from")))
	mapped, forNull := s.mappedValues()
	target, fallback := from, s.text("non_match_default")
	into := cmp.Or(s.text("target_field"), s.word("field_to"))
	if into != "" {
		target = s.declare(newField(into, text))
	}
	key, result := from.column(), target.column()
	if expr := s.plain(from.value(), from); expr != from.ref() {
		key = s.temporaryName()
		s.pending = append(s.pending, column{key, expr})
	}
	keeps := into == "" && fallback == ""
	if keeps && forNull == "" && key == result {
		s.operator("", "valuemap", object{"field": key, "map": mapped})
		return
	}
	// The operator gives null its default, and any other type text, so those need a further step.
	isFinal := into != "" && fallback+forNull == ""
	if !isFinal {
		result = s.temporaryName()
	}
	properties := object{"field": key, "into": result, "map": mapped, "default": orNull(fallback)}
	if keeps {
		properties["default"] = "" // which no target is
	}
	if s.operator("", "valuemap", properties); isFinal {
		return
	}
	found := when(from.value()+" IS NULL", s.literal(forNull, newField(into, text)), sql.QuoteName(result))
	if keeps || target.kind != text {
		found = s.temporary(found)
	}
	replaced := s.convert(found, newField(from.name, text), target.kind)
	if keeps {
		replaced = when(found+` = ""`, from.ref(), replaced)
	}
	s.set(target, replaced)
}

func orNull(written string) *string {
	if written == "" {
		return nil
	}
	return &written
}

// mappedValues returns the target for each text, and that for null.
func (s *step) mappedValues() (mapped map[string]*string, forNull string) {
	pairs, empties := s.all("fields/field"), 0
	if len(pairs) == 0 && s.file.isSketch() {
		s.faultf("no values are set: each is a fields/field with a source_value and a target_value")
	}
	mapped = map[string]*string{}
	for _, e := range pairs {
		if source := e.text("source_value"); source != "" {
			mapped[source] = orNull(e.text("target_value"))
		} else if forNull, empties = e.text("target_value"), empties+1; empties > 1 {
			s.faultf("only one source_value can be empty")
		}
	}
	if len(mapped) == 0 {
		mapped[""] = nil // the operator needs one
	}
	return mapped, forNull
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
		s.fieldAmong(next.fields, e.tag, e.text("name"))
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
	var seen []renaming
	for _, e := range picks {
		f := *s.field("field", e.text("name"))
		rest = slices.DeleteFunc(rest, func(other field) bool { return other.name == f.name })
		expr, picked := f.ref(), renaming{f.name, cmp.Or(e.text("rename"), f.name)}
		if slices.Contains(seen, picked) {
			s.faultf("field: %s is listed twice", f.name)
		}
		f.name, seen = picked.to, append(seen, picked)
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
