package engine

import (
	"errors"
	"time"

	"runnel/internal/ruleset"
	"runnel/internal/tables"
	"runnel/planner"
)

// tableTimeout is how long a change waits for a rule that waits for its tables.
const tableTimeout = 5 * time.Second

// newFeeder returns nil if there is no table to feed among some inputs, whose feeds have been checked.
func (d *draft) newFeeder(plan *planner.Plan, inputs []*planner.Input) (feeder *tables.Feeder) {
	for _, input := range inputs {
		if input.Stream.Streamed() {
			continue
		}
		if feeder == nil {
			feeder = &tables.Feeder{Plan: plan, JSONDepth: d.engine.options.JSONDepth, MaxSize: d.engine.options.StateSize}
		}
		feeder.Add(input, d.feeds[input.Stream.Name].origin)
	}
	return feeder
}

// Feeder returns what fills the tables among some of a plan's inputs, or nil if none needs it.
func (e *Engine) Feeder(plan *planner.Plan, inputs []*planner.Input) (*tables.Feeder, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	d := e.newDraft()
	for _, input := range inputs {
		if _, err := d.feedOf(input.Stream); err != nil {
			return nil, err
		}
	}
	return d.newFeeder(plan, inputs), nil
}

// checkTables adds the feeds of the lookup tables, some of which are filled whether or not a rule reads them.
// It returns the running rules whose tables would now be read in another way.
func (d *draft) checkTables() (affected []string) {
	for _, name := range d.streams.names() {
		if !d.Stream(name).Streamed() {
			_ = d.checkFeed(name) // a fault keeps the rules that read it from running, and shows there
		}
	}
	for _, w := range d.engine.workers {
		for r := range w.runners {
			for name, before := range r.tableFeeds {
				if d.note(ruleset.Stream, name, d.recheckFeed(before)); d.feeds[name] == nil || d.feeds[name].signature != before.signature {
					affected = append(affected, r.id)
				}
			}
		}
	}
	return affected
}

// fills reports whether it is the feed of a table that keeps its own rows.
func (f *feed) fills() bool { return f.start != nil && !f.stream.Streamed() }

// awaitTables waits, without the worker's mutex, for a runner whose lane does. One that has to wait for long is held up.
func (w *worker) awaitTables(r *runner, deadline <-chan time.Time) {
	problem := r.feeder.Problem()
	if problem == nil {
		w.mu.Unlock()
		select {
		case <-r.fed:
		case <-deadline:
			problem = errors.New("a table that is slow to answer")
		}
		w.mu.Lock()
	}
	if problem != nil {
		w.block(r, problem)
	}
}
