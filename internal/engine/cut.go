package engine

import (
	"math"
	"slices"
	"strings"
	"time"
)

// cut lets runners finish all that has been received, and gives them no more. One that is blocked stays behind.
// Those that are ending also close their windows.
func cut(runners []*runner, ending map[*runner]bool) {
	for w, own := range byWorker(runners) {
		w.cut(own, ending)
	}
}

func byWorker(runners []*runner) map[*worker][]*runner {
	groups := map[*worker][]*runner{}
	for _, r := range runners {
		groups[r.worker] = append(groups[r.worker], r)
	}
	return groups
}

// lastBatch returns the batch at which to cut. The windows close at a mark, so that a replay closes them too.
func (w *worker) lastBatch(runners []*runner, ending map[*runner]bool) uint64 {
	var ids []string
	for _, r := range runners {
		if chain := r.plan.Chain; ending[r] && len(chain.Timers)+len(chain.Sorters)+len(chain.Drainers) > 0 {
			ids = append(ids, r.id)
		}
	}
	if slices.Sort(ids); len(ids) > 0 {
		seq, err := w.inlets[0].journal.Mark(strings.Join(ids, " "))
		if w.engine.warn("closing windows", err); err == nil {
			return seq
		}
	}
	return w.engine.sequence.Load()
}

func (w *worker) cut(runners []*runner, ending map[*runner]bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.limit = w.lastBatch(runners, ending)
	for _, r := range runners {
		if r.blocked != nil {
			w.flush(r, time.Now())
		}
		for deadline := time.After(tableTimeout); r.lane != nil && r.lane.position < w.limit; {
			if w.step(); r.lane != nil && r.lane.waiting {
				w.awaitTables(r, deadline)
			}
			w.mu.Unlock() // lets a request for the status in
			w.mu.Lock()
		}
		if r.lane != nil {
			r.lane.remove(r)
		}
		w.agenda.set(r, time.Time{})
	}
	w.mergeLanes()
	w.limit = math.MaxUint64
	w.wake.Ring()
}
