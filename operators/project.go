package operators

import (
	"runnel/sql/expr"
	"runnel/sql/value"
)

// Project computes the select list and emits each row as a result of its own.
type Project struct {
	Step
	Chain  *Chain
	Row    expr.Eval
	result [1]value.Value
}

// Push implements Operator.
func (p *Project) Push(env *expr.Env) {
	p.In++
	if p.result[0] = p.Row(env); env.Err != nil {
		p.Chain.Output.Lost(&p.Step, env.Err)
		return
	}
	p.Out++
	p.Chain.Output.Emit(p.result[:])
}
