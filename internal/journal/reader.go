package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
)

// Reader reads batches in order. It is for one goroutine.
type Reader struct {
	journal *Journal
	after   uint64
	segment *segment
	offset  int64
	file    segmentFile
	batch   Batch
	// passed counts the messages that it has gone by in its segment.
	passed int64
	report func(error)
}

// NewReader returns a reader of the batches after seq.
func (j *Journal) NewReader(seq uint64) *Reader {
	return &Reader{journal: j, after: seq, report: j.Report}
}

// quietReader is for a second look, at which damage is no news.
func (j *Journal) quietReader(seq uint64) *Reader {
	return &Reader{journal: j, after: seq, report: func(error) {}}
}

// Position returns the sequence number after which the reader goes on.
func (r *Reader) Position() uint64 { return r.after }

// Close releases the reader's file. It can still be used.
func (r *Reader) Close() { r.file.close() }

// Next returns the next batch, which is valid until the next call, or nil if there is none yet.
// After an error the same read can be tried again.
func (r *Reader) Next() (*Batch, error) {
	for {
		data, end, more := r.locate()
		if !more {
			return nil, nil
		}
		if data == nil {
			var err error
			if data, err = r.readFromDisk(end); err != nil {
				return nil, err
			} else if data == nil {
				continue
			}
		}
		r.batch, r.offset = parseBatch(data), r.offset+int64(len(data))
		if r.passed += int64(r.batch.Count); r.batch.Seq > r.after {
			r.after = r.batch.Seq
			return &r.batch, nil
		}
	}
}

// locate moves to the segment with the next batch and returns where that ends.
// It also returns the batch itself if it is still in memory.
func (r *Reader) locate() (data []byte, end int64, more bool) {
	j := r.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	for r.segment == nil || r.segment.last <= r.after || r.offset >= r.segment.size {
		if r.segment != nil && r.offset >= r.segment.size {
			r.after = max(r.after, r.segment.last)
		}
		index := slices.IndexFunc(j.segments, func(s *segment) bool { return s.last > r.after })
		if index < 0 {
			r.waitAtEnd()
			return nil, 0, false
		}
		r.enter(j.segments[index])
	}
	if r.segment.last == j.last && r.offset+int64(len(j.newest)) == r.segment.size {
		data = r.file.hold(j.newest)
		j.unread.Store(0)
	}
	return data, r.segment.size, true
}

// waitAtEnd spares a reader that has nothing to read a search through the last segment later.
func (r *Reader) waitAtEnd() {
	if segments := r.journal.segments; len(segments) > 0 {
		last := segments[len(segments)-1]
		r.enter(last)
		r.offset, r.passed = last.size, r.journal.count-last.before
	}
}

// Skip goes past all batches that there are, without reading them, and returns the journal's Count.
func (r *Reader) Skip() int64 {
	r.journal.mu.Lock()
	defer r.journal.mu.Unlock()
	r.after = max(r.after, r.journal.last)
	r.waitAtEnd()
	return r.journal.count
}

func (r *Reader) enter(s *segment) {
	if s != r.segment {
		r.file.close()
		r.segment, r.offset, r.passed = s, firstOffset, 0
	}
}

// readFromDisk steps over damage, and returns nil if that reaches the end.
func (r *Reader) readFromDisk(end int64) (data []byte, err error) {
	if r.file.handle == nil {
		err = r.file.open(r.segment.path)
	}
	skipped := end - r.offset
	if err == nil {
		data, skipped, err = r.file.nextIntact(r.offset, end, r.segment.first-1)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if r.offset += skipped; skipped > 0 && (data == nil || parseBatch(data).Seq > r.after) && r.journal.holds(r.segment) {
		r.report(fmt.Errorf("%s: %d bytes are damaged or gone, and were left out", r.segment.path, skipped))
	}
	return data, nil
}

func (j *Journal) holds(s *segment) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Contains(j.segments, s)
}

// Count returns how many messages it has ever taken.
func (j *Journal) Count() int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.count
}

// CountUpTo returns how many of those were in the batches up to one. It reads at most one segment.
func (j *Journal) CountUpTo(seq uint64) (int64, error) {
	all, r := j.Count(), j.quietReader(seq)
	defer r.Close()
	next, err := r.Next()
	if next == nil {
		return all, err
	}
	return r.Count() - int64(next.Count), nil
}

// CountAfter returns how many follow a batch.
func (j *Journal) CountAfter(seq uint64) (int64, error) {
	upTo, err := j.CountUpTo(seq)
	return j.Count() - upTo, err
}

// Count returns how many messages lie before the reader, once it has read.
func (r *Reader) Count() int64 {
	if r.segment == nil {
		return 0
	}
	return r.segment.before + r.passed
}

// TailStart returns a number after which there are at least so many messages, or all that two segments' room holds.
func (j *Journal) TailStart(messages int64) uint64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	start, size := j.last, int64(0)
	for _, s := range slices.Backward(j.segments) {
		if start, size = s.first-1, size+s.size; j.count-s.before >= messages || size >= j.SegmentSize {
			break
		}
	}
	return start
}

// Tail passes on the messages after TailStart, in order. Each is borrowed for the call.
func (j *Journal) Tail(messages int64, visit func(*Message)) {
	r := j.quietReader(j.TailStart(messages))
	defer r.Close()
	for batch, _ := r.Next(); batch != nil; batch, _ = r.Next() { // what cannot be read is simply not known
		for each := batch.Messages(); each.Next(); {
			visit(&each.Message)
		}
	}
}
