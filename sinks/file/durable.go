package file

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"sync/atomic"

	"runnel/internal/disk"
)

// debt is the paths that a checkpoint has taken on to sync. It does so beside the sink's
// work and can fail, so until it is paid the sink must take them for unsynced.
type debt struct {
	// paths are sorted.
	paths []string
	paid  atomic.Bool
}

func (d *debt) owed() []string {
	if d == nil || d.paid.Load() {
		return nil
	}
	return d.paths
}

// needsSync adds a file, under each of its names, to what the next checkpoint syncs.
func (k *sink) needsSync(f *storedFile) {
	if f == nil || f.Name == "" {
		return
	}
	for _, path := range append(k.paths.roots.Folders(f.Name), f.Name, cmp.Or(f.RolledTo, f.Name)) {
		k.unsynced[path] = struct{}{}
	}
}

// allUnsynced returns the paths that are not known to be durable, with some more, sorted.
func (k *sink) allUnsynced(more ...string) []string {
	paths := slices.AppendSeq(slices.Concat(more, k.debt.owed()), maps.Keys(k.unsynced))
	slices.Sort(paths)
	return slices.Compact(paths)
}

// syncLater returns a function that makes all that has been written durable, and may run beside the sink.
func (k *sink) syncLater() func() error {
	d := &debt{paths: k.allUnsynced(k.ledger.takeUnsynced()...)}
	k.debt, k.unsynced = d, map[string]struct{}{}
	return func() error {
		err := disk.Sync(k.env.Files, d.paths...)
		d.paid.Store(err == nil)
		return err
	}
}

func (k *sink) syncFiles() error {
	err := disk.Sync(k.env.Files, k.allUnsynced()...)
	if err == nil {
		k.debt, k.unsynced = nil, map[string]struct{}{}
	}
	return err
}

// syncIfOwed syncs those of the paths that a checkpoint may not have come to yet.
func (k *sink) syncIfOwed(paths ...string) error {
	owed := k.debt.owed()
	return disk.Sync(k.env.Files, slices.DeleteFunc(paths, func(path string) bool {
		_, found := slices.BinarySearch(owed, path)
		return !found
	})...)
}

func (k *sink) syncLedger() error {
	if err := k.syncIfOwed(k.ledger.folders()...); err != nil {
		return err
	}
	err := disk.Sync(k.env.Files, k.ledger.takeUnsynced()...)
	if err != nil {
		k.ledger.unsynced, k.ledger.anchored = true, false
	}
	return err
}

// announce records that a file is about to be written to. If a power cut took that entry, nothing
// would undo the file and its rows would come twice. Messages that were never acknowledged are not worth the sync.
func (k *sink) announce(s *series) error {
	if s.File.Shared { // undoing it must never mean deleting it
		return k.recordDurably(s)
	}
	if err := k.record(s); err != nil || !k.env.Acknowledged() {
		return err
	}
	return k.syncLedger()
}

// recordDurably records a state that no rollback goes behind.
func (k *sink) recordDurably(s *series) error {
	k.needsSync(s.File)
	if err := errors.Join(k.env.SyncInput(), k.syncFiles()); err != nil {
		return err
	}
	durable := s.entry
	durable.Durable = true
	if err := k.ledger.add(durable); err != nil {
		return err
	}
	return k.syncLedger()
}
