package engine

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"runnel/internal/bell"
	"runnel/sinks"
)

const (
	// retryPause is the wait before a blocked runner is tried again.
	retryPause = time.Second
	// clockCheck is the longest wait for a window to close, since the clock may be set meanwhile.
	clockCheck = 10 * time.Second
)

// worker is the goroutine that runs all rules on one set of streams.
type worker struct {
	engine  *Engine
	inlets  []*inlet
	wake    bell.Bell
	stopped chan struct{}
	// awaited counts the actions of its runners that are not unhurried.
	awaited atomic.Int32

	// mu is held for a batch at a time.
	mu sync.Mutex
	// runners changes only under the engine's change as well.
	runners map[*runner]struct{}
	lanes   []*lane
	agenda  agenda
	// spreadUntil is set while the lanes run side by side.
	spreadUntil time.Time
	// limit keeps the lanes from passing a cut.
	limit    uint64
	stopping bool
	// unsaved counts the bytes read since it last asked for an urgent checkpoint.
	unsaved   int64
	latencies Histogram
}

func startWorker(e *Engine, inlets []*inlet) *worker {
	w := &worker{
		engine: e, inlets: inlets, wake: bell.New(), stopped: make(chan struct{}),
		runners: map[*runner]struct{}{}, limit: math.MaxUint64,
	}
	go w.run()
	return w
}

func (w *worker) stop() {
	w.mu.Lock()
	w.stopping = true
	w.mu.Unlock()
	w.wake.Ring()
	<-w.stopped
}

func (w *worker) run() {
	defer close(w.stopped)
	var armed time.Time
	timer := time.AfterFunc(math.MaxInt64, w.wake.Ring)
	defer timer.Stop()
	for {
		w.mu.Lock()
		busy, now := w.step()
		due, stopping := w.agenda.next(), w.stopping
		if !busy && !stopping {
			due = sinks.Earliest(due, sinks.Earliest(w.tick(now), w.endRules(now)))
		}
		w.mu.Unlock()
		switch {
		case stopping:
			return
		case busy:
			continue
		case !due.IsZero() && (due.Before(armed) || !armed.After(now)):
			armed = due
			timer.Reset(due.Sub(now))
		}
		<-w.wake
	}
}

// step gives each lane a batch and does the work that is due. It reports whether there may be more.
func (w *worker) step() (busy bool, now time.Time) {
	horizon := min(w.engine.sequence.Load(), w.limit)
	w.runLanes(horizon)
	for _, l := range w.lanes {
		busy = w.conclude(l) && l.position < horizon || busy
	}
	now = time.Now()
	for limit := len(w.agenda); limit > 0 && len(w.agenda) > 0 && !w.agenda.next().After(now); limit-- {
		r := w.agenda[0]
		wasBlocked := r.blocked != nil
		if w.flush(r, now); r.blocked == nil {
			busy, r.dirty = busy || wasBlocked, true
			w.engine.checkpoints.request(false)
		}
	}
	w.regroupLanes(now, busy || w.engine.sequence.Load() > horizon)
	return busy, now
}

// tick marks the journal if a window is due and no message has come to say so. It returns when to look again.
func (w *worker) tick(now time.Time) time.Time {
	var due time.Time
	for _, l := range w.lanes {
		due = sinks.Earliest(due, l.due(now))
	}
	switch {
	case due.IsZero() || w.limit != math.MaxUint64:
		return time.Time{}
	case due.After(now):
		return now.Add(min(due.Sub(now), clockCheck))
	}
	if _, err := w.inlets[0].journal.Mark(""); err != nil {
		return now.Add(retryPause) // the source reports what is wrong with the journal
	}
	return time.Time{}
}

// conclude follows a lane's run, and reports whether it had a batch.
func (w *worker) conclude(l *lane) bool {
	size, err := l.ran, l.failure
	l.ran, l.failure = 0, nil
	for err != nil && len(l.runners) > 0 {
		w.block(l.runners[len(l.runners)-1], fmt.Errorf("the journal cannot be read: %w", err))
	}
	if size == 0 {
		return false
	}
	now := time.Now()
	for _, r := range l.touched {
		r.touched, r.dirty = false, true
		w.flush(r, now)
	}
	clear(l.touched)
	l.touched, l.latency = l.touched[:0], now.Sub(l.arrived)
	w.latencies.add(l.latency)
	// A checkpoint is what makes room in the journal.
	w.unsaved += int64(size)
	urgent := w.unsaved >= w.engine.options.JournalSize/4
	if w.engine.checkpoints.request(urgent); urgent {
		w.unsaved = 0
	}
	return true
}

// flush lets a runner's actions work, and blocks or unblocks it by the outcome.
func (w *worker) flush(r *runner, now time.Time) {
	due, err := r.flush(now)
	if err != nil {
		w.block(r, err)
		return
	}
	if w.agenda.set(r, due); r.lane != nil {
		return
	}
	if r.blocked != nil {
		r.log.Info("a rule goes on", "rule", r.id)
	}
	r.blocked = nil
	i := slices.IndexFunc(w.lanes, func(l *lane) bool { return l.position == r.position && len(l.runners) > 0 })
	if i < 0 {
		i, w.lanes = len(w.lanes), append(w.lanes, newLane(w.inlets, r.position))
	}
	w.lanes[i].add(r)
}

// block takes a runner out of its lane, so that it holds up no other. The journal keeps its messages.
func (w *worker) block(r *runner, err error) {
	if r.blocked == nil {
		r.log.Warn("a rule is held up; trying again", "rule", r.id, "error", err)
	}
	if r.blocked = err; r.lane != nil {
		r.lane.remove(r)
	}
	w.agenda.set(r, time.Now().Add(retryPause))
}

// mergeLanes joins the lanes that have met, unless they are spread over cores, and drops the empty ones.
func (w *worker) mergeLanes() {
	for i, l := range w.lanes {
		for _, earlier := range w.lanes[:i] {
			if w.spreadUntil.IsZero() && earlier.position == l.position && len(earlier.runners) > 0 {
				l.move(0, earlier)
			}
		}
	}
	w.lanes = slices.DeleteFunc(w.lanes, func(l *lane) bool {
		if len(l.runners) == 0 {
			l.close()
		}
		return len(l.runners) == 0
	})
}

// add takes a runner, which waits for attach.
func (w *worker) add(r *runner) {
	w.mu.Lock()
	defer w.mu.Unlock()
	r.worker, w.runners[r] = w, struct{}{}
	w.awaited.Add(r.awaitedActions())
}

// attach lets a runner go on from its position.
func (w *worker) attach(r *runner) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.flush(r, time.Now()); r.lane == nil {
		r.taken = newLane(w.inlets, r.position).taken
	}
	w.wake.Ring()
}

// remove forgets a runner that has been cut.
func (w *worker) remove(r *runner) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, has := w.runners[r]; has {
		delete(w.runners, r)
		w.awaited.Add(-r.awaitedActions())
	}
}
