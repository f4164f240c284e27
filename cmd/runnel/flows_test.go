package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/testkit"
)

const sortingGraph = `"graph": {"nodes": {
	"in": {"type": "source", "nodeType": "mqtt", "props": {"datasource": "t"}, "ui": {"x": 1}},
	"hot": {"type": "operator", "nodeType": "filter", "props": {"expr": "t > 50", "errorTo": "bad"}},
	"pairs": {"type": "operator", "nodeType": "aggregate", "props": {"window": {"type": "TumblingCountWindows", "size": 2}, "columns": [{"name": "sum", "fn": "SUM", "field": "t"}]}},
	"alarm": {"type": "sink", "nodeType": "file", "props": {"path": "alarm"}},
	"rest": {"type": "sink", "nodeType": "file", "props": {"path": "rest"}},
	"bad": {"type": "sink", "nodeType": "file", "props": {"path": "bad", "fields": ["t"]}}},
	"topo": {"sources": ["in"], "edges": {"in": ["hot"], "hot": [["alarm"], ["pairs"]], "pairs": ["rest"]}}}`

func TestAGraphShowsEachNode(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.must("POST", "/rules", `{"id": "g", `+sortingGraph+`}`)
	s.awaitConnected("g")
	tapped, atSink := s.listen("/rules/g/tap?node=pairs"), s.listen("/rules/g/tap?node=bad")
	testkit.Connect(t, s.broker.URL()).Send("t", `{"t":60}`, `{"t":1}`, `{"t":2}`, `{"t":3}`, `{"t":"warm"}`, `nonsense`)
	assert.Equal(t, `{"sum":3}`, tapped())
	assert.Contains(t, atSink(), `"error":"t > 50: cannot compare`)
	s.awaitLines("alarm", `{"t":60}`)
	s.awaitLines("rest", `{"sum":3}`)
	s.awaitLines("bad", `{"t":"warm"}`)
	testkit.Eventually(t, func(c *assert.CollectT) {
		status := s.status("g")
		for node, want := range map[string]string{"source_in": "6 5 1 0", "op_hot": "5 4 1 0", "op_pairs": "3 1 0 1", "sink_rest": "1 1 0 0"} {
			got := fmt.Sprint(status[node+"_0_records_in_total"], status[node+"_0_records_out_total"], status[node+"_0_exceptions_total"], status[node+"_0_buffer_length"])
			assert.Equal(c, want, got, "rows in, out, failed and buffered at %s", node)
		}
		assert.EqualValues(c, 0, status["dropped_expression_total"], "errorTo has taken it")
	})
	s.converse([]exchange{
		{"GET /rules/g", "", 200, `..."ui":{"x":1}...`},
		{"GET /rules/g/topo", "", 200, `{"sources":["source_in"],"edges":{"op_hot":[...],"op_pairs":["sink_rest"],"source_in":["op_hot"]}}`},
		{"GET /rules/g/explain", "", 200, `...{"op":"aggregate",..."node":"pairs","blocking":true,"next":["rest"]}...`},
	})
	assert.Regexp(t, `pairs +rest +aggregate \(blocking\)`, s.expect(0, "NODE", "rule", "explain", "g"))
}

func TestAGraphsFaultsComeByNode(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	faulty := "{" + strings.NewReplacer(`"datasource": "t"`, `"datasource": "t", "qso": 1`, "t > 50", "t >", `{"path": "rest"}`, `{}`, `"ui"`, `"position"`).Replace(sortingGraph) + "}"
	nodes := `..."nodes":{"hot":"expr: line 1, column 4: ...","in":"unknown property \"position\"...","rest":"path is required"}}`
	s.converse([]exchange{
		{"POST /rules/validate", faulty, 422, nodes},
		{"POST /rules", faulty, 400, nodes},
		{"POST /rules/validate", "{" + sortingGraph + "}", 200, `{"sources":["in"],"valid":true}`},
		{"POST /rules", `{"sql": "SELECT 1 FROM a", ` + sortingGraph + "}", 400, `...neither sql nor actions...`},
	})
}

func TestASubflowThatNoRuleCouldRunIsNotStored(t *testing.T) {
	t.Parallel()
	flow := func(source, properties string) string {
		return `{"params": {"field": "t"}, "graph": {"topo": {"edges": {"in": ["d"], "d": ["out"]}}, "nodes": {"in": {"type": "source", ` + source + `},
			"d": {"type": "operator", "nodeType": "dedup", "props": ` + properties + `}, "out": {"type": "sink", "nodeType": "output"}}}}`
	}
	const input = `"nodeType": "input"`
	newSite(t).converse([]exchange{
		{"PUT /flows/f", flow(input, `{"fields": ["${feld}"]}`), 400, `...node d: there is no parameter \"feld\"; did you mean...`},
		{"PUT /flows/f", flow(input, `{"errorTo": ["out"]}`), 400, `...node d: errorTo...`},
		{"PUT /flows/f", flow(`"nodeType": "mqtt", "props": {"datasource": "t"}`, `{}`), 400, `...one source of the nodeType input...`},
		{"PUT /flows/f", flow(input, `{"fields": ["${field}"]}`), 200, `Flow f is stored.`},
	})
}

func TestAPreviewRunsAnUnfinishedFlowAndWritesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	require.NoError(t, os.WriteFile(filepath.Join(s.files, "in.csv"), []byte("t\n70\n1\n"), 0o600))
	unfinished := strings.Replace(sortingGraph, `"SUM"`, `"TOTAL"`, 1)
	samples := `, "samples": {"in": [{"t": 60}, {"t": 1}, {"t": "warm"}, {"t": 2}]}}`
	fromFile := strings.Replace(sortingGraph, `"mqtt", "props": {"datasource": "t"}`, `"file", "props": {"datasource": "in.csv", "actionAfterRead": 1}`, 1)
	s.converse([]exchange{
		{"POST /rules/preview", `{"node": "hot", ` + unfinished + samples, 200, `{"rows":[{"t":60}],"failures":[{"place":"in row 3","error":"t > 50: ..."}]}`},
		{"POST /rules/preview", `{"node": "hot", "output": 1, "limit": 1, ` + unfinished + samples, 200, `{"rows":[{"t":1}],...`},
		{"POST /rules/preview", `{"node": "hot", "errors": true, ` + unfinished + samples, 200, `{"rows":[{"t":"warm","error":"..."}],"failures":[]}`},
		{"POST /rules/preview", `{"node": "rest", ` + unfinished + samples, 400, `..."nodes":{"pairs":"...TOTAL...`},
		{"POST /rules/preview", `{"node": "rest", ` + sortingGraph + samples, 200, `{"rows":[{"sum":3}],...`},
		{"POST /rules/preview", `{"node": "hot", ` + sortingGraph + `, "samples": {"in": [{}, null, 5]}}`, 400, `...in row 2 is no object...`},
		{"POST /rules/preview", `{"node": "hott", ` + sortingGraph + samples, 400, `...did you mean...`},
		{"POST /rules/preview", `{"node": "alarm", "timeout": "1m", ` + fromFile + "}", 200, `{"rows":[{"t":70}],"failures":[]}`},
	})
	testkit.Connect(t, s.broker.URL()).Retain("t", `{"t":99}`)
	assert.Equal(t, `{"rows":[{"t":99}],"failures":[]}`, s.must("POST", "/rules/preview", `{"node": "hot", "limit": 1, "timeout": "1m", `+sortingGraph+"}"))
	written, err := os.ReadDir(s.files)
	require.NoError(t, err)
	assert.Len(t, written, 1)
}

func TestASubflowNodeCountsWhatLeavesItsFlow(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.must("PUT", "/flows/hot", `{"graph": {"nodes": {"in": {"type": "source", "nodeType": "input"}, "out": {"type": "sink", "nodeType": "output"},
		"f": {"type": "operator", "nodeType": "filter", "props": {"expr": "t > 50"}}}, "topo": {"edges": {"in": ["f"], "f": ["out"]}}}}`)
	s.must("POST", "/rules", `{"id": "g", "graph": {"nodes": {"in": {"type": "source", "nodeType": "mqtt", "props": {"datasource": "t"}},
		"sub": {"type": "operator", "nodeType": "subflow", "props": {"flow": "hot"}},
		"out": {"type": "sink", "nodeType": "file", "props": {"path": "out"}}}, "topo": {"edges": {"in": ["sub"], "sub": ["out"]}}}}`)
	s.awaitConnected("g")
	testkit.Connect(t, s.broker.URL()).Send("t", `{"t":1}`, `{"t":2}`, `{"t":60}`)
	s.awaitLines("out", `{"t":60}`)
	s.converse([]exchange{
		{"GET /rules/g/status", "", 200, `..."op_sub_0_records_in_total":3,"op_sub_0_records_out_total":1,...`},
		{"GET /rules/g/explain", "", 200, `...{"op":"subflow",..."node":"sub",...`},
	})
}

func TestStepsCountEachOutput(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.must("PUT", "/flows/sign", `{"graph": {"nodes": {"in": {"type": "source", "nodeType": "input"},
		"f": {"type": "operator", "nodeType": "filter", "props": {"expr": "t > 50"}},
		"a": {"type": "sink", "nodeType": "output"}, "b": {"type": "sink", "nodeType": "output"}}, "topo": {"edges": {"in": ["f"], "f": [["b"], ["a"]]}}}}`)
	s.must("POST", "/rules", `{"id": "g", "triggered": false, "graph": {"nodes": {"in": {"type": "source", "nodeType": "mqtt", "props": {"datasource": "t"}},
		"some": {"type": "operator", "nodeType": "filter", "props": {"expr": "t > 0"}},
		"which": {"type": "operator", "nodeType": "switch", "props": {"cases": ["t > 1", "t > 2"]}},
		"sub": {"type": "operator", "nodeType": "subflow", "props": {"flow": "sign"}},
		"out": {"type": "sink", "nodeType": "nop"}}, "topo": {"edges": {"in": ["some"], "some": ["which"], "which": ["sub"], "sub": [["out"], []]}}}}`)
	assert.JSONEq(t, `{"status":"stopped","message":"","lag":0,"drops":[],"steps":[]}`, s.must("GET", "/rules/g/steps", ""))
	s.must("POST", "/rules/g/start", "")
	s.awaitConnected("g")
	testkit.Connect(t, s.broker.URL()).Send("t", `[{"t":-1},{"t":0},{"t":"warm"},{"t":1},{"t":2},{"t":3},{"t":60}]`)
	testkit.Eventually(t, func(c *assert.CollectT) {
		assert.Contains(c, s.must("GET", "/overview", ""), `"kind":"flow"`+`,"name":"g","tags":[],"status":"running","in":1,"out":2`)
	})
	steps := s.must("GET", "/rules/g/steps", "")
	for _, want := range []string{
		`"drops":[{"reason":"expression","count":1,"example":"t > 0: cannot compare`,
		`"link":"connected","next":["op_some"]}`,
		`{"id":"op_some","name":"some","kind":"op","in":7,"out":4,"outputs":[4,2],"failed":1,"lastError":"t > 0`,
		`{"id":"op_which","name":"which","kind":"op","in":4,"out":3,"outputs":[3,2,1],"failed":0,"lastError":"","lastErrorTime":0,`,
		`{"id":"op_sub","name":"sub","kind":"op","in":3,"out":3,"outputs":[2,1],`,
		`{"id":"op_sub/f","name":"sub/f","kind":"op","in":3,"out":3,"outputs":[1,2],`,
		`{"id":"sink_out","name":"out","kind":"sink","in":2,"out":2,"outputs":[],`,
	} {
		assert.Contains(t, steps, want)
	}
}
