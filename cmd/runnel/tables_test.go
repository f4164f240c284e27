package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/props"
	"runnel/internal/testkit"
)

func (s *site) createTable(statement string) {
	s.t.Helper()
	s.must("POST", "/tables", `{"sql": `+string(props.JSON(statement))+`}`)
}

// join starts a rule that writes the name of each row of the stream in1 to the file of the rule's name.
func (s *site) join(id, table string) {
	s.t.Helper()
	s.must("POST", "/rules", fmt.Sprintf(`{"id": %q, "sql": "SELECT n, name FROM in1 LEFT JOIN %s AS d ON in1.n = d.id",
		"actions": [{"file": {"path": %[1]q, "interval": 10}}]}`, id, table))
}

const kilnRow, ovenRow, namelessRow = `{"n":1,"name":"kiln"}`, `{"n":2,"name":"oven"}`, `{"n":2}`

func TestAFileTableIsAwaitedAndReloaded(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	save := func(text string) {
		s.appendTo("new", text)
		require.NoError(t, os.Rename(filepath.Join(s.files, "new"), filepath.Join(s.files, "devices.csv")))
	}
	s.createStream(contractStream)
	s.must("PUT", "/metadata/sources/file/confKeys/k", `{"interval": 10, "settleTime": 10}`)
	s.createTable(`CREATE TABLE devices () WITH (DATASOURCE="devices.csv", CONF_KEY="k")`)
	s.join("r", "devices")
	s.publishNumbered(1, 3)
	s.awaitProblem("r", "table devices: there is no file")
	save("id;name\r\n1;kiln\r\n")
	s.awaitLines("r", kilnRow, namelessRow)

	save("id;name\r\n2;oven\r\n")
	testkit.Eventually(t, func(c *assert.CollectT) {
		s.publishNumbered(2, 3)
		assert.Contains(c, s.lines("r"), ovenRow)
	})
	require.NoError(t, os.Remove(filepath.Join(s.files, "devices.csv")))
	s.awaitProblem("r", "table devices: there is no file")
	s.publishTo("in1", `{"n":1}`, `{"n":2}`)
	testkit.Eventually(t, func(c *assert.CollectT) {
		rows := s.lines("r")
		assert.Equal(c, []string{`{"n":1}`, ovenRow}, rows[len(rows)-2:])
	})
}

func TestTablesAreExportedAndImported(t *testing.T) {
	t.Parallel()
	from, to := newSite(t), newSite(t)
	from.createStream(contractStream)
	from.createTable(`CREATE TABLE devices (id BIGINT, name STRING) WITH (DATASOURCE="lookup.json", FORMAT="JSON", TYPE="file");`)
	from.createTable(`CREATE TABLE latest () WITH (DATASOURCE="latest", TYPE="memory", KIND="lookup", KEY="id")`)
	from.join("r", "devices")
	status, reply := from.call("DELETE", "/tables/devices", "")
	assert.Equal(t, 400, status, reply)

	to.appendTo("lookup.json", `[{"id": 1, "name": "kiln"}]`)
	to.must("POST", "/data/import", `{"content": `+string(props.JSON(from.must("GET", "/data/export", "")))+`}`)
	assert.JSONEq(t, `["devices", "latest"]`, to.must("GET", "/tables", ""))
	assert.JSONEq(t, `["latest"]`, to.must("GET", "/tables?kind=lookup", ""))
	to.publishNumbered(1, 3)
	to.awaitLines("r", kilnRow, namelessRow)
}

func sqlJoins(s *sqlSite) {
	s.exec("CREATE TABLE t (id integer, name text)", "INSERT INTO t VALUES (1, 'kiln')", "CREATE TABLE readings (id integer, name text)")
	s.createStream(contractStream)
	for _, table := range [][3]string{
		{"scanned", "scan", `"interval": 0`},
		{"asked", "lookup", `"internalSqlQueryCfg": {"table": "readings"}`},
		{"cached", "lookup", `"lookup": {"cache": true}`},
		{"missed", "lookup", `"lookup": {"cache": true, "cacheMissingKey": true}`},
	} {
		s.must("PUT", "/metadata/sources/sql/confKeys/"+table[0], fmt.Sprintf(`{"url": %q, %s}`, s.dsn, table[2]))
		s.createTable(fmt.Sprintf(`CREATE TABLE %s () WITH (TYPE="sql", DATASOURCE="t", CONF_KEY=%[1]q, KIND=%q)`, table[0], table[1]))
		s.join(table[0], table[0])
	}
	s.publishNumbered(1, 3)
	for _, id := range []string{"scanned", "asked", "cached", "missed"} {
		s.awaitLines(id, kilnRow, namelessRow)
	}
	s.exec("UPDATE t SET name = 'new'", "INSERT INTO t VALUES (2, 'oven')")
	s.publishNumbered(1, 3)
	s.awaitLines("scanned", kilnRow, namelessRow, kilnRow, namelessRow)
	s.awaitLines("asked", kilnRow, namelessRow, `{"n":1,"name":"new"}`, ovenRow)
	s.awaitLines("cached", kilnRow, namelessRow, kilnRow, ovenRow)
	s.awaitLines("missed", kilnRow, namelessRow, kilnRow, namelessRow)

	s.createTable(`CREATE TABLE late () WITH (TYPE="sql", DATASOURCE="late", CONF_KEY="cached", KIND="lookup")`)
	s.join("late", "late")
	s.awaitProblem("late", "there is no table late")
	s.exec("CREATE TABLE late (name text)")
	s.awaitProblem("late", `there is no column "id"`)
	s.exec("ALTER TABLE late ADD COLUMN id integer")
	s.awaitConnected("late")
}

func TestALookupWaitsForItsDatabase(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	db, link := postgresTable(s, `"lookup": {"cache": false}`)
	defer s.stop() // before its database
	_, err := db.ExecContext(t.Context(), "ALTER TABLE t ADD COLUMN name text; INSERT INTO t (id, name) VALUES (1, 'kiln'), (2, 'oven')")
	require.NoError(t, err)
	s.createStream(contractStream)
	s.must("PUT", "/metadata/sources/sql/confKeys/k", link.properties)
	s.createTable(`CREATE TABLE devices () WITH (TYPE="sql", DATASOURCE="t", CONF_KEY="k", KIND="lookup")`)
	s.join("r", "devices")
	s.publishNumbered(1, 2)
	s.awaitLines("r", kilnRow)

	link.cut()
	s.publishNumbered(2, 3)
	const once = `^table devices: failed to connect[^\n;]*refused$`
	s.awaitProblem("r", once)
	link.checkSecretIsHidden(s, described{}, "/tables/devices", "/metadata/sources/yaml/sql")
	s.stop()
	s.start()
	s.awaitProblem("r", once)
	link.mend()
	s.awaitLines("r", kilnRow, ovenRow)
	s.awaitTrouble(false)
}
