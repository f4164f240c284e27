package kettle

import (
	"fmt"
	"slices"
	"strings"

	"runnel/internal/lazy"
	"runnel/sql/numberformat"
)

func (s *step) filterRows() {
	var test string
	if condition := s.at("compare/condition"); condition != nil {
		test = s.condition(condition)
	} else {
		test = s.sketchedCondition()
	}
	s.operator("", "filter", object{"expr": test})
	onTrue, onFalse := s.text("send_true_to"), s.text("send_false_to")
	if onTrue+onFalse != "" || len(s.marked[0])+len(s.marked[1]) > 0 {
		if len(s.marked[0])+len(s.marked[1]) > 0 { // a hop without a mark takes the true rows
			s.marked[0] = slices.DeleteFunc(s.outputs(), func(to *step) bool { return slices.Contains(s.marked[1], to) })
		}
		ways := [][]*step{s.target("send_true_to", onTrue), s.target("send_false_to", onFalse)}
		for way := range ways {
			if ways[way] == nil {
				ways[way] = s.marked[way]
			}
		}
		s.route(ways)
	}
}

// sketchedCondition reads the one test that the short form has.
func (s *step) sketchedCondition() string {
	written := strings.ToUpper(strings.Trim(s.required("condition"), "<>[] \t\r\n"))
	if written != "IS NULL" && written != "IS NOT NULL" && written != "" {
		s.faultf("condition: expected [is null] or [is not null], or else Kettle's own <compare>")
	}
	return s.field("field", s.word("field")).value() + " " + written
}

// condition is evaluated from left to right, with no precedence.
func (s *step) condition(e *element) (test string) {
	children, last := e.all("conditions/condition"), ""
	if len(children) == 0 {
		test = s.comparison(e)
	}
	for i, child := range children {
		next, operator := "("+s.condition(child)+")", child.keyword("operator")
		if i > 1 && (operator == "XOR" || strings.TrimSuffix(operator, " NOT") != strings.TrimSuffix(last, " NOT")) {
			test = "(" + test + ")"
		}
		switch last = operator; {
		case i == 0:
			test = next
		case operator == "XOR":
			test += " != " + next
		case slices.Contains([]string{"AND", "OR", "AND NOT", "OR NOT"}, operator):
			test += " " + operator + " " + next
		default:
			s.faultf("the operator %q is not supported", operator)
		}
	}
	if e.flag("negated") {
		return "NOT (" + test + ")"
	}
	return test
}

// operand is the right side of a comparison. A constant that is not null has its text.
type operand struct {
	field
	expr, written string
}

func (s *step) rightSide(e *element) operand {
	if name := e.text("rightvalue"); name != "" {
		f := s.field("rightvalue", name)
		return operand{field: *f, expr: f.value()}
	}
	constant := operand{field: newField("constant", s.kindAt(e, "value/type")), written: e.text("value/text")}
	if constant.kind == untyped {
		constant.kind = text
	} else if constant.kind != text {
		constant.written = strings.TrimSpace(constant.written)
	}
	if e.flag("value/isnull") {
		constant.written = ""
	}
	constant.expr = s.literal(constant.written, constant.field)
	return constant
}

func (s *step) comparison(e *element) string {
	function := e.keyword("function")
	if function == "TRUE" {
		return "true"
	}
	left := *s.field("leftvalue", e.text("leftvalue"))
	switch function {
	case "IS NULL", "IS NOT NULL":
		return left.value() + " " + function
	case "IN LIST", "CONTAINS", "STARTS WITH", "ENDS WITH", "REGEXP", "LIKE":
		return s.textTest(function, s.plain(left.value(), left), s.rightSide(e))
	case "<>":
		return "NOT (" + s.order("=", left, s.rightSide(e)) + ")"
	case "<", "<=", ">", ">=":
		return s.order(function, left, s.rightSide(e))
	}
	return s.order("=", left, s.rightSide(e)) // Kettle takes any unknown function for it
}

// order compares as Kettle does, where null equals null and is below all else. A null on the left is never less.
func (s *step) order(operator string, left field, right operand) string {
	a, b := left.key(), right.expr
	if right.unbounded && left.kind != text {
		b = right.bounded()
	}
	switch {
	case b == "null":
		return map[string]string{"=": a + " IS NULL", "<": "false", "<=": "false", ">": a + " IS NOT NULL", ">=": "true"}[operator]
	case left.kind == untyped && right.kind.isNumeric():
		a = s.convert(a, left, number)
	case left.kind == untyped:
		a = s.convert(a, left, right.kind)
	case left.kind != integer || right.kind != number:
		if right.written != "" && right.kind == text {
			s.literal(right.written, newField(left.name, left.kind))
		}
		b = s.convert(b, right.field, left.kind)
	}
	if left.folded && left.kind == text {
		b = call("lower", b)
	} else if left.kind == boolean && operator != "=" {
		a, b = cast(a, "bigint"), cast(b, "bigint")
	}
	test := a + " " + operator + " " + b
	if ifNull := map[string]string{"=": a + " IS NULL", ">": a + " IS NOT NULL", ">=": "true"}[operator]; right.written == "" && ifNull != "" {
		return fmt.Sprintf("%s OR %s IS NULL AND %s", test, b, ifNull)
	}
	return test
}

var listItem = lazy.Regexp(`(?s)(?:[^;\\]|\\.)+`)

func (s *step) textTest(function, left string, right operand) string {
	part := s.plain(right.expr, right.field)
	switch {
	case right.expr == "null":
		return "false"
	case function == "CONTAINS":
		return call("indexof", left, part) + " >= 0"
	case function == "STARTS WITH":
		return call("startswith", left, part)
	case function == "ENDS WITH":
		return call("endswith", left, part)
	case function == "IN LIST" && right.written == "":
		return ifSet(left, call("indexof", call("concat", `";"`, part, `";"`), call("concat", `";"`, left, `";"`))) + " >= 0"
	case function == "IN LIST":
		items := []string{`""`}
		for _, item := range listItem().FindAllString(right.written, -1) {
			items = append(items, quote(strings.ReplaceAll(item, `\`, "")))
		}
		return left + " IN " + call("", items...)
	case right.written == "":
		if function == "LIKE" {
			part = call("regexp_replace", call("regexp_replace", part, `"%"`, `".*"`), `"[?]"`, `"."`)
		}
		return call("regexp_matches", left, ifSet(part, call("concat", `"^(?:"`, part, `")$"`)))
	case function == "LIKE":
		right.written = strings.NewReplacer("%", ".*", "?", ".").Replace(right.written)
	}
	return call("regexp_matches", left, quote(s.wholePattern(function, right.written)))
}

func (s *step) switchCase() {
	subject := *s.field("fieldname", s.text("fieldname"))
	as := newField(subject.name, s.kindAt(s.element, "case_value_type"))
	as.mask, as.Symbols = s.text("case_value_format"), numberformat.Symbols{Decimal: s.text("case_value_decimal"), Group: s.text("case_value_group")}
	contains := s.flag("use_contains")
	if contains || as.kind == untyped {
		as.kind = text
	}
	key := s.convert(subject.value(), subject, as.kind)
	if as.kind == subject.kind {
		key = subject.bounded()
	}
	if key != subject.ref() {
		key = s.temporary(key)
	}
	var cases []string
	var ways [][]*step
	for _, e := range s.all("cases/case") {
		written := e.text("value")
		test := key + " = " + s.literal(written, as)
		if written == "" {
			test = key + " IS NULL"
		} else if contains {
			test = call("indexof", key, quote(written)) + " >= 0"
		}
		if !slices.Contains(cases, test) {
			cases, ways = append(cases, test), append(ways, nil)
		}
		way := &ways[slices.Index(cases, test)]
		if to := s.target("target_step", e.text("target_step")); to != nil && !slices.Contains(*way, to[0]) {
			*way = append(*way, to...)
		}
	}
	if cases == nil {
		cases, ways = []string{"false"}, [][]*step{nil}
	}
	s.operator("", "switch", object{"cases": cases, "stopAtFirstMatch": true})
	s.route(append(ways, s.target("default_target_step", s.text("default_target_step"))))
}
