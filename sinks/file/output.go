package file

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
	"syscall"

	"runnel/internal/compress"
	"runnel/internal/disk"
)

const tailSize = 24

// buffers are shared because an action needs one only while it writes.
var buffers = sync.Pool{New: func() any { return new([2][]byte) }}

// writeQueue writes a series' chunks and makes its rolls. After an error it can be called again.
func (k *sink) writeQueue(s *series) error {
	if s.torn || len(s.queue) > 0 {
		if err := k.verify(s); err != nil {
			return err
		}
	}
	for len(s.queue) > 0 {
		first := &s.queue[0]
		if first.records > 0 {
			if err := k.writeChunk(s, first); err != nil {
				return err
			}
			k.buffered -= len(first.data)
			first.data, first.records = first.data[:0], 0
		}
		if first.rolls {
			if err := k.roll(s); err != nil {
				return err
			}
		}
		if len(s.queue) > 1 {
			s.queue = s.queue[1:]
		} else {
			s.queue = s.queue[:0] // tail finds the buffer again
		}
	}
	return nil
}

func (k *sink) record(s *series) error {
	err := k.ledger.add(s.entry)
	s.unrecorded = err != nil
	return err
}

func (k *sink) writeChunk(s *series, c *chunk) error {
	if s.File == nil {
		if err := k.create(s); err != nil {
			return err
		}
	}
	f := s.File
	if !f.Open {
		f.Open = true
		if err := k.announce(s); err != nil {
			f.Open = false
			return err
		}
	}
	scratch := buffers.Get().(*[2][]byte)
	defer buffers.Put(scratch)
	data, isFirst := c.data, f.End == 0
	if isFirst {
		scratch[0] = append(k.appendHeader(scratch[0][:0], c.columns), data...)
		if data = scratch[0]; k.FileType == typeJSON {
			data[0] = '['
		}
	}
	written := len(data)
	if k.Compression != "" || k.trailer != nil {
		scratch[1] = append(compress.Append(k.Compression, scratch[1][:0], data), k.trailer...)
		data = scratch[1]
	}
	if _, err := s.handle.WriteAt(data, f.End); err != nil {
		s.torn = true
		_ = k.mend(s) // if this fails too, the next try does it
		return err
	}
	records := data[:len(data)-len(k.trailer)]
	f.Length, f.End = f.End+int64(len(data)), f.End+int64(len(records))
	f.Tail = append(f.Tail[:0], records[max(0, len(records)-tailSize):]...)
	f.Records, f.Written, f.Frames, f.Columns = f.Records+c.records, f.Written+int64(written), f.Frames+1, c.columns
	s.Last, s.unrecorded, k.unsynced[f.Name] = c.last, true, struct{}{}
	if isFirst && !c.rolls {
		_ = k.record(s) // only makes the file easier to know again; a checkpoint retries
	}
	k.repackIfWorthIt(s, false)
	return nil
}

// mend cuts the file back to its last whole record.
func (k *sink) mend(s *series) error {
	f := s.File
	if err := s.handle.Truncate(f.End); err != nil {
		return err
	}
	if f.Length > f.End {
		if _, err := s.handle.WriteAt(f.Trailer, f.End); err != nil {
			return err
		}
	}
	s.torn, s.unrecorded, k.unsynced[f.Name] = false, true, struct{}{}
	return nil
}

// verify leaves the series with an open handle on a file that is as we left it, or without a file.
func (k *sink) verify(s *series) error {
	f := s.File
	if f == nil || f.RolledTo != "" {
		s.torn = false
		return nil
	}
	info, err := os.Lstat(f.Name)
	switch {
	case isAbsent(err) || err == nil && !info.Mode().IsRegular():
		k.lose(s, "deleted or moved")
		return nil
	case err != nil:
		return err
	case s.handle != nil && !s.torn && os.SameFile(info, s.identity) && info.Size() == f.Length:
		k.byUse.MoveToBack(s.byUse)
		return nil
	}
	if err := k.openHandle(s, f.Name, k.paths.roots.Open); err != nil {
		return err
	}
	tail, err := readTail(s.handle, f.End, len(f.Tail))
	switch {
	case info.Size() >= f.End && err != nil:
		return err
	case info.Size() < f.End || !bytes.Equal(tail, f.Tail) || info.Size() > f.Length && !s.torn:
		s.Meddled = f.Name == s.Path
		k.lose(s, "changed by another program")
	case info.Size() != f.Length || s.torn:
		return k.mend(s)
	}
	s.torn = false
	return nil
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

func readTail(file io.ReaderAt, end int64, size int) ([]byte, error) {
	tail := make([]byte, min(int64(size), end))
	_, err := file.ReadAt(tail, end-int64(len(tail)))
	return tail, err
}

func (k *sink) lose(s *series, how string) {
	if s.File.End > 0 {
		k.notice("%s was %s; the rows from here on are written anew", s.File.Name, how)
	}
	k.closeHandle(s)
	s.File, s.torn, s.unrecorded = nil, false, true
	if s.recount(k.config); s.records == 0 {
		k.leaveAgeList(s)
	}
}

func (k *sink) openHandle(s *series, name string, open func(string) (disk.File, error)) error {
	if k.closeHandle(s); k.byUse.Len() >= k.limits.OpenFiles {
		k.closeHandle(k.byUse.Front().Value.(*series))
	}
	handle, err := open(name)
	if err != nil {
		return err
	}
	if s.identity, err = handle.Stat(); err != nil {
		return errors.Join(err, handle.Close())
	}
	s.handle, s.byUse = handle, k.byUse.PushBack(s)
	return nil
}

func (k *sink) closeHandle(s *series) {
	if s.handle == nil {
		return
	}
	if err := s.handle.Close(); err != nil {
		k.notice("%v", err)
	}
	k.byUse.Remove(s.byUse)
	if s.handle, s.byUse, s.identity = nil, nil, nil; len(s.queue) == 0 {
		s.queue = nil
	}
}
