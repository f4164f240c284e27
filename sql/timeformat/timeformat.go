// Package timeformat writes and reads datetimes by patterns such as YYYY-MM-dd HH:mm:ss.SSS.
//
// A pattern is not turned into a layout of package time, which cannot quote:
// there a literal "1" or "Mon" would become a field.
package timeformat

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"
)

// Format is a compiled pattern. Several goroutines may use it at once.
type Format struct {
	pattern string
	parts   []part
}

type field uint8

// The fields from year to second are plain numbers.
const (
	literal field = iota
	year
	shortYear
	month
	day
	hour
	hour12
	minute
	second
	fraction
	monthName
	dayName
	meridiem
	zoneName
	offset
	fieldCount
)

type part struct {
	field field
	// width is the least digits of a number, the digits of a fraction, or the most letters of a name.
	width int
	// text is a literal, the separator before a fraction, or the layout of an offset.
	text string
}

const longestName = len("September")

var symbols = map[string]part{
	"YYYY": {year, 4, ""}, "yyyy": {year, 4, ""}, "YY": {shortYear, 2, ""}, "yy": {shortYear, 2, ""},
	"M": {month, 1, ""}, "MM": {month, 2, ""}, "MMM": {monthName, 3, ""}, "MMMM": {monthName, longestName, ""},
	"d": {day, 1, ""}, "dd": {day, 2, ""}, "EEE": {dayName, 3, ""}, "EEEE": {dayName, longestName, ""},
	"HH": {hour, 2, ""}, "h": {hour12, 1, ""}, "hh": {hour12, 2, ""}, "a": {field: meridiem},
	"m": {minute, 1, ""}, "mm": {minute, 2, ""}, "s": {second, 1, ""}, "ss": {second, 2, ""},
	"G": {text: "AD"}, "z": {field: zoneName}, "Z": {offset, 0, "-0700"},
	"X": {offset, 0, "-07"}, "XX": {offset, 0, "-0700"}, "XXX": {offset, 0, "-07:00"},
}

// Compile reads a pattern. A backslash or single quotes make letters literal.
func Compile(pattern string) (*Format, error) {
	f := &Format{pattern: pattern}
	for rest := pattern; rest != ""; {
		next, size := part{text: rest[:1]}, 1
		run := len(rest) - len(strings.TrimLeft(rest, next.text))
		switch c := rest[0]; {
		case rest == `\`:
			return nil, fmt.Errorf("the time format %q ends in a backslash", pattern)
		case c == '\\':
			_, size = utf8.DecodeRuneInString(rest[1:])
			next.text, size = rest[1:1+size], 1+size
		case strings.HasPrefix(rest, "''"):
			size = 2
		case c == '\'':
			next.text, _, _ = strings.Cut(rest[1:], "'")
			size = min(len(next.text)+2, len(rest))
		case c == 'S':
			next, size = part{fraction, min(run, 9), f.takeSeparator()}, run
		case strings.IndexByte("aGzZ", c) >= 0:
			next = symbols[next.text]
		case strings.IndexByte("YyMdEHhmsX", c) >= 0:
			var known bool
			if next, known = symbols[rest[:run]]; !known {
				return nil, fmt.Errorf("the time format %q has the unknown field %s; put literal letters in single quotes", pattern, rest[:run])
			}
			size = run
		}
		f.add(next)
		rest = rest[size:]
	}
	return f, nil
}

func (f *Format) add(next part) {
	if last := len(f.parts) - 1; last >= 0 && next.field == literal && f.parts[last].field == literal {
		f.parts[last].text += next.text
	} else {
		f.parts = append(f.parts, next)
	}
}

// takeSeparator lets ss.SSS mean what ssSSS does: a fraction brings its own point, unless the pattern has one there.
func (f *Format) takeSeparator() string {
	if len(f.parts) > 0 {
		last := &f.parts[len(f.parts)-1]
		for _, separator := range []string{".", ","} {
			if before, found := strings.CutSuffix(last.text, separator); found && last.field == literal {
				last.text = before
				return separator
			}
		}
	}
	return "."
}

// Append appends t as it reads in its own zone.
func (f *Format) Append(dst []byte, t time.Time) []byte {
	y, mo, d := t.Date()
	h, mi, s := t.Clock()
	numbers := [...]int{year: y, shortYear: max(y, -y) % 100, month: int(mo), day: d, hour: h, hour12: (h+11)%12 + 1, minute: mi, second: s}
	for _, p := range f.parts {
		switch p.field {
		case literal:
			dst = append(dst, p.text...)
		case fraction:
			dst = appendNumber(append(dst, p.text...), t.Nanosecond(), 9)
			dst = dst[:len(dst)-9+p.width]
		case monthName:
			dst = append(dst, p.shorten(mo.String())...)
		case dayName:
			dst = append(dst, p.shorten(t.Weekday().String())...)
		case meridiem:
			dst = append(dst, meridiems[h/12]...)
		case zoneName:
			dst = t.AppendFormat(dst, "MST")
		case offset:
			dst = t.AppendFormat(dst, p.text)
		default:
			dst = appendNumber(dst, numbers[p.field], p.width)
		}
	}
	return dst
}

var meridiems = [...]string{"AM", "PM"}

func (p part) shorten(name string) string { return name[:min(len(name), p.width)] }

func appendNumber(dst []byte, n, width int) []byte {
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	if width == 2 && n < 100 {
		return append(dst, byte('0'+n/10), byte('0'+n%10))
	}
	var digits [20]byte
	i := len(digits)
	for ; n > 0 || len(digits)-i < width; n /= 10 {
		i--
		digits[i] = byte('0' + n%10)
	}
	return append(dst, digits[i:]...)
}
