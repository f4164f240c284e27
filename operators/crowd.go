package operators

import (
	"math/bits"
	"slices"
	"time"

	"runnel/sql/value"
)

// smallCrowd is the most chains for which it is cheaper to visit each than to look them up.
const smallCrowd = 3

// Crowd runs the chains that read the same batches, in the order that they came, with just the outcome that each would have alone.
// But it leaves a chain alone while no row can pass its first filter and none of its timers is due.
// Such a chain's counts and clock are then behind, until Settle.
type Crowd struct {
	// members has gaps where chains have left, and timed has the places of those with timers.
	members []member
	timed   []int
	// awake has the members that get every row.
	awake placeSet

	// index has the first members, as many as filed.
	index  index
	filed  int
	picks  picks
	picked []value.Row

	// latest is the last batch, and filled the last that had rows. rows counts them all.
	latest, filled Batch
	rows           int64
	// calmUntil is a time before which no timer is due, or 0 if that is not known.
	calmUntil int64
}

type member struct {
	chain  *Chain
	inputs []*Input
	gate
	// since is the last batch before it came, and counted how many of the crowd's rows it has had or counted.
	since   uint64
	counted int64
}

// Add takes a chain and its inputs, whose columns must have their slots by the next Process.
func (c *Crowd) Add(chain *Chain, inputs []*Input) {
	m := member{chain: chain, inputs: inputs, since: c.latest.Seq, counted: c.rows}
	if len(inputs) == 1 {
		m.gate = gateOf(inputs[0])
	}
	c.seat(m)
}

func (c *Crowd) seat(m member) {
	if m.chain.place = len(c.members); m.chain.place%64 == 0 {
		c.awake, c.picks.places = append(c.awake, 0), append(c.picks.places, 0)
	}
	if len(m.chain.Timers) > 0 {
		c.timed, c.calmUntil = append(c.timed, m.chain.place), 0
	}
	c.members, c.picks.rows = append(c.members, m), append(c.picks.rows, 0)
	c.Wake(m.chain)
}

// Remove lets a chain go, settled.
func (c *Crowd) Remove(chain *Chain) {
	c.Settle(chain)
	c.members[chain.place] = member{}
	c.awake.remove(chain.place)
}

// Regroup closes the gaps, and has the chains filed anew. It is needed when their columns get other slots.
func (c *Crowd) Regroup() {
	members := c.members
	*c = Crowd{members: members[:0], picks: picks{rows: c.picks.rows[:0]}, latest: c.latest, filled: c.filled, rows: c.rows}
	for _, m := range members {
		if m.chain != nil {
			c.seat(m)
		}
	}
	clear(members[len(c.members):])
}

// Wake must follow when a chain has been tapped.
func (c *Crowd) Wake(chain *Chain) { c.awake.add(chain.place) }

// Settle brings a chain's counts and clock up to date.
func (c *Crowd) Settle(chain *Chain) {
	m, last := &c.members[chain.place], &c.filled
	if m.filter != nil {
		m.skip(m.inputs[0], c.rows-m.counted)
	}
	if m.counted = c.rows; len(chain.Timers) > 0 {
		last = &c.latest
	}
	if last.Seq > max(m.since, chain.env.Batch) {
		chain.Begin(last)
	}
}

// goesBack reports whether the clock has been set back. What that does to a chain depends on the last time that it has seen.
func (c *Crowd) goesBack(now time.Time) bool {
	return now.UnixMilli() < max(c.latest.Time.UnixMilli(), c.filled.Time.UnixMilli())
}

func (c *Crowd) wakeAll() {
	for _, m := range c.members {
		if m.chain != nil {
			c.Settle(m.chain)
			c.Wake(m.chain)
		}
	}
	c.calmUntil = 0
}

// Begin does what is due by the time of a batch.
func (c *Crowd) Begin(b Batch) {
	if c.goesBack(b.Time) {
		c.wakeAll()
	}
	// A sliding window acts a millisecond early.
	if c.latest = b; len(c.timed) == 0 || b.Time.UnixMilli()+1 < c.calmUntil {
		return
	}
	c.calmUntil = never
	for _, place := range c.timed {
		if m := &c.members[place]; m.chain != nil {
			m.chain.Begin(&c.latest)
			c.review(m)
		}
	}
}

// Drain is that of one of its chains.
func (c *Crowd) Drain(chain *Chain) (more bool) {
	c.Settle(chain)
	defer c.review(&c.members[chain.place])
	return chain.Drain(&c.latest)
}

// review follows any work of a member.
func (c *Crowd) review(m *member) {
	if len(c.members) <= smallCrowd {
		c.calmUntil = 0
		return
	}
	if due := m.chain.due(); due <= m.chain.clock+1 {
		c.calmUntil = 0
	} else {
		c.calmUntil = min(c.calmUntil, due)
	}
	if !m.shut(m.inputs[0]) {
		c.Wake(m.chain)
	}
}

// Due returns when to ask again, or a time up to now if a chain needs a batch, even an empty one. It is zero for never.
func (c *Crowd) Due(now time.Time) (due time.Time) {
	switch {
	case len(c.timed) == 0 || c.calmUntil == never:
		return time.Time{}
	case c.goesBack(now):
		c.wakeAll()
	case now.UnixMilli() < c.calmUntil:
		return time.UnixMilli(c.calmUntil)
	}
	for _, place := range c.timed {
		if chain := c.members[place].chain; chain != nil {
			if own := chain.Due(now); !own.IsZero() && (due.IsZero() || own.Before(due)) {
				due = own
			}
		}
	}
	return due
}

// Process pushes some rows of the batch in hand through the chains, by one of their inputs.
func (c *Crowd) Process(input int, rows []value.Row) {
	if c.filled = c.latest; len(c.members) <= smallCrowd {
		for i := range c.members {
			if m := &c.members[i]; m.chain != nil {
				c.give(m, input, rows)
			}
		}
		c.rows += int64(len(rows))
		return
	}
	if c.filed < len(c.members) {
		c.index.add(c.members, c.filed)
		c.filed = len(c.members)
	}
	for part := range slices.Chunk(rows, mostRows) {
		for _, s := range c.index.sieves {
			s.sift(part, &c.picks)
		}
		c.deal(input, part)
		c.rows += int64(len(part))
	}
}

// deal gives the members the rows that have been picked for them, and all to those that are awake.
func (c *Crowd) deal(input int, rows []value.Row) {
	for word, awake := range c.awake {
		places := awake | c.picks.places[word]
		for c.awake[word], c.picks.places[word] = 0, 0; places != 0; places &= places - 1 {
			bit := bits.TrailingZeros64(places)
			place := 64*word + bit
			m, picked := &c.members[place], c.picks.rows[place]
			if c.picks.rows[place] = 0; m.chain == nil {
				continue
			}
			if awake>>bit&1 != 0 {
				c.give(m, input, rows)
				continue
			}
			for c.picked = c.picked[:0]; picked != 0; picked &= picked - 1 {
				c.picked = append(c.picked, rows[bits.TrailingZeros64(uint64(picked))])
			}
			c.give(m, input, c.picked)
		}
	}
}

func (c *Crowd) give(m *member, input int, rows []value.Row) {
	if m.counted += int64(len(rows)); !m.chain.Halted {
		m.chain.Process(&c.latest, m.inputs[input], rows)
	}
	c.review(m)
}
