package compress

import (
	"bytes"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// unpacker keeps a reader for each method, since making one costs far more than unpacking a message.
type unpacker struct {
	input       bytes.Reader
	limited     io.LimitedReader
	gzip        gzip.Reader
	zlib, flate io.Reader
	zstd        *zstd.Decoder
}

var unpackers = sync.Pool{New: func() any { return new(unpacker) }}

// AppendUnpacked appends up to most bytes of what src holds.
func AppendUnpacked(method string, dst, src []byte, most int64) ([]byte, error) {
	u := unpackers.Get().(*unpacker)
	defer unpackers.Put(u)
	defer u.input.Reset(nil)
	u.input.Reset(src)
	reader, err := u.open(method)
	if err != nil {
		return dst, err
	}
	u.limited = io.LimitedReader{R: reader, N: most}
	output := bytes.NewBuffer(dst)
	_, err = output.ReadFrom(&u.limited)
	return output.Bytes(), err
}

func (u *unpacker) open(method string) (_ io.Reader, err error) {
	switch {
	case method == "gzip":
		return &u.gzip, u.gzip.Reset(&u.input)
	case method == "zlib" && u.zlib == nil:
		u.zlib, err = zlib.NewReader(&u.input)
		return u.zlib, err
	case method == "zlib":
		return u.zlib, u.zlib.(zlib.Resetter).Reset(&u.input, nil)
	case method == "flate" && u.flate == nil:
		u.flate = flate.NewReader(&u.input)
		return u.flate, nil
	case method == "flate":
		return u.flate, u.flate.(flate.Resetter).Reset(&u.input, nil)
	case u.zstd == nil:
		u.zstd, err = newZstdReader(&u.input)
		return u.zstd, err
	}
	return u.zstd, u.zstd.Reset(&u.input)
}
