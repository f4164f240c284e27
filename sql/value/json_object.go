package value

import (
	"slices"
	"unsafe"
)

// object scans members, and puts the wanted ones in their slots.
func (s *scanner) object(start int, wanted *pathNode, known *shape) int {
	// expected leads to the next member's lead. It is nil where nothing is remembered.
	expected := known.readyFor(wanted)
	for i := start; i != failed; {
		if expected != nil {
			expected, i = s.follow(expected, i)
		}
		rough, isFirst := s.rough, i == start
		c, at := s.next(i)
		if isFirst {
			c, at = s.next(i + 1)
		}
		switch {
		case c == '}':
			if s.isOpening() {
				s.keepMembers(known, expected != nil)
			}
			return at + 1
		case isFirst:
		case c == ',':
			_, at = s.next(at + 1)
		default:
			return s.fail(at, "expected , or }")
		}
		l := known.replace(expected, s.leadsKept)
		if i, expected = s.unexpectedMember(i, at, rough, wanted, l), nil; l != nil {
			expected = &l.next
		}
	}
	return failed
}

func (s *scanner) isOpening() bool { return s.opens && s.depth == 1 }

// follow scans members for as long as they start with the leads that are expected.
func (s *scanner) follow(expected **lead, i int) (**lead, int) {
	for l := *expected; l != nil && l.endsAreAt(s.src, i) && l.middleIsAt(s.src, i); l = *expected {
		if l.passable && !s.isOpening() {
			if after, end := pass(expected, s.src, i); end > i {
				expected, i = after, end
				continue
			}
		}
		s.rough += l.rough
		name := unsafe.String((*byte)(addressOf(s.src, i+l.nameStart)), l.nameSize)
		expected, i = &l.next, s.member(i+l.size, name, l.child, l.inner)
	}
	return expected, i
}

// pass steps over members that hold short numbers that nobody wants, as most of a wide payload's do.
// It calls nothing, so that its variables stay in registers.
func pass(expected **lead, src []byte, i int) (**lead, int) {
	for l := *expected; l != nil && l.passable && i+l.size+8 <= len(src) && l.endsAreAt(src, i); l = l.next {
		w := wordAt(src, i+l.size)
		point, size := shortNumber(w)
		if !isTidy(w, point, size) {
			break
		}
		expected, i = &l.next, i+l.size+int(size)
	}
	return expected, i
}

// unexpectedMember scans one whose name is at quote. It has l, if there is one, learn the text from start to the value.
func (s *scanner) unexpectedMember(start, quote, roughAtStart int, wanted *pathNode, l *lead) int {
	if s.peek(quote) != '"' {
		return s.fail(quote, "expected a name in double quotes")
	}
	name, i := s.text(quote, true)
	c, i := s.next(i)
	if c != ':' {
		return s.fail(i, "expected :")
	}
	var child *pathNode
	if c, i = s.next(i + 1); wanted != nil && wanted.children != nil {
		child = wanted.child(name.Text())
	}
	if l == nil {
		return s.member(i, name.Text(), child, nil)
	}
	if name.tag&plain != 0 {
		l.child, l.nameStart, l.nameSize, l.rough = child, quote+1-start, int(name.size), s.rough-roughAtStart
		l.learn(s.src[start:], i-start, c)
	}
	return s.member(i, name.Text(), child, l.inner)
}

// member scans a value, and keeps it if it is wanted.
func (s *scanner) member(i int, name string, child *pathNode, known *shape) int {
	if child != nil && child.children != nil && s.slots[child.slot].Kind() == Object {
		child.clearBelow(s.slots) // of a repeated name only the last counts
	}
	var v Value
	switch c, keep := s.peek(i), child != nil || s.isOpening(); {
	case c-'0' <= 9:
		v, i = s.number(i, keep)
	case c == '"':
		v, i = s.text(i, keep)
	default:
		v, i = s.value(i, child, known, keep)
	}
	if child != nil {
		s.slots[child.slot] = v
	}
	if s.isOpening() {
		// Filling it in place is faster than copying it there.
		arena := s.arena
		arena.members = append(arena.members, Member{})
		member := &arena.members[len(arena.members)-1]
		member.Name, member.Value = name, v
	}
	return i
}

// keepMembers makes opened of what the arena has gained. With followed, each has a lead in the shape.
func (s *scanner) keepMembers(known *shape, followed bool) {
	all := slices.Clip(s.arena.members[s.firstMember:])
	if s.opened = all; followed && len(all) <= known.distinct {
		return
	}
	if s.opened = s.arena.Unique(all); followed && len(s.opened) == len(all) {
		known.distinct = len(all)
	}
}
