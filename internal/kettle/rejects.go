package kettle

import (
	"fmt"
	"strings"
)

// rejection says, in expressions, which rows a step rejects and why.
type rejection struct {
	test, count, descriptions, fields string
	code                              string
}

// attempts are conversions that give null where they fail.
type attempts struct{ failed, descriptions, fields []string }

// attempt reads text as a field of some kind, and returns how to read the result.
func (s *step) attempt(a *attempts, expr string, f field, to kind) string {
	read := s.temporary(s.parse("try_parse", expr, f, to))
	failed := fmt.Sprintf("%s IS NULL AND %s IS NOT NULL", read, expr)
	a.failed, a.fields = append(a.failed, failed), append(a.fields, when(failed, quote(f.name), ""))
	a.descriptions = append(a.descriptions, when(failed, call("concat", quote(f.name+": couldn't convert String to "+string(to)+": "), expr), ""))
	return read
}

func (a *attempts) rejection(code string) rejection {
	joined := func(list []string) string { return call("array_join", call("array_create", list...), `", "`) }
	return rejection{
		test: strings.Join(append([]string{"false"}, a.failed...), " OR "), count: call("cardinality", call("array_create", a.fields...)),
		descriptions: joined(a.descriptions), fields: joined(a.fields), code: code,
	}
}

// reject sends some rows down the error hop, and goes on with the others.
func (s *step) reject(r rejection) {
	setting := func(path string) int64 { return s.count(path, s.errors.text(path)) }
	most, mostPercent := setting("max_errors"), setting("max_pct_errors")
	var excess []string
	if most > 0 {
		excess = append(excess, fmt.Sprint(rowNumber, " > ", most))
	}
	if mostPercent > 0 {
		read := s.temporary(rowNumber)
		excess = append(excess, fmt.Sprintf("%s >= %d AND 100 * %s > %d * %[1]s", read, setting("min_pct_rows"), rowNumber, mostPercent))
	}
	s.operator("errors", "filter", object{"expr": r.test})
	s.branch(func() {
		if excess != nil {
			reason := quote("more rows are rejected than max_errors or max_pct_errors allows")
			s.operator("error limit", "filter", object{"expr": when(strings.Join(excess, " OR "), call("fail", reason), "true")})
		}
		for i, path := range []string{"nr_valuename", "descriptions_valuename", "fields_valuename", "codes_valuename"} {
			if f := newField(s.expand(path, s.errors.text(path)), text); f.name != "" {
				if i == 0 {
					f = counter(f.name)
				}
				s.append(f, []string{r.count, r.descriptions, r.fields, quote(r.code)}[i])
			}
		}
		s.send(s.errorsTo)
	})
	s.from = []port{{s.from[0].node, 1}}
}
