package value

import (
	"encoding/base64"
	"math"
	"strconv"
	"strings"
	"time"
)

// HasText reports whether Bytes returns what AppendText would append, as for text and for a number from a payload.
func (v Value) HasText() bool { return v.size != 0 && v.Kind()-Int <= Text-Int }

// AppendText appends v as a person would write it: text without quotes, a
// number without an exponent, bytes as base64, arrays and objects as JSON, and null as nothing.
func (v Value) AppendText(dst []byte) []byte {
	switch kind := v.Kind(); {
	case v.HasText():
		return append(dst, v.Bytes()...)
	case kind == Int:
		return strconv.AppendInt(dst, v.Int(), 10)
	case kind == Float:
		if whole, ok := v.Whole(); ok && max(whole, -whole) < 1<<53 {
			return strconv.AppendInt(dst, whole, 10)
		}
		return appendFraction(dst, v.Float())
	case kind == Bool:
		return strconv.AppendBool(dst, v.Bool())
	case kind == Bytes:
		return base64.StdEncoding.AppendEncode(dst, v.Bytes())
	case kind == Time:
		return v.Time().AppendFormat(dst, time.RFC3339Nano)
	case kind >= Array:
		return v.AppendJSON(dst)
	}
	return dst
}

// appendFraction appends the shortest digits of a float that is not whole. Most readings have few places,
// and a decimal of up to 15 digits that gives the float back is the only one.
func appendFraction(dst []byte, f float64) []byte {
	const scale = 1_000_000
	size := math.Abs(f)
	if size >= 1e9 || math.Floor(size*scale+0.5)/scale != size {
		return strconv.AppendFloat(dst, f, 'f', -1, 64)
	}
	if f < 0 {
		dst = append(dst, '-')
	}
	whole := uint32(size)
	dst = append(strconv.AppendUint(dst, uint64(whole), 10), '.')
	for rest := uint32((size-float64(whole))*scale + 0.5); rest > 0; rest = rest % (scale / 10) * 10 {
		dst = append(dst, '0'+byte(rest/(scale/10)))
	}
	return dst
}

// String describes v for a message: its kind and the start of its content.
func (v Value) String() string {
	if v.IsNull() {
		return "null"
	}
	return v.Kind().String() + " " + Excerpt(string(v.AppendJSON(nil)), 60)
}

// Excerpt returns at most about limit bytes of text, for a message.
func Excerpt(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}

// ParseNumber reads a decimal number as people and devices write it: also with
// a plus sign, leading zeros or a bare point. The result may borrow text.
func ParseNumber(text string) (Value, bool) {
	if text == "" || strings.Trim(text, "0123456789+-.eE") != "" || strings.ContainsAny(text, "xX") {
		return Value{}, false // strconv would also take hexadecimal, NaN and Inf
	}
	s := scanner{src: NewText(text).Bytes()}
	if v, end := s.number(0, true); end == len(text) {
		return v, true
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return NewInt(n), true
	}
	f, err := strconv.ParseFloat(text, 64)
	return NewFloat(f), err == nil
}
