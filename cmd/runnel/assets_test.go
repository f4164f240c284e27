package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/config"
	"runnel/internal/engine"
	"runnel/internal/props"
	"runnel/internal/testkit"
)

// assetOrigin can be sent nothing, since only a task has an asset input.
func assetOrigin(*site) *origin {
	return &origin{counterpart: counterpart{properties: `{"param": "n", "paramType": "INTEGER"}`}}
}

// assetDestination gathers the values of a property with a task. Its count windows only grow.
func assetDestination(s *site) *destination {
	s.must("PUT", "/flows/gather", taskFlow("INTEGER", "OBJECT",
		`"aggregate", "props": {"window": {"type": "SlidingCountWindows", "size": 1000, "slide": 1}, "columns": [{"name": "y", "fn": "ARRAY", "field": "x"}]}`))
	s.must("PUT", "/models/m", `{"properties": {"n": {"type": "INTEGER"}, "all": {"type": "OBJECT"}},
		"tasks": {"gather": {"flow": "gather", "inputs": {"x": "n"}, "outputs": {"y": "all"}}}}`)
	s.must("PUT", "/assets/a", `{"model": "m"}`)
	return &destination{counterpart{properties: `{"asset": "a"}`}, func() (rows []string) {
		var numbers []int
		require.NoError(s.t, json.Unmarshal(s.asset("a").Properties["all"].Value, &numbers))
		for _, n := range numbers {
			rows = append(rows, testkit.Numbered(n, n+1)...)
		}
		return rows
	}}
}

// taskFlow has one operator between the params x and y.
func taskFlow(in, out, operator string) string {
	return fmt.Sprintf(`{"graph": {"nodes": {
		"in": {"type": "source", "nodeType": "asset", "props": {"param": "x", "paramType": %q}},
		"op": {"type": "operator", "nodeType": %s},
		"out": {"type": "sink", "nodeType": "asset", "props": {"param": "y", "paramType": %q}}},
		"topo": {"edges": {"in": ["op"], "op": ["out"]}}}}`, in, operator, out)
}

func computing(expression string) string {
	return fmt.Sprintf(`"compute", "props": {"columns": [{"name": "y", "expr": %q}]}`, expression)
}

const boilerModel = `{"properties": {
	"t": {"type": "DOUBLE", "unit": "C"}, "mean": {"type": "DOUBLE"}, "half": {"type": "DOUBLE"},
	"starts": {"type": "INTEGER"}, "mode": {"type": "STRING"}, "place": {"type": "OBJECT"}},
	"tasks": {
		"smooth": {"flow": "pairs", "inputs": {"x": "t"}, "outputs": {"y": "mean"}},
		"halve": {"flow": "halve", "inputs": {"x": "mean"}, "outputs": {"y": "half"}}}}`

var pairsFlow = taskFlow("DOUBLE", "DOUBLE",
	`"aggregate", "props": {"window": {"type": "TumblingCountWindows", "size": 2}, "columns": [{"name": "y", "fn": "AVERAGE", "field": "x"}]}`)

func newBoilers(t *testing.T, adjust ...func(*config.Config)) *site {
	t.Parallel()
	s := newSite(t, adjust...)
	s.must("PUT", "/flows/pairs", pairsFlow)
	s.must("PUT", "/flows/halve", taskFlow("DOUBLE", "DOUBLE", computing("x / 2")))
	s.must("PUT", "/models/boiler", boilerModel)
	s.must("POST", "/assets", `{"id": "b1", "model": "boiler"}`)
	s.must("PUT", "/assets/b2", `{"model": "boiler", "description": "in the cellar"}`)
	return s
}

func (s *site) asset(id string) (asset engine.AssetState) {
	require.NoError(s.t, json.Unmarshal([]byte(s.must("GET", "/assets/"+id, "")), &asset))
	return asset
}

func (s *site) set(id string, updates ...string) {
	for _, update := range updates {
		s.must("POST", "/assets/"+id+"/properties", update)
	}
}

// awaitValues waits until an asset has just these values.
func (s *site) awaitValues(id, want string) {
	s.t.Helper()
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		values := props.Set{}
		for name, reading := range s.asset(id).Properties {
			if reading.Time != nil {
				values[name] = reading.Value
			}
		}
		assert.JSONEq(c, want, string(props.JSON(values)))
	})
}

func (s *site) refusesWith(method, path, body, want string) {
	s.t.Helper()
	status, reply := s.call(method, path, body)
	var failure struct{ Message string }
	_ = json.Unmarshal([]byte(reply), &failure)
	assert.Equal(s.t, 4, status/100, reply)
	assert.Contains(s.t, failure.Message, want)
}

func TestTasksRunForEachAssetAndFeedEachOtherAcrossARestart(t *testing.T) {
	s := newBoilers(t)
	s.set("b1", `{"t": 2, "mode": "eco"}`, `{"starts": 3.0, "place": {"floor": [1]}, "mode": null}`)
	s.set("b2", `{"t": 100}`)
	s.stop()
	s.start()
	s.must("POST", "/assets/b1/properties?time=1700000000000", `{"t": 4}`)
	s.awaitValues("b1", `{"t": 4, "mean": 3, "half": 1.5, "starts": 3, "mode": "eco", "place": {"floor": [1]}}`)
	s.awaitValues("b2", `{"t": 100}`)
	assert.EqualValues(t, int64(1700000000000), *s.asset("b1").Properties["t"].Time)
	testkit.Eventually(t, func(c *assert.CollectT) {
		assert.Contains(c, s.must("GET", "/models/boiler/status", ""),
			`{"assets":2,"tasks":{"halve":{"rule":"boiler.halve","status":"running","message":"","lag":0,"outputs":1,"errors":0,`)
	})
	for query, want := range map[string][]string{"": {"b1", "b2"}, "limit=1": {"b1"}, "model=boiler&after=b1": {"b2"}} {
		var list []engine.AssetState
		require.NoError(t, json.Unmarshal([]byte(s.must("GET", "/assets?"+query, "")), &list))
		require.Len(t, list, len(want))
		assert.Equal(t, want[0], list[0].ID)
	}
}

func TestABadUpdateChangesNothing(t *testing.T) {
	s := newBoilers(t, func(c *config.Config) { c.StateSize = 1 << 20 })
	for update, want := range map[string]string{
		`{"mode": "eco", "t": "hot"}`: `asset b1: t has the type DOUBLE, and cannot be text "hot"`,
		`{"starts": 1.5}`:             "starts has the type INTEGER",
		`{"mode": 1}`:                 "mode has the type STRING",
		`{"place": "here"}`:           "place has the type OBJECT",
		`{"t": 1, "modee": "eco"}`:    `model boiler has no property "modee"`,
		`{}`:                          "no property",
		`[1]`:                         "expected an object",
		`{"mode": "` + strings.Repeat("x", 1<<20) + `"}`: "limits.stateSize",
	} {
		s.refusesWith("POST", "/assets/b1/properties", update, want)
	}
	s.refusesWith("POST", "/assets/b3/properties", `{"t": 1}`, "asset b3 is not found")
	s.refusesWith("POST", "/assets/b1/properties?time=noon", `{"t": 1}`, "time: expected")
	s.refusesWith("POST", "/assets/b1/properties?tim=1", `{"t": 1}`, "unknown parameter")
	s.awaitValues("b1", `{}`)
}

func TestTheAssetActionSetsPropertiesAndCountsWhatItCannot(t *testing.T) {
	s := newBoilers(t)
	s.createStream(contractStream)
	s.must("POST", "/rules", contractRule("SELECT * FROM in1", "asset", `{"asset": "b{{.n}}", "properties": {"t": "celsius"}, "timeField": "at"}`))
	for i, bad := range [][2]string{
		{`{"n": 7, "celsius": 1, "at": 5}`, `there is no asset "b7"`},
		{`{"n": 1, "celsius": true, "at": 5}`, "asset b1: t has the type DOUBLE, and cannot be boolean true"},
		{`{"n": 1, "celsius": 1}`, "timeField"},
		{`{"n": 1, "at": 5}`, "has a value for no property of model boiler"},
	} {
		s.publishTo("in1", bad[0])
		testkit.Eventually(t, func(c *assert.CollectT) {
			status := s.status("r")
			assert.EqualValues(c, i+1, status["dropped_action_total"])
			assert.Contains(c, status["dropped_action_example"], bad[1])
		})
	}
	s.publishTo("in1", `{"n": 1, "celsius": 1, "at": 5}`, `{"n": 2, "celsius": 9, "at": 6}`, `{"n": 1, "celsius": 2, "at": 7}`)
	s.awaitValues("b1", `{"t": 2, "mean": 1.5, "half": 0.75}`)
	assert.EqualValues(t, 6, *s.asset("b2").Properties["t"].Time)

	s.must("PUT", "/rules/r", contractRule("SELECT * FROM in1", "asset", `{"assetField": "id"}`))
	s.publishTo("in1", `{"id": "b2", "mode": "eco", "other": 1}`)
	s.awaitValues("b2", `{"t": 9, "mode": "eco"}`)
}

func TestWhatWouldBreakATaskIsRefused(t *testing.T) {
	s := newBoilers(t)
	for _, edit := range [][3]string{
		{`"y": "half"`, `"y": "t"`, "round for ever, from task halve to smooth to halve"},
		{`"y": "half"`, `"y": "mean"`, "round for ever"},
		{`"y": "half"`, `"y": "mode"`, "task halve: outputs: y has the type DOUBLE, but the property mode has STRING"},
		{`"y": "half"`, `"y": "halff"`, `no property "halff"`},
		{`"x": "t"`, `"z": "t"`, "inputs: x is bound to no property"},
		{`"x": "t"`, `"x": "t", "z": "t"`, `has none with the param "z"`},
		{`"flow": "pairs"`, `"flow": "pears"`, `there is no flow "pears"`},
		{`"flow": "pairs"`, `"flow": "pairs", "params": {"n": 1}`, `no parameter "n"`},
		{`"flow": "pairs"`, `"flow": "pairs", "options": {"fast": 1}`, "unknown property"},
		{`"OBJECT"`, `"BLOB"`, "property place"},
		{`"place"`, `"short": "DOUBLE", "place"`, "property short: expected a JSON object"},
		{`"place"`, `"T"`, "only in case"},
		{`"place"`, "\"a`b\"", "use letters"},
	} {
		s.refusesWith("PUT", "/models/boiler", strings.Replace(boilerModel, edit[0], edit[1], 1), edit[2])
	}
	s.refusesWith("PUT", "/flows/halve", taskFlow("INTEGER", "DOUBLE", computing("x")), "task halve of model boiler would stop working: inputs: x has the type INTEGER")
	s.refusesWith("PUT", "/flows/other", taskFlow("DOUBLE", "DOUBLE", computing("z")), `node op: `)
	s.refusesWith("PUT", "/flows/other", strings.Replace(pairsFlow, `"sink", "nodeType": "asset"`, `"sink", "nodeType": "log"`, 1), "node out: a flow with an asset")
	s.refusesWith("PUT", "/flows/other", strings.Replace(pairsFlow, `"source", "nodeType": "asset"`, `"source", "nodeType": "mqtt"`, 1), "node in: a flow with an asset")
	s.refusesWith("PUT", "/rules/r", pairsFlow, "an asset input belongs in a stored flow")
	s.refusesWith("PUT", "/assets/b3", `{"model": "boiller"}`, `there is no model "boiller"`)
	s.refusesWith("POST", "/assets", `{"id": "b1", "model": "boiler"}`, "asset b1 already exists")
	s.refusesWith("DELETE", "/flows/halve", "", "flow halve is used by task halve of model boiler")
	s.refusesWith("DELETE", "/models/boiler", "", "model boiler is used by asset b1")
	s.refusesWith("DELETE", "/rules/boiler.halve", "", "is a task")
	s.refusesWith("POST", "/rules/boiler.halve/stop", "", "is a task")
	s.set("b1", `{"t": 2}`, "\uFEFF"+`{"t": 4}`)
	s.awaitValues("b1", `{"t": 4, "mean": 3, "half": 1.5}`)
}

func TestChangesKeepWhatTheyLeaveAlone(t *testing.T) {
	s := newBoilers(t)
	s.set("b1", `{"t": 2, "mode": "eco", "starts": 1}`)
	s.set("b2", `{"mode": "off"}`)
	s.must("PUT", "/flows/halve", taskFlow("DOUBLE", "DOUBLE", computing("x / 4")))
	s.must("PUT", "/models/boiler", strings.Replace(s.must("GET", "/models/boiler", ""), "INTEGER", "DOUBLE", 1))
	s.must("DELETE", "/assets/b2", "")
	s.must("PUT", "/assets/b2", `{"model": "boiler"}`)
	s.set("b1", `{"t": 4}`)
	for range 2 {
		s.awaitValues("b1", `{"t": 4, "mean": 3, "half": 0.75, "mode": "eco"}`)
		s.awaitValues("b2", `{}`)
		s.stop()
		s.start()
	}

	s.must("PUT", "/models/boiler", `{"properties": {"t": {"type": "DOUBLE"}}}`)
	s.set("b2", `{"t": 7}`)
	s.stop()
	s.start()
	s.awaitValues("b1", `{"t": 4}`)
	s.awaitValues("b2", `{"t": 7}`)
	assert.JSONEq(t, `[]`, s.must("GET", "/rules", ""))
}

func TestModelsAndAssetsAreExportedAndImported(t *testing.T) {
	s := newBoilers(t)
	export := s.must("GET", "/data/export", "")
	importing := func(content string) string { return fmt.Sprintf(`{"content": %s}`, props.JSON(content)) }
	s.set("b1", `{"t": 2}`)
	s.must("POST", "/data/import", importing(export))
	assert.Contains(t, s.must("POST", "/data/import?dryRun=1", importing(`{"rules": {}}`)), "asset b1 is deleted")
	s.refusesWith("POST", "/data/import?partial=1", importing(`{"assets": {"b3": {"model": "pump"}}}`), "there is no model")
	s.set("b1", `{"t": 4}`)
	s.awaitValues("b1", `{"t": 4, "mean": 3, "half": 1.5}`)

	s.must("POST", "/data/import", importing(`{"rules": {}}`))
	assert.JSONEq(t, `[]`, s.must("GET", "/models", ""))
	assert.NoDirExists(t, s.config.Data+"/"+engine.JournalDir+"/model.boiler")
	s.must("POST", "/data/import", importing(export))
	assert.JSONEq(t, export, s.must("GET", "/data/export", ""))
	s.set("b1", `{"mean": 8}`)
	s.awaitValues("b1", `{"mean": 8, "half": 4}`)
}
