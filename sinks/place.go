package sinks

import (
	"unicode/utf8"

	"runnel/internal/template"
	"runnel/sql/value"
)

// MissingName stands in a path or topic for a value that the row does not have.
const MissingName = "_missing"

const hexDigits = "0123456789ABCDEF"

// AppendPlace never fails: a row is delivered even if its place cannot be worked out.
func AppendPlace(dst []byte, place *template.Template, data value.Value, arena *value.Arena) []byte {
	rendered, err := place.Append(dst, data, arena)
	if err != nil {
		return append(append(dst, place.Prefix...), MissingName...)
	}
	return rendered
}

// PlacePrinter returns the printer for the values in a path or topic, which whoever publishes can choose.
// It percent-encodes bytes that are not UTF-8, and each character for which unsafe
// holds; first says that the character starts the value or follows a slash.
func PlacePrinter(unsafe func(r rune, first bool) bool) template.Printer {
	var harmless [256]bool
	for r := range rune(utf8.RuneSelf) {
		harmless[r] = !unsafe(r, true) && !unsafe(r, false)
	}
	return func(dst []byte, v value.Value) []byte {
		if v.IsNull() {
			return append(dst, MissingName...)
		}
		start := len(dst)
		dst = v.AppendText(dst)
		text := value.BorrowText(dst[start:]).Text()
		for i := range len(text) {
			if !harmless[text[i]] {
				// Escape the rest onto the end, and then close the gap.
				end := len(dst)
				dst = appendEscaped(dst, text[i:], i == 0 || text[i-1] == '/', unsafe)
				return append(dst[:start+i], dst[end:]...)
			}
		}
		return dst
	}
}

func appendEscaped(dst []byte, text string, first bool, unsafe func(rune, bool) bool) []byte {
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError || unsafe(r, first) {
			for i := range size {
				dst = append(dst, '%', hexDigits[text[i]>>4], hexDigits[text[i]&15])
			}
		} else {
			dst = append(dst, text[:size]...)
		}
		text, first = text[size:], r == '/'
	}
	return dst
}
