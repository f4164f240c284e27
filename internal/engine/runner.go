package engine

import (
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"runnel/internal/codec"
	"runnel/internal/suggest"
	"runnel/operators"
	"runnel/planner"
	"runnel/sinks"
	"runnel/sql"
	"runnel/sql/funcs"
	"runnel/sql/value"
)

// runner is one run of a rule: its plan and its actions. Once it has a worker, the worker's mutex guards it.
type runner struct {
	id   string
	plan *planner.Plan
	// inputs are the plan's, by name, which is the order of the worker's inlets.
	inputs    []*planner.Input
	actions   []*action
	sendError bool
	log       *slog.Logger

	worker *worker
	// lane is nil while the runner is blocked or has been cut. Then progress is its own.
	lane *lane
	progress
	// blocked is why it takes no more batches for now.
	blocked error
	replay  bool
	// touched says that it is among the lane's runners that have output to flush.
	touched bool
	// dirty says that it has done something since committed, its last checkpoint.
	dirty     bool
	committed uint64
	// due is when it has work without a batch, and slot its place in the agenda, from 1.
	due  time.Time
	slot int

	faults map[*operators.Step]*tally
	drops  [len(DropReasons)]*tally
}

// tally counts failures and keeps the last.
type tally struct {
	count int64
	last  error
	at    time.Time
}

func (t *tally) plus(err error, at time.Time) *tally {
	if t == nil {
		t = new(tally)
	}
	t.count, t.last, t.at = t.count+1, err, at
	return t
}

// DropReasons are the reasons for which a message or row is not delivered.
var DropReasons = [...]string{"undecodable", "too_large", "expression", "action"}

const (
	dropUndecodable = iota
	dropTooLarge
	dropExpression
	dropAction
)

// newRunner plans a rule and checks its sources and actions. It changes nothing.
func (d *draft) newRunner(id string, stored *rule) (*runner, error) {
	def, err := parseDefinition(stored.Definition)
	if err != nil {
		return nil, err
	}
	statement, err := sql.ParseSelect(def.SQL, d.engine.options.SQL)
	if err != nil {
		return nil, err
	}
	r := &runner{id: id, sendError: def.options.SendError, log: d.engine.options.Log}
	r.plan, err = planner.New(statement, d, planner.Options{SendNilField: def.options.SendNilField, SendMetaToSink: def.options.SendMetaToSink})
	if err != nil {
		return nil, err
	}
	r.plan.Chain.Output = r
	r.plan.Chain.Context().Rule = &funcs.Rule{ID: id, Started: time.Now(), Zone: time.Local, ValueLimit: 16 << 20}
	r.inputs = slices.SortedFunc(slices.Values(r.plan.Inputs), func(a, b *planner.Input) int { return strings.Compare(a.Stream.Name, b.Stream.Name) })
	r.messages = make([]int64, len(r.inputs))
	for _, input := range r.inputs {
		if err := d.checkFeed(input.Stream.Name); err != nil {
			return nil, err
		}
	}
	for i, given := range def.actions() {
		a := &action{runner: r, name: fmt.Sprint(given.typeName, "_", given.index), dir: filepath.Join(d.engine.actionsDir(id), stored.ActionKeys[i])}
		if a.Action, a.connection, err = d.checkAction(given); err != nil {
			return nil, given.fault(err)
		}
		r.actions = append(r.actions, a)
	}
	return r, nil
}

func (d *draft) checkAction(given actionDef) (checked *sinks.Action, connection string, err error) {
	var known []string
	for _, kind := range d.engine.options.Sinks {
		if known = append(known, kind.Name); kind.Name != given.typeName {
			continue
		}
		set, connection, err := d.withConnection(kind.Name, given.props)
		if err == nil {
			checked, err = kind.Check(set)
		}
		return checked, connection, err
	}
	return nil, "", errors.New("unknown type of action" + suggest.Hint(given.typeName, known))
}

// startFrom sets where the runner begins. With replay, its actions may have seen some of what follows.
func (r *runner) startFrom(from checkpoint, replay bool) {
	r.position, r.committed, r.replay = from.after, from.after, replay
}

// Emit implements operators.Output.
func (r *runner) Emit(rows []value.Value) {
	l := r.lane
	if !r.touched {
		r.touched, l.touched = true, append(l.touched, r)
	}
	for _, a := range r.actions {
		a.results++
		a.Shaper.Shape(l.position, rows, &l.scratch, a)
	}
}

// Lost implements operators.Output.
func (r *runner) Lost(step *operators.Step, err error) {
	reason := dropExpression
	if errors.Is(err, codec.ErrTooLarge) {
		reason = dropTooLarge
	} else if _, undecodable := errors.AsType[*codec.PayloadError](err); undecodable {
		reason = dropUndecodable
	}
	if r.faults == nil {
		r.faults = map[*operators.Step]*tally{}
	}
	r.faults[step], r.drops[reason] = r.faults[step].plus(err, r.lane.arrived), r.drops[reason].plus(err, r.lane.arrived)
	if r.sendError {
		r.Emit([]value.Value{value.NewObject([]value.Member{{Name: "error", Value: value.NewText(err.Error())}})})
	}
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

// close follows a cut, so the actions get no more.
func (r *runner) close() {
	for _, a := range r.actions {
		if a.sink == nil {
			continue
		}
		r.worker.mu.Lock()
		sink := a.sink
		a.sink, a.last = nil, sink.Status()
		r.worker.mu.Unlock()
		if err := sink.Close(); err != nil {
			r.log.Warn("closing an action", "rule", r.id, "error", a.fault(err))
		}
		r.worker.mu.Lock()
		a.last.Backlog = sink.Status().Backlog
		r.worker.mu.Unlock()
	}
}
