package engine

import (
	"errors"
	"log/slog"
	"slices"
	"time"

	"runnel/internal/bell"
	"runnel/internal/health"
	"runnel/internal/tables"
	"runnel/operators"
	"runnel/planner"
	"runnel/sinks"
	"runnel/sql/value"
)

// runner is one run of a rule: its plan and its actions. Once it has a worker, the worker's mutex guards it.
type runner struct {
	id   string
	plan *planner.Plan
	// inputs are those of the plan that have messages, by name, which is the order of the worker's inlets.
	inputs     []*planner.Input
	inletNames []string
	// feeder fills the other tables, if there are any, and rings fed when it has brought rows.
	feeder     *tables.Feeder
	fed        bell.Bell
	tableFeeds map[string]*feed
	spills     []*spill
	actions    []*action
	log        *slog.Logger

	worker *worker
	// lane is nil while the runner is blocked or has been cut. Then progress is its own.
	lane *lane
	progress
	// blocked is why it takes no more batches for now.
	blocked error
	halt    error
	replay  bool
	canWait bool
	// opensRows says that its results are made of whole rows, whose members its actions read.
	opensRows bool
	// touched says that it is among the lane's runners that have output to flush.
	touched bool
	// dirty says that it has done something since committed, its last checkpoint.
	dirty     bool
	committed uint64
	// saved is the last batch that its stored state has seen, and stateNote says why it began without that.
	saved     uint64
	stateNote string
	// Its next checkpoint comes no sooner than savePause after savedAt.
	savedAt   time.Time
	savePause time.Duration
	// abandoned counts the messages that it left unread.
	abandoned health.Failures
	// lastMarkSeq closes its windows after its inputs have ended, and stopAfter spaces out the attempts to stop it then.
	lastMarkSeq uint64
	draining    bool
	stopAfter   time.Time
	// due is when it has work without a batch, and slot its place in the agenda, from 1.
	due  time.Time
	slot int

	// watchers get the results.
	watchers []*Watcher
	// ended tells them that it is closed.
	closed bool
	ended  chan struct{}

	faults map[*operators.Step]*tally
	drops  [len(DropReasons)]*tally
}

// Emit implements operators.Output.
func (r *runner) Emit(rows []value.Value) { r.emit(r.actions, rows) }

func (r *runner) emit(to []*action, rows []value.Value) {
	if r.halt != nil {
		return
	}
	l := r.lane
	if !r.touched {
		r.touched, l.touched = true, append(l.touched, r)
	}
	if r.opensRows {
		l.opened += len(rows)
	}
	for _, w := range r.watchers {
		if w.only == nil || slices.Contains(to, w.only) {
			w.offer(func() value.Value { return value.NewArray(rows) })
		}
	}
	for _, a := range to {
		a.results++
		a.Shaper.Shape(l.position, rows, &l.scratch, a)
	}
}

// Lost implements operators.Output.
func (r *runner) Lost(step *operators.Step, err error) {
	if r.halt != nil {
		return
	} else if r.worker.engine.options.Once {
		r.haltAt(r.nodeOf(step), step, err)
	}
	reason := dropReason(err)
	if r.faults == nil {
		r.faults = map[*operators.Step]*tally{}
	}
	r.faults[step], r.drops[reason] = r.faults[step].plus(err, r.lane.arrived), r.drops[reason].plus(err, r.lane.arrived)
}

// flush opens the actions that are not open yet, and lets each do what is due.
func (r *runner) flush(now time.Time) (due time.Time, err error) {
	for _, a := range r.actions {
		next, failure := a.flush(now)
		if due = sinks.Earliest(due, next); failure != nil && err == nil {
			err = a.fault(failure)
		}
	}
	return due, err
}

func (r *runner) awaitedActions() (count int32) {
	for _, a := range r.actions {
		if !a.Unhurried {
			count++
		}
	}
	return count
}

// acknowledged implements the function of sinks.Env.
func (r *runner) acknowledged() bool {
	return slices.ContainsFunc(r.worker.inlets, func(in *inlet) bool { return in.journal.Promising() })
}

// syncInput implements the function of sinks.Env.
func (r *runner) syncInput() (err error) {
	for _, in := range r.worker.inlets {
		if in.journal.Promising() {
			err = errors.Join(err, in.journal.Sync())
		}
	}
	return err
}

// abandon counts what a runner that is held up leaves undone, now that none takes its place.
func (r *runner) abandon() {
	left := int64(0)
	for _, in := range r.worker.inlets {
		unread, _ := in.journal.CountAfter(r.position) // if it cannot be read, that is why it is held up
		left += unread
	}
	for _, a := range r.actions {
		left += a.status().Unsaved
	}
	r.abandoned.Add(left, "it was stopped while held up by "+r.blocked.Error())
	r.log.Warn("a rule stopped with work left", "rule", r.id, "messages", left, "error", r.blocked)
}

// close follows a cut, so the actions get no more.
func (r *runner) close() {
	r.worker.mu.Lock()
	if r.closed = true; r.ended != nil {
		close(r.ended)
	}
	if r.worker.mu.Unlock(); r.feeder != nil {
		r.feeder.Close()
	}
	for _, s := range r.spills {
		s.close()
	}
	for _, a := range r.actions {
		if a.sink == nil {
			continue
		}
		r.worker.mu.Lock()
		sink := a.sink
		a.sink, a.last = nil, new(sink.Status())
		r.worker.mu.Unlock()
		if err := sink.Close(); err != nil {
			r.log.Warn("closing an action", "rule", r.id, "error", a.fault(err))
		}
		r.worker.mu.Lock()
		link := a.last.Link
		if *a.last = sink.Status(); a.last.State != health.Disconnected || a.last.Backlog == 0 {
			a.last.Link = link
		}
		r.worker.mu.Unlock()
	}
}
