package file

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"runnel/internal/rowfile"
)

// recognize gives a file the record whose text it has, or else a new one, and reads on from there.
func (r *reading) recognize(e *entry, open []*record, l *listing, file rowfile.File, options rowfile.Options) (*rowfile.Reader, error) {
	likely := candidates(e, open)
	if e.record != nil {
		likely = []*record{e.record}
	} else if r.mode == following && r.mayBeCopy(e) && r.awaits(e.stamp) {
		return nil, errLater
	}
	for _, known := range likely {
		rows, err := r.resume(known, e, file, options)
		if !errors.Is(err, rowfile.ErrOtherText) {
			r.take(known, e)
			return rows, err
		}
		// It may yet get there: a copy is being made, or the file action writes its rows again after a crash.
		if r.mode == following && errors.Is(err, rowfile.ErrShorterText) && file.CouldReach(options, known.First) && r.awaits(known.Stamp) {
			return nil, errLater
		}
	}
	if e.record != nil {
		r.forget(e.record)
		e.record = nil
	}
	if e.stray {
		return nil, nil // the inode has been used again
	}
	replaced := len(likely) > 0
	if replaced && e.isRewritten() || r.mode == following && (seeks(e, open) || !e.isRolled() && l.isStale(e, replaced)) {
		return nil, errLater
	}
	r.take(r.newRecord(), e)
	return file.Resume(options, rowfile.Place{}, &e.record.form)
}

func (r *reading) resume(known *record, e *entry, file rowfile.File, options rowfile.Options) (*rowfile.Reader, error) {
	place := known.Place
	if known.Stamp.Inode != e.Inode || known.Stamp != e.stamp && e.Size <= known.Stamp.Size {
		place.Seam = rowfile.Seam{} // it has not just grown, so all of it is compared
	}
	rows, err := file.Resume(options, place, &known.form)
	if errors.Is(err, rowfile.ErrOtherText) && place.Seam != (rowfile.Seam{}) {
		place.Seam = rowfile.Seam{}
		rows, err = file.Resume(options, place, &known.form)
	}
	if errors.Is(err, rowfile.ErrOtherText) {
		return nil, err
	}
	if known.Stamp.Inode == e.Inode && e.Size > known.Stamp.Size {
		r.rest += time.Duration(place.Offset-place.Seam.Offset) * pausePerByte
	}
	known.Place = place
	return rows, err
}

// seeks has a new file wait two looks for an unfinished one of its series, which a rename may have hidden from the listing.
func seeks(e *entry, open []*record) (waits bool) {
	folder, name := filepath.Split(withoutPacking(e.series))
	for _, known := range open {
		if !known.claimed && !known.Done && known.sought < 2 && filepath.Dir(known.Path) == filepath.Clean(folder) {
			if current, _ := unroll(filepath.Base(known.Path)); current == name {
				known.sought, waits = known.sought+1, true
			}
		}
	}
	return waits
}

// isRewritten reports whether a file has changed by more than growing while it was compared.
func (e *entry) isRewritten() bool {
	now, _ := newEntry(e.path)
	return now == nil || now.Inode != e.Inode || now.Size < e.Size
}

// mayBeCopy reports whether a new file may be what logrotate or gzip makes before it empties or deletes the original.
func (r *reading) mayBeCopy(e *entry) bool {
	if !e.isRolled() && e.path == withoutPacking(e.path) {
		return false
	}
	hasOriginal := false
	for _, known := range r.records {
		if known.Stamp.Inode == e.Inode && known.Path == e.path {
			return false
		}
		if !hasOriginal && known.Path != e.path && known.Place.Offset > 0 && strings.HasPrefix(e.path, known.Path) {
			original, _ := newEntry(known.Path)
			hasOriginal = known.claimed || original != nil && original.Inode == known.Stamp.Inode && original.Size >= known.Stamp.Size
		}
	}
	return hasOriginal
}

// awaits is true for settleTime from when it is first asked about a file.
func (r *reading) awaits(file stamp) bool {
	if _, asked := r.awaited[file]; !asked {
		r.awaited[file] = time.Now()
	}
	return time.Since(r.awaited[file]) < time.Duration(r.SettleTime)
}

// candidates returns the records whose text a file may have, the likeliest first.
func candidates(e *entry, open []*record) (likely []*record) {
	var related []*record
	for _, known := range open {
		switch {
		case known.claimed || known.key == "":
		case known.Stamp.Inode == e.Inode && known.Place.Offset > 0:
			likely = append(likely, known)
		case e.stray:
		case known.Path == e.path || known.Stamp.Inode == e.Inode || known.Place.Offset > 0 && isCopyOf(e.path, known.Path):
			related = append(related, known)
		}
	}
	slices.SortStableFunc(related, func(a, b *record) int { return cmp.Compare(b.Place.Offset, a.Place.Offset) })
	return append(likely, related...)
}

// isCopyOf reports whether a name is one that rolling or packing could have made of another.
func isCopyOf(path, original string) bool {
	folder, name := filepath.Split(path)
	originalFolder, originalName := filepath.Split(original)
	if folder != originalFolder || name == originalName || !strings.HasPrefix(name, stemOf(originalName)) {
		return false
	}
	current, generation := unroll(name)
	originalCurrent, originalGeneration := unroll(originalName)
	wasCurrent := originalCurrent == withoutPacking(originalName)
	return withoutPacking(name) == withoutPacking(originalName) || current == originalCurrent && (wasCurrent || generation > originalGeneration)
}
