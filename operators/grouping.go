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
	// Result is that of the group in hand, unless Failure has the text of an error. That fails only what reads it.
	Result, Failure value.Value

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

	// passing says that its groups live only while a window is sent.
	passing bool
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

// mayGrow reports whether there is room for a row that adds to the state. If not, the loss is counted.
func (g *Grouping) mayGrow() bool {
	if g.passing {
		return !g.overflows(int(g.Held))
	}
	return !g.full()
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
		var err error
		if state := &states[i+1]; state.Failed() {
			a.Result, a.Failure = value.Value{}, env.Arena.Text(state.Kept)
		} else if a.Result, err = a.Aggregator.Result(state, env.Arena); err != nil {
			a.Failure = value.NewText(a.Text + ": " + err.Error())
		} else {
			a.Failure = value.Value{}
		}
	}
	if g.Carry.unpack(states[0].Kept, env); env.Window.End != 0 {
		env.Time = env.Window.End
	}
	g.Out++
	to.Push(env)
}

// sendEmpty sends the group of no rows.
func (g *Grouping) sendEmpty(env *expr.Env) {
	states := make([]funcs.State, g.width())
	states[0].Kept = g.Carry.packNothing()
	g.send(states, env, g.Next)
}
