package kettle

import (
	"cmp"
	"context"
	"strings"

	"runnel/internal/lazy"
	"runnel/internal/sqldb"
	"runnel/sql/value"
)

func (s *step) tableInput() {
	s.refuse("lookup", "execute_each_row")
	db, query := s.connection(), s.required("sql")
	if s.flag("variables_active") {
		query = s.setting("sql")
	}
	config := object{"templateSql": query}
	if limit := s.count("limit", s.text("limit")); limit > 0 {
		config["limit"] = limit
	}
	var columns layout
	if !s.faulty {
		columns = s.queryColumns(db, query, config)
	}
	if s.source("sql", object{"url": db.address, "templateSqlQueryCfg": config}); !s.faulty {
		s.become("columns", columns)
	}
}

// queryColumns returns the fields of a query. If two columns have one name, it has the source give them those of the fields.
func (s *step) queryColumns(db database, query string, config object) (l layout) {
	var described []sqldb.Column
	err := s.ask(db, func(ctx context.Context, conn *sqldb.Conn) (err error) {
		described, err = conn.ResultColumns(ctx, query)
		return err
	})
	if err != nil {
		described = nil
		for _, name := range selectedNames(query) {
			described = append(described, sqldb.Column{Name: name})
		}
		if described == nil {
			s.faultf("sql: it does not name each of its columns, and the database did not describe it: %v", err)
		}
	}
	var names []string
	for _, c := range described {
		l.fields = withField(l.fields, columnField(&c))
		f := l.fields[len(l.fields)-1]
		if names = append(names, f.column()); f.column() != c.Name {
			config["columnNames"] = nil
		}
		if err != nil { // the database may spell it otherwise
			l.exprs = append(l.exprs, call("column_of", "*", quote(f.column())))
		} else {
			l.exprs = append(l.exprs, s.fromColumn(db, &c, f, f.ref()))
		}
	}
	if _, differ := config["columnNames"]; differ {
		config["columnNames"] = names
	}
	return l
}

var columnKinds = map[value.Kind]kind{value.Text: text, value.Int: integer, value.Float: number, value.Bool: boolean, value.Time: timestamp}

func columnField(c *sqldb.Column) field {
	f := newField(c.Name, cmp.Or(columnKinds[c.Kind()], untyped))
	if f.blank = casts[f.kind] == ""; c.IsDay() {
		f.kind = date
	}
	return f
}

// fromColumn makes a field's value of its column's. In SQLite any column can hold anything.
func (s *step) fromColumn(db database, c *sqldb.Column, f field, expr string) string {
	if f.blank {
		return expr
	} else if db.isSQLite() {
		expr = nullIfEmpty(expr)
	}
	converted := cast(expr, casts[f.kind])
	local := call("parse_date", call("format_date", expr, wallClock, `"UTC"`), wallClock)
	switch {
	case f.kind == boolean && db.isSQLite(): // Kettle writes Y and N
		return s.parse("parse", cast(expr, "string"), f, boolean)
	case !f.kind.isDate() || c.IsZoned():
		return converted
	case db.isSQLite(): // Kettle writes Unix milliseconds
		return when(call("regexp_matches", cast(expr, "string"), quote(`^-?\d+$|(Z|[+-]\d\d:\d\d)$`)), converted, local)
	}
	return local
}

var (
	notNames   = lazy.Regexp(`(?s)'[^']*'|--[^\n]*|/\*.*?\*/`)
	innermost  = lazy.Regexp(`\([^()]*\)`)
	selectList = lazy.Regexp(`(?is)\bselect\s+(?:distinct\s+)?(.*?)(?:\bfrom\b|;|$)`)
	// lastName matches a column, or an alias.
	lastName = lazy.Regexp("(?is)^(?:(?:[\\pL\\pN_\"`]+\\.)*|.*\\sas\\s+|.*[\\pL\\pN_\"`?]\\s+)([\\pL_][\\pL\\pN_]*|\"[^\"]+\"|`[^`]+`)$")
)

// selectedNames returns nil unless each column of a query has a name.
func selectedNames(query string) (names []string) {
	query = notNames().ReplaceAllStringFunc(query, func(match string) string { return map[bool]string{true: "?", false: " "}[match[0] == '\''] })
	for range deepest {
		query = innermost().ReplaceAllString(query, "?")
	}
	list := selectList().FindStringSubmatch(query)
	if list == nil {
		return nil
	}
	for item := range strings.SplitSeq(list[1], ",") {
		match := lastName().FindStringSubmatch(strings.TrimSpace(item))
		if match == nil || strings.EqualFold(match[1], "end") {
			return nil
		}
		names = append(names, strings.Trim(match[1], "\"`"))
	}
	return names
}
