package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"runnel/internal/child"
)

// moment is when in a life of the daemon it is killed.
type moment int

const (
	atStart moment = iota
	atUpdate
	atCheckpoint
	atAnyTime
	moments
)

// checkpointInterval is the daemon's default.
const checkpointInterval = 10 * time.Second

// faults kills the daemon, and restarts the broker and the target.
type faults struct {
	*site
	random  *rand.Rand
	rules   []rule
	version int
	kills   [moments]int
}

func (f *faults) upTo(d time.Duration) time.Duration { return time.Duration(f.random.Int64N(int64(d))) }

// run returns the daemon's usage under traffic, before the faults and after the calm that follows them.
func (f *faults) run(ctx context.Context, o options) (first, last usage, err error) {
	if first, err = f.usageAfter(ctx, min(o.calm, 5*time.Second)); err != nil {
		return first, last, err
	}
	var steps []func(context.Context) error
	for range o.kills {
		steps = append(steps, f.killOnce)
	}
	for range o.restarts {
		steps = append(steps, f.bounceBroker, f.toggleTarget, f.toggleTarget)
	}
	f.random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return first, last, err
		}
	}
	last, err = f.usageAfter(ctx, o.calm)
	return first, last, err
}

func (f *faults) usageAfter(ctx context.Context, d time.Duration) (usage, error) {
	if err := child.Sleep(ctx, d); err != nil {
		return usage{}, err
	}
	return f.daemon.usage()
}

// bounceBroker lets the daemon get going first, and then reconnect, so that messages are in flight.
func (f *faults) bounceBroker(ctx context.Context) error {
	return cmp.Or(child.Sleep(ctx, time.Second), f.restartBroker(ctx, f.upTo(time.Second)), child.Sleep(ctx, f.upTo(2*time.Second)))
}

// toggleTarget leaves the target down over the kills that come before its next turn.
func (f *faults) toggleTarget(ctx context.Context) error {
	if f.target.cutOff == nil {
		return f.target.start(ctx)
	}
	err := child.Sleep(ctx, time.Second)
	f.target.stop()
	return err
}

func (f *faults) killOnce(ctx context.Context) (err error) {
	when, updated := atAnyTime, make(chan error, 1)
	switch dice := f.random.IntN(100); {
	case dice < 25:
		when, err = atStart, child.Sleep(ctx, f.upTo(80*time.Millisecond))
	case dice < 45:
		when, err = atUpdate, f.beginUpdate(ctx, updated)
	case dice < 48:
		when, err = atCheckpoint, child.Sleep(ctx, checkpointInterval+f.upTo(200*time.Millisecond))
	default:
		err = child.Sleep(ctx, f.upTo(1500*time.Millisecond))
	}
	if ended := f.daemon.Alive(); ended != nil && ctx.Err() == nil {
		return fmt.Errorf("%w: %w", errBroken, ended)
	} else if err != nil {
		return err
	}
	f.daemon.Kill()
	if f.kills[when]++; when == atUpdate {
		if err := <-updated; errors.Is(err, errRefused) {
			return err
		}
	}
	return f.daemon.Start()
}

// beginUpdate returns during the update of a rule, or just after it.
func (f *faults) beginUpdate(ctx context.Context, updated chan<- error) error {
	if err := cmp.Or(f.daemon.AwaitListening(ctx), child.Sleep(ctx, f.upTo(500*time.Millisecond))); err != nil {
		return err
	}
	f.version++
	r, version := f.rules[f.random.IntN(len(f.rules))], f.version
	if f.random.IntN(2) == 0 {
		updated <- r.put(ctx, &f.daemon, version)
	} else {
		go func() { updated <- r.put(ctx, &f.daemon, version) }()
	}
	return child.Sleep(ctx, f.upTo(20*time.Millisecond))
}
