// Package tables fills a plan's tables whose rows do not arrive as messages: it loads them whole, or looks up what a batch needs.
package tables

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"runnel/internal/codec"
	"runnel/internal/health"
	"runnel/internal/journal"
	"runnel/planner"
	"runnel/sources"
	"runnel/sql/value"
)

// Origin is where a table's rows are.
type Origin struct {
	// Lookup is nil for a table that is loaded. Then Start reads it, again after each Interval if that is set.
	Lookup   *sources.Lookup
	Start    sources.Starter
	Interval time.Duration
}

// Feeder serves one run of a plan. Its calls must not overlap with each other, or with the plan's work.
type Feeder struct {
	Plan      *planner.Plan
	JSONDepth int
	// MaxSize bounds the bytes that are read at a time.
	MaxSize int64

	tables []*table
	// batch is the one that is being made ready.
	batch   uint64
	scratch value.Arena
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// table is the goroutine that fetches one input's rows, and what it has brought.
type table struct {
	Origin
	input   *planner.Input
	decoder *codec.Decoder
	maxSize int64
	arrived func()
	// asked takes the questions of a lookup table. asking is the join whose answer is awaited.
	asked  chan question
	asking int
	loaded bool
	// version is that of a Lookup that has one, as of the batch in hand.
	version uint64

	health.Monitor

	mu sync.Mutex
	// source is set while it loads.
	source sources.Source
	// answer is nil until all of it is there.
	answer []*journal.Batch
}

// Add gives the origin of an input's rows.
func (f *Feeder) Add(input *planner.Input, origin Origin) {
	f.tables = append(f.tables, &table{Origin: origin, input: input, maxSize: f.MaxSize, asked: make(chan question, 1), asking: -1})
}

// Open begins to load. It calls arrived whenever Ready may have changed its mind.
func (f *Feeder) Open(arrived func()) {
	var ctx context.Context
	ctx, f.cancel = context.WithCancel(context.Background())
	for _, t := range f.tables {
		t.arrived, t.decoder = arrived, codec.NewDecoder(t.input.Stream, slices.Values(t.input.Columns), f.JSONDepth, func(rows []value.Row) {
			f.Plan.Chain.Feed(&f.scratch, &t.input.Input, rows)
		})
		if t.Lookup != nil {
			f.running.Go(func() { t.answerQuestions(ctx) })
		} else {
			f.running.Go(func() { t.keepLoading(ctx) })
		}
	}
}

// Close follows Open.
func (f *Feeder) Close() {
	f.cancel()
	f.running.Wait()
}

// Ready reports whether the tables have all that an input's batch needs. Until they have, it must be given the same one.
func (f *Feeder) Ready(input *planner.Input, seq uint64, batch *journal.Batch, decoder *codec.Decoder) bool {
	if !input.MeetsTables || batch.Count == 0 {
		return true
	}
	now, ready, looksUp := time.Now(), true, false
	for _, t := range f.tables {
		if t.Lookup == nil {
			ready = t.takeLoad() && ready
			continue
		}
		if looksUp = true; seq != f.batch {
			t.prepare(seq, now)
		}
		ready = t.takeAnswer(now) && ready
	}
	if f.batch = seq; !ready || !looksUp {
		return ready
	}
	if slices.ContainsFunc(f.tables, (*table).ask) {
		return false
	}
	// What one table gives can be the key of the next, so this goes round until nothing is missing.
	decoder.DecodeTo(batch, func(rows []value.Row) { f.Plan.Chain.Probe(&f.scratch, input.Probe, rows) })
	return !slices.ContainsFunc(f.tables, (*table).ask)
}

// Link returns how the way to an input's rows is doing.
func (f *Feeder) Link(input *planner.Input) health.Link {
	t := f.tables[slices.IndexFunc(f.tables, func(t *table) bool { return t.input == input })]
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.source != nil && t.source.Status().State == health.Disconnected {
		return t.source.Status()
	}
	return t.Status()
}

// Problem returns why a table cannot be read, or nil.
func (f *Feeder) Problem() error {
	for _, t := range f.tables {
		if link := f.Link(t.input); link.State == health.Disconnected {
			return fmt.Errorf("table %s: %s", t.input.Stream.Label(), link.Problem)
		}
	}
	return nil
}

func (t *table) deliver(answer []*journal.Batch) {
	t.Report(nil)
	answer = append(answer, new(journal.Batch)) // so that one without rows is not nil
	t.mu.Lock()
	t.answer = answer
	t.mu.Unlock()
	t.arrived()
}

// feed passes on the answer, and reports whether there was one. It calls before first.
func (t *table) feed(before func()) bool {
	t.mu.Lock()
	answer := t.answer
	t.answer = nil
	if t.mu.Unlock(); answer == nil {
		return false
	}
	before()
	for _, batch := range answer {
		t.decoder.Decode(batch)
	}
	return true
}

func (t *table) tooLarge() error {
	return fmt.Errorf("the rows of table %s take more than limits.stateSize", t.input.Stream.Name)
}
