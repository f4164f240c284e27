package engine

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"runnel/internal/bell"
	"runnel/sql/expr"
	"runnel/sql/value"
)

// watchedBytes bounds what waits for a watcher.
const watchedBytes = 1 << 20

// Refills is how often in a second a Watcher's Refill is to be called.
const Refills = 10

// Watcher gets live events. One that is slow misses some, and never holds up a rule.
type Watcher struct {
	// Ended is closed when no more will come, and Reason then says why.
	Ended  <-chan struct{}
	Reason string
	// Events has JSON: a row of a step, an array for a result, or a stream's message. Pass each to Took.
	Events chan []byte
	// Close must be called at the end.
	Close func()

	// rate is the events for each second, or 0 for any number. Each costs Refills of credit, so that no row need read the clock.
	rate                    int64
	credit, waiting, missed atomic.Int64
	refilled                bell.Bell
	// only is set if it watches the results for one sink of a graph.
	only *action
}

func newWatcher(ended <-chan struct{}, rate int64) *Watcher {
	w := &Watcher{Ended: ended, Events: make(chan []byte, 1024), rate: min(rate, math.MaxInt32), refilled: bell.New()}
	w.credit.Store(w.rate * Refills)
	return w
}

func (w *Watcher) hasRoom() bool {
	return (w.rate == 0 || w.credit.Load() >= Refills) && len(w.Events) < cap(w.Events) && w.waiting.Load() <= watchedBytes
}

// send needs room.
func (w *Watcher) send(event []byte) {
	w.credit.Add(-Refills)
	w.waiting.Add(int64(len(event)))
	w.Events <- event
}

func (w *Watcher) offer(row func() value.Value) {
	if w.hasRoom() {
		w.send(row().AppendJSON(nil))
	} else {
		w.missed.Add(1)
	}
}

// Took makes room for another event.
func (w *Watcher) Took(event []byte) { w.waiting.Add(-int64(len(event))) }

// Refill allows some more events, up to those of a second.
func (w *Watcher) Refill() {
	w.credit.Add(min(w.rate, w.rate*Refills-w.credit.Load()))
	w.refilled.Ring()
}

// Missed returns how many events have been passed over since it was last called.
func (w *Watcher) Missed() int64 { return w.missed.Swap(0) }

// Watch shows what comes out of a node of a running rule. Without one, and from the select list on, that is its results.
func (e *Engine) Watch(id, nodeID string, rate int64) (*Watcher, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if e.rules[id] == nil {
		return nil, notFound("rule", id)
	}
	r := e.rules[id].runner
	if r != nil {
		r.worker.mu.Lock()
		defer r.worker.mu.Unlock()
	}
	if r == nil || r.closed {
		return nil, fmt.Errorf("rule %s is not running", id)
	}
	node, err := r.findNode(nodeID)
	if err != nil {
		return nil, err
	}
	if r.ended == nil {
		r.ended = make(chan struct{})
	}
	w := newWatcher(r.ended, rate)
	w.only, w.Reason = node.action, "the rule was stopped or replaced"
	remove := func() { r.watchers = slices.DeleteFunc(r.watchers, func(other *Watcher) bool { return other == w }) }
	if step := node.step; step == nil || step.Outlet == nil {
		r.watchers = append(r.watchers, w)
	} else {
		remove = step.Outlet.Tap(func(env *expr.Env) { w.offer(func() value.Value { return step.Row(env) }) })
		if r.lane != nil {
			r.lane.crowd.Wake(r.plan.Chain)
		}
	}
	w.Close = func() {
		r.worker.mu.Lock()
		defer r.worker.mu.Unlock()
		remove()
	}
	return w, nil
}

// findNode also takes the end of a name, such as filter for op_3_filter.
func (r *runner) findNode(id string) (Node, error) {
	metrics, _ := r.metrics(withNodes)
	var known []string
	if i := slices.IndexFunc(metrics.Nodes, func(node Node) bool { return node.Name == id }); i >= 0 {
		return metrics.Nodes[i], nil
	}
	for _, node := range metrics.Nodes {
		if known = append(known, node.ID()); strings.HasSuffix("_"+node.ID(), "_"+id) {
			return node, nil
		}
	}
	if id == "" {
		return Node{}, nil
	}
	return Node{}, fmt.Errorf("rule %s has no node %q; it has %s", r.id, value.Excerpt(id, longestName), strings.Join(known, ", "))
}
