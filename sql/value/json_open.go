package value

import (
	"iter"
	"math"
	"slices"
)

// reread returns a scanner for text that has been validated before.
func reread(src []byte, arena *Arena) scanner {
	return scanner{src: src, arena: arena, maxDepth: math.MaxInt}
}

// more steps over the bracket or comma at i, and reports whether an item follows.
func (s *scanner) more(i int) (bool, int) {
	c, i := s.next(i)
	if c == ']' || c == '}' {
		return false, i
	}
	c, i = s.next(i + 1)
	return c != ']' && c != '}', i
}

func openArray(src []byte, arena *Arena) []Value {
	s, start := reread(src, arena), len(arena.values)
	for more, i := s.more(0); more; more, i = s.more(i) {
		var element Value
		element, i = s.value(i, nil, true)
		arena.values = append(arena.values, element)
	}
	return slices.Clip(arena.values[start:])
}

// Source returns the JSON text of an Array or Object, as it was read if it was.
func (v Value) Source() []byte {
	if v.tag&encoded == 0 {
		return v.AppendJSON(nil)
	}
	return v.Bytes()
}

// Each yields the elements of an Array one at a time. Unlike with Elements,
// the arena may be reset between them if v came straight from JSON text.
func (v Value) Each(arena *Arena) iter.Seq[Value] {
	if v.tag&encoded == 0 {
		return slices.Values(v.Elements(arena))
	}
	return func(yield func(Value) bool) {
		s := reread(v.Bytes(), arena)
		for more, i := s.more(0); more; more, i = s.more(i) {
			var element Value
			if element, i = s.value(i, nil, true); !yield(element) {
				return
			}
		}
	}
}

func openObject(src []byte, arena *Arena) []Member {
	s := reread(src, arena)
	s.open(1)
	return s.opened
}

// open is like object, and keeps all members.
func (s *scanner) open(i int) int {
	c, i := s.next(i)
	if s.opened = nil; c == '}' {
		return i + 1
	}
	arena, start := s.arena, len(s.arena.members)
	var hashes, repeatedHashes uint64
	for {
		if c != '"' {
			return s.fail(i, "expected a name in double quotes")
		}
		var name Value
		name, i = s.text(i, true)
		if c, i = s.next(i); c != ':' {
			return s.fail(i, "expected :")
		}
		// Filling it in place is faster than copying it there.
		arena.members = append(arena.members, Member{})
		member := &arena.members[len(arena.members)-1]
		member.Name = name.Text()
		member.Value, i = s.value(i+1, nil, true)
		bit := uint64(1) << hashName(name.Text())
		repeatedHashes |= hashes & bit
		hashes |= bit
		if c, i = s.next(i); c != ',' {
			break
		}
		c, i = s.next(i + 1)
	}
	if c != '}' {
		return s.fail(i, "expected , or }")
	}
	if s.opened = slices.Clip(arena.members[start:]); repeatedHashes != 0 {
		s.opened = arena.Unique(s.opened)
	}
	return i + 1
}

// Unique drops repeated names in place. Each keeps its first position and its last value.
func (a *Arena) Unique(members []Member) []Member {
	const fewMembers = 24 // up to here a search beats a map
	indexed := len(members) > fewMembers
	if indexed {
		if a.names == nil {
			a.names = map[string]int{}
		}
		defer clear(a.names)
	}
	kept := members[:0]
	for _, member := range members {
		var earlier int
		if indexed {
			earlier = a.names[member.Name] - 1
		} else {
			earlier = slices.IndexFunc(kept, func(m Member) bool { return m.Name == member.Name })
		}
		if earlier >= 0 {
			kept[earlier] = member
			continue
		}
		if kept = append(kept, member); indexed {
			a.names[member.Name] = len(kept)
		}
	}
	return kept
}
