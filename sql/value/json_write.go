package value

import (
	"math"
	"strconv"
)

// AppendJSON appends v as compact JSON on one line.
func (v Value) AppendJSON(dst []byte) []byte {
	switch kind := v.Kind(); {
	case v.tag&verbatim != 0 || v.size != 0 && v.IsNumber():
		return append(dst, v.Bytes()...)
	case v.tag&encoded != 0:
		return appendCompact(dst, v.Bytes())
	case v.tag&plain != 0:
		return append(append(append(dst, '"'), v.Bytes()...), '"')
	case kind == Text:
		return appendQuoted(dst, v.Bytes())
	case kind == Object:
		return appendMembers(dst, v.Members(nil))
	case kind == Array:
		return appendElements(dst, v.Elements(nil))
	case kind == Bytes || kind == Time:
		return append(v.AppendText(append(dst, '"')), '"')
	case kind <= Null:
		return append(dst, "null"...)
	case kind == Float:
		// The bounds are those of JavaScript and encoding/json.
		if size := math.Abs(v.Float()); size >= 1e21 || size < 1e-6 && size != 0 {
			return strconv.AppendFloat(dst, v.Float(), 'e', -1, 64)
		}
	}
	return v.AppendText(dst)
}

// MarshalJSON implements json.Marshaler.
func (v Value) MarshalJSON() ([]byte, error) { return v.AppendJSON(nil), nil }

func appendMembers(dst []byte, members []Member) []byte {
	dst = append(dst, '{')
	for i := range members {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(appendQuoted(dst, NewText(members[i].Name).Bytes()), ':')
		dst = members[i].Value.AppendJSON(dst)
	}
	return append(dst, '}')
}

func appendElements(dst []byte, elements []Value) []byte {
	dst = append(dst, '[')
	for i, element := range elements {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = element.AppendJSON(dst)
	}
	return append(dst, ']')
}

// appendCompact rewrites validated JSON without its rough parts.
func appendCompact(dst, src []byte) []byte {
	s := reread(src, nil)
	for c, i := s.next(0); i < len(src); c, i = s.next(i) {
		switch start, rough := i, s.rough; {
		case c == '"':
			if _, i = s.text(i, false); s.rough == rough {
				dst = append(dst, src[start:i]...)
			} else {
				dst = appendQuoted(dst, appendUnescaped(nil, mended(src[start+1:i-1])))
			}
		case c-'0' <= 9 || c == '-':
			var number Value
			number, i = s.number(i, true)
			dst = number.AppendJSON(dst)
		default:
			dst, i = append(dst, c), i+1
		}
	}
	return dst
}
