// Package sqldb reads and writes rows in SQLite, PostgreSQL and MySQL. Values are always bound, and names quoted.
package sqldb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"runnel/internal/fileroot"
	"runnel/internal/props"
)

const (
	connectTimeout = 10 * time.Second
	// lockTimeout is how long a statement waits for somebody else's lock before the status says so.
	lockTimeout = 5 * time.Second
	// silenceTimeout is how long what was sent may go unacknowledged. No statement has a time limit of its own,
	// so a slow link or a busy server only makes it take longer.
	silenceTimeout = time.Minute
)

// Settings are the properties that say where a database is.
type Settings struct {
	URL        string `json:"url" doc:"The database, as in sqlite:///path, postgres://user:password@host/name or mysql://user:password@host/name."`
	DBURL      string `json:"dburl" doc:"Another name for url, which wins if both are given."`
	Connection string `json:"connectionSelector" doc:"A named connection of type sql, which gives the url."`
}

// URLProps are the names under which a URL can be given.
var URLProps = []string{"url", "dburl"}

// ErrNoURL is the error of Settings that name no database.
var ErrNoURL = errors.New("url is required")

// Database is a checked address.
type Database struct {
	// Name is its URL without the secrets.
	Name string

	*dialect
	connect connector
}

type connector func(ctx context.Context, access Access) (session, error)

// Check validates the URL, and makes no contact.
func (s *Settings) Check(roots *fileroot.Roots) (db *Database, err error) {
	address := strings.TrimSpace(cmp.Or(s.DBURL, s.URL))
	db = &Database{Name: props.MaskURL(address)}
	switch scheme, rest, hasScheme := strings.Cut(address, ":"); {
	case address == "":
		return nil, ErrNoURL
	case !hasScheme && isOneOf(address[strings.LastIndexByte(address, '.')+1:], "db", "sqlite", "sqlite3"):
		db.dialect = &sqlite
		db.connect, err = sqliteConnector(address, roots)
	case isOneOf(scheme, "sqlite", "sqlite3", "file"):
		db.dialect = &sqlite
		db.connect, err = sqliteConnector(strings.TrimPrefix(rest, "//"), roots)
	case isOneOf(scheme, "postgres", "postgresql", "pg", "pgsql", "pgx"):
		db.dialect = &postgres
		db.connect, err = serverConnector(rest, postgresConnector)
	case isOneOf(scheme, "mysql", "mariadb", "maria", "my"):
		db.dialect = &mySQL
		db.connect, err = serverConnector(rest, mysqlConnector)
	default:
		err = errors.New("it must start with sqlite://, postgres:// or mysql://; no other database is supported")
	}
	if err != nil {
		return nil, fmt.Errorf("url: %w", err)
	}
	return db, nil
}

// HasTimes reports whether a datetime is a type of its own there, and not just some text or number.
func (db *Database) HasTimes() bool { return db.dialect != &sqlite }

func isOneOf(word string, choices ...string) bool {
	for _, choice := range choices {
		if strings.EqualFold(word, choice) {
			return true
		}
	}
	return false
}

// server is a URL, from which the credentials have been taken out.
type server struct {
	url.URL
	user, password string
	options        url.Values
}

// serverConnector ends the credentials at the last @, as masking does, since people do not escape their passwords.
func serverConnector(rest string, check func(*server) (connector, error)) (connector, error) {
	malformed := errors.New("expected scheme://user:password@host:port/database") // the parser's words would show the URL
	rest, ok := strings.CutPrefix(rest, "//")
	s := new(server)
	if at := strings.LastIndexByte(rest, '@'); at >= 0 {
		user, password, _ := strings.Cut(rest[:at], ":")
		s.user, s.password, rest = unescape(user), unescape(password), rest[at+1:]
	}
	parsed, err := url.Parse("//" + regexp.MustCompile(`^tcp\((.*?)\)`).ReplaceAllString(rest, "$1"))
	if err != nil || !ok {
		return nil, malformed
	}
	if s.options, err = url.ParseQuery(parsed.RawQuery); err != nil {
		return nil, malformed
	}
	s.URL = *parsed
	return check(s)
}

// unescape leaves alone text with a % that escapes nothing.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

func (s *server) allowOptions(allowed ...string) error {
	for name := range s.options {
		if !isOneOf(name, allowed...) {
			return fmt.Errorf("the option %q is not supported; there are %s", name, strings.Join(allowed, ", "))
		}
	}
	return nil
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Control: func(_, _ string, socket syscall.RawConn) error {
		return socket.Control(func(fd uintptr) {
			// A Unix socket has no such option, and needs none.
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(silenceTimeout.Milliseconds()))
		})
	}}
	return dialer.DialContext(ctx, network, address)
}
