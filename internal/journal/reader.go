package journal

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
)

const readAhead = 64 << 10

var errDamaged = errors.New("damaged batch")

// Reader reads batches in order. It is for one goroutine.
type Reader struct {
	journal *Journal
	after   uint64
	segment *segment
	offset  int64
	file    segmentFile
	batch   Batch
}

// NewReader returns a reader of the batches after seq.
func (j *Journal) NewReader(seq uint64) *Reader { return &Reader{journal: j, after: seq} }

// Position returns the sequence number after which the reader goes on.
func (r *Reader) Position() uint64 { return r.after }

// Close releases the reader's file.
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
			if data, err = r.readFromDisk(end); errors.Is(err, errDamaged) || errors.Is(err, fs.ErrNotExist) {
				r.journal.Report(fmt.Errorf("%s: %d bytes were left out: %w", r.journal.path(r.segment), end-r.offset, err))
				r.skipSegment(end)
				continue
			} else if err != nil {
				return nil, err
			}
		}
		r.batch, r.offset = parseBatch(data), r.offset+int64(len(data))
		if r.batch.Seq > r.after {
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
	if r.segment == nil || r.segment.last <= r.after {
		index := slices.IndexFunc(j.segments, func(s *segment) bool { return s.last > r.after })
		if index < 0 {
			r.waitAtEnd()
			return nil, 0, false
		}
		r.enter(j.segments[index], int64(len(segmentMagic)))
	}
	if r.segment.last == j.last && r.offset+int64(len(j.newest)) == r.segment.size {
		data = r.file.hold(j.newest)
	}
	return data, r.segment.size, true
}

// waitAtEnd spares a reader that has nothing to read a search through the last segment later.
func (r *Reader) waitAtEnd() {
	if segments := r.journal.segments; len(segments) > 0 {
		last := segments[len(segments)-1]
		r.enter(last, last.size)
		r.offset = last.size
	}
}

func (r *Reader) enter(s *segment, offset int64) {
	if s != r.segment {
		r.file.close()
		r.segment, r.offset = s, offset
	}
}

func (r *Reader) readFromDisk(end int64) ([]byte, error) {
	if r.file.handle == nil {
		if _, err := r.file.open(r.journal.path(r.segment)); err != nil {
			return nil, err
		}
	}
	return r.file.batchAt(r.offset, end)
}

// skipSegment gives up on the current segment as far as end.
func (r *Reader) skipSegment(end int64) {
	r.journal.mu.Lock()
	defer r.journal.mu.Unlock()
	if r.offset = end; end == r.segment.size {
		r.after = max(r.after, r.segment.last)
	}
}

// segmentFile reads a segment through a window, since batches can be as small as one message.
type segmentFile struct {
	handle *os.File
	buffer []byte
	// The window is buffer, which holds the bytes from start on, unless start is negative.
	start int64
}

func (f *segmentFile) open(path string) (length int64, err error) {
	if f.handle, err = os.Open(path); err != nil {
		return 0, err
	}
	f.start = -1
	return f.handle.Seek(0, io.SeekEnd)
}

func (f *segmentFile) close() {
	if f.handle != nil {
		_ = f.handle.Close() // nothing was written
		f.handle = nil
	}
}

// hold copies data into the buffer.
func (f *segmentFile) hold(data []byte) []byte {
	f.buffer, f.start = append(reusable(f.buffer), data...), -1
	return f.buffer
}

func (f *segmentFile) read(offset, size, end int64) ([]byte, error) {
	if offset+size > end {
		return nil, errDamaged
	}
	if f.start < 0 || offset < f.start || offset+size > f.start+int64(len(f.buffer)) {
		// Reading on into the next header saves a call for each large batch.
		length := int(min(max(size+headerSize, readAhead), end-offset))
		f.buffer, f.start = slices.Grow(reusable(f.buffer), length)[:length], -1
		if _, err := f.handle.ReadAt(f.buffer, offset); errors.Is(err, io.EOF) {
			return nil, errDamaged
		} else if err != nil {
			return nil, err
		}
		f.start = offset
	}
	return f.buffer[offset-f.start:][:size], nil
}

func (f *segmentFile) batchAt(offset, end int64) ([]byte, error) {
	header, err := f.read(offset, headerSize, end)
	if err != nil {
		return nil, err
	}
	if storedSize(header) < headerSize {
		return nil, errDamaged
	}
	data, err := f.read(offset, storedSize(header), end)
	if err == nil && !intact(data) {
		return nil, errDamaged
	}
	return data, err
}
