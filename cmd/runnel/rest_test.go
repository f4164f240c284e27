package main

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/config"
	"runnel/internal/testkit"
)

// exchange is a call and its reply, in which "..." stands for anything.
type exchange struct {
	call, body string
	status     int
	reply      string
}

func (s *site) converse(exchanges []exchange) {
	s.t.Helper()
	for _, e := range exchanges {
		method, path, _ := strings.Cut(e.call, " ")
		status, reply := s.call(method, path, e.body)
		assert.Equal(s.t, e.status, status, "%s %s: %s", e.call, e.body, reply)
		assert.Regexp(s.t, "(?s)^"+strings.ReplaceAll(regexp.QuoteMeta(e.reply), `\.\.\.`, ".*")+"$", reply, "%s %s", e.call, e.body)
	}
}

const demoStream = `{"sql":"CREATE STREAM demo () WITH (DATASOURCE=\"t/#\")"}`

func TestStreamCalls(t *testing.T) {
	t.Parallel()
	newSite(t).converse([]exchange{
		{"GET /streams", "", 200, `[]`},
		{"POST /streams", demoStream, 201, `Stream demo is created.`},
		{"POST /streams", demoStream, 400, `{"error":3000,"message":"stream demo already exists"}`},
		{"POST /streams", `{"sql":`, 400, `{"error":1000,"message":"the body: invalid JSON at line 1, ...`},
		{"POST /streams", `{"sql":"SELECT 1 FROM demo"}`, 400, `{"error":3000,"message":"line 1, column 1: expected CREATE, ...`},
		{"POST /streams", `{"sql":"CREATE STREAM x () WITH (DATASOURCE='t', TYPE='mqt')"}`, 400, `{"error":3000,...did you mean \"mqtt\"?"}`},
		{"POST /streams", `{"sql":"CREATE STREAM x () WITH (DATASOURCE='a/#/b')"}`, 400, `{"error":3000,...DATASOURCE: ...`},
		{"PUT /streams/m", `{"sql":"CREATE STREAM m (id BIGINT, tags ARRAY(STRING), at STRUCT(x FLOAT)) WITH (DATASOURCE='m', SHARED='true')"}`, 200, `Stream m is replaced.`},
		{"PUT /streams/m", demoStream, 400, `{"error":3000,"message":"the statement creates demo, not m"}`},
		{"GET /streamdetails", "", 200, `[{"name":"demo","type":"mqtt","format":"json"},{"name":"m","type":"mqtt","format":"json"}]`},
		{"GET /streamdetails?datasource=1", "", 200, `[...{"name":"m","type":"mqtt","format":"json","datasource":"m"}]`},
		{"GET /streams/m", "", 200, `{"Name":"m","StreamFields":[{"Name":"id","FieldType":"bigint"},{"Name":"tags","FieldType":{"Type":"array","ElementType":"string"}},` +
			`{"Name":"at","FieldType":{"Type":"struct","Fields":[{"Name":"x","FieldType":"float"}]}}],"Options":{"datasource":"m","shared":true},"StreamType":0,...`},
		{"GET /streams/m/schema", "", 200, `{"at":{"type":"struct","properties":{"x":{"type":"float","index":0}},"index":2},"id":{"type":"bigint","index":0},"tags":{"type":"array","items":...`},
		{"GET /streams/demo/schema", "", 200, `null`},
		{"GET /streams/nope", "", 400, `{"error":3000,...`},
		{"POST /rules", `{"id":"r","sql":"SELECT * FROM demo","actions":[{"nop":{}}]}`, 201, `...`},
		{"DELETE /streams/demo", "", 400, `{"error":1000,"message":"stream demo has been referenced by other rules: r"}`},
		{"DELETE /streams/demo?force=true", "", 200, `Stream demo is dropped.`},
		{"DELETE /streams/demo", "", 404, `{"error":1002,...`},
		{"GET /streams", "", 200, `["m"]`},
	})
}

func TestRuleCalls(t *testing.T) {
	t.Parallel()
	const rule = `"sql":"SELECT a FROM demo WHERE a > 1","actions":[{"log":{}}]}`
	newSite(t).converse([]exchange{
		{"POST /streams", demoStream, 201, `...`},
		{"GET /rules", "", 200, `[]`},
		{"GET /rules/status/all", "", 200, `{}`},
		{"POST /rules", `{` + rule, 201, `Rule rule1 was created successfully.`},
		{"POST /rules", `{"id":"温度","triggered":false,"tags":["a"],"options":{"qos":1,"bufferLength":9},` + rule, 201, `Rule 温度 was created successfully.`},
		{"POST /rules", `{"id":"rule1",` + rule, 400, `{"error":1000,"message":"rule rule1 already exists"}`},
		{"POST /rules", `{"id":"a/b",` + rule, 400, `{"error":1000,...cannot be the name of a rule...`},
		{"POST /rules", `{"options":{"sendNilFeld":true},` + rule, 400, `{"error":1000,"message":"options: unknown property \"sendNilFeld\"; did you mean \"sendNilField\"?"}`},
		{"POST /rules", `{"options":{"sendError":"yes"},` + rule, 400, `{"error":1000,"message":"options: sendError: expected true or false, ...`},
		{"POST /rules", `{"options":{"cron":"* * * * *"},` + rule, 400, `{"error":1000,"message":"options: cron is not supported"}`},
		{"POST /rules", `{"sql":"SELECT a FROM demo"}`, 400, `{"error":1000,"message":"a rule needs actions...`},
		{"POST /rules", `{"sql":"SELECT a\nFROM demo WHERE abz(a) > 1","actions":[{"log":{}}]}`, 400, `{"error":1000,"message":"line 2, column 17: unknown function \"abz\"; did you mean \"abs\"?","at":{"line":2,"column":17,"length":6}}`},
		{"POST /rules", `{"sql":"SELECT a FROM demo","actions":[{"file":null}]}`, 400, `{"error":2201,"message":"action 1 (file): path is required","action":0}`},
		{"GET /rules", "", 200, `[{"id":"rule1","name":"rule1","status":"running","tags":null,"trace":false,"version":""},{"id":"温度","name":"温度","status":"stopped","tags":["a"],...`},
		{"GET /rules/%E6%B8%A9%E5%BA%A6/status", "", 200, `{"lastStartTimestamp":0,"lastStopTimestamp":0,"message":"","nextStartTimestamp":0,"status":"stopped"}`},
		{"GET /rules/温度/topo", "", 400, `{"error":1001,...`},
		{"GET /rules/rule1/topo", "", 200, `{"sources":["source_demo"],"edges":{"op_2_decoder":["op_3_filter"],"op_3_filter":["op_4_project"],"op_4_project":["op_log_0_0_transform"],` +
			`"op_log_0_0_transform":["op_log_0_1_encode"],"op_log_0_1_encode":["sink_log_0"],"source_demo":["op_2_decoder"]}}`},
		{"GET /rules/rule1/explain", "", 200, `{"op":"ProjectPlan_0","info":"Fields:[ a ]"}` + "\n\t" + `{"op":"FilterPlan_1","info":"Condition:{ a > 1 }"}` + "\n\t\t" + `{"op":"DataSourcePlan_2",...`},
		{"POST /rules/rule1/stop", "", 200, `Rule rule1 was stopped.`},
		{"POST /rules/rule1/stop", "", 200, `Rule rule1 was stopped.`},
		{"GET /rules/rule1", "", 200, `{"actions":[{"log":{}}],"id":"rule1","sql":"SELECT a FROM demo WHERE a > 1","triggered":false}`},
		{"GET /v2/rules/rule1/status", "", 200, `{..."message":"canceled manually",..."source_demo_0_records_in_total":0,..."status":"stopped"}`},
		{"POST /rules/rule1/start", "", 200, `Rule rule1 was started`},
		{"POST /rules/rule1/restart", "", 200, `Rule rule1 was restarted`},
		{"PUT /rules/温度", `{` + rule, 200, `Rule 温度 was updated successfully.`},
		{"PUT /rules/温度", `{"id":"other",` + rule, 400, `{"error":1000,...`},
		{"GET /rules/status/all", "", 200, `{"rule1":{"status":"running","last_exception":"","exceptions_total":0},"温度":{"status":"running",...`},
		{"POST /rules/validate", `{"id":"rule1",` + rule, 200, `{"sources":["demo"],"valid":true}`},
		{"POST /rules/validate", `{"sql":"SELECT a FROM dem","actions":[{"log":{}}]}`, 422, `line 1, column 15: unknown stream "dem"; did you mean "demo"?`},
		{"DELETE /rules/rule1", "", 200, `Rule rule1 is dropped.`},
		{"DELETE /rules/rule1", "", 400, `{"error":1000,...`},
		{"GET /rules/rule1", "", 404, `{"error":1002,...`},
		{"POST /rules/rule1/start", "", 404, `{"error":1002,...`},
		{"PATCH /rules", "", 405, ``},
		{"GET /nothing", "", 404, `404 page not found`},
		{"GET /ping", "", 200, ``},
		{"GET /", "", 200, `{"version":...,"upTimeSeconds":...,"cpuUsage":"...%"...`},
	})
}

func TestSecretsAreWriteOnly(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(c *config.Config) { c.BrokerPassword = "hush-1" })
	way := `"server":"` + s.broker.URL() + `","username":"u","password":`
	s.converse([]exchange{
		{"POST /streams", demoStream, 201, `...`},
		{"PUT /metadata/sources/mqtt/confKeys/k", `{` + way + `"hush-1"}`, 200, ``},
		{"PUT /metadata/sources/mqtt/confKeys/k", `{"sever":"x"}`, 400, `{"error":5000,...did you mean \"server\"?"}`},
		{"GET /metadata/sources/yaml/mqtt", "", 200, `{"default":{..."password":"******",...},"k":{"password":"******",...`},
		{"GET /metadata/sources/yaml/nope", "", 400, `{"error":5000,...`},
		{"DELETE /metadata/sources/mqtt/confKeys/k", "", 200, ``},
		{"DELETE /metadata/sources/mqtt/confKeys/k", "", 400, `{"error":5000,...`},
		{"POST /connections", `{"id":"c","typ":"mqt","props":{}}`, 400, `{"error":1000,"message":"typ: unknown source type...`},
		{"POST /connections", `{"id":"c","typ":"mqtt","props":{` + way + `"******"}}`, 400, `...password is masked...`},
		{"POST /connections", `{"id":"c","typ":"mqtt","props":{` + way + `"hush-1"}}`, 201, `success`},
		{"GET /connections", "", 200, `[{"id":"c","typ":"mqtt","props":{"password":"******",...},"isNamed":true,"status":...`},
		{"POST /rules", `{"id":"r","sql":"SELECT * FROM demo","actions":[{"mqtt":{"topic":"o",` + way + `"hush-1"}},{"mqtt":{"topic":"p","connectionSelector":"c"}}]}`, 201, `...`},
		{"GET /connections/c", "", 200, `{"id":"c",..."refCount":1}`},
		{"DELETE /connections/c", "", 400, `{"error":1000,"message":"connection c is used by a running rule"}`},
	})
	// What was shown can be sent back, and still connects.
	shown := s.must("GET", "/rules/r", "")
	assert.NotContains(t, shown, "hush")
	s.must("POST", "/rules/r/stop", "")
	s.must("PUT", "/connections/c", s.must("GET", "/connections/c", ""))
	s.must("PUT", "/rules/r", shown)
	testkit.Eventually(t, func(c *assert.CollectT) {
		status := s.status("r")
		assert.EqualValues(c, 1, status["sink_mqtt_0_0_connection_status"])
		assert.EqualValues(c, 1, status["sink_mqtt_1_0_connection_status"])
	})
}

func TestStatusCountsEachStep(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(c *config.Config) { c.PayloadSize = 1 << 10 })
	s.must("POST", "/streams", demoStream)
	s.must("POST", "/rules", `{"id":"r","sql":"SELECT n FROM demo WHERE n > 0","actions":[{"file":{"path":"o"}}]}`)
	testkit.Connect(t, s.broker.URL()).Send("t/a", "Online", strings.Repeat(" ", 2000), `{"n":"x"}`, `{"n":0}`, `{"n":1}`)
	s.awaitLines("o", `{"n":1}`)
	status := s.status("r")
	for key, want := range map[string]float64{
		"source_demo_0_records_in_total": 5, "source_demo_0_connection_status": 1, "op_2_decoder_0_exceptions_total": 2,
		"op_3_filter_0_records_in_total": 3, "op_3_filter_0_records_out_total": 1, "sink_file_0_0_records_out_total": 1,
		"dropped_undecodable_total": 1, "dropped_too_large_total": 1, "dropped_expression_total": 1, "dropped_action_total": 0,
	} {
		assert.Equal(t, want, status[key], key)
	}
	assert.Contains(t, status["dropped_undecodable_example"], `the payload on t/a is "Online"`)
	assert.Contains(t, status["dropped_too_large_example"], "limits.payloadSize")
}

func TestGuards(t *testing.T) {
	t.Parallel()
	open, locked := newSite(t), newSite(t, func(c *config.Config) { c.Token = "sesame" })
	for _, try := range []struct {
		site    *site
		headers []string
		want    int
	}{
		{open, []string{"Origin", open.url}, 200},
		{open, []string{"Host", "localhost:9081"}, 200},
		{open, []string{"Host", "[::1]:9081"}, 200},
		{open, []string{"Origin", "http://other.example"}, 403},
		{open, []string{"Origin", "http://127.0.0.1:1"}, 403},
		{open, []string{"Origin", "null"}, 403},
		{open, []string{"Host", "localhost.example"}, 403},
		{locked, nil, 401},
		{locked, []string{"Authorization", "Bearer sesam"}, 401},
		{locked, []string{"Authorization", "bearer sesame", "Host", "gateway.example"}, 200},
	} {
		status, _ := try.site.call("GET", "/rules", "", try.headers...)
		assert.Equal(t, try.want, status, try.headers)
	}
}

func TestLimitsAreNamed(t *testing.T) {
	t.Parallel()
	rule := func(statement string) string {
		text, err := json.Marshal(statement)
		require.NoError(t, err)
		return `{"actions":[{"nop":{}}],"sql":` + string(text) + `}`
	}
	nested := func(depth int) string {
		return rule("SELECT " + strings.Repeat("(", depth) + "1" + strings.Repeat(")", depth) + " FROM demo")
	}
	s := newSite(t, func(c *config.Config) { c.RequestSize = 100 << 10 })
	s.must("POST", "/streams", demoStream)
	s.converse([]exchange{
		{"POST /rules", nested(150), 201, `...`},
		{"POST /rules", nested(151), 400, `...limits.sqlDepth...`},
		{"POST /rules", rule("SELECT a FROM demo" + strings.Repeat(" ", 64<<10)), 400, `...limits.sqlSize...`},
		{"POST /rules", strings.Repeat(" ", 101<<10), 413, `...limits.requestSize...`},
	})
}
