package value

import (
	"slices"
	"unsafe"
)

// largestKept is the size in bytes of the largest slab that outlives a Reset,
// so that one huge payload does not pin its memory for good.
const largestKept = 512 << 10

// Arena holds the parts of short-lived values, so that making them allocates
// nothing once it has grown. The zero Arena is ready to use.
type Arena struct {
	bytes   []byte
	values  []Value
	members []Member
	places  []uint32 // scratch for finding repeated names
}

// Reset ends the life of every value made in the arena.
func (a *Arena) Reset() {
	a.bytes, a.values, a.members = a.bytes[:0], a.values[:0], a.members[:0]
}

// Mark is a moment in the life of an arena.
type Mark struct{ bytes, values, members int }

// Mark returns the present moment.
func (a *Arena) Mark() Mark { return Mark{len(a.bytes), len(a.values), len(a.members)} }

// Release ends the life of the values made since a mark.
func (a *Arena) Release(m Mark) {
	a.bytes, a.values, a.members = a.bytes[:m.bytes], a.values[:m.values], a.members[:m.members]
}

// Size returns the bytes in use.
func (a *Arena) Size() int {
	return len(a.bytes) + len(a.values)*int(unsafe.Sizeof(Value{})) + len(a.members)*int(unsafe.Sizeof(Member{}))
}

// Shrink is Reset, and also gives up slabs that have grown unusually large.
func (a *Arena) Shrink() {
	const largestPart = 40 // a Member
	if max(cap(a.bytes), max(cap(a.values), cap(a.members))*largestPart) > largestKept {
		*a = Arena{}
	}
	a.Reset()
}

// Buffer returns an empty slice to append to and then pass to Text or Bytes.
// The arena must not be used in between.
func (a *Arena) Buffer() []byte { return a.bytes[len(a.bytes):] }

// Text returns text with a copy of b, which costs nothing if b came from Buffer.
func (a *Arena) Text(b []byte) Value { return BorrowText(a.keep(b)) }

// Bytes is like Text, for bytes.
func (a *Arena) Bytes(b []byte) Value { return NewBytes(a.keep(b)) }

func (a *Arena) keep(b []byte) []byte {
	a.bytes = append(a.bytes, b...)
	return a.bytes[len(a.bytes)-len(b):]
}

// Values returns an empty slice with room for n values.
func (a *Arena) Values(n int) []Value { return reserve(&a.values, n) }

// Members returns an empty slice with room for n members.
func (a *Arena) Members(n int) []Member { return reserve(&a.members, n) }

// ExpectMembers makes room for n more members at once.
func (a *Arena) ExpectMembers(n int) { a.members = slices.Grow(a.members, n) }

func reserve[T Value | Member](slab *[]T, n int) []T {
	start := len(*slab)
	*slab = slices.Grow(*slab, n)[:start+n]
	return (*slab)[start : start : start+n]
}
