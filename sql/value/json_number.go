package value

import (
	"math"
	"strconv"
)

// A float holds up to 15 digits and these powers exactly, so their quotient is correctly rounded.
var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

const (
	exactFloatDigits = 15
	exactIntDigits   = 18
)

// digits adds the digits at i to mantissa, which may overflow.
func digits(src []byte, i int, mantissa int64) (int64, int) {
	for ; uint(i) < uint(len(src)) && src[i]-'0' <= 9; i++ {
		mantissa = mantissa*10 + int64(src[i]-'0')
	}
	return mantissa, i
}

// tidyNumber returns the value of what shortNumber found, times a sign.
func tidyNumber(w uint64, point, size uint, sign int64) (uint64, tag) {
	if point == size {
		return uint64(sign * leadingDigits(w, size)), tag(Int)
	}
	return math.Float64bits(float64(sign*leadingDigits(withoutByte(w, point), size)) / powersOfTen[(size-point-1)&7]), tag(Float)
}

// minusAt returns 1 for a minus sign and else 0, so that nothing branches on it.
func minusAt(src []byte, i int) int { return int((uint32(src[i]^'-') - 1) >> 31) }

// passNumbers steps over short numbers that are each followed by a comma, as in an array of samples.
func passNumbers(src []byte, i int) int {
	for i+9 <= len(src) {
		minus := minusAt(src, i)
		w := wordAt(src, i+minus)
		point, size := shortNumber(w)
		if !isTidy(w, point, size) || byteOf(w, size) != ',' || isMinusZero(src, i) {
			break
		}
		i += minus + int(size) + 1
	}
	return i
}

// appendNumbers is like passNumbers, and keeps them.
func appendNumbers(dst []Value, src []byte, i int) ([]Value, int) {
	for i+9 <= len(src) {
		minus := minusAt(src, i)
		w := wordAt(src, i+minus)
		point, size := shortNumber(w)
		if !isTidy(w, point, size) || byteOf(w, size) != ',' || isMinusZero(src, i) {
			break
		}
		v := Value{ptr: addressOf(src, i), size: uint32(minus) + uint32(size)}
		v.bits, v.tag = tidyNumber(w, point, size, int64(1-2*minus))
		dst, i = append(dst, v), i+int(v.size)+1
	}
	return dst, i
}

func isMinusZero(src []byte, i int) bool { return wordAt(src, i)&0xFFFFFF == '-'|'0'<<8|','<<16 }

// number scans a number. The result keeps its digits, less needless zeros,
// which spares formatting it and keeps more of them than a float holds.
func (s *scanner) number(start int, keep bool) (Value, int) {
	if src := s.src; len(src) >= 8 {
		w := paddedWordAt(src, start)
		if point, size := shortNumber(w); isTidy(w, point, size) {
			v := Value{ptr: addressOf(src, start), size: uint32(size)}
			if keep {
				v.bits, v.tag = tidyNumber(w, point, size, 1)
			}
			return v, start + int(size)
		}
	}
	return s.anyNumber(start, keep)
}

func (s *scanner) anyNumber(start int, keep bool) (Value, int) {
	src, first := s.src, start
	if src[first] == '-' {
		first++
	}
	mantissa, point := int64(0), first
	if first+8 <= len(src) && markNonDigits(wordAt(src, first)) == 0 { // as in a timestamp
		mantissa, point = leadingDigits(wordAt(src, first), 8), first+8
	}
	mantissa, point = digits(src, point, mantissa)
	if point == first || src[first] == '0' && point > first+1 {
		return Value{}, s.fail(start, "malformed number")
	}
	end, trimmed, places := point, point, 0
	if s.peek(point) == '.' {
		mantissa, end = digits(src, point+1, mantissa)
		if places, trimmed = end-point-1, end; places == 0 {
			return Value{}, s.fail(start, "malformed number")
		}
		if src[end-1] == '0' {
			trimmed = trimZeros(src, point, end)
			s.rough++
		}
	}
	if s.peek(end)|0x20 == 'e' {
		return s.exponent(start, end+1)
	}
	if first > start {
		if trimmed == first+1 && src[first] == '0' {
			s.rough++ // -0 is written as 0
			return NewInt(0), end
		}
		mantissa = -mantissa
	}
	v, count := borrow(src[start:trimmed], tag(Float)), point-first+places
	switch {
	case count <= exactIntDigits && (places == 0 || !keep):
		v.bits, v.tag = uint64(mantissa), tag(Int)
	case count <= exactFloatDigits:
		v.bits = math.Float64bits(float64(mantissa) / powersOfTen[places])
	default:
		return s.longNumber(v, trimmed == point, start, end)
	}
	return v, end
}

func trimZeros(src []byte, point, end int) int {
	for src[end-1] == '0' {
		end--
	}
	if end == point+1 {
		return point
	}
	return end
}

// longNumber gives v, which so far has only digits, its value.
func (s *scanner) longNumber(v Value, whole bool, start, end int) (Value, int) {
	if whole {
		if n, err := strconv.ParseInt(v.Text(), 10, 64); err == nil {
			v.bits, v.tag = uint64(n), tag(Int)
			return v, end
		}
	}
	f, err := strconv.ParseFloat(v.Text(), 64)
	if err != nil {
		return Value{}, s.fail(start, "number out of range")
	}
	v.bits = math.Float64bits(f)
	return v, end
}

func (s *scanner) exponent(start, i int) (Value, int) {
	if c := s.peek(i); c == '+' || c == '-' {
		i++
	}
	_, end := digits(s.src, i, 0)
	if end == i {
		return Value{}, s.fail(start, "malformed number")
	}
	s.rough++
	v, end := s.longNumber(borrow(s.src[start:end], tag(Float)), false, start, end)
	return NewFloat(v.Float()), end
}
