package engine

import (
	"sync/atomic"
	"time"

	"runnel/internal/bell"
)

// checkpointer takes a checkpoint some time after there has been work, so that an idle daemon writes nothing.
type checkpointer struct {
	requested         atomic.Bool
	wake, hurry       bell.Bell
	stopping, stopped chan struct{}
}

func newCheckpointer(e *Engine) *checkpointer {
	c := &checkpointer{wake: bell.New(), hurry: bell.New(), stopping: make(chan struct{}), stopped: make(chan struct{})}
	go c.run(e)
	return c
}

// request asks for a checkpoint after the interval or, if urgent, now. It is cheap enough for every batch.
func (c *checkpointer) request(urgent bool) {
	if !c.requested.Load() && !c.requested.Swap(true) {
		c.wake.Ring()
	}
	if urgent {
		c.hurry.Ring()
	}
}

func (c *checkpointer) run(e *Engine) {
	defer close(c.stopped)
	for {
		select {
		case <-c.wake:
		case <-c.stopping:
			return
		}
		urgent := false
		select {
		case <-time.After(e.options.CheckpointInterval):
		case <-c.hurry:
			urgent = true
		case <-c.stopping:
			return
		}
		e.change.Lock()
		c.requested.Store(false)
		err := e.checkpoint(urgent)
		e.change.Unlock()
		if e.warn("taking a checkpoint", err); err != nil {
			c.request(false)
		}
	}
}

func (c *checkpointer) stop() {
	close(c.stopping)
	<-c.stopped
}
