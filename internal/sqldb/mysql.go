package sqldb

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"

	"runnel/sql/value"
)

var mySQL = dialect{
	quote: "`",
	// MariaDB reads the whole catalog unless each part of it is asked for a constant name.
	describe: func(schema, table value.Value) Statement {
		return Statement{`SELECT column_name, data_type, column_key = 'PRI', coalesce((
				SELECT e.transactions = 'YES' FROM information_schema.tables t JOIN information_schema.engines e ON e.engine = t.engine
				WHERE t.table_schema = coalesce(nullif(?, ''), database()) AND t.table_name = ?), 1)
			FROM information_schema.columns WHERE table_schema = coalesce(nullif(?, ''), database()) AND table_name = ? ORDER BY ordinal_position`, []value.Value{schema, table, schema, table}}
	},
	classOf: mysqlClass, isZoned: mysqlIsZoned, truncate: "TRUNCATE TABLE ",
	blamesKey: func(err error) bool {
		failure, ok := errors.AsType[*mysql.MySQLError](err)
		// Two columns that cannot be compared have the same number, but neither is COERCIBLE as a parameter is.
		return ok && (failure.Number == 1525 || failure.Number == 3988 || failure.Number == 1271 ||
			(failure.Number == 1267 || failure.Number == 1270) && strings.Contains(failure.Message, "COERCIBLE"))
	},
	blamesValue: func(err error) bool {
		failure, ok := errors.AsType[*mysql.MySQLError](err)
		if !ok {
			return errors.Is(err, mysql.ErrPktTooLarge)
		}
		const ambiguousName, signal = 1052, "45"
		return failure.Number != ambiguousName && isOneOf(string(failure.SQLState[:2]), "22", "23", signal) || slices.Contains([]uint16{
			1118, 1153, // too large a row or packet
			1265, 1364, 1366, 1525, // a value that is cut, missing or malformed
			1267, 3988, // a character that the column's set lacks
			1369, 3819, // a check
			1526,       // no partition
			1906, 3105, // a value for a generated column
		}, failure.Number)
	},
}

// isRepeatedName reports whether a subquery was refused for having two columns of one name.
func isRepeatedName(err error) bool { return errors.Is(err, &mysql.MySQLError{Number: 1060}) }

func mysqlIsZoned(typeName string) bool { return strings.EqualFold(typeName, "timestamp") }

// mysqlClass takes a name from the catalog or from the driver.
func mysqlClass(typeName string) class {
	switch name := strings.TrimPrefix(strings.ToLower(typeName), "unsigned "); {
	case isOneOf(name, "tinyint", "smallint", "mediumint", "int", "bigint", "year", "bit"):
		return integerClass
	case isOneOf(name, "float", "double", "decimal"):
		return numberClass
	case isOneOf(name, "datetime", "timestamp"):
		return timeClass
	case name == "date":
		return dateClass
	case name == "json":
		return jsonClass
	case strings.HasSuffix(name, "blob") || strings.HasSuffix(name, "binary") || name == "geometry":
		return bytesClass
	case strings.HasSuffix(name, "char") || strings.HasSuffix(name, "text") || isOneOf(name, "enum", "set"):
		return textClass
	}
	return otherClass
}

func mysqlConnector(s *server) (connector, error) {
	// Datetimes are always parsed and text is always UTF-8, so parseTime and charset mean nothing.
	if err := s.allowOptions("tls", "socket", "parseTime", "charset"); err != nil {
		return nil, err
	}
	config := mysql.NewConfig()
	config.User, config.Passwd, config.DBName = s.user, s.password, strings.TrimPrefix(s.Path, "/")
	config.Net, config.Addr = "tcp", net.JoinHostPort(cmp.Or(s.Hostname(), "127.0.0.1"), cmp.Or(s.Port(), "3306"))
	if config.TLSConfig = cmp.Or(s.options.Get("tls"), "preferred"); !slices.Contains([]string{"true", "false", "skip-verify", "preferred"}, config.TLSConfig) {
		return nil, errors.New("tls: expected true, false, skip-verify or preferred")
	}
	if socket := s.options.Get("socket"); socket != "" {
		config.Net, config.Addr = "unix", socket
	}
	config.DialFunc, config.Logger, config.MaxAllowedPacket = dial, &mysql.NopLogger{}, 0 // 0 asks the server
	wait := strconv.Itoa(int(lockTimeout.Seconds()))
	config.Params = map[string]string{
		"time_zone": "'+00:00'", "autocommit": "1", "lock_wait_timeout": wait, "innodb_lock_wait_timeout": wait,
		// Otherwise a value that does not fit is cut in silence.
		"sql_mode": "concat_ws(',', nullif(@@sql_mode, ''), 'STRICT_ALL_TABLES')",
	}
	dialer, err := mysql.NewConnector(config)
	return func(ctx context.Context, access Access) (session, error) {
		conn, err := dialer.Connect(ctx)
		if err != nil {
			return nil, err
		}
		s := &mysqlSession{conn: conn.(mysqlConn), prepared: map[string]mysqlStmt{}}
		if access == ReadOnly {
			if err = s.exec(ctx, "SET SESSION TRANSACTION READ ONLY"); err != nil {
				s.close()
			}
		}
		return s, err
	}, err
}

// The driver is used without database/sql, whose pool and conversions would only be in the way.
type (
	mysqlConn interface {
		driver.ConnPrepareContext
		driver.ExecerContext
		driver.SessionResetter
		io.Closer
	}
	mysqlStmt interface {
		driver.StmtExecContext
		driver.StmtQueryContext
		io.Closer
	}
)

type mysqlSession struct {
	conn     mysqlConn
	prepared map[string]mysqlStmt
	params   []driver.NamedValue
}

// usable only looks at the socket, which the server closes after wait_timeout.
func (s *mysqlSession) usable() bool { return s.conn.ResetSession(context.Background()) == nil }

func (s *mysqlSession) exec(ctx context.Context, text string) error {
	_, err := s.conn.ExecContext(ctx, text, nil)
	return err
}

func (s *mysqlSession) prepare(ctx context.Context, text string) (mysqlStmt, error) {
	if stmt := s.prepared[text]; stmt != nil {
		return stmt, nil
	}
	if len(s.prepared) >= mostPrepared {
		for _, stmt := range s.prepared {
			_ = stmt.Close() // the next statement shows whether the connection has gone
		}
		clear(s.prepared)
	}
	stmt, err := s.conn.PrepareContext(ctx, text)
	if err != nil {
		return nil, err
	}
	s.prepared[text] = stmt.(mysqlStmt)
	return s.prepared[text], nil
}

func (s *mysqlSession) encode(args []value.Value) []driver.NamedValue {
	s.params = s.params[:0]
	for i, v := range args {
		var param driver.Value
		switch v.Kind() {
		case value.Missing, value.Null:
		case value.Bool:
			param = v.Bool()
		case value.Int:
			param = v.Int()
		case value.Text, value.Bytes:
			param = v.Text()
		default: // a number too goes as text, which keeps all digits of a decimal
			if unsigned, ok := v.Unsigned(); ok {
				param = unsigned
			} else {
				param = appendText(nil, v)
			}
		}
		s.params = append(s.params, driver.NamedValue{Ordinal: i + 1, Value: param})
	}
	return s.params
}

func (s *mysqlSession) query(ctx context.Context, statement Statement, each func(*Row) error) ([]Column, error) {
	stmt, err := s.prepare(ctx, statement.Text)
	if err != nil {
		return nil, err
	}
	rows, err := stmt.QueryContext(ctx, s.encode(statement.Args))
	if err != nil {
		return nil, err
	}
	row := new(Row)
	for i, name := range rows.Columns() {
		typeName := rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)
		column := Column{Name: name, typeName: typeName, class: mysqlClass(typeName), zoned: mysqlIsZoned(typeName)}
		if digits, scale, _ := rows.(driver.RowsColumnTypePrecisionScale).ColumnTypePrecisionScale(i); typeName == "DECIMAL" {
			column.fits = decimalKind(digits, scale)
		} else if typeName == "UNSIGNED BIGINT" {
			column.fits = value.Float
		}
		row.Columns = append(row.Columns, column)
	}
	cells := make([]driver.Value, len(row.Columns))
	for {
		if err := rows.Next(cells); errors.Is(err, io.EOF) {
			return row.Columns, rows.Close()
		} else if err != nil {
			_ = rows.Close()
			return nil, err
		}
		row.begin()
		for i, cell := range cells {
			row.Cells = append(row.Cells, mysqlCell(cell, &row.Columns[i], &row.arena))
		}
		if err := each(row); err != nil {
			s.close() // first, or the rest of the result would be read
			_ = rows.Close()
			return nil, err
		}
	}
}

func mysqlCell(cell driver.Value, column *Column, arena *value.Arena) value.Value {
	switch cell := cell.(type) {
	case nil:
		return value.NewNull()
	case int64:
		return value.NewInt(cell)
	case float64:
		return finite(cell)
	case float32:
		return column.parse(arena.Text(strconv.AppendFloat(arena.Buffer(), float64(cell), 'g', -1, 32)).Bytes(), arena)
	case []byte:
		if column.typeName != "BIT" {
			return column.parse(cell, arena)
		}
		var bits uint64
		for _, b := range cell {
			bits = bits<<8 | uint64(b)
		}
		return column.parse(strconv.AppendUint(nil, bits, 10), arena)
	}
	return column.parse(fmt.Append(nil, cell), arena)
}

func (s *mysqlSession) write(ctx context.Context, statements []Statement) error {
	err := s.exec(ctx, "BEGIN")
	for i := 0; i < len(statements) && err == nil; i++ {
		var stmt mysqlStmt
		if stmt, err = s.prepare(ctx, statements[i].Text); err == nil {
			_, err = stmt.ExecContext(ctx, s.encode(statements[i].Args))
		}
	}
	if err == nil {
		return s.exec(ctx, "COMMIT")
	}
	if s.exec(ctx, "ROLLBACK") != nil {
		s.close()
	}
	return err
}

func (s *mysqlSession) close() { _ = s.conn.Close() }
