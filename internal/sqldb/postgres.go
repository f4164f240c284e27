package sqldb

import (
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"runnel/sql/value"
)

var postgres = dialect{
	quote: `"`, numbered: true,
	// The catalog answers also a role that may only insert. A domain is described by the type beneath it.
	describe: func(schema, table value.Value) Statement {
		return Statement{`SELECT a.attname, (CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE t.oid END)::text || ' ' || a.atttypmod,
				(SELECT count(*) FROM pg_index i WHERE i.indrelid = a.attrelid AND i.indisprimary AND a.attnum = ANY (i.indkey)), 1
			FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
			WHERE a.attrelid = to_regclass(concat_ws('.', quote_ident(nullif($1, '')), quote_ident($2))) AND a.attnum > 0 AND NOT a.attisdropped
			ORDER BY a.attnum`, []value.Value{schema, table}}
	},
	classOf: func(typeName string) class {
		number, _, _ := strings.Cut(typeName, " ")
		oid, _ := strconv.ParseUint(number, 10, 32)
		return postgresClass(uint32(oid))
	},
	isZoned:  func(typeName string) bool { return strings.HasPrefix(typeName, strconv.Itoa(oidTimestampTZ)+" ") },
	truncate: "TRUNCATE TABLE ", ownPrefix: "pg_",
	blamesKey: func(err error) bool {
		failure, ok := errors.AsType[*pgconn.PgError](err)
		return ok && isOneOf(failure.Code, "22P02", "22P05", "22003", "22007", "22008", "22009", "22021")
	},
	// The codes are in appendix A of PostgreSQL's manual: cardinality, data, integrity, WITH CHECK OPTION,
	// a trigger's RAISE, a value too large for an index, and one for a generated column.
	blamesValue: func(err error) bool {
		failure, ok := errors.AsType[*pgconn.PgError](err)
		_, isConnect := errors.AsType[*pgconn.ConnectError](err)
		const sequenceSpent = "2200H"
		return ok && !isConnect && len(failure.Code) == 5 && failure.Code != sequenceSpent &&
			(isOneOf(failure.Code[:2], "21", "22", "23", "44") || isOneOf(failure.Code, "P0001", "428C9") ||
				failure.Code == "54000" && strings.Contains(failure.Message, "index"))
	},
}

// The numbers of built-in types, from pg_type.dat. They never change.
const (
	oidBool, oidBytea, oidInt8, oidInt2, oidInt4, oidText, oidJSON, oidFloat4, oidFloat8 = 16, 17, 20, 21, 23, 25, 114, 700, 701
	oidChar, oidVarchar, oidDate, oidTimestamp, oidTimestampTZ, oidNumeric, oidJSONB     = 1042, 1043, 1082, 1114, 1184, 1700, 3802
)

func postgresClass(oid uint32) class {
	switch oid {
	case oidBool:
		return boolClass
	case oidBytea:
		return bytesClass
	case oidInt2, oidInt4, oidInt8:
		return integerClass
	case oidFloat4, oidFloat8, oidNumeric:
		return numberClass
	case oidText, oidChar, oidVarchar:
		return textClass
	case oidJSON, oidJSONB:
		return jsonClass
	case oidDate:
		return dateClass
	case oidTimestamp, oidTimestampTZ:
		return timeClass
	}
	return otherClass
}

// Settings last for one transaction, so that none stays behind in a pooler's connection.
var (
	postgresLockTimeout = "SELECT set_config('lock_timeout', '" + lockTimeout.String() + "', true)"
	// A scan that starts at the top gives the same order each time.
	postgresReading = postgresLockTimeout + `, set_config('DateStyle', 'ISO', true), set_config('bytea_output', 'hex', true),
		set_config('extra_float_digits', '3', true), set_config('synchronize_seqscans', 'off', true)`
)

func postgresConnector(s *server) (connector, error) {
	if err := s.allowOptions("sslmode", "sslrootcert", "sslcert", "sslkey", "host", "port", "application_name", "connect_timeout",
		"search_path", "timezone", "statement_timeout", "target_session_attrs", "channel_binding"); err != nil {
		return nil, err
	}
	if s.Scheme = "postgres"; s.user != "" {
		s.User = url.User(s.user)
	}
	s.Path = cmp.Or(s.Path, "/")
	parse := func() (*pgconn.Config, error) { return pgconn.ParseConfig(s.String()) }
	_, err := parse()
	return func(ctx context.Context, _ Access) (session, error) {
		config, err := parse() // certificates get renewed
		if err != nil {
			return nil, err
		}
		// The daemon's PGPASSWORD and .pgpass are not for whichever server a rule names.
		config.Password, config.DialFunc = s.password, dial
		config.RuntimeParams["client_encoding"] = "UTF8"
		config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "runnel")
		conn, err := pgconn.ConnectConfig(ctx, config)
		if err != nil {
			return nil, attemptsError{err}
		}
		return &postgresSession{conn: conn, prepared: map[string]string{}}, nil
	}, err
}

// attemptsError puts on one line what pgconn lists for each attempt, which with and without TLS is mostly the same.
type attemptsError struct{ error }

func (e attemptsError) Unwrap() error { return e.error }

func (e attemptsError) Error() string {
	lines := slices.Compact(strings.Split(e.error.Error(), "\n\t"))
	return strings.TrimSpace(lines[0] + " " + strings.Join(lines[1:], "; "))
}

type postgresSession struct {
	conn *pgconn.PgConn
	// prepared has the name of each statement, by its text.
	prepared map[string]string
	params   [][]byte
	text     []byte
}

func (s *postgresSession) usable() bool { return !s.conn.IsClosed() }

// encode returns parameters as text, which is valid until the next call.
func (s *postgresSession) encode(args []value.Value) [][]byte {
	s.params, s.text = s.params[:0], append(s.text[:0], 0) // no empty text may be nil, which is null
	for _, v := range args {
		start := len(s.text)
		switch v.Kind() {
		case value.Missing, value.Null:
			s.params = append(s.params, nil)
			continue
		case value.Bytes:
			s.text = hex.AppendEncode(append(s.text, `\x`...), v.Bytes())
		case value.Time:
			s.text = append(appendText(s.text, v), "+00"...)
		default:
			s.text = v.AppendText(s.text)
		}
		s.params = append(s.params, s.text[start:])
	}
	return s.params
}

func (s *postgresSession) query(ctx context.Context, statement Statement, each func(*Row) error) (columns []Column, err error) {
	var batch pgconn.Batch
	batch.ExecParams("BEGIN READ ONLY", nil, nil, nil, nil)
	batch.ExecParams(postgresReading, nil, nil, nil, nil)
	batch.ExecParams(statement.Text, s.encode(statement.Args), nil, nil, nil)
	batch.ExecParams("ROLLBACK", nil, nil, nil, nil)
	results := s.conn.ExecBatch(ctx, &batch)
	const own = 2
	for i := 0; results.NextResult(); i++ {
		if i == own {
			if columns, err = readPostgres(results.ResultReader(), each); err != nil {
				_ = s.conn.Conn().Close() // or the rest of the result would have to be read
				_ = results.Close()
				return nil, err
			}
		}
		_, _ = results.ResultReader().Close() // results has its error
	}
	return columns, s.settle(ctx, results.Close())
}

func readPostgres(result *pgconn.ResultReader, each func(*Row) error) ([]Column, error) {
	row, fields := new(Row), result.FieldDescriptions()
	for _, field := range fields {
		column := Column{Name: field.Name, class: postgresClass(field.DataTypeOID), zoned: field.DataTypeOID == oidTimestampTZ}
		if sizes := int64(field.TypeModifier) - 4; field.DataTypeOID == oidNumeric { // as make_numeric_typmod packs them
			column.fits = decimalKind(sizes>>16, sizes&0xffff)
		}
		row.Columns = append(row.Columns, column)
	}
	for result.NextRow() {
		row.begin()
		for i, text := range result.Values() {
			var cell value.Value
			switch oid := fields[i].DataTypeOID; {
			case text == nil:
				cell = value.NewNull()
			case oid == oidBool:
				cell = value.NewBool(string(text) == "t")
			case oid == oidChar:
				cell = value.BorrowText(bytes.TrimRight(text, " "))
			case oid == oidBytea:
				decoded, err := hex.AppendDecode(row.arena.Buffer(), bytes.TrimPrefix(text, []byte(`\x`)))
				if err != nil {
					return nil, err
				}
				cell = row.arena.Bytes(decoded)
			default:
				cell = row.Columns[i].parse(text, &row.arena)
			}
			row.Cells = append(row.Cells, cell)
		}
		if err := each(row); err != nil {
			return nil, err
		}
	}
	return row.Columns, nil
}

// write commits in a round trip of its own. Sent with the rest, that could happen long after we had given up and sent the rows again.
func (s *postgresSession) write(ctx context.Context, statements []Statement) (err error) {
	if len(s.prepared) >= mostPrepared {
		for text, name := range s.prepared {
			if err := s.conn.Deallocate(ctx, name); err != nil {
				return err
			}
			delete(s.prepared, text)
		}
	}
	var batch pgconn.Batch
	begun := false
	for _, statement := range statements {
		name := s.prepared[statement.Text]
		if name == "" && len(s.prepared) < mostPrepared {
			if !begun { // preparing waits for locks too
				err, begun = s.conn.Exec(ctx, "BEGIN; "+postgresLockTimeout).Close(), true
			}
			if name = "runnel" + strconv.Itoa(len(s.prepared)); err == nil {
				_, err = s.conn.Prepare(ctx, name, statement.Text, nil)
			}
			if err != nil {
				return s.settle(ctx, err)
			}
			s.prepared[statement.Text] = name
		}
	}
	if !begun {
		batch.ExecParams("BEGIN", nil, nil, nil, nil)
		batch.ExecParams(postgresLockTimeout, nil, nil, nil, nil)
	}
	for _, statement := range statements {
		if name := s.prepared[statement.Text]; name != "" {
			batch.ExecPrepared(name, s.encode(statement.Args), nil, nil)
		} else {
			batch.ExecParams(statement.Text, s.encode(statement.Args), nil, nil, nil)
		}
	}
	if err = s.conn.ExecBatch(ctx, &batch).Close(); err == nil {
		err = s.conn.Exec(ctx, "COMMIT").Close()
	}
	return s.settle(ctx, err)
}

// settle ends a transaction that failed, and adds to its error the server's detail, which names the key or the value.
func (s *postgresSession) settle(ctx context.Context, err error) error {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	if failure.Detail != "" {
		err = fmt.Errorf("%w: %s", err, value.Excerpt(failure.Detail, 200))
	}
	if s.usable() && s.conn.TxStatus() != 'I' && s.conn.Exec(ctx, "ROLLBACK").Close() != nil {
		s.close()
	}
	return err
}

func (s *postgresSession) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = s.conn.Close(ctx) // the socket is closed in any case
}
