package engine

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"runnel/internal/bell"
	"runnel/internal/journal"
	"runnel/internal/store"
	"runnel/sources"
)

// inlet is the source and journal of a stream that some rule reads.
type inlet struct {
	// name is the stream's, and then the rule's if it is for one alone.
	name, stream string
	// label is what users call the stream.
	label   string
	isTable bool
	// once is Options.Once.
	once    bool
	journal *journal.Journal
	// workers is replaced and never changed, since the source's goroutine reads it for each batch.
	workers atomic.Pointer[[]*worker]
	// followers are rung for each batch too, and replaced in the same way.
	followers atomic.Pointer[[]bell.Bell]
	// floor is the batch up to which no rule needs the journal. The engine's change guards it.
	floor uint64
	// floorDue is when it is next worth raising, and is guarded likewise.
	floorDue time.Time
	ended    atomic.Bool

	// refusal is why the journal took no batch at the last try, and damage the last thing that it has reported.
	refusal, damage atomic.Pointer[error]

	// The engine's mu guards these. The source starts once the first change is in effect.
	feed   *feed
	source sources.Source
	resume bool
}

func (in *inlet) readers() []*worker { return *in.workers.Load() }

// readOnlyBy needs the engine's change.
func (in *inlet) readOnlyBy(among func(*runner) bool) bool {
	for _, w := range in.readers() {
		for r := range w.runners {
			if !among(r) {
				return false
			}
		}
	}
	return true
}

func (in *inlet) ring() {
	for _, w := range in.readers() {
		w.wake.Ring()
	}
	for _, follower := range *in.followers.Load() {
		follower.Ring()
	}
}

// Sync implements sources.Receiver.
func (in *inlet) Sync() error { return in.journal.Sync() }

// Append implements sources.Receiver.
func (in *inlet) Append(batch *journal.Batch) error {
	err := in.journal.Append(batch)
	if err != nil {
		in.refusal.Store(new(err))
	} else if in.refusal.Load() != nil {
		in.refusal.Store(nil)
	}
	return err
}

// Tail implements sources.Receiver.
func (in *inlet) Tail(visit func(*journal.Message)) { in.journal.Tail(sources.TailLength, visit) }

// Unhurried implements sources.Receiver. A rule on two streams would see a wait as a change of their order.
func (in *inlet) Unhurried() bool {
	return !slices.ContainsFunc(in.readers(), func(w *worker) bool { return len(w.inlets) > 1 || w.awaited.Load() > 0 })
}

// needless returns the batch up to which neither a rule nor the source has use for the journal.
func (in *inlet) needless() uint64 {
	if in.journal.Promising() {
		return min(in.floor, in.journal.TailStart(sources.TailLength))
	}
	return in.floor
}

// troubles says what is wrong with the journal. The caller holds the worker's mutex.
func (in *inlet) troubles(w *worker) (troubles []string) {
	if damage := in.damage.Load(); damage != nil {
		troubles = append(troubles, fmt.Sprintf("the journal of stream %s: %v", in.label, *damage))
	}
	refusal := in.refusal.Load()
	switch {
	case refusal == nil:
		return troubles
	case !errors.Is(*refusal, journal.ErrFull):
		return append(troubles, fmt.Sprintf("stream %s is not being read, since its journal cannot be written: %v", in.label, *refusal))
	}
	trouble := "stream " + in.label + " is not being read, since its journal has reached journal.maxSize"
	// A runner that is held up is due again within a second, and so near the top.
	if i := slices.IndexFunc(w.agenda, func(r *runner) bool { return r.blocked != nil }); i >= 0 {
		trouble += " with messages for rule " + w.agenda[i].id
	}
	return append(troubles, trouble)
}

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
	in := &inlet{name: name, stream: f.stream.Name, label: f.stream.Label(), isTable: f.stream.IsTable, once: e.options.Once, feed: f, floor: e.storedFloor(name)}
	in.workers.Store(new([]*worker))
	in.followers.Store(new([]bell.Bell))
	maxSize := e.options.JournalSize
	if modelIn(name) != "" {
		maxSize, in.resume = math.MaxInt64, true // modelJournal holds it to the limit
	}
	var err error
	in.journal, err = journal.Open(e.journalDir(name), journal.Options{
		Files: e.options.Files, Home: e.options.Dir, MaxSize: maxSize, SegmentSize: min(8<<20, e.options.JournalSize/8),
		SyncAlways: e.options.SyncAlways, Sequence: &e.sequence,
		Report: func(err error) {
			e.warn("journal", err)
			in.damage.Store(&err)
		},
		Appended: in.ring,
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
	for i, input := range r.inputs {
		in, err := e.inletFor(r.inletNames[i], feeds[input.Stream.Name])
		if err != nil {
			return nil, err
		}
		in.resume = in.resume || r.replay
		inlets, names = append(inlets, in), append(names, in.name)
	}
	key := strings.Join(names, " ")
	if r.feeder != nil {
		key += "\n" + r.id // so that no other waits for its tables
	}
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
	for name, f := range feeds {
		if f.fills() {
			in, err := e.inletFor(name, f)
			e.warn("opening table "+name, err)
			in.resume = true
		}
	}
	for name, in := range e.inlets {
		if in.source != nil && e.models[modelIn(name)] != nil {
			continue
		}
		running, wanted := in.source, feeds[in.stream]
		current := cmp.Or(wanted, in.feed)
		if len(in.readers()) == 0 && (len(*in.followers.Load()) == 0 && !current.fills() || e.streams[in.stream] == nil && current.stream.Inline == nil || current.start == nil) {
			delete(e.inlets, name)
			retired = append(retired, func() {
				if running != nil {
					running.Stop()
				}
				e.warn("journal", errors.Join(in.journal.Close(math.MaxUint64), os.RemoveAll(e.journalDir(name))))
			})
			continue
		}
		if wanted == nil || wanted.start == nil {
			continue
		}
		if running == nil || wanted.signature != in.feed.signature {
			if e.startSource(in, wanted); running != nil {
				retired = append(retired, running.Stop)
			}
		}
		in.feed, relied = wanted, append(relied, in.source)
	}
	return retired, relied
}

// startSource leaves the source before it running, so that the new one can take over without a gap.
func (e *Engine) startSource(in *inlet, wanted *feed) {
	resume := in.source == nil && in.resume
	if in.source != nil && in.feed.kind.Positioned {
		in.source.Suspend()
	} else if in.source == nil && !resume {
		in.floor = max(in.floor, in.journal.Last()) // what a crash left there is for no rule
	}
	in.ended.Store(false)
	in.feed = wanted
	in.source = wanted.start(e.newReceiver(in), resume)
}
