package engine

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"runnel/sql/expr"
	"runnel/sql/value"
)

// watchedBytes bounds what waits for a watcher.
const watchedBytes = 1 << 20

// Watcher gets live rows. One that is slow misses some, and never holds up the rule.
type Watcher struct {
	// Ended is closed when the rule stops or is replaced.
	Ended <-chan struct{}
	// Rows has JSON: a row of a step, or an array for a result. Pass each to Took.
	Rows chan []byte
	// Close must be called at the end.
	Close func()

	waiting, missed atomic.Int64
	// only is set if it watches the results for one sink of a graph.
	only *action
}

func (w *Watcher) offer(row func() value.Value) {
	if len(w.Rows) == cap(w.Rows) || w.waiting.Load() > watchedBytes {
		w.missed.Add(1)
		return
	}
	text := row().AppendJSON(nil)
	w.waiting.Add(int64(len(text)))
	w.Rows <- text
}

// Took returns how many rows have been missed since it was last called.
func (w *Watcher) Took(row []byte) (missed int64) {
	w.waiting.Add(-int64(len(row)))
	return w.missed.Swap(0)
}

// Watch shows what comes out of a node of a running rule. Without one, and from the select list on, that is its results.
func (e *Engine) Watch(id, nodeID string) (*Watcher, error) {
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
	w := &Watcher{Ended: r.ended, Rows: make(chan []byte, 1024), only: node.action}
	remove := func() { r.watchers = slices.DeleteFunc(r.watchers, func(other *Watcher) bool { return other == w }) }
	if step := node.step; step == nil || step.Outlet == nil {
		r.watchers = append(r.watchers, w)
	} else {
		remove = step.Outlet.Tap(func(env *expr.Env) { w.offer(func() value.Value { return step.Row(env) }) })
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
	metrics, _ := r.metrics()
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
