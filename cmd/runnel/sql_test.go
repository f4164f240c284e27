package main

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/ncruces/go-sqlite3/driver"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/props"
	"runnel/internal/testkit"
)

const onSQLite, onPostgres, onMariaDB = "sqlite", "postgres", "mariadb"

// sqlServer is a kind of database. For SQLite nothing runs.
type sqlServer struct {
	*testkit.Server
	kind    string
	admin   *sql.DB
	created atomic.Int32
}

func startSQLServer(t *testing.T, kind string) *sqlServer {
	s := &sqlServer{kind: kind}
	switch kind {
	case onPostgres:
		s.Server = testkit.StartPostgres(t)
		s.admin = openSQL(t, "pgx", "postgres://admin@"+s.Address+"/postgres")
	case onMariaDB:
		s.Server = testkit.StartMariaDB(t)
		s.admin = openSQL(t, "mysql", "root@tcp("+s.Address+")/")
	}
	return s
}

func openSQL(t *testing.T, driver, address string) *sql.DB {
	db, err := sql.Open(driver, address)
	require.NoError(t, err)
	db.SetMaxIdleConns(0) // the server gets restarted
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	testkit.Eventually(t, func(c *assert.CollectT) { assert.NoError(c, db.PingContext(t.Context())) })
	return db
}

// sqlSite is a daemon, and an empty database for its rules that the test reaches by a client of its own.
type sqlSite struct {
	*site
	server    *sqlServer
	db        *sql.DB
	name, dsn string
	client    *testkit.Client
}

func (server *sqlServer) newSite(t *testing.T, daemon *site) *sqlSite {
	s := &sqlSite{site: daemon, server: server, name: fmt.Sprint("plant", server.created.Add(1))}
	create := func(statement string) {
		_, err := server.admin.ExecContext(t.Context(), statement)
		require.NoError(t, err)
	}
	switch server.kind {
	case onSQLite:
		require.NoError(t, os.MkdirAll(s.files, 0o700))
		path := filepath.Join(s.files, "plant.db")
		s.dsn, s.db = "sqlite://"+path, openSQL(t, "sqlite3", "file:"+path+"?_pragma=busy_timeout(30000)&_pragma=synchronous(off)")
	case onPostgres:
		create("CREATE DATABASE " + s.name)
		s.dsn = "postgres://admin@" + server.Address + "/" + s.name
		s.db = openSQL(t, "pgx", s.dsn+"?timezone=UTC")
	case onMariaDB:
		create("CREATE DATABASE " + s.name)
		s.dsn = "mysql://root@" + server.Address + "/" + s.name + "?parseTime=true"
		s.db = openSQL(t, "mysql", "root@tcp("+server.Address+")/"+s.name+"?time_zone='%2B00:00'&sql_mode='ANSI_QUOTES'&max_recursive_iterations=10000000")
	}
	return s
}

// pick chooses by the kind of database.
func (s *sqlSite) pick(sqlite, postgres, mariadb string) string {
	return map[string]string{onSQLite: sqlite, onPostgres: postgres, onMariaDB: mariadb}[s.server.kind]
}

func (s *sqlSite) exec(statements ...string) {
	s.t.Helper()
	for _, statement := range statements {
		_, err := s.db.ExecContext(s.t.Context(), statement)
		require.NoError(s.t, err, statement)
	}
}

// fill inserts some columns for each n from first to last.
func (s *sqlSite) fill(table, columns string, first, last int) {
	s.t.Helper()
	s.exec(fmt.Sprintf("INSERT INTO %s WITH RECURSIVE c(n) AS (SELECT %d UNION ALL SELECT n + 1 FROM c WHERE n < %d) SELECT %s FROM c", table, first, last, columns))
}

// awaitRows waits until a query gives these rows, with | between their cells.
func (s *sqlSite) awaitRows(query string, want ...string) {
	s.t.Helper()
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		rows, err := s.db.QueryContext(s.t.Context(), query)
		require.NoError(c, err)
		defer rows.Close()
		names, _ := rows.Columns()
		var got []string
		for rows.Next() {
			cells, texts := make([]any, len(names)), []string{}
			for i := range cells {
				cells[i] = new(sql.NullString)
			}
			require.NoError(c, rows.Scan(cells...))
			for _, cell := range cells {
				texts = append(texts, cell.(*sql.NullString).String)
			}
			got = append(got, strings.Join(texts, "|"))
		}
		require.NoError(c, rows.Err())
		assert.Equal(c, want, got, "%v", s.must("GET", "/rules/status/all", ""))
	})
}

func (s *sqlSite) action(properties string) string {
	return fmt.Sprintf(`{"sql": {"url": %q, %s}}`, s.dsn, properties)
}

// write starts a rule from the topic of its name to the database.
func (s *sqlSite) write(name, properties string) {
	s.t.Helper()
	s.subscribe(name, name, `{}`, "*", s.action(properties))
	if s.client == nil {
		s.client = testkit.Connect(s.t, s.broker.URL())
	}
}

// define creates a stream on the database.
func (s *sqlSite) define(name, settings string) {
	s.t.Helper()
	s.must("PUT", "/metadata/sources/sql/confKeys/"+name, fmt.Sprintf(`{"dburl": %q, %s}`, s.dsn, settings))
	s.createStream(fmt.Sprintf(`CREATE STREAM %s () WITH (TYPE="sql", DATASOURCE="t", CONF_KEY=%q)`, name, name))
}

// read starts a rule from the database to the file of its name.
func (s *sqlSite) read(name, columns, settings string) {
	s.t.Helper()
	s.define(name, settings)
	s.must("POST", "/rules", fmt.Sprintf(`{"id": %q, "sql": "SELECT %s FROM %s", "actions": [{"file": {"path": %q}}]}`, name, columns, name, name))
}

func (s *sqlSite) awaitRefused(rule string, count int, pattern string) {
	s.t.Helper()
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		status := s.status(rule)
		assert.EqualValues(c, count, status["dropped_refused_total"])
		assert.Regexp(c, pattern, status["dropped_refused_example"])
	})
}

// TestSQL mostly waits, so its parts overlap without taking the places of parallel tests.
func TestSQL(t *testing.T) {
	t.Parallel()
	var kinds sync.WaitGroup
	defer kinds.Wait()
	for _, kind := range []string{onSQLite, onPostgres, onMariaDB} {
		kinds.Go(func() { t.Run(kind, func(t *testing.T) { testSQLServer(t, startSQLServer(t, kind)) }) })
	}
}

func testSQLServer(t *testing.T, server *sqlServer) {
	run := func(name string, test func(*sqlSite)) {
		t.Run(name, func(t *testing.T) { test(server.newSite(t, newSite(t))) })
	}
	if server.kind != onSQLite { // before any other uses the server
		run("server restarts", sqlServerRestarts)
	}
	var slow sync.WaitGroup
	defer slow.Wait()
	slow.Go(func() { run("locked", sqlLocked) })
	t.Run("daemon is killed", func(t *testing.T) {
		skipIfShort(t)
		daemon := startCapped(t)
		sqlDaemonIsKilled(server.newSite(t, daemon.site), daemon.server)
	})
	for name, test := range map[string]func(*sqlSite){
		"types": sqlTypes, "names": sqlNames, "bad rows": sqlBadRows, "changes": sqlChanges, "backlog": sqlBacklog, "roles": sqlRoles,
		"polling": sqlPolling, "templates": sqlTemplates, "only reads": sqlOnlyReads, "lookup": sqlLookup, "joins": sqlJoins,
		"truncates": sqlTruncates, "table per row": sqlTablePerRow,
	} {
		run(name, test)
	}
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
}

func sqlTypes(s *sqlSite) {
	s.exec(`CREATE TABLE t (id integer, big bigint, price decimal(30, 10), f double precision, ok boolean, note text, day date, ` + s.pick(
		"at timestamp, local datetime, raw blob, doc json)", "at timestamptz, local timestamp, raw bytea, doc jsonb)", "at timestamp(3) NULL, local datetime(6), raw blob, doc json)"))
	s.write("w", `"table": "t"`)
	s.client.Send("w", `{"id":1,"big":9007199254740993,"price":12345678901234567890.0123456789,"f":0.1,"ok":true,"note":"it's \\ \"é😀\"","day":"2024-03-01",`+
		`"at":1700000000123,"local":"2024-03-01T12:00:00.000250+02:00","raw":"AP8n","doc":{"a":[1,null]}}`)
	s.client.Send("w", `{"id":2.0,"big":"-5","price":null,"f":1e300,"ok":0,"note":20,"day":86400000,"at":"2024-03-01 10:00:00","raw":"","doc":`+s.pick(`"on"`, `"on"`, `"\"on\""`)+"}")
	s.client.Send("w", `{"id":3,"note":""}`)
	s.awaitRows("SELECT id, big, note, length(raw) FROM t WHERE id > 1 OR at = '2023-11-14 22:13:20.123' AND local = '2024-03-01 10:00:00.00025' ORDER BY id",
		`1|9007199254740993|it's \ "é😀"|3`, "2|-5|20|0", "3|||")

	s.read("r", "*", `"templateSqlQueryCfg": {"templateSql": "SELECT * FROM t ORDER BY id;"}`)
	yes, no := s.pick("true", "true", "1"), s.pick("false", "false", "0")
	at := func(text string) string {
		return s.pick(text, strings.Replace(text, " ", "T", 1)+"Z", strings.Replace(text, " ", "T", 1)+"Z")
	}
	const price = "12345678901234567890.0123456789"
	s.awaitLines("r",
		fmt.Sprintf(`{"id":1,"big":9007199254740993,"price":%s,"f":0.1,"ok":%s,"note":"it's \\ \"é😀\"","day":"2024-03-01","at":%q,"local":%q,"raw":"AP8n","doc":%s}`,
			s.pick("12345678901234567000", price, price), yes, at("2023-11-14 22:13:20.123"), at("2024-03-01 10:00:00.00025"), s.pick(`{"a":[1,null]}`, `{"a":[1,null]}`, `"{\"a\":[1,null]}"`)),
		fmt.Sprintf(`{"id":2,"big":-5,"price":null,"f":1e+300,"ok":%s,"note":"20","day":"1970-01-02","at":%q,"local":null,"raw":"","doc":%s}`,
			no, at("2024-03-01 10:00:00"), s.pick(`"on"`, `"on"`, `"\"on\""`)),
		`{"id":3,"big":null,"price":null,"f":null,"ok":null,"note":"","day":null,"at":null,"local":null,"raw":null,"doc":null}`)
	s.awaitProblem("r", "done")

	s.read("odd", "*", `"templateSqlQueryCfg": {"templateSql": "`+s.pick("SELECT 9e999 AS a, 1.5 AS b", "SELECT 'NaN'::float8 AS a, 1.5::real AS b", "SELECT NULL AS a, cast(1.5 AS float) AS b")+`"}`)
	s.awaitLines("odd", `{"a":null,"b":1.5}`)
}

func sqlNames(s *sqlSite) {
	s.exec("CREATE TABLE \"order \"\"x`\" (n integer, \"select\" text DEFAULT 'unset', \"a\"\"b`?$1\" text, deviceId text)", "CREATE TABLE plain (n integer)")
	s.write("w", `"table": `+string(props.JSON("order \"x`")))
	s.client.Send("w", `{"n":1,"select":"'); DROP TABLE plain; --","deviceId":"kiln"}`)
	s.client.Send("w", "{\"DEVICEID\":\"oven\",\"a\\\"b`?$1\":\"?\",\"n\":2}")
	s.client.Send("w", `{"n":3,"n) VALUES (9); --":1}`)
	s.client.Send("w", `{"n":4,"N":5}`)
	s.client.Send("w", `{"n":6,"select":null}`)
	s.awaitRows("SELECT * FROM \"order \"\"x`\" ORDER BY n", "1|'); DROP TABLE plain; --||kiln", "2|unset|?|oven", "6|||")
	s.awaitRefused("w", 2, `both "n" and "N"`)

	s.write("nested", `"table": "`+s.pick("main", "public", s.name)+`.Plain", "tableDataField": "rows", "fields": ["n"]`)
	s.client.Send("nested", `{"rows":[{"n":1,"more":0},{"n":2}]}`)
	s.write("shaped", `"table": "plain", "dataTemplate": "[{\"n\": {{.a}}}, {\"m\": 0}, {\"n\": {{.b}}}]"`)
	s.client.Send("shaped", `{"a":3,"b":4}`)
	s.awaitRows("SELECT n FROM plain ORDER BY n", "1", "2", "3", "4")
	s.awaitRefused("shaped", 1, `no column "m"`)
}

func sqlBadRows(s *sqlSite) {
	s.exec("CREATE TABLE t (n integer PRIMARY KEY, v integer NOT NULL CHECK (v < 100), code varchar(2))")
	bad := map[int]string{0: `{}`, 7: `{"n":1,"v":0}`, 300: `{"n":300,"v":100}`, 301: `{"n":301}`, 302: `{"n":"x","v":0}`, 999: `{"n":999,"v":null}`}
	if s.server.kind != onSQLite {
		bad[500], bad[501] = `{"n":500,"v":0,"code":"long"}`, `{"n":9999999999,"v":0}`
	}
	rows, sum := make([]string, 1000), 0
	for n := range rows {
		if rows[n] = bad[n]; rows[n] == "" {
			rows[n], sum = fmt.Sprintf(`{"n":%d,"v":1}`, n), sum+n
		}
	}
	s.write("w", `"table": "t"`)
	s.client.Send("w", "["+strings.Join(rows, ",")+"]")
	s.awaitRows("SELECT count(*), sum(n) FROM t", fmt.Sprint(len(rows)-len(bad), "|", sum))
	s.awaitRefused("w", len(bad), `(?i)null.*dead-letters.jsonl`)

	s.exec("ALTER TABLE t ADD COLUMN added integer")
	s.client.Send("w", `{"n":2000,"v":0,"added":5}`)
	s.awaitRows("SELECT added FROM t WHERE n = 2000", "5")

	if s.server.kind == onMariaDB {
		s.exec("CREATE TABLE old (n integer NOT NULL) ENGINE=MyISAM")
		s.write("old", `"table": "old"`)
		s.client.Send("old", `[{"n":1},{"n":2},{"n":"x"},{"n":4}]`)
		s.awaitRows("SELECT n FROM old", "1", "2", "4")
	}
}

func sqlChanges(s *sqlSite) {
	s.exec("CREATE TABLE t (id integer PRIMARY KEY, a text, b text)", "CREATE TABLE latest (site integer, id integer, v integer)")
	s.write("w", `"table": "t", "keyField": "id", "rowkindField": "action"`)
	s.client.Send("w", `[{"id":1,"a":"1","b":"1"},{"action":"insert","id":2,"a":"2"},{"action":"upsert","id":3,"a":"3"},{"action":"update","id":1,"b":"new"},`+
		`{"action":"delete","id":2,"other":0},{"action":"upsert","id":3,"b":"x"},{"action":"upsert","id":3},{"action":"update","id":3},{"action":"update","id":9,"a":"9"},`+
		`{"action":"delete"},{"action":"delete","id":null},{"action":"merge","id":1}]`)
	s.awaitRefused("w", 3, "action: expected one of insert, upsert, update, delete")
	s.awaitRows("SELECT * FROM t ORDER BY id", "1|1|new", "3|3|x")

	s.write("u", `"table": "latest", "keyField": "site, id"`)
	var rows []string
	for v := range 600 {
		rows = append(rows, fmt.Sprintf(`{"site":1,"id":%d,"v":%d}`, v%3, v))
	}
	s.client.Send("u", "["+strings.Join(rows, ",")+"]")
	s.awaitProblem("u", "(?i)unique")
	s.exec("CREATE UNIQUE INDEX one ON latest (id, site)")
	s.awaitRows("SELECT id, v FROM latest ORDER BY id", "0|597", "1|598", "2|599")
	s.awaitRefused("u", 0, "")
}

func sqlBacklog(s *sqlSite) {
	s.write("w", `"table": "t", "fields": ["n", "v"]`)
	s.awaitProblem("w", "there is no table t")
	s.client.Send("w", `{"n":1,"v":1}`)
	s.exec("CREATE TABLE t (n integer)")
	s.awaitProblem("w", `there is no column "v"`)
	s.stop()
	s.exec("ALTER TABLE t ADD COLUMN v integer")
	s.start()
	s.awaitRows("SELECT * FROM t", "1|1")

	s.exec("DROP TABLE t")
	testkit.Connect(s.t, s.broker.URL()).Send("w", `{"n":2,"v":"text"}`)
	s.awaitProblem("w", "there is no table t")
	s.exec("CREATE TABLE t (n integer, v text)")
	s.awaitRows("SELECT * FROM t", "2|text")
	s.awaitRefused("w", 0, "")
}

func sqlLocked(s *sqlSite) {
	skipIfShort(s.t)
	s.exec("CREATE TABLE t (n integer)")
	s.write("w", `"table": "t"`)
	s.awaitConnected("w")
	holder, err := s.db.Conn(s.t.Context())
	require.NoError(s.t, err)
	_, err = holder.ExecContext(s.t.Context(), s.pick("BEGIN IMMEDIATE", "BEGIN; LOCK TABLE t", "LOCK TABLES t READ"))
	require.NoError(s.t, err)
	s.client.Send("w", `{"n":1}`)
	s.awaitProblem("w", "(?i)lock")
	require.NoError(s.t, holder.Close())
	s.client.Send("w", `{"n":2}`)
	s.awaitRows("SELECT n FROM t ORDER BY n", "1", "2")
}

func sqlRoles(s *sqlSite) {
	if s.server.kind == onSQLite {
		s.t.Skip("it has none")
	}
	const password = "p@ss/w#rd?%"
	s.exec("CREATE TABLE t (n integer)", s.pick("", "CREATE USER clerk PASSWORD", "CREATE USER clerk IDENTIFIED BY")+" '"+password+"'", "GRANT UPDATE ON t TO clerk")
	scheme, _, _ := strings.Cut(s.dsn, ":")
	urlOf := func(password string) string {
		return scheme + "://clerk:" + password + "@" + s.server.Address + "/" + s.name
	}
	s.must("POST", "/connections", fmt.Sprintf(`{"id": "plant", "typ": "sql", "props": {"dburl": %q}}`, urlOf(password)))
	s.dsn = urlOf("wrong" + password)
	s.write("wrong", `"table": "t"`)
	s.awaitProblem("wrong", "authentication failed|Access denied")
	s.write("w", `"table": "t", "connectionSelector": "plant"`)
	s.client.Send("w", `{"n":1}`)
	s.awaitProblem("w", "permission denied|INSERT command denied")
	s.exec("GRANT INSERT ON t TO clerk")
	s.awaitRows("SELECT n FROM t", "1")
	testkit.Eventually(s.t, func(c *assert.CollectT) { assert.Contains(c, s.must("GET", "/connections/plant", ""), `"connected"`) })
	for _, path := range []string{"/connections", "/rules/wrong", "/rules/wrong/status", "/rules/w/status"} {
		assert.NotRegexp(s.t, "p@ss|w#rd", s.must("GET", path, ""), path)
	}
}

// sqlServerRestarts copies a table that grows, by an upsert, since a commit that a crash cuts off is sent again.
func sqlServerRestarts(s *sqlSite) {
	s.exec("CREATE TABLE t (n integer PRIMARY KEY, run integer)", "CREATE TABLE copy (n integer PRIMARY KEY, run integer)")
	s.define("r", `"interval": 10, "internalSqlQueryCfg": {"indexField": "run", "limit": 1000}`)
	s.must("POST", "/rules", `{"id": "r", "sql": "SELECT * FROM r", "actions": [`+s.action(`"table": "copy", "keyField": "n", "batchSize": 50`)+`]}`)
	const each = 10_000
	for i, signal := range []os.Signal{map[string]os.Signal{onPostgres: syscall.SIGQUIT, onMariaDB: os.Kill}[s.server.kind], syscall.SIGINT} {
		if s.server.kind == onMariaDB && i == 1 {
			signal = syscall.SIGTERM
		}
		s.fill("t", "n, floor(n / 700)", i*each+1, (i+1)*each)
		s.awaitRows(fmt.Sprintf("SELECT n FROM copy WHERE n BETWEEN %d AND %[1]d", i*each+1), fmt.Sprint(i*each+1))
		s.server.Stop(signal)
		s.awaitProblem("r", "refused")
		s.server.Start()
		testkit.Eventually(s.t, func(c *assert.CollectT) { assert.NoError(c, s.db.PingContext(s.t.Context())) })
	}
	s.awaitRows("SELECT count(*) FROM copy", fmt.Sprint(2*each))
	s.awaitRefused("r", 0, "")
	assert.EqualValues(s.t, 2*each, s.status("r")["source_r_0_records_in_total"])
}
