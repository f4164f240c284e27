package value

import (
	"cmp"
	"fmt"
	"math"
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
