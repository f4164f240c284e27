package engine

import (
	"slices"
	"time"

	"runnel/sinks"
)

// drainCheck is how often a rule whose input has ended looks at its backlogs.
const drainCheck = 50 * time.Millisecond

// drainNote and a rule's id make the note of a mark at which that rule sends a part of what it holds. So no batch's output is unbounded.
const drainNote = "+"

// End implements sources.Receiver.
func (in *inlet) End() {
	in.ended.Store(true)
	in.ring()
}

// endRules has the rules close their windows once all inputs have ended,
// and stops each when it has delivered everything. It returns when to look again.
func (w *worker) endRules(now time.Time) (due time.Time) {
	if !slices.ContainsFunc(w.inlets, func(in *inlet) bool { return in.ended.Load() }) ||
		slices.ContainsFunc(w.inlets, func(in *inlet) bool { return !in.ended.Load() && !in.isTable }) {
		return time.Time{}
	}
	for r := range w.runners {
		switch {
		case r.lane == nil: // it has been cut, or the worker wakes when it is no longer held up
			continue
		case r.lastMarkSeq == 0 || r.lane.position >= r.lastMarkSeq && r.draining:
			r.lastMarkSeq, _ = w.inlets[0].journal.Mark(drainNote + r.id) // it is tried again
		case r.lane.position >= r.lastMarkSeq && now.After(r.stopAfter) && r.sendLast():
			r.stopAfter = now.Add(retryPause)
			go w.engine.finish(r)
		}
		due = sinks.Earliest(due, now.Add(drainCheck))
	}
	return due
}

// sendLast has the actions send their unfinished batches, and reports whether they have delivered all.
func (r *runner) sendLast() bool {
	for _, a := range r.actions {
		if batcher, batches := a.sink.(sinks.Batcher); batches && r.halt == nil {
			batcher.EndBatches()
		}
	}
	return !slices.ContainsFunc(r.actions, func(a *action) bool { return a.status().Backlog > 0 })
}

func (e *Engine) finish(r *runner) {
	_, _ = e.commit(func(d *draft) error { // the worker tries again if it still has the runner
		if current := d.rules.get(r.id); current == nil || current.runner != r {
			return nil
		}
		d.finished[r.id] = true
		return d.command(r.id, Stop)
	})
}
