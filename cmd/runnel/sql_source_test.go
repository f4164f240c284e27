package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/disk"
	"runnel/internal/fileroot"
	"runnel/internal/props"
	"runnel/internal/testkit"
	sqlsource "runnel/sources/sql"
	"runnel/sql"
	"runnel/sql/value"
)

// awaitEachOnce waits until a file has a line {"n":...} for each number from first to last, in any order, and no other.
func (s *sqlSite) awaitEachOnce(name string, first, last int) {
	s.t.Helper()
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		content, err := os.ReadFile(filepath.Join(s.files, name))
		require.NoError(c, err)
		require.Equal(c, last-first+1, strings.Count(string(content), "\n"), "lines in %s: %s", name, s.status(name)["message"])
		found := map[string]bool{}
		for line := range strings.FieldsSeq(string(content)) {
			found[line] = true
		}
		for n := first; n <= last; n++ {
			require.True(c, found[fmt.Sprintf(`{"n":%d}`, n)], n)
		}
	})
}

func sqlPolling(s *sqlSite) {
	s.exec("CREATE TABLE t (n integer PRIMARY KEY, at "+s.pick("datetime", "timestamptz", "datetime(6)")+", line integer, note text)",
		"CREATE VIEW keyless AS SELECT n, at FROM t", "INSERT INTO t (n, line) VALUES (-1, 0)")
	s.fill("t (n, at, line)", "n, '2024-03-01 09:00:00', n % 3", 1, 10)
	s.fill("t (n, at, line)", "n, '2024-03-01 10:00:00.000001', n % 3", 21, 50)
	s.read("paged", "n", `"interval": "1h", "internalSqlQueryCfg": {"table": "T", "limit": 4, "indexField": "AT",
		"indexValue": "2024-03-01 09:00:00", "indexFieldType": "DATETIME", "dateTimeFormat": "YYYY-MM-dd HH:mm:ss"}`)
	s.awaitEachOnce("paged", 21, 50)
	s.must("DELETE", "/rules/paged", "")

	s.fill("t (n, at, line)", "n, '2024-03-01 10:00:00.000001', 2", 11, 15)
	s.fill("t (n, at, line)", "n, '2024-03-01 10:00:00.000001', 2", 16, 20)
	s.read("keyed", "n", `"interval": 10, "internalSqlQueryCfg": {"limit": 7, "indexField": "at"}`)
	s.read("keyless", "n", `"interval": 10, "internalSqlQueryCfg": {"table": "keyless", "indexField": "at"}`)
	s.read("pair", "n", `"interval": 10, "internalSqlQueryCfg": {"limit": 2, "indexFields": [{"indexField": "at"}, {"indexField": "line"}]}`)
	await := func(first, last int) {
		s.t.Helper()
		for _, name := range []string{"keyed", "keyless", "pair"} {
			s.awaitEachOnce(name, first, last)
		}
	}
	await(1, 50)
	// A row comes late with the last time and a lower key, and another is changed.
	s.exec("INSERT INTO t VALUES (0, '2024-03-01 10:00:00.000001', 2, '')", "UPDATE t SET note = 'seen' WHERE n = 50")
	await(0, 50)
	s.stop()
	s.exec("INSERT INTO t VALUES (51, '2024-03-01 10:00:00.000001', 2, '')", "INSERT INTO t VALUES (52, '2024-03-01 10:00:00.000002', 0, '')")
	s.start()
	await(0, 52)
}

func sqlTemplates(s *sqlSite) {
	s.exec("CREATE TABLE t (n integer, name varchar(40), ms bigint)")
	s.fill("t", "n, 'a''; --', 1700000000000 + n / 20", 1, 50)
	s.read("text", "n", `"interval": 10, "templateSqlQueryCfg": {"TemplateSql": "select * from t where name > '{{.name}}' -- it's\n limit 3;", "indexField": "name", "indexValue": "a"}`)
	s.read("number", "n", `"interval": 10, "templateSqlQueryCfg": {"templateSql": "select * from t where ms * 2 > {{.ms}} * 2 order by ms asc limit 3",
		"indexFields": [{"indexField": "ms", "indexValue": 0}]}`)
	s.read("again", "n", `"interval": 10, "templateSqlQueryCfg": {"templateSql": "select max(n) AS n from t"}`)
	s.awaitEachOnce("text", 1, 50)
	s.awaitEachOnce("number", 1, 50)
	s.exec("INSERT INTO t VALUES (51, 'b', 1800000000000)")
	s.awaitEachOnce("text", 1, 51)
	s.awaitEachOnce("number", 1, 51)
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		content, _ := os.ReadFile(filepath.Join(s.files, "again"))
		assert.Contains(c, string(content), "{\"n\":51}\n{\"n\":51}\n")
	})
}

func sqlOnlyReads(s *sqlSite) {
	s.exec("CREATE TABLE t (n integer)", "INSERT INTO t VALUES (1)")
	outside := s.t.TempDir()
	queries := []string{"DELETE FROM t RETURNING n", "DROP TABLE t"}
	if s.server.kind == onSQLite {
		queries = append(queries, "VACUUM INTO '"+outside+"/copy.db'", "ATTACH '"+outside+"/new.db' AS other", "PRAGMA journal_mode = WAL")
	}
	for i, query := range queries {
		name := fmt.Sprint("q", i)
		s.read(name, "*", fmt.Sprintf(`"templateSqlQueryCfg": {"templateSql": %q}`, query))
		s.awaitProblem(name, "(?i)only reads|read.only|authoriz")
	}
	s.awaitRows("SELECT n FROM t", "1")
	made, err := os.ReadDir(outside)
	require.NoError(s.t, err)
	assert.Empty(s.t, made)
}

func sqlDaemonIsKilled(s *sqlSite, daemon *testkit.Server) {
	const rows = 30_000
	s.exec("CREATE TABLE t (n integer, run integer, padding text)")
	s.fill("t", "n, floor(n / 9000), '"+strings.Repeat("x", 100)+"'", 1, rows)
	for name, settings := range map[string]string{"polled": `"internalSqlQueryCfg": {"indexField": "run", "limit": 2000}`, "once": `"interval": 0`} {
		s.read(name, "n", settings)
		for range 2 {
			testkit.Eventually(s.t, func(c *assert.CollectT) {
				status := s.status(name)
				assert.True(c, status["status"] == "stopped" || status["source_"+name+"_0_records_in_total"] != 0.0 || status["source_"+name+"_0_connection_status"] == 1.0)
			})
			daemon.Stop(os.Kill)
			daemon.Start()
		}
		s.awaitEachOnce(name, 1, rows)
	}
	testkit.Eventually(s.t, func(c *assert.CollectT) { assert.Equal(c, "stopped", s.status("once")["status"]) })
	s.exec(fmt.Sprintf("INSERT INTO t VALUES (%d, 3, '')", rows+1))
	s.awaitEachOnce("polled", 1, rows+1)
}

func sqlLookup(s *sqlSite) {
	s.exec("CREATE TABLE t (id smallint, name varchar(9)"+s.pick("", "", " CHARACTER SET latin1")+", v integer)", "INSERT INTO t VALUES (0, '0', 0), (1, 'kiln', 10), (1, 'oven', 11), (2, 'it''s', 20)")
	roots, err := fileroot.New(disk.OS{}, []string{s.files}, nil)
	require.NoError(s.t, err)
	find := func(query, columns, keys string) (rows []string) {
		s.t.Helper()
		set, err := props.Parse(fmt.Appendf(nil, `{"url": %q, "lookup": {"cache": true}, "templateSqlQueryCfg": {"templateSql": %q}}`, s.dsn, query))
		require.NoError(s.t, err)
		lookup, err := sqlsource.Type(roots, 1<<20).CheckLookup(&sql.Stream{IsTable: true, Options: sql.StreamOptions{Datasource: "t"}}, set)
		require.NoError(s.t, err)
		assert.True(s.t, lookup.Cache.Enabled && lookup.Cache.Seconds == 600)
		var arena value.Arena
		var wanted [][]value.Value
		parsed, err := value.ParseJSON([]byte(keys), 9, &arena)
		require.NoError(s.t, err)
		for _, key := range parsed.Elements(&arena) {
			wanted = append(wanted, key.Elements(&arena))
		}
		finder := lookup.Open()
		defer finder.Close()
		require.NoError(s.t, finder.Find(s.t.Context(), strings.Fields(columns), wanted, func(row []byte) { rows = append(rows, string(row)) }))
		return rows
	}
	const kiln, oven, its = `{"id":1,"name":"kiln","v":10}`, `{"id":1,"name":"oven","v":11}`, `{"id":2,"name":"it's","v":20}`
	many := ""
	for n := range 1200 {
		many += fmt.Sprintf("[%d],", n+3)
	}
	assert.ElementsMatch(s.t, []string{kiln, oven}, find("", "id", `[[1],`+many+`[1.0],["x"],[1.6],[99999999999],[{}]]`))
	assert.ElementsMatch(s.t, []string{kiln, its}, find("", "name", `[["kiln"],["OVEN"],["it's"],["\u0000"],["😀"],[7],["' OR 1=1 --"]]`))
	assert.Equal(s.t, []string{`{"ID":1,"name":"oven","v":11}`}, find("", "ID name", `[[1,"oven"],[2,"kiln"]]`))
	assert.Equal(s.t, []string{`{"id":1,"total":21}`}, find("SELECT id, sum(v) AS total FROM t GROUP BY id", "id", `[[1]]`))
	assert.Equal(s.t, []string{`{"name":"it's","bid":21}`}, find("SELECT name FROM t WHERE v + 1 = {{.bid}};", "bid", `[[21],[21],["x"],[5]]`))
}

func TestSQLRefusesWrongProperties(t *testing.T) {
	t.Parallel()
	s, outside := newSite(t), t.TempDir()
	require.NoError(t, os.Symlink(outside, filepath.Join(s.files, "link")))
	s.createStream(`CREATE STREAM demo () WITH (DATASOURCE="in")`)
	server := testkit.FreeAddress(t)
	refuses := func(method, path, body, want string) {
		t.Helper()
		code, reply := s.call(method, path, body)
		assert.Equal(t, 400, code, body)
		assert.Contains(t, reply, want)
		assert.NotContains(t, reply, "hunter2")
	}
	for url, want := range map[string]string{
		"": "url is required", "oracle://u:hunter2@" + server: "no other database", "sqlite://:memory:": "the path of a file",
		"sqlite://" + outside + "/a.db": "outside the file roots", "sqlite:../a.db": "outside the file roots", "sqlite:link/a.db": "outside the file roots",
		"sqlite:%2e%2e/a.db": "outside the file roots", "file:a.db?vfs=memdb": "takes no options",
		"postgres://u:hunter2@" + server + "x/db": "expected scheme://", "postgres://u:hunter2@" + server + "/db?sslmode=maybe": "sslmode",
		"postgres://u:hunter2@" + server + "/db?passfile=a": "is not supported", "mysql://u:hunter2@" + server + "/db?allowAllFiles=true": "is not supported",
	} {
		refuses("POST", "/rules", ruleOf("SELECT * FROM demo", fmt.Sprintf(`{"sql": {"url": %q, "table": "t"}}`, url)), want)
	}
	for properties, want := range map[string]string{
		`"table": ""`: "table is required", `"table": "a.b.c"`: "schema.name", `"table": "t", "rowkindField": "k"`: "keyField is required",
		`"table": "t", "format": "delimited"`: "format", `"table": "t", "compression": "gzip"`: "compression",
	} {
		refuses("POST", "/rules", ruleOf("SELECT * FROM demo", `{"sql": {"url": "a.db", `+properties+`}}`), want)
	}
	for settings, want := range map[string]string{
		`"interval": 1`: "at least 10 ms", `"internalSqlQueryCfg": {"tabel": "t"}`: "table", `"internalSqlQueryCfg": {"indexFields": [{}]}`: "needs an indexField",
		`"templateSqlQueryCfg": {"templateSql": "select 1; select 2"}`:      "one statement",
		`"templateSqlQueryCfg": {"templateSql": "select '%{{.a}}%'"}`:       "bound as parameters",
		`"templateSqlQueryCfg": {"templateSql": "select {{.a | printf }}"}`: "bound as parameters",
	} {
		refuses("PUT", "/metadata/sources/sql/confKeys/k", `{"url": "a.db", `+settings+`}`, want)
	}
}
