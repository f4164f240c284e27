package tables

import (
	"cmp"
	"context"
	"slices"
	"time"

	"runnel/internal/journal"
	"runnel/operators"
	"runnel/sources"
)

// Reading is a Receiver that keeps nothing, for a source that reads all of its rows once.
type Reading struct {
	// Take gets a copy of each batch.
	Take  func(*journal.Batch)
	Ended func()
}

// Append implements sources.Receiver.
func (r Reading) Append(batch *journal.Batch) error {
	r.Take(batch.Clone())
	batch.Reset()
	return nil
}

// Tail implements sources.Receiver.
func (Reading) Tail(func(*journal.Message)) {}

// Unhurried implements sources.Receiver.
func (Reading) Unhurried() bool { return false }

// Positions implements sources.Receiver.
func (Reading) Positions() (map[string][]byte, error) { return map[string][]byte{}, nil }

// Sync implements sources.Receiver.
func (Reading) Sync() error { return nil }

// End implements sources.Receiver.
func (r Reading) End() { r.Ended() }

func (t *table) keepLoading(ctx context.Context) {
	const retryPause = time.Minute
	for {
		switch answer, err := t.load(ctx); {
		case ctx.Err() != nil:
			return
		case err != nil:
			t.Report(err)
		default:
			if t.deliver(answer); t.Interval == 0 {
				return
			}
		}
		if !sources.Wait(ctx, time.After(cmp.Or(t.Interval, retryPause))) {
			return
		}
	}
}

func (t *table) load(ctx context.Context) (answer []*journal.Batch, err error) {
	ctx, end := context.WithCancel(ctx)
	defer end()
	var size int64
	source := t.Start(Reading{Ended: end, Take: func(batch *journal.Batch) {
		if size += int64(batch.Size()); size <= t.maxSize {
			answer = append(answer, batch)
		} else {
			err = t.tooLarge()
			end()
		}
	}}, false)
	t.setSource(source)
	<-ctx.Done()
	t.setSource(nil)
	source.Stop()
	return answer, err
}

func (t *table) setSource(source sources.Source) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.source = source
}

// takeLoad reports whether the table is whole.
func (t *table) takeLoad() bool {
	joins := t.input.Tables
	if t.feed(func() {
		for _, join := range joins {
			join.Clear()
		}
	}) {
		if t.loaded = !slices.ContainsFunc(joins, func(join *operators.Table) bool { return join.Overflowed }); !t.loaded {
			t.Report(t.tooLarge())
		}
	}
	return t.loaded
}
