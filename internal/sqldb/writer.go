package sqldb

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"
	"strings"

	"runnel/sql/value"
)

// A statement has a power of two of rows, so that few need preparing, and at most so many rows and parameters.
const mostRows, mostParams = 256, 2048

// change is what a row does to its table.
type change uint8

const (
	insert change = iota
	upsert
	update
	remove
)

var changeNames = []string{insert: "insert", upsert: "upsert", update: "update", remove: "delete"}

// Destination says where and how rows are written.
type Destination struct {
	Table TableName
	// TableField, if set, is the member that gives each row's table a Name. All of its text is that name.
	TableField string
	// Keys are the columns that identify a row. With them and no KindField, each row is upserted.
	Keys []string
	// KindField, if set, is the member that says whether to insert, upsert, update or delete.
	KindField string
	// Needed are columns that the table must have.
	Needed []string
}

// RowError says that a row can never be written, though others can.
type RowError struct{ error }

func (e RowError) Unwrap() error { return e.error }

// Writer writes objects as rows. A column that an object does not mention keeps its default or, in an update, its value.
type Writer struct {
	Destination
	conn *Conn
	// tables has those that have been described, by the names that they were asked for. table is that of the last row.
	tables map[string]*knownTable
	table  *knownTable
	// first is the name of the table of the first row that was planned, unless that has none.
	first string
	// most halves while a bad row is being searched for, and doubles again after.
	most int

	// opened has the members of one row.
	opened value.Arena
	// These are of the transaction being planned.
	arena      value.Arena
	args       []value.Value
	statements []Statement
	run        run
	scratch    []byte
}

// run is the rows at the end of args that can share statements.
type run struct {
	shape *shape
	rows  int
	// keys has the hashes of their keys, where one statement may not upsert a row twice.
	keys map[uint64]struct{}
	seed maphash.Seed
}

// NewWriter makes no contact yet.
func (db *Database) NewWriter(to Destination) *Writer {
	return &Writer{
		Destination: to, conn: db.NewConn(ReadWrite), most: math.MaxInt32, tables: map[string]*knownTable{},
		run: run{keys: map[uint64]struct{}{}, seed: maphash.MakeSeed()},
	}
}

// Close ends the connection.
func (w *Writer) Close() { w.conn.Close() }

// Write writes the first of some rows in one transaction, and returns how many. A RowError is about the very first.
// After any other error nothing has been written, unless the connection was lost during the commit.
func (w *Writer) Write(ctx context.Context, count int, row func(i int, arena *value.Arena) (value.Value, error)) (int, error) {
	for {
		planned, err := w.plan(min(count, w.most), row)
		if planned > 0 {
			err = w.conn.use(ctx, func(s session) error { return s.write(ctx, w.statements) })
		}
		switch {
		case err == nil:
			w.most = 2 * min(w.most, math.MaxInt32/2)
			return planned, nil
		case planned > 0 && !w.conn.blamesValue(err) || errors.Is(err, errNoUniqueKey):
			w.forget()
			return 0, err
		case planned > 1:
			w.most = planned / 2
			continue
		case w.first == "":
			return 0, RowError{err}
		}
		// The row is not at fault if the table has been altered since we looked.
		switch changed, failure := w.describe(ctx, w.first); {
		case w.TableField != "" && (errors.As(failure, new(unfitTable)) || w.conn.blamesValue(failure)):
			return 0, RowError{failure}
		case failure != nil:
			return 0, failure
		case !changed:
			return 0, RowError{err}
		}
	}
}

// plan makes statements of the rows before the first that has an error.
func (w *Writer) plan(count int, row func(int, *value.Arena) (value.Value, error)) (planned int, err error) {
	w.arena.Shrink()
	w.opened.Shrink()
	w.args, w.statements, w.first = w.args[:0], w.statements[:0], w.Table.Name
	for ; planned < count && (planned == 0 || w.table.undoable); planned++ {
		var object value.Value
		if object, err = row(planned, &w.arena); err == nil {
			err = w.add(object, planned == 0)
		}
		if err != nil {
			break
		}
	}
	w.endRun(len(w.args))
	return planned, err
}

func (w *Writer) add(object value.Value, isFirst bool) error {
	if object.Kind() != value.Object {
		return fmt.Errorf("expected an object, not %v", object)
	}
	w.opened.Reset()
	members := object.Members(&w.opened)
	if err := w.turnTo(members, isFirst); err != nil {
		return err
	}
	s, err := w.shapeOf(members)
	if err != nil {
		return err
	}
	start := len(w.args)
	for i, from := range s.members {
		converted, err := w.convert(s, i, members[from].Value)
		if err != nil {
			w.args = w.args[:start]
			return err
		}
		w.args = append(w.args, converted)
	}
	if s != w.run.shape || w.run.rows == s.mostRows {
		w.endRun(start)
	}
	if s.change == upsert && w.conn.dialect == &postgres {
		w.scratch = w.scratch[:0]
		for _, v := range w.args[len(w.args)-len(w.table.keys):] {
			w.scratch = v.AppendKey(w.scratch, &w.arena)
		}
		hash := maphash.Bytes(w.run.seed, w.scratch)
		if _, repeated := w.run.keys[hash]; repeated {
			w.endRun(start)
		}
		w.run.keys[hash] = struct{}{}
	}
	w.run.shape = s
	w.run.rows++
	return nil
}

// convert is stricter with a key, since one that was rounded or misread would change another row.
func (w *Writer) convert(s *shape, i int, v value.Value) (value.Value, error) {
	column := &w.table.Columns[s.columns[i]]
	if v.Kind() == value.Text { // it may be in opened
		v = w.arena.Text(v.Bytes())
	}
	if s.change == insert || i < len(s.columns)-len(w.table.keys) {
		return column.convert(v, &w.arena)
	}
	key, ok := column.convertKey(v, &w.arena)
	if !ok || v.IsNull() {
		return v, fmt.Errorf("the key %s cannot be %v", column.Name, v)
	}
	return key, nil
}

// endRun makes the statements of the run, which ends at some place in args.
func (w *Writer) endRun(end int) {
	for s := w.run.shape; w.run.rows > 0; {
		power, start := bits.Len(uint(w.run.rows))-1, end-w.run.rows*len(s.columns)
		if s.texts[power] == "" {
			s.texts[power] = w.text(s, 1<<power)
		}
		w.statements = append(w.statements, Statement{s.texts[power], w.args[start : start+len(s.columns)<<power]})
		w.run.rows -= 1 << power
	}
	clear(w.run.keys)
}

func (w *Writer) changeOf(members []value.Member) (change, error) {
	if w.KindField == "" && len(w.Keys) > 0 {
		return upsert, nil
	}
	at := slices.IndexFunc(members, func(m value.Member) bool { return m.Name == w.KindField })
	if w.KindField == "" || at < 0 || members[at].Value.IsNull() {
		return insert, nil
	}
	kind := members[at].Value
	if i := slices.IndexFunc(changeNames, func(name string) bool { return kind.Kind() == value.Text && strings.EqualFold(name, kind.Text()) }); i >= 0 {
		return change(i), nil
	}
	return insert, fmt.Errorf("%s: expected one of %s, not %v", w.KindField, strings.Join(changeNames, ", "), kind)
}
