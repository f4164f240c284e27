package value

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// These functions work on eight bytes at once, as a word whose low byte is the first.
// A loop over the bytes of a short text or number would end at a place that the processor cannot predict.

const ones, highs = 0x0101010101010101, 0x8080808080808080

// wordAt needs i+8 <= len(src). The compiler's own checks would be a third of a scan.
func wordAt(src []byte, i int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(addressOf(src, i))[:])
}

func addressOf(src []byte, i int) unsafe.Pointer {
	return unsafe.Add(unsafe.Pointer(unsafe.SliceData(src)), i)
}

// paddedWordAt has zeros for what is past the end. It needs len(src) >= 8.
func paddedWordAt(src []byte, i int) uint64 {
	if last := len(src) - 8; i > last {
		return wordAt(src, last) >> (8 * uint(i-last))
	}
	return wordAt(src, i)
}

func byteOf(w uint64, i uint) byte { return byte(w >> (8 * i & 63)) }

// firstMarked returns the first byte whose high bit is set, or 8.
func firstMarked(marks uint64) uint { return uint(bits.TrailingZeros64(marks)) / 8 }

// markSpecial marks the first quote, backslash or control character, and maybe some bytes after it.
func markSpecial(w uint64) uint64 {
	// A byte that is less than what is subtracted from it gets its high bit set.
	return ((w - ones*' ') | (w ^ ones*'"' - ones) | (w ^ ones*'\\' - ones)) &^ w & highs
}

// markNonDigits is right up to the first byte that is not ASCII.
func markNonDigits(w uint64) uint64 { return (w ^ ones*'0' + ones*(0x80-10) | w) & highs }

// shortNumber returns the size of the digits that a word starts with, with any one point among them, and where that is or would be.
func shortNumber(w uint64) (point, size uint) {
	others := markNonDigits(w)
	if point = firstMarked(others); byteOf(w, point) == '.' {
		others &= others - 1
	}
	return point, firstMarked(others)
}

// isTidy reports whether what shortNumber found is a whole JSON number, and written as we would write it.
func isTidy(w uint64, point, size uint) bool {
	return point > 0 && size < 8 && byteOf(w, size)|0x20 != 'e' && (byte(w) != '0' || point == 1) && (size == point || byteOf(w, size-1) > '0')
}

// leadingDigits returns the number in the first 1 to 8 bytes of a word, in which a zero byte is a 0.
func leadingDigits(w uint64, count uint) int64 {
	w = w << ((64 - 8*count) & 63) & (ones * 0x0F) * (10<<8 + 1) >> 8
	w = w & 0x00FF00FF00FF00FF * (100<<16 + 1) >> 16
	return int64(w & 0x0000FFFF0000FFFF * (10000<<32 + 1) >> 32)
}

// withoutByte moves the bytes before the ith up into its place.
func withoutByte(w uint64, i uint) uint64 {
	before := uint64(1)<<(8*i&63) - 1
	return w&before<<8 | w&^(before<<8|0xFF)
}
