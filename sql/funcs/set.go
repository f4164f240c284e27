package funcs

import (
	"hash/maphash"
	"math/bits"
	"slices"

	"runnel/sql/value"
)

// sameValue is value.Same, with short cuts for the usual kinds.
func sameValue(a, b value.Value, arena *value.Arena) bool {
	switch {
	case a.Kind() == value.Text:
		return b.Kind() == value.Text && a.Text() == b.Text()
	case a.IsNumber():
		return b.IsNumber() && value.CompareNumbers(a, b) == 0
	}
	defer arena.Release(arena.Mark())
	return value.Same(a, b, arena)
}

// valueSet is a hash table in the arena, where a map would allocate for each call. A free slot is Missing.
type valueSet struct {
	slots []value.Value
	arena *value.Arena
}

// The seed keeps a payload from choosing values that collide. No result depends on it.
var setSeed = maphash.MakeSeed()

// newValueSet returns a set of values, with room for so many more.
func newValueSet(arena *value.Arena, values []value.Value, room int) valueSet {
	size := 1 << bits.Len(uint(len(values)+room)*3/2)
	s := valueSet{arena.Values(size)[:size], arena}
	clear(s.slots)
	for _, v := range values {
		s.add(v)
	}
	return s
}

func (s valueSet) hash(v value.Value) uint64 {
	if v.Kind() == value.Text {
		return maphash.String(setSeed, v.Text())
	}
	if whole, ok := v.Whole(); ok {
		return maphash.Comparable(setSeed, whole)
	}
	defer s.arena.Release(s.arena.Mark())
	var room [64]byte
	return maphash.Bytes(setSeed, v.AppendKey(room[:0], s.arena))
}

// slot returns where v is, or else where it belongs.
func (s valueSet) slot(v value.Value) *value.Value {
	for i := s.hash(v); ; i++ {
		if slot := &s.slots[i&uint64(len(s.slots)-1)]; slot.Kind() == value.Missing || sameValue(*slot, v, s.arena) {
			return slot
		}
	}
}

func (s valueSet) has(v value.Value) bool { return s.slot(v).Kind() != value.Missing }

// add reports whether v is new.
func (s valueSet) add(v value.Value) bool {
	slot := s.slot(v)
	if slot.Kind() != value.Missing {
		return false
	}
	*slot = explicitNull(v)
	return true
}

func explicitNull(v value.Value) value.Value {
	if v.IsNull() {
		return value.NewNull()
	}
	return v
}

func union(ctx *Context, args []value.Value) (value.Value, error) {
	all, err := concatArrays(ctx, args)
	return elementsWhere(ctx, all, newValueSet(ctx.Arena, nil, len(opened(all))).add), err
}

func except(ctx *Context, args []value.Value) (value.Value, error) {
	return elementsWhere(ctx, args[0], newValueSet(ctx.Arena, opened(args[1]), len(opened(args[0]))).add), nil
}

func intersect(ctx *Context, args []value.Value) (value.Value, error) {
	a, b := opened(args[0]), opened(args[1])
	inA, taken := newValueSet(ctx.Arena, a, 0), newValueSet(ctx.Arena, nil, min(len(a), len(b)))
	return elementsWhere(ctx, args[1], func(v value.Value) bool { return inA.has(v) && taken.add(v) }), nil
}

func containsAny(ctx *Context, args []value.Value) (value.Value, error) {
	return value.NewBool(slices.ContainsFunc(opened(args[0]), newValueSet(ctx.Arena, opened(args[1]), 0).has)), nil
}
