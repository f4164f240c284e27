package value

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Cast converts a value that is not null, as the cast function does.
func (v Value) Cast(to Kind, arena *Arena) (Value, error) {
	switch kind := v.Kind(); {
	case to == Time:
		t, err := v.ToTime()
		return NewTime(t), err
	case (to == Text || to == Bytes) && (kind == Text || kind == Bytes):
		return borrow(v.Bytes(), tag(to)), nil
	case to == Text:
		return arena.Text(v.AppendText(arena.Buffer())), nil
	case to == Bool && (kind == Text || kind == Bytes):
		if b, err := strconv.ParseBool(strings.TrimSpace(v.Text())); err == nil {
			return NewBool(b), nil
		}
	default:
		if converted, ok := v.toNumber().castNumber(to); ok {
			return converted, nil
		}
	}
	name := map[Kind]string{Bool: "boolean", Int: "bigint", Float: "float", Bytes: "bytea"}[to]
	return Value{}, fmt.Errorf("cannot cast %v to %s", v, name)
}

// toNumber returns the number that v stands for, or else v.
func (v Value) toNumber() Value {
	switch v.Kind() {
	case Bool:
		return NewInt(int64(v.bits))
	case Time:
		return NewInt(v.Time().UnixMilli())
	case Text, Bytes:
		if number, ok := ParseNumber(strings.TrimSpace(v.Text())); ok {
			return number
		}
	}
	return v
}

func (v Value) castNumber(to Kind) (Value, bool) {
	switch {
	case !v.IsNumber():
		return Value{}, false
	case to == Bool:
		return NewBool(v.Float() != 0), true
	case to == Float && v.Kind() == Int:
		return NewFloat(v.Float()), true
	case to == Int && v.Kind() == Int:
		v.tag |= bigint
	case to == Int:
		whole, ok := NewFloat(math.Trunc(v.Float())).Whole()
		return NewBigint(whole), ok
	}
	return v, v.Kind() == to
}

// The years 0 to 9999, which RFC 3339 can write, in Unix milliseconds.
const earliestMilli, latestMilli = -62167219200000, 253402300799999

// A fraction of a second is read without being in the layout.
var timeLayouts = []string{
	time.RFC3339, "2006-01-02 15:04:05", "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", time.DateOnly,
	"2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05 Z0700", "2006-01-02 15:04:05 Z07:00",
	"2006-01-02 15:04", "2006-01-02T15:04", "2006/01/02 15:04:05", "2006/01/02",
}

// ToTime reads v as a datetime: Unix milliseconds, or text that is UTC unless it names a zone.
func (v Value) ToTime() (time.Time, error) {
	switch {
	case v.Kind() == Time:
		return v.Time(), nil
	case v.IsNumber() && v.Float() >= earliestMilli && v.Float() <= latestMilli:
		return time.UnixMilli(int64(v.Float())).UTC(), nil
	case v.Kind() == Text:
		for _, layout := range timeLayouts {
			if t, err := time.ParseInLocation(layout, v.Text(), time.UTC); err == nil {
				return t, nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("cannot read %v as a datetime", v)
}
