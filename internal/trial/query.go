package trial

import (
	"context"
	"errors"
	"io"
	"time"

	"runnel/internal/codec"
	"runnel/internal/journal"
	"runnel/internal/rowfile"
	"runnel/operators"
	"runnel/planner"
	"runnel/sql/value"
)

// Query runs a plan on files, one after another and on the real clock.
type Query struct {
	Plan      *planner.Plan
	Options   rowfile.Options
	JSONDepth int
	// Emit borrows a result's rows.
	Emit func(rows []value.Value)
	// Lost reports a row that failed. Its line is 0 if it was no one row of a file.
	Lost func(file string, line int64, err error)
	// Pause is called after each piece of input, and an error from it ends the run.
	Pause func() error

	run Run
	// chunk is the one in hand, and before counts the rows of those before it.
	chunk  *chunk
	before int64
	// refused counts the rows that failed at the input.
	refused int64
	tooBig  error
}

// File is some input. Open is called when its turn comes.
type File struct {
	Name string
	Open func() (io.ReadCloser, error)
}

// Run reads the files on one core, and runs the plan on another. A file that cannot be read on is a FileError.
func (q *Query) Run(ctx context.Context, files []File) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	q.run = Run{JSONDepth: q.JSONDepth, Output: queryOutput{q}}
	q.run.Use(q.Plan)
	reading := startReading(ctx, files, q.Options)
	for more := true; more && !q.hasEnough(); {
		var next *chunk
		select {
		case next, more = <-reading.full:
		case <-q.run.alarm():
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := q.take(next); err != nil {
			return err
		} else if next != nil {
			reading.empty <- next
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	q.run.Finish()
	return q.tooBig
}

func (q *Query) hasEnough() bool { return q.Plan.Whole && q.Plan.Limit != nil && q.Plan.Limit.Spent() }

// take lets time pass, and sends a chunk unless that is nil.
func (q *Query) take(c *chunk) error {
	input := q.Plan.Inputs[0]
	if q.run.Now = time.Now(); c == nil {
		q.run.SendBatch(input.Stream.Name, new(journal.Batch))
		return q.Pause()
	}
	q.chunk = c
	q.run.SendBatch(input.Stream.Name, &c.batch)
	q.chunk, q.before = nil, q.before+int64(len(c.lines))
	if q.hasEnough() {
		return q.Pause()
	}
	if fault := c.fault; fault != nil {
		if _, skipped := errors.AsType[rowfile.BadRow](fault.Err); !skipped {
			return fault
		}
		q.Lost(fault.File, fault.Line, fault.Err)
	}
	return errors.Join(q.tooBig, q.Pause())
}

type queryOutput struct{ *Query }

func (o queryOutput) Emit(rows []value.Value) {
	if o.tooBig == nil {
		o.Query.Emit(rows)
	}
}

func (o queryOutput) Lost(step *operators.Step, err error) {
	input := o.Plan.Inputs[0]
	if step == &input.Step {
		o.refused++
	}
	if payload, ok := errors.AsType[*codec.PayloadError](err); ok {
		err = payload.Err
	}
	switch row := input.Out + o.refused - o.before - 1; {
	case errors.Is(err, operators.ErrStateLimit):
		o.tooBig = err // whatever followed would be wrong
	case o.hasEnough() && o.chunk != nil:
	case o.chunk != nil && row >= 0:
		o.Query.Lost(o.chunk.file, o.chunk.lines[row], err)
	default:
		o.Query.Lost("", 0, err)
	}
}
