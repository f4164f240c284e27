package template

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strings"
	"time"

	"runnel/sql/value"
)

// number is a JSON number in a template: a float to functions, but printed without an exponent.
type number float64

func (n number) String() string { return string(value.NewFloat(float64(n)).AppendText(nil)) }

// Format also lets a whole number take the verbs of an integer.
func (n number) Format(state fmt.State, verb rune) {
	format := fmt.FormatString(state, verb)
	switch whole, isWhole := value.NewFloat(float64(n)).Whole(); {
	case strings.ContainsRune("vsq", verb):
		_, _ = fmt.Fprintf(state, format, n.String())
	case isWhole && strings.ContainsRune("dxXobc", verb):
		_, _ = fmt.Fprintf(state, format, whole)
	default:
		_, _ = fmt.Fprintf(state, format, float64(n))
	}
}

func isInt64(v value.Value) bool {
	return v.Kind() == value.Int && (v.IsBigint() || math.Abs(v.Float()) >= 1<<53)
}

// toNative copies a value into the maps and slices that sprig works on.
func toNative(v value.Value, arena *value.Arena) any {
	switch kind := v.Kind(); {
	case kind == value.Bool:
		return v.Bool()
	case isInt64(v):
		return v.Int()
	case kind == value.Float && math.Abs(v.Float()) >= 1<<63:
		return json.Number(v.AppendText(nil)) // keeps the digits of an unsigned 64-bit id
	case v.IsNumber():
		return number(v.Float())
	case kind == value.Text:
		return strings.Clone(v.Text())
	case kind == value.Bytes:
		return v.Bytes()
	case kind == value.Time:
		return v.Time()
	case kind == value.Array:
		list := []any{}
		for _, element := range v.Elements(arena) {
			list = append(list, toNative(element, arena))
		}
		return list
	case kind == value.Object:
		members := v.Members(arena)
		object := make(map[string]any, len(members))
		for _, member := range members {
			object[member.Name] = toNative(member.Value, arena)
		}
		return object
	}
	return nil
}

// printable returns a scalar as a value, and anything else as the text that Go prints for it.
func printable(native any) value.Value {
	switch native := native.(type) {
	case nil:
		return value.Value{}
	case string:
		return value.NewText(native)
	case bool:
		return value.NewBool(native)
	case []byte:
		return value.NewBytes(native)
	case time.Time:
		return value.NewTime(native)
	case json.Number:
		parsed, _ := value.ParseNumber(string(native))
		return parsed
	case number, float64:
		if v, err := value.Finite(reflect.ValueOf(native).Float()); err == nil {
			return v
		}
	case int, int32, int64:
		return value.NewInt(reflect.ValueOf(native).Int())
	}
	return value.NewText(fmt.Sprint(native))
}
