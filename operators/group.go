package operators

import (
	"runnel/internal/persist"
	"runnel/sql/expr"
	"runnel/sql/value"
)

// Group gives the rows that a window sends to a Grouping or a Broadcast. Where it can, the window uses that as its Keeper instead.
type Group struct {
	*Grouping
	// EvenEmpty makes a group of no rows, so that count(*) is 0.
	EvenEmpty bool
	content   content
}

// NewGroup returns the operator. The keeper is the Grouping, or a Broadcast of it.
func NewGroup(grouping *Grouping, keeper Keeper) *Group {
	grouping.passing = true
	return &Group{Grouping: grouping, content: keeper.newContent()}
}

// Push implements Operator.
func (g *Group) Push(env *expr.Env) { g.content.add(env, 0) }

// End implements Operator.
func (g *Group) End(env *expr.Env) {
	if g.EvenEmpty && g.In == 0 {
		g.sendEmpty(env)
	}
	g.content.send(env, 0, g.Next)
	g.content.clear()
	g.Next.End(env)
}

// Broadcast is a Keeper that computes aggregates over all rows of a window, and then sends each row with them.
type Broadcast struct {
	*Grouping
	// Test, if it is set, decides on the first row whether all are sent.
	Test expr.Test
}

func (b *Broadcast) newContent() content {
	return &broadcast{Broadcast: b, group: groups{by: b.Grouping}, rows: keptRows{Rows: &Rows{Owner: &b.Step, Carry: b.Carry}}}
}

type broadcast struct {
	*Broadcast
	group groups
	rows  keptRows
	// floor and to are those of the send in hand.
	floor int64
	to    Operator
}

func (b *broadcast) add(env *expr.Env, pane int64) {
	if b.mayGrow() {
		b.group.add(env, pane)
		b.rows.keep(env, pane)
	}
}

func (b *broadcast) evict(floor int64, arena *value.Arena) {
	b.group.evict(floor, arena)
	b.rows.evict(floor, arena)
}

func (b *broadcast) send(env *expr.Env, floor int64, to Operator) {
	b.floor, b.to = floor, to
	b.group.send(env, floor, b)
}

// Push is given the one group, and sends the rows in its place.
func (b *broadcast) Push(env *expr.Env) {
	if passes := b.Test == nil || b.Test(env); b.failed(env) || !passes {
		b.Out--
		return
	}
	b.rows.send(env, b.floor, b.to)
}

func (b *broadcast) clear() {
	b.group.clear()
	b.rows.clear()
}

func (b *broadcast) persist(c *persist.Codec) {
	b.group.persist(c)
	b.rows.persist(c)
}
