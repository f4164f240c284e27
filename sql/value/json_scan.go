package value

import (
	"fmt"
	"math"
	"slices"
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
	rough, t, end := s.rough, encoded|tag(Array), 0
	switch {
	case s.src[start] == '{':
		t, end = encoded|tag(Object), s.object(start, wanted, known)
	case wanted != nil && wanted.listed:
		first, decoded := len(s.arena.values), len(s.arena.bytes)
		// Text with escapes would not be written again just as it came.
		if end = s.array(start+1, known.ofElements(wanted), true); end != failed && len(s.arena.bytes) == decoded {
			s.depth--
			return NewArray(slices.Clip(s.arena.values[first:])), end
		}
	default:
		end = s.array(start+1, known.ofElements(wanted), false)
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

// array scans elements, and with keep adds them to the arena's values.
func (s *scanner) array(i int, known *shape, keep bool) int {
	c, i := s.next(i)
	if c == ']' {
		return i + 1
	}
	for {
		var element Value
		if keep {
			s.arena.values, i = appendNumbers(s.arena.values, s.src, i)
			element, i = s.value(i, nil, known, true)
			s.arena.values = append(s.arena.values, element)
		} else {
			_, i = s.value(passNumbers(s.src, i), nil, known, false)
		}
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
