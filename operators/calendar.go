package operators

import "time"

const hour = 60 * 60 * 1000

// calendar finds the moments at which a zone's clocks show a multiple of step since the epoch.
// Up to an hour, steps keep their length when the clocks change. Longer ones follow the clocks, so days end at midnight.
type calendar struct {
	step int64
	zone *time.Location
	// from and to are the two moments last found, since most rows fall between the same.
	from, to int64
}

func (c *calendar) atOrBefore(at int64) int64 {
	c.find(at)
	return c.from
}

func (c *calendar) after(at int64) int64 {
	c.find(at)
	return c.to
}

// add adds whole days by the calendar, and other lengths as they are.
func (c *calendar) add(at, length int64) int64 {
	if length%day != 0 || c.step <= hour {
		return at + length
	}
	return c.moment(at + c.offset(at) + length)
}

func (c *calendar) offset(at int64) int64 {
	_, seconds := time.UnixMilli(at).In(c.zone).Zone()
	return int64(seconds) * 1000
}

func (c *calendar) find(at int64) {
	if c.from <= at && at < c.to {
		return
	}
	offset := c.offset(at)
	shown := at + offset - ((at+offset)%c.step+c.step)%c.step
	if c.step <= hour {
		c.from, c.to = shown-offset, shown-offset+c.step
		since, until := time.UnixMilli(at).In(c.zone).ZoneBounds()
		if !since.IsZero() && c.offset(c.from) != offset {
			c.from = since.UnixMilli()
		}
		if !until.IsZero() && c.offset(c.to) != offset {
			c.to = until.UnixMilli()
		}
		return
	}
	// Clocks that are put back show a time twice, and only one of the two counts.
	for c.moment(shown) > at {
		shown -= c.step
	}
	for c.moment(shown+c.step) <= at {
		shown += c.step
	}
	c.from, c.to = c.moment(shown), c.moment(shown+c.step)
}

// moment returns when the clocks first show a time, or skip it.
func (c *calendar) moment(shown int64) int64 {
	before, after := c.offset(shown-day), c.offset(shown+day)
	switch {
	case c.offset(shown-before) == before:
		return shown - before
	case c.offset(shown-after) == after:
		return shown - after
	}
	skipped, _ := time.UnixMilli(shown - before).In(c.zone).ZoneBounds()
	return skipped.UnixMilli()
}
