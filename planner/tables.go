package planner

import (
	"cmp"
	"slices"
	"strings"

	"runnel/operators"
	"runnel/sql"
	"runnel/sql/expr"
)

func (s *side) isLookup() bool { return s.table != nil && s.input.Stream.Kind() == sql.KindLookup }

// sortSides tells the streams from the tables, and gives each the clause that joins it.
func (b *builder) sortSides() {
	for i := range b.statement.Joins {
		b.sides[i+1].joined = &b.statement.Joins[i]
	}
	first := b.sides[0]
	if first.input.Stream.IsTable && len(b.sides) > 1 && !b.sides[1].input.Stream.IsTable && !isOuter(b.sides[1].joined) {
		first.joined, b.sides[1].joined = b.sides[1].joined, nil // it means the same the other way round
	}
	for _, s := range b.sides {
		switch stream := s.input.Stream; {
		case stream.IsTable && s.joined != nil:
			s.table = &operators.Table{Step: b.chain.Step("table"), Row: expr.Read(s.input.column(nil, false)), Carry: &s.carry}
			s.input.Tables, b.tables = append(s.input.Tables, s.table), append(b.tables, s)
		case stream.IsTable && (len(b.sides) > 1 || !stream.Streamed()):
			b.Refuse(s.Stream, "%s is a table; put a stream in FROM, and JOIN the table to it", stream.Name)
		default:
			s.index, b.streams = len(b.streams), append(b.streams, s)
		}
	}
}

func isOuter(join *sql.Join) bool { return join.Kind != "INNER" && join.Kind != "CROSS" }

// planTables joins the tables first of all, so that a row meets them as they are when it arrives.
func (b *builder) planTables(o *outline) {
	if len(b.tables) == 0 {
		return
	}
	for _, s := range b.streams[1:] {
		b.refuseRightJoin(s)
	}
	join := &operators.TableJoin{Step: b.chain.Step("lookup"), Ends: o.perRow}
	var described []string
	for i, s := range b.tables {
		before := slices.Concat(b.streams[:1], b.tables[:i])
		b.checkTableCondition(s, before)
		join.Tables, described = append(join.Tables, s.table), append(described, b.planPairing(&s.table.Pairing, s, before))
		b.planTable(s, before)
	}
	b.add(join, &join.Step, "LookupPlan", "Joins:[ "+strings.Join(described, ", ")+" ]")
}

func (b *builder) refuseRightJoin(s *side) {
	if kind := s.joined.Kind; kind == "RIGHT" || kind == "FULL" {
		b.Refuse(s.Stream, "a rule with a table takes INNER, LEFT and CROSS joins, not %s", kind)
	}
}

// planTable follows planPairing.
func (b *builder) planTable(s *side, before []*side) {
	switch b.refuseRightJoin(s); {
	case s.isLookup() && len(s.table.Columns) == 0:
		b.Refuse(s.Stream, "a lookup table needs one of its columns to equal something in ON, as in %s.id = %s.id", s.Alias, before[0].Alias)
	case s.input.Stream.Streamed():
		s.table.Retain = cmp.Or(s.input.Stream.Options.RetainSize, 1)
		b.chain.States = append(b.chain.States, &operators.Section{Persist: s.table.Persist, Key: digest("table " + s.Stream.Name)})
	case !s.isLookup():
		s.table.Retain = s.input.Stream.Options.RetainSize
	}
}

// checkTableCondition refuses what is not known yet when a row meets a table.
func (b *builder) checkTableCondition(s *side, before []*side) {
	stateful := func(call *sql.Call) bool { return declarationOf(call).Analytic != nil || isHitCall(call) }
	for _, call := range b.find(stateful, s.joined.On) {
		b.Refuse(call, "%s cannot stand in the ON of a table; put it in WHERE", call.Name)
	}
	var search func(node sql.Expr)
	search = func(node sql.Expr) {
		if _, qualifier := b.path(node); qualifier != nil && qualifier != s && !slices.Contains(before, qualifier) {
			b.Refuse(node, "a table joins the first stream and the tables before it, not %s", qualifier.Alias)
		}
		for _, child := range sql.Children(node) {
			search(child)
		}
	}
	search(s.joined.On)
}
