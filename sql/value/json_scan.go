package value

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// SyntaxError says where and why a text is not JSON.
type SyntaxError struct {
	Offset  int
	Problem string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("invalid JSON at byte %d: %s", e.Offset+1, e.Problem)
}

// ParseJSON validates src and returns its value, which borrows src.
func ParseJSON(src []byte, maxDepth int, arena *Arena) (Value, error) {
	s := scanner{src: src, arena: arena, maxDepth: maxDepth}
	return s.document(nil)
}

// failed is the offset that the scanner's methods return after an error.
const failed = math.MaxInt

// scanner validates JSON in one pass and makes values of the parts asked for.
// Its methods take the offset at which to start and return the one at which they ended.
type scanner struct {
	src             []byte
	arena           *Arena
	slots           []Value
	depth, maxDepth int
	// rough counts what we would write differently: white space, padded
	// numbers, broken UTF-8. A container without any is passed on verbatim.
	rough int
	err   error
	// opens has the members of the outermost object kept in opened, and no slot filled.
	opens  bool
	opened []Member
}

func (s *scanner) fail(i int, problem string) int {
	if s.err == nil {
		s.err = &SyntaxError{Offset: min(i, len(s.src)), Problem: problem}
	}
	return failed
}

// peek returns the byte at i, or 0 past the end.
func (s *scanner) peek(i int) byte {
	if uint(i) < uint(len(s.src)) {
		return s.src[i]
	}
	return 0
}

// next skips white space, and returns the byte after it and its offset.
func (s *scanner) next(i int) (byte, int) {
	for ; uint(i) < uint(len(s.src)); i++ {
		if c := s.src[i]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c, i
		}
		s.rough++
	}
	return 0, i
}

func (s *scanner) document(wanted *pathNode) (Value, error) {
	v, i := s.value(0, wanted, true)
	if _, i = s.next(i); i != len(s.src) {
		s.fail(i, "expected the end of the text")
		return Value{}, s.err
	}
	return v, nil
}

// value scans any value. Unless keep is set, the result is meaningless.
func (s *scanner) value(i int, wanted *pathNode, keep bool) (Value, int) {
	c, i := s.next(i)
	switch {
	case c-'0' <= 9 || c == '-':
		return s.number(i, keep)
	case c == '"':
		return s.text(i, keep)
	case c == '{' || c == '[':
		return s.container(i, wanted)
	case c == 't':
		return NewBool(true), s.word(i, "true")
	case c == 'f':
		return NewBool(false), s.word(i, "false")
	case c == 'n':
		return NewNull(), s.word(i, "null")
	}
	return Value{}, s.fail(i, "expected a value")
}

func (s *scanner) word(i int, word string) int {
	if end := i + len(word); end <= len(s.src) && string(s.src[i:end]) == word {
		return end
	}
	return s.fail(i, "expected a value")
}

func (s *scanner) container(start int, wanted *pathNode) (Value, int) {
	if s.depth++; s.depth > s.maxDepth {
		return Value{}, s.fail(start, fmt.Sprintf("nested deeper than %d levels (limits.jsonDepth)", s.maxDepth))
	}
	rough, t, end := s.rough, encoded, 0
	switch {
	case s.src[start] == '[':
		t, end = t|tag(Array), s.array(start+1)
	case s.opens && s.depth == 1:
		t, end = t|tag(Object), s.open(start+1)
	default:
		t, end = t|tag(Object), s.object(start+1, wanted)
	}
	if end == failed {
		return Value{}, failed
	}
	s.depth--
	if s.rough == rough {
		t |= verbatim
	}
	return borrow(s.src[start:end], t), end
}

func (s *scanner) array(i int) int {
	c, i := s.next(i)
	if c == ']' {
		return i + 1
	}
	for {
		_, i = s.value(i, nil, false)
		switch c, i = s.next(i); c {
		case ',':
			i++
		case ']':
			return i + 1
		default:
			return s.fail(i, "expected , or ]")
		}
	}
}

// object scans members, and puts the wanted ones in their slots.
func (s *scanner) object(i int, wanted *pathNode) int {
	c, i := s.next(i)
	if c == '}' {
		return i + 1
	}
	descend := wanted != nil && wanted.children != nil
	for {
		if c != '"' {
			return s.fail(i, "expected a name in double quotes")
		}
		var name Value
		name, i = s.text(i, descend)
		if c, i = s.next(i); c != ':' {
			return s.fail(i, "expected :")
		}
		var child *pathNode
		if descend {
			child = wanted.child(name.Text())
		}
		if child == nil {
			_, i = s.value(i+1, nil, false)
		} else {
			if s.slots[child.slot].Kind() == Object {
				child.clearBelow(s.slots) // of a repeated name only the last counts
			}
			s.slots[child.slot], i = s.value(i+1, child, true)
		}
		switch c, i = s.next(i); c {
		case ',':
			c, i = s.next(i + 1)
		case '}':
			return i + 1
		default:
			return s.fail(i, "expected , or }")
		}
	}
}

// plainRun returns the offset of the first byte from i on that is a quote, a
// backslash, a control character or not ASCII, or else len(src).
func plainRun(src []byte, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(src); i += 8 {
		w := binary.LittleEndian.Uint64(src[i:])
		// A byte that is less than what is subtracted from it gets its high bit set.
		if found := (w | (w - ones*' ') | (w ^ ones*'"' - ones) | (w ^ ones*'\\' - ones)) & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(src) && src[i]-' ' < utf8.RuneSelf-' ' && src[i] != '"' && src[i] != '\\' {
		i++
	}
	return i
}

func (s *scanner) text(quote int, keep bool) (Value, int) {
	start, needsDecoding := quote+1, false
	for i := start; ; {
		i = plainRun(s.src, i)
		switch c := s.peek(i); {
		case c == '"':
			if needsDecoding && keep {
				return s.arena.Text(appendUnescaped(s.arena.Buffer(), s.src[start:i])), i + 1
			}
			return borrow(s.src[start:i], tag(Text)|plain), i + 1
		case c == '\\':
			_, size := unescape(s.src[i:])
			if size == 0 {
				return Value{}, s.fail(i, "unknown escape")
			}
			i, needsDecoding = i+size, true
		case c >= utf8.RuneSelf:
			_, size := utf8.DecodeRune(s.src[i:])
			if size == 1 {
				needsDecoding = true
				s.rough++
			}
			i += size
		case i == len(s.src):
			return Value{}, s.fail(i, "the text has no closing quote")
		default:
			return Value{}, s.fail(i, "a control character must be escaped")
		}
	}
}

// unescape reads the escape that src starts with. The size is 0 if it is none.
func unescape(src []byte) (r rune, size int) {
	if len(src) >= 2 {
		if which := bytes.IndexByte([]byte(`"\/bfnrt`), src[1]); which >= 0 {
			return rune("\"\\/\b\f\n\r\t"[which]), 2
		}
	}
	r, ok := codeUnit(src)
	if !ok {
		return 0, 0
	}
	if low, ok := codeUnit(src[6:]); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
		return utf16.DecodeRune(r, low), 12
	}
	return r, 6
}

func codeUnit(src []byte) (rune, bool) {
	if len(src) < 6 || src[0] != '\\' || src[1] != 'u' {
		return 0, false
	}
	unit, err := strconv.ParseUint(BorrowText(src[2:6]).Text(), 16, 16)
	return rune(unit), err == nil
}

// appendUnescaped decodes validated text. What is not Unicode becomes U+FFFD.
func appendUnescaped(dst, src []byte) []byte {
	for {
		run := plainRun(src, 0)
		if dst, src = append(dst, src[:run]...), src[run:]; len(src) == 0 {
			return dst
		}
		r, size := utf8.DecodeRune(src)
		if r == '\\' {
			r, size = unescape(src)
		}
		dst, src = utf8.AppendRune(dst, r), src[size:]
	}
}
