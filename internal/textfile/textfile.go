// Package textfile reads text as editors save it.
package textfile

import (
	"bytes"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns UTF-8 without a byte order mark, and with \n for \r\n. A mark can say that the content is UTF-16.
func Decode(content []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), content) // these decoders replace what is invalid
	return bytes.ReplaceAll(decoded, []byte("\r\n"), []byte("\n"))
}
