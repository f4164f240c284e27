package sql

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"runnel/internal/journal"
	"runnel/internal/sqldb"
	"runnel/sql/value"
)

// longestRun bounds the memory that rows with equal index values take.
const longestRun = 250_000

// indexCursor reads rows in the order of their index. Rows with equal values make a run, which a LIMIT or a crash can
// cut, and to which more can be added later. So the last run is always asked for again, and its rows are known by hashes.
//
// Its position under the key is the packed values of floor and then those of last. The hashes are under
// key/0, key/1 and so on, 8 bytes each, so that a batch has only those of its own rows.
type indexCursor struct {
	*reader
	// columns has the names of the index as the database spells them. identity has those of the primary key, if there is one.
	columns, identity []string

	// last is the value of the last run, and floor is the one before it, or the same once the run has been read to its end.
	floor, last packed
	run         []uint64
	moved       bool
	// The first savedRows of the run are in savedParts. There are oldParts in all, counting those of earlier runs.
	savedRows, savedParts, oldParts int

	cells   []value.Value
	scratch []byte
	arena   value.Arena
}

// packed is values that borrow nothing.
type packed []byte

func (p *packed) set(values []value.Value) {
	*p = (*p)[:0]
	for _, v := range values {
		*p = v.AppendPacked(*p)
	}
}

// take appends some of the values, and returns what follows them.
func (p packed) take(count int, values []value.Value, arena *value.Arena) (_ []value.Value, rest packed) {
	for ; count > 0 && len(p) > 0; count-- {
		var v value.Value
		v, p = value.Unpack(p, arena)
		values = append(values, v)
	}
	return values, p
}

func newIndexCursor(r *reader) *indexCursor {
	c := &indexCursor{reader: r}
	c.floor.set(r.initial)
	return c
}

func (c *indexCursor) partKey(part int) string { return c.key + "/" + strconv.Itoa(part) }

func (c *indexCursor) restore(positions map[string][]byte) {
	position := packed(positions[c.key])
	if position == nil {
		return
	}
	_, last := position.take(len(c.index), nil, &c.arena)
	c.floor, c.last = slices.Clone(position[:len(position)-len(last)]), slices.Clone(last)
	for ; positions[c.partKey(c.savedParts)] != nil; c.savedParts++ {
		for hash := range slices.Chunk(positions[c.partKey(c.savedParts)], 8) {
			c.run = append(c.run, binary.LittleEndian.Uint64(hash))
		}
	}
	c.savedRows, c.oldParts = len(c.run), c.savedParts
}

func (c *indexCursor) save(batch *journal.Batch) {
	if !c.moved {
		return
	}
	batch.SetPosition(c.key, slices.Concat(c.floor, c.last))
	if c.savedRows < len(c.run) {
		hashes, _ := binary.Append(nil, binary.LittleEndian, c.run[c.savedRows:]) // their size is fixed
		batch.SetPosition(c.partKey(c.savedParts), hashes)
		c.savedParts++
	}
	for part := c.savedParts; part < c.oldParts; part++ {
		batch.SetPosition(c.partKey(part), nil)
	}
	c.savedRows, c.oldParts, c.moved = len(c.run), c.savedParts, false
}

func (c *indexCursor) inspect(ctx context.Context, valueOf func(string) value.Value) error {
	columns, err := c.conn.Inspect(ctx, &c.from, valueOf)
	if err != nil {
		return err
	}
	places, err := sqldb.LocateAll(columns, c.index)
	if err != nil {
		return within("indexField", err)
	}
	for _, at := range places {
		c.columns = append(c.columns, columns[at].Name)
	}
	c.identity = nil
	for _, column := range columns {
		if column.IsKey {
			c.identity = append(c.identity, column.Name)
		}
	}
	return nil
}

// statement has a limit of 0 if it asks for all rows.
func (c *indexCursor) statement(ctx context.Context) (_ sqldb.Statement, limit int, err error) {
	// The values are copies, since the cursor moves while the statement runs.
	floor, _ := slices.Clone(c.floor).take(len(c.index), nil, &c.arena)
	last, _ := slices.Clone(c.last).take(len(c.index), nil, &c.arena)
	valueOf := func(name string) value.Value { return floor[c.placeOf(name)] }
	if c.columns == nil {
		if err := c.inspect(ctx, valueOf); err != nil {
			return sqldb.Statement{}, 0, err
		}
	}
	b := c.db.Select(&c.from, valueOf).SQL(" WHERE ")
	b.List(len(c.columns), " AND ", func(i int) { b.Name(c.columns[i]).SQL(" IS NOT NULL") })
	if last != nil {
		c.after(b, last, " >= ")
	} else if c.from.Query == nil || len(c.from.Query.Names()) == 0 {
		c.after(b, floor[:slices.IndexFunc(append(floor, value.Value{}), value.Value.IsNull)], " > ")
	}
	b.SQL(" ORDER BY ").List(len(c.columns), ", ", func(i int) { b.Name(c.columns[i]) })
	if c.limit > 0 {
		limit = len(c.run) + max(c.limit, len(c.run)) // doubling keeps a long run from being read over and over
		b.SQL(" LIMIT " + strconv.Itoa(limit))
	}
	return b.Statement(), limit, nil
}

// after adds a comparison as of words in a dictionary, in the form for which each of the databases uses an index.
func (c *indexCursor) after(b *sqldb.Builder, values []value.Value, operator string) {
	if len(values) > 0 {
		b.SQL(" AND ")
	}
	for i, v := range values {
		if b.Name(c.columns[i]); i == len(values)-1 {
			b.SQL(operator).Bind(v).SQL(strings.Repeat(")", i))
		} else {
			b.SQL(" >= ").Bind(v).SQL(" AND (").Name(c.columns[i]).SQL(" > ").Bind(v).SQL(" OR ")
		}
	}
}

func (c *indexCursor) read(ctx context.Context) (more bool, err error) {
	c.arena.Reset()
	statement, limit, err := c.statement(ctx)
	if err != nil {
		return false, err
	}
	known := map[uint64]int{}
	for _, hash := range c.run {
		known[hash]++
	}
	var index, identity []int
	count := 0
	_, err = c.conn.Query(ctx, statement, func(row *sqldb.Row) (err error) {
		if count++; count == 1 {
			places, err := sqldb.LocateAll(row.Columns, slices.Concat(c.columns, c.identity))
			if index, identity = places[:len(c.columns)], places[len(c.columns):]; err != nil {
				return err
			}
		}
		if moved, err := c.moveTo(row, index); err != nil {
			return err
		} else if moved {
			known = nil
		}
		text := c.encode(row)
		hash := c.hash(row, identity, text)
		if known[hash] > 0 {
			known[hash]--
			return nil
		}
		if len(c.run) >= longestRun {
			return fmt.Errorf("more than %d rows have the same %s; add a column that tells them apart to indexFields", longestRun, strings.Join(c.index, " and "))
		}
		c.run, c.moved = append(c.run, hash), true
		return c.pass(ctx, text)
	})
	if err != nil {
		c.columns = nil // it may have been altered
		return false, err
	}
	if more = limit > 0 && count == limit; !more && c.last != nil && !slices.Equal(c.floor, c.last) {
		c.floor, c.moved = append(c.floor[:0], c.last...), true
	}
	return more, nil
}

// moveTo starts a new run at a row, unless it belongs to the last.
func (c *indexCursor) moveTo(row *sqldb.Row, index []int) (moved bool, err error) {
	defer c.arena.Release(c.arena.Mark())
	c.cells, _ = c.last.take(len(index), c.cells[:0], &c.arena)
	if slices.EqualFunc(c.cells, index, func(v value.Value, at int) bool { return c.sortsAlike(v, row.Cells[at]) }) {
		return false, nil
	}
	c.cells = c.cells[:0]
	for i, at := range index {
		if c.cells = append(c.cells, row.Cells[at]); row.Cells[at].IsNull() {
			return false, fmt.Errorf("the index field %s is NaN or infinite in a row", c.index[i])
		}
	}
	if c.last != nil {
		c.floor, c.last = c.last, c.floor
	}
	c.last.set(c.cells)
	c.run, c.savedRows, c.savedParts = c.run[:0], 0, 0
	return true, nil
}

// sortsAlike allows for collations that ignore letter case and spaces at the end. Too long a run does no harm.
func (c *indexCursor) sortsAlike(a, b value.Value) bool {
	if a.Kind() == value.Text && b.Kind() == value.Text {
		return strings.EqualFold(strings.TrimRight(a.Text(), " "), strings.TrimRight(b.Text(), " "))
	}
	return value.Same(a, b, &c.arena)
}

// hash is of the primary key if there is one, so that a row that is changed is not taken for a new one.
func (c *indexCursor) hash(row *sqldb.Row, identity []int, text []byte) uint64 {
	if len(identity) > 0 {
		c.scratch = c.scratch[:0]
		for _, at := range identity {
			c.scratch = append(row.Cells[at].AppendJSON(c.scratch), ',')
		}
		text = c.scratch
	}
	return hashMore(hashStart, text)
}
