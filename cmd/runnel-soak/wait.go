package main

import (
	"context"
	"time"
)

// patience is how long something may make no progress. The daemon's longest back-off is 5 s.
const patience = 30 * time.Second

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// awaitCount waits until a count reaches its goal, and reports false if it stalls before that.
func awaitCount(ctx context.Context, count func() int, goal int) (reached bool, err error) {
	for last, since := 0, time.Now(); err == nil && time.Since(since) < patience; err = sleep(ctx, 2*time.Millisecond) {
		if now := count(); now >= goal {
			return true, nil
		} else if now > last {
			last, since = now, time.Now()
		}
	}
	return false, err
}
