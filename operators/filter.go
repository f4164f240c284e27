package operators

import (
	"runnel/internal/persist"
	"runnel/sql/expr"
)

// Filter passes on the rows for which Test holds.
type Filter struct {
	Step
	Test expr.Test
	// Guards are those of the test, if it has no effect beside its result.
	Guards []expr.Guard
}

// Push implements Operator.
func (f *Filter) Push(env *expr.Env) {
	if f.passes(env) {
		f.Next.Push(env)
	}
}

func (f *Filter) passes(env *expr.Env) bool {
	f.In++
	if passes := f.Test(env); f.failed(env) || !passes {
		return false
	}
	f.Out++
	return true
}

// Hits remembers how often something happened, and when last.
type Hits struct {
	// Before leaves out the row in hand, and total does not.
	Before, total struct{ Count, Time int64 }
}

// Counting returns a test that counts the rows that pass.
func (h *Hits) Counting(test expr.Test) expr.Test {
	return func(env *expr.Env) bool {
		h.Before = h.total
		passes := test(env)
		if passes && env.Err == nil {
			h.total.Count, h.total.Time = h.total.Count+1, env.Time
		}
		return passes
	}
}

// Persist saves or restores its state.
func (h *Hits) Persist(c *persist.Codec) {
	c.Int(&h.Before.Count, &h.Before.Time, &h.total.Count, &h.total.Time)
}
