package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"runnel/internal/testkit"
)

func TestARefusalSaysWhere(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createStream(`CREATE STREAM demo (n BIGINT) WITH (DATASOURCE="t")`)
	s.must("PUT", "/rules/r", `{"sql":"SELECT n FROM demo","actions":[{"file":{"path":"a"}}]}`)
	rule := func(statement, action string) string {
		return `{"sql":"` + statement + `","actions":[{"nop":{}},` + action + `]}`
	}
	for body, ending := range map[string]string{
		rule(`SELECT 1,\n'😀', größe FROM demo`, `{"nop":{}}`): `,"at":{"line":2,"column":6,"length":5}}`,
		rule(`SELECT n FROM`, `{"nop":{}}`):                   `,"at":{"line":1,"column":14,"length":0}}`,
		rule(`SELECT n FROM demo`, `{"file":{}}`):             `path is required","action":1}`,
		rule(`SELECT n FROM demo`, `{"file":{"path":"a"}}`):   `/a","action":1}`,
		`{"sql":"SELECT n FROM demo","actions":[{"fil":{}}]}`: `,"action":0}`,
		`{}`: `"message":"a rule needs sql or a graph"}`,
	} {
		status, reply := s.call("POST", "/rules/validate", body, "Accept", "application/json")
		assert.Equal(t, 422, status, reply)
		assert.True(t, strings.HasSuffix(reply, ending), reply)
		s.converse([]exchange{{"POST /rules", body, 400, "..." + ending}})
	}
	s.converse([]exchange{
		{"POST /rules/validate", rule(`SELECT m FROM demo`, `{"nop":{}}`), 422, `line 1, column 8: ...`},
		{"POST /rules/validate", `{"id":"r","sql":"SELECT n FROM demo","actions":[{"file":{"path":"a"}}]}`, 200, `{"sources":["demo"],"valid":true}`},
		{"POST /streams", `{"sql":"CREATE STREAM s (n BIGIN) WITH ()"}`, 400, `...,"at":{"line":1,"column":20,"length":5}}`},
		// These faults have places, but in other texts.
		{"PUT /streams/demo", `{"sql":"CREATE STREAM demo (m BIGINT) WITH (DATASOURCE='t')"}`, 400, `...rule r would stop working: line 1, column 8..."}`},
		{"POST /rules", "{" + strings.Replace(sortingGraph, "t > 50", "t >", 1) + "}", 400, `...,"nodes":{"hot":"expr: line 1, column 4: ..."}}`},
	})
}

func TestADryRunOnlyChecks(t *testing.T) {
	t.Parallel()
	const valid = "It is valid, and nothing was changed."
	newSite(t).converse([]exchange{
		{"PUT /streams/demo?dryRun=1", demoStream, 200, valid},
		{"PUT /streams/demo?dryrun=1", demoStream, 400, `...did you mean \"dryRun\"...`},
		{"PUT /tables/t?dryRun=1", `{"sql":"CREATE TABLE t () WITH (TYPE='memory', DATASOURCE='t')"}`, 200, valid},
		{"PUT /tables/t?dryRun=1", `{"sql":"CREATE TABLE t () WITH (TYP='memory')"}`, 400, `{"error":3000,..."at":{"line":1,"column":25,"length":3}}`},
		{"PUT /flows/f?dryRun=1", "{" + sortingGraph + "}", 200, valid},
		{"PUT /flows/f?dryRun=1", "{" + strings.Replace(sortingGraph, "t > 50", "t >", 1) + "}", 400, `..."nodes":{"hot":...`},
		{"PUT /models/m?dryRun=1", `{"properties":{"t":{"type":"DOUBLE"}}}`, 200, valid},
		{"PUT /models/m?dryRun=1", `{"tasks":{"t":{"flow":"f","inputs":{},"outputs":{}}}}`, 400, `...task t...`},
		{"GET /streams", "", 200, "[]"},
		{"GET /tables", "", 200, "[]"},
		{"GET /flows", "", 200, "[]"},
		{"GET /models", "", 200, "[]"},
	})
}

func TestAPreviewRunsAStatement(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.must("POST", "/streams", demoStream)
	s.createStream(`CREATE STREAM other () WITH (DATASOURCE="o")`)
	testkit.Connect(t, s.broker.URL()).Retain("t/x", `{"n":7}`)
	const hourly = `{"sql":"SELECT sum(6 / n) AS s FROM demo WHERE 1 / n >= 0 GROUP BY TUMBLINGWINDOW(hh, 1)",`
	s.converse([]exchange{
		{"POST /rules/preview", hourly + `"samples":{"demo":[{"n":1},{"n":0},{"@wait":"1h"},{"n":2}],"other":[{}]}}`, 200,
			`{"rows":[{"s":6},{"s":3}],"failures":[{"place":"demo row 2","error":"...division by zero"}]}`},
		{"POST /rules/preview", hourly + `"samples":{"dem":[{}]}}`, 400, `...did you mean \"demo\"...`},
		{"POST /rules/preview", hourly + `"node":"hot",` + sortingGraph + "}", 400, `...either sql, or a graph and a node...`},
		{"POST /rules/preview", `{"sql":"SELECT n FROM demo WHERE"}`, 400, `..."at":{"line":1,"column":25,"length":0}}`},
		{"POST /rules/preview", `{"sql":"SELECT n + 1 AS m FROM demo","limit":1,"timeout":"1m"}`, 200, `{"rows":[{"m":8}],"failures":[]}`},
	})
}

func TestAPreviewHasARulesSecretsOnlyAtTheSameServer(t *testing.T) {
	t.Parallel()
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `{"known":%t}`, r.Header.Get("Token") == "hunter2")
	})
	own, other := httptest.NewServer(echo), httptest.NewServer(echo)
	t.Cleanup(own.Close)
	t.Cleanup(other.Close)
	flow := func(url, token string) string {
		return `"graph":{"nodes":{"in":{"type":"source","nodeType":"httppull","props":{"url":"` + url + `","headers":{"Token":"` + token + `"}}},
			"out":{"type":"sink","nodeType":"nop"}},"topo":{"edges":{"in":["out"]}}}}`
	}
	s := newSite(t)
	s.must("POST", "/rules", `{"id":"r","triggered":false,`+flow(own.URL, "hunter2"))
	const ask = `{"node":"in","limit":1,"timeout":"1m",`
	s.converse([]exchange{
		{"POST /rules/preview", ask + `"id":"r",` + flow(own.URL, "******"), 200, `{"rows":[{"known":true}],"failures":[]}`},
		{"POST /rules/preview", ask + `"id":"r",` + flow(other.URL, "******"), 400, `...Token is masked...`},
		{"POST /rules/preview", ask + flow(own.URL, "******"), 400, `...Token is masked...`},
		{"POST /rules/preview", ask + `"id":"r","samples":{"in":[{"n":1}]},` + flow(other.URL, "******"), 200, `{"rows":[{"n":1}],"failures":[]}`},
	})
}
