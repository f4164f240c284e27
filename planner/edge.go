package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"runnel/internal/suggest"
	"runnel/operators"
	"runnel/sql"
	"runnel/sql/expr"
	"runnel/sql/value"
)

// edge is what is known of the rows at a place in a graph.
//
// A row is not built between two nodes. Its columns stay where they are, in a slot of the decoder or
// in the operator that computed them, and only those that something reads are carried any further.
type edge struct {
	rows rows
	// sides are the sources that they can be from. joined says that each row is from several.
	sides  []*side
	joined bool
	// frame is the same for rows that come in the same windows, and nil for those that come one by one.
	frame *frame
	// grouped says that each row stands for a group.
	grouped bool
	// ofGroups names the columns that have been added since, which the groups' rows do not have.
	ofGroups []string
	// sorter is set while they come in the order of their timestamps.
	sorter *operators.Sorter
	// lateRows is that sorter too, as far as its rows go one way, so that a window there can ask it for the late ones.
	lateRows *operators.Sorter
	// delayed says that their time is no longer that of their arrival.
	delayed bool
	// window is set between a window and its only reader, who may have it keep groups.
	window *keptWindow
	// untouched is the input whose rows these are, where nothing but filters has come between.
	untouched *Input
	// faulty says that a node before has a fault, so that nothing more need be refused for that.
	faulty bool
}

type frame struct{ _ byte }

// part is something of a row: a column, all of them if the path is empty, its metadata or its time.
type part struct {
	// side, if it is set, is the source that it is to be from.
	side       *side
	path       []string
	meta, time bool
}

func (p part) String() string {
	text := fmt.Sprintf("%t%t%q", p.meta, p.time, p.path)
	if p.side != nil {
		text += p.side.Alias
	}
	return text
}

func (p part) isColumn() bool { return !p.meta && !p.time }

func (p part) label() string {
	if !p.isColumn() {
		return ""
	}
	return cmp.Or(strings.Join(p.path, "."), "*")
}

// wayFrom leads the rows of a place in.
func wayFrom(from place, carry *operators.Carry) wayIn {
	return wayIn{carry: carry, names: from.rows.names, read: func(wanted part) expr.Eval { return from.read(wanted).Eval }}
}

// read returns the zero Binding if the rows cannot have a part.
func (p place) read(wanted part) expr.Binding {
	from := wanted.side
	if from != nil && !slices.Contains(p.sides, from) {
		return expr.Binding{}
	} else if !p.joined {
		wanted.side = nil
	}
	it := p.rows.find(wanted)
	if it == nil {
		return expr.Binding{}
	}
	binding := p.reach(it)
	if from == nil || p.joined || len(p.sides) == 1 {
		return binding
	}
	return expr.Binding{Eval: func(env *expr.Env) value.Value {
		if env.Side != from.index {
			return null
		}
		return binding.Eval(env)
	}}
}

// edgePart gives null for a part that the rows cannot have.
func (b *builder) edgePart(wanted part) expr.Binding {
	if binding := b.at.read(wanted); binding.Eval != nil {
		return binding
	}
	return expr.Binding{Eval: expr.Constant(null)}
}

func (b *builder) edgeColumn(qualifier *side, path []*sql.Name) expr.Binding {
	binding := b.at.read(part{side: qualifier, path: namesOf(path)})
	if binding.Eval == nil {
		b.Refuse(path[0], "%v", b.noColumn(path[0].Name))
		binding.Eval = expr.Constant(null)
	}
	return binding
}

func (b *builder) noColumn(name string) error {
	return fmt.Errorf("the rows here have no column %q%s", name, suggest.Hint(name, b.at.rows.names()))
}

// partition returns the key that all state has beside its own.
func (b *builder) partition() []expr.Eval {
	if b.setting.Partition == "" {
		return nil
	}
	own, topic := b.edgePart(part{meta: true, path: []string{cmp.Or(b.setting.PartitionMeta, "topic")}}).Eval, b.edgePart(part{meta: true, path: []string{"topic"}}).Eval
	return []expr.Eval{func(env *expr.Env) value.Value {
		if key := own(env); !key.IsNull() {
			return key
		}
		return topic(env)
	}}
}
