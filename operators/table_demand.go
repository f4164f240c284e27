package operators

import (
	"runnel/sql/expr"
	"runnel/sql/value"
)

// demand is the part of a Table whose rows are fetched when they are needed. Operators do no I/O, so
// before a batch is processed it is probed, and the rows of the keys that were wanted are fed in.
type demand struct {
	batch uint64
	now   int64
	// awaited has the keys that are wanted, and packed the values of each.
	awaited []*tableEntry
	packed  []byte
	// receiving is set while their rows come. Any others are for another join of the same table.
	receiving bool
}

// Prepare begins the probing of a batch, and first gives up entries until they take at most so many bytes.
func (t *Table) Prepare(batch uint64, now, most int64) {
	if t.demand == nil {
		t.demand = new(demand)
	}
	t.demand.batch, t.demand.now, t.Overflowed = batch, now, false
	if most == 0 {
		t.hold(-int(t.Held))
		const largestSpare = 512
		for _, entry := range t.index {
			if entry.size <= largestSpare && !entry.awaited {
				t.spare.put(entry)
			}
		}
		clear(t.index)
	} else if t.Held > most {
		for key := range t.index { // in no order, which does as well as most
			if t.forget(key); t.Held <= most-most/8 {
				break
			}
		}
	}
}

// want returns the entry of the key in hand, which is awaited unless it still holds.
func (t *Table) want(entry *tableEntry, env *expr.Env) *tableEntry {
	d := t.demand
	if entry == nil || entry.batch != d.batch && entry.until <= d.now {
		if entry != nil {
			t.forget(string(t.key))
		}
		entry = t.newEntry()
		entry.awaited, d.awaited = true, append(d.awaited, entry)
		for _, part := range t.Left {
			d.packed = part(env).AppendPacked(d.packed)
		}
	}
	entry.batch = d.batch
	return entry
}

// Wanted returns the keys that probing has found missing. They last until Settle.
func (t *Table) Wanted() [][]value.Value {
	if len(t.demand.awaited) == 0 {
		return nil
	}
	arena, packed := new(value.Arena), t.demand.packed
	keys, values := make([][]value.Value, len(t.demand.awaited)), make([]value.Value, len(t.demand.awaited)*len(t.Left))
	for i := range values {
		values[i], packed = value.Unpack(packed, arena)
	}
	for i := range keys {
		keys[i] = values[i*len(t.Left):][:len(t.Left)]
	}
	return keys
}

// Receive says that the rows of the wanted keys follow.
func (t *Table) Receive() { t.demand.receiving = true }

// Settle says that all rows of the wanted keys have been fed in, and until when those with and without rows hold.
func (t *Table) Settle(foundUntil, missingUntil int64) {
	for _, entry := range t.demand.awaited {
		if entry.awaited, entry.until = false, foundUntil; len(entry.rows) == 0 {
			entry.until = missingUntil
		}
	}
	clear(t.demand.awaited)
	t.demand.receiving = false
	t.demand.awaited, t.demand.packed = t.demand.awaited[:0], emptied(t.demand.packed)
}

// Probe has the tables note the keys that some rows will need. It changes nothing else, and reports no failure.
func (c *Chain) Probe(scratch *value.Arena, entry Operator, rows []value.Row) {
	c.quietly(scratch, func(env *expr.Env) {
		for _, row := range rows {
			if row.Err == nil {
				env.Start(row.Slots)
				entry.Push(env)
				env.Arena.Reset()
			}
		}
	})
}

func (c *Chain) quietly(scratch *value.Arena, work func(*expr.Env)) {
	defer func() { c.quiet = false }()
	c.quiet, c.env.Arena = true, scratch
	c.guarded(func() { work(&c.env) })
}

// Feed gives a table some rows, outside of any batch, and so without a result for a failure.
func (c *Chain) Feed(scratch *value.Arena, in *Input, rows []value.Row) {
	sendErrors := c.SendErrors
	c.SendErrors, c.env.Arena = false, scratch
	c.pushAll(in, rows)
	c.SendErrors = sendErrors
}
