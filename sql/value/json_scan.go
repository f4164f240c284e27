package value

import (
	"encoding/hex"
	"fmt"
	"math"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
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
	v, end := s.value(0, nil, nil, true)
	if err := s.finish(end); err != nil {
		return Value{}, err
	}
	return v, nil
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
	// opens has the members of the outermost object kept in opened.
	opens bool
	// firstMember is where in the arena they start.
	firstMember int
	opened      []Member
	// leadsKept counts those of all shapes.
	leadsKept *int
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

// finish returns what is wrong with a text whose value has ended at i.
func (s *scanner) finish(i int) error {
	if _, i = s.next(i); i != len(s.src) {
		s.fail(i, "expected the end of the text")
	}
	return s.err
}

// value scans any value. Unless keep is set, the result is meaningless.
func (s *scanner) value(i int, wanted *pathNode, known *shape, keep bool) (Value, int) {
	c, i := s.next(i)
	switch {
	case c-'0' <= 9 || c == '-':
		return s.number(i, keep)
	case c == '"':
		return s.text(i, keep)
	case c == '{' || c == '[':
		return s.container(i, wanted, known)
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

func (s *scanner) container(start int, wanted *pathNode, known *shape) (Value, int) {
	if s.depth++; s.depth > s.maxDepth {
		return Value{}, s.fail(start, fmt.Sprintf("nested deeper than %d levels (limits.jsonDepth)", s.maxDepth))
	}
	rough, t, end := s.rough, encoded, 0
	if s.src[start] == '[' {
		t, end = t|tag(Array), s.array(start+1, known.ofElements(wanted))
	} else {
		t, end = t|tag(Object), s.object(start, wanted, known)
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

func (s *scanner) array(i int, known *shape) int {
	c, i := s.next(i)
	if c == ']' {
		return i + 1
	}
	for {
		for src := s.src; i+8 <= len(src); {
			w := wordAt(src, i)
			point, size := shortNumber(w)
			if !isTidy(w, point, size) || byteOf(w, size) != ',' {
				break
			}
			i += int(size) + 1
		}
		_, i = s.value(i, nil, known, false)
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

// plainRun returns the offset of the first byte from i on that is a quote, a
// backslash, a control character or not ASCII, or else len(src).
func plainRun(src []byte, i int) int {
	for ; i+8 <= len(src); i += 8 {
		if marks := markUnplain(wordAt(src, i)); marks != 0 {
			return i + int(firstMarked(marks))
		}
	}
	for i < len(src) && src[i]-' ' < utf8.RuneSelf-' ' && src[i] != '"' && src[i] != '\\' {
		i++
	}
	return i
}

func (s *scanner) text(quote int, keep bool) (Value, int) {
	for src, i := s.src, quote+1; len(src) >= 8; i += 8 {
		w := paddedWordAt(src, i)
		if marks := markUnplain(w); marks != 0 {
			run := firstMarked(marks)
			if byteOf(w, run) != '"' {
				break
			}
			i += int(run)
			return Value{ptr: unsafe.Pointer(&src[quote+1]), size: uint32(i - quote - 1), tag: tag(Text) | plain}, i + 1
		}
	}
	return s.anyText(quote, keep)
}

func (s *scanner) anyText(quote int, keep bool) (Value, int) {
	start, needsDecoding := quote+1, false
	for i := start; ; {
		if c := s.peek(i); c < utf8.RuneSelf && c != '\\' {
			i = plainRun(s.src, i)
		}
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

var escaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unescape reads the escape that src starts with. The size is 0 if it is none.
func unescape(src []byte) (r rune, size int) {
	if len(src) >= 2 && escaped[src[1]] != 0 {
		return rune(escaped[src[1]]), 2
	}
	r, ok := codeUnit(src)
	if !ok {
		return 0, 0
	}
	if utf16.IsSurrogate(r) {
		if low, ok := codeUnit(src[6:]); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
			return utf16.DecodeRune(r, low), 12
		}
	}
	return r, 6
}

func codeUnit(src []byte) (rune, bool) {
	if len(src) < 6 || src[0] != '\\' || src[1] != 'u' {
		return 0, false
	}
	var unit [2]byte
	_, err := hex.Decode(unit[:], src[2:6])
	return rune(unit[0])<<8 | rune(unit[1]), err == nil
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
