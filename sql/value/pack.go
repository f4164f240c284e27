package value

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"time"
)

// A packed value is how operators keep one, in memory and in checkpoints. It is a byte with
// the Kind in its low half and the flags of the tag in its high half, and then:
//
//	Bool            a byte
//	Int             a varint
//	Float           8 bytes, and then the payload's digits as sized text, which is empty unless they say more
//	Text, Bytes     a uvarint size, and the bytes
//	Time            varints: Unix seconds, nanoseconds, and the zone's offset in seconds
//	Array, Object   if encoded, sized JSON text; else a uvarint count and the parts, each member after its sized name

// AppendPacked appends a form of v that borrows nothing.
func (v Value) AppendPacked(dst []byte) []byte {
	dst = append(dst, byte(v.tag)|byte(v.tag>>8<<4))
	switch kind := v.Kind(); {
	case kind == Int:
		return binary.AppendVarint(dst, v.Int())
	case kind == Float:
		if dst = binary.LittleEndian.AppendUint64(dst, v.bits); v.size > exactFloatDigits {
			return appendSized(dst, v.Text())
		}
		return append(dst, 0)
	case kind == Text || kind == Bytes || v.tag&encoded != 0:
		return appendSized(dst, v.Text())
	case kind == Bool:
		return append(dst, byte(v.bits))
	case kind == Time:
		_, offset := v.Time().Zone()
		return binary.AppendVarint(binary.AppendVarint(binary.AppendVarint(dst, v.Int()), int64(v.size)), int64(offset))
	case kind == Array:
		dst = binary.AppendUvarint(dst, uint64(v.size))
		for _, element := range v.Elements(nil) {
			dst = element.AppendPacked(dst)
		}
	case kind == Object:
		dst = binary.AppendUvarint(dst, uint64(v.size))
		for _, member := range v.Members(nil) {
			dst = member.Value.AppendPacked(appendSized(dst, member.Name))
		}
	}
	return dst
}

func appendSized(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func cutSized(src []byte) (content, rest []byte) {
	size, n := binary.Uvarint(src)
	return src[n : n+int(size)], src[n+int(size):]
}

func cutVarint(src []byte) (int64, []byte) {
	number, n := binary.Varint(src)
	return number, src[n:]
}

// Unpack returns the first value that AppendPacked wrote, which borrows src, and what follows it.
func Unpack(src []byte, arena *Arena) (v Value, rest []byte) {
	t, src := tag(src[0]&15)|tag(src[0]>>4)<<8, src[1:]
	switch kind := Kind(t); {
	case kind == Int:
		n, rest := cutVarint(src)
		return Value{bits: uint64(n), tag: t}, rest
	case kind == Float:
		digits, rest := cutSized(src[8:])
		v = borrow(digits, t)
		v.bits = binary.LittleEndian.Uint64(src)
		return v, rest
	case kind == Text || kind == Bytes || t&encoded != 0:
		content, rest := cutSized(src)
		return borrow(content, t), rest
	case kind == Bool:
		return NewBool(src[0] != 0), src[1:]
	case kind == Time:
		return unpackTime(src)
	case kind >= Array:
		return unpackParts(kind, src, arena)
	}
	return Value{tag: t}, src
}

func unpackTime(src []byte) (Value, []byte) {
	seconds, src := cutVarint(src)
	nanoseconds, src := cutVarint(src)
	offset, src := cutVarint(src)
	zone := time.UTC
	if offset != 0 {
		zone = time.FixedZone("", int(offset))
	}
	return NewTime(time.Unix(seconds, nanoseconds).In(zone)), src
}

func unpackParts(kind Kind, src []byte, arena *Arena) (Value, []byte) {
	count, n := binary.Uvarint(src)
	if src = src[n:]; kind == Array {
		elements := arena.Values(int(count))[:count]
		for i := range elements {
			elements[i], src = Unpack(src, arena)
		}
		return NewArray(elements), src
	}
	members := arena.Members(int(count))[:count]
	for i := range members {
		name, rest := cutSized(src)
		members[i].Name = BorrowText(name).Text()
		members[i].Value, src = Unpack(rest, arena)
	}
	return NewObject(members), src
}

// AppendKey appends bytes that are equal just for values that are the Same. Keys can be joined without ambiguity.
func (v Value) AppendKey(dst []byte, arena *Arena) []byte {
	switch kind := v.Kind(); kind {
	case Text, Bytes:
		return appendSized(append(dst, byte(kind)), v.Text())
	case Int, Float:
		return v.appendNumberKey(dst)
	case Time:
		return NewTime(v.Time().UTC()).AppendPacked(dst)
	case Array:
		elements := v.Elements(arena)
		dst = binary.AppendUvarint(append(dst, byte(kind)), uint64(len(elements)))
		for _, element := range elements {
			dst = element.AppendKey(dst, arena)
		}
		return dst
	case Object:
		members := v.Members(arena)
		members = append(arena.Members(len(members)), members...)
		slices.SortFunc(members, func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
		dst = binary.AppendUvarint(append(dst, byte(kind)), uint64(len(members)))
		for _, member := range members {
			dst = member.Value.AppendKey(appendSized(dst, member.Name), arena)
		}
		return dst
	case Bool:
		return v.AppendPacked(dst)
	}
	return append(dst, byte(Null))
}

// appendNumberKey goes by the digits from 2^53 on, as CompareNumbers does: long ids differ where floats do not.
func (v Value) appendNumberKey(dst []byte) []byte {
	whole, isWhole := v.Whole()
	var digits string
	if v.Kind() == Float && math.Abs(v.Float()) >= 1<<53 && (v.size != 0 || !isWhole) {
		exact := v.exact()
		whole, isWhole, digits = exact.Num().Int64(), exact.IsInt() && exact.Num().IsInt64(), exact.RatString()
	}
	if isWhole {
		return binary.AppendVarint(append(dst, byte(Int)), whole)
	}
	if dst = binary.LittleEndian.AppendUint64(append(dst, byte(Float)), v.bits); digits != "" {
		return appendSized(dst, digits)
	}
	return dst
}
