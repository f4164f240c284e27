package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
)

// Probe returns nil once the engine has shown that it makes progress: it can take a change, and each
// worker gets to the end of its batch. A rule that is held up, or a target that is down, is no fault of the engine.
func (e *Engine) Probe(ctx context.Context) error {
	e.probing.Lock()
	// A probe that is stuck is waited for again, so that they do not pile up.
	if e.probe == nil {
		e.probe = make(chan struct{})
		go e.runProbe()
	}
	done := e.probe
	e.probing.Unlock()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return errors.New("the engine is stuck, in a rule or on the disk")
	}
}

func (e *Engine) runProbe() {
	e.change.Lock()
	workers := slices.Collect(maps.Values(e.workers))
	e.change.Unlock()
	for _, w := range workers {
		w.mu.Lock()
		w.wake.Ring()
		w.mu.Unlock()
	}
	e.probing.Lock()
	defer e.probing.Unlock()
	close(e.probe)
	e.probe = nil
}
