package value

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Compare orders two values that are not null. Numbers, text, bytes and
// datetimes each compare among themselves, and a datetime with what reads as one.
func Compare(a, b Value) (int, error) {
	switch ka, kb := a.Kind(), b.Kind(); {
	case a.IsNumber() && b.IsNumber():
		return CompareNumbers(a, b), nil
	case ka == kb && (ka == Text || ka == Bytes):
		return strings.Compare(a.Text(), b.Text()), nil
	case ka == Time || kb == Time:
		ta, errA := a.ToTime()
		tb, errB := b.ToTime()
		if errA == nil && errB == nil {
			return ta.Compare(tb), nil
		}
	}
	return 0, fmt.Errorf("cannot compare %v with %v", a, b)
}

// Equal is the = operator on two values that are not null.
func Equal(a, b Value) (bool, error) {
	if a.Kind() == Bool && b.Kind() == Bool {
		return a.bits == b.bits, nil
	}
	order, err := Compare(a, b)
	return order == 0 && err == nil, err
}

// CompareNumbers orders two numbers exactly, also where a float cannot tell them apart.
func CompareNumbers(a, b Value) int {
	if a.Kind() == Int && b.Kind() == Int {
		return cmp.Compare(a.Int(), b.Int())
	}
	x, y := a.Float(), b.Float()
	switch {
	case x < y:
		return -1
	case x > y:
		return 1
	case math.Abs(x) < 1<<53:
		return 0
	}
	return a.exact().Cmp(b.exact())
}

// Order sorts values of any kinds: booleans, numbers, text, bytes, datetimes, arrays, objects, and last null.
func Order(a, b Value, arena *Arena) int {
	rank := [...]int{Bool: 1, Int: 2, Float: 2, Text: 3, Bytes: 4, Time: 5, Array: 6, Object: 7, Missing: 8, Null: 8}
	switch kind := a.Kind(); {
	case rank[kind] != rank[b.Kind()] || a.IsNull():
		return rank[kind] - rank[b.Kind()]
	case kind == Bool:
		return cmp.Compare(a.bits, b.bits)
	case kind == Array:
		return slices.CompareFunc(a.Elements(arena), b.Elements(arena), func(x, y Value) int { return Order(x, y, arena) })
	case kind == Object:
		return bytes.Compare(a.AppendKey(nil, arena), b.AppendKey(nil, arena))
	}
	order, _ := Compare(a, b) // they are of one sort
	return order
}

// Same reports whether two values of any kinds are equal. Null is the same as null, and the order of members does not count.
func Same(a, b Value, arena *Arena) bool {
	if a.IsEncoded() && b.IsEncoded() && a.Text() == b.Text() {
		return true
	}
	if a.Kind() != Object || b.Kind() != Object {
		return Order(a, b, arena) == 0
	}
	left, right := a.Members(arena), b.Members(arena)
	if !slices.EqualFunc(left, right, func(x, y Member) bool { return x.Name == y.Name }) {
		return len(left) == len(right) && Order(a, b, arena) == 0
	}
	return slices.EqualFunc(left, right, func(x, y Member) bool { return Same(x.Value, y.Value, arena) })
}
