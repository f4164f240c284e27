package timeformat

import (
	"fmt"
	"strings"
	"time"
)

// reading is a text being parsed. After a mismatch, its fields mean nothing.
type reading struct {
	rest     string
	mismatch bool
	fields   [fieldCount]int
}

// Parse reads text, which is UTC unless it names a zone. What the pattern lacks is as in 1970-01-01 00:00:00.
// Seconds may have a fraction of any length, whatever the pattern says.
func (f *Format) Parse(text string) (time.Time, error) {
	r := reading{rest: text, fields: [fieldCount]int{year: 1970, month: 1, day: 1, meridiem: -1}}
	for i, p := range f.parts {
		r.read(p)
		// In ss.dd the digits after the point are not a fraction.
		if p.field == second && (i+1 == len(f.parts) || strings.IndexAny(f.parts[i+1].text, ".,") != 0) {
			r.fraction()
		}
	}
	v := &r.fields
	if v[meridiem] >= 0 && v[hour] <= 12 {
		v[hour] = v[hour]%12 + 12*v[meridiem]
	}
	t := time.Date(v[year], time.Month(v[month]), v[day], v[hour], v[minute], v[second], v[fraction], time.UTC)
	if r.mismatch || r.rest != "" || t.Day() != v[day] {
		return time.Time{}, fmt.Errorf("%.60q is not a time of the form %q", text, f.pattern)
	}
	if v[offset] != 0 {
		t = t.Add(-time.Duration(v[offset]) * time.Second).In(time.FixedZone("", v[offset]))
	}
	return t, nil
}

func (r *reading) read(p part) {
	switch v := &r.fields; p.field {
	case literal:
		r.expect(r.skip(p.text))
	case year:
		v[year] = r.number(4, 4, 9999)
	case shortYear:
		v[year] = 1969 + (r.number(2, 2, 99)+31)%100 // POSIX puts 69 to 99 in the 1900s
	case month:
		v[month] = r.number(1, 2, 12)
		r.expect(v[month] > 0)
	case day:
		v[day] = r.number(1, 2, 31)
	case hour:
		v[hour] = r.number(1, 2, 23)
	case hour12:
		v[hour] = r.number(1, 2, 12)
	case minute, second:
		v[p.field] = r.number(p.width, 2, 59)
	case fraction:
		r.fraction()
	case monthName:
		v[month] = 1 + r.name(12, func(i int) string { return p.shorten(time.Month(i + 1).String()) })
	case dayName:
		r.name(7, func(i int) string { return p.shorten(time.Weekday(i).String()) })
	case meridiem:
		v[meridiem] = r.name(2, func(i int) string { return meridiems[i] })
	case zoneName:
		r.zoneName()
	case offset:
		r.offset()
	}
}

func (r *reading) expect(ok bool) { r.mismatch = r.mismatch || !ok }

func (r *reading) skip(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

func (r *reading) digitAt(i int) bool { return i < len(r.rest) && r.rest[i]-'0' <= 9 }

func (r *reading) number(leastDigits, mostDigits, largest int) (n int) {
	i := 0
	for ; i < mostDigits && r.digitAt(i); i++ {
		n = n*10 + int(r.rest[i]-'0')
	}
	r.rest = r.rest[i:]
	r.expect(i >= leastDigits && n <= largest)
	return n
}

func (r *reading) fraction() {
	if !r.digitAt(1) || !r.skip(".") && !r.skip(",") {
		return
	}
	for unit := int(time.Second) / 10; r.digitAt(0); unit /= 10 {
		r.fields[fraction] += unit * r.number(1, 1, 9)
	}
}

func (r *reading) name(count int, nameOf func(int) string) int {
	for i := range count {
		if name := nameOf(i); len(r.rest) >= len(name) && strings.EqualFold(r.rest[:len(name)], name) {
			r.rest = r.rest[len(name):]
			return i
		}
	}
	r.mismatch = true
	return 0
}

// zoneName takes a bare name for UTC, since names such as CST stand for several zones.
func (r *reading) zoneName() {
	before := r.rest
	r.rest = strings.TrimLeftFunc(r.rest, func(c rune) bool { return 'A' <= c && c <= 'Z' })
	name := before[:len(before)-len(r.rest)]
	if name == "" || (name == "GMT" || name == "UTC") && strings.IndexAny(r.rest, "+-") == 0 {
		r.offset()
	}
}

// offset reads Z, +02, +0200 or +02:00, whichever of them the pattern would write.
func (r *reading) offset() {
	if r.skip("Z") {
		return
	}
	sign := 60
	if r.skip("-") {
		sign = -60
	} else {
		r.expect(r.skip("+"))
	}
	minutes := 60 * r.number(1, 2, 24)
	if r.digitAt(0) || r.digitAt(1) && r.skip(":") {
		minutes += r.number(2, 2, 59)
	}
	r.fields[offset] = sign * minutes
}
