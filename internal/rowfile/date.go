package rowfile

import (
	"regexp"
	"strings"
	"time"

	"runnel/internal/lazy"
)

const dayFirst, monthFirst, asWritten = "dmy", "mdy", "text"

// orders is a set of the orders of day and month.
type orders uint8

const (
	noOrder orders = iota
	dayMonth
	monthDay
	eitherOrder
)

var ordersNamed = map[string]orders{"": eitherOrder, dayFirst: dayMonth, monthFirst: monthDay, asWritten: noOrder}

// dayLayouts are the spellings that become ISO 8601. Where the order is in no doubt, they fit either.
var dayLayouts = []struct {
	fits    orders
	layouts []string
}{
	{dayMonth, []string{"2/1/2006", "2-1-2006", "2/1/06"}},
	{monthDay, []string{"1/2/2006", "1-2-2006", "1/2/06"}},
	{eitherOrder, []string{
		"2.1.2006", "02.01.06", "2006/1/2", "2006.01.02", "2006年1月2日", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06",
		"Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006",
	}},
}

var (
	isoDate = regexp.MustCompile(`^\d{4}-\d\d-\d\d([T ]\d|$)`)
	// dayShape spares most text the trial of each layout.
	dayShape = lazy.Regexp(`^(\d{1,4}[-/. 年]\w{1,9}[-/. 月]\d{1,4}日?|\pL{3,9} \d\d?,? \d{4})`)
)

// date is a cell that is a day, perhaps with a time.
type date struct {
	fits orders
	// days has the day in ISO 8601, under each order that it fits.
	days [eitherOrder + 1]string
	// clock is empty, or a time of 24 hours.
	clock string
}

func (d *date) isDoubtful() bool {
	return d.fits == eitherOrder && d.days[dayMonth] != d.days[monthDay]
}

func (d *date) append(dst []byte, order orders) []byte {
	if order &= d.fits; order == eitherOrder {
		order = dayMonth
	}
	if dst = append(dst, d.days[order]...); d.clock != "" {
		dst = append(append(dst, ' '), d.clock...)
	}
	return dst
}

func readDate(cell string) (*date, bool) { return new(rememberedDay).read(cell) }

// rememberedDay spares a log the parsing of the same day on each row.
type rememberedDay struct {
	written string
	date
}

func (r *rememberedDay) read(cell string) (*date, bool) {
	rest, same := strings.CutPrefix(cell, r.written)
	if !same || r.written == "" || rest != "" && rest[0] != ' ' {
		r.written = strings.Clone(dayShape().FindString(cell))
		r.date, rest = readDay(r.written), cell[len(r.written):]
	}
	var ok bool
	r.clock, ok = readClock(strings.TrimLeft(rest, ", T"))
	return &r.date, ok && r.fits != noOrder
}

func readDay(written string) (d date) {
	if written == "" {
		return d
	}
	for _, group := range dayLayouts {
		for _, layout := range group.layouts {
			day, err := time.Parse(layout, written)
			if err != nil {
				continue
			}
			for _, order := range []orders{dayMonth, monthDay} {
				if group.fits&order != 0 {
					d.fits, d.days[order] = d.fits|order, day.Format(time.DateOnly)
				}
			}
		}
	}
	return d
}

// readClock adds the seconds that a spreadsheet leaves out.
func readClock(written string) (clock string, ok bool) {
	if written == "" {
		return "", true
	}
	written = strings.ToUpper(strings.ReplaceAll(written, "\u202f", " "))
	for _, layout := range []string{time.TimeOnly, "15:04", "3:04:05 PM", "3:04 PM", "3:04:05PM", "3:04PM"} {
		if at, err := time.Parse(layout, written); err == nil {
			return at.Format("15:04:05.999999999"), true
		}
	}
	return "", false
}
