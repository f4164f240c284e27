package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"runnel/internal/disk"
)

const (
	segmentMagic = "RNLJRNL1" // the last byte is the format's version
	segmentName  = "%016x-%016x.seg"
	firstOffset  = int64(len(segmentMagic))
	readAhead    = 64 << 10
)

var errDamaged = errors.New("damaged batch")

type segment struct {
	path string
	// first is the number of its first batch, and none is above last.
	first, last uint64
	// before counts the messages that the journal took before these.
	before int64
	size   int64
	// unsynced says that it was written since the last sync, and promised that some of that was acknowledged.
	unsynced, promised bool
}

func (j *Journal) newSegment(first uint64, before int64) *segment {
	return &segment{path: filepath.Join(j.dir, fmt.Sprintf(segmentName, first, before)), first: first, before: before, size: firstOffset}
}

// load lists the segments. It reads only the last, so that a large backlog does not delay the start.
func (j *Journal) load() error {
	entries, err := os.ReadDir(j.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		var first uint64
		var before int64
		if _, err := fmt.Sscanf(entry.Name(), segmentName, &first, &before); err != nil {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if count := len(j.segments); count > 0 {
			j.segments[count-1].last = first - 1
		}
		s := j.newSegment(first, before)
		s.size, s.unsynced, j.segments = info.Size(), true, append(j.segments, s)
	}
	for len(j.segments) > 0 && j.last == 0 {
		s := j.segments[len(j.segments)-1]
		if err := j.recoverLast(s); err != nil {
			return err
		}
		if j.last = s.last; s.last == 0 {
			j.segments = j.segments[:len(j.segments)-1]
		}
	}
	for _, s := range j.segments {
		j.size += s.size
	}
	return nil
}

// recoverLast cuts a segment back to its last intact batch that is wanted, or removes it if it has none.
func (j *Journal) recoverLast(s *segment) error {
	var file segmentFile
	defer file.close()
	if err := file.open(s.path); err != nil {
		return err
	}
	until, end := cmp.Or(j.Until, math.MaxUint64), firstOffset
	s.last, j.count = 0, s.before
	for offset := end; offset < s.size; {
		data, skipped, err := file.nextIntact(offset, s.size, s.last)
		if err != nil {
			return err
		}
		if data == nil && j.Until == 0 {
			j.Report(fmt.Errorf("%s: the last %d bytes are torn or damaged, and were left out", s.path, skipped))
		}
		if data == nil || parseBatch(data).Seq > until {
			break
		}
		batch := parseBatch(data)
		if messages := batch.Messages(); messages.Next() && messages.Flags.QoS() > 0 {
			j.promising = true
		}
		offset += skipped + int64(len(data))
		s.last, j.count, end = batch.Seq, j.count+int64(batch.Count), offset
	}
	if s.last == 0 {
		return j.Files.Remove(s.path)
	}
	if end == s.size {
		return nil
	}
	s.size = end
	return disk.Change(j.Files, s.path, func(file disk.File) error { return file.Truncate(end) })
}

// segmentFile reads a segment through a window, since batches can be as small as one message.
type segmentFile struct {
	handle *os.File
	buffer []byte
	// The window is buffer, which holds the bytes from start on, unless start is negative.
	start int64
}

func (f *segmentFile) open(path string) (err error) {
	if f.handle, err = os.Open(path); err != nil {
		return err
	}
	f.start = -1
	if magic, err := f.read(0, firstOffset, firstOffset); err == nil && isLaterFormat(string(magic)) {
		f.close()
		return fmt.Errorf("%s is in a format that this version of Runnel does not know", path)
	}
	return nil
}

func isLaterFormat(magic string) bool {
	version, ours := strings.CutPrefix(magic, segmentMagic[:firstOffset-1])
	return ours && magic > segmentMagic && version <= "9"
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
		read, err := f.handle.ReadAt(f.buffer, offset)
		if f.buffer = f.buffer[:read]; int64(read) < size && errors.Is(err, io.EOF) {
			return nil, errDamaged
		} else if int64(read) < size {
			return nil, err
		}
		f.start = offset
	}
	return f.buffer[offset-f.start:][:size], nil
}

// nextIntact returns the first whole batch from an offset on, and how many bytes of damage lie before it.
// The data is nil if there is none up to the end. Past damage it believes only a batch that follows number after.
func (f *segmentFile) nextIntact(offset, end int64, after uint64) (data []byte, skipped int64, err error) {
	for at := offset; at+headerSize <= end; at++ {
		if data, err = f.read(at, headerSize, end); errors.Is(err, errDamaged) {
			break
		} else if err == nil && isPlausible(data, after, at > offset) {
			if data, err = f.read(at, storedSize(data), end); err == nil && intact(data) {
				return data, at - offset, nil
			}
		}
		if err != nil && !errors.Is(err, errDamaged) {
			return nil, 0, err
		}
	}
	return nil, end - offset, nil
}
