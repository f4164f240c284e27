package pipes

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"runnel/internal/journal"
	"runnel/sql/value"
)

// Table has the latest row for each value of a column. The rows are its stream's positions, so they outlast a restart.
type Table struct {
	Name, Key string
	MaxSize   int64

	mu   sync.RWMutex
	rows map[string][]byte
	size int64
	// version is one of versions, and new after each change.
	version atomic.Uint64
}

// versions is shared, so that a table differs from the one that it replaces.
var versions atomic.Uint64

// Change is what a row does to a table.
type Change struct {
	Row     value.Value
	Deletes bool
	// KeyField, if it is set, has the key of the row to delete.
	KeyField string
	Arena    *value.Arena
}

// rowOverhead is about what a row costs beside its bytes.
const rowOverhead = 80

func (t *Table) prefix() string { return rowPrefix + t.Key + "\x00" }

// appendKey appends what follows the prefix. It is short, since the store limits its keys.
func appendKey(dst []byte, v value.Value, arena *value.Arena) []byte {
	key := v.AppendKey(dst, arena)
	if len(key)-len(dst) > sha256.Size {
		sum := sha256.Sum256(key[len(dst):])
		key = append(append(key[:len(dst)], sum[:]...), '#')
	}
	return key
}

// restore takes the stored rows, or those of the table that it replaces, which may be newer.
func (t *Table) restore(positions map[string][]byte, before *Table) {
	if before != nil {
		positions = before.rows
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.rows = map[string][]byte{}
	t.version.Store(versions.Add(1))
	for key, row := range positions {
		t.set(key, row)
	}
}

func (t *Table) set(key string, row []byte) {
	if !strings.HasPrefix(key, t.prefix()) {
		return
	}
	t.version.Store(versions.Add(1))
	if old, had := t.rows[key]; had {
		t.size -= int64(len(key) + len(old) + rowOverhead)
		delete(t.rows, key)
	}
	if len(row) > 0 {
		t.rows[key], t.size = row, t.size+int64(len(key)+len(row)+rowOverhead)
	}
}

func (t *Table) stage(batch *journal.Batch, row []byte, change *Change) error {
	column := t.Key
	if change.Deletes {
		column, row = cmp.Or(change.KeyField, t.Key), nil
	}
	given := change.Row.Member(column, change.Arena)
	if given.IsNull() {
		return fmt.Errorf("table %s needs its key %q, which is not in %v", t.Name, column, change.Row)
	}
	key := string(appendKey([]byte(t.prefix()), given, change.Arena))
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.size >= t.MaxSize && len(row) > len(t.rows[key]) {
		return errors.New("table " + t.Name + " has reached limits.stateSize")
	}
	batch.SetPosition(key, row)
	return nil
}

func (t *Table) apply(changes *journal.Batch) {
	t.mu.Lock()
	defer t.mu.Unlock()
	changes.Positions(func(key, row []byte) { t.set(string(key), bytes.Clone(row)) })
}

// Finder searches the table that a hub has under a name.
type Finder struct {
	Hub  *Hub
	Name string
}

func (f Finder) table() *Table {
	f.Hub.mu.Lock()
	defer f.Hub.mu.Unlock()
	if l := f.Hub.listeners[f.Name]; l != nil {
		return l.table
	}
	return nil
}

// Version is for sources.Lookup.
func (f Finder) Version() uint64 {
	if t := f.table(); t != nil {
		return t.version.Load()
	}
	return 0
}

// Find implements sources.Finder. It may pass on more rows than match, which the join sorts out.
func (f Finder) Find(_ context.Context, columns []string, keys [][]value.Value, found func(row []byte)) error {
	t := f.table()
	if t == nil {
		return errors.New("its rows have not been opened")
	}
	t.mu.RLock()
	defer t.mu.RUnlock()
	// A datetime also equals the text and the number that stand for it.
	i := slices.Index(columns, t.Key)
	if i < 0 || slices.ContainsFunc(keys, func(key []value.Value) bool { return key[i].Kind() == value.Time }) {
		for _, key := range slices.Sorted(maps.Keys(t.rows)) {
			found(t.rows[key])
		}
		return nil
	}
	arena, wanted := new(value.Arena), []byte(t.prefix())
	prefix, passed := len(wanted), make(map[*byte]bool, len(keys))
	for _, key := range keys {
		wanted = appendKey(wanted[:prefix], key[i], arena)
		if row := t.rows[string(wanted)]; row != nil && !passed[&row[0]] {
			passed[&row[0]] = true
			found(row)
		}
	}
	return nil
}

// Close implements sources.Finder.
func (Finder) Close() {}
