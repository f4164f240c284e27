package main

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
)

func sqlTruncates(s *sqlSite) {
	s.exec("CREATE TABLE t (n int)", "INSERT INTO t VALUES (7)", "CREATE TABLE late (n int)", "INSERT INTO late VALUES (7)")
	s.write("t", `"table": "t", "truncate": true`)
	s.awaitRows("SELECT count(*) FROM t", "0")
	s.publishTo("t", `{"n": 1}`)
	s.awaitRows("SELECT n FROM t", "1")
	s.must("POST", "/rules/t/restart", "")
	s.must("PUT", "/rules/t", fmt.Sprintf(`{"id": "t", "sql": "SELECT n FROM t", "actions": [%s]}`, s.action(`"table": "t", "truncate": true, "batchSize": 9`)))

	// A table that cannot be written yet is left as it is, and its rows wait.
	s.write("late", `"table": "late", "truncate": true, "fields": ["m"]`)
	s.awaitProblem("late", "has yet to be emptied")
	s.publishTo("late", `{"m": 1}`)
	s.stop()
	s.start()
	s.publishTo("t", `{"n": 2}`)
	s.awaitRows("SELECT n FROM t ORDER BY n", "1", "2")
	s.awaitRows("SELECT n FROM late", "7")
	s.exec("ALTER TABLE late ADD m int")
	s.awaitRows("SELECT n, m FROM late", "|1")
}

func TestAKillDoesNotEmptyATableAgain(t *testing.T) {
	skipIfShort(t)
	daemon := startCapped(t)
	s := startSQLServer(t, onSQLite).newSite(t, daemon.site)
	s.exec("CREATE TABLE t (n int PRIMARY KEY)", "INSERT INTO t VALUES (7)", "CREATE TABLE feed (n int)", "INSERT INTO feed VALUES (1)")
	s.define("feed", `"interval": 20, "internalSqlQueryCfg": {"table": "feed", "indexField": "n"}`)
	s.must("POST", "/rules", `{"id": "t", "sql": "SELECT n FROM feed", "actions": [`+s.action(`"table": "t", "keyField": "n", "truncate": true`)+`]}`)
	s.awaitRows("SELECT n FROM t", "1")
	s.exec("INSERT INTO t VALUES (8)") // no replay would bring this one back
	daemon.server.Stop(os.Kill)
	daemon.server.Start()
	s.exec("INSERT INTO feed VALUES (2)")
	s.awaitRows("SELECT n FROM t ORDER BY n", "1", "2", "8")
}

func sqlTablePerRow(s *sqlSite) {
	s.exec("CREATE TABLE a (id int PRIMARY KEY, n int)", `CREATE TABLE "b. ""c" (n int, id int PRIMARY KEY, place text)`, "CREATE TABLE keyless (n int)")
	s.write("t", `"tableField": "place", "keyField": "id"`)
	s.publishTo("t", `[{"place": "a", "id": 1, "n": 1}, {"place": "b. \"c", "id": 1, "n": 2}, {"place": "a", "id": 1, "n": 3},
		{"id": 2}, {"place": 5, "id": 2}, {"place": "keyless", "id": 2}, {"place": "a\u0000", "id": 2}, {"place": "🙂", "id": 2},
		{"place": "pg_class", "id": 2}, {"place": "sqlite_master", "id": 2}, {"place": "a", "id": 4, "n": 4},
		{"place": "`+s.pick("main", "public", s.name)+`.a", "id": 2}]`)
	s.awaitRefused("t", 8, `there is no table \w+\.a`)
	s.awaitRows("SELECT id, n FROM a ORDER BY id", "1|3", "4|4")
	s.awaitRows(`SELECT n, place FROM "b. ""c"`, `2|b. "c`)
}

func TestSQLTableSettingsAreChecked(t *testing.T) {
	t.Parallel()
	for properties, want := range map[string]string{
		"tableField: a, truncate: true": "tableField cannot go with table or truncate",
		"table: a, tableSchema: b":      "tableSchema is for tableField",
		"truncate: true":                "table is required",
	} {
		newFolder(t, "t.yaml", chainOf(threeRows, "out sql {url: a.db, "+properties+"}")).run(1, want, "t.yaml")
	}
}

func TestSQLRowsDoNotLingerOnceTheInputHasEnded(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "t.yaml", chainOf(threeRows, "out sql {url: a.db, table: t, lingerInterval: 1h}"))
	db := f.database("a.db", "CREATE TABLE t (n)")
	f.run(0, "done", "t.yaml")
	assert.Equal(t, "1,2,3", f.query(db, "SELECT group_concat(n) FROM t"))
}
