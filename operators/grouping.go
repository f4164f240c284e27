package operators

import (
	"fmt"

	"runnel/sql/expr"
	"runnel/sql/funcs"
	"runnel/sql/value"
)

// Aggregate is one call of an aggregate function.
type Aggregate struct {
	// Text is the call as the user wrote it.
	Text string
	*funcs.Aggregator
	Arg expr.Eval
	// Result is that of the group in hand.
	Result value.Value

	arg    value.Value
	argErr error
}

// Grouping sorts rows into groups, and computes their aggregates. A group's row is its first.
//
// The states of some rows are a slice with the first of those rows, and then a State for each aggregate.
// That first State has the row's ordinal in Count, and the packed row in Kept.
type Grouping struct {
	Step
	Keys       []expr.Eval
	Aggregates []*Aggregate
	Carry      *Carry

	ordinal int64
	key     []byte
	total   []funcs.State
	spare   pool[group]
}

// Mergeable reports whether windows that overlap can share states.
func (g *Grouping) Mergeable() bool {
	for _, aggregate := range g.Aggregates {
		if aggregate.Merge == nil {
			return false
		}
	}
	return true
}

func (g *Grouping) width() int { return len(g.Aggregates) + 1 }

// evaluate computes the row's arguments. One that fails spoils its aggregate, and does not lose the row.
func (g *Grouping) evaluate(env *expr.Env) {
	g.ordinal++
	for _, a := range g.Aggregates {
		a.arg = a.Arg(env)
		a.argErr, env.Err = env.Err, nil
	}
}

// add adds the evaluated row to some states.
func (g *Grouping) add(states []funcs.State, env *expr.Env) {
	grown := 0
	if first := &states[0]; first.Count == 0 {
		first.Count, first.Kept = g.ordinal, g.Carry.pack(first.Kept, env)
		grown = len(first.Kept)
	}
	for i, a := range g.Aggregates {
		state := &states[i+1]
		grown -= len(state.Kept)
		if a.argErr != nil {
			state.Fail(a.argErr)
		} else if (a.TakesNulls || !a.arg.IsNull()) && !state.Failed() {
			if err := a.Add(state, a.arg, g.ordinal, env.Arena); err != nil {
				state.Fail(fmt.Errorf("%s: %w", a.Text, err))
			}
		}
		grown += len(state.Kept)
	}
	g.hold(grown)
}

func keptBytes(states []funcs.State) (bytes int) {
	for i := range states {
		bytes += len(states[i].Kept)
	}
	return bytes
}

// merge adds the rows of other states to some.
func (g *Grouping) merge(states, other []funcs.State, arena *value.Arena) {
	if other[0].Count == 0 {
		return
	}
	before := keptBytes(states)
	if states[0].Count == 0 || other[0].Count < states[0].Count {
		states[0].CopyFrom(&other[0])
	}
	for i, a := range g.Aggregates {
		a.Combine(&states[i+1], &other[i+1], arena)
	}
	g.hold(keptBytes(states) - before)
}

func (g *Grouping) reset(states []funcs.State) {
	g.hold(-keptBytes(states))
	for i := range states {
		states[i].Reset()
	}
}

// send sends a group's row. Its time is the window's end, if there is one.
func (g *Grouping) send(states []funcs.State, env *expr.Env, to Operator) {
	for i, a := range g.Aggregates {
		state := &states[i+1]
		if state.Failed() {
			g.lose(state.Err())
			return
		}
		var err error
		if a.Result, err = a.Aggregator.Result(state, env.Arena); err != nil {
			g.lose(fmt.Errorf("%s: %w", a.Text, err))
			return
		}
	}
	if g.Carry.unpack(states[0].Kept, env); env.Window.End != 0 {
		env.Time = env.Window.End
	}
	g.Out++
	to.Push(env)
}

// Group is a Grouping of the rows that a window sends. Where it can, the window does the grouping itself, and keeps no rows.
type Group struct {
	*Grouping
	groups groups
}

// NewGroup returns the operator.
func NewGroup(grouping *Grouping) *Group {
	return &Group{grouping, groups{by: grouping, passing: true}}
}

// Push implements Operator.
func (g *Group) Push(env *expr.Env) { g.groups.add(env, 0) }

// End implements Operator.
func (g *Group) End(env *expr.Env) {
	g.groups.send(env, 0, g.Next)
	g.groups.clear()
	g.Next.End(env)
}

// Broadcast computes aggregates over all rows of a window, and then sends each row with them.
type Broadcast struct {
	*Group
	// Test, if it is set, decides on the first row whether all are sent.
	Test expr.Test
	rows queue
}

// Push implements Operator.
func (b *Broadcast) Push(env *expr.Env) {
	if !b.overflows(b.rows.size()) {
		b.rows.add(0, b.Carry, env)
		b.Group.Push(env)
	}
}

// End implements Operator.
func (b *Broadcast) End(env *expr.Env) {
	b.groups.send(env, 0, broadcaster{b})
	b.groups.clear()
	b.rows.clear()
	b.Next.End(env)
}

// broadcaster is given the one group, and sends the rows in its place.
type broadcaster struct{ *Broadcast }

func (b broadcaster) Push(env *expr.Env) {
	b.Out--
	if passes := b.Test == nil || b.Test(env); b.failed(env) || !passes {
		return
	}
	for _, packed := range b.rows.all() {
		b.Out++
		b.Carry.replay(packed, env, b.Next)
	}
}
