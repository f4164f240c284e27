package main

import (
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func tableOutput(table string, settings ...string) string {
	return kettleStep("out", "TableOutput", "connection=db|table="+table, tags(settings...))
}

func TestKettleOnPostgres(t *testing.T) {
	t.Setenv("TZ", "Europe/Oslo")
	server := startSQLServer(t, onPostgres)
	_, err := server.admin.ExecContext(t.Context(), `CREATE ROLE etl LOGIN SUPERUSER PASSWORD 'password'; CREATE SCHEMA dw;
		CREATE TABLE a (id int PRIMARY KEY, whole numeric(10), part numeric(8, 2), s text, b boolean, day date, wall timestamp, at timestamptz);
		CREATE TABLE dw.a (LIKE a INCLUDING ALL); INSERT INTO dw.a VALUES (1), (9);
		INSERT INTO a VALUES (1, 42, 19.5, 'é', true, '2024-03-01', '2024-07-01 10:00:00.25', '2024-10-27 00:30Z'); INSERT INTO a VALUES (2), (3)`)
	require.NoError(t, err)
	host, port, _ := net.SplitHostPort(server.Address)
	connection := each("connection", "name=db|type=POSTGRESQL|database=postgres|username=etl|password=Encrypted 2be98afc86aa7f2e4bb18bd63c99dbdde|server="+host+"|port=${PORT}")
	read := func(query string) string {
		return connection + kettleStep("in", "TableInput", "connection=db|limit=2|sql="+query)
	}
	f := newFolder(t,
		"copy.ktr", ktr("in>out>text", read("SELECT * FROM a ORDER BY id"), tableOutput("A", "schema=dw|truncate=Y"), textOutput("text")),
		"again.ktr", ktr("in>out", read("SELECT id FROM a ORDER BY id"), tableOutput("dw.a")),
		"twice.ktr", ktr("in>text", read("SELECT a.id, b.id FROM a JOIN a b ON b.id = a.id + 1 ORDER BY 1"), textOutput("text")))

	f.run(0, "done", "copy.ktr", "-param:PORT="+port)
	assert.Equal(t, "id;whole;part;s;b;day;wall;at\n1;42;19.5;é;Y;2024/03/01 00:00:00.000;2024/07/01 10:00:00.250000000;2024/10/27 02:30:00.000000000\n2;;;;;;;\n", f.read("text"))
	assert.Equal(t, "2 2", f.query(server.admin, "SELECT (SELECT count(*) FROM dw.a) || ' ' || count(*) FROM (TABLE a INTERSECT TABLE dw.a) same"))
	f.run(1, `out failed at the row {"id":1}: ERROR: duplicate key`, "again.ktr", "-param:PORT="+port)
	f.run(0, "done", "twice.ktr", "-param:PORT="+port)
	assert.Equal(t, "id;id_1\n1;2\n2;3\n", f.read("text"))
}

var sqliteConnection = each("connection", "name=db|type=SQLITE|database=a.db")

func TestKettleReadsWhatSQLiteHolds(t *testing.T) {
	t.Setenv("TZ", "Europe/Oslo")
	read := func(query string) string {
		return ktr("in>text", sqliteConnection, kettleStep("in", "TableInput", "connection=db|sql="+query), textOutput("text"))
	}
	f := newFolder(t, "t.ktr", read("SELECT *, n + 1 AS N FROM a"), "open.ktr", read("SELECT n FROM a WHERE n = ?"))
	f.database("a.db", `CREATE TABLE a (n INT, b BOOLEAN, d DATE);
		INSERT INTO a VALUES (1, 'Y', 1709287200000), ('', '', ''), (3, 0, '2024-03-01 10:00:00'), (4, 1, '2024-03-01T10:00:00Z')`)
	f.run(0, "done", "t.ktr")
	assert.Equal(t, "n;b;d;N_1\n1;Y;2024/03/01 11:00:00.000;2\n;;;1\n3;N;2024/03/01 10:00:00.000;4\n4;Y;2024/03/01 11:00:00.000;5\n", f.read("text"))
	f.run(1, "a parameter such as ? has no value", "open.ktr", "--retry-for", "1ms")
}

func TestKettleTruncates(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	db := f.database("a.db", "CREATE TABLE t (n); INSERT INTO t VALUES (7)")
	run := func(code int, want, left, hops string, steps string, args ...string) {
		t.Helper()
		f.write("t.ktr", ktr(hops, sqliteConnection, steps))
		f.run(code, want, append(args, "t.ktr")...)
		assert.Equal(t, left, f.query(db, "SELECT json_group_array(n) FROM t"))
	}
	one, out := grid("in", "n Integer", "1"), tableOutput("t", "truncate=Y")
	run(0, "", "[7]", "in>out", one+out, "--dry-run")
	run(1, `there is no column "m"`, "[7]", "in>out", grid("in", "m Integer", "1")+out)
	run(1, `while step "in" reads it`, "[7]", "in>out", kettleStep("in", "TableInput", `connection=db|sql=SELECT n, 1 + n AS n FROM main."T"`)+tableOutput("t", "truncate=Y|specify_fields=Y|fields/field/column_name=n"))
	run(1, `step "out" writes the same table`, "[7]", "in>out>more", one+out+kettleStep("more", "TableOutput", "connection=db|table=t"))
	read := kettleStep("in", "CsvInput", "filename=in.csv|separator=,|header=Y", each("fields/field", "name=n|type=Integer"))
	run(1, "there is no file", "[7]", "in>out", read+out)
	f.write("in.csv", "n\nmany\n")
	run(1, "many", "[7]", "in>out", read+out)
	run(1, "has yet to be emptied: there is no table absent", "[7]", "in>out", grid("in", "n Integer")+tableOutput("absent", "truncate=Y"), "--retry-for", "200ms")
	run(0, "done", "[1]", "in>out", one+out)
	run(0, "done", "[]", "in>out", grid("in", "n Integer")+out)
}

func TestKettleIgnoresErrorsAndChoosesTables(t *testing.T) {
	t.Parallel()
	rows := grid("in", "n Integer, place String", "1;a", "2;b", "1;a", "3;", "4;nowhere", "5;a")
	f := newFolder(t, "t.ktr", ktr("in>out>text", sqliteConnection, rows, textOutput("text"), tableOutput("", "ignore_errors=Y|tablename_in_field=Y|tablename_field=PLACE")),
		"strict.ktr", ktr("in>out", sqliteConnection, grid("in", "n Integer, place String", "8;b", "9;c"), tableOutput("", "tablename_in_field=Y|tablename_field=place|tablename_in_table=Y")))
	db := f.database("a.db", "CREATE TABLE a (n UNIQUE); CREATE TABLE b (n, place)")
	assert.Regexp(t, `(?m)^out +6 +6 +3\b`, f.run(0, "done", "t.ktr"))
	assert.Equal(t, 7, strings.Count(f.read("text"), "\n"), "all rows go on")
	f.run(1, "there is no table c", "strict.ktr")
	assert.Equal(t, "1,5 2:,8:b", f.query(db, "SELECT group_concat(n) || ' ' || (SELECT group_concat(concat(n, ':', place)) FROM b) FROM a"))
}
