package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/testkit"
)

// memoryCap is what the program may map for its data, in bytes. Past it the kernel refuses, and Go ends the program.
const memoryCap = 512 << 20

// capped is the program itself, under memoryCap, with the stream demo.
type capped struct {
	*site
	client *testkit.Client
	server *testkit.Server
	pid    string
}

// startCapped takes settings as variables. The shell notes the process id, which exec keeps.
func startCapped(t *testing.T, variables ...string) *capped {
	t.Parallel()
	data, rest, broker := t.TempDir(), testkit.FreeAddress(t), testkit.FreeAddress(t)
	limit, pidFile := strconv.Itoa(memoryCap), filepath.Join(t.TempDir(), "pid")
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		limit = "unlimited" // the detector maps many times what the program uses
	}
	// The stacks of threads count towards the cap, so their number must not depend on the machine.
	server := testkit.StartServer(t, rest, slices.Concat([]string{"sh", "-c", `echo $$ > "$0"; exec env "$@"`, pidFile, "GOMAXPROCS=2"}, variables,
		[]string{testkit.Program(t, "prlimit"), "--data=" + limit, program(t), "serve", "--data", data, "--listen", rest, "--broker", broker})...)
	pid, err := os.ReadFile(pidFile)
	require.NoError(t, err)
	c := &capped{site: &site{daemon: &daemon{url: "http://" + rest}, t: t, files: filepath.Join(data, filesDir)}, pid: strings.TrimSpace(string(pid))}
	c.createStream(`CREATE STREAM demo () WITH (DATASOURCE="in")`)
	c.client, c.server = testkit.Connect(t, broker), server
	return c
}

// goesOn checks that a new rule works, and that the program then stops cleanly.
func (c *capped) goesOn() {
	c.t.Helper()
	c.subscribeToFile("after", "after", `{}`, "n")
	c.client.Send("after", `{"n":1}`)
	c.awaitLines("after", `{"n":1}`)
	assert.Zero(c.t, c.server.Stop(syscall.SIGTERM))
}

func ruleOf(query string, actions ...string) string {
	return fmt.Sprintf(`{"id": "r", "sql": %q, "actions": [%s]}`, query, strings.Join(actions, ","))
}

const toFile = `{"file": {"path": "out"}}`

func padTo(size int, text string) string { return text + strings.Repeat(" ", size-len(text)) }

func (c *capped) refuses(path, body string, code int, want string) {
	c.t.Helper()
	status, reply := c.call("POST", path, body)
	assert.Equal(c.t, code, status, reply)
	assert.Contains(c.t, reply, want)
}

func (c *capped) runs(rule string) {
	c.t.Helper()
	c.must("POST", "/rules", rule)
	c.awaitConnected("r")
}

func (c *capped) awaitLosses(reason string, count int, setting string) {
	c.t.Helper()
	testkit.Eventually(c.t, func(collect *assert.CollectT) {
		status := c.status("r")
		assert.EqualValues(collect, count, status["dropped_"+reason+"_total"])
		assert.Contains(collect, status["dropped_"+reason+"_example"], setting)
	})
}

func TestLimitOnPayloadSize(t *testing.T) {
	c := startCapped(t)
	c.runs(ruleOf("SELECT n, cardinality(xs) AS size FROM demo", toFile))
	// Two bytes for each value is the most that a payload can ask of memory.
	const size, elements = 4 << 20, 2<<20 - 10
	dense := `,"xs":[` + strings.Repeat("0,", elements-1) + "0]}"
	c.client.Send("in", padTo(size, `{"n":1`+dense), padTo(size+1, `{"n":2`+dense), `{"n":3}`)
	c.awaitLines("out", fmt.Sprintf(`{"n":1,"size":%d}`, elements), `{"n":3,"size":0}`)
	c.awaitLosses("too_large", 1, "limits.payloadSize")
	c.goesOn()
}

func TestLimitOnJSONDepth(t *testing.T) {
	c := startCapped(t)
	c.runs(ruleOf("SELECT * FROM demo", toFile))
	nested := func(depth int) string { return strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth) }
	c.client.Send("in", nested(129), strings.Repeat("[", 4<<20), nested(128))
	c.awaitLines("out", nested(128))
	c.awaitLosses("undecodable", 2, "limits.jsonDepth")
	c.goesOn()
}

func TestLimitOnRequestSize(t *testing.T) {
	c, rule := startCapped(t), ruleOf("SELECT n FROM demo", toFile)
	c.refuses("/rules", padTo(8<<20+1, rule), 413, "limits.requestSize")
	c.runs(padTo(8<<20, rule))
	c.goesOn()
}

func TestLimitOnSQLSize(t *testing.T) {
	const size = 64 << 10
	c, query := startCapped(t), "SELECT n FROM demo WHERE n IN ("+strings.Repeat("0,", size/2-20)+"1)"
	c.refuses("/rules", ruleOf(padTo(size+1, query), toFile), 400, "limits.sqlSize")
	c.refuses("/streams", fmt.Sprintf(`{"sql": %q}`, padTo(size+1, `CREATE STREAM s () WITH (DATASOURCE="s")`)), 400, "limits.sqlSize")
	c.createStream(padTo(size, `CREATE STREAM s () WITH (DATASOURCE="s")`))
	c.runs(ruleOf(padTo(size, query), toFile))
	c.client.Send("in", `{"n":2}`, `{"n":1}`)
	c.awaitLines("out", `{"n":1}`)
	c.goesOn()
}

func TestLimitOnSQLDepth(t *testing.T) {
	c := startCapped(t)
	nested := func(opener string, depth int) string {
		return ruleOf("SELECT "+strings.Repeat(opener, depth)+"n"+strings.Repeat(")", depth)+" AS m FROM demo", toFile)
	}
	for _, rule := range []string{nested("abs(", 151), nested("(", 151), nested("(", 30_000)} {
		c.refuses("/rules", rule, 400, "limits.sqlDepth")
	}
	declared := func(depth int) string {
		return "CREATE STREAM s (a " + strings.Repeat("ARRAY(", depth-1) + "FLOAT" + strings.Repeat(")", depth) + ` WITH (DATASOURCE="s")`
	}
	c.refuses("/streams", fmt.Sprintf(`{"sql": %q}`, declared(151)), 400, "limits.sqlDepth")
	c.createStream(declared(150))
	c.runs(nested("abs(", 150))
	c.client.Send("in", `{"n":-1}`)
	c.awaitLines("out", `{"m":1}`)
	c.goesOn()
}

func TestLimitOnStateSize(t *testing.T) {
	c := startCapped(t, "RUNNEL_LIMITS_STATE_SIZE=8MiB")
	c.runs(ruleOf("SELECT cardinality(collect(s)) AS kept FROM demo GROUP BY STATEWINDOW(n = 1, n = 2)", toFile))
	// A row is taken while the state is below the limit, which the eighth of these reaches.
	large := `{"s":"` + strings.Repeat("x", 1<<20) + `"}`
	c.client.Send("in", slices.Concat([]string{`{"n":1}`}, slices.Repeat([]string{large}, 7), []string{`{"n":2}`})...)
	c.client.Send("in", slices.Concat([]string{`{"n":1}`}, slices.Repeat([]string{large}, 8), []string{`{"n":2}`})...)
	c.client.Send("in", `{"n":1}`, `{"n":2}`)
	c.awaitLines("out", `{"kept":9}`, `{"kept":9}`, `{"kept":2}`)
	c.awaitLosses("state_limit", 1, "limits.stateSize")
	c.goesOn()
}

func TestLimitOnValueSize(t *testing.T) {
	c := startCapped(t)
	c.runs(ruleOf("SELECT numbytes(lpad('', n)) AS size, cardinality(repeat(0, m)) AS elements FROM demo", toFile))
	c.client.Send("in", fmt.Sprintf(`{"n":%d}`, 16<<20+1), `{"n":1000000000000}`, `{"m":1000000000000}`, fmt.Sprintf(`{"n":%d}`, 16<<20))
	c.awaitLines("out", `{"size":16777216,"elements":0}`)
	c.awaitLosses("expression", 3, "limits.valueSize")
	c.goesOn()
}

// openBeneath counts the program's descriptors for files in a folder.
func (c *capped) openBeneath(folder string) (count int) {
	links, err := filepath.Glob(filepath.Join("/proc", c.pid, "fd", "*"))
	require.NoError(c.t, err)
	for _, link := range links {
		if target, _ := os.Readlink(link); filepath.Base(filepath.Dir(target)) == folder {
			count++
		}
	}
	return count
}

func TestLimitOnOpenFiles(t *testing.T) {
	c := startCapped(t)
	c.runs(ruleOf("SELECT n FROM demo", `{"file": {"path": "each/{{.n}}", "interval": 1}}`))
	write := func(from, to, times int) {
		c.client.Send("in", testkit.Numbered(from, to)...)
		for n := from; n < to; n++ {
			c.awaitLines(fmt.Sprint("each/", n), slices.Repeat(testkit.Numbered(n, n+1), times)...)
		}
		testkit.Eventually(t, func(collect *assert.CollectT) { assert.Equal(collect, 256, c.openBeneath("each")) })
	}
	write(0, 256, 1)
	write(256, 257, 1)
	write(0, 257, 2)
	c.goesOn()
}

func TestLimitOnPaths(t *testing.T) {
	c := startCapped(t, "RUNNEL_LIMITS_PATHS=20")
	c.runs(ruleOf("SELECT n FROM demo", `{"file": {"path": "each/{{.n}}"}}`))
	rolled := func() []string {
		names, err := filepath.Glob(filepath.Join(c.files, "each", "*_*"))
		require.NoError(t, err)
		return names
	}
	c.client.Send("in", testkit.Numbered(0, 20)...)
	c.awaitLines("each/19", `{"n":19}`)
	assert.Empty(t, rolled())
	c.client.Send("in", `{"n":20}`)
	c.awaitLines("each/20", `{"n":20}`)
	testkit.Eventually(t, func(collect *assert.CollectT) { assert.Len(collect, rolled(), 1) })
	awaitLines(t, rolled()[0], `{"n":0}`)
	c.goesOn()
}

func TestLimitOnActions(t *testing.T) {
	c := startCapped(t)
	var actions []string
	for n := range 101 {
		actions = append(actions, fmt.Sprintf(`{"file": {"path": "out%d"}}`, n))
	}
	c.refuses("/rules", ruleOf("SELECT n FROM demo", actions...), 400, "at most 100 actions")
	c.runs(ruleOf("SELECT n FROM demo", actions[:100]...))
	c.client.Send("in", `{"n":1}`)
	for n := range 100 {
		c.awaitLines(fmt.Sprint("out", n), `{"n":1}`)
	}
	c.goesOn()
}

func TestLimitOnJoinedStreams(t *testing.T) {
	c := startCapped(t)
	var joins []string
	for n := range 16 {
		c.createStream(fmt.Sprintf(`CREATE STREAM s%d () WITH (DATASOURCE="s%[1]d")`, n))
		joins = append(joins, fmt.Sprintf("JOIN s%d ON s%[1]d.k = demo.k", n))
	}
	joining := func(streams int) string {
		return ruleOf("SELECT s0.n AS first, s14.n AS last FROM demo "+strings.Join(joins[:streams-1], " ")+" GROUP BY COUNTWINDOW(16)", toFile)
	}
	c.refuses("/rules", joining(17), 400, "at most 16 streams")
	c.runs(joining(16))
	c.client.Send("in", `{"k":1}`)
	for n := range 15 {
		c.client.Send(fmt.Sprint("s", n), fmt.Sprintf(`{"k":1,"n":%d}`, n))
	}
	c.awaitLines("out", `{"first":0,"last":14}`)
	c.goesOn()
}
