package timeformat

import (
	"fmt"
	"strings"
	"time"
)

// Java is a compiled pattern of Java's SimpleDateFormat, in English. Unlike in a Format, a field can have
// any width, and S counts milliseconds. With more than three letters it is a fraction, as for a Timestamp.
type Java struct {
	pattern string
	parts   []javaPart
}

type javaPart struct {
	// letter is 0 for literal text.
	letter byte
	width  int
	text   string
}

func (p javaPart) isNumber() bool {
	return strings.IndexByte("ydDuHkKhmsS", p.letter) >= 0 || p.letter == 'M' && p.width < 3
}

// name is how the part cuts the name of a month or a day.
func (p javaPart) name(full string) string {
	if p.width < 4 {
		return full[:3]
	}
	return full
}

// CompileJava reads a pattern.
func CompileJava(pattern string) (*Java, error) {
	f, quoted := &Java{pattern: pattern}, false
	for rest := pattern; rest != ""; {
		next, c := javaPart{text: rest[:1], width: 1}, rest[0]
		switch {
		case strings.HasPrefix(rest, "''"):
			next.width = 2
		case c == '\'':
			next.text, quoted = "", !quoted
		case !quoted && (c|0x20)-'a' < 26:
			next.letter, next.width = c, len(rest)-len(strings.TrimLeft(rest, next.text))
			if strings.IndexByte("GyMdDEuaHkKhmsSzZX", c) < 0 || next.width > 9 {
				return nil, fmt.Errorf("the date pattern %.60q has the unknown field %.12s; put literal letters in single quotes", pattern, rest[:next.width])
			}
		}
		if rest = rest[next.width:]; next.text != "" {
			f.parts = append(f.parts, next)
		}
	}
	return f, nil
}

// Append appends t as it reads in its own zone.
func (f *Java) Append(dst []byte, t time.Time) []byte {
	for _, p := range f.parts {
		switch {
		case p.letter == 0:
			dst = append(dst, p.text...)
		case p.letter == 'S' && p.width > 3:
			dst = appendNumber(dst, t.Nanosecond(), 9)
			dst = dst[:len(dst)-9+p.width]
		case p.isNumber():
			dst = appendNumber(dst, p.numberOf(t), p.width)
		case p.letter == 'M':
			dst = append(dst, p.name(t.Month().String())...)
		case p.letter == 'E':
			dst = append(dst, p.name(t.Weekday().String())...)
		case p.letter == 'X':
			dst = t.AppendFormat(dst, [...]string{"Z07", "Z0700", "Z07:00"}[min(p.width, 3)-1])
		case p.letter == 'G':
			dst = append(dst, "AD"...)
		default:
			dst = t.AppendFormat(dst, [...]string{"PM", "MST", "-0700"}[strings.IndexByte("azZ", p.letter)])
		}
	}
	return dst
}

func (p javaPart) numberOf(t time.Time) int {
	switch p.letter {
	case 'y':
		if p.width == 2 {
			return t.Year() % 100
		}
		return t.Year()
	case 'M':
		return int(t.Month())
	case 'd':
		return t.Day()
	case 'D':
		return t.YearDay()
	case 'u':
		return (int(t.Weekday())+6)%7 + 1
	case 'H':
		return t.Hour()
	case 'k':
		return (t.Hour()+23)%24 + 1
	case 'K':
		return t.Hour() % 12
	case 'h':
		return (t.Hour()+11)%12 + 1
	case 'm':
		return t.Minute()
	case 's':
		return t.Second()
	}
	return t.Nanosecond() / int(time.Millisecond)
}

// Parse reads the start of a text, which is in the zone of now unless it names one. A year of two digits is at most
// 20 years after now. With lenient, a field that is too large carries over, so that 32 January is in February.
func (f *Java) Parse(text string, now time.Time, lenient bool) (time.Time, error) {
	r, zone, ofYear := reading{rest: text, fields: [fieldCount]int{year: 1970, month: 1, day: 1}}, now.Location(), false
	v := &r.fields
	for i, p := range f.parts {
		if p.letter != 0 {
			r.rest = strings.TrimLeft(r.rest, " \t")
		}
		switch {
		case p.letter == 0:
			r.expect(r.skip(p.text))
		case p.isNumber():
			most := 9
			if i+1 < len(f.parts) && f.parts[i+1].isNumber() {
				most = p.width
			}
			if r.javaNumber(p, most, now.Year(), lenient); p.letter == 'D' {
				ofYear = true
			}
		case p.letter == 'M':
			v[month] = 1 + r.name(24, func(i int) string { return javaPart{width: 4 - i/12}.name(time.Month(i%12 + 1).String()) })%12
		case p.letter == 'E':
			r.name(14, func(i int) string { return javaPart{width: 4 - i/7}.name(time.Weekday(i % 7).String()) })
		case p.letter == 'a':
			v[meridiem] = r.name(2, func(i int) string { return meridiems[i] })
		case p.letter == 'G':
			r.expect(r.skip("AD"))
		default:
			zone = r.javaZone(now)
		}
	}
	if v[hour] = max(v[hour], v[hour12]); v[hour] < 12 {
		v[hour] += 12 * v[meridiem]
	}
	t := time.Date(v[year], time.Month(v[month]), v[day], v[hour], v[minute], v[second], v[fraction], zone)
	if r.mismatch || !lenient && (t.Year() != v[year] || t.Day() != v[day] && !ofYear) || t.Year() > 9999 {
		return time.Time{}, fmt.Errorf("%.60q is not a date of the form %q", text, f.pattern)
	}
	return t.In(now.Location()), nil
}

var javaNumbers = [...]struct {
	field       field
	least, most int
}{
	'y': {year, 1, 9999}, 'M': {month, 1, 12}, 'd': {day, 1, 31}, 'D': {day, 1, 366}, 'u': {dayName, 1, 7}, 'H': {hour, 0, 23}, 'k': {hour, 1, 24},
	'K': {hour12, 0, 11}, 'h': {hour12, 1, 12}, 'm': {minute, 0, 59}, 's': {second, 0, 59}, 'S': {fraction, 0, 999},
}

func (r *reading) javaNumber(p javaPart, mostDigits, thisYear int, lenient bool) {
	before, of := len(r.rest), javaNumbers[p.letter]
	n := r.number(1, mostDigits, 1e9)
	switch digits := before - len(r.rest); {
	case p.letter == 'S' && p.width > 3:
		for range 9 - digits {
			n *= 10
		}
	case p.letter == 'y' && p.width <= 2 && digits == 2:
		n = thisYear + 20 - (thisYear+20-n)%100
	case !lenient && (n < of.least || n > of.most):
		r.mismatch = true
	case p.letter == 'S':
		r.fields[second], n = r.fields[second]+n/1000, n%1000*int(time.Millisecond)
	case (p.letter == 'k' || p.letter == 'h') && n == of.most:
		n = 0
	}
	r.fields[of.field] = n
}

// javaZone takes an offset, or a name of the zone of now. Other names are ambiguous.
func (r *reading) javaZone(now time.Time) *time.Location {
	if r.skip("GMT") || r.skip("UTC") {
		if strings.IndexAny(r.rest, "+-") != 0 {
			return time.UTC
		}
	} else {
		for _, season := range []time.Month{time.January, time.July} {
			if name, seconds := time.Date(now.Year(), season, 1, 0, 0, 0, 0, now.Location()).Zone(); name > "A" && r.skip(name) {
				return time.FixedZone("", seconds)
			}
		}
	}
	r.offset()
	return time.FixedZone("", r.fields[offset])
}
