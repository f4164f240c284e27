// Package engine keeps the streams and rules, and runs them.
//
// Every change is a draft (draft.go) that is checked, stored and put into
// effect as a whole (apply.go). A stream in use has an inlet, which is its
// source and journal. A worker goroutine feeds the journal's batches to the
// runners of the rules, and a checkpoint records how far they have got.
package engine

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"runnel/internal/assets"
	"runnel/internal/disk"
	"runnel/internal/store"
	"runnel/sinks"
	"runnel/sources"
	"runnel/sql"
)

// The folders that the engine keeps in the data folder.
const (
	JournalDir = "journal"
	ActionsDir = "actions"
)

// Options configure an engine.
type Options struct {
	Dir   string
	Store *store.Store
	Files disk.FS
	// Boot differs for each start of the machine.
	Boot    string
	Sources []sources.Type
	Sinks   []sinks.Type
	Log     *slog.Logger

	SQL                       sql.Limits
	JSONDepth, GraphOperators int
	StateSize, ValueSize      int64
	// Zone is where days begin.
	Zone               *time.Location
	JournalSize        int64
	SyncAlways         bool
	CheckpointInterval time.Duration
	// Pacer, if it is set, follows the changes.
	Pacer Pacer
	// Once says that no engine will take over from this one. No state is then saved, and a rule halts at the first row that it loses.
	Once bool
}

// Pacer is told of each change, one at a time. The first is the start.
type Pacer interface {
	// Planned tells how many of its rules have been planned.
	Planned(done, all int)
	// Ended follows also if it was refused.
	Ended()
}

// Engine is safe for concurrent use.
type Engine struct {
	options   Options
	metaNames map[string][]string
	assetHub  assets.Hub
	// sequence numbers the batches of all journals, which gives a rule on several streams one order.
	sequence    atomic.Uint64
	checkpoints *checkpointer
	// powerLost is set from a start after a power cut until every rule has a new checkpoint.
	powerLost atomic.Bool
	// sealed is set once the rules have finished at the end, and keeps out further updates of assets.
	sealed      atomic.Bool
	folderFault atomic.Pointer[error]
	// probe is closed when the Probe under way has passed.
	probing sync.Mutex
	probe   chan struct{}

	// change is held throughout a change or a checkpoint, and guards the fields up to mu.
	change  sync.Mutex
	closed  bool
	workers map[string]*worker
	// exclusive has the rule that writes to each Action.Exclusive, and failed the rules that should run but cannot.
	exclusive map[string]string
	failed    map[string]bool

	// mu lets readers in while a change is being prepared. Writing takes both.
	mu sync.RWMutex
	catalog
	inlets map[string]*inlet
}

// Open loads what is stored, and lets the rules that were running go on from their checkpoints.
func Open(options Options) (*Engine, error) {
	e := &Engine{
		options: options, workers: map[string]*worker{}, inlets: map[string]*inlet{},
		exclusive: map[string]string{}, failed: map[string]bool{}, metaNames: map[string][]string{},
	}
	for _, kind := range options.Sources {
		e.metaNames[kind.Name] = kind.MetaNames
	}
	e.sequence.Store(e.epochStart())
	if err := cmp.Or(e.load(), e.noteBoot()); err != nil {
		return nil, err
	}
	e.checkpoints = newCheckpointer(e)
	// After damage a folder without a definition may be all that is left of it.
	if options.Store.Damage == "" {
		e.sweep()
	}
	_, err := e.commit(func(d *draft) error {
		d.opening = true
		d.retryFailed()
		d.checkTables()
		d.forgetTemporary()
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

// epochStart lies between the batches of earlier runs and those of this one.
// An epoch has room for a million batches a second for twelve days on end, or a thousand for 34 years.
func (e *Engine) epochStart() uint64 { return e.options.Store.Epoch << 40 }

// bootKey holds the Boot in which the daemon was last at work, unless it then stopped with all of its output durable.
const bootKey = "boot"

func (e *Engine) bootWrite() store.Write {
	return store.Write{Bucket: store.Daemon, Key: bootKey, Value: []byte("boot " + e.options.Boot)}
}

func (e *Engine) noteBoot() error {
	last, err := e.options.Store.Get(store.Daemon, bootKey)
	if last != nil || err != nil {
		e.powerLost.Store(!bytes.Equal(last, e.bootWrite().Value))
		return err
	}
	return e.options.Store.Commit([]store.Write{e.bootWrite()})
}

// sweep removes the folders that a crash left in the middle of a deletion.
func (e *Engine) sweep() {
	e.removeStrays(filepath.Join(e.options.Dir, JournalDir), e.newDraft().defines)
	e.removeStrays(filepath.Join(e.options.Dir, ActionsDir), func(id string) bool { return e.rules[id] != nil })
	for id, r := range e.rules {
		e.removeUnusedActions(id, r)
	}
}

func (e *Engine) removeUnusedActions(id string, r *rule) {
	e.removeStrays(e.actionsDir(id), func(key string) bool { return slices.Contains(r.ActionKeys, key) || key == spillDir && !r.Finished })
}

func (e *Engine) removeStrays(dir string, wanted func(name string) bool) {
	entries, _ := os.ReadDir(dir) // it need not exist
	for _, entry := range entries {
		if !wanted(entry.Name()) {
			e.warn("cleaning up", os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
}

func (e *Engine) actionsDir(id string) string { return filepath.Join(e.options.Dir, ActionsDir, id) }

func (e *Engine) actionDir(id string, r *rule, action int) string {
	return filepath.Join(e.actionsDir(id), r.ActionKeys[action])
}

func (e *Engine) journalDir(stream string) string {
	return filepath.Join(e.options.Dir, JournalDir, stream)
}

func (e *Engine) warn(doing string, err error) {
	if err != nil {
		e.options.Log.Warn(doing, "error", err)
	}
}

// Close finishes what has been received and closes the actions. The brokers keep what comes after.
func (e *Engine) Close() error {
	e.checkpoints.stop()
	e.change.Lock()
	defer e.change.Unlock()
	e.closed = true
	concurrently(slices.Collect(maps.Values(e.inlets)), func(in *inlet) { in.source.Suspend() })
	var runners []*runner
	for _, w := range e.workers {
		runners = slices.AppendSeq(runners, maps.Keys(w.runners))
	}
	cut(runners, nil)
	e.mu.Lock() // waits for the updates under way
	e.sealed.Store(true)
	e.mu.Unlock()
	err := e.checkpoint(true)
	concurrently(runners, (*runner).close)
	for _, w := range e.workers {
		w.stop()
	}
	for _, in := range e.inlets {
		err = errors.Join(err, in.journal.Close(in.needless()))
	}
	for _, c := range e.connections {
		c.live.Close()
	}
	if err == nil && !slices.ContainsFunc(runners, func(r *runner) bool { return r.blocked != nil }) {
		err = e.options.Store.Commit([]store.Write{{Bucket: store.Daemon, Key: bootKey}})
	}
	if err != nil {
		return fmt.Errorf("the last checkpoint: %w", err)
	}
	return nil
}

// concurrently is for steps that each may wait a moment on the network.
func concurrently[T comparable](items []T, do func(T)) {
	const mostAtOnce = 256
	var group sync.WaitGroup
	slots := make(chan struct{}, mostAtOnce)
	for _, item := range items {
		slots <- struct{}{}
		group.Go(func() {
			do(item)
			<-slots
		})
	}
	group.Wait()
}
