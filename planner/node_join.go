package planner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"runnel/internal/codec"
	"runnel/internal/suggest"
	"runnel/operators"
	"runnel/sql"
	"runnel/sql/expr"
	"runnel/sql/value"
)

type joinProps struct {
	From  string `json:"from" required:"true" doc:"The first source."`
	Joins []struct {
		Name string `json:"name" required:"true" doc:"Another source, or a table whose node has an edge to this one."`
		Type string `json:"type" default:"inner" choices:"inner left right full cross" doc:"The kind of join. A table takes inner, left and cross."`
		On   string `json:"on" syntax:"sql" doc:"The condition, in which a source's name qualifies its columns."`
	} `json:"joins" required:"true" doc:"The sources to join, in order."`
}

func (n *nodeBuilder) planJoin(p *joinProps) {
	for _, l := range n.in {
		if l.table != nil {
			n.sides = append(slices.Clone(n.sides), l.table)
		}
	}
	sides := []*side{n.joinSide("from", p.From)}
	for _, clause := range p.Joins {
		sides = append(sides, n.joinSide("joins", clause.Name))
	}
	if slices.Contains(sides, nil) {
		return
	}
	tables := slices.DeleteFunc(slices.Clone(sides), func(s *side) bool { return s.table == nil })
	before, shared := n.at, &sharedRows{sides: sides, found: found{}}
	var pairings []*operators.Pairing
	switch {
	case len(slices.Compact(slices.SortedFunc(slices.Values(sides), func(a, b *side) int { return a.index - b.index }))) < len(sides):
		n.fault("joins", errors.New("a source is named twice; give it a second node"))
	case before.joined:
		n.fault("", errors.New("its rows have been joined already; name all sources in one join"))
	case len(tables) == 0:
		pairings = n.joinStreams(sides, shared)
	case len(tables) == len(sides)-1 && sides[0].table == nil:
		pairings = n.joinTables(sides, shared)
	default:
		n.fault("joins", errors.New("one join takes either streams, or tables after one stream"))
	}
	if pairings == nil {
		return
	}
	shared.home, shared.ways[0] = n.at.stage, wayFrom(before, shared.ways[0].carry)
	n.sides, n.at.rows, n.at.sides, n.at.joined, n.at.grouped, n.at.window, n.at.untouched = sides, shared, sides, true, false, nil, nil
	n.came = shared
	n.mayFail(n.nodes[len(n.nodes)-1].Step.Step)
	for i, clause := range p.Joins {
		s, text := sides[i+1], cmp.Or(clause.On, "true")
		s.joined = &sql.Join{Kind: strings.ToUpper(clause.Type)}
		n.single("on", text, func(condition sql.Expr) {
			if clause.On != "" {
				s.joined.On = condition
			}
			if n.planPairing(pairings[i], s, sides[:i+1]); s.table != nil {
				n.planTable(s, sides[:i+1])
			}
		})
	}
}

func (n *nodeBuilder) joinSide(property, name string) *side {
	s := n.sideNamed(name)
	if s == nil && !n.at.faulty {
		var known []string
		for _, s := range n.sides {
			known = append(known, s.Alias)
		}
		n.fault(property, fmt.Errorf("no rows of %q come here%s", name, suggest.Hint(name, known)))
	} else if s == nil {
		n.at = unknownRows()
	}
	return s
}

func (n *nodeBuilder) joinStreams(sides []*side, shared *sharedRows) (pairings []*operators.Pairing) {
	n.needFrame("a join of streams")
	join := &operators.Join{Step: n.chain.Step("join"), Carry: new(operators.Carry), Ranks: slices.Repeat([]int{-1}, len(n.g.sides))}
	for i, s := range sides {
		if join.Ranks[s.index] = i; i > 0 {
			join.Joints = append(join.Joints, new(operators.Joint))
			pairings = append(pairings, &join.Joints[i-1].Pairing)
		}
	}
	shared.ways, n.at.stage, n.Blocking = []wayIn{{carry: join.Carry}}, new(stage), true
	n.add(join, &join.Step, "", "")
	return pairings
}

func (n *nodeBuilder) joinTables(sides []*side, shared *sharedRows) (pairings []*operators.Pairing) {
	entry := &operators.Inflow{Step: n.chain.Step(""), Carry: new(operators.Carry)}
	join := &operators.TableJoin{Step: n.chain.Step("lookup"), Ends: n.at.frame == nil && !n.g.finite, AnySide: true}
	shared.ways = []wayIn{{carry: entry.Carry}}
	for _, s := range sides[1:] {
		if s.table.Carry != nil {
			n.fault("joins", fmt.Errorf("another join has %s; give the table a second node", s.Alias))
		}
		s.table.Carry, join.Tables, pairings = &s.carry, append(join.Tables, s.table), append(pairings, &s.table.Pairing)
		shared.ways = append(shared.ways, wayIn{carry: &s.carry, names: func() []string { return codec.ColumnNames(s.input.Stream) }, read: func(wanted part) expr.Eval {
			if !wanted.isColumn() || wanted.side != nil && wanted.side != s || len(wanted.path) > 0 && !s.input.declares(wanted.path[0]) {
				return nil
			}
			return memberAt(expr.Read(new(value.Column)), wanted.path)
		}})
	}
	for _, s := range n.at.sides {
		s.input.MeetsTables = true
	}
	if slices.ContainsFunc(sides, (*side).isLookup) {
		if input := n.at.untouched; input != nil {
			input.Probe = append(input.Probe, entry)
		} else if !n.at.faulty {
			n.fault("", errors.New("only filters can stand between a source and its join with a lookup table"))
		}
	}
	if n.at.stage = new(stage); join.Ends {
		n.at.frame = new(frame)
	}
	n.add(entry, &entry.Step, "", "")
	n.add(join, &join.Step, "", "")
	return pairings
}
