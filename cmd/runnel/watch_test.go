package main

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/config"
	"runnel/internal/testkit"
)

// listen returns a function that gives the next server-sent event, with its lines joined by a space.
func (s *site) listen(path string) (next func() string) {
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*testkit.Patience)
	s.t.Cleanup(cancel)
	request, err := http.NewRequestWithContext(ctx, "GET", s.url+path, nil)
	require.NoError(s.t, err)
	reply, err := http.DefaultClient.Do(request)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { reply.Body.Close() })
	require.Equal(s.t, "text/event-stream", reply.Header.Get("Content-Type"), path)
	lines := bufio.NewScanner(reply.Body)
	return func() string {
		var event []string
		for lines.Scan() && lines.Text() != "" {
			event = append(event, strings.TrimPrefix(lines.Text(), "data: "))
		}
		return strings.Join(event, " ")
	}
}

func TestATapShowsAnyStep(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.must("POST", "/streams", demoStream)
	s.must("PUT", "/rules/r", `{"sql":"SELECT k, sum(v) AS s FROM demo WHERE v > 0 GROUP BY k, COUNTWINDOW(3) HAVING s > 1 ORDER BY k","actions":[{"nop":{}}]}`)
	want := map[string]string{
		"source_demo": `{"k":"a","v":0,"more":1}`, "filter": `{"k":"a","v":1}`, "window": `{"k":"a","sum(v)":1}`, "op_5_aggregate": `{"k":"a","sum(v)":1}`,
		"having": `{"k":"b","sum(v)":2}`, "order": `{"k":"b","sum(v)":2}`, "project": `[{"k":"b","s":2}]`, "": `[{"k":"b","s":2}]`,
	}
	taps := map[string]func() string{}
	for node := range want {
		taps[node] = s.listen("/rules/r/tap?node=" + node)
	}
	testkit.Connect(t, s.broker.URL()).Send("t/x", `{"k":"a","v":0,"more":1}`, `{"k":"a","v":1}`, `{"k":"b","v":2}`)
	for node, row := range want {
		assert.JSONEq(t, row, taps[node](), node)
	}
	s.converse([]exchange{{"GET /rules/r/tap?node=x", "", 400, `...has no node \"x\"; it has source_demo, op_2_decoder...`}, {"POST /rules/r/stop", "", 200, "..."}})
	assert.Equal(t, "event: end the rule was stopped or replaced", taps[""]())
}

func TestAWatcherThatDoesNotReadStallsNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.must("POST", "/streams", demoStream)
	s.must("PUT", "/rules/r", `{"sql":"SELECT unnest(sequence(1, 5000)) AS n, text FROM demo","actions":[{"nop":{}}]}`)
	next, client := s.listen("/rules/r/tap"), testkit.Connect(t, s.broker.URL())
	client.Send("t/x", `{"text":"`+strings.Repeat("x", 20_000)+`"}`)
	testkit.Eventually(t, func(c *assert.CollectT) {
		assert.Contains(c, s.must("GET", "/overview", ""), `"in":1,"out":5000,"lag":0`)
	})
	for event := next(); !strings.HasPrefix(event, "event: missed"); event = next() {
		require.Contains(t, event, `"text":"xxx`)
	}
}

func TestTrialRuns(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.converse([]exchange{
		{"POST /streams", demoStream, 201, "..."},
		{"POST /ruletest", `{"id":"t","sql":"SELECT FROM"}`, 400, `{"error":1000,"message":"line 1, column 8...`},
		{"POST /ruletest/t/start", "", 400, `{"error":1000,"message":"test rule t is not found"}`},
		{"POST /ruletest", `{"id":"t","sql":"SELECT 6 / n AS x FROM demo","mockSource":{"demo":{"data":[{"n":2},{"n":0}],"interval":1,"loop":true}},
			"sinkProps":{"dataTemplate":"x\n{{.x}}"}}`, 200, `{"id":"t","port":` + s.url[strings.LastIndex(s.url, ":")+1:] + `}`},
		{"POST /ruletest", `{"id":"live","sql":"SELECT count(*) AS n FROM demo GROUP BY TUMBLINGWINDOW(ms, 20)"}`, 200, "..."},
	})
	mocked, live := s.listen("/test/t"), s.listen("/test/live")
	s.converse([]exchange{{"POST /ruletest/t/start", "", 200, "Test rule t was started"}, {"POST /ruletest/live/start", "", 200, "..."}})
	assert.Equal(t, []string{"x 3", "event: lost 6 / n: division by zero", "x 3"}, []string{mocked(), mocked(), mocked()})

	subscribed := func(want bool) {
		testkit.Eventually(t, func(c *assert.CollectT) {
			assert.Equal(c, want, strings.Contains(s.must("GET", "/connections?forceAll=true", ""), "stream:demo"))
		})
	}
	subscribed(true)
	testkit.Connect(t, s.broker.URL()).Send("t/x", `[{},{}]`)
	assert.Equal(t, `[{"n":2}]`, live())
	s.converse([]exchange{{"DELETE /ruletest/live", "", 200, "Test rule live was stopped."}, {"DELETE /ruletest/t", "", 200, "..."}, {"GET /rules", "", 200, "[]"}})
	subscribed(false)
}

func TestMetrics(t *testing.T) {
	t.Parallel()
	promtool, s := testkit.Program(t, "promtool"), newSite(t)
	s.must("POST", "/streams", demoStream)
	s.must("PUT", "/rules/größe", `{"sql":"SELECT * FROM demo WHERE n > 1","actions":[{"mqtt":{"topic":"o","server":"tcp://`+testkit.FreeAddress(t)+`"}}]}`)
	s.must("PUT", "/rules/held", `{"sql":"SELECT * FROM demo","actions":[{"file":{"path":"x/a","interval":1}}]}`)
	require.NoError(t, os.WriteFile(filepath.Join(s.files, "x"), nil, 0o600))
	client := testkit.Connect(t, s.broker.URL())
	client.Send("t/x", `{"n":1}`)
	testkit.Eventually(t, func(c *assert.CollectT) { assert.Contains(c, s.must("GET", "/health", ""), "rule held: held up") })
	client.Send("t/x", `{"n":2}`, `oops`)
	testkit.Eventually(t, func(c *assert.CollectT) {
		assert.Subset(c, strings.Split(s.must("GET", "/metrics", ""), "\n"), []string{
			`kuiper_source_records_in_total{op="demo",op_instance="0",rule="größe",type="source"} 3`,
			`kuiper_op_records_out_total{op="3_filter",op_instance="0",rule="größe",type="op"} 1`,
			`kuiper_sink_connection_status{op="mqtt_0",op_instance="0",rule="größe",type="sink"} -1`,
			`runnel_rule_backlog_messages{rule="größe"} 1`, `runnel_rule_lag_messages{rule="größe"} 0`, `runnel_rule_lag_messages{rule="held"} 2`,
			`runnel_rule_dropped_total{reason="undecodable",rule="größe"} 1`, `kuiper_rule_count{status="running"} 2`,
		})
	})
	check := exec.CommandContext(t.Context(), promtool, "check", "metrics")
	check.Stdin = strings.NewReader(s.must("GET", "/metrics", "") + "\n")
	complaints, _ := check.CombinedOutput()
	for line := range strings.Lines(string(complaints)) {
		// These names are eKuiper's.
		assert.Regexp(t, `^(kuiper_\w+_us(_hist)? metric names should not contain abbreviated units|kuiper_rule_count non-histogram)`, line)
	}
}

func TestAStreamsTapShowsItsMessages(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.must("POST", "/streams", demoStream)
	next, client := s.listen("/streams/demo/tap"), testkit.Connect(t, s.broker.URL())
	long := strings.Repeat("x", 20_000)
	client.Send("t/x", "{\"a\":\n\"\xff\"}", `[{"a":1},2]`, `[]`, long)
	assert.Regexp(t, `^\{"topic":"t/x","time":1\d{12},"size":10,"payload":"\{\\"a\\":\\n\\"(\\ufffd|\x{FFFD})\\"\}","rows":\[\{"a":"(\\ufffd|\x{FFFD})"\}\]\}$`, next())
	assert.Contains(t, next(), `"rows":[{"a":1}],"error":"expected an object in the array`)
	assert.Contains(t, next(), `"rows":[]}`)
	assert.Contains(t, next(), `"size":20000,"payload":"`+long[:16<<10]+`","error":`)

	s.must("PUT", "/rules/r", `{"sql":"SELECT * FROM demo","actions":[{"file":{"path":"out"}}]}`)
	client.Send("t/x", `{"n":1}`)
	assert.Contains(t, next(), `"rows":[{"n":1}]`)
	s.awaitLines("out", `{"n":1}`)
	s.must("DELETE", "/streams/demo?force=1", "")
	assert.Equal(t, "event: end stream demo has been changed or deleted", next())
}

func TestATablesTapReadsItsFileAtTheRate(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	require.NoError(t, os.WriteFile(filepath.Join(s.files, "in.jsonl"), []byte(strings.Join(testkit.Numbered(0, 25), "\n")+"\n"), 0o600))
	s.createStream(`CREATE TABLE list () WITH (DATASOURCE="in.jsonl")`)
	s.createStream(`CREATE TABLE keyed () WITH (TYPE="memory", DATASOURCE="k", KIND="lookup", KEY="id")`)
	next := s.listen("/tables/list/tap?rate=20")
	for _, row := range testkit.Numbered(0, 25) {
		assert.Contains(t, next(), `"rows":[`+row+`]`)
	}
	assert.Equal(t, "event: end the input has ended", next())
	s.converse([]exchange{
		{"GET /tables/keyed/tap", "", 400, "...a lookup table has no messages..."},
		{"GET /streams/list/tap", "", 404, "...is not found..."},
		{"GET /tables/list/tap?rate=0", "", 400, "...rate: expected a whole number..."},
	})
}

func TestATapWithARateCountsWhatItPassesOver(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.must("POST", "/streams", demoStream)
	s.must("PUT", "/rules/r", `{"sql":"SELECT * FROM demo","actions":[{"nop":{}}]}`)
	const rate, sent = 3, 500
	began := time.Now()
	taps := []func() string{s.listen(fmt.Sprint("/streams/demo/tap?rate=", rate)), s.listen(fmt.Sprint("/rules/r/tap?rate=", rate))}
	testkit.Connect(t, s.broker.URL()).Send("t/x", testkit.Numbered(0, sent)...)
	for _, next := range taps {
		shown, missed := 0, 0
		for shown+missed < sent {
			event, count := next(), 0
			require.NotEmpty(t, event)
			if _, err := fmt.Sscanf(event, "event: missed %d", &count); err != nil {
				shown++
			}
			missed += count
		}
		assert.Equal(t, sent, shown+missed)
		assert.GreaterOrEqual(t, shown, rate)
		assert.LessOrEqual(t, float64(shown), rate*(1+time.Since(began).Seconds()))
	}
}

func TestUsageAndOverview(t *testing.T) {
	t.Parallel()
	address := testkit.Mosquitto(t).Address
	s := newSite(t, func(c *config.Config) { c.MQTTServer = "tcp://me:secret@" + address })
	s.must("POST", "/streams", demoStream)
	s.must("PUT", "/rules/r", `{"name":"All","sql":"SELECT * FROM demo","actions":[{"mqtt":{"topic":"o","server":"tcp://`+testkit.FreeAddress(t)+`"}}]}`)
	s.awaitProblem("r", "action mqtt_0")
	s.converse([]exchange{
		{"GET /overview", "", 200, `[{"id":"r","kind":"sql","name":"All","tags":[],..."stateBytes":0}]`},
		{"PUT /rules/r/tags", `{"tags":["a"]}`, 200, ""},
		{"GET /rules/r/steps", "", 200, `...{"id":"source_demo",..."outputs":[0],...{"id":"sink_mqtt_0",..."link":"disconnected","problem":"...`},
	})
	testkit.Connect(t, "tcp://"+address).Send("t/x", `{"text":"`+strings.Repeat("x", 10_000)+`"}`, "oops")
	testkit.Eventually(t, func(c *assert.CollectT) {
		assert.Regexp(c, `"tags":\["a"\],.*"in":2,"out":0,"lag":0,"backlog":1,"dropped":1,.*"lastErrorTime":1\d{12}\}`, s.must("GET", "/overview", ""))
		assert.Regexp(c, `"dataBytes":[12]\d{4},`, s.must("GET", "/usage", ""))
	})
	usage := s.must("GET", "/usage", "")
	assert.Regexp(t, `"memoryBytes":[1-9].*"memoryTotalBytes":[1-9].*"diskFreeBytes":[1-9].*"diskTotalBytes":[1-9]`, usage)
	assert.Contains(t, usage, fmt.Sprintf(`"diskBudgetBytes":%d,`, s.config.JournalSize+s.config.OutboxSize))
	assert.Contains(t, usage, `"fileRoots":["`+s.files+`"],"broker":"tcp://`+address+`"}`)
}
