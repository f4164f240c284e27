// Package textfile reads text as editors save it.
package textfile

import (
	"bytes"
	"fmt"
	"io"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns UTF-8 without a byte order mark, and with \n for \r\n. A mark can say that the content is UTF-16.
func Decode(content []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), content) // these decoders replace what is invalid
	return bytes.ReplaceAll(decoded, []byte("\r\n"), []byte("\n"))
}

// NewReader returns UTF-8 from an encoding such as "windows-1252". A byte order mark overrides that, and with neither the bytes pass as they are.
func NewReader(src io.Reader, encoding string) (io.Reader, error) {
	decoder := transform.Transformer(transform.Nop)
	if encoding != "" {
		named, err := htmlindex.Get(encoding)
		if err != nil {
			return nil, fmt.Errorf("encoding: unknown name %q", encoding)
		}
		decoder = named.NewDecoder()
	}
	return transform.NewReader(src, unicode.BOMOverride(decoder)), nil
}

// IsUTF16 reports whether content begins with that encoding's byte order mark.
func IsUTF16(content []byte) bool {
	return bytes.HasPrefix(content, []byte("\xff\xfe")) || bytes.HasPrefix(content, []byte("\xfe\xff"))
}
