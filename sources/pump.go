package sources

import (
	"context"
	"time"

	"runnel/internal/health"
	"runnel/internal/journal"
)

// Pump is a Source that is one goroutine.
type Pump struct {
	// Nothing is missed by not waiting for a source that fetches its data.
	SettledAtOnce
	Receiver
	// Its Report shows in the status how an attempt to read went.
	health.Monitor

	cancel context.CancelFunc
	done   chan struct{}
}

// StartPump runs a function, which must return soon after its context ends.
func StartPump(to Receiver, run func(context.Context, *Pump)) *Pump {
	ctx, cancel := context.WithCancel(context.Background())
	p := &Pump{Receiver: to, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		run(ctx, p)
	}()
	return p
}

// Deliver appends a batch unless it is empty, waiting for as long as the journal refuses. It fails only if the context ends.
func (p *Pump) Deliver(ctx context.Context, batch *journal.Batch) error {
	const stallPause = 50 * time.Millisecond
	for batch.Size() > 0 && p.Append(batch) != nil { // the stream's status says why
		if !Wait(ctx, time.After(stallPause)) {
			return ctx.Err()
		}
	}
	return nil
}

// Wait reports false if the context ended first.
func Wait[T any](ctx context.Context, until <-chan T) bool {
	select {
	case <-until:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Suspend implements Source.
func (p *Pump) Suspend() { p.Stop() }

// Stop implements Source.
func (p *Pump) Stop() {
	p.cancel()
	<-p.done
}
