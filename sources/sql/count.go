package sql

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"

	"runnel/internal/journal"
	"runnel/internal/sqldb"
)

var errChanged, errEnough = errors.New("the result has changed"), errors.New("the limit is reached")

// countCursor is for a result without an index. After an interruption it asks again and skips the rows
// that it has passed on. If those turn out to be other rows, it starts over, so as to lose none.
type countCursor struct {
	*reader
	now, saved progress
}

// progress is stored as it is, little-endian.
type progress struct {
	// Sum is a hash of the rows passed on.
	Rows, Sum uint64
	Done      bool
}

func (c *countCursor) restore(positions map[string][]byte) {
	if _, err := binary.Decode(positions[c.key], binary.LittleEndian, &c.saved); err == nil {
		c.now = c.saved
	}
}

func (c *countCursor) save(batch *journal.Batch) {
	if c.now == c.saved {
		return
	}
	var position []byte
	if c.saved = c.now; c.now != (progress{}) {
		position, _ = binary.Append(nil, binary.LittleEndian, c.now) // its size is fixed
	}
	batch.SetPosition(c.key, position)
}

func (c *countCursor) statement(ctx context.Context) (sqldb.Statement, error) {
	if c.from.Query != nil {
		return c.db.Build("").Template(c.from.Query, false, nil).Statement(), nil
	}
	_, err := c.conn.Inspect(ctx, &c.from, nil)
	b := c.db.Select(&c.from, nil)
	if c.limit > 0 {
		b.SQL(" LIMIT " + strconv.Itoa(c.limit))
	}
	return b.Statement(), err
}

// rename changes the columns that all rows of a result share.
func (c *countCursor) rename(columns []sqldb.Column) error {
	if len(c.names) > 0 && len(c.names) != len(columns) {
		return fmt.Errorf("columnNames has %d names, but the result has %d columns", len(c.names), len(columns))
	}
	for i, name := range c.names {
		columns[i].Name = name
	}
	return nil
}

func (c *countCursor) read(ctx context.Context) (more bool, err error) {
	if c.now.Done {
		if c.interval == 0 {
			return false, nil
		}
		c.now = progress{}
	}
	statement, err := c.statement(ctx)
	if err != nil {
		return false, err
	}
	got := progress{Sum: hashStart}
	_, err = c.conn.Query(ctx, statement, func(row *sqldb.Row) error {
		if c.limit > 0 && got.Rows == uint64(c.limit) { // a user's query may have a LIMIT, or an order that a subquery would lose
			return errEnough
		} else if got.Rows == 0 {
			if err := c.rename(row.Columns); err != nil {
				return err
			}
		}
		text := c.encode(row)
		switch got.Rows, got.Sum = got.Rows+1, hashMore(got.Sum, text); {
		case got.Rows > c.now.Rows:
			c.now = got
			return c.pass(ctx, text)
		case got.Rows == c.now.Rows && got != c.now:
			return errChanged
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	switch {
	case errors.Is(err, errChanged) || err == nil && got.Rows < c.now.Rows:
		c.now = progress{}
		return true, nil
	case err == nil:
		c.now = progress{Done: c.interval == 0}
	}
	return false, err
}
