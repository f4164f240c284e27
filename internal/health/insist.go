package health

import (
	"context"
	"time"
)

// Insist repeats an attempt until it succeeds or the context ends. The pause between two doubles from the first to the longest.
func Insist(ctx context.Context, first, longest time.Duration, attempt func() error) {
	for pause := first; ctx.Err() == nil && attempt() != nil; pause = min(2*pause, longest) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}
