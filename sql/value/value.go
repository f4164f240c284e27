// Package value holds the dialect's values, and reads and writes them as JSON.
//
// A Value borrows: its text may point into a payload, and its parts into an
// Arena. It is valid only as long as those are, so whoever keeps one copies it.
package value

import (
	"math"
	"time"
	"unsafe"
)

// Kind is the type of a Value.
type Kind uint8

// The kinds. Missing and Null act alike in expressions and differ in output.
const (
	Missing Kind = iota
	Null
	Bool
	Int
	Float
	Text
	Bytes
	Time
	Array
	Object
)

func (k Kind) String() string {
	return [...]string{"null", "null", "boolean", "number", "number", "text", "bytes", "datetime", "array", "object"}[k]
}

// tag is a Kind with the flags below. They share a field because the compiler
// keeps only structs of up to four fields in registers.
type tag uint16

const (
	bigint   tag = 1 << (8 + iota) // an Int by declaration, literal or cast
	plain                          // Text that JSON need not escape
	encoded                        // an Array or Object still in its validated JSON text
	verbatim                       // encoded, and already just as we would write it
)

// Value is a tagged value. The zero Value is Missing.
type Value struct {
	// ptr and size locate the text, elements or members. For a number they
	// locate its digits in the payload, if those can be written out again.
	ptr  unsafe.Pointer
	bits uint64
	size uint32
	tag  tag
}

// Member is one name and value of an Object.
type Member struct {
	Name  string
	Value Value
}

// NewNull returns an explicit null.
func NewNull() Value { return Value{tag: tag(Null)} }

// NewBool returns a boolean.
func NewBool(b bool) Value {
	if b {
		return Value{bits: 1, tag: tag(Bool)}
	}
	return Value{tag: tag(Bool)}
}

// NewInt returns a whole number that divides as a float does, like one from JSON.
func NewInt(n int64) Value { return Value{bits: uint64(n), tag: tag(Int)} }

// NewBigint returns a BIGINT: dividing it by another cuts toward zero.
func NewBigint(n int64) Value { return Value{bits: uint64(n), tag: tag(Int) | bigint} }

// NewFloat returns a float, which must be finite.
func NewFloat(f float64) Value { return Value{bits: math.Float64bits(f), tag: tag(Float)} }

// NewText returns text.
func NewText(s string) Value {
	return Value{ptr: unsafe.Pointer(unsafe.StringData(s)), size: uint32(len(s)), tag: tag(Text)}
}

// BorrowText returns text that borrows b.
func BorrowText(b []byte) Value { return borrow(b, tag(Text)) }

// NewBytes returns bytes that borrow b.
func NewBytes(b []byte) Value { return borrow(b, tag(Bytes)) }

// NewTime returns a datetime that keeps its zone.
func NewTime(t time.Time) Value {
	return Value{ptr: unsafe.Pointer(t.Location()), bits: uint64(t.Unix()), size: uint32(t.Nanosecond()), tag: tag(Time)}
}

// NewArray returns an array that borrows elements.
func NewArray(elements []Value) Value { return borrow(elements, tag(Array)) }

// NewObject returns an object that borrows members, whose names must differ.
func NewObject(members []Member) Value { return borrow(members, tag(Object)) }

func borrow[T byte | Value | Member](parts []T, t tag) Value {
	return Value{ptr: unsafe.Pointer(unsafe.SliceData(parts)), size: uint32(len(parts)), tag: t}
}

// Kind returns the value's type.
func (v Value) Kind() Kind { return Kind(v.tag) }

// IsNull reports whether v is Null or Missing.
func (v Value) IsNull() bool { return v.Kind() <= Null }

// IsNumber reports whether v is an Int or a Float.
func (v Value) IsNumber() bool { return v.Kind() == Int || v.Kind() == Float }

// IsBigint reports whether v is a BIGINT by declaration, literal or cast.
func (v Value) IsBigint() bool { return v.tag&bigint != 0 }

// WithoutBigint returns a number that divides as a float does.
func (v Value) WithoutBigint() Value {
	v.tag &^= bigint
	return v
}

// Bool returns the content of a Bool.
func (v Value) Bool() bool { return v.bits != 0 }

// Int returns the content of an Int.
func (v Value) Int() int64 { return int64(v.bits) }

// Float returns an Int or a Float as a float.
func (v Value) Float() float64 {
	if v.Kind() == Int {
		return float64(int64(v.bits))
	}
	return math.Float64frombits(v.bits)
}

// Whole returns v as an integer, if it is a number without a fraction that fits one.
func (v Value) Whole() (int64, bool) {
	if v.Kind() == Int {
		return v.Int(), true
	}
	f := v.Float()
	if v.Kind() != Float || f != math.Trunc(f) || math.Abs(f) >= 1<<63 {
		return 0, false
	}
	return int64(f), true
}

// Text returns the content of Text or Bytes. The string borrows as v does.
func (v Value) Text() string { return unsafe.String((*byte)(v.ptr), v.size) }

// Bytes returns the content of Text or Bytes, which must not be changed.
func (v Value) Bytes() []byte { return unsafe.Slice((*byte)(v.ptr), v.size) }

// Time returns the content of a Time.
func (v Value) Time() time.Time {
	return time.Unix(int64(v.bits), int64(v.size)).In((*time.Location)(v.ptr))
}

// Elements returns the content of an Array, which must not be changed.
func (v Value) Elements(arena *Arena) []Value {
	if v.tag&encoded != 0 {
		return openArray(v.Bytes(), arena)
	}
	return unsafe.Slice((*Value)(v.ptr), v.size)
}

// Members returns the content of an Object, which must not be changed.
func (v Value) Members(arena *Arena) []Member {
	if v.tag&encoded != 0 {
		return openObject(v.Bytes(), arena)
	}
	return unsafe.Slice((*Member)(v.ptr), v.size)
}

// Size returns about how many bytes v takes when it is written out, or any number above most if it is more.
// That can be far more than it takes in memory, where parts are shared.
func (v Value) Size(most int64) (size int64) {
	switch kind := v.Kind(); {
	case kind == Text || kind == Bytes || v.tag&encoded != 0:
		return int64(v.size)
	case kind == Array:
		for rest := v.Elements(nil); len(rest) > 0 && size <= most; rest = rest[1:] {
			size += 1 + rest[0].Size(most-size)
		}
	case kind == Object:
		for rest := v.Members(nil); len(rest) > 0 && size <= most; rest = rest[1:] {
			size += 1 + int64(len(rest[0].Name)) + rest[0].Value.Size(most-size)
		}
	}
	return size
}

// IsEncoded reports whether v is an Array or Object that is read from its JSON text each time that it is looked into.
func (v Value) IsEncoded() bool { return v.tag&encoded != 0 }

// Opened returns v in the form that is quickest to look into repeatedly.
func (v Value) Opened(arena *Arena) Value {
	if v.Kind() == Object {
		return NewObject(v.Members(arena))
	}
	return v
}

// Member returns the named member. It is Missing if v is not an Object.
func (v Value) Member(name string, arena *Arena) Value {
	if v.Kind() != Object {
		return Value{}
	}
	members := v.Members(arena)
	for i := range members {
		if members[i].Name == name {
			return members[i].Value
		}
	}
	return Value{}
}

// FindMember returns the named member, or nil. It searches from where the last
// search ended, since the members of similar objects mostly come in one order.
func FindMember(members []Member, next *int, name string) *Member {
	for range members {
		if *next == len(members) {
			*next = 0
		}
		member := &members[*next]
		if *next++; member.Name == name {
			return member
		}
	}
	return nil
}

// At follows a path of member names.
func (v Value) At(path []string, arena *Arena) Value {
	for _, name := range path {
		v = v.Member(name, arena)
	}
	return v
}
