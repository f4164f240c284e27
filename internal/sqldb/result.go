package sqldb

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"runnel/sql/value"
)

// Kind is what a column's values can be cast to, or Missing if the database does not say.
func (c *Column) Kind() value.Kind { return cmp.Or(c.fits, classKinds[c.class]) }

var classKinds = map[class]value.Kind{
	textClass: value.Text, integerClass: value.Int, numberClass: value.Float, boolClass: value.Bool, timeClass: value.Time, dateClass: value.Time,
}

// IsDay reports whether it is a date without a time.
func (c *Column) IsDay() bool { return c.class == dateClass }

// IsZoned reports whether it holds an instant, and not what a clock showed.
func (c *Column) IsZoned() bool { return c.zoned }

// ResultColumns asks for the columns of a query without parameters, and for none of its rows. Several can have one name.
func (c *Conn) ResultColumns(ctx context.Context, query string) (columns []Column, err error) {
	template, err := c.ParseTemplate(query)
	if err != nil {
		return nil, err
	} else if names := template.Names(); names != nil {
		return nil, fmt.Errorf("{{.%s}} has no value", names[0])
	}
	columns, err = c.Inspect(ctx, &Relation{Query: template}, nil)
	switch session, isSQLite := c.session.(*sqliteSession); {
	case isSQLite && err == nil:
		err = session.refine(template.texts[0], columns)
	case isRepeatedName(err):
		return c.Query(ctx, c.Build("(").SQL(template.texts[0]).SQL(") LIMIT 0").Statement(), func(*Row) error { return nil })
	}
	return columns, err
}

// refine restores the names that a subquery has made unique, and finds the numbers by the rules of affinity in SQLite's manual.
// Such columns have no class, since they take any value.
func (s *sqliteSession) refine(query string, columns []Column) (err error) {
	defer catch(&err)
	stmt, _, err := s.conn.Prepare(query)
	if err != nil {
		return err
	}
	fractional := regexp.MustCompile("REAL|FLOA|DOUB|NUMERIC|DECIMAL") //nolint:misspell // SQLite looks for these four letters
	for i := range min(len(columns), stmt.ColumnCount()) {
		columns[i].Name = stmt.ColumnName(i)
		if declared := strings.ToUpper(stmt.ColumnDeclType(i)); strings.Contains(declared, "INT") {
			columns[i].fits = value.Int
		} else if fractional.MatchString(declared) {
			columns[i].fits = value.Float
		}
	}
	return stmt.Close()
}
