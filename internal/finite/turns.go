package finite

import (
	"sync"

	"runnel/internal/job"
)

// turns keeps parallel steps from writing one file at the same time, which would lose rows.
type turns struct {
	byPath map[string]*sync.Mutex
	byWork map[*job.Work][]*sync.Mutex
}

// add takes the paths in order, so that two steps cannot wait for each other.
func (t *turns) add(work *job.Work, paths []string) {
	if t.byPath == nil {
		t.byPath, t.byWork = map[string]*sync.Mutex{}, map[*job.Work][]*sync.Mutex{}
	}
	for _, path := range paths {
		if t.byPath[path] == nil {
			t.byPath[path] = new(sync.Mutex)
		}
		t.byWork[work] = append(t.byWork[work], t.byPath[path])
	}
}

// take waits until no other step writes one of this one's files.
func (t *turns) take(work *job.Work) (release func()) {
	for _, turn := range t.byWork[work] {
		turn.Lock()
	}
	return func() {
		for _, turn := range t.byWork[work] {
			turn.Unlock()
		}
	}
}
