package file

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"slices"
)

// After a kill the ledger is true to its last line. After a power cut only what a checkpoint has
// synced is, since files and ledger each lose their own tail. So what came later is undone: the
// files begun since are deleted, the one that was current is put back, and the replay writes the rest again.

// settled returns how many entries there were at the last checkpoint that the rule completed.
func (k *sink) settled(entries []entry) int {
	for i, e := range slices.Backward(entries) {
		if e.Checkpoint != nil && *e.Checkpoint <= k.env.After {
			return i + 1
		}
	}
	return 0
}

// history is a series' last durable entry, and the places of those after it.
type history struct {
	durable entry
	later   []int
}

// rollBack returns the entries that still hold.
func (k *sink) rollBack(entries []entry) ([]entry, error) {
	histories, settled := map[string]*history{}, k.settled(entries)
	for i, e := range entries {
		h := cmp.Or(histories[e.Key], new(history))
		if histories[e.Key] = h; i < settled || e.Durable {
			h.durable, h.later = e, nil
		} else {
			h.later = append(h.later, i)
		}
	}
	delete(histories, "")
	undone := map[int]bool{}
	for _, h := range histories {
		var later []entry
		for _, i := range h.later {
			later = append(later, entries[i])
			k.needsSync(entries[i].File) // a killed process may have left it in the cache
		}
		if !k.env.PowerLost && (later == nil || !isCutShort(later[len(later)-1].File)) {
			k.needsSync(h.durable.File)
			continue
		}
		if err := k.undo(h.durable, later); err != nil {
			return nil, err
		}
		for _, i := range h.later {
			undone[i] = true
		}
	}
	if k.ledger.unsynced = k.ledger.size > 0; len(undone) == 0 {
		return entries, nil
	}
	// Timestamps must go on rising.
	kept := []entry{{File: &storedFile{Created: k.stamp}}}
	for i, e := range entries {
		if !undone[i] && (i < settled || e.Checkpoint == nil) {
			kept = append(kept, e)
		}
	}
	if err := k.syncFiles(); err != nil {
		return nil, err
	}
	return kept, k.ledger.rewrite(kept)
}

func isCutShort(f *storedFile) bool {
	if f == nil || f.RolledTo != "" {
		return false
	}
	info, err := os.Lstat(f.Name)
	return err == nil && info.Size() < f.End
}

// rolledName returns the name that a file has once it is rolled, though the ledger may not have heard of that.
func rolledName(e entry) string {
	if e.File.RolledTo == "" && e.File.Name == e.Path {
		return stamped(e.Path, patternSuffix, e.File.Created)
	}
	return cmp.Or(e.File.RolledTo, e.File.Name)
}

func (k *sink) undo(durable entry, later []entry) (err error) {
	current, rolledTo, replaced := durable.File, "", false
	if current != nil && current.RolledTo == "" {
		rolledTo, current.Open = rolledName(durable), current.Open || len(later) > 0
	} else {
		current = nil
	}
	for _, e := range later {
		switch f := e.File; {
		case f == nil:
		case current != nil && f.Created == current.Created:
			rolledTo = rolledName(e)
		case current != nil && f.Name == current.Name:
			err, replaced = errors.Join(err, k.remove(rolledName(e))), true
		default:
			err = errors.Join(err, k.remove(rolledName(e)), k.remove(f.Name))
		}
	}
	if current == nil || rolledTo == current.Name {
		return err
	}
	wasRolled := endsAs(rolledTo, current)
	if replaced && (wasRolled || !endsAs(current.Name, current)) {
		err = errors.Join(err, k.remove(current.Name))
	}
	if _, missing := os.Lstat(current.Name); wasRolled && missing != nil {
		k.needsSync(current)
		err = errors.Join(err, k.paths.roots.Rename(rolledTo, current.Name))
	}
	return err
}

// endsAs reports whether the file with a name has the bytes that were last known of another.
func endsAs(name string, f *storedFile) bool {
	file, err := os.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	tail, err := readTail(file, f.End, len(f.Tail))
	return err == nil && bytes.Equal(tail, f.Tail)
}

func (k *sink) remove(name string) error {
	if _, outside := k.paths.roots.Resolve(name); outside != nil {
		return nil //nolint:nilerr // it is no longer ours to touch
	}
	k.needsSync(&storedFile{Name: name})
	if err := k.paths.roots.Remove(name); !isAbsent(err) {
		return err
	}
	return nil
}
