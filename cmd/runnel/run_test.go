package main

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/compress"
	"runnel/internal/finite"
	"runnel/internal/testkit"
)

// folder is where a test runs the command "run", with a temporary folder of its own.
type folder struct {
	t        *testing.T
	dir, tmp string
}

// newFolder takes files as pairs of name and content.
func newFolder(t *testing.T, files ...string) *folder {
	f := &folder{t, t.TempDir(), t.TempDir()}
	for i := 0; i < len(files); i += 2 {
		f.write(files[i], files[i+1])
	}
	return f
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f *folder) write(name, content string) {
	require.NoError(f.t, os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
	require.NoError(f.t, os.WriteFile(f.path(name), []byte(content), 0o600))
}

func (f *folder) read(name string) string {
	f.t.Helper()
	content, err := os.ReadFile(f.path(name))
	require.NoError(f.t, err)
	return string(content)
}

func (f *folder) database(name, statements string) *sql.DB {
	db := openSQL(f.t, "sqlite3", "file:"+f.path(name))
	_, err := db.ExecContext(f.t.Context(), statements)
	require.NoError(f.t, err)
	return db
}

func (f *folder) query(db *sql.DB, query string) (result string) {
	require.NoError(f.t, db.QueryRowContext(f.t.Context(), query).Scan(&result))
	return result
}

func (f *folder) start(args ...string) (*exec.Cmd, *screen) {
	return f.command(program(f.t), append([]string{"run"}, args...)...)
}

func (f *folder) command(name string, args ...string) (*exec.Cmd, *screen) {
	cmd, out := exec.CommandContext(f.t.Context(), name, args...), new(screen)
	cmd.Dir, cmd.Stdout, cmd.Stderr = f.dir, out, out
	cmd.Env = append(os.Environ(), "TMPDIR="+f.tmp, "FROM_SHELL=shell", "GORACE=atexit_sleep_ms=0")
	require.NoError(f.t, cmd.Start())
	return cmd, out
}

// await checks the exit code, that the output has a text, and that nothing temporary is left. It returns the output.
func (f *folder) await(cmd *exec.Cmd, out *screen, code int, want string) string {
	f.t.Helper()
	_ = cmd.Wait() // the code says more
	assert.Equal(f.t, code, cmd.ProcessState.ExitCode(), "%v\n%s", cmd.Args, out)
	assert.Contains(f.t, out.String(), want, cmd.Args)
	left, _ := os.ReadDir(f.tmp)
	assert.Empty(f.t, left)
	return out.String()
}

func (f *folder) run(code int, want string, args ...string) string {
	f.t.Helper()
	cmd, out := f.start(args...)
	return f.await(cmd, out, code, want)
}

// chainOf returns a graph in YAML of nodes in a row, each given as its name, its nodeType and its props.
func chainOf(nodes ...string) string {
	var written, edges []string
	for i, node := range nodes {
		words, kind := strings.SplitN(node, " ", 3), "sink"
		if i < len(nodes)-1 {
			kind, edges = map[bool]string{true: "source", false: "operator"}[i == 0], append(edges, words[0]+": ["+strings.Fields(nodes[i+1])[0]+"]")
		}
		written = append(written, fmt.Sprintf("%s: {type: %s, nodeType: %s, props: %s}", words[0], kind, words[1], words[2]))
	}
	return fmt.Sprintf("graph: {nodes: {%s}, topo: {edges: {%s}}}", strings.Join(written, ", "), strings.Join(edges, ", "))
}

const (
	threeRows = `in rows {rows: [{n: 1}, {n: 2}, {n: 3}]}`
	toOut     = `out file {path: out}`
)

func TestRunTakesParametersInEachSpelling(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "my flow.yaml", "params: {least: 1, tag: x, times: 1}\n"+chainOf(
		`in rows {rows: [{n: 1}, {n: 2}, {n: 3}], repeat: "${times}"}`, `keep filter {expr: "n > ${least}"}`,
		`tag function {expr: "'${tag} ${FROM_SHELL}' AS tag"}`, toOut))
	f.run(0, "keep  3   2    0\n", "my flow.yaml")
	assert.Equal(t, `{"n":2,"tag":"x shell"}`+"\n"+`{"n":3,"tag":"x shell"}`+"\n", f.read("out"))
	for _, args := range [][]string{
		{"my flow.yaml", "--param", "least=2", "-p", "tag=it's"},
		{"/file:my flow.yaml", "/param:least=2", "/param:tag=it's", "/level:Basic", "/norep"},
		{"-file=" + f.path("my flow.yaml"), "-param:least=2", "-param=tag=it's", "-level=Minimal"},
		{"-file", "my flow.yaml", "-param", "least=2", "-param:tag=it's", "-level:Rowset"},
	} {
		require.NoError(t, os.Remove(f.path("out")))
		f.run(0, "my flow: done", args...)
		assert.Equal(t, `{"n":3,"tag":"it's shell"}`+"\n", f.read("out"))
	}
	f.run(0, "in    6   6", "my flow.yaml", "-p", "times=2")
	assert.Empty(t, f.run(0, "", "my flow.yaml", "-p", "least=9", "--level", "error"))
	assert.Empty(t, f.read("out"), "the rows of the run before are gone")
	names, _ := filepath.Glob(f.path("*"))
	assert.Len(t, names, 2, "nothing is rolled")

	f.run(1, `there is no parameter "lest"; did you mean "least"?`, "my flow.yaml", "-p", "lest=2")
	f.run(0, "keep  3   1", "my flow.yaml", "-p", "least=+02")
	f.run(1, `the parameter least: expected a number, as its default is, not "1,5"`, "my flow.yaml", "-p", "least=1,5")
	f.run(2, "Kettle's option rep is not supported", "-file=x.ktr", "-rep=main")
	f.run(2, "NAME=VALUE", "my flow.yaml", "-p", "least")
	f.run(2, "--level", "my flow.yaml", "--level", "loud")
	f.run(2, "--memory", "my flow.yaml", "--memory", "12")
	f.run(2, "expected: runnel run FILE")
	f.run(0, "--retry-for", "--help")
}

func TestDefaultsCanUseEachOther(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "flow.yaml", `params: {a: "${b}a", b: "${c}b", c: "${d}c", d: "${e}d", e: e}`+"\n"+chainOf(`in rows {rows: [{all: "${a}"}]}`, toOut))
	f.run(0, "done", "flow.yaml", "-p", "e=${a}")
	assert.JSONEq(t, `{"all":"${a}dcba"}`, f.read("out"))
}

func TestACSVFileGetsTheColumnsOfAllRows(t *testing.T) {
	t.Parallel()
	const rows, joined = `in rows {rows: [{b: "x;\r\n\"y"}, {a: "=1"}, {b: 2, c: 3}]}`, ";\"x;\r\n\"\"y\";\n'=1;;\n;2;3\n"
	for more, want := range map[string]string{
		"":                  "a;b;c\n" + joined,
		"ifExists: replace": "a;b;c\n" + joined,
		"ifExists: append":  "a;b;c\n;old;\n" + joined,
		"compression: gzip": "a;b;c\n" + joined,
	} {
		f := newFolder(t, "out/o.csv", "b\r\nold\r\n", "flow.yaml", chainOf(rows, `out file {path: out/o.csv, fileType: csv, hasHeader: true, delimiter: ";", `+more+`}`))
		f.run(0, "done", "flow.yaml")
		content := f.read("out/o.csv")
		unpacked, err := compress.NewReader(compress.MethodOf([]byte(content[:2])), strings.NewReader(content))
		require.NoError(t, err)
		got, err := io.ReadAll(unpacked)
		require.NoError(t, err)
		assert.Equal(t, want, string(got), more)
		left, _ := os.ReadDir(f.path("out"))
		assert.Len(t, left, 1+strings.Count(more, "replace"), more)
	}
	f := newFolder(t, "flow.yaml", chainOf(threeRows, `none filter {expr: "n > 3"}`, `out file {path: out, fileType: csv, hasHeader: true, fields: [n, m]}`))
	f.run(0, "done", "flow.yaml")
	assert.Equal(t, "n,m\n", f.read("out"))

	f.write("flow.yaml", chainOf(threeRows, `keep filter {expr: "n = 1 OR n > 'x'", errorTo: bad}`, `out file {path: o.csv, fileType: csv, hasHeader: true}`))
	f.write("flow.yaml", strings.Replace(f.read("flow.yaml"), "nodes: {", "nodes: {bad: {type: sink, nodeType: file, props: {path: o_rejected_rows.csv}}, ", 1))
	f.run(0, "done", "flow.yaml")
	assert.Equal(t, "n\n1\n", f.read("o.csv"))
	assert.FileExists(t, f.path("o_rejected_rows.csv"), "its name is as long as a rolled file's")
}

func TestRunTakesSQLWithItsDefinitions(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "in/a.csv", "k,n\nx,\ny,2\n", "in/b.csv", "k,n\nx,3", "names.csv", "k,name\nx,ex\ny,why\n", "all.yaml", `
streams:
  - CREATE STREAM s () WITH (TYPE="file", DATASOURCE="${folder}", CONF_KEY="headed")
  - CREATE TABLE names () WITH (TYPE="file", DATASOURCE="names.csv", CONF_KEY="headed")
confKeys: {file: {headed: {hasHeader: true}}}
rules:
  named:
    params: {folder: in}
    sql: SELECT names.name, s.n FROM s INNER JOIN names ON s.k = names.k
    actions: [{file: {path: sub/named.csv, fileType: csv, hasHeader: true}}]
  shown: {triggered: false, sql: 'SELECT k FROM s WHERE n = ${n}', actions: [{log: {sendSingle: true}}]}`)
	assert.Contains(t, f.run(0, "named/sink_file_0", "all.yaml", "-p", "n=2"), `{"k":"y"}`+"\n")
	assert.Equal(t, "n,name\n,ex\n2,why\n3,ex\n", f.read("sub/named.csv"))
	f.run(1, "${n} is not set", "all.yaml")
}

func TestRunTellsOfAColumnThatNoRowHas(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "in.csv", "Amount,note\n5,\n", "flow.yaml", chainOf(`in file {datasource: in.csv}`, `keep filter {expr: "amount > 1 OR note = 'a'"}`, toOut))
	assert.Equal(t, `no row of in has the column "amount"`+"\n", f.run(0, "", "flow.yaml", "--level", "error"))
}

func TestRunRefusesWhatCannotWorkBeforeAnythingRuns(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "good.yaml", chainOf(threeRows, toOut), "in.csv", "n\n1\n")
	for _, c := range []struct{ file, want string }{
		{chainOf(`in mqtt {datasource: a}`, toOut), "node in: this mqtt source never ends"},
		{chainOf(threeRows, `out file {path: /dev/stdout}`), "is no plain file"},
		{chainOf(threeRows, `out memory {topic: a}`), "would end with the run"},
		{chainOf(`in file {datasource: in.csv, follow: true}`, toOut), "never ends"},
		{chainOf(`in file {datasource: in.csv, actionAfterRead: 1}`, toOut), "would lose the rows"},
		{chainOf(`in file {datasource: "*.csv"}`, `out file {path: ./in.csv}`), "in.csv is both read and written"},
		{chainOf(threeRows, `f filter {expr: "n >"}`, `out file {}`), "\nbad.yaml:1: rule bad: node out: path is required"},
		{"params: {day: null}\n" + chainOf(threeRows, toOut), "the parameter day needs a value"},
		{"graph:\n  nodes: [\n", "bad.yaml:2"},
		{"streams: []", "no rule, flow or job"},
		{"steps: {again: {file: job.yaml}}", "job.yaml would run itself"},
		{"steps: {a: {file: none.yaml}}", "step a: open none.yaml"},
		{"steps:\n  a:\n    file:\n", "step a: file is empty"},
		{"steps: {a: {job: {start: b, steps: {b: {}, c: {}}}}}", "step c: no edge leads to it"},
		{"params: {a: '${b}', b: '${a}'}\n" + chainOf(threeRows, toOut), "goes round in a circle"},
		{"steps: {a: {fiel: good.yaml}}", `did you mean "file"?`},
		{"steps: {a: {file: good.yaml, params: {x: 1}}}", `step a: there is no parameter "x"`},
		{"steps: {a: {onSuccess: [bb]}, b: {}}", `an edge leads to "bb", which is no step`},
		{"steps: {a: {}, b: {}}", "name the step that runs first"},
		{"{start: a, steps: {a: {}, b: {}}}", "step b: no edge leads to it"},
		{"{start: a, steps: {a: {always: [a]}}}", "a loop that runs nothing"},
	} {
		f.write("bad.yaml", c.file)
		f.write("job.yaml", "steps: {first: {file: good.yaml, onSuccess: [second]}, second: {file: bad.yaml}}")
		f.run(1, c.want, "job.yaml")
		assert.NoFileExists(t, f.path("out"))
	}
	f.run(0, "good.yaml can be run", "good.yaml", "--dry-run")
	f.run(1, `{"status":"refused","error":"open none.yaml`, "none.yaml", "--json")
	assert.NoFileExists(t, f.path("out"))
}

func TestARunFailsAtItsFirstLostRow(t *testing.T) {
	t.Parallel()
	before := strings.Join(testkit.Numbered(0, 20_000), "\n") + "\n"
	f := newFolder(t, "in.jsonl", before+`{"n":"x"}`+"\n"+before+`{"n":"y"}`, "torn.jsonl", "{\"n\":1}\n{\"n\":\n{\"n\":3}\n")
	const read = `in file {datasource: in.jsonl}`
	f.write("flow.yaml", chainOf(read, `keep filter {expr: "n >= 0"}`, toOut))
	f.run(1, `runnel: keep failed at row 20001 of in, {"n":"x"}: n >= 0: cannot compare`, "flow.yaml")
	assert.Equal(t, before, f.read("out"), "it has just the rows before")

	for flow, want := range map[string]string{
		chainOf(read, `keep filter {expr: "n >= 0"}`, `sum aggfunc {expr: "count(*) AS c"}`, `out file {path: total}`): "keep failed at row 20001",
		chainOf(`in file {datasource: torn.jsonl}`, toOut):                                                             "in failed at row 2 of in: " + f.path("torn.jsonl:2"),
		chainOf(threeRows, `sort orderby {sorts: [{field: n}]}`, `f filter {expr: "n > 'a'"}`, toOut):                  "f failed at its row 1",
		chainOf(threeRows, `out file {path: out, dataField: m}`):                                                       `out failed at row 1 of in, {"n":1}`,
		chainOf(`in rows {rows: [{a: 1}, {a: 2, b: 3}]}`, `out file {path: wide.csv, fileType: csv}`):                  "wide.csv has only the last rows",
	} {
		f.write("flow.yaml", flow)
		f.run(1, want, "flow.yaml")
	}
	assert.NoFileExists(t, f.path("total"), "a count of some rows would pass for that of all")

	f.write("flow.yaml", chainOf(read, `keep filter {expr: "n < 0", errorTo: out}`, toOut))
	var result struct {
		Status string
		Steps  []struct{ Nodes []finite.Count }
	}
	require.NoError(t, json.Unmarshal([]byte(f.run(0, "", "flow.yaml", "--json")), &result))
	assert.Equal(t, "done", result.Status)
	assert.Equal(t, finite.Count{Name: "out", Kind: "sink", In: 2, Out: 2}, result.Steps[0].Nodes[2])
	assert.EqualValues(t, 2, result.Steps[0].Nodes[1].Errors)
}

func TestARunFailsIfRowsCannotBeReadOrDelivered(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "plain", "")
	f.database("a.db", "CREATE TABLE t (n integer CHECK (n <> 2))")
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer down.Close()
	for flow, want := range map[string]string{
		chainOf(`in file {datasource: none.csv}`, toOut):                                   "runnel: in: there is no file",
		chainOf(`in sql {url: "sqlite:a.db", datasource: none}`, toOut):                    "in: there is no table none",
		chainOf(threeRows, `out file {path: plain/out}`):                                   "not a directory",
		chainOf(threeRows, `out sql {url: "sqlite:a.db", table: none}`):                    "none",
		chainOf(threeRows, `out sql {url: "sqlite:a.db", table: t}`):                       `runnel: out failed at the row {"n":2}: `,
		chainOf(threeRows, `out rest {url: "`+down.URL+`", method: post}`):                 "503",
		chainOf(threeRows, `out rest {url: "`+down.URL+`", method: post, batchSize: 100}`): "503",
	} {
		f.write("flow.yaml", flow)
		f.run(1, want, "flow.yaml", "--retry-for", "50ms", "--level", "error")
	}
}

func TestTheLastBatchIsRetriedLikeAnyOther(t *testing.T) {
	t.Parallel()
	for _, batching := range []string{"batchSize: 100", "batchSize: 100, lingerInterval: 1h"} {
		var attempts atomic.Int64
		got := new(screen)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if attempts.Add(1) <= 2 {
				w.WriteHeader(http.StatusServiceUnavailable)
			} else {
				_, _ = io.Copy(got, r.Body)
			}
		}))
		t.Cleanup(server.Close)
		f := newFolder(t, "flow.yaml", chainOf(threeRows, `out rest {url: "`+server.URL+`", method: post, `+batching+`}`))
		f.run(0, "flow: done", "flow.yaml", "--retry-for", "1m")
		assert.Equal(t, `[{"n":1},{"n":2},{"n":3}]`, got.String())
	}
}

func TestAJobFollowsItsEdges(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "jobs/note.yaml", "params: {what: null, by: nobody}\n"+
		chainOf(`in rows {rows: [{note: "${what} ${by}"}]}`, `out file {path: "notes-${what}", ifExists: append, dataTemplate: "{{.note}}"}`),
		"jobs/job.yaml", `
params: {by: ann}
steps:
  fail:
    rule: {`+chainOf(`in file {datasource: "${by}.csv"}`, toOut)+`}
    onSuccess: [never]
    onFailure: [mend]
    always: [last]
  never: {file: note.yaml, params: {what: never}}
  mend: {file: note.yaml, params: {what: mend}, onSuccess: [both], onFailure: [never]}
  both:
    job:
      steps:
        fork: {parallel: true, always: [a, b]}
        a: {file: note.yaml, params: {what: a, by: "${by}'s twin"}}
        b: {file: note.yaml, params: {what: b}}
    onSuccess: [last]
  last: {file: note.yaml, params: {what: last}}`)
	var result struct {
		Status string
		Steps  []struct{ Step, Status string }
	}
	require.NoError(t, json.Unmarshal([]byte(f.run(0, "bo.csv", "jobs/job.yaml", "--json", "-p", "by=bo")), &result))
	assert.Regexp(t, `^\[{fail failed} {mend done} ({both/[ab] done} ){2}{last done} {last done}\]$`, fmt.Sprint(result.Steps))
	assert.Equal(t, "mend bo\na bo's twin\nb bo\nlast bo\nlast bo\n", f.read("notes-mend")+f.read("notes-a")+f.read("notes-b")+f.read("notes-last"))
	assert.NoFileExists(t, f.path("notes-never"))

	require.NoError(t, os.Remove(f.path("notes-a")))
	f.write("jobs/fork.yaml", `steps: {fork: {parallel: true, always: [bad, a]}, a: {file: note.yaml, params: {what: a}},
  bad: {rule: {`+chainOf(`in file {datasource: none.csv}`, toOut)+`}}}`)
	f.run(1, "runnel: step bad: in: there is no file", "jobs/fork.yaml")
	assert.Equal(t, "a nobody\n", f.read("notes-a"))

	for _, edges := range []string{`first: {onSuccess: [bad, a]}, bad: {`, `bad: {always: [a], `} {
		f.write("jobs/on.yaml", `steps: {a: {file: note.yaml, params: {what: a}}, `+edges+`rule: {`+chainOf(`in file {datasource: none.csv}`, toOut)+`}}}`)
		assert.Contains(t, f.run(1, "runnel: step bad: in: there is no file", "jobs/on.yaml"), "a: done")
	}
}

func TestParallelStepsTakeTurnsAtAFile(t *testing.T) {
	t.Parallel()
	rows := strings.Join(testkit.Numbered(0, 30_000), "\n") + "\n"
	f := newFolder(t, "in.jsonl", rows, "add.yaml", chainOf(`in file {datasource: in.jsonl}`, `out file {path: out, ifExists: append}`),
		"job.yaml", "steps: {fork: {parallel: true, always: [a, b]}, a: {file: add.yaml}, b: {file: add.yaml}}")
	f.run(0, "b: done", "job.yaml")
	assert.Equal(t, []string{"", "", ""}, strings.Split(f.read("out"), rows))
}

func TestAKettleJobFollowsItsHops(t *testing.T) {
	t.Parallel()
	f := examplesCopy(t)
	load := func(name, parameters string) string {
		return `<entry><name>` + name + `</name><type>TRANS</type><filename>${Internal.Job.Filename.Directory}/../orders.ktr</filename><parameters>` + parameters + `</parameters></entry>`
	}
	f.write("jobs/load.kjb", `<job><name>load</name>
		<parameters><parameter><name>SPARE</name><default_value>none.db</default_value></parameter></parameters>
		<entries><entry><name>start</name><type>SPECIAL</type><start>Y</start></entry>`+load("usual", "")+
		load("spare", `<parameter><name>DATABASE</name><value>${SPARE}</value></parameter>`)+`<entry><name>end</name><type>SUCCESS</type></entry></entries>
		<hops><hop><from>start</from><to>usual</to><unconditional>Y</unconditional></hop>
		<hop><from>usual</from><to>end</to><evaluation>Y</evaluation></hop><hop><from>usual</from><to>spare</to><evaluation>N</evaluation></hop>
		<hop><from>spare</from><to>end</to><evaluation>Y</evaluation></hop></hops></job>`)
	f.run(1, "runnel: step spare: ", "jobs/load.kjb", "--retry-for", "50ms")
	db := f.database("spare.db", f.read("orders-tables.sql"))
	assert.Regexp(t, `(?s)usual: failed.*spare: done`, f.run(0, "", "/file:jobs/load.kjb", "-param:SPARE=spare.db", "--retry-for", "1s"))
	assert.Equal(t, "3", f.query(db, "SELECT count(*) FROM clean_orders"))
}

func TestCtrlCEndsARunCleanly(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "job.yaml", `steps: {long: {always: [next], rule: {`+
		chainOf(`in file {datasource: in.jsonl, sendInterval: 10}`, `out file {path: out, fileType: json}`)+`}},
  next: {rule: {`+chainOf(threeRows, `out file {path: next}`)+`}}}`, "in.jsonl", strings.Repeat(`{"n":1}`+"\n", 100_000))
	for _, ending := range slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP}, func(s os.Signal) bool { return s == syscall.SIGHUP && signal.Ignored(s) }) {
		cmd, out := f.start("job.yaml", "--level", "rowlevel")
		testkit.Eventually(t, func(c *assert.CollectT) { assert.Regexp(c, `long: out: in [1-9]`, out.String()) })
		require.NoError(t, cmd.Process.Signal(ending))
		f.await(cmd, out, 130, "long: interrupted")
		var rows []struct{ N int }
		require.NoError(t, json.Unmarshal([]byte(f.read("out")), &rows))
		assert.NotEmpty(t, rows)
		assert.NoFileExists(t, f.path("next"))
	}
}
