package operators

import (
	"runnel/internal/persist"
	"runnel/sql/expr"
)

// Filter passes on the rows for which Test holds.
type Filter struct {
	Step
	Test expr.Test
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
	// Count and Time leave out the row in hand.
	Count, Time int64
	count, time int64
}

func (h *Hits) show() { h.Count, h.Time = h.count, h.time }

func (h *Hits) add(at int64) { h.count, h.time = h.count+1, at }

// Counting returns a test that counts the rows that pass.
func (h *Hits) Counting(test expr.Test) expr.Test {
	return func(env *expr.Env) bool {
		h.show()
		passes := test(env)
		if passes && env.Err == nil {
			h.add(env.Time)
		}
		return passes
	}
}

// Persist implements Stateful.
func (h *Hits) Persist(c *persist.Codec) { c.Int(&h.Count, &h.Time, &h.count, &h.time) }
