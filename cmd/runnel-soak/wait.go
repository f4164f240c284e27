package main

import (
	"context"
	"time"

	"runnel/internal/child"
)

// awaitCount waits until a count reaches its goal, and reports false if it stalls before that.
func awaitCount(ctx context.Context, count func() int, goal int) (reached bool, err error) {
	for last, since := 0, time.Now(); err == nil && time.Since(since) < child.Patience; err = child.Sleep(ctx, 2*time.Millisecond) {
		if now := count(); now >= goal {
			return true, nil
		} else if now > last {
			last, since = now, time.Now()
		}
	}
	return false, err
}
