// Package journal is a segmented, checksummed log of message batches. It is
// the queue between a stream and its rules, and between an action and its target.
//
// A journal is a folder of segments. Each is named after the number of its first batch and
// the count of messages before it, both in hexadecimal, and holds the 8 bytes of segmentMagic
// and then batches (batch.go). Only the last is written to, and never after a restart.
package journal

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"runnel/internal/disk"
)

// syncDelay leaves the sync itself some of the second that is promised.
const syncDelay = 900 * time.Millisecond

// ErrFull says that a journal is at its size limit until some of it is trimmed.
var ErrFull = errors.New("the journal is full")

// Options configure a journal.
type Options struct {
	Files disk.FS
	// Home is the nearest folder above the journal's that is known to be durable.
	Home                 string
	MaxSize, SegmentSize int64
	// SyncAlways syncs acknowledged messages before Append returns, not within a second.
	SyncAlways bool
	// Until, if it is set, has Open discard the batches after it.
	Until uint64
	// Sequence numbers the batches. If it is nil they must come numbered, in rising order.
	Sequence *atomic.Uint64
	// Appended is called after each Append, and must not block.
	Appended func()
	// Report is told of damage that was skipped, and of failed syncs.
	Report func(error)
}

// Journal is safe for concurrent use.
type Journal struct {
	dir string
	Options

	mu       sync.Mutex
	segments []*segment
	// count is of all messages ever taken.
	size, count int64
	last        uint64
	// extends says that the next batch goes into the last segment, which active has open unless it is nil.
	extends bool
	active  disk.File
	// newest is the last batch written, which a reader that keeps up takes from here.
	newest []byte
	// unread is the bytes of the large batches since a reader last did.
	unread      atomic.Int64
	promising   bool
	syncTimer   *time.Timer
	dirUnsynced bool
	// syncing keeps a sync from returning while another has yet to finish its work for it.
	syncing sync.Mutex
}

// Open opens the journal in a folder, which the first Append creates.
func Open(dir string, options Options) (*Journal, error) {
	j := &Journal{dir: dir, Options: options}
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := j.load(); err != nil {
		return nil, err
	}
	// A killed process may have left acknowledged messages in the cache.
	if j.dirUnsynced = len(j.segments) > 0; j.promising {
		j.syncTimer = time.AfterFunc(syncDelay, func() { j.reportFailure(j.Sync()) })
	}
	return j, nil
}

// Append writes a batch that is not empty, and then resets it. After an error the batch is as it was.
func (j *Journal) Append(b *Batch) error {
	durable, size := b.durable, int64(b.Size())
	if _, err := j.write(b); err != nil {
		return err
	}
	if durable && j.SyncAlways {
		j.syncOrReport()
	}
	// On one core a source that always has more would otherwise run far ahead, and its batches be read back from disk.
	// A reader that is slower than the source soon falls further behind than this, and then holds up nobody.
	const large, near = 16 << 10, 1 << 20
	if j.Appended(); size >= large && j.unread.Add(size) <= max(size, near) {
		runtime.Gosched()
	}
	return nil
}

// Mark appends a batch without messages, even to a full journal, and returns its number.
// It puts a moment among the messages, so that a replay finds it in the same place.
func (j *Journal) Mark(note string) (seq uint64, err error) {
	if seq, err = j.write(&Batch{data: append(make([]byte, headerSize), note...)}); err == nil {
		j.Appended()
	}
	return seq, err
}

func (j *Journal) write(b *Batch) (seq uint64, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.size >= j.MaxSize && (b.Count > 0 || b.positioned) {
		return 0, ErrFull
	}
	if b.Time = time.Now(); j.Sequence != nil {
		b.Seq = j.Sequence.Add(1)
	}
	b.seal()
	if !j.extends {
		if err := j.startSegment(b.Seq); err != nil {
			return 0, err
		}
	}
	s := j.segments[len(j.segments)-1]
	if err := j.writeTo(s, b.data, s.size); err != nil {
		return 0, err
	}
	s.size, s.last = s.size+int64(len(b.data)), b.Seq
	j.size, j.last, j.count = j.size+int64(len(b.data)), b.Seq, j.count+int64(b.Count)
	s.unsynced, s.promised, j.promising = true, s.promised || b.durable, j.promising || b.durable
	if b.durable && j.syncTimer == nil && !j.SyncAlways {
		j.syncTimer = time.AfterFunc(syncDelay, j.syncOrReport)
	}
	j.newest, b.data = b.data, j.newest
	if b.Reset(); s.size >= j.SegmentSize {
		j.endSegment()
	}
	return j.last, nil
}

// writeTo writes at an offset, so that a retry covers what a failed write left.
func (j *Journal) writeTo(s *segment, data []byte, offset int64) (err error) {
	if j.active == nil {
		if j.active, err = j.Files.OpenFile(s.path, os.O_WRONLY|os.O_CREATE, disk.PrivateFile); err != nil {
			return err
		}
	}
	if _, err = j.active.WriteAt(data, offset); err != nil {
		_ = j.active.Truncate(offset) // or else a later start takes the rest for a torn batch
		j.closeActive()
	}
	return err
}

func (j *Journal) startSegment(first uint64) error {
	s := j.newSegment(first, j.count)
	if err := j.Files.MkdirAll(j.dir, disk.PrivateDir); err != nil {
		return err
	}
	if err := j.writeTo(s, []byte(segmentMagic), 0); err != nil {
		_ = j.Files.Remove(s.path) // it need not have been created
		return err
	}
	j.extends, j.segments, j.size, j.dirUnsynced = true, append(j.segments, s), j.size+s.size, true
	return nil
}

// Rest closes its file until the next append, for journals of which there can be thousands.
func (j *Journal) Rest() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.closeActive()
}

func (j *Journal) closeActive() {
	if j.active == nil {
		return
	}
	j.reportFailure(j.active.Close())
	j.active = nil
}

func (j *Journal) endSegment() {
	j.closeActive()
	j.extends = false
}

func (j *Journal) syncOrReport() { j.reportFailure(j.sync(false)) }

func (j *Journal) reportFailure(err error) {
	if err != nil {
		j.Report(err)
	}
}

// Sync makes all messages durable.
func (j *Journal) Sync() error { return j.sync(true) }

// sync makes at least the acknowledged messages durable.
func (j *Journal) sync(all bool) error {
	j.syncing.Lock()
	defer j.syncing.Unlock()
	j.mu.Lock()
	if j.syncTimer != nil {
		j.syncTimer.Stop()
		j.syncTimer = nil
	}
	var paths []string
	for _, s := range j.segments {
		if s.promised || all && s.unsynced {
			paths, s.unsynced, s.promised = append(paths, s.path), false, false
		}
	}
	if len(paths) > 0 && j.dirUnsynced {
		paths, j.dirUnsynced = append(paths, disk.Folders(j.dir, j.Home)...), false
	}
	j.mu.Unlock()
	return disk.Sync(j.Files, paths...) // flash can take seconds, in which appends go on
}

// Last returns the sequence number of the last batch appended, or 0.
func (j *Journal) Last() uint64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.last
}

// Size returns the bytes on disk.
func (j *Journal) Size() int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.size
}

// Promising reports whether it has lately taken a message that was acknowledged.
func (j *Journal) Promising() bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.promising
}

// Oldest returns a number up to which a Trim would delete just the oldest segment, or 0 if there is none.
func (j *Journal) Oldest() uint64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.segments) == 0 {
		return 0
	}
	return j.segments[0].last
}

// Trim deletes the finished segments that hold nothing after seq.
func (j *Journal) Trim(seq uint64) error {
	j.mu.Lock()
	var paths []string
	for len(j.segments) > 0 && j.segments[0].last <= seq && (!j.extends || len(j.segments) > 1) {
		paths, j.size = append(paths, j.segments[0].path), j.size-j.segments[0].size
		j.segments = slices.Delete(j.segments, 0, 1)
	}
	j.mu.Unlock()
	var err error
	for _, path := range paths {
		err = errors.Join(err, j.Files.Remove(path))
	}
	return err
}

// Release is a Trim that also takes the segment being written.
func (j *Journal) Release(seq uint64) error {
	j.mu.Lock()
	if j.last <= seq {
		j.endSegment()
	}
	j.mu.Unlock()
	return j.Trim(seq)
}

// Close deletes what is not after seq and syncs the rest. No Append may follow.
func (j *Journal) Close(seq uint64) error {
	j.mu.Lock()
	j.endSegment()
	j.mu.Unlock()
	return errors.Join(j.Trim(seq), j.Sync())
}
