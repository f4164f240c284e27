package compress

import (
	"bufio"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Frames unpacks a file of gzip or zstd a frame at a time, so that a later reading can begin at one.
type Frames struct {
	method string
	file   *io.SectionReader
	// begins is told where each frame is in the file, before any of it is returned.
	begins func(offset int64)

	packed *bufio.Reader
	gzip   gzip.Reader
	zstd   *zstd.Decoder
	frame  io.Reader
}

// NewFrames begins at an offset where a frame does.
func NewFrames(method string, file *io.SectionReader, offset int64, begins func(offset int64)) *Frames {
	f := &Frames{method: method, file: io.NewSectionReader(file, 0, file.Size()), begins: begins}
	_, _ = f.file.Seek(offset, io.SeekStart) // it fails only before the start
	f.packed = bufio.NewReaderSize(f.file, 32<<10)
	return f
}

func (f *Frames) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil {
		if f.frame == nil {
			err = f.begin()
		} else if n, err = f.frame.Read(p); errors.Is(err, io.EOF) {
			f.frame, err = nil, nil
		}
	}
	return n, err
}

func (f *Frames) begin() (err error) {
	read, _ := f.file.Seek(0, io.SeekCurrent)
	offset := read - int64(f.packed.Buffered())
	if _, err := f.packed.Peek(1); err != nil {
		return err
	}
	if f.begins(offset); f.method == "gzip" {
		if err = f.gzip.Reset(f.packed); err == nil {
			f.gzip.Multistream(false)
			f.frame = &f.gzip
		}
		return err
	}
	if f.zstd == nil {
		if f.zstd, err = newZstdReader(nil); err != nil {
			return err
		}
	}
	f.frame = f.zstd
	return f.zstd.Reset(io.LimitReader(f.packed, zstdFrameEnd(f.file, offset)-offset))
}

// zstdFrameEnd walks the headers of a frame's blocks (RFC 8878, 3.1.1). What is wrong with one is for the decoder to say.
func zstdFrameEnd(file *io.SectionReader, offset int64) int64 {
	var (
		header zstd.Header
		start  [zstd.HeaderMaxSize]byte
	)
	if n, _ := file.ReadAt(start[:], offset); header.Decode(start[:n]) != nil {
		return file.Size()
	}
	if offset += int64(header.HeaderSize); header.Skippable {
		return offset + int64(header.SkippableSize)
	}
	for last := false; !last; {
		if _, err := file.ReadAt(start[:3], offset); err != nil {
			return file.Size()
		}
		const repeatedByte = 1
		block := int64(start[0]) | int64(start[1])<<8 | int64(start[2])<<16
		size := block >> 3
		if block>>1&3 == repeatedByte {
			size = 1
		}
		offset, last = offset+3+size, block&1 != 0
	}
	if header.HasCheckSum {
		offset += 4
	}
	return offset
}
