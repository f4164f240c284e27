package kettle

import (
	"cmp"
	"context"
	"errors"
	"math/big"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"runnel/internal/disk"
	"runnel/internal/fileroot"
	"runnel/internal/sqldb"
)

// wallClock is how a date is written to a column without a zone, and read from it: as the daemon's zone has it.
const wallClock = `"yyyy-MM-dd HH:mm:ss.SSSSSS"`

// tuning has the options of JDBC drivers that change no result.
var tuning = []string{"defaultfetchsize", "usecursorfetch", "characterencoding", "useunicode", "rewritebatchedstatements", "useserverprepstmts", "usecompression", "autoreconnect", "allowpublickeyretrieval"}

// renamed has the options of PostgreSQL's JDBC driver that an address has under another name.
var renamed = map[string]string{"currentSchema": "search_path", "ApplicationName": "application_name", "connectTimeout": "connect_timeout"}

// database is a connection of the file.
type database struct {
	address string
	// schema is that of a table whose name has none.
	schema     string
	attributes map[string]string
}

func (db database) isSQLite() bool { return strings.HasPrefix(db.address, "sqlite:") }

// isAt reports whether an address leads to it, with whatever user and options.
func (db database) isAt(address string) bool {
	place := func(address string) string {
		if u, err := url.Parse(address); err == nil && !db.isSQLite() {
			return u.Scheme + u.Host + u.Path
		}
		path, _ := filepath.Abs(strings.TrimPrefix(address, "sqlite:")) // both fail alike
		return path
	}
	return place(db.address) == place(address)
}

// addOption takes one of a JDBC driver. The address refuses those that it does not know.
func addOption(options url.Values, kind, name, given string) {
	switch isPostgres := kind == "POSTGRESQL"; {
	case given == "" || slices.Contains(tuning, strings.ToLower(name)):
	case strings.EqualFold(name, "useSSL") && !isPostgres:
		options.Set("tls", map[bool]string{true: "skip-verify", false: "false"}[strings.EqualFold(given, "true")])
	case name == "ssl" && isPostgres:
		if !strings.EqualFold(given, "false") && !options.Has("sslmode") {
			options.Set("sslmode", "verify-full")
		}
	case renamed[name] != "" && isPostgres:
		options.Set(renamed[name], given)
	default:
		options.Set(name, given)
	}
}

// connection returns the step's database.
func (s *step) connection() database {
	name := s.required("connection")
	defined := s.file.all("connection")
	i := slices.IndexFunc(defined, func(e *element) bool { return strings.EqualFold(e.word("name"), strings.TrimSpace(name)) })
	if i < 0 {
		if name != "" {
			s.faultf("connection: the file defines none named %q", name)
		}
		return database{}
	}
	c := defined[i]
	setting := func(path string) string { return s.expand("connection "+path, c.word(path)) }
	kind, options, attributes := strings.ToUpper(c.word("type")), url.Values{}, map[string]string{}
	for _, e := range c.all("attributes/attribute") {
		code, given := e.word("code"), s.expand("connection attribute", e.text("attribute"))
		attributes[code] = given
		if option, isOption := strings.CutPrefix(code, "EXTRA_OPTION_"+kind+"."); isOption {
			addOption(options, kind, option, given)
		}
	}
	if access := cmp.Or(c.word("access"), "Native"); !strings.EqualFold(access, "Native") {
		s.faultf("connection %s: the access %s is not supported", name, access)
	}
	if attributes["SQL_CONNECT"] != "" {
		s.faultf("connection %s: the attribute SQL_CONNECT is not supported", name)
	}
	u := url.URL{Host: setting("server"), Path: "/" + setting("database"), RawQuery: options.Encode()}
	schema := setting("database")
	switch kind {
	case "SQLITE":
		return database{"sqlite:" + s.pathOf("connection database", c.word("database")), "main", attributes}
	case "POSTGRESQL":
		u.Scheme = "postgres"
		schema, _, _ = strings.Cut(cmp.Or(options.Get("search_path"), "public"), ",")
	case "MYSQL", "MARIADB":
		u.Scheme = "mysql"
	case "":
		s.faultf("connection %s: type is not set", name)
	default:
		s.faultf("connection %s: the type %s is not supported, only SQLITE, POSTGRESQL, MYSQL and MARIADB", name, kind)
	}
	if port := cmp.Or(setting("port"), attributes["PORT_NUMBER"]); port != "" && port != "-1" {
		u.Host = net.JoinHostPort(u.Host, port)
	}
	u.User = url.UserPassword(setting("username"), decrypt(s.expand("connection password", decrypt(c.text("password")))))
	return database{u.String(), schema, attributes}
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

// ask puts a question to a database while the file is translated.
func (s *step) ask(db database, question func(context.Context, *sqldb.Conn) error) error {
	if !s.onHost {
		return errors.New("it is not asked here")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Second)
	defer cancel()
	here, err := filepath.Abs(".")
	if err != nil {
		return err
	}
	roots, err := fileroot.New(disk.OS{}, []string{here, "/"}, nil)
	if err != nil {
		return err
	}
	checked, err := (&sqldb.Settings{URL: db.address}).Check(roots)
	if err != nil {
		return err
	}
	conn := checked.NewConn(sqldb.ReadOnly)
	defer conn.Close()
	return question(ctx, conn)
}
