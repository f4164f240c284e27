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
	// ByRow says that Arg gives the same for a row whenever it is evaluated.
	ByRow bool
	// Result is that of the group in hand, unless Failure has the text of an error. That fails only what reads it.
	Result, Failure value.Value

	arg    value.Value
	argErr error
}

func (a *Aggregate) add(state *funcs.State, x value.Value, ordinal int64, arena *value.Arena) {
	if (a.TakesNulls || !x.IsNull()) && !state.Failed() {
		if err := a.Add(state, x, ordinal, arena); err != nil {
			state.Fail(fmt.Errorf("%s: %w", a.Text, err))
		}
	}
}

// conclude sets the Result or the Failure of a state.
func (a *Aggregate) conclude(state *funcs.State, arena *value.Arena) {
	if state.Failed() {
		a.Result, a.Failure = value.Value{}, arena.Text(state.Kept)
	} else {
		a.setResult(a.Aggregator.Result(state, arena))
	}
}

func (a *Aggregate) setResult(result value.Value, err error) {
	if a.Result, a.Failure = result, (value.Value{}); err != nil {
		a.Failure = value.NewText(a.Text + ": " + err.Error())
	}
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
	passing     bool
	ordinal     int64
	key, packed []byte
	total       []funcs.State
	spare       pool[group]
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
		g.packed = g.Carry.pack(g.packed[:0], env) // so that a new state gets its buffer in one step
		first.Count, first.Kept = g.ordinal, append(first.Kept, g.packed...)
		grown = len(first.Kept)
	}
	for i, a := range g.Aggregates {
		state := &states[i+1]
		grown -= len(state.Kept)
		if a.argErr != nil {
			state.Fail(a.argErr)
		} else {
			a.add(state, a.arg, g.ordinal, env.Arena)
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

// send sends a group's row.
func (g *Grouping) send(states []funcs.State, env *expr.Env, to Operator) {
	for i, a := range g.Aggregates {
		a.conclude(&states[i+1], env.Arena)
	}
	g.sendRow(states[0].Kept, env, to)
}

// sendRow follows the setting of the results. The row's time is the window's end, if there is one.
func (g *Grouping) sendRow(packed []byte, env *expr.Env, to Operator) {
	if g.Carry.unpack(packed, env); env.Window.End != 0 {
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
