package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"runnel/internal/bell"
	"runnel/internal/health"
	"runnel/internal/journal"
	"runnel/internal/tables"
	"runnel/sources"
	"runnel/sql"
)

// Follow passes on copies of a stream's batches, from now until it or the context ends. It subscribes if no rule has.
// No journal waits for it, so one that falls behind misses some.
func (e *Engine) Follow(ctx context.Context, stream *sql.Stream, take func(*journal.Batch)) error {
	if start, err := e.previewer(stream); start != nil {
		return readThrough(ctx, start, take)
	} else if err != nil {
		return err
	}
	wake := bell.New()
	var in *inlet
	var from uint64
	err := e.apply(func(d *draft) (err error) {
		if stream.Inline == nil && d.Stream(stream.Name) != stream {
			return fmt.Errorf("stream %s has been changed or deleted", stream.Name)
		}
		f, err := d.feedOf(stream)
		if err != nil {
			return err
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		if in, err = e.inletFor(stream.Name, f); err == nil {
			from = in.journal.Last()
			in.followers.Store(new(append(slices.Clone(*in.followers.Load()), wake)))
		}
		return err
	})
	if in == nil {
		return err
	}
	defer e.unfollow(in, wake)
	reader := in.journal.NewReader(from)
	defer reader.Close()
	for err == nil && ctx.Err() == nil {
		var batch *journal.Batch
		if batch, err = reader.Next(); batch != nil {
			take(batch.Clone())
			// Without a rule there is no checkpoint to trim the journal.
			if len(in.readers()) == 0 {
				e.checkpoints.request(in.journal.Size() > e.options.JournalSize/4)
			}
			continue
		}
		select {
		case <-wake:
		case <-ctx.Done():
		}
	}
	return err
}

// previewer returns nil unless a stream needs a source of its own, so that no rule misses what that reads.
func (e *Engine) previewer(stream *sql.Stream) (sources.Starter, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	f, err := e.newDraft().feedOf(stream)
	if err != nil || !f.kind.Rereadable && f.kind.Preview == nil {
		return nil, err
	}
	asTable := *stream
	asTable.IsTable, asTable.Options.Type = f.kind.Rereadable, f.kind.Name // such a one is read from its start, and left as it is
	start, err := f.kind.Check(&asTable, f.kind.Preview.Over(f.settings))
	if err != nil {
		return nil, err
	}
	return start, nil
}

// readThrough fails if the source does, since nothing else would show why no rows come.
func readThrough(ctx context.Context, start sources.Starter, take func(*journal.Batch)) error {
	ctx, end := context.WithCancel(ctx)
	defer end()
	source := start(tables.Reading{Take: take, Ended: end}, false)
	defer source.Stop()
	for sources.Wait(ctx, time.After(drainCheck)) {
		if link := source.Status(); link.State == health.Disconnected {
			return errors.New(link.Problem)
		}
	}
	return nil
}

func (e *Engine) unfollow(in *inlet, wake bell.Bell) {
	_, _ = e.commit(func(*draft) error { // it fails only if the engine has closed
		in.followers.Store(new(slices.DeleteFunc(slices.Clone(*in.followers.Load()), func(other bell.Bell) bool { return other == wake })))
		return nil
	})
}
