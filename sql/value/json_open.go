package value

import (
	"hash/maphash"
	"math"
	"math/bits"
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
	s.array(1, nil, true)
	return slices.Clip(arena.values[start:])
}

// Element returns that of an Array at an index from 0, and reads no further.
func (v Value) Element(index int64, arena *Arena) (element Value, found bool) {
	if v.tag&encoded == 0 {
		if found = uint64(index) < uint64(v.size); found {
			element = v.Elements(nil)[index]
		}
		return element, found
	}
	s := reread(v.Bytes(), arena)
	for more, i := s.more(0); more && index >= 0; more, i = s.more(i) {
		if element, i = s.value(i, nil, nil, index == 0); index == 0 {
			return element, true
		}
		index--
	}
	return Value{}, false
}

// Source returns the JSON text of an Array or Object, as it was read if it was.
func (v Value) Source() []byte {
	if v.tag&encoded == 0 {
		return v.AppendJSON(nil)
	}
	return v.Bytes()
}

func openObject(src []byte, arena *Arena) []Member {
	s := reread(src, arena)
	s.opens, s.firstMember = true, len(arena.members)
	s.container(0, nil, nil)
	return s.opened
}

// Unique drops repeated names in place. Each keeps its first position and its last value.
func (a *Arena) Unique(members []Member) []Member {
	var hashes, repeatedHashes uint64
	for i := range members {
		bit := uint64(1) << hashName(members[i].Name)
		hashes, repeatedHashes = hashes|bit, repeatedHashes|hashes&bit
	}
	if repeatedHashes == 0 {
		return members
	}
	// A table of places in kept, from 1, that is at most half full.
	size := 2 << bits.Len(uint(len(members)))
	a.places = slices.Grow(a.places[:0], size)[:size]
	clear(a.places)
	kept := members[:0]
	for _, member := range members {
		at := int(maphash.String(nameSeed, member.Name)) & (size - 1)
		for a.places[at] != 0 && kept[a.places[at]-1].Name != member.Name {
			at = (at + 1) & (size - 1)
		}
		if earlier := a.places[at]; earlier != 0 {
			kept[earlier-1] = member
		} else {
			kept = append(kept, member)
			a.places[at] = uint32(len(kept))
		}
	}
	return kept
}

var nameSeed = maphash.MakeSeed()
