package tables

import (
	"context"
	"math"
	"time"

	"runnel/internal/health"
	"runnel/internal/journal"
	"runnel/sources"
	"runnel/sql/value"
)

const (
	firstRetry, slowestRetry = 100 * time.Millisecond, 5 * time.Second
	lookupTimeout            = time.Minute
	// versionedCache is the most bytes that are kept from a table that tells when it changes.
	versionedCache = 512 << 10
)

type question struct {
	columns []string
	keys    [][]value.Value
}

// started makes the cache's times monotonic.
var started = time.Now()

func (t *table) prepare(seq uint64, now time.Time) {
	var room int64
	if cache := t.Lookup.Cache; cache.Enabled {
		room = min(int64(cache.Size), t.maxSize/2)
	} else if t.Lookup.Version != nil {
		before := t.version
		if t.version = t.Lookup.Version(); t.version == before {
			room = min(versionedCache, t.maxSize/16)
		}
	}
	for _, join := range t.input.Tables {
		join.Prepare(seq, now.Sub(started).Milliseconds(), room)
	}
}

// ask reports whether there was anything to ask for.
func (t *table) ask() bool {
	for i := 0; t.Lookup != nil && i < len(t.input.Tables); i++ {
		if keys := t.input.Tables[i].Wanted(); len(keys) > 0 {
			t.asking = i
			t.asked <- question{t.input.Tables[i].Columns, keys}
			return true
		}
	}
	return false
}

// takeAnswer reports whether no question is open.
func (t *table) takeAnswer(now time.Time) bool {
	if t.asking < 0 {
		return true
	}
	join, cache := t.input.Tables[t.asking], t.Lookup.Cache
	if !t.feed(join.Receive) {
		return false
	}
	found, missing := int64(math.MaxInt64), int64(math.MinInt64)
	if t.Lookup.Version != nil {
		missing = found
	} else if cache.Seconds > 0 {
		found = now.Sub(started).Milliseconds() + int64(cache.Seconds)*1000
	}
	if cache.MissingKeys {
		missing = found
	}
	join.Settle(found, missing)
	t.asking = -1
	return true
}

// checker is a Finder that can tell before the first message whether it will be able to search.
type checker interface {
	Check(ctx context.Context, columns []string) error
}

func (t *table) answerQuestions(ctx context.Context) {
	finder := t.Lookup.Open()
	defer finder.Close()
	if c, ok := finder.(checker); ok {
		for _, join := range t.input.Tables {
			t.insist(ctx, func(ctx context.Context) error { return c.Check(ctx, join.Columns) })
		}
	}
	if ctx.Err() == nil {
		t.Report(nil)
	}
	for ctx.Err() == nil {
		select {
		case q := <-t.asked:
			t.insist(ctx, func(ctx context.Context) error {
				answer, err := t.find(ctx, finder, q)
				if err == nil {
					t.deliver([]*journal.Batch{answer})
				}
				return err
			})
		case <-ctx.Done():
		}
	}
}

// insist repeats an attempt until it succeeds, and meanwhile shows why it fails.
func (t *table) insist(ctx context.Context, attempt func(context.Context) error) {
	health.Insist(ctx, firstRetry, slowestRetry, func() error {
		limited, cancel := context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
		err := attempt(limited)
		if err != nil {
			t.Report(err)
			t.arrived()
		}
		return err
	})
}

func (t *table) find(ctx context.Context, finder sources.Finder, q question) (*journal.Batch, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answer := new(journal.Batch)
	err := finder.Find(ctx, q.columns, q.keys, func(row []byte) {
		if int64(answer.Size()) > t.maxSize {
			cancel()
		} else {
			answer.Add(&journal.Message{Payload: row, Flags: journal.Unshaped})
		}
	})
	if int64(answer.Size()) > t.maxSize {
		err = t.tooLarge()
	}
	return answer, err
}
