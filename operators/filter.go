package operators

import "runnel/sql/expr"

// Filter passes on the rows for which Test holds.
type Filter struct {
	Step
	Chain *Chain
	Test  expr.Test
	Next  Operator
}

// Push implements Operator.
func (f *Filter) Push(env *expr.Env) {
	f.In++
	switch passes := f.Test(env); {
	case env.Err != nil:
		f.Chain.Output.Lost(&f.Step, env.Err)
	case passes:
		f.Out++
		f.Next.Push(env)
	}
}
