package sqldb

import (
	"context"
	"strings"

	"runnel/sql/value"
)

// Relation is something to select from: a query or, if there is none, a table.
type Relation struct {
	Table TableName
	Query *Template
}

func (r Relation) String() string {
	if r.Query == nil {
		return r.Table.String()
	}
	return strings.Join(r.Query.texts, "?")
}

// Select starts a statement that reads all columns. It takes the values of the query's parameters.
func (db *Database) Select(r *Relation, valueOf func(name string) value.Value) *Builder {
	b := db.Build("SELECT * FROM ")
	if r.Query == nil {
		return b.Table(r.Table)
	}
	return b.SQL("(").Template(r.Query, true, valueOf).SQL(") AS q")
}

// Inspect returns the columns of a relation, and corrects the letter case of its table.
func (c *Conn) Inspect(ctx context.Context, r *Relation, valueOf func(name string) value.Value) ([]Column, error) {
	if r.Query != nil {
		return c.Query(ctx, c.Select(r, valueOf).SQL(" LIMIT 0").Statement(), func(*Row) error { return nil })
	}
	table, err := c.Describe(ctx, r.Table)
	if err != nil {
		return nil, err
	}
	r.Table = table.TableName
	return table.Columns, nil
}
