package sqldb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"runnel/sql/value"
)

// mostTables bounds what is remembered where rows name their tables.
const mostTables = 1024

// errNextTransaction ends a plan before a row whose table has to be described, or has to be written alone.
var errNextTransaction = errors.New("the row must begin a transaction")

// knownTable is a table that a Writer has checked.
type knownTable struct {
	*Table
	// asked is the name that it was found by.
	asked string
	// keys are the places of the Keys.
	keys         []int
	hasUniqueKey bool

	shapes map[string]*shape
	last   *shape
}

// Open connects, and checks the table unless rows name theirs. Write does so too when it needs to.
func (w *Writer) Open(ctx context.Context) error {
	if w.TableField != "" {
		return w.conn.Ping(ctx)
	}
	_, err := w.describe(ctx, w.Table.Name)
	return err
}

// Truncate removes all rows of the table, if it is one that can be written.
func (w *Writer) Truncate(ctx context.Context) error {
	if err := w.Open(ctx); err != nil {
		return err
	}
	statement := w.conn.Build(w.conn.truncate).Table(w.tables[w.Table.Name].TableName).Statement()
	return w.conn.use(ctx, func(s session) error { return s.write(ctx, []Statement{statement}) })
}

// forget also ends the session, whose prepared statements have the types that the tables had.
func (w *Writer) forget() {
	clear(w.tables)
	w.table = nil
	w.conn.Close()
}

func (w *Writer) describe(ctx context.Context, name string) (changed bool, err error) {
	table, err := w.conn.Describe(ctx, TableName{w.Table.Schema, name})
	if known := w.tables[name]; known != nil && err == nil && slices.Equal(known.Columns, table.Columns) {
		return false, nil
	} else if known != nil || len(w.tables) >= mostTables {
		w.forget()
	}
	if err != nil {
		return false, err
	}
	places, err := LocateAll(table.Columns, slices.Concat(w.Keys, w.Needed))
	if err != nil {
		return false, unfitTable{fmt.Errorf("table %s: %w", table.TableName, err)}
	}
	known := &knownTable{Table: table, asked: name, keys: places[:len(w.Keys)], shapes: map[string]*shape{}}
	if known.hasUniqueKey, err = w.findUniqueKey(ctx, table, known.keys); err != nil {
		return false, err
	}
	w.tables[name] = known
	return true, nil
}

// turnTo makes a row's table the current one.
func (w *Writer) turnTo(members []value.Member, isFirst bool) error {
	name, err := w.tableOf(members)
	if err != nil {
		return err
	}
	if isFirst {
		w.first = strings.Clone(name)
	}
	if w.table != nil && w.table.asked == name {
		return nil
	}
	next := w.tables[name]
	if next == nil || !next.undoable && !isFirst {
		return errNextTransaction
	}
	w.endRun(len(w.args))
	w.table = next
	return nil
}

// tableOf may borrow the row.
func (w *Writer) tableOf(members []value.Member) (string, error) {
	if w.TableField == "" {
		return w.Table.Name, nil
	}
	given := value.NewNull()
	if at := slices.IndexFunc(members, func(m value.Member) bool { return m.Name == w.TableField }); at >= 0 {
		given = members[at].Value
	}
	if given.Kind() != value.Text || given.Text() == "" || strings.Contains(given.Text(), "\x00") {
		return "", fmt.Errorf("expected the name of a table, not %v", given)
	}
	name, own := given.Text(), w.conn.ownPrefix
	if own != "" && len(name) >= len(own) && strings.EqualFold(name[:len(own)], own) {
		return "", fmt.Errorf("a table whose name begins with %s is the database's own", own)
	}
	return name, nil
}
