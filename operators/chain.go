// Package operators holds the steps that a rule is made of.
//
// Operators have no goroutines, I/O or clock. A Chain takes a batch and its
// time, and each operator calls the next directly, a row at a time.
package operators

import (
	"runnel/sql/expr"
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

// Chain runs the operators of one rule.
type Chain struct {
	Head   Operator
	Output Output
	// Decoder counts the rows that reach the chain, or fail before it.
	Decoder Step
	env     expr.Env
}

// Process pushes rows through the chain. The arena is reset after each.
func (c *Chain) Process(rows []value.Row, scratch *value.Arena) {
	c.env.Arena = scratch
	c.Decoder.In += int64(len(rows))
	c.Decoder.Out += int64(len(rows))
	for i := range rows {
		if err := rows[i].Err; err != nil {
			c.Decoder.Out--
			c.Output.Lost(&c.Decoder, err)
		} else {
			c.env.Start(rows[i].Slots)
			c.Head.Push(&c.env)
		}
		scratch.Reset()
	}
	c.env.Slots, c.env.Arena = nil, nil
}
