package sqldb

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"runnel/internal/suggest"
	"runnel/sql/value"
)

// TableName is a table, and its schema unless that is the default one.
type TableName struct{ Schema, Name string }

// ParseTableName reads name or schema.name. A part may be in double quotes or backticks, and must be if it has a dot.
func ParseTableName(text string) (TableName, error) {
	const part = "(\"(?:[^\"\x00]|\"\")+\"|`(?:[^`\x00]|``)+`|[^.\"`\x00][^.\x00]*)"
	parts := regexp.MustCompile(`^(?:` + part + `\.)?` + part + `$`).FindStringSubmatch(text)
	if parts == nil {
		return TableName{}, fmt.Errorf("expected a name or schema.name, not %q", value.Excerpt(text, 60))
	}
	return TableName{unquote(parts[1]), unquote(parts[2])}, nil
}

func unquote(name string) string {
	if name == "" || name[0] != '"' && name[0] != '`' {
		return name
	}
	quote := name[:1]
	return strings.ReplaceAll(name[1:len(name)-1], quote+quote, quote)
}

func (n TableName) String() string { return strings.TrimPrefix(n.Schema+"."+n.Name, ".") }

// Table is what the catalog says of a table or view.
type Table struct {
	TableName
	Columns []Column
	// undoable is false for a table that keeps the rows of a failed transaction, as MyISAM does.
	undoable bool
}

// Describe finds a table by its name as given, or else in lower case, which is how PostgreSQL stores one that was not quoted.
func (c *Conn) Describe(ctx context.Context, name TableName) (*Table, error) {
	for _, spelling := range slices.Compact([]TableName{name, {strings.ToLower(name.Schema), strings.ToLower(name.Name)}}) {
		table := &Table{TableName: spelling}
		if _, err := c.Query(ctx, c.describe(value.NewText(spelling.Schema), value.NewText(spelling.Name)), func(row *Row) error {
			text := func(i int) string { return string(row.Cells[i].Bytes()) }
			table.Columns = append(table.Columns, Column{Name: text(0), IsKey: row.Cells[2].Int() != 0, typeName: text(1), class: c.classOf(text(1)), zoned: c.isZoned(text(1))})
			table.undoable = row.Cells[3].Int() != 0
			return nil
		}); err != nil || len(table.Columns) > 0 {
			return table, err
		}
	}
	return nil, unfitTable{fmt.Errorf("there is no table %s, or no permission to use it", value.Excerpt(name.String(), 200))}
}

// unfitTable is the error of a database that answers, but lacks a table or a column.
type unfitTable struct{ error }

// Locate returns the place of the column with a name, or else with that name in another letter case.
func Locate(columns []Column, name string) (int, error) {
	at := slices.IndexFunc(columns, func(c Column) bool { return c.Name == name })
	if at < 0 {
		at = slices.IndexFunc(columns, func(c Column) bool { return strings.EqualFold(c.Name, unquoteIfWhole(name)) })
	}
	if at >= 0 {
		return at, nil
	}
	var names []string
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return at, fmt.Errorf("there is no column %q%s", value.Excerpt(name, 60), suggest.Hint(name, names))
}

// unquoteIfWhole is for the settings of eKuiper's users, who had to quote a name themselves.
func unquoteIfWhole(name string) string {
	if len(name) > 2 && name[0] == name[len(name)-1] {
		return unquote(name)
	}
	return name
}

// LocateAll is Locate for several names.
func LocateAll(columns []Column, names []string) (places []int, err error) {
	places = make([]int, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		places[i], err = Locate(columns, names[i])
	}
	return places, err
}
