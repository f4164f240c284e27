package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/testkit"
)

// TestMain lets a test start this binary as the program itself, under the name runnel.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "runnel" {
		main()
		return
	}
	os.Exit(m.Run())
}

func program(t *testing.T) string {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	link := filepath.Join(t.TempDir(), "runnel")
	require.NoError(t, os.Symlink(self, link))
	return link
}

// run returns what the program printed, and its exit code.
func run(t *testing.T, args ...string) (string, int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program(t), args...)
	out, _ := cmd.CombinedOutput()
	return string(out), cmd.ProcessState.ExitCode()
}

func TestCommandsExplainThemselves(t *testing.T) {
	for _, c := range []struct {
		args, want string
		code       int
	}{
		{"version", "runnel ", 0},
		{"--help", "runnel demo", 0},
		{"serve --help", "--file-root folder", 0},
		{"serve --lisen x", "unknown flag: --lisen; see runnel serve --help", 2},
		{"serv", "Did you mean this?", 2},
		{"serve --listen 0.0.0.0:0", "token", 1},
	} {
		out, code := run(t, strings.Fields(c.args)...)
		assert.Contains(t, out, c.want, c.args)
		assert.Equal(t, c.code, code, c.args)
	}
}

func TestSIGTERMFinishesWhatWasReceived(t *testing.T) {
	data, rest, broker := t.TempDir(), testkit.FreeAddress(t), testkit.FreeAddress(t)
	server := testkit.StartServer(t, rest, program(t), "serve", "--data", data, "--listen", rest, "--broker", broker)
	s := &site{daemon: &daemon{url: "http://" + rest}, t: t}
	s.createStream(`CREATE STREAM demo () WITH (DATASOURCE="in")`)
	s.must("POST", "/rules", `{"sql": "SELECT n FROM demo", "actions": [{"file": {"path": "out.json", "fileType": "json", "sendSingle": true}}]}`)

	out, code := run(t, "serve", "--data", data, "--listen", "127.0.0.1:0", "--broker", "127.0.0.1:0")
	assert.Contains(t, out, "in use by another Runnel")
	assert.Equal(t, 1, code)

	testkit.Connect(t, "tcp://"+broker).Send("in", `{"n":1}`, `{"n":2}`)
	assert.Zero(t, server.Stop(syscall.SIGTERM))
	content, err := os.ReadFile(filepath.Join(data, filesDir, "out.json"))
	require.NoError(t, err)
	assert.JSONEq(t, `[{"n":1},{"n":2}]`, string(content))
}

// screen is a terminal that a test can read while it is written to.
type screen struct {
	mu   sync.Mutex
	text []byte
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text = append(s.text, p...)
	return len(p), nil
}

func (s *screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return string(s.text)
}

func TestTheDemoShowsRows(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var out screen
	tmp, ended := t.TempDir(), make(chan error)
	go func() { ended <- runDemo(ctx, &out, tmp, "127.0.0.1:0", "127.0.0.1:0") }()
	testkit.Eventually(t, func(c *assert.CollectT) {
		assert.Regexp(c, `\.csv +\S+,`, out.String())
		assert.Regexp(c, `result\.txt +\S*\{`, out.String())
	})
	_, after, _ := strings.Cut(out.String(), "curl ")
	_, status := call(t, "GET", strings.Fields(after)[0], "")
	assert.Contains(t, status, `"running"`)
	_, page := call(t, "GET", regexp.MustCompile(`\S+/console/`).FindString(out.String()), "")
	assert.Contains(t, page, "<title>Runnel</title>")
	cancel()
	assert.NoError(t, <-ended)
}

func TestQuery(t *testing.T) {
	dir := t.TempDir()
	a, b := filepath.Join(dir, "a.csv"), filepath.Join(dir, "b.jsonl")
	require.NoError(t, os.WriteFile(a, []byte("k,n\n=x,1\ny,5\n"), 0o600))
	require.NoError(t, os.WriteFile(b, []byte(`{"k": "y", "n": 3, "new": true}`+"\n"+strings.Repeat(`{"k": "z", "n": 0}`+"\n", 50_000)+`{"n": "bad"}`), 0o600))
	t.Setenv("RUNNEL_LIMITS_STATE_SIZE", "64KiB")
	for _, c := range []struct {
		statement, output, want string
		code                    int
	}{
		{"SELECT * FROM t LIMIT 3", "csv", "k,n\n'=x,1\ny,5\n\nk,n,new\ny,3,true\n", 0},
		{"SELECT k, count(*) AS c FROM t GROUP BY k HAVING c > 1 ORDER BY c DESC", "table", "k  c\nz  50000\ny  2\n", 0},
		{"SELECT n, row_number() OVER (ORDER BY n) AS r FROM t WHERE k = 'y'", "lines", `{"n":3,"r":1}` + "\n" + `{"n":5,"r":2}` + "\n", 0},
		{"SELECT sum(n) AS s FROM t WHERE n * 1 > 0", "lines", b + ":50002: n * 1: * needs numbers, not text \"bad\" and number 1\n" + `{"s":9}` + "\nrunnel: 1 row failed\n", 1},
		{"SELECT k, new FROM t WHERE N > 1", "lines", `no row of t has the column "N"` + "\n", 0},
		{"SELECT k FROM t ORDER BY k", "lines", "runnel: a window's result is too large: the rule's state has reached limits.stateSize\n", 1},
	} {
		out, code := run(t, "query", "-o", c.output, c.statement, a, b)
		assert.Equal(t, c.want, out, c.statement)
		assert.Equal(t, c.code, code, c.statement)
	}
}
