package file

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"runnel/internal/rowfile"
)

// begunKey is the position that has the pattern whose earlier rolls have been passed over. Every other key is a record's number.
const begunKey = "begun"

// record is what is known of some text, whichever file has it now.
type record struct {
	stored
	key string
	// saved is what the journal has, or is about to.
	saved stored

	// claimed says that a file of this look has the text, and missed counts the looks in a row at which none had.
	claimed bool
	missed  int
	// sought counts the looks for which it has held up its series.
	sought int
	form   rowfile.Form
	// tried is the file when it was last read as far as it could be, and problem is what stopped that short.
	tried   stamp
	problem error
	// changed is when the file was first seen with its stamp.
	changed time.Time
}

// stored is a record's position.
type stored struct {
	Pattern string        `json:"pattern"`
	Path    string        `json:"path"`
	Stamp   stamp         `json:"stamp"`
	Place   rowfile.Place `json:"place"`
	// First is the end of the first row.
	First rowfile.Point `json:"first"`
	// Done says that the file with this stamp was complete, and has been read to its end.
	Done bool `json:"done,omitempty"`
	// History says that it was rolled before the first look, so it is read only to know it again.
	History bool `json:"history,omitempty"`
	// Faulty says that some line could not be read.
	Faulty bool `json:"faulty,omitempty"`
}

func (r *reading) restore() error {
	positions, err := r.Positions()
	if err != nil || r.stream.IsTable {
		return err
	}
	r.begun = string(positions[begunKey]) == r.pattern
	delete(positions, begunKey)
	for key, position := range positions {
		known := &record{key: key, changed: time.Now()}
		number, err := strconv.ParseUint(key, 10, 64)
		if err != nil || json.Unmarshal(position, &known.stored) != nil {
			continue // the stream had a source of another type
		}
		known.saved, r.lastKey, r.records = known.stored, max(r.lastKey, number), append(r.records, known)
	}
	slices.SortFunc(r.records, func(a, b *record) int { return strings.Compare(a.Path, b.Path) })
	return nil
}

func (r *reading) newRecord() *record {
	r.lastKey++
	r.records = append(r.records, &record{key: fmt.Sprint(r.lastKey)})
	return r.records[len(r.records)-1]
}

// save adds a record to the batch, if it has changed.
func (r *reading) save(known *record) {
	if known.stored != known.saved {
		position, _ := json.Marshal(known.stored) // it is numbers and text
		r.batch.SetPosition(known.key, position)
		known.saved = known.stored
	}
}

func (r *reading) forget(known *record) {
	if known.saved != (stored{}) {
		r.batch.SetPosition(known.key, nil)
	}
	*known = record{}
}

// take gives a record to a file.
func (r *reading) take(known *record, e *entry) {
	if known.Stamp != e.stamp {
		known.Done, known.changed = false, time.Now()
	}
	known.Pattern, known.Path, known.Stamp, known.claimed, known.sought, e.record = r.pattern, e.path, e.stamp, true, 0, known
}

// claimUnchanged gives the files that have at most been renamed their records, and returns the other records.
func (r *reading) claimUnchanged(l *listing) (open []*record) {
	r.records = slices.DeleteFunc(r.records, func(known *record) bool { return known.key == "" })
	byStamp := make(map[stamp]*record, len(r.records))
	for _, known := range r.records {
		known.claimed, byStamp[known.Stamp] = false, known
	}
	// A link is a second name for a file, which is read once.
	seen := make(map[stamp]bool, len(l.entries))
	l.entries = slices.DeleteFunc(l.entries, func(e *entry) bool {
		again := seen[e.stamp]
		seen[e.stamp] = true
		return again
	})
	for _, e := range l.entries {
		if known := byStamp[e.stamp]; known != nil {
			r.take(known, e)
		}
	}
	return slices.DeleteFunc(slices.Clone(r.records), func(known *record) bool { return known.claimed })
}

// begin sets aside the files that were rolled before the first look, and are not themselves asked for.
func (r *reading) begin(l *listing, open []*record) {
	for _, e := range l.entries {
		if e.extra && e.record == nil && len(candidates(e, open)) == 0 {
			r.take(r.newRecord(), e)
			e.record.History = true
			r.save(e.record)
		}
	}
	r.begun = true
	r.batch.SetPosition(begunKey, []byte(r.pattern))
}

// addStrays finds the files that have been renamed within their folders to what the pattern does not match.
func (r *reading) addStrays(l *listing) {
	listed, absent := map[uint64]bool{}, map[uint64]*record{}
	for _, e := range l.entries {
		listed[e.Inode] = true
	}
	add := func(path string) {
		if e, _ := newEntry(path); e != nil && absent[e.Inode] != nil {
			e.series = "" // it is older than what has taken its name
			e.extra, e.stray, l.entries = true, true, append(l.entries, e)
			delete(absent, e.Inode)
		}
	}
	for _, known := range r.records {
		if known.Pattern == r.pattern && known.Place.Offset > 0 && !listed[known.Stamp.Inode] && known.missed == 0 {
			absent[known.Stamp.Inode] = known
			add(known.Path)
		}
	}
	for path := range l.paths {
		if len(absent) > 0 {
			add(path)
		}
	}
}

// forgetMissing waits for a second look, since a file that is being renamed can slip through one.
func (r *reading) forgetMissing() {
	for _, known := range r.records {
		if known.claimed {
			known.missed = 0
		} else if known.missed++; known.missed > 2 {
			r.forget(known)
		}
	}
}
