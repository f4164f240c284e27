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
	if start, _, err := e.previewer(stream); start != nil {
		return readThrough(ctx, start, take)
	} else if err != nil {
		return err
	}
	f, err := e.newFollower(stream)
	if err != nil {
		return err
	}
	defer f.close()
	return f.read(ctx, func(batch *journal.Batch) { take(batch.Clone()) })
}

// follower reads a stream's journal, and keeps its source running.
type follower struct {
	engine *Engine
	inlet  *inlet
	reader *journal.Reader
	wake   bell.Bell
	// passed is the journal's count of messages, as far as it has read or skipped them.
	passed int64
}

func (e *Engine) newFollower(stream *sql.Stream) (*follower, error) {
	f := &follower{engine: e, wake: bell.New()}
	err := e.apply(func(d *draft) error {
		if stream.Inline == nil && d.Stream(stream.Name) != stream {
			return errChanged(stream)
		}
		feed, err := d.feedOf(stream)
		if err != nil {
			return err
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		in, err := e.inletFor(stream.Name, feed)
		if err == nil {
			f.inlet, f.reader = in, in.journal.NewReader(0)
			f.skip()
			in.followers.Store(new(append(slices.Clone(*in.followers.Load()), f.wake)))
		}
		return err
	})
	if err != nil && f.inlet != nil {
		f.close()
	}
	return f, err
}

func errChanged(stream *sql.Stream) error {
	return fmt.Errorf("%s %s has been changed or deleted", stream.Noun(), stream.Name)
}

// read lends each batch to take, until the context ends.
func (f *follower) read(ctx context.Context, take func(*journal.Batch)) error {
	for ctx.Err() == nil {
		batch, err := f.reader.Next()
		if err != nil {
			return err
		} else if batch == nil {
			sources.Wait(ctx, f.wake)
			continue
		}
		f.passed += int64(batch.Count)
		take(batch)
		// Without a rule there is no checkpoint to trim the journal.
		if len(f.inlet.readers()) == 0 {
			f.engine.checkpoints.request(f.inlet.journal.Size() > f.engine.options.JournalSize/4)
		}
	}
	return nil
}

// skip goes past the messages that wait, without reading them, and returns how many it has not seen.
func (f *follower) skip() int64 {
	before := f.passed
	f.passed = f.reader.Skip()
	return f.passed - before
}

func (f *follower) close() {
	f.reader.Close()
	_, _ = f.engine.commit(func(*draft) error { // it fails only if the engine has closed
		f.inlet.followers.Store(new(slices.DeleteFunc(slices.Clone(*f.inlet.followers.Load()), func(other bell.Bell) bool { return other == f.wake })))
		return nil
	})
}

// previewer returns nil unless a stream needs a source of its own, so that no rule misses what that reads.
func (e *Engine) previewer(stream *sql.Stream) (_ sources.Starter, canWait bool, err error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	f, err := e.newDraft().feedOf(stream)
	if err != nil || !f.kind.Rereadable && f.kind.Preview == nil {
		return nil, false, err
	}
	asTable := *stream
	asTable.IsTable, asTable.Options.Type = f.kind.Rereadable, f.kind.Name // such a one is read from its start, and left as it is
	start, err := f.kind.Check(&asTable, f.kind.Preview.Over(f.settings))
	if err != nil {
		return nil, false, err
	}
	return start, f.kind.Rereadable, nil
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
