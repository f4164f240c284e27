package sqldb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"runnel/sql/value"
)

// keysAtOnce bounds a statement. SQLite allows an expression 1,000 levels, and each OR is one.
const keysAtOnce = 256

// Finder searches a relation by the values of some columns.
type Finder struct {
	relation Relation
	conn     *Conn
	columns  []Column

	arena value.Arena
	text  []byte
}

// NewFinder makes no contact yet. A query with parameters is run for each key, and the key decides nothing else.
func (db *Database) NewFinder(r Relation) *Finder {
	return &Finder{relation: r, conn: db.NewConn(ReadOnly)}
}

// Close ends the connection.
func (f *Finder) Close() { f.conn.Close() }

// Check finds out whether the database answers, and can be searched by some columns.
func (f *Finder) Check(ctx context.Context, names []string) error {
	if err := f.conn.Ping(ctx); err != nil {
		return err
	}
	return f.Find(ctx, names, nil, nil)
}

// search is one call of Find.
type search struct {
	*Finder
	names []string
	// by are the columns of those names.
	by    []Column
	found func(row []byte)
}

// Find passes on each row that has one of the keys, as JSON in which the columns searched have their names as given.
func (f *Finder) Find(ctx context.Context, names []string, keys [][]value.Value, found func(row []byte)) (err error) {
	defer f.arena.Shrink()
	s := &search{Finder: f, names: names, found: found}
	if query := f.relation.Query; query != nil && len(query.parameters) > 0 {
		return s.byTemplate(ctx, keys)
	}
	if err = s.byColumns(ctx, keys); err != nil {
		f.columns = nil // it may have been altered
	}
	return err
}

func (s *search) byColumns(ctx context.Context, keys [][]value.Value) (err error) {
	if s.columns == nil {
		if s.columns, err = s.conn.Inspect(ctx, &s.relation, nil); err != nil {
			return err
		}
	}
	places, err := LocateAll(s.columns, s.names)
	if err != nil {
		return err
	}
	for _, at := range places {
		column := s.columns[at]
		if !s.conn.HasTimes() && (column.class == timeClass || column.class == dateClass) {
			column.class = otherClass // it compares as it is stored
		}
		s.by = append(s.by, column)
	}
	for some := range slices.Chunk(s.distinct(keys), keysAtOnce) {
		if err := s.ask(ctx, some); err != nil {
			return err
		}
	}
	return nil
}

// distinct returns the keys that the columns could hold, converted, and each once.
func (s *search) distinct(keys [][]value.Value) (kept [][]value.Value) {
	seen := make(map[string]bool, len(keys))
	for _, key := range keys {
		converted, fits := s.arena.Values(len(key)), true
		s.text = s.text[:0]
		for i := 0; i < len(key) && fits; i++ {
			v := key[i]
			if s.by != nil {
				v, fits = s.by[i].convertKey(v, &s.arena)
			}
			converted, s.text = append(converted, v), v.AppendKey(s.text, &s.arena)
		}
		if fits && !seen[string(s.text)] {
			kept, seen[string(s.text)] = append(kept, converted), true
		}
	}
	return kept
}

// textOf returns the parts of a key that are in text columns.
func (s *search) textOf(part func(i int) value.Value) []byte {
	s.text = s.text[:0]
	for i := range s.by {
		if s.by[i].class == textClass {
			s.text = part(i).AppendKey(s.text, &s.arena)
		}
	}
	return s.text
}

func (s *search) ask(ctx context.Context, keys [][]value.Value) error {
	b := s.conn.Select(&s.relation, nil).SQL(" WHERE ")
	if len(s.by) == 1 {
		b.Name(s.by[0].Name).SQL(" IN (").List(len(keys), ",", func(k int) { b.Bind(keys[k][0]) }).SQL(")")
	} else {
		b.List(len(keys), " OR ", func(k int) {
			b.List(len(s.by), " AND ", func(i int) { b.Name(s.by[i].Name).SQL(" = ").Bind(keys[k][i]) })
		})
	}
	// A collation may take for equal what a rule does not.
	exact := make(map[string]bool, len(keys))
	for _, key := range keys {
		exact[string(s.textOf(func(i int) value.Value { return key[i] }))] = true
	}
	var places []int
	_, err := s.conn.Query(ctx, b.Statement(), func(row *Row) (err error) {
		if places == nil {
			if places, err = LocateAll(row.Columns, s.names); err != nil {
				return err
			}
			for i, at := range places {
				row.Columns[at].Name = s.names[i]
			}
		}
		if exact[string(s.textOf(func(i int) value.Value { return row.Cells[places[i]] }))] {
			s.pass(row.Object())
		}
		return nil
	})
	if places != nil || !s.conn.blamesKey(err) {
		return err
	}
	if len(keys) == 1 {
		return nil
	}
	if err := s.ask(ctx, keys[:len(keys)/2]); err != nil {
		return err
	}
	return s.ask(ctx, keys[len(keys)/2:])
}

func (s *search) pass(row value.Value) {
	s.text = row.AppendJSON(s.text[:0])
	s.found(s.text)
}

// byTemplate gives each row its key, by which the caller tells what it was found for.
func (s *search) byTemplate(ctx context.Context, keys [][]value.Value) error {
	placeOf := func(name string) int {
		return slices.IndexFunc(s.names, func(given string) bool { return strings.EqualFold(given, name) })
	}
	used := make([]bool, len(s.names))
	for _, name := range s.relation.Query.Names() {
		if placeOf(name) < 0 {
			return fmt.Errorf("the query has {{.%s}}, but the join is on %s", name, strings.Join(s.names, ", "))
		}
		used[placeOf(name)] = true
	}
	var members []value.Member
	for _, key := range s.distinct(keys) {
		statement := s.conn.Build("").Template(s.relation.Query, false, func(name string) value.Value { return key[placeOf(name)] }).Statement()
		gotRows := false
		if _, err := s.conn.Query(ctx, statement, func(row *Row) error {
			gotRows, members = true, append(members[:0], row.Object().Members(nil)...)
			for i, name := range s.names {
				if at, err := Locate(row.Columns, name); !used[i] && err == nil && !value.Same(row.Cells[at], key[i], &row.arena) {
					return nil
				}
				members = append(members, value.Member{Name: name, Value: key[i]})
			}
			s.pass(value.NewObject(row.arena.Unique(members)))
			return nil
		}); err != nil && (gotRows || !s.conn.blamesKey(err)) {
			return err
		}
	}
	return nil
}
