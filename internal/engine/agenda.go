package engine

import (
	"container/heap"
	"time"
)

// agenda is a heap of the runners that have work due.
type agenda []*runner

func (a *agenda) Len() int           { return len(*a) }
func (a *agenda) Less(i, j int) bool { return (*a)[i].due.Before((*a)[j].due) }

func (a *agenda) Swap(i, j int) {
	runners := *a
	runners[i], runners[j] = runners[j], runners[i]
	runners[i].slot, runners[j].slot = i+1, j+1
}

func (a *agenda) Push(r any) {
	*a = append(*a, r.(*runner))
	r.(*runner).slot = len(*a)
}

func (a *agenda) Pop() any {
	last := len(*a) - 1
	r := (*a)[last]
	r.slot, (*a)[last], *a = 0, nil, (*a)[:last]
	return r
}

// set gives a runner a due time, or none if that is zero.
func (a *agenda) set(r *runner, due time.Time) {
	if due.Equal(r.due) {
		return
	}
	switch r.due = due; {
	case due.IsZero():
		heap.Remove(a, r.slot-1)
	case r.slot == 0:
		heap.Push(a, r)
	default:
		heap.Fix(a, r.slot-1)
	}
}

// next returns the earliest due time, or zero.
func (a *agenda) next() time.Time {
	if len(*a) == 0 {
		return time.Time{}
	}
	return (*a)[0].due
}
