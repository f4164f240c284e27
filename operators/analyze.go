package operators

import (
	"fmt"

	"runnel/internal/persist"
	"runnel/sql/expr"
	"runnel/sql/funcs"
	"runnel/sql/value"
)

// Analytic is one call of an analytic function.
type Analytic struct {
	// Text is the call as the user wrote it.
	Text       string
	Step       funcs.Step
	Args, Keys []expr.Eval
	// When may be nil.
	When expr.Test
	// Skips has a bit for each side of a join whose rows the call is not about.
	Skips uint64
	// Result is that of the row in hand. It is Missing only for a row that was skipped.
	Result value.Value

	args   []value.Value
	key    []byte
	only   funcs.State
	states keyedStates
}

// Analyze computes its calls, in order, for every row, whether or not an expression then asks for them.
type Analyze struct {
	Step
	calls []*Analytic
}

// Add adds a call, which may use the results of those before.
func (a *Analyze) Add(call *Analytic) {
	call.args = make([]value.Value, len(call.Args))
	a.calls = append(a.calls, call)
}

// Empty reports whether it has no calls.
func (a *Analyze) Empty() bool { return len(a.calls) == 0 }

// Push implements Operator.
func (a *Analyze) Push(env *expr.Env) {
	a.In++
	for _, call := range a.calls {
		switch {
		case call.Skips>>env.Side&1 != 0:
			call.Result = value.Value{}
		case !a.compute(call, env):
			return
		case call.Result.IsNull():
			call.Result = value.NewNull()
		}
	}
	a.send(env)
}

func (a *Analyze) compute(call *Analytic, env *expr.Env) bool {
	for i, arg := range call.Args {
		call.args[i] = arg(env)
	}
	counts := call.When == nil || call.When(env)
	if call.key = appendKeys(call.key[:0], call.Keys, env); a.failed(env) {
		return false
	}
	state := &call.only
	if len(call.Keys) > 0 {
		if state = call.states.find(call.key); state == nil {
			if a.full() {
				return false
			}
			state = call.states.add(call.key)
			a.hold(entrySize + len(call.key) + funcs.StateSize)
		}
	}
	// Few calls grow by themselves: lag with a large n, and changed_cols over ever new names.
	const modestState = 64 << 10
	kept := len(state.Kept)
	if kept > modestState && a.full() {
		return false
	}
	var err error
	call.Result, err = call.Step(state, call.args, counts, env.Arena)
	if a.hold(len(state.Kept) - kept); err != nil {
		a.lose(fmt.Errorf("%s: %w", call.Text, err))
	}
	return err == nil
}

// Persist saves or restores the state of one call.
func (a *Analyze) Persist(c *persist.Codec, call *Analytic) {
	if call.only.Persist(c); c.Restoring() {
		a.hold(len(call.only.Kept))
	}
	count := c.Count(call.states.count)
	if !c.Restoring() {
		for each := range call.states.all() {
			c.Text(&each.key)
			each.Persist(c)
		}
		return
	}
	for range count {
		var key []byte
		if c.Bytes(&key); !c.Require(call.states.find(key) == nil) {
			return
		}
		state := call.states.add(key)
		state.Persist(c)
		a.hold(entrySize + len(key) + funcs.StateSize + len(state.Kept))
	}
}
