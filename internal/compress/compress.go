// Package compress packs and unpacks bytes by the name of a method.
package compress

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// Methods are the names that the functions below take.
var Methods = []string{"gzip", "zstd", "zlib", "flate"}

type packer interface {
	io.WriteCloser
	Reset(io.Writer)
}

// pooled keeps Append's writer with the packer, so that a message allocates nothing.
type pooled struct {
	packer
	output bytes.Buffer
}

// A packer takes about a megabyte, so they are shared, and freed when idle.
var packers = map[string]*sync.Pool{
	"gzip":  poolOf(func() (packer, error) { return gzip.NewWriter(nil), nil }),
	"zlib":  poolOf(func() (packer, error) { return zlib.NewWriter(nil), nil }),
	"flate": poolOf(func() (packer, error) { return flate.NewWriter(nil, flate.DefaultCompression) }),
	"zstd": poolOf(func() (packer, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest),
			zstd.WithWindowSize(128<<10), zstd.WithLowerEncoderMem(true), zstd.WithZeroFrames(true))
	}),
}

func poolOf(create func() (packer, error)) *sync.Pool {
	return &sync.Pool{New: func() any {
		p, err := create()
		if err != nil {
			panic(err) // the options above are constants
		}
		return &pooled{packer: p}
	}}
}

// Copy packs src into one frame. Frames of gzip, or of zstd, can follow each other in a file.
func Copy(method string, dst io.Writer, src io.Reader) error {
	p := packers[method].Get().(*pooled)
	defer packers[method].Put(p)
	p.Reset(dst)
	if _, err := io.Copy(p.packer, src); err != nil {
		return err
	}
	return p.Close()
}

// Append appends src as one frame or, if method is "", as it is.
func Append(method string, dst, src []byte) []byte {
	if method == "" {
		return append(dst, src...)
	}
	p := packers[method].Get().(*pooled)
	defer packers[method].Put(p)
	p.output = *bytes.NewBuffer(dst)
	p.Reset(&p.output)
	_, _ = p.Write(src) // memory does not fail
	_ = p.Close()
	dst, p.output = p.output.Bytes(), bytes.Buffer{}
	return dst
}

// MethodOf knows a file of gzip or zstd by its first two bytes, which begin no text. It returns "" for any other.
func MethodOf(start []byte) string {
	return map[string]string{"\x1f\x8b": "gzip", "\x28\xb5": "zstd"}[string(start)]
}

func newZstdReader(src io.Reader) (*zstd.Decoder, error) {
	return zstd.NewReader(src, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(32<<20))
}

// NewReader unpacks src or, if method is "", passes it on.
func NewReader(method string, src io.Reader) (io.ReadCloser, error) {
	switch method {
	case "gzip":
		return gzip.NewReader(src)
	case "zlib":
		return zlib.NewReader(src)
	case "flate":
		return flate.NewReader(src), nil
	case "zip":
		return openArchive(src)
	case "zstd":
		reader, err := newZstdReader(src)
		if err != nil {
			return nil, err
		}
		return reader.IOReadCloser(), nil
	}
	return io.NopCloser(src), nil
}

// openArchive reads the one file in a zip archive, whose index is at its end.
func openArchive(src io.Reader) (io.ReadCloser, error) {
	whole, isFile := src.(interface {
		io.ReaderAt
		Size() int64
	})
	if !isFile {
		return nil, errors.New("zip is only for files")
	}
	archive, err := zip.NewReader(whole, whole.Size())
	if err != nil {
		return nil, err
	}
	files := slices.DeleteFunc(archive.File, func(f *zip.File) bool { return f.FileInfo().IsDir() })
	if len(files) != 1 {
		return nil, fmt.Errorf("expected one file in the zip archive, and there are %d", len(files))
	}
	return files[0].Open()
}
