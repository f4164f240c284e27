package operators

import (
	"time"

	"runnel/sql/expr"
	"runnel/sql/value"
)

// Pass only counts.
type Pass struct{ Step }

// Push implements Operator.
func (p *Pass) Push(env *expr.Env) {
	p.In++
	p.send(env)
}

// Switch sends a row down the way of each case that holds. Its Next sees each row that goes any way.
type Switch struct {
	Step
	Cases       []expr.Test
	StopAtFirst bool
	// Ways has one for each case, and then one for the rows that meet none.
	Ways []Operator
	// Met counts the rows for each way, also for one that leads nowhere.
	Met  []int64
	held []bool
}

// Push implements Operator.
func (s *Switch) Push(env *expr.Env) {
	s.In, s.held = s.In+1, s.held[:0]
	met := false
	for _, test := range s.Cases {
		holds := (!met || !s.StopAtFirst) && test(env)
		s.held, met = append(s.held, holds), met || holds
	}
	if s.failed(env) {
		return
	}
	row, sent := env.Row, false
	for i, way := range s.Ways {
		if i < len(s.held) && !s.held[i] || i == len(s.held) && met {
			continue
		}
		if s.Met[i]++; way != nil {
			way.Push(env)
			env.Row, sent = row, true
		}
	}
	if sent {
		s.send(env)
	}
}

// End implements Operator.
func (s *Switch) End(env *expr.Env) {
	for _, way := range s.Ways {
		if way != nil {
			way.End(env)
		}
	}
}

// Inflow gives the rows of one edge the slots that all edges into a node share.
type Inflow struct {
	Step
	Carry *Carry
}

// Push implements Operator.
func (i *Inflow) Push(env *expr.Env) {
	if !i.chain.quiet {
		i.In++
	}
	i.Carry.pass(env, i.Next)
}

// Confluence is where edges meet that come from one window. That ends when it has ended on all of them.
type Confluence struct {
	Step
	Edges, ended int
}

// Push implements Operator.
func (c *Confluence) Push(env *expr.Env) { c.Next.Push(env) }

// End implements Operator.
func (c *Confluence) End(env *expr.Env) {
	if c.ended++; c.ended == c.Edges {
		c.ended = 0
		c.Next.End(env)
	}
}

// Origin notes which of a graph's sources a row is from.
type Origin struct {
	Step
	Index int
}

// Push implements Operator.
func (o *Origin) Push(env *expr.Env) {
	o.In, env.Side = o.In+1, o.Index
	o.send(env)
}

// Rescue sends on the rows that a step has failed on.
type Rescue struct {
	Step
	// Error is the text of the failure in hand. Last is the latest failure, and At its time.
	At    time.Time
	Error value.Value
	Last  error
}

func (r *Rescue) take(err error) {
	env := &r.chain.env
	row := env.Row
	r.In, r.Last, r.At, r.Error = r.In+1, err, env.Now, value.NewText(err.Error())
	env.Start(env.Slots)
	r.send(env)
	env.Row = row
}

// Compute evaluates some expressions in order, for those after it to read.
type Compute struct {
	Step
	evals  []expr.Eval
	values []value.Value
}

// Add returns how to read the value of one more.
func (c *Compute) Add(eval expr.Eval) expr.Eval {
	i := len(c.evals)
	c.evals, c.values = append(c.evals, eval), append(c.values, value.Value{})
	return func(*expr.Env) value.Value { return c.values[i] }
}

// Push implements Operator.
func (c *Compute) Push(env *expr.Env) {
	c.In++
	for i, eval := range c.evals {
		c.values[i] = eval(env)
	}
	if !c.failed(env) {
		c.send(env)
	}
}
