// Package operators holds the steps that a rule is made of.
//
// Operators have no goroutines, I/O or clock. A Chain takes a batch and its
// time, and each operator calls the next directly, a row at a time.
package operators

import (
	"runnel/sql/expr"
	"runnel/sql/funcs"
	"runnel/sql/value"
)

// Operator is a step. It borrows the row only until Push returns.
type Operator interface {
	Push(env *expr.Env)
}

// Output takes what comes out of a chain.
type Output interface {
	// Emit takes one result, whose rows are objects and are borrowed until it returns.
	Emit(rows []value.Value)
	// Lost reports a row that failed at a step.
	Lost(step *Step, err error)
}

// Step names an operator and counts its rows.
type Step struct {
	// Kind is the last part of its name in the status, such as "filter".
	Kind    string
	In, Out int64
}

// Input is where a stream's rows enter a chain. Its Step counts those that reach it, or fail before it.
type Input struct {
	Step
	Head Operator
}

// Chain runs the operators of one rule.
type Chain struct {
	Output Output
	env    expr.Env
}

// Context is what the rule's functions see.
func (c *Chain) Context() *funcs.Context { return &c.env.Context }

// Process pushes rows through the chain. The arena is reset after each.
func (c *Chain) Process(in *Input, rows []value.Row, scratch *value.Arena) {
	c.env.Arena = scratch
	in.In += int64(len(rows))
	in.Out += int64(len(rows))
	for i := range rows {
		if err := rows[i].Err; err != nil {
			in.Out--
			c.Output.Lost(&in.Step, err)
		} else {
			c.env.Start(rows[i].Slots)
			in.Head.Push(&c.env)
		}
		scratch.Reset()
	}
	c.env.Slots, c.env.Arena = nil, nil
}
