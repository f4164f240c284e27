package kettle

import (
	"cmp"
	"context"
	"math/big"
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"runnel/internal/disk"
	"runnel/internal/fileroot"
	"runnel/internal/sqldb"
	"runnel/planner/graph"
	"runnel/sql"
	"runnel/sql/value"
)

// wallClock is how a date is written to a database, and read from it: as the daemon's zone has it.
const wallClock = `"yyyy-MM-dd HH:mm:ss.SSSSSS"`

// tuning has the options of JDBC drivers that change no result.
var tuning = []string{"defaultfetchsize", "usecursorfetch", "characterencoding", "useunicode", "rewritebatchedstatements", "useserverprepstmts", "usecompression", "autoreconnect", "allowpublickeyretrieval"}

// connection returns the URL of the step's database, and its attributes.
func (s *step) connection() (address string, attributes map[string]string) {
	name := s.required("connection")
	defined := s.file.all("connection")
	i := slices.IndexFunc(defined, func(e *element) bool { return strings.EqualFold(e.word("name"), strings.TrimSpace(name)) })
	if i < 0 {
		if name != "" {
			s.faultf("connection: the file defines none named %q", name)
		}
		return "", nil
	}
	c := defined[i]
	setting := func(path string) string { return s.expand("connection "+path, c.word(path)) }
	kind, options, attributes := c.word("type"), url.Values{}, map[string]string{}
	for _, e := range c.all("attributes/attribute") {
		code, given := e.word("code"), s.expand("connection attribute", e.text("attribute"))
		attributes[code] = given
		option, isOption := strings.CutPrefix(code, "EXTRA_OPTION_"+kind+".")
		if isOption && strings.EqualFold(option, "useSSL") {
			options.Set("tls", map[bool]string{true: "skip-verify", false: "false"}[given == "true"])
		} else if isOption && given != "" && !slices.Contains(tuning, strings.ToLower(option)) {
			options.Set(option, given)
		}
	}
	if access := cmp.Or(c.word("access"), "Native"); access != "Native" {
		s.faultf("connection %s: the access %s is not supported", name, access)
	}
	if attributes["SQL_CONNECT"] != "" {
		s.faultf("connection %s: the attribute SQL_CONNECT is not supported", name)
	}
	u := url.URL{Host: setting("server"), Path: "/" + setting("database"), RawQuery: options.Encode()}
	switch kind {
	case "SQLITE":
		return "sqlite:" + s.pathOf("connection database", c.word("database")), attributes
	case "POSTGRESQL":
		u.Scheme = "postgres"
	case "MYSQL", "MARIADB":
		u.Scheme = "mysql"
	default:
		s.faultf("connection %s: the type %s is not supported, only SQLITE, POSTGRESQL, MYSQL and MARIADB", name, kind)
	}
	if port := setting("port"); port != "" && port != "-1" {
		u.Host = net.JoinHostPort(u.Host, port)
	}
	u.User = url.UserPassword(setting("username"), decrypt(s.expand("connection password", decrypt(c.text("password")))))
	return u.String(), attributes
}

// decrypt undoes Kettle's disguise of a password.
func decrypt(password string) string {
	digits, isDisguised := strings.CutPrefix(password+" ", "Encrypted ")
	if !isDisguised {
		return password
	}
	n, ok := new(big.Int).SetString(strings.TrimSpace(digits), 16)
	if !ok {
		return ""
	}
	seed, _ := new(big.Int).SetString("0933910847463829827159347601486730416058", 10)
	return string(n.Xor(n, seed).Bytes())
}

func (s *step) tableInput() {
	s.refuse("lookup", "execute_each_row")
	address, _ := s.connection()
	query := s.required("sql")
	if s.flag("variables_active") {
		query = s.setting("sql")
	}
	s.source("sql", object{"url": address, "templateSqlQueryCfg": object{"templateSql": query}})
	if s.limit(s.count("limit", s.text("limit"))); s.faulty {
		return
	}
	reason := "the database is not asked here"
	if s.onHost {
		columns, err := describe(address, query)
		if err == nil {
			s.typeColumns(columns)
			return
		}
		reason = "the database did not describe it: " + err.Error()
	}
	var selected layout
	for _, name := range selectedNames(query) {
		f := newField(name, untyped)
		f.blank = true
		selected.add(f, call("column_of", "*", quote(name)))
	}
	if selected.fields == nil {
		s.faultf("sql: it does not name each of its columns, and %s", reason)
	}
	s.become("columns", selected)
}

// describe asks a database for the columns of a query, and for none of its rows.
func describe(address, query string) ([]sqldb.ResultColumn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Second)
	defer cancel()
	here, err := filepath.Abs(".")
	if err != nil {
		return nil, err
	}
	roots, err := fileroot.New(disk.OS{}, []string{here, "/"}, nil)
	if err != nil {
		return nil, err
	}
	db, err := (&sqldb.Settings{URL: address}).Check(roots)
	if err != nil {
		return nil, err
	}
	return db.ResultColumns(ctx, query)
}

func (s *step) typeColumns(columns []sqldb.ResultColumn) {
	kinds := map[value.Kind]kind{value.Text: text, value.Int: integer, value.Float: number, value.Bool: boolean, value.Time: timestamp}
	var typedColumns layout
	for _, c := range columns {
		f, expr := newField(c.Name, cmp.Or(kinds[c.Kind], untyped)), sql.QuoteName(c.Name)
		switch {
		case f.kind == timestamp:
			expr = call("parse_date", call("format_date", expr, wallClock, `"UTC"`), wallClock)
		case casts[f.kind] != "":
			expr = cast(expr, casts[f.kind])
		default:
			f.blank = true
		}
		if c.IsDay {
			f.kind = date
		}
		typedColumns.add(f, expr)
	}
	s.become("columns", typedColumns)
}

var (
	notNames   = regexp.MustCompile(`(?s)'[^']*'|--[^\n]*|/\*.*?\*/`)
	innermost  = regexp.MustCompile(`\([^()]*\)`)
	selectList = regexp.MustCompile(`(?is)\bselect\s+(?:distinct\s+)?(.*?)(?:\bfrom\b|;|$)`)
	// lastName matches a column, or an alias.
	lastName = regexp.MustCompile("(?is)^(?:(?:[\\pL\\pN_\"`]+\\.)*|.*\\sas\\s+|.*[\\pL\\pN_\"`?]\\s+)([\\pL_][\\pL\\pN_]*|\"[^\"]+\"|`[^`]+`)$")
)

// selectedNames returns nil unless each column of a query has a name.
func selectedNames(query string) (names []string) {
	query = notNames.ReplaceAllStringFunc(query, func(match string) string { return map[bool]string{true: "?", false: " "}[match[0] == '\''] })
	for range deepest {
		query = innermost.ReplaceAllString(query, "?")
	}
	list := selectList.FindStringSubmatch(query)
	if list == nil {
		return nil
	}
	for item := range strings.SplitSeq(list[1], ",") {
		match := lastName.FindStringSubmatch(strings.TrimSpace(item))
		if match == nil || strings.EqualFold(match[1], "end") {
			return nil
		}
		names = append(names, strings.Trim(match[1], "\"`"))
	}
	return names
}

func (s *step) tableOutput() {
	s.refuse("truncate", "ignore_errors", "tablename_in_field", "partitioning_enabled", "return_keys")
	address, attributes := s.connection()
	table := s.expand("table", s.required("table"))
	if schema := s.setting("schema"); schema != "" {
		table = schema + "." + table
	}
	var columns []column
	write := func(name string, f field) {
		expr := f.value()
		if f.kind.isDate() {
			expr = call("format_date", expr, wallClock)
		} else if f.length = -1; f.kind == boolean && attributes["SUPPORTS_BOOLEAN_DATA_TYPE"] != "Y" {
			expr = s.print(expr, f)
		}
		columns = append(columns, column{name, expr})
	}
	if s.flag("specify_fields") {
		for _, e := range s.all("fields/field") {
			write(e.text("column_name"), *s.field("stream_name", e.text("stream_name")))
		}
	} else {
		for _, f := range s.fields {
			write(f.name, f)
		}
	}
	s.branch(func() {
		s.pick("columns", columns)
		s.node("", graph.Sink, "sql", object{"url": address, "table": table})
	})
}
