package value

import (
	"encoding/base64"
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
		return strconv.AppendFloat(dst, v.Float(), 'f', -1, 64)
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
