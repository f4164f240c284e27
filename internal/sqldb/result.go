package sqldb

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"runnel/sql/value"
)

// ResultColumn is a column of a query, for those who must know its type before any row is read.
type ResultColumn struct {
	Name string
	// Kind is what its values can be cast to, or Missing if the database does not say.
	Kind value.Kind
	// IsDay says that it is a date without a time.
	IsDay bool
}

var classKinds = map[class]value.Kind{
	textClass: value.Text, integerClass: value.Int, numberClass: value.Float, boolClass: value.Bool, timeClass: value.Time, dateClass: value.Time,
}

// ResultColumns asks for the columns of a query without parameters, and for none of its rows.
func (db *Database) ResultColumns(ctx context.Context, query string) (result []ResultColumn, err error) {
	template, err := db.ParseTemplate(query)
	if err != nil {
		return nil, err
	} else if names := template.Names(); names != nil {
		return nil, fmt.Errorf("{{.%s}} has no value", names[0])
	}
	conn := db.NewConn(ReadOnly)
	defer conn.Close()
	columns, err := conn.Inspect(ctx, &Relation{Query: template}, nil)
	for _, c := range columns {
		result = append(result, ResultColumn{c.Name, classKinds[c.class], c.class == dateClass})
	}
	if session, isSQLite := conn.session.(*sqliteSession); isSQLite && err == nil {
		err = session.findNumbers(db.Select(&Relation{Query: template}, nil).Statement().Text, result)
	}
	return result, err
}

// findNumbers goes by the rules of affinity in SQLite's manual. Such columns have no class, since they take any value.
func (s *sqliteSession) findNumbers(query string, columns []ResultColumn) (err error) {
	defer catch(&err)
	stmt, _, err := s.conn.Prepare(query)
	if err != nil {
		return err
	}
	fractional := regexp.MustCompile("REAL|FLOA|DOUB|NUMERIC|DECIMAL") //nolint:misspell // SQLite looks for these four letters
	for i := range min(len(columns), stmt.ColumnCount()) {
		if declared := strings.ToUpper(stmt.ColumnDeclType(i)); strings.Contains(declared, "INT") {
			columns[i].Kind = value.Int
		} else if fractional.MatchString(declared) {
			columns[i].Kind = value.Float
		}
	}
	return stmt.Close()
}
