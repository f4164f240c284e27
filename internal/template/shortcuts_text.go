package template

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"runnel/sql/value"
)

func toString(r *run, args []datum) (datum, bool) {
	text, ok := args[0].appendPlain(r.scratch[:0])
	return r.text(text), ok
}

func quote(r *run, args []datum) (datum, bool) {
	if len(args) != 1 {
		return datum{}, false
	}
	text, ok := toString(r, args)
	if isBare(text.Text()) {
		return r.text(appendBare(r.scratch[:0], text.Text())), ok
	}
	return r.text(strconv.AppendQuote(r.scratch[:0], text.Text())), ok
}

// isBare reports whether neither Go nor its JSON escapes any of the text.
func isBare(text string) bool {
	for _, c := range []byte(text) {
		if c-' ' > '~'-' ' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
			return false
		}
	}
	return true
}

func appendBare(dst []byte, text string) []byte {
	return append(append(append(dst, '"'), text...), '"')
}

func printAll(r *run, args []datum) (_ datum, ok bool) {
	text := r.scratch[:0]
	for i, arg := range args {
		if i > 0 && arg.Kind() != value.Text && args[i-1].Kind() != value.Text {
			text = append(text, ' ')
		}
		if text, ok = arg.appendPlain(text); !ok {
			return datum{}, false
		}
	}
	return r.text(text), true
}

func join(r *run, args []datum) (_ datum, ok bool) {
	if args[0].Kind() != value.Text || args[1].Kind() != value.Array {
		return datum{}, false
	}
	text, separator := r.scratch[:0], ""
	for _, element := range r.elements(args[1].Value) {
		if text, ok = partDatum(element).appendPlain(append(text, separator...)); !ok {
			return datum{}, false
		}
		separator = args[0].Text()
	}
	return r.text(text), true
}

func printFormatted(r *run, args []datum) (datum, bool) {
	if args[0].Kind() != value.Text {
		return datum{}, false
	}
	text, format := r.scratch[:0], args[0].Text()
	for args = args[1:]; ; {
		start := strings.IndexByte(format, '%')
		if start < 0 {
			return r.text(append(text, format...)), len(args) == 0
		}
		end := start + 1
		for end < len(format) && (format[end]-'0' <= 9 || strings.IndexByte(".+-# ", format[end]) >= 0) {
			end++
		}
		switch text = append(text, format[:start]...); {
		case end == start+1 && strings.HasPrefix(format[end:], "%"):
			text = append(text, '%')
		case end == len(format) || len(args) == 0 || format[end]|0x20-'a' >= 26 || !isOneVerb(format[start+1:end]):
			return datum{}, false
		default:
			text, args = r.appendVerb(text, format[start:end+1], args[0]), args[1:]
		}
		format = format[end+1:]
	}
}

// isOneVerb reports whether fmt reads all of what stands before a letter as flags, a width and a precision.
func isOneVerb(options string) bool {
	const longest = 6
	options = strings.TrimLeft(options, "+-# 0")
	points := 0
	for _, c := range []byte(options) {
		if c == '.' {
			points++
		} else if c-'0' > 9 {
			return false
		}
	}
	return points <= 1 && len(options) <= longest
}

func (r *run) appendVerb(dst []byte, verb string, arg datum) []byte {
	isFloat := arg.isNumber() && !arg.isInteger()
	switch {
	case verb == "%v", verb == "%s" && (arg.Kind() == value.Text || isFloat && arg.as == nil), verb == "%d" && arg.Kind() == value.Int:
		if text, ok := arg.appendPlain(dst); ok {
			return text
		}
	case isFloat && verb == "%f":
		return strconv.AppendFloat(dst, arg.Float(), 'f', 6, 64)
	case isFloat && len(verb) == len("%.2f") && verb[1] == '.' && verb[3] == 'f':
		return strconv.AppendFloat(dst, arg.Float(), 'f', int(verb[2]-'0'), 64)
	}
	return fmt.Appendf(dst, verb, arg.native(r.arena))
}

func toBase64(r *run, args []datum) (content datum, ok bool) {
	if content, ok = args[0], true; content.Kind() >= value.Array {
		content, ok = toJSON(r, args)
	}
	if !ok || content.Kind() != value.Text {
		return datum{}, false
	}
	return r.text(base64.StdEncoding.AppendEncode(r.scratch[:0], content.Bytes())), true
}

func toJSON(r *run, args []datum) (datum, bool) {
	if !canCollect(args, true) {
		return datum{}, false
	}
	text, ok := r.appendJSON(r.scratch[:0], args[0].Value)
	return r.text(text), ok
}

// toRawJSON differs from toJSON only in how it escapes.
func toRawJSON(r *run, args []datum) (datum, bool) {
	text, ok := toJSON(r, args)
	return text, ok && !strings.Contains(text.Text(), `\u`)
}

func toPrettyJSON(r *run, args []datum) (datum, bool) {
	text, ok := toJSON(r, args)
	pretty := bytes.NewBuffer(r.scratch[:0])
	if !ok || json.Indent(pretty, text.Bytes(), "", "  ") != nil {
		return datum{}, false
	}
	return r.text(pretty.Bytes()), true
}

// appendJSON writes what encoding/json does for the Go value.
func (r *run) appendJSON(dst []byte, v value.Value) (_ []byte, ok bool) {
	switch kind := v.Kind(); {
	case kind == value.Text && isBare(v.Text()):
		return appendBare(dst, v.Text()), true
	case kind <= value.Int:
		return v.AppendJSON(dst), true
	case kind == value.Float && math.Abs(v.Float()) >= 1e-6:
		return datum{Value: v}.printable(nil).AppendText(dst), true
	case kind == value.Array:
		dst = append(dst, '[')
		for i, element := range v.Elements(r.arena) {
			if dst, ok = r.appendJSON(append(dst, ","[:min(i, 1)]...), element); !ok {
				return dst, false
			}
		}
		return append(dst, ']'), true
	case kind == value.Object:
		dst = append(dst, '{')
		for i, member := range r.sortedMembers(v.Opened(r.arena)) {
			dst, _ = r.appendJSON(append(dst, ","[:min(i, 1)]...), value.NewText(member.Name))
			if dst, ok = r.appendJSON(append(dst, ':'), member.Value); !ok {
				return dst, false
			}
		}
		return append(dst, '}'), true
	}
	text, err := json.Marshal(toNative(v, r.arena))
	return append(dst, text...), err == nil
}
