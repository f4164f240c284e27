package operators

import (
	"slices"

	"runnel/internal/persist"
	"runnel/sql/expr"
	"runnel/sql/value"
)

// Table holds the rows of a table, by the key that a TableJoin finds them under.
type Table struct {
	Step
	Pairing
	// Row reads a whole row of its input. Carry turns a row with just that slot into those of the join.
	Row   expr.Eval
	Carry *Carry
	// Retain, if it is set, keeps only so many of the latest rows.
	Retain int
	// Columns has the name of each of Right, where the table can be asked for them.
	Columns []string
	// Overflowed says that a row found no room since the last Clear.
	Overflowed bool

	index    map[string]*tableEntry
	retained []retainedRow
	spare    pool[tableEntry]
	// demand is nil unless it holds only the keys that rows have asked for.
	demand *demand
	whole  [1]value.Value
	slots  []value.Value
}

type tableEntry struct {
	// rows are the packed slots of each.
	rows [][]byte
	size int
	// key is what the index borrows.
	key []byte
	// An entry that was asked for holds for the batch that last wanted it, and in any other until a time.
	batch   uint64
	until   int64
	awaited bool
}

type retainedRow struct {
	key string
	// whole is packed, so that a changed rule can take other columns from it.
	whole []byte
}

// unmatchable is the key of a retained row that has none.
const unmatchable = "\xff"

// Push implements Operator.
func (t *Table) Push(env *expr.Env) {
	t.In++
	if t.atLimit() && (t.Retain == 0 || len(t.retained) < t.Retain) {
		t.Overflowed = true
		t.lose(ErrStateLimit)
		return
	}
	row := env.Row
	t.add(t.Row(env), env)
	env.Row = row
}

// End implements Operator.
func (*Table) End(*expr.Env) {}

func (t *Table) add(whole value.Value, env *expr.Env) {
	t.whole[0] = whole.Opened(env.Arena)
	env.Start(t.whole[:])
	slots := t.Carry.evaluate(env)
	if !t.findKey(&t.Step, t.Right, slots, env) {
		t.key = append(t.key[:0], unmatchable...)
	}
	entry := t.index[string(t.key)]
	if t.demand != nil && (!t.demand.receiving || entry == nil || !entry.awaited) {
		return
	} else if entry == nil {
		entry = t.newEntry()
	}
	packed := env.Arena.Buffer()
	for _, v := range slots {
		packed = v.AppendPacked(packed)
	}
	n := len(entry.rows)
	entry.rows = slices.Grow(entry.rows, 1)[:n+1] // where an entry that has served before has a buffer
	entry.rows[n] = append(entry.rows[n][:0], packed...)
	t.resize(entry, len(packed)+tableRowSize)
	if t.Out++; t.Retain > 0 {
		t.retain(retainedRow{string(t.key), whole.AppendPacked(nil)})
	}
}

// tableRowSize is about what a row costs beside its bytes.
const tableRowSize = 32

// newEntry adds one for the key in hand.
func (t *Table) newEntry() *tableEntry {
	if t.index == nil {
		t.index = map[string]*tableEntry{}
	}
	entry := t.spare.take()
	*entry = tableEntry{rows: entry.rows[:0], key: append(entry.key[:0], t.key...)}
	t.index[value.BorrowText(entry.key).Text()] = entry
	t.resize(entry, len(t.key)+entrySize)
	return entry
}

func (t *Table) resize(entry *tableEntry, bytes int) {
	entry.size += bytes
	t.hold(bytes)
}

func (t *Table) forget(key string) {
	t.hold(-t.index[key].size)
	delete(t.index, key)
}

func (t *Table) retain(row retainedRow) {
	t.hold(len(row.key) + len(row.whole) + tableRowSize)
	if t.retained = append(t.retained, row); len(t.retained) <= t.Retain {
		return
	}
	oldest := t.retained[0]
	t.retained[0], t.retained = retainedRow{}, t.retained[1:]
	t.hold(-len(oldest.key) - len(oldest.whole) - tableRowSize)
	entry := t.index[oldest.key]
	t.resize(entry, -len(entry.rows[0])-tableRowSize)
	if entry.rows[0], entry.rows = nil, entry.rows[1:]; len(entry.rows) == 0 {
		t.forget(oldest.key)
	}
}

// Clear forgets all rows.
func (t *Table) Clear() {
	t.hold(-int(t.Held))
	t.index, t.retained, t.Overflowed = nil, nil, false
}

// Persist saves or restores the retained rows.
func (t *Table) Persist(c *persist.Codec) {
	rows := t.retained
	if persist.List(c, &rows, func(row *retainedRow) { c.Bytes(&row.whole) }); !c.Restoring() || !c.Require(true) {
		return
	}
	t.chain.quietly(new(value.Arena), func(env *expr.Env) {
		for _, row := range rows {
			whole, _ := value.Unpack(row.whole, env.Arena)
			t.add(whole, env)
			env.Arena.Reset()
		}
	})
}

func (t *Table) unpack(packed []byte, arena *value.Arena) []value.Value {
	for t.slots = t.slots[:0]; len(packed) > 0; {
		var v value.Value
		v, packed = value.Unpack(packed, arena)
		t.slots = append(t.slots, v)
	}
	return t.slots
}

// TableJoin pairs each row of a rule's first stream with the rows that some tables have at that moment.
type TableJoin struct {
	Step
	Tables []*Table
	// Ends makes a window of the pairs of each row.
	Ends bool
	// AnySide has it join all rows. Otherwise those of any but the first side pass as they are.
	AnySide bool
}

// Push implements Operator.
func (j *TableJoin) Push(env *expr.Env) {
	if env.Side != 0 && !j.AnySide {
		j.Next.Push(env)
		return
	}
	row, probing := env.Row, j.chain.quiet
	if j.probe(0, env.Slots, env); !probing {
		if j.In++; j.Ends {
			j.Next.End(env)
		}
	}
	env.Row = row
}

func (j *TableJoin) probe(i int, left []value.Value, env *expr.Env) {
	if i == len(j.Tables) {
		if env.Start(left); !j.chain.quiet {
			j.send(env)
		}
		return
	}
	t, matched := j.Tables[i], false
	if t.findKey(&j.Step, t.Left, left, env) {
		entry := t.index[string(t.key)]
		if j.chain.quiet && t.demand != nil {
			if entry = t.want(entry, env); entry.awaited {
				return
			}
		}
		for k := 0; entry != nil && k < len(entry.rows) && !j.chain.overflowed; k++ {
			mark := env.Arena.Mark()
			if t.pairs(&j.Step, left, t.unpack(entry.rows[k], env.Arena), env) {
				matched = true
				j.probe(i+1, t.joined, env)
			}
			env.Arena.Release(mark)
		}
	}
	if !matched && t.KeepsLeft {
		j.probe(i+1, left, env)
	}
}
