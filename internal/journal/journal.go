// Package journal is a segmented, checksummed log of message batches. It is
// the queue between a stream and its rules, and between an action and its target.
//
// A journal is a folder of segments. Each is named after the sequence number
// of its first batch, in hexadecimal, and holds the 8 bytes of segmentMagic
// and then batches (batch.go). Only the last is written to, and never after a
// restart, so a torn tail is simply where a segment ends.
package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"runnel/internal/disk"
)

const (
	segmentMagic   = "RNLJRNL1" // the last byte is the format's version
	segmentSuffix  = ".seg"
	largestSegment = 8 << 20
	syncDelay      = time.Second
)

// ErrFull says that a journal is at its size limit until some of it is trimmed.
var ErrFull = errors.New("the journal is full")

// Options configure a journal.
type Options struct {
	MaxSize int64
	// SyncAlways syncs acknowledged messages before Append returns, not within a second.
	SyncAlways bool
	// Sequence numbers the batches. If it is nil they must come numbered, in rising order.
	Sequence *atomic.Uint64
	// Appended is called after each Append, and must not block.
	Appended func()
	// Report is told of damage that was skipped, and of failed syncs.
	Report func(error)
}

type segment struct {
	first, last uint64
	size        int64
	// unsynced says that it was written since the last sync, and promised that some of that was acknowledged.
	unsynced, promised bool
}

// Journal is safe for concurrent use.
type Journal struct {
	dir string
	Options

	mu       sync.Mutex
	segments []*segment
	size     int64
	last     uint64
	active   *os.File // the last segment, or nil if the next Append starts one
	// newest is the last batch written, which a reader that keeps up takes from here.
	newest      []byte
	syncTimer   *time.Timer
	dirUnsynced bool
}

// Open opens the journal in a folder, which the first Append creates.
func Open(dir string, options Options) (*Journal, error) {
	j := &Journal{dir: dir, Options: options}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		name, isSegment := strings.CutSuffix(entry.Name(), segmentSuffix)
		first, err := strconv.ParseUint(name, 16, 64)
		if !isSegment || err != nil {
			continue
		}
		if err := j.recoverSegment(first); err != nil {
			return nil, err
		}
	}
	return j, nil
}

func (j *Journal) path(s *segment) string {
	return filepath.Join(j.dir, fmt.Sprintf("%016x%s", s.first, segmentSuffix))
}

// recoverSegment finds how much of a segment is intact.
func (j *Journal) recoverSegment(first uint64) error {
	s := &segment{first: first, size: int64(len(segmentMagic))}
	var file segmentFile
	defer file.close()
	length, err := file.open(j.path(s))
	if err != nil {
		return err
	}
	if magic, err := file.read(0, s.size, length); err == nil && string(magic) != segmentMagic && strings.HasPrefix(string(magic), segmentMagic[:7]) {
		return fmt.Errorf("%s is in a format that this version of Runnel does not know", j.path(s))
	}
	for s.size < length {
		data, err := file.batchAt(s.size, length)
		if errors.Is(err, errDamaged) {
			j.Report(fmt.Errorf("%s: the last %d bytes are torn or damaged, and were left out", j.path(s), length-s.size))
			break
		} else if err != nil {
			return err
		}
		s.last, s.size = parseBatch(data).Seq, s.size+int64(len(data))
	}
	if s.last == 0 {
		return os.Remove(j.path(s))
	}
	j.segments, j.size, j.last = append(j.segments, s), j.size+s.size, s.last
	return nil
}

// Append writes a batch that is not empty, and then resets it. After an error the batch is as it was.
func (j *Journal) Append(b *Batch) error {
	durable := b.durable
	if _, err := j.write(b); err != nil {
		return err
	}
	if durable && j.SyncAlways {
		j.syncOrReport()
	}
	j.Appended()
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
	if j.size >= j.MaxSize && b.Count > 0 {
		return 0, ErrFull
	}
	if b.Time = time.Now(); j.Sequence != nil {
		b.Seq = j.Sequence.Add(1)
	}
	b.seal()
	if j.active == nil {
		if err := j.startSegment(b.Seq); err != nil {
			return 0, err
		}
	}
	// Writing at an offset makes a retry overwrite what a failed write left.
	s := j.segments[len(j.segments)-1]
	if _, err := j.active.WriteAt(b.data, s.size); err != nil {
		return 0, err
	}
	s.size, s.last = s.size+int64(len(b.data)), b.Seq
	j.size, j.last = j.size+int64(len(b.data)), b.Seq
	if s.unsynced, s.promised = true, s.promised || b.durable; b.durable && j.syncTimer == nil && !j.SyncAlways {
		j.syncTimer = time.AfterFunc(syncDelay, j.syncOrReport)
	}
	j.newest, b.data = b.data, j.newest
	if b.Reset(); s.size >= min(largestSegment, j.MaxSize/8) {
		j.endSegment()
	}
	return j.last, nil
}

func (j *Journal) startSegment(first uint64) error {
	s := &segment{first: first, size: int64(len(segmentMagic))}
	if err := os.MkdirAll(j.dir, disk.PrivateDir); err != nil {
		return err
	}
	file, err := os.OpenFile(j.path(s), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, disk.PrivateFile)
	if err != nil {
		return err
	}
	if _, err := file.WriteString(segmentMagic); err != nil {
		return errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	j.active, j.segments, j.size, j.dirUnsynced = file, append(j.segments, s), j.size+s.size, true
	return nil
}

func (j *Journal) endSegment() {
	if j.active == nil {
		return
	}
	if err := j.active.Close(); err != nil {
		j.Report(err)
	}
	j.active = nil
}

func (j *Journal) syncOrReport() {
	if err := j.Sync(); err != nil {
		j.Report(err)
	}
}

// Sync makes the acknowledged messages durable.
func (j *Journal) Sync() error { return j.sync(false) }

// SyncAll makes all messages durable.
func (j *Journal) SyncAll() error { return j.sync(true) }

func (j *Journal) sync(all bool) error {
	j.mu.Lock()
	if j.syncTimer != nil {
		j.syncTimer.Stop()
		j.syncTimer = nil
	}
	var paths []string
	for _, s := range j.segments {
		if s.promised || all && s.unsynced {
			paths, s.unsynced, s.promised = append(paths, j.path(s)), false, false
		}
	}
	if len(paths) > 0 && j.dirUnsynced {
		paths, j.dirUnsynced = append(paths, j.dir, filepath.Dir(j.dir)), false
	}
	j.mu.Unlock()
	return disk.Sync(os.Open, paths...) // flash can take seconds, in which appends go on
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

// Trim deletes the finished segments that hold nothing after seq.
func (j *Journal) Trim(seq uint64) error {
	j.mu.Lock()
	var paths []string
	for len(j.segments) > 0 && j.segments[0].last <= seq && (j.active == nil || len(j.segments) > 1) {
		paths, j.size = append(paths, j.path(j.segments[0])), j.size-j.segments[0].size
		j.segments = slices.Delete(j.segments, 0, 1)
	}
	j.mu.Unlock()
	var err error
	for _, path := range paths {
		err = errors.Join(err, os.Remove(path))
	}
	return err
}

// Close deletes what is not after seq and syncs the rest. No Append may follow.
func (j *Journal) Close(seq uint64) error {
	j.mu.Lock()
	j.endSegment()
	j.mu.Unlock()
	return errors.Join(j.Trim(seq), j.SyncAll())
}
