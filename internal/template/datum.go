package template

import (
	"math"
	"reflect"
	"time"

	"runnel/sql/value"
)

// datum is what an action computes. It stands for a Go value, which is made only if a function needs it.
// Missing is no value at all, and Null a nil within a map or a list: only the second cannot be looked into.
type datum struct {
	value.Value
	// as is nil if toNative gives the Go value. Otherwise it is asInt, asFloat, or the Go value itself.
	as *any
}

var asInt, asFloat = new(any), new(any)

func textDatum(s string) datum { return datum{Value: value.NewText(s)} }
func boolDatum(b bool) datum   { return datum{Value: value.NewBool(b)} }
func int64Datum(n int64) datum { return datum{Value: value.NewBigint(n)} }
func intDatum(n int) datum     { return datum{value.NewBigint(int64(n)), asInt} }

// narrowDatum is an int where one will do.
func narrowDatum(n int64) datum {
	if int64(int(n)) == n {
		return intDatum(int(n))
	}
	return int64Datum(n)
}

func floatDatum(f float64) datum {
	if v, err := value.Finite(f); err == nil {
		return datum{v, asFloat}
	}
	return foreign(f)
}

// foreign has the kind Bytes, which no shortcut takes.
func foreign(native any) datum { return datum{value.NewBytes(nil), &native} }

// partDatum is for a member or an element that exists.
func partDatum(v value.Value) datum {
	if v.IsNull() {
		v = value.NewNull()
	}
	return datum{Value: v}
}

func reflectedDatum(v reflect.Value) datum {
	if !v.IsValid() {
		return datum{}
	}
	switch native := v.Interface().(type) {
	case nil:
		return datum{Value: value.NewNull()}
	case string, bool, number, time.Time:
		return datum{Value: printable(native)}
	case int:
		return intDatum(native)
	case int64:
		return int64Datum(native)
	case float64:
		return floatDatum(native)
	default:
		return foreign(native)
	}
}

func (d datum) native(arena *value.Arena) any {
	switch d.as {
	case nil:
		return toNative(d.Value, arena)
	case asInt:
		return int(d.Int())
	case asFloat:
		return d.Float()
	}
	return *d.as
}

// isInteger reports whether it is an int or an int64 to Go.
func (d datum) isInteger() bool { return isInt64(d.Value) }

// isNumber reports whether it is a number to Go, and one that an int64 holds.
func (d datum) isNumber() bool {
	return d.Kind() == value.Int || d.Kind() == value.Float && math.Abs(d.Float()) < 1<<63
}

// printable is the function of that name, without the detour through Go for a scalar.
func (d datum) printable(arena *value.Arena) value.Value {
	const exactDigits = 15
	switch kind := d.Kind(); {
	case kind == value.Bytes || kind >= value.Array:
		return printable(d.native(arena))
	case kind == value.Float && d.isNumber() && d.HasText() && len(d.Bytes()) > exactDigits:
		return value.NewFloat(d.Float())
	}
	return d.Value
}

// appendPlain appends what fmt writes for %v, if that is simple.
func (d datum) appendPlain(dst []byte) (_ []byte, ok bool) {
	if d.Kind() != value.Text && d.Kind() != value.Bool && !d.isNumber() {
		return dst, false
	}
	if size := math.Abs(d.Float()); d.as == asFloat && (size < 1e-4 || size >= 1e6) {
		return dst, false // it may get an exponent
	}
	return d.printable(nil).AppendText(dst), true
}
