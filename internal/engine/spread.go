package engine

import (
	"runtime"
	"slices"
	"sync"
	"time"
)

// When the rules of a lane cannot keep up and cost far more than decoding does, the lane is split, and
// the worker runs its lanes side by side. Each decodes for itself, so they share nothing but the journal.
const (
	// timedBatch is the fewest messages in a batch whose work is timed.
	timedBatch = 32
	// heavyWork is so long that a hand-over to another core is a small part of it.
	heavyWork = 500 * time.Microsecond
	// splitRatio is how many times the cost of decoding the rules must take for a split, which decodes once more.
	splitRatio = 4
	// splitStreak is how many such batches must come in a row, since one may only have been interrupted.
	splitStreak = 4
	// spreadPause is how long the lanes stay apart after the last heavy batch.
	spreadPause = time.Second
)

// effort is what a lane's last batch took, or zero if it was not timed.
type effort struct{ decoding, rules time.Duration }

func (e effort) exceeds(ratio time.Duration) bool {
	return e.rules >= heavyWork && e.rules >= ratio*e.decoding
}

// runLanes gives each lane its next batch.
func (w *worker) runLanes(horizon uint64) {
	depth := w.engine.options.JSONDepth
	if w.spreadUntil.IsZero() || len(w.lanes) < 2 {
		for _, l := range w.lanes {
			l.run(horizon, depth)
		}
		return
	}
	var others sync.WaitGroup
	for _, l := range w.lanes[1:] {
		others.Go(func() { l.run(horizon, depth) })
	}
	w.lanes[0].run(horizon, depth)
	others.Wait()
}

// regroupLanes splits a lane that is worth it, or else lets the lanes meet.
func (w *worker) regroupLanes(now time.Time, behind bool) {
	if !w.spreadUntil.IsZero() && slices.ContainsFunc(w.lanes, func(l *lane) bool { return l.effort.exceeds(1) }) {
		w.spreadUntil = now.Add(spreadPause)
	} else if now.After(w.spreadUntil) {
		w.spreadUntil = time.Time{}
	}
	i := slices.IndexFunc(w.lanes, func(l *lane) bool { return len(l.runners) > 1 && l.heavy >= splitStreak })
	if i >= 0 && behind && len(w.lanes) < runtime.GOMAXPROCS(0) {
		w.split(i, now)
	}
	w.mergeLanes()
}

// split keeps the runners in their order, in which their output is flushed.
func (w *worker) split(at int, now time.Time) {
	l, other := w.lanes[at], newLane(w.inlets, w.lanes[at].position)
	l.move(len(l.runners)/2, other)
	w.lanes, w.spreadUntil, l.heavy = slices.Insert(w.lanes, at+1, other), now.Add(spreadPause), 0
}
