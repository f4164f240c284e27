// Package trial runs a plan on given messages and a virtual clock, with no daemon.
package trial

import (
	"maps"
	"slices"
	"time"

	"runnel/internal/codec"
	"runnel/internal/journal"
	"runnel/operators"
	"runnel/planner"
	"runnel/planner/graph"
	"runnel/sql"
	"runnel/sql/value"
)

// Streams is a planner.Catalog.
type Streams map[string]*sql.Stream

// Stream implements planner.Catalog.
func (s Streams) Stream(name string) *sql.Stream { return s[name] }

// StreamNames implements planner.Catalog.
func (s Streams) StreamNames() []string { return slices.Sorted(maps.Keys(s)) }

// Flows is a planner.Surroundings without an engine.
type Flows map[string]*graph.Flow

// Flow implements graph.Library.
func (f Flows) Flow(name string) *graph.Flow { return f[name] }

// FlowNames implements graph.Library.
func (f Flows) FlowNames() []string { return slices.Sorted(maps.Keys(f)) }

// Ends implements planner.Surroundings. It goes by the type alone.
func (Flows) Ends(stream *sql.Stream) bool {
	return slices.Contains([]string{"file", "sql", "rows"}, stream.SourceType())
}

// Run is a plan at work. Its clock moves only in Wait.
type Run struct {
	Now       time.Time
	JSONDepth int
	Output    operators.Output

	plan     *planner.Plan
	decoders map[string]*codec.Decoder
	messages journal.Batch
	batch    operators.Batch
	scratch  value.Arena
}

// Use makes a plan the one that runs.
func (r *Run) Use(plan *planner.Plan) {
	r.plan, r.decoders, plan.Chain.Output = plan, map[string]*codec.Decoder{}, r.Output
	for _, input := range plan.Inputs {
		r.decoders[input.Stream.Name] = codec.NewDecoder(input.Stream, slices.Values(input.Columns), r.JSONDepth, func(rows []value.Row) {
			plan.Chain.Process(&r.batch, &input.Input, rows)
		})
	}
}

func (r *Run) nextBatch() *operators.Batch {
	r.batch = operators.Batch{Seq: r.batch.Seq + 1, Time: r.Now, Scratch: &r.scratch}
	return &r.batch
}

// Send has messages arrive together. It ignores a stream that the plan does not read.
func (r *Run) Send(stream string, messages ...journal.Message) {
	r.messages.Reset()
	for i := range messages {
		r.messages.Add(&messages[i])
	}
	r.SendBatch(stream, &r.messages)
}

// SendBatch is Send for messages that are in a batch already.
func (r *Run) SendBatch(stream string, batch *journal.Batch) {
	if r.plan.Chain.Begin(r.nextBatch()); r.decoders[stream] != nil {
		r.decoders[stream].Decode(batch)
	}
}

// Wait moves the clock, and stops at each moment when something is due.
func (r *Run) Wait(d time.Duration) {
	chain, end := r.plan.Chain, r.Now.Add(d)
	for due := chain.Due(r.Now); !due.IsZero() && !due.After(end); due = chain.Due(r.Now) {
		r.Now = due
		chain.Begin(r.nextBatch())
	}
	r.Now = end
}

// Finish ends the input, which closes the time windows.
func (r *Run) Finish() {
	if r.plan.Chain.Finish(r.nextBatch()); r.plan.Whole {
		r.plan.Chain.EndInput(&r.plan.Inputs[0].Input)
	}
}

// alarm rings when something is due by the real clock.
func (r *Run) alarm() <-chan time.Time {
	if at := r.plan.Chain.Due(time.Now()); !at.IsZero() {
		return time.After(time.Until(at))
	}
	return nil
}
