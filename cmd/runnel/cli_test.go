package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/cmd/runnel/cli"
	"runnel/internal/config"
	"runnel/internal/testkit"
)

const demoStatement = `CREATE STREAM demo () WITH (DATASOURCE="in")`

// execute runs a command in this process, with both of its outputs on one screen.
func execute(ctx context.Context, out *screen, args ...string) int {
	root := rootCommand()
	root.SetArgs(args)
	root.SetIn(strings.NewReader(""))
	root.SetOut(out)
	root.SetErr(out)
	return cli.Execute(ctx, root)
}

// expect checks a command's exit code, and that its output has a text. It returns the output.
func expect(t *testing.T, code int, want string, args ...string) string {
	t.Helper()
	var out screen
	assert.Equal(t, code, execute(t.Context(), &out, args...), "%v\n%s", args, &out)
	assert.Contains(t, out.String(), want, args)
	return out.String()
}

func (s *site) expect(code int, want string, args ...string) string {
	s.t.Helper()
	return expect(s.t, code, want, append(args, "--url", s.url)...)
}

func fileOf(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

func TestCreateTakesAllOrNothingAndOverwritesOnlyIfTold(t *testing.T) {
	s := newSite(t)
	t.Setenv("LIMIT", "50")
	good := fileOf(t, "hot.sql", demoStatement+";\nSELECT * FROM demo WHERE t > ${LIMIT}")
	bad := fileOf(t, "bad.yaml", "# a slip\nsql: SELECT uper(t) FROM demo\n")
	s.expect(1, `bad.yaml:2: rule bad: line 1, column 8: unknown function "uper"`, "rule", "create", good, bad, "--action", "nop")
	s.expect(0, "rule hot would be created", "rule", "create", good, "--action", "nop", "--dry-run")
	s.expect(0, "[]", "stream", "list", "--json")

	s.expect(0, "stream demo is created\nrule hot is created", "rule", "create", good, "--action", "nop")
	s.expect(1, "rule hot: it exists already", "rule", "create", good, "--action", "log")
	s.expect(0, "rule twin is created", "rule", "create", good, "--action", "nop", "--id", "twin")
	shown := s.expect(0, "t > 50", "rule", "show", "hot")
	s.expect(0, "rule hot is updated", "rule", "create", "--update", strings.Replace(shown, "50", "60", 1))
	s.expect(0, "t > 60", "rule", "explain", "hot", "--json")
	s.expect(2, "give --id", "rule", "create", "SELECT * FROM demo", "--action", "nop")
	s.expect(2, `did you mean "list"`, "rule", "lst")

	expect(t, 0, "twin\n:4", "__complete", "rule", "stop", "--url", s.url, "hot", "")
	expect(t, 0, "op_3_filter\n", "__complete", "tap", "--url", s.url, "hot", "op_3")
	expect(t, 0, "demo\n:4", "__complete", "stream", "show", "--url", s.url, "d")

	s.expect(1, "referenced", "stream", "delete", "demo")
	s.expect(1, "rule a/b is not found", "rule", "delete", "a/b", "hot", "twin")
	s.expect(0, "stream demo is deleted", "stream", "delete", "demo")
}

func TestExportAndImport(t *testing.T) {
	from, to := newSite(t), newSite(t)
	from.createStream(demoStatement)
	from.must("POST", "/rules", `{"id": "up", "triggered": false, "sql": "SELECT \"${text}\" AS a FROM demo",
		"actions": [{"mqtt": {"topic": "out", "username": "u", "password": "hunter2"}}]}`)
	assert.NotContains(t, from.expect(0, "demo", "export"), "hunter2")
	backup := fileOf(t, "backup.json", "readable by all")
	from.expect(0, "", "export", "up", "--secrets", "-o", backup)
	info, err := os.Stat(backup)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	to.createStream(`CREATE STREAM other () WITH (DATASOURCE="other")`)
	to.expect(1, `"applied":false`, "import", "--json", backup, `{"id": "bad", "sql": "SELECT", "actions": [{"nop": {}}]}`)
	to.expect(1, "no stream, rule or other item", "import", "--replace", fileOf(t, "empty.yaml", ""))
	to.expect(0, "imported 1 stream, 1 rule", "import", backup)
	to.expect(0, "then stream other is deleted", "import", backup, "--replace", "--dry-run")
	assert.Equal(t, `["demo","other"]`, to.must("GET", "/streams", ""))
	to.expect(0, "stream other is deleted", "import", backup, "--replace")
	assert.Equal(t, from.expect(0, "hunter2", "export", "--secrets"), to.expect(0, "${text}", "export", "--secrets"))
}

func TestADryRunSendsNothingToEKuiperOrABroker(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "GET /overview", r.Method+" "+r.URL.Path)
		http.NotFound(w, r)
	}))
	defer other.Close()
	data := filepath.Join(t.TempDir(), "data")
	settings := fileOf(t, "runnel.yaml", fmt.Sprintf("listen: %s\ndata: %s", other.Listener.Addr(), data))
	export := fileOf(t, "export.json", fmt.Sprintf(`{"streams": {"demo": %q}, "tables": {"t": "CREATE TABLE t ()"}, "rules": {
		"r": {"sql": "SELECT * FROM demo", "actions": [{"file": {"path": "a.jsonl"}}, {"rest": {"url": %q}}]}}}`, demoStatement, other.URL))
	expect(t, 1, "table   t     line 1, column 18: expected WITH, but the statement ends\nrule    r     ok\n", "import", "--dry-run", export, "--config", settings)
	expect(t, 0, "would import 1 stream", "import", "--offline", demoStatement, "--config", settings)
	expect(t, 3, "is not Runnel", "import", export, "--config", settings)
	expect(t, 3, "connection refused", "import", "--dry-run", export, "--url", testkit.FreeAddress(t))
	assert.NoDirExists(t, data)
}

func TestCommandsWithATokenAndTLS(t *testing.T) {
	id := newIdentity(t, "gateway")
	s := newSite(t, func(c *config.Config) { c.Token, c.TLSCert, c.TLSKey = "s3cret", id.certPath, id.keyPath })
	address, token := strings.TrimPrefix(s.url, "https://"), fileOf(t, "token", "\uFEFFs3cret\r\n")
	settings := fileOf(t, "runnel.yaml", fmt.Sprintf("listen: %s\ntoken: s3cret\ntls: {cert: %s, key: unreadable}", address, id.certPath))
	for _, out := range []string{
		expect(t, 0, "STATUS", "rule", "list", "--config", settings),
		s.expect(0, "STATUS", "rule", "list", "--cacert", id.certPath, "--token-file", token),
		s.expect(4, "--cacert", "rule", "list", "--token-file", token),
		s.expect(4, "it needs a token", "rule", "list", "--cacert", id.certPath),
		s.expect(4, "does not accept", "rule", "list", "--cacert", id.certPath, "--token-file", fileOf(t, "token", "s3cret2")),
		s.expect(1, "cannot be read", "rule", "list", "--token-file", "s3cret"),
		expect(t, 1, "cannot have a user", "rule", "list", "--url", "https://me:s3cret@"+address),
	} {
		assert.NotContains(t, out, "s3cret")
	}
}

func TestTapAndTopShowPayloadsAsText(t *testing.T) {
	s := newSite(t)
	s.expect(0, "created", "rule", "create", demoStatement, `{"id": "hot", "tags": ["\u001b[2J"], "sql": "SELECT * FROM demo WHERE n > 1", "actions": [{"nop": {}}]}`)
	// begin returns a function that waits for the command's end.
	begin := func(ctx context.Context, ready string, args ...string) func() (string, int) {
		out, code := new(screen), make(chan int)
		go func() { code <- execute(ctx, out, append(args, "--url", s.url)...) }()
		testkit.Eventually(t, func(c *assert.CollectT) { assert.Contains(c, out.String(), ready) })
		return func() (string, int) {
			ended := <-code
			return out.String(), ended
		}
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	source, results := begin(ctx, "Watching", "tap", "hot", "demo", "-n", "2"), begin(ctx, "Watching", "tap", "hot", "--json")
	top := begin(ctx, `"inRate":0`, "top", "--json", "--interval", "5ms")

	testkit.Connect(t, s.broker.URL()).Send("in", "\x1b[2J", `{"n":1}`, "{\"n\":2,\"s\":\"\u009b\u202e\"}")
	out, code := source()
	assert.Contains(t, out, `{"n":1}`+"\n"+`{"n":2,"s":"\u009b\u202e"}`)
	assert.Zero(t, code)
	for _, args := range [][]string{{"rule", "list"}, {"rule", "status", "hot"}, {"top", "-n", "1", "--interval", "1ms"}} {
		assert.NotContains(t, s.expect(0, "[2J", args...), "\x1b")
	}
	s.expect(0, "stopped", "rule", "stop", "hot")
	out, code = results()
	assert.Contains(t, out, `{"row":{"n":2,"s":"\u009b\u202e"}}`+"\n"+`{"end":`)
	assert.Zero(t, code)

	s.expect(0, `"in":3,"out":1,"lag":0,"backlog":0,"dropped":1`, "top", "-n", "1", "--json", "--interval", "1ms")
	interrupt()
	out, code = top()
	assert.Regexp(t, `"in":[1-3],.*"inRate":[1-9]`, out)
	assert.Zero(t, code)
}

func TestTestingARule(t *testing.T) {
	const count, plain = "SELECT count(*) AS n FROM a GROUP BY TUMBLINGWINDOW(ss, 2)", "SELECT * FROM a"
	const join = "SELECT a.x, b.y FROM a JOIN b ON a.k = b.k GROUP BY TUMBLINGWINDOW(ss, 1)"
	const lookup = `CREATE TABLE t () WITH (DATASOURCE="t", TYPE="memory", KIND="lookup", KEY="id"); SELECT t.n FROM a JOIN t ON a.id = t.id`
	for _, c := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{count, "-i", `[{}, {}, {}]`, "--every", "1s"}, 0, "{\"n\":2}\n{\"n\":1}\n"},
		{[]string{count, "-i", `{} {"@wait": "2s"} {}`, "--keep-open", "-e", `{"n": 1.0}`}, 0, "ok: 1 row"},
		{[]string{join, "-i", `a={"k":1,"x":1} {"@wait":"1s","k":1,"x":2}`, "-i", `{"@stream":"b","@wait":"1s","k":1,"y":3}`, "-e", `{"y":3,"x":2}`}, 0, "ok"},
		{[]string{join, "-i", `{"k":1}`}, 1, `give the row a "@stream"`},
		{[]string{`CREATE STREAM a () WITH (DATASOURCE="a", TIMESTAMP="at")`, `{"sql": "` + count + `", "options": {"isEventTime": true},
			"actions": [{"rest": {"url": "${NOT_SET}"}}]}`, "-i", `{"at": 1900000000000} {"at": 1900000009000} {"at": 1}`, "--json"}, 0,
			`"rows":[{"n":1},{"n":1}],"failures":[{"place":"argument:1"`},
		{[]string{`CREATE STREAM a (id STRING, n BIGINT) WITH (DATASOURCE="a", FORMAT="delimited"); SELECT n, meta(topic) AS t FROM a`,
			"-i", `{"@payload": "p,6", "@topic": "x"}`}, 0, `{"n":6,"t":"x"}`},
		{[]string{plain, "-i", `{"n":1} {"n":3,"@timestamp":1} {"n":4} {"n":5}`, "-e", "[{\"n\":1},\n{\"n\":2},\n{\"@timestamp\":1,\"n\":3},\n{\"n\":4}]"}, 1,
			"argument:2: this row did not come\n- {\"n\":2}\nrow 4 was not expected\n+ {\"n\":5}\nrunnel: 2 differences"},
		{[]string{plain, "-i", `{"n":1}`, "-e", `{"n":"1"}`}, 1, "differs in n"},
		{[]string{plain, "-i", "{\"s\":\"\u00fc\"}", "-e", "{\"s\":\"u\u0308\"}"}, 1, "look alike"},
		{[]string{plain, "-i", "{}\n\n{\"n\":1,}\n{}"}, 1, "argument:3: invalid JSON"},
		{[]string{plain, "-i", `{"@wait": "10"}`}, 1, "with its unit"},
		{[]string{plain, "-i", `{"@wiat": "10s"}`}, 1, `did you mean "@wait"`},
		{[]string{"{" + sortingGraph + "}", "-i", `{"t":60} {"t":1} {"t":2}`, "--node", "rest", "-e", `{"sum":3}`}, 0, "ok: 1 row"},
		{[]string{"{" + sortingGraph + "}", "-i", `{"t":60}`, "--node", "hut"}, 1, `there is no node "hut"; did you mean "hot"?`},
		{[]string{lookup, "-i", `t={"id":1,"n":1} {"id":1,"n":2} {"@wait":"1s","id":1,"n":3}`, "-i", `a={"id":1} {"@wait":"2s","id":1}`, "-e", `{"n":2} {"n":3}`}, 0, "ok"},
		{[]string{lookup, "-i", `a={"id":1}`}, 0, "table t is empty"},
		{[]string{plain, "-i", `[5]`}, 1, "expected a row"},
		{[]string{plain}, 1, "no sample rows"},
		{[]string{`SELECT "${NOT_SET}" AS s FROM a`}, 1, "${NOT_SET} is not set"},
		{[]string{fileOf(t, "mac.sql", "-- a comment\r"+plain), "-i", fileOf(t, "rows", "\xff\xfe{\x00\"\x00n\x00\"\x00:\x001\x00}\x00")}, 0, `{"n":1}`},
		{[]string{fileOf(t, "latin.yaml", "name: x\nsql: SELECT \"S\xfcd\" FROM a")}, 1, "latin.yaml:2: this is not UTF-8"},
	} {
		expect(t, c.code, c.want, append([]string{"test"}, c.args...)...)
	}
}
