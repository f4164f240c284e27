package engine

import (
	"context"
	"slices"

	"runnel/internal/bell"
	"runnel/internal/journal"
	"runnel/internal/tables"
	"runnel/sources"
)

// Follow passes on copies of a stream's batches, from now until the context ends. It subscribes if no rule has.
// No journal waits for it, so one that falls behind misses some.
func (e *Engine) Follow(ctx context.Context, stream string, take func(*journal.Batch)) error {
	if start, err := e.previewer(stream); start != nil || err != nil {
		if err == nil {
			defer start(tables.Reading{Take: take, Ended: func() {}}, false).Stop()
			<-ctx.Done()
		}
		return err
	}
	wake := bell.New()
	var in *inlet
	var from uint64
	err := e.apply(func(d *draft) (err error) {
		if d.Stream(stream) == nil {
			return notFound("stream", stream)
		}
		if err = d.checkFeed(stream); err != nil {
			return err
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		if in, err = e.inletFor(stream, d.feeds[stream]); err == nil {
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
func (e *Engine) previewer(name string) (sources.Starter, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	d := e.newDraft()
	if err := d.checkFeed(name); err != nil || d.feeds[name] == nil || !d.feeds[name].kind.Rereadable && d.feeds[name].kind.Preview == nil {
		return nil, err
	}
	f, asTable := d.feeds[name], *d.Stream(name)
	asTable.IsTable, asTable.Options.Type = f.kind.Rereadable, f.kind.Name // such a one is read from its start, and left as it is
	return f.kind.Check(&asTable, f.kind.Preview.Over(f.settings))
}

func (e *Engine) unfollow(in *inlet, wake bell.Bell) {
	_, _ = e.commit(func(*draft) error { // it fails only if the engine has closed
		in.followers.Store(new(slices.DeleteFunc(slices.Clone(*in.followers.Load()), func(other bell.Bell) bool { return other == wake })))
		return nil
	})
}
