// Package operators holds the steps that a rule is made of.
//
// Operators have no goroutines, I/O or clock. A Chain takes a batch and its
// time, and each operator calls the next directly, a row at a time. A window
// sends its rows in the same way, and then calls End.
package operators

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"runnel/sql/expr"
	"runnel/sql/funcs"
	"runnel/sql/value"
)

// never is the due time of an operator that waits for nothing, and dawn is before every row.
const never, dawn = math.MaxInt64, math.MinInt64 / 2

// clockSlack is how far, in milliseconds, the clock may go back and be waited for.
const clockSlack = 5000

// Output takes what comes out of a chain.
type Output interface {
	// Emit takes one result, whose rows are objects and are borrowed until it returns.
	Emit(rows []value.Value)
	// Lost reports a row that failed at a step.
	Lost(step *Step, err error)
}

// Timer is an operator that acts as time passes. Times are Unix milliseconds.
type Timer interface {
	// Advance does what is due by now, which never goes back before a Finish.
	Advance(env *expr.Env, now int64)
	Due() int64
	// Finish sends all that only waits for time to pass, and forgets what time it is.
	Finish(env *expr.Env)
}

// Batch is the messages that arrived together, or a mere moment.
type Batch struct {
	// Seq differs for each batch, and is not 0.
	Seq     uint64
	Time    time.Time
	Scratch *value.Arena
}

// Input is where a stream's rows enter a chain. Its Step counts those that reach it, or fail before it.
type Input struct {
	Step
	// Unseen are the columns that are watched for, and that no row has had yet.
	Unseen []*value.Column
	// Ungated has a Crowd give it every row.
	Ungated bool
}

// Chain runs the operators of one rule.
type Chain struct {
	Output Output
	// SendErrors also emits a result for each failure, unless the row was just late.
	SendErrors bool
	// Timers go by the time of arrival, and Sorters by that of events. Each list is in the order that rows pass.
	Timers  []Timer
	Sorters []*Sorter
	// Drainers are in that order too.
	Drainers []Drainer
	States   []*Section
	// Halted has a Crowd give it no more rows.
	Halted bool

	// place is where it is in its Crowd.
	place int
	env   expr.Env
	clock int64
	// sending is the shape of the window that is being sent, if one is.
	sending Shape
	// held is the bytes of all state.
	held, limit int64
	// overflowed says that the result in the making is too large, and lost.
	overflowed bool
	// quiet says that rows are only being tried, and will come again.
	quiet    bool
	draining bool
}

// NewChain returns a chain without operators, whose state may take so many bytes.
func NewChain(rule *funcs.Rule, stateLimit int64) *Chain {
	c := &Chain{clock: dawn, limit: stateLimit}
	c.env.Rule = rule
	return c
}

// Step returns the part that each operator of the chain embeds.
func (c *Chain) Step(kind string) Step { return Step{Kind: kind, chain: c} }

// Begin takes the time of a batch, and does what is due by then. A chain with Timers needs it for every batch.
func (c *Chain) Begin(b *Batch) {
	env, now := &c.env, b.Time.UnixMilli()
	if env.Arena = b.Scratch; env.Batch == b.Seq {
		return
	}
	env.Batch, env.Now = b.Seq, b.Time
	if c.steppedBack(now) {
		for _, timer := range c.Timers {
			c.guarded(func() { timer.Finish(env) })
		}
		c.clock = dawn
	}
	c.clock = max(c.clock, now)
	for _, timer := range c.Timers {
		c.guarded(func() { timer.Advance(env, c.clock) })
	}
	env.Time = c.clock
}

func (c *Chain) steppedBack(now int64) bool { return now < c.clock-clockSlack }

// Process pushes some of a batch's rows through the chain.
func (c *Chain) Process(b *Batch, in *Input, rows []value.Row) {
	c.Begin(b)
	c.pushAll(in, rows)
}

func (c *Chain) pushAll(in *Input, rows []value.Row) {
	in.In += int64(len(rows))
	if len(in.Unseen) > 0 {
		in.Unseen = slices.DeleteFunc(in.Unseen, func(column *value.Column) bool {
			return slices.ContainsFunc(rows, func(row value.Row) bool { return row.Err == nil && row.Slots[column.Slot].Kind() != value.Missing })
		})
	}
	for next := 0; next < len(rows); {
		c.push(in, rows, &next)
	}
	c.env.Slots = nil
}

func (c *Chain) push(in *Input, rows []value.Row, next *int) {
	defer c.survive(&in.Step)
	for env := &c.env; *next < len(rows); env.Arena.Reset() {
		row := &rows[*next]
		if *next++; row.Err != nil {
			env.Start(nil)
			in.lose(row.Err)
			continue
		}
		in.Out++
		env.Start(row.Slots)
		in.Next.Push(env)
	}
}

func (c *Chain) guarded(work func()) {
	defer c.survive(nil)
	work()
	c.env.Arena.Reset()
}

// survive makes a panic cost one row or window. The journal would bring the same row again after every restart.
func (c *Chain) survive(at *Step) {
	if cause := recover(); cause != nil {
		c.env.Time, c.env.Window, c.sending = c.clock, expr.Window{}, nil
		if !c.quiet {
			c.Output.Lost(at, fmt.Errorf("a fault in Runnel: %v", cause))
		}
	}
}

func (c *Chain) lose(at *Step, err error) {
	if c.quiet {
		return
	}
	if c.Output.Lost(at, err); c.SendErrors && !errors.Is(err, ErrLate) {
		c.Output.Emit([]value.Value{value.NewObject([]value.Member{{Name: "error", Value: value.NewText(err.Error())}})})
	}
}

// Due returns when the chain next needs a batch, even an empty one. It is zero for never.
func (c *Chain) Due(now time.Time) time.Time {
	due := c.due()
	switch {
	case due == never:
		return time.Time{}
	case c.steppedBack(now.UnixMilli()):
		return now
	}
	return time.UnixMilli(due)
}

func (c *Chain) due() int64 {
	due := int64(never)
	for _, timer := range c.Timers {
		due = min(due, timer.Due())
	}
	return due
}

// Finish sends what only waits for time to pass or the input to end, because no more rows will come.
func (c *Chain) Finish(b *Batch) {
	for c.Drain(b) {
		continue
	}
}

// Drain is a part of Finish that sends a bounded amount. It reports whether there may be more.
func (c *Chain) Drain(b *Batch) (more bool) {
	if c.Begin(b); !c.draining {
		c.closeWindows()
	}
	for _, drainer := range c.Drainers {
		if c.guarded(func() { more = drainer.Drain(&c.env) }); more {
			c.draining = true
			return true
		}
	}
	more, c.draining = c.draining, false
	return more // what was drained can have reached a window
}

func (c *Chain) closeWindows() {
	// In a graph either kind can follow the other, so this goes on until the rows have come through.
	for range min(len(c.Sorters), len(c.Timers)) + 1 {
		for _, sorter := range c.Sorters {
			c.guarded(func() { sorter.Finish(&c.env) })
		}
		for _, timer := range c.Timers {
			c.guarded(func() { timer.Finish(&c.env) })
		}
	}
}

// Arrival returns when the batch in hand arrived.
func (c *Chain) Arrival(*expr.Env) int64 { return c.clock }

// WindowTime returns the last moment of a row's window, or its own time if it is in none.
func (c *Chain) WindowTime(env *expr.Env) int64 {
	switch {
	case c.sending == nil:
		return env.Time
	case includesEnd(c.sending):
		return env.Window.End
	}
	return env.Window.End - 1
}

// EndInput follows an input's last row, where all of them are one window.
func (c *Chain) EndInput(in *Input) { c.guarded(func() { in.Next.End(&c.env) }) }

// LastBatch returns the Seq of the last batch that could have changed the state.
func (c *Chain) LastBatch() uint64 { return c.env.Batch }

// Held returns the bytes of all its state.
func (c *Chain) Held() int64 { return c.held }
