package operators

import (
	"maps"

	"runnel/internal/persist"
	"runnel/sql/expr"
)

// Dedup drops a row whose Fields are those of the row before it with the same Keys.
type Dedup struct {
	Step
	Keys, Fields []expr.Eval
	// Timeout, if it is set, lets a row pass so many milliseconds after the last that did.
	Timeout int64
	// ByEvents says that the times are timestamps, of which an earlier one is just out of order.
	ByEvents bool
	// TimeOf, if it is set, gives the time of a row in place of its own.
	TimeOf func(*expr.Env) int64

	key, fields []byte
	last        map[string]*passedRow
	// sweepAt is the number of keys at which to forget those that have timed out.
	sweepAt int
}

type passedRow struct {
	fields []byte
	at     int64
}

// NewDedup returns one that still needs its expressions.
func NewDedup(step Step) *Dedup { return &Dedup{Step: step, last: map[string]*passedRow{}} }

// Push implements Operator.
func (d *Dedup) Push(env *expr.Env) {
	d.In++
	d.key, d.fields = appendKeys(d.key[:0], d.Keys, env), appendKeys(d.fields[:0], d.Fields, env)
	last, now := d.last[string(d.key)], env.Time
	if d.TimeOf != nil {
		now = d.TimeOf(env)
	}
	switch {
	case d.failed(env):
		return
	case last == nil:
		if d.sweep(now); d.full() {
			return
		}
		last = d.insert(string(d.key))
	case string(last.fields) == string(d.fields) && !d.timedOut(last, now):
		return
	}
	d.hold(len(d.fields) - len(last.fields))
	last.fields, last.at = append(last.fields[:0], d.fields...), now
	d.send(env)
}

// timedOut also holds after the clock has been put back, which would otherwise silence a key.
func (d *Dedup) timedOut(last *passedRow, now int64) bool {
	return d.Timeout > 0 && (now-last.at >= d.Timeout || !d.ByEvents && last.at-now > max(d.Timeout, clockSlack))
}

func (d *Dedup) insert(key string) *passedRow {
	d.last[key] = new(passedRow)
	d.hold(entrySize + len(key))
	return d.last[key]
}

func (d *Dedup) sweep(now int64) {
	if d.Timeout == 0 || len(d.last) < max(d.sweepAt, mostSpare) {
		return
	}
	maps.DeleteFunc(d.last, func(key string, last *passedRow) bool {
		if now-last.at < d.Timeout {
			return false
		}
		d.hold(-entrySize - len(key) - len(last.fields))
		return true
	})
	d.sweepAt = 2 * len(d.last)
}

// Persist saves or restores its state.
func (d *Dedup) Persist(c *persist.Codec) {
	persist.Map(c, d.last, func(key string, last *passedRow) *passedRow {
		if last == nil {
			last = d.insert(key)
		}
		c.Int(&last.at)
		if c.Bytes(&last.fields); c.Restoring() {
			d.hold(len(last.fields))
		}
		return last
	})
}
