package compress

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func unpack(method string, packed []byte) (string, error) {
	reader, err := NewReader(method, bytes.NewReader(packed))
	if err != nil {
		return "", err
	}
	defer reader.Close()
	plain, err := io.ReadAll(reader)
	return string(plain), err
}

func TestRoundTrip(t *testing.T) {
	for _, method := range append([]string{""}, Methods...) {
		for _, text := range []string{"", "x", strings.Repeat("kiln,61.5\n", 50_000)} {
			packed, kept := bytes.CutPrefix(Append(method, []byte("before"), []byte(text)), []byte("before"))
			require.True(t, kept, method)
			plain, err := unpack(method, packed)
			require.NoError(t, err, method)
			assert.True(t, plain == text, method)
			if method != "" && len(text) > 1 {
				assert.Less(t, len(packed), len(text)/50, method)
				_, err = unpack(method, packed[:len(packed)/2])
				assert.Error(t, err, "half a frame of %s", method)
			}
		}
	}
}

func TestFramesFollowEachOther(t *testing.T) {
	for _, method := range []string{"gzip", "zstd"} {
		packed := bytes.NewBuffer(Append(method, nil, []byte("a")))
		require.NoError(t, Copy(method, packed, strings.NewReader("b")))
		plain, err := unpack(method, packed.Bytes())
		require.NoError(t, err)
		assert.Equal(t, "ab", plain)
	}
}

func TestTheStandardLibraryReadsIt(t *testing.T) {
	for method, open := range map[string]func(io.Reader) (io.Reader, error){
		"gzip":  func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
		"zlib":  func(r io.Reader) (io.Reader, error) { return zlib.NewReader(r) },
		"flate": func(r io.Reader) (io.Reader, error) { return flate.NewReader(r), nil },
	} {
		reader, err := open(bytes.NewReader(Append(method, nil, []byte("kiln"))))
		require.NoError(t, err)
		plain, err := io.ReadAll(reader)
		require.NoError(t, err)
		assert.Equal(t, "kiln", string(plain))
	}
}
