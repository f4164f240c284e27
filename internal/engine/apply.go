package engine

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"runnel/internal/bell"
	"runnel/internal/ruleset"
	"runnel/planner/graph"
	"runnel/sources"
)

// settleTimeout bounds how long a request waits for its sources, so that what is published after the reply arrives.
const settleTimeout = 2 * time.Second

// transition is what a change does to one rule.
type transition struct {
	id string
	// before and after are nil where the rule does not exist.
	before, after *rule
	// old and next are nil where it does not run.
	old, next *runner
	// failure is why a rule that should run cannot.
	failure error
}

// apply makes a change, whole or not at all.
func (e *Engine) apply(edit func(*draft) error) error {
	started, err := e.commit(edit)
	deadline := time.After(settleTimeout)
	for _, source := range started {
		select {
		case <-source.Settled():
		case <-deadline:
			return err
		}
	}
	return err
}

// commit returns the sources that the change relies on.
func (e *Engine) commit(edit func(*draft) error) ([]sources.Source, error) {
	e.change.Lock()
	defer e.change.Unlock()
	if e.closed {
		return nil, errorOf(ErrUnavailable, "the daemon is stopping")
	}
	if e.options.Pacer != nil {
		defer e.options.Pacer.Ended()
	}
	d := e.newDraft()
	if err := edit(d); err != nil {
		return nil, err
	}
	transitions, err := d.prepare()
	if err != nil || d.dryRun {
		return nil, err
	}
	if err := e.store(d, transitions); err != nil {
		return nil, err
	}
	return e.enact(d, transitions), nil
}

// prepare plans the rules that are to run anew, and checks the feeds of their streams. It changes nothing.
// Its error has every fault, and those noted in the draft before.
func (d *draft) prepare() ([]*transition, error) {
	affected := map[string]bool{}
	if d.touchesSources() {
		d.retryFailed()
		for _, in := range d.engine.inlets {
			if _, changed := d.streams.changes[in.stream]; changed || d.touchesSettings() {
				d.note(ruleset.Stream, in.stream, d.recheckFeed(in.feed))
			}
		}
		for _, id := range d.checkTables() {
			affected[id] = true
		}
	}
	for name := range d.connections.changes {
		for id, r := range d.rules.base {
			if r.runner != nil && slices.ContainsFunc(r.runner.actions, func(a *action) bool { return a.connection == name }) {
				affected[id] = true
			}
		}
	}
	for name := range d.streams.changes {
		for _, id := range d.readers(name) {
			affected[id] = true
		}
	}
	for _, id := range slices.AppendSeq(d.checkFlows(), maps.Keys(d.rules.changes)) {
		affected[id] = true
	}
	maps.Copy(affected, d.retried)

	var transitions []*transition
	claimed := map[string]string{}
	for _, id := range slices.Sorted(maps.Keys(affected)) {
		if pacer := d.engine.options.Pacer; pacer != nil {
			pacer.Planned(len(transitions)+1, len(affected))
		}
		t := &transition{id: id, before: d.rules.base[id], after: d.rules.get(id)}
		if transitions = append(transitions, t); t.before != nil {
			t.old = t.before.runner
		}
		if t.after == nil || !t.after.Running {
			continue
		}
		if t.next, t.failure = d.newRunner(id, t.after); t.failure == nil {
			t.failure = d.claim(t.next, claimed, affected)
		}
		switch {
		case t.failure == nil:
		case d.rules.changes[id] != nil:
			d.note(ruleset.Rule, id, t.failure)
		case len(d.flows.changes) > 0 && len(d.faults) > 0: // the flow has been blamed
		case !d.retried[id]:
			d.note(ruleset.Rule, id, sideEffect{fmt.Errorf("rule %s would stop working: %w", id, t.failure)})
		default:
			t.next = nil
		}
	}
	if d.checkCycles(transitions); len(d.faults) > 0 {
		return nil, d.faults
	}
	return transitions, nil
}

// claim refuses a runner that would write to what another one does.
func (d *draft) claim(r *runner, claimed map[string]string, affected map[string]bool) error {
	for _, a := range r.actions {
		owner := claimed[a.Exclusive]
		if running := d.engine.exclusive[a.Exclusive]; owner == "" && !affected[running] {
			owner = running
		}
		if a.Exclusive != "" && owner != "" {
			err := errorOf(ErrAction, "rule %s already writes to %s", owner, a.Exclusive)
			if r.plan.Nodes != nil {
				return graph.Faults{a.name: err}
			}
			return actionError{err, a.index}
		}
		claimed[a.Exclusive] = r.id
	}
	return nil
}

// store ends the old runners' work, and records the change along with where each rule then stands.
// If that fails, the old runners go on.
func (e *Engine) store(d *draft, transitions []*transition) error {
	var old []*runner
	ending := map[*runner]bool{}
	for _, t := range transitions {
		if t.old != nil {
			old, ending[t.old] = append(old, t.old), t.next != nil && !t.next.plan.Chain.Inherits(t.old.plan.Chain)
		}
	}
	suspended := e.suspendUnwanted(transitions)
	cut(old, ending)
	marks := map[*runner]mark{}
	for _, m := range e.syncMarks(old) {
		marks[m.runner] = m
	}
	floors := lastFloors(marks)
	writes, err := d.inletWrites(floors)
	writes = append(writes, d.writes()...)
	for _, t := range transitions {
		writes = append(writes, d.handOver(t, marks[t.old])...)
	}
	if err == nil {
		err = e.options.Store.Commit(writes)
	}
	if err != nil {
		for _, r := range old {
			r.worker.attach(r)
		}
		e.resume(suspended)
		return errorOf(ErrUnavailable, "nothing was changed, because the store cannot be written: %w", err)
	}
	for in, floor := range floors {
		in.floor = floor
	}
	return nil
}

// enact puts a stored change into effect. Nothing in it can fail the change.
func (e *Engine) enact(d *draft, transitions []*transition) []sources.Source {
	var old []*runner
	for _, t := range transitions {
		if t.old != nil {
			old = append(old, t.old)
			for _, a := range t.old.actions {
				delete(e.exclusive, a.Exclusive)
			}
		}
	}
	concurrently(old, (*runner).close)

	e.mu.Lock()
	for name, c := range d.connections.changes {
		if before := e.connections[name]; before != nil {
			before.live.Close()
		}
		if c != nil {
			e.connect(c)
		}
	}
	d.merge()
	for _, t := range transitions {
		e.switchRunner(t, d.feeds)
	}
	e.enactAssets(d)
	retired, relied := e.adjustInlets(d.feeds)
	// Only now does each rule that feeds another find that one listening.
	for _, t := range transitions {
		if t.next != nil {
			t.next.worker.attach(t.next)
		}
	}
	e.mu.Unlock()

	for _, release := range retired {
		release()
	}
	for name, stream := range d.streams.changes {
		if stream == nil {
			e.warn("cleaning up", os.RemoveAll(e.journalDir(name)))
		}
	}
	for id, r := range d.rules.changes {
		if r == nil {
			e.warn("cleaning up", os.RemoveAll(e.actionsDir(id)))
		} else {
			e.removeUnusedActions(id, r)
		}
	}
	return relied
}

func (e *Engine) switchRunner(t *transition, feeds map[string]*feed) {
	delete(e.failed, t.id)
	var history history
	if t.before != nil {
		history = t.before.history
	}
	if t.old != nil {
		if t.old.blocked != nil && t.next == nil {
			t.old.abandon()
		}
		history.end(t.old)
		t.old.worker.remove(t.old)
		for _, a := range t.old.actions {
			last := a.status()
			if backlog := last.Backlog - last.Unsaved; backlog > 0 && (t.after == nil || !slices.Contains(t.after.ActionKeys, filepath.Base(a.dir))) {
				e.options.Log.Warn("an action was deleted with its backlog", "rule", t.id, "action", a.name, "messages", backlog)
			}
		}
	}
	if t.after == nil {
		return
	}
	if t.next != nil {
		if t.failure = e.launch(t.next, feeds); t.failure != nil {
			t.next = nil
		} else {
			history.begin()
		}
	}
	if t.after.runner, t.after.history, t.after.failure = t.next, history, t.failure; t.failure != nil {
		e.failed[t.id] = true
		e.options.Log.Error("a rule cannot run", "rule", t.id, "error", t.failure)
	}
}

func (e *Engine) launch(r *runner, feeds map[string]*feed) error {
	w, err := e.workerFor(r, feeds)
	if err != nil {
		return err
	}
	for _, a := range r.actions {
		e.exclusive[a.Exclusive] = r.id
	}
	if w.add(r); r.feeder != nil {
		r.fed = bell.New()
		r.feeder.Open(func() {
			w.wake.Ring()
			r.fed.Ring()
		})
	}
	return nil
}
