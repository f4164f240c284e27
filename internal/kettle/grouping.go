package kettle

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"runnel/sql"
)

func (s *step) sortRows() {
	var sorts []object
	var keys []string
	for _, e := range s.all("fields/field") {
		f := s.field("fields", e.text("name"))
		if e.flag("collator_enabled") {
			s.faultf("field %s: the option collator_enabled is not supported", f.name)
		}
		ascending := e.flag("ascending")
		f.folded = !e.flagOr("case_sensitive", true)
		keys = append(keys, f.key())
		sorts = append(sorts, object{"field": call("isnull", f.value()), "desc": ascending}, object{"field": f.key(), "desc": !ascending})
	}
	if sorts != nil {
		s.operator("", "orderby", object{"sorts": sorts})
	}
	if s.flag("unique_rows") {
		s.operator("unique", "filter", object{"expr": differs(keys)})
	}
}

// differs holds for the first row, and for one whose keys are not those of the row before.
func differs(keys []string) string {
	return call("had_changed", append([]string{"false", "true"}, keys...)...)
}

// numberRuns numbers the runs of rows that begin where a condition holds.
func (s *step) numberRuns(begins string) string {
	return s.temporary(call("acc_count", when(begins, "1", "")))
}

func (s *step) unique() {
	var keys, names []string
	for i, f := range s.listed() {
		if e := nth(s.all("fields/field"), i); e != nil {
			f.folded = e.flagOr("case_insensitive", true)
		}
		keys, names = append(keys, f.key()), append(names, f.name)
	}
	first, counts := s.temporary(differs(keys)), s.flag("count_rows") && s.text("count_field") != ""
	if s.errorsTo != nil {
		all := s.fork()
		s.reject(rejection{
			test: fmt.Sprintf("%t AND NOT %s", s.flag("reject_duplicate_row"), first), count: "1", code: "UNR001",
			descriptions: s.literal(s.setting("error_description"), newField("", text)), fields: quote(strings.Join(names, ", ")),
		})
		s.rows = all
	}
	if !counts {
		s.operator("", "filter", object{"expr": first})
		return
	}
	s.operator("runs", "groupby", object{"dimensions": []string{s.numberRuns(first)}})
	counted := layoutOf(s.fields)
	counted.add(counter(s.text("count_field")), "count(*)")
	s.become("", counted)
}

// groupBy groups adjacent rows, or else all that have the same keys.
func (s *step) groupBy(adjacent bool) {
	s.refuse("ignore_aggregate")
	var result layout
	var keys []string
	for _, e := range s.all("group/field") {
		f := *s.field("group", e.text("name"))
		f.folded = f.folded && adjacent
		keys = append(keys, f.key())
		result.add(f, f.ref())
	}
	if keys == nil {
		keys = []string{s.temporary("true")}
	} else if adjacent {
		keys = []string{s.numberRuns(s.temporary(differs(keys)))}
	}
	allRows := adjacent && s.flag("all_rows")
	if allRows {
		result = layoutOf(s.fields)
	}
	// running has the places in the result of what is known row by row.
	var running []int
	for i := range result.fields {
		running = append(running, i)
	}
	for _, e := range s.all("fields/field") {
		if strings.HasPrefix(e.keyword("type"), "CUM_") && allRows {
			running = append(running, len(result.fields))
			result.add(s.cumulative(e, keys[0]))
		} else {
			result.add(s.aggregate(e))
		}
	}
	if name := s.text("linenr_fieldname"); allRows && s.flag("add_linenr") && name != "" {
		running = append(running, len(result.fields))
		result.add(counter(name), s.temporary(partitioned(rowNumber, keys[0])))
	}
	input := s.fork()
	if allRows {
		s.aggregateOnEachRow(keys, result, running)
		return
	}
	s.operator("groups", "groupby", object{"dimensions": keys})
	if s.become("", result); s.flag("give_back_row") {
		groups := s.from
		s.rows = input
		s.rowForNoRows(result)
		s.from = append(groups, s.from...)
	}
}

func partitioned(function, key string) string { return function + " OVER (PARTITION BY " + key + ")" }

// aggregateOnEachRow has each group keep its rows, and give them back beside its aggregates.
func (s *step) aggregateOnEachRow(keys []string, result layout, running []int) {
	if len(running) < len(result.fields) {
		row := s.temporaryName()
		var members []string
		var columns []column
		for i, expr := range result.exprs {
			name := s.temporaryName()
			if result.exprs[i] = sql.QuoteName(name); slices.Contains(running, i) {
				members, result.exprs[i] = append(members, quote(name), expr), sql.QuoteName(row)+"."+sql.QuoteName(name)
			} else {
				columns = append(columns, column{name, expr})
			}
		}
		rows := s.temporaryName()
		s.operator("groups", "groupby", object{"dimensions": keys})
		s.pick("aggregates", append(columns, column{rows, call("collect", call("object_construct", quote(row), call("object_construct", members...)))}))
		list := []string{call("unnest", sql.QuoteName(rows))}
		for _, c := range columns {
			list = append(list, sql.QuoteName(c.Name))
		}
		s.operator("rows", "pick", object{"fields": list})
	}
	s.become("", result)
}

// rowForNoRows gives one row if none comes in. Its counts are 0, and the rest is null.
func (s *step) rowForNoRows(result layout) {
	count := s.temporaryName()
	s.pick("count", []column{{count, "count(*)"}})
	s.operator("if empty", "filter", object{"expr": sql.QuoteName(count) + " = 0"})
	empty := layout{fields: result.fields}
	for _, expr := range result.exprs {
		isCount := strings.HasPrefix(expr, "count(") || strings.HasPrefix(expr, "array_cardinality(")
		empty.exprs = append(empty.exprs, cmp.Or(textIf(isCount, "0"), "null"))
	}
	s.become("empty row", empty)
}

// aggregateOf returns the subject, and the field for the result if that has the same kind.
func (s *step) aggregateOf(e *element) (subject, result field) {
	if subject = newField("", untyped); e.keyword("type") != "COUNT_ANY" {
		subject = *s.field("subject", e.text("subject"))
	}
	if result = newField(e.text("aggregate"), subject.kind); result.name == "" {
		s.faultf("an aggregate has no name")
	}
	result.mask, result.unbounded = subject.mask, subject.unbounded
	return subject, result
}

// summable converts what is no number.
func (s *step) summable(subject field, result *field) string {
	if subject.kind.isNumeric() || subject.kind == untyped {
		return subject.value()
	}
	result.kind = number
	return s.convert(subject.value(), subject, number)
}

func (s *step) cumulative(e *element, key string) (field, string) {
	subject, f := s.aggregateOf(e)
	x, function := s.summable(subject, &f), "acc_sum"
	if e.keyword("type") == "CUM_AVG" {
		if function = "acc_avg"; f.kind == integer {
			f.kind = number
		}
	}
	return f, s.temporary(when(partitioned(call("acc_count", x), key)+" > 0", typed(partitioned(call(function, x), key), f.kind), ""))
}

func (s *step) aggregate(e *element) (field, string) {
	subject, f := s.aggregateOf(e)
	x, name := subject.value(), e.keyword("type")
	switch name {
	case "SUM":
		x = s.summable(subject, &f)
		return f, call("sum", x)
	case "AVERAGE":
		x = s.summable(subject, &f)
		return f, when(call("count", x)+" > 0", call("sum", x)+" / "+call("count", x), "")
	case "MIN", "MAX":
		if subject.kind == boolean {
			return f, cast(call(strings.ToLower(name), cast(x, "bigint")), "boolean")
		}
		return f, call(strings.ToLower(name), x)
	case "FIRST", "LAST", "FIRST_INCL_NULL", "LAST_INCL_NULL":
		end, _, takesNulls := strings.Cut(strings.ToLower(name), "_")
		return f, call(end+"_value", x, strconv.FormatBool(!takesNulls))
	case "COUNT_ALL":
		return counter(f.name), call("count", x)
	case "COUNT_ANY":
		return counter(f.name), "count(*)"
	case "COUNT_DISTINCT":
		return counter(f.name), call("array_cardinality", call("array_distinct", call("collect", x)))
	case "CONCAT_COMMA", "CONCAT_STRING":
		separator := ", "
		if name == "CONCAT_STRING" {
			separator = s.expand("valuefield", e.text("valuefield"))
		}
		return newField(f.name, text), nullIfEmpty(call("array_join", call("collect", s.print(x, subject)), quote(separator)))
	}
	if x, f.kind = s.convert(x, subject, number), number; !subject.kind.isNumeric() {
		f.mask = "" // it is not one for numbers
	}
	switch name {
	case "STD_DEV":
		return f, call("stddev", x)
	case "STD_DEV_SAMPLE":
		return f, call("stddevs", x)
	case "MEDIAN":
		return f, call("median", x)
	case "PERCENTILE", "PERCENTILE_NEAREST_RANK":
		percent, err := strconv.ParseFloat(e.word("valuefield"), 64)
		if err != nil || !(percent > 0 && percent <= 100) {
			s.faultf("aggregate %s: valuefield: expected a percentile, above 0 and up to 100", f.name)
		}
		function := "percentile_exc"
		if name == "PERCENTILE_NEAREST_RANK" {
			function = "percentile_disc"
		}
		return f, call(function, x, strconv.FormatFloat(percent/100, 'f', -1, 64))
	case "CUM_SUM", "CUM_AVG":
		s.faultf("aggregate %s: %s needs a GroupBy with all_rows", f.name, name)
	default:
		s.faultf("aggregate %s: the type %s is not supported", f.name, cmp.Or(name, "(none)"))
	}
	return f, "null"
}
