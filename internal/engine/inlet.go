package engine

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"runnel/internal/journal"
	"runnel/internal/store"
	"runnel/sources"
)

// inlet is the source and journal of a stream that some rule reads.
type inlet struct {
	name    string
	journal *journal.Journal
	// workers is replaced and never changed, since the source's goroutine reads it for each batch.
	workers atomic.Pointer[[]*worker]
	// floor is the batch up to which no rule needs the journal. The engine's change guards it.
	floor uint64

	// The engine's mu guards these. The source starts once the first change is in effect.
	feed   *feed
	source sources.Source
	resume bool
}

func (in *inlet) readers() []*worker { return *in.workers.Load() }

func (e *Engine) storedFloor(stream string) uint64 {
	stored, err := e.options.Store.Get(store.Floors, stream)
	if e.warn("reading a checkpoint", err); len(stored) != 8 {
		return 0
	}
	return binary.BigEndian.Uint64(stored)
}

func (e *Engine) inletFor(name string, f *feed) (*inlet, error) {
	if in := e.inlets[name]; in != nil {
		return in, nil
	}
	in := &inlet{name: name, feed: f, floor: e.storedFloor(name)}
	in.workers.Store(new([]*worker))
	var err error
	in.journal, err = journal.Open(e.journalDir(name), journal.Options{
		MaxSize: e.options.JournalSize, SyncAlways: e.options.SyncAlways, Sequence: &e.sequence,
		Report: func(err error) { e.warn("journal", err) },
		Appended: func() {
			for _, w := range in.readers() {
				w.wake.Ring()
			}
		},
	})
	if err == nil {
		e.inlets[name] = in
	}
	return in, err
}

// workerFor returns the worker of all rules that read just the streams that this one does.
func (e *Engine) workerFor(r *runner, feeds map[string]*feed) (*worker, error) {
	var inlets []*inlet
	var names []string
	for _, input := range r.inputs {
		in, err := e.inletFor(input.Stream.Name, feeds[input.Stream.Name])
		if err != nil {
			return nil, err
		}
		in.resume = in.resume || r.replay
		inlets, names = append(inlets, in), append(names, in.name)
	}
	key := strings.Join(names, " ")
	if e.workers[key] == nil {
		e.workers[key] = startWorker(e, inlets)
		for _, in := range inlets {
			in.workers.Store(new(append(slices.Clone(in.readers()), e.workers[key])))
		}
	}
	return e.workers[key], nil
}

// adjustInlets retires the workers and inlets that nobody needs, and starts each source that is new or has changed.
// It returns what is left to release, which can take a moment, and the sources of the feeds.
func (e *Engine) adjustInlets(feeds map[string]*feed) (retired []func(), relied []sources.Source) {
	maps.DeleteFunc(e.workers, func(_ string, w *worker) bool {
		if len(w.runners) > 0 {
			return false
		}
		for _, in := range w.inlets {
			in.workers.Store(new(slices.DeleteFunc(slices.Clone(in.readers()), func(other *worker) bool { return other == w })))
		}
		retired = append(retired, w.stop)
		return true
	})
	for name, in := range e.inlets {
		running, wanted := in.source, feeds[name]
		if len(in.readers()) == 0 {
			delete(e.inlets, name)
			retired = append(retired, func() {
				if running != nil {
					running.Stop()
				}
				e.warn("journal", in.journal.Close(math.MaxUint64))
			})
			continue
		}
		if wanted == nil {
			continue
		}
		if running == nil || wanted.signature != in.feed.signature {
			// The new source starts first, so that it can take over without a gap.
			if in.source = wanted.start(in.journal, running == nil && in.resume); running != nil {
				retired = append(retired, running.Stop)
			}
		}
		in.feed, relied = wanted, append(relied, in.source)
	}
	return retired, relied
}
