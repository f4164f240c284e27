package file

import (
	"os"
	"time"

	"runnel/internal/clock"
)

// remembered is how many rolled files an action without limits keeps in its ledger, to list them.
const remembered = 200

// retention lists the rolled files that may have to be deleted, the oldest first.
type retention struct {
	files []*storedFile
	names map[string]bool
	size  int64
}

func (k *sink) retain(f *storedFile) {
	r := &k.rolled
	if f.RolledTo == "" || f.Shared || r.names[f.RolledTo] {
		return
	}
	if r.names == nil {
		r.names = map[string]bool{}
	}
	r.files = append(r.files, &storedFile{Created: f.Created, Length: f.Length, RolledTo: f.RolledTo, Rolled: f.Rolled})
	r.names[f.RolledTo], r.size = true, r.size+f.Length
	if len(r.files) > remembered && k.MaxFiles == 0 && k.MaxAge == 0 && k.MaxTotalSize == 0 {
		r.forgetOldest()
	}
}

func (r *retention) forgetOldest() {
	oldest := r.files[0]
	delete(r.names, oldest.RolledTo)
	r.files, r.size = r.files[1:], r.size-oldest.Length
}

// prune deletes the rolled files that are past a limit, and returns when the next one will be too old.
func (k *sink) prune(now time.Time) (due time.Time) {
	r := &k.rolled
	for len(r.files) > 0 {
		oldest := r.files[0]
		if !clock.IsSet(time.UnixMilli(oldest.Rolled)) && clock.IsSet(now) {
			oldest.Rolled = now.UnixMilli() // its age is not known, and is not decades
		}
		if k.MaxAge > 0 {
			due = time.UnixMilli(oldest.Rolled).Add(time.Duration(k.MaxAge))
		}
		tooMany := k.MaxFiles > 0 && uint64(len(r.files)) > uint64(k.MaxFiles)
		tooLarge := k.MaxTotalSize > 0 && r.size > int64(k.MaxTotalSize)
		if tooOld := k.MaxAge > 0 && !due.After(now); !tooMany && !tooLarge && !tooOld {
			return due
		}
		// A file of another length is no longer what we wrote.
		if info, err := os.Lstat(oldest.RolledTo); err == nil && info.Mode().IsRegular() && info.Size() == oldest.Length {
			if err := k.paths.roots.Remove(oldest.RolledTo); err != nil {
				k.notice("an old file could not be deleted: %v", err)
			}
		}
		r.forgetOldest()
	}
	return time.Time{}
}
