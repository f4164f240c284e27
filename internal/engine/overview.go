package engine

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"runnel/internal/assets"
	"runnel/internal/health"
)

// Labels are what a list shows of a rule's definition. They are shared, and must not be changed.
type Labels struct {
	// Kind is sql, flow or task.
	Kind, Name, Version string
	Tags                []string
}

func (r *rule) labels(id string) *Labels {
	if known := r.knownLabels.Load(); known != nil {
		return known
	}
	var def struct {
		Name, Version, SQL string
		Tags               []string
	}
	_ = json.Unmarshal(r.Definition, &def) // it was checked when it was stored
	labels := &Labels{"sql", cmp.Or(def.Name, id), def.Version, def.Tags}
	if assets.ModelOf(id) != "" {
		labels.Kind = "task"
	} else if def.SQL == "" {
		labels.Kind = "flow"
	}
	r.knownLabels.Store(labels)
	return labels
}

// Overview is a rule in a list.
type Overview struct {
	ID, State string
	// Problem is the message of a rule that has not simply been stopped.
	Problem string
	*Labels
	Totals
	Dropped health.Failures
}

// Overviews returns all rules by id, at a fraction of the cost of Rules.
func (e *Engine) Overviews() []Overview {
	return listRules(e, func(id string, r *rule) Overview {
		status := r.status(id, totalsOnly)
		o := Overview{ID: id, State: status.State, Labels: r.labels(id), Totals: status.Totals, Dropped: status.Dropped()}
		if status.State != Stopped {
			o.Problem = status.Message
		}
		return o
	})
}

// Rules returns the status of all rules by id.
func (e *Engine) Rules() []Status {
	return listRules(e, func(id string, r *rule) Status { return r.status(id, withNodes) })
}

// listRules calls describe under the locks that status needs.
func listRules[T any](e *Engine, describe func(id string, r *rule) T) []T {
	e.mu.RLock()
	defer e.mu.RUnlock()
	ids := slices.Sorted(maps.Keys(e.rules))
	list, running := make([]T, len(ids)), map[*worker][]int{}
	for i, id := range ids {
		if r := e.rules[id]; r.runner == nil {
			list[i] = describe(id, r)
		} else {
			running[r.runner.worker] = append(running[r.runner.worker], i)
		}
	}
	// A busy worker lets go of its mutex only between batches, so it is taken once for all of its rules.
	for w, indexes := range running {
		w.mu.Lock()
		for _, i := range indexes {
			list[i] = describe(ids[i], e.rules[ids[i]])
		}
		w.mu.Unlock()
	}
	return list
}

// JournalUsage returns the bytes in the streams' journals, and the most that these may hold.
func (e *Engine) JournalUsage() (used, most int64) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	for _, in := range e.inlets {
		used += in.journal.Size()
	}
	return used, int64(len(e.inlets)) * e.options.JournalSize
}
