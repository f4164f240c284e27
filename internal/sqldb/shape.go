package sqldb

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"runnel/sql/value"
)

// mostShapes bounds what is remembered of rows with differing keys.
const mostShapes = 256

var errNoUniqueKey = errors.New("an upsert needs a primary key or unique index on just the columns of keyField")

// shape is what the rows with the same names and the same change have in common.
type shape struct {
	change change
	names  []string
	// For each parameter of a row, these have its place in the table and in the object. Except in an insert, the keys come last.
	columns, members []int
	mostRows         int
	// texts has the statements that have been needed, by the logarithm of their number of rows.
	texts [9]string
}

func (w *Writer) shapeOf(members []value.Member) (s *shape, err error) {
	change, err := w.changeOf(members)
	if err != nil {
		return nil, err
	}
	if s = w.table.last; s != nil && s.change == change && slices.EqualFunc(s.names, members, func(name string, m value.Member) bool { return name == m.Name }) {
		return s, nil
	}
	w.scratch = append(w.scratch[:0], byte(change))
	for _, m := range members {
		w.scratch = append(binary.AppendUvarint(w.scratch, uint64(len(m.Name))), m.Name...)
	}
	if s = w.table.shapes[string(w.scratch)]; s == nil {
		if s, err = w.newShape(change, members); err != nil {
			return nil, err
		}
		if len(w.table.shapes) >= mostShapes {
			clear(w.table.shapes)
		}
		w.table.shapes[string(w.scratch)] = s
	}
	w.table.last = s
	return s, nil
}

func (w *Writer) newShape(change change, members []value.Member) (*shape, error) {
	s := &shape{change: change, mostRows: 1}
	// memberAt has, for each column, the place of its member from 1.
	memberAt := make([]int, len(w.table.Columns))
	for i, m := range members {
		s.names = append(s.names, strings.Clone(m.Name))
		switch at, err := Locate(w.table.Columns, m.Name); {
		case err != nil && (m.Name != "" && (m.Name == w.KindField || m.Name == w.TableField) || change == remove):
		case err != nil:
			return nil, fmt.Errorf("table %s: %w; fields or excludeFields can leave it out", w.table.TableName, err)
		case memberAt[at] > 0:
			return nil, fmt.Errorf("both %q and %q are for the column %s", members[memberAt[at]-1].Name, m.Name, w.table.Columns[at].Name)
		default:
			memberAt[at] = i + 1
		}
	}
	for at, member := range memberAt {
		if member > 0 && change != remove && (change == insert || !slices.Contains(w.table.keys, at)) {
			s.columns = append(s.columns, at)
		}
	}
	if change != insert {
		s.columns = append(s.columns, w.table.keys...)
	}
	for _, at := range s.columns {
		if s.members = append(s.members, memberAt[at]-1); memberAt[at] == 0 {
			return nil, fmt.Errorf("the key %s is missing", w.table.Columns[at].Name)
		}
	}
	switch {
	case len(s.columns) == 0:
		return nil, errors.New("the row is empty")
	case change == upsert && !w.table.hasUniqueKey:
		return nil, fmt.Errorf("table %s: %w", w.table.TableName, errNoUniqueKey)
	}
	for change <= upsert && s.mostRows < mostRows && 2*s.mostRows*len(s.columns) <= mostParams {
		s.mostRows *= 2
	}
	return s, nil
}

// findUniqueKey is for MySQL, which without one would insert where it should update. The others refuse the statement.
func (w *Writer) findUniqueKey(ctx context.Context, table *Table, keys []int) (found bool, err error) {
	if w.conn.dialect != &mySQL || len(keys) == 0 {
		return true, nil
	}
	b := w.conn.Build("SELECT 1 FROM information_schema.statistics WHERE non_unique = 0 AND table_schema = coalesce(nullif(")
	b.Bind(value.NewText(table.Schema)).SQL(", ''), database()) AND table_name = ").Bind(value.NewText(table.Name))
	b.SQL(fmt.Sprintf(" GROUP BY index_name HAVING count(*) = %d AND count(*) = sum(column_name IN (", len(keys)))
	b.List(len(keys), ", ", func(i int) { b.Bind(value.NewText(table.Columns[keys[i]].Name)) }).SQL("))")
	_, err = w.conn.Query(ctx, b.Statement(), func(*Row) error {
		found = true
		return nil
	})
	return found, err
}

// text returns the statement for some rows of a shape.
func (w *Writer) text(s *shape, rows int) string {
	b := w.conn.Build("")
	name := func(at int) *Builder { return b.Name(w.table.Columns[at].Name) }
	list := func(columns []int, separator string, add func(at int)) {
		b.List(len(columns), separator, func(i int) { add(columns[i]) })
	}
	bare, bound := func(at int) { name(at) }, func(at int) { name(at).SQL(" = ").Bind(value.Value{}) }
	if s.change <= upsert {
		b.SQL("INSERT INTO ").Table(w.table.TableName).SQL(" (")
		list(s.columns, ", ", bare)
		b.SQL(") VALUES (").List(rows, "), (", func(int) { list(s.columns, ",", func(int) { b.Bind(value.Value{}) }) }).SQL(")")
	}
	if s.change == insert {
		return b.Statement().Text
	}
	others := s.columns[:len(s.columns)-len(w.table.keys)]
	switch {
	case s.change == upsert && w.conn.dialect == &mySQL:
		b.SQL(" ON DUPLICATE KEY UPDATE ")
		list(s.columns[:max(len(others), 1)], ", ", func(at int) { name(at).SQL(" = VALUES("); name(at).SQL(")") })
	case s.change == upsert:
		b.SQL(" ON CONFLICT (")
		list(w.table.keys, ", ", bare)
		b.SQL(") DO UPDATE SET ")
		list(s.columns[:max(len(others), 1)], ", ", func(at int) { name(at).SQL(" = excluded."); name(at) })
	default:
		if s.change == remove {
			b.SQL("DELETE FROM ").Table(w.table.TableName)
		} else if b.SQL("UPDATE ").Table(w.table.TableName).SQL(" SET "); len(others) > 0 {
			list(others, ", ", bound)
		} else {
			name(w.table.keys[0]).SQL(" = ")
			name(w.table.keys[0])
		}
		b.SQL(" WHERE ")
		list(w.table.keys, " AND ", bound)
	}
	return b.Statement().Text
}
