package sqldb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/ncruces/go-sqlite3"

	"runnel/internal/fileroot"
	"runnel/sql/value"
)

var sqlite = dialect{
	quote: "`", // a name in double quotes that matches no column can be taken for text
	describe: func(schema, table value.Value) Statement {
		return Statement{`SELECT name, type, pk, 1 FROM pragma_table_info(?, coalesce(nullif(?, ''), 'main'))`, []value.Value{table, schema}}
	},
	classOf:  sqliteClass,
	isZoned:  func(string) bool { return false },
	truncate: "DELETE FROM ", ownPrefix: "sqlite_",
	blamesKey: func(error) bool { return false },
	blamesValue: func(err error) bool {
		return errors.Is(err, sqlite3.CONSTRAINT) || errors.Is(err, sqlite3.MISMATCH) || errors.Is(err, sqlite3.TOOBIG) ||
			errors.Is(err, sqlite3.ERROR) && errors.Is(err, errInStep)
	},
}

// errInStep marks a failure of a statement that had compiled, as when a generated column meets malformed JSON.
var errInStep = errors.New("while writing")

// sqliteClass leaves numbers to the column's affinity.
func sqliteClass(declared string) class {
	name, _, _ := strings.Cut(strings.ToLower(declared), "(")
	switch name = strings.TrimSpace(name); {
	case name == "datetime" || strings.HasPrefix(name, "timestamp"):
		return timeClass
	case name == "date":
		return dateClass
	case name == "bool" || name == "boolean":
		return boolClass
	case name == "json":
		return jsonClass
	case name == "blob":
		return bytesClass
	case strings.Contains(name, "char") || strings.Contains(name, "text") || strings.Contains(name, "clob"):
		return textClass
	}
	return otherClass
}

func sqliteConnector(path string, roots *fileroot.Roots) (connector, error) {
	if strings.Contains(path, "?") {
		return nil, errors.New("a SQLite file takes no options")
	}
	if path = unescape(path); path == "" || path == ":memory:" || strings.Contains(path, "\x00") {
		return nil, errors.New("expected the path of a file, as in sqlite:///var/lib/plant.db")
	}
	_, err := roots.Resolve(path)
	return func(_ context.Context, access Access) (session, error) {
		resolved, err := roots.Resolve(path) // a link may have been made since
		if err != nil {
			return nil, err
		}
		s := &sqliteSession{path: resolved, progress: progressOf(resolved), prepared: map[string]*sqlite3.Stmt{}}
		if err := s.open(access); err != nil {
			s.close()
			return nil, err
		}
		return s, nil
	}, err
}

// smallCache keeps 256 KiB of pages between transactions. Within one there can be the usual 500 pages, since making room costs a sync.
const smallCache = "PRAGMA cache_size = -256; PRAGMA cache_spill = 500"

// progressRows is how many rows of one query make a step of progress.
const progressRows = 4096

// progresses is for the whole process, as the locks of its files are.
var progresses sync.Map

// progressOf returns what counts the steps of all queries on a file.
func progressOf(path string) *atomic.Uint64 {
	counter, _ := progresses.LoadOrStore(path, new(atomic.Uint64))
	return counter.(*atomic.Uint64)
}

type sqliteSession struct {
	path     string
	progress *atomic.Uint64
	file     fs.FileInfo
	conn     *sqlite3.Conn
	prepared map[string]*sqlite3.Stmt
	text     []byte
}

// catch is deferred, since the library panics when SQLite has used up its memory.
func catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("SQLite failed: %v", cause)
	}
}

func (s *sqliteSession) open(access Access) (err error) {
	defer catch(&err)
	if s.file, err = os.Stat(s.path); err != nil {
		return err
	} else if !s.file.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", s.path)
	}
	// Even a reader must be able to roll back what a writer that crashed has left.
	s.conn, err = sqlite3.OpenFlags(s.path, sqlite3.OPEN_READWRITE|sqlite3.OPEN_NOFOLLOW)
	if err != nil && access == ReadOnly {
		s.conn, err = sqlite3.OpenFlags(s.path, sqlite3.OPEN_READONLY|sqlite3.OPEN_NOFOLLOW)
	}
	if err != nil {
		return err
	}
	if err = s.conn.BusyTimeout(lockTimeout); err == nil && access == ReadWrite {
		err = s.conn.Exec(smallCache)
	}
	return cmp.Or(err, s.conn.SetAuthorizer(confine))
}

// confine keeps a user's query to its own file. VACUUM INTO attaches its target too.
func confine(action sqlite3.AuthorizerActionCode, name, _, _, _ string) sqlite3.AuthorizerReturnCode {
	if action == sqlite3.AUTH_ATTACH || action == sqlite3.AUTH_PRAGMA && name != "table_info" {
		return sqlite3.AUTH_DENY
	}
	return sqlite3.AUTH_OK
}

// usable is false once the file has been deleted, or another has taken its place.
func (s *sqliteSession) usable() bool {
	now, err := os.Stat(s.path)
	return err == nil && os.SameFile(now, s.file)
}

func (s *sqliteSession) bind(stmt *sqlite3.Stmt, args []value.Value) (err error) {
	for i := 0; i < len(args) && err == nil; i++ {
		switch v, param := args[i], i+1; v.Kind() {
		case value.Missing, value.Null:
			err = stmt.BindNull(param)
		case value.Bool:
			err = stmt.BindBool(param, v.Bool())
		case value.Int:
			err = stmt.BindInt64(param, v.Int())
		case value.Float:
			err = stmt.BindFloat(param, v.Float())
		case value.Text:
			err = stmt.BindText(param, v.Text())
		case value.Bytes:
			if len(v.Bytes()) == 0 { // nil would be null
				err = stmt.BindZeroBlob(param, 0)
			} else {
				err = stmt.BindBlob(param, v.Bytes())
			}
		default:
			s.text = appendText(s.text[:0], v)
			err = stmt.BindText(param, value.BorrowText(s.text).Text())
		}
	}
	return err
}

func (s *sqliteSession) query(ctx context.Context, statement Statement, each func(*Row) error) (_ []Column, err error) {
	defer catch(&err)
	defer s.conn.SetInterrupt(s.conn.SetInterrupt(ctx))
	stmt, rest, err := s.conn.Prepare(statement.Text)
	if err != nil {
		return nil, err
	}
	defer stmt.Close()
	if stmt == nil || strings.TrimSpace(rest) != "" || !stmt.ReadOnly() || stmt.ColumnCount() == 0 {
		return nil, errors.New("expected one statement, which only reads")
	} else if stmt.BindCount() > len(statement.Args) { // SQLite would take it for null
		return nil, errors.New("a parameter such as ? has no value")
	}
	if err := s.bind(stmt, statement.Args); err != nil {
		return nil, err
	}
	more := stmt.Step() // it compiles the statement again if the schema has changed
	row := &Row{Columns: make([]Column, stmt.ColumnCount())}
	for i := range row.Columns {
		row.Columns[i] = Column{Name: stmt.ColumnName(i), class: sqliteClass(stmt.ColumnDeclType(i))}
	}
	for count := 1; more; count, more = count+1, stmt.Step() {
		if count%progressRows == 0 {
			s.progress.Add(1)
		}
		row.begin()
		for i := range row.Columns {
			row.Cells = append(row.Cells, sqliteCell(stmt, i, row))
		}
		if err := each(row); err != nil {
			return nil, err
		}
	}
	return row.Columns, stmt.Err()
}

// sqliteCell leaves a datetime as it is stored, since that is how it compares.
func sqliteCell(stmt *sqlite3.Stmt, i int, row *Row) value.Value {
	switch column := &row.Columns[i]; stmt.ColumnType(i) {
	case sqlite3.INTEGER:
		n := stmt.ColumnInt64(i)
		if column.class == boolClass && (n == 0 || n == 1) {
			return value.NewBool(n == 1)
		}
		return value.NewInt(n)
	case sqlite3.FLOAT:
		return finite(stmt.ColumnFloat(i))
	case sqlite3.TEXT:
		if column.class == jsonClass {
			return column.parse(stmt.ColumnRawText(i), &row.arena)
		}
		return value.BorrowText(stmt.ColumnRawText(i))
	case sqlite3.BLOB:
		return value.NewBytes(stmt.ColumnRawBlob(i))
	}
	return value.NewNull()
}

// write outwaits a query of our own that is getting on, or a large table could not be copied within its file.
func (s *sqliteSession) write(ctx context.Context, statements []Statement) error {
	for {
		before := s.progress.Load()
		if err := s.transact(ctx, statements); !errors.Is(err, sqlite3.BUSY) || s.progress.Load() == before || ctx.Err() != nil {
			return err
		}
	}
}

func (s *sqliteSession) transact(ctx context.Context, statements []Statement) (err error) {
	defer catch(&err)
	old := s.conn.SetInterrupt(ctx)
	err = s.conn.Exec("BEGIN IMMEDIATE")
	for i := 0; i < len(statements) && err == nil; i++ {
		err = s.run(statements[i])
	}
	if err == nil {
		err = s.conn.Exec("COMMIT")
	}
	if s.conn.SetInterrupt(old); !s.conn.GetAutocommit() {
		return cmp.Or(s.conn.Exec("ROLLBACK"), err)
	}
	return err
}

func (s *sqliteSession) run(statement Statement) (err error) {
	stmt := s.prepared[statement.Text]
	if stmt == nil {
		if len(s.prepared) >= mostPrepared {
			s.forget()
		}
		if stmt, _, err = s.conn.Prepare(statement.Text); err != nil {
			return err
		}
		s.prepared[statement.Text] = stmt
	}
	if err := s.bind(stmt, statement.Args); err != nil {
		return err
	}
	if err = stmt.Exec(); errors.Is(err, sqlite3.ERROR) {
		// Either the values are at fault, or the schema has changed so that it no longer compiles.
		again, _, failure := s.conn.Prepare(statement.Text)
		return cmp.Or(failure, again.Close(), fmt.Errorf("%w: %w", errInStep, err))
	}
	return err
}

func (s *sqliteSession) forget() {
	for _, stmt := range s.prepared {
		_ = stmt.Close() // it only repeats the last error
	}
	clear(s.prepared)
}

func (s *sqliteSession) close() {
	defer catch(new(error))
	s.forget()
	_ = s.conn.Close() // all that was committed is safe
}
