package file

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"path/filepath"

	"runnel/internal/compress"
	"runnel/internal/disk"
)

// Each write to a compressed file is a frame of its own, so the file is whole
// at all times and needs no compressor in memory. Rows that trickle in make
// frames too small to compress, so those are packed again as one.
const smallFrame, manyFrames = 4 << 10, 1024

// repackIfWorthIt is told with final that no more is coming for now. A failure only costs space.
func (k *sink) repackIfWorthIt(s *series, final bool) {
	f := s.File
	loose := f.End - f.Packed
	if k.Compression == "" || f.Layout != k.layout() || f.Frames < 2 || loose/f.Frames > smallFrame {
		return
	}
	// The packed part has to be copied, which is paid for only by a loose part of some size beside it.
	if final && loose*8 < f.Packed || !final && (f.Frames < manyFrames || loose < f.Packed) {
		return
	}
	if err := k.repack(s); err != nil {
		f.Packed, f.Frames = f.End, 0
		k.notice("%s could not be compressed further: %v", f.Name, err)
	}
}

func (k *sink) repack(s *series) error {
	f, roots := s.File, k.paths.roots
	if err := k.verify(s); err != nil || s.File == nil {
		return err
	}
	temporary := filepath.Join(filepath.Dir(f.Name), "."+filepath.Base(f.Name)+".tmp")
	if err := roots.Remove(temporary); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	packed, err := roots.Create(temporary)
	if err != nil {
		return err
	}
	end, tail, err := k.copyRepacked(packed, s)
	// With the ledger up to date, a crash after the rename repeats no record.
	if err = cmp.Or(err, packed.Sync(), packed.Close(), k.recordDurably(s)); err == nil {
		err = roots.Rename(temporary, f.Name)
	}
	if err != nil {
		return errors.Join(err, roots.Remove(temporary))
	}
	k.closeHandle(s)
	f.End, f.Length, f.Packed, f.Frames, f.Tail = end, end+int64(len(k.trailer)), end, 0, tail
	return k.recordDurably(s)
}

func (k *sink) copyRepacked(packed disk.File, s *series) (end int64, tail []byte, err error) {
	f, dst := s.File, io.NewOffsetWriter(packed, 0)
	if _, err := io.Copy(dst, io.NewSectionReader(s.handle, 0, f.Packed)); err != nil {
		return 0, nil, err
	}
	loose, err := compress.NewReader(k.Compression, bufio.NewReader(io.NewSectionReader(s.handle, f.Packed, f.End-f.Packed)))
	if err != nil {
		return 0, nil, err
	}
	if err := cmp.Or(compress.Copy(k.Compression, dst, loose), loose.Close()); err != nil {
		return 0, nil, err
	}
	if end, err = dst.Seek(0, io.SeekCurrent); err != nil {
		return 0, nil, err
	}
	if _, err := dst.Write(k.trailer); err != nil {
		return 0, nil, err
	}
	tail, err = readTail(packed, end, tailSize)
	return end, tail, err
}
