package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/config"
	"runnel/internal/props"
	"runnel/internal/testkit"
)

func content(export string) string { return string(props.JSON(map[string]string{"content": export})) }

func nopRule(statement, more string) string {
	return string(props.JSON(`{"sql":"` + statement + `","actions":[{"nop":{}}]` + more + `}`))
}

const streamA = `"a":"CREATE STREAM a () WITH (DATASOURCE='a', CONF_KEY='plant')"`

func TestAnImportIsTakenWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	good := `{"streams":{` + streamA + `},"tables":{},"rules":{"r":` + nopRule("SELECT * FROM a", `,"triggered":false`) + `}}`
	bad := `{"streams":{` + streamA + `,"b":"CREATE STREAM b () WITH (TYPE='edgex')"},"scripts":{"f":"x"},
		"rules":{"r":` + nopRule("SELECT * FROM a", "") + `,"s":` + nopRule("SELECT f(x) FROM a", "") + `,"t":` + nopRule("SELECT * FROM c", "") + `}}`
	require.NoError(t, os.WriteFile(filepath.Join(s.files, "e.json"), []byte("\uFEFF"+good), 0o600))
	s.converse([]exchange{
		{"POST /streams", demoStream, 201, "..."},
		{"POST /data/import", content(bad), 400, `{"error":1000,"message":"{...\"rules\":{\"s\":\"line 1, column 8: unknown function ...\"t\":...` +
			`\"scripts\":{\"f\":...\"streams\":{\"b\":\"stream b: unknown source type ...`},
		{"GET /data/import/status", "", 200, `{..."rules":{"s":...`},
		{"POST /data/import", content("<html>"), 400, `{"error":1000,"message":"invalid JSON ...`},
		{"POST /data/import", content(`{"sql":"SELECT 1"}`), 400, `...this is not an export...`},
		{"POST /data/import", `{}`, 400, `...needs either...`},
		{"POST /data/import", `{"file":"file://` + filepath.Join(s.config.Data, "store", "definitions.json") + `"}`, 400, `...the daemon's own files...`},
		{"POST /data/import?dryRun=1", content(good), 200, `...,"notes":["stream a names the confKey plant, which does not exist...","stream demo is deleted"],...`},
		{"POST /ruleset/import?dryRun=true", content(good), 200, "would import 1 streams, 0 tables and 1 rules\n..."},
		{"GET /streams", "", 200, `["demo"]`},
		{"POST /ruleset/import", `{"file":"file://` + s.files + `/e.json"}`, 200, "imported 1 streams, 0 tables and 1 rules\nstream a names..."},
		{"GET /rules", "", 200, `[{"id":"r","name":"r","status":"stopped",...`},
		{"GET /streams", "", 200, `["a","demo"]`},
		{"POST /data/import", content(good), 200, `{"ErrorMsg":"","ConfigResponse":{...`},
		{"GET /streams", "", 200, `["a"]`},
	})
}

func TestAnExportHasSecretsOnlyIfAsked(t *testing.T) {
	t.Parallel()
	s, other := newSite(t), newSite(t)
	broker := `"server":"` + s.broker.URL() + `","username":"u","password":"hush"`
	s.must("PUT", "/metadata/sources/mqtt/confKeys/plant", `{`+broker+`}`)
	s.must("POST", "/connections", `{"id":"c","typ":"mqtt","props":{`+broker+`}}`)
	s.must("POST", "/streams", demoStream)
	s.must("POST", "/ruleset/import", content(`{"streams":{`+streamA+`},"rules":{"n":`+nopRule("SELECT * FROM demo", "")+`,
		"r":{"sql":"SELECT * FROM a","actions":[{"mqtt":{"topic":"o","connectionSelector":"c"}},{"mqtt":{"topic":"p",`+broker+`}}]}}}`))
	masked, whole := s.must("GET", "/data/export", ""), s.must("POST", "/data/export?secrets=true", `["r"]`)
	assert.NotContains(t, masked+s.must("POST", "/ruleset/export", ""), "hush")
	assert.Equal(t, 3, strings.Count(whole, "hush"))
	assert.NotContains(t, whole, "demo")

	started := s.status("r")["lastStartTimestamp"]
	s.must("POST", "/data/import?partial=1", content(whole))
	assert.Equal(t, started, s.status("r")["lastStartTimestamp"], "what has not changed is left alone")
	s.must("POST", "/data/import", content(masked))
	assert.Equal(t, whole, s.must("POST", "/data/export?secrets=true", `["r"]`))
	other.converse([]exchange{
		{"POST /data/import", content(masked), 400, `...password is masked, and there is no earlier value...`},
		{"POST /data/import", content(whole), 200, "..."},
		{"GET /data/export?secrets=1", "", 200, whole},
		{"POST /data/export", `["nope"]`, 404, `...rule nope is not found...`},
	})
}

func TestTagsAndBulkCalls(t *testing.T) {
	t.Parallel()
	newSite(t).converse([]exchange{
		{"POST /streams", demoStream, 201, "..."},
		{"PUT /streams/gone", `{"sql":"CREATE STREAM gone (a BIGINT, b FLOAT) WITH (DATASOURCE='g')"}`, 200, "..."},
		{"PUT /rules/a", `{"sql":"SELECT x, y + 1 FROM demo","actions":[{"nop":{}}],"tags":["x"]}`, 200, "..."},
		{"PUT /rules/b", `{"sql":"SELECT * EXCEPT(a), a AS c FROM gone","actions":[{"nop":{}}],"triggered":false}`, 200, "..."},
		{"GET /rules/a/schema", "", 200, `{"kuiper_field_0":{"hasIndex":true,"index":1},"x":{"hasIndex":true,"index":0}}`},
		{"GET /rules/b/schema", "", 200, `{"b":{"hasIndex":true,"index":0},"c":{"hasIndex":true,"index":1}}`},
		{"PATCH /rules/a/tags", `{"tags":["y","x","z"]}`, 200, ""},
		{"DELETE /rules/a/tags", `{"keys":["z"]}`, 200, ""},
		{"PUT /rules/b/tags", `{"tags":["y"]}`, 200, ""},
		{"PUT /rules/c/tags", `{"tags":[]}`, 404, "..."},
		{"GET /rules/a", "", 200, `{..."tags":["x","y"]}`},
		{"GET /rules/tags/match", `{"tags":["x","y"]}`, 200, `{"rules":["a"]}`},
		{"GET /rules/tags/match", `{"tags":["q"]}`, 200, `{}`},
		{"GET /rules/tags/match", ``, 400, `...`},
		{"POST /rules/bulkstop", `{"tags":["y"]}`, 200, `[{"ruleId":"a","success":true},{"ruleId":"b","success":true}]`},
		{"DELETE /streams/gone", "", 200, "..."},
		{"POST /rules/bulkstart", `{"tags":["y"]}`, 200, `[{"ruleId":"a","success":true},{"ruleId":"b","success":false,"error":"...unknown stream...`},
		{"GET /rules/status/all", "", 200, `{"a":{"status":"running"...},"b":{"status":"stopped"...`},
		{"POST /rules/bulkstop", `{"tags":["q"]}`, 400, `...no rule has all...`},
		{"POST /rules/bulkstop", `{"tags":[]}`, 400, `...at least one tag...`},
	})
}

func TestRulesAsFiles(t *testing.T) {
	dir := t.TempDir()
	save := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	t.Setenv("OUT", `a "b": c`)
	const hot = "sql: >\r\n  SELECT n FROM demo\r\n  WHERE n > %s\r\nactions:\r\n  - file: {path: '${OUT}'}\r\n"
	save("streams.sql", "-- the plant; all of it\nCREATE STREAM demo () WITH (DATASOURCE='t');\nCREATE STREAM other () WITH (DATASOURCE='u;v');")
	save("hot.yaml", fmt.Sprintf(hot, "0"))
	save("more.json", "{\n\t\"rules\": [{\"id\": \"m\", \"sql\": \"SELECT * FROM other\", \"actions\": [{\"nop\": {}}]}]\n}")
	save("README.md", "not a rule")
	s := newSite(t, func(c *config.Config) { c.RulesDir = dir })
	client := testkit.Connect(t, s.broker.URL())
	client.Send("t", `{"n":1}`)
	s.must("PUT", "/rules/own", `{"sql":"SELECT * FROM demo","actions":[{"nop":{}}]}`)
	s.must("POST", "/rules/m/stop", "")
	started := s.status("hot")["lastStartTimestamp"]

	for text, want := range map[string]string{
		fmt.Sprintf(hot, ""):                                              "hot.yaml:1: rule hot: line 2, column 1: expected an expression",
		"sql: x\nactions:\n  - log: {}\n   bad: [":                        "hot.yaml:4: ",
		"sql: SELECT * FROM demo\nactions:\n  - log: {fields: ['${NO}']}": "hot.yaml:3: the variable in ${NO} is not set",
	} {
		save("hot.yaml", text)
		assert.ErrorContains(t, s.reload(), want)
		assert.Contains(t, s.must("GET", "/health", ""), `{"status":"degraded","problems":["`+dir+"/hot.yaml:")
		assert.Equal(t, started, s.status("hot")["lastStartTimestamp"])
	}
	client.Send("t", `{"n":2}`)
	save("hot.yaml", fmt.Sprintf(hot, "3"))
	require.NoError(t, s.reload())
	client.Send("t", `{"n":3}`, `{"n":4}`)
	s.awaitLines(`a "b": c`, `{"n":1}`, `{"n":2}`, `{"n":4}`)
	assert.Equal(t, "stopped", s.status("m")["status"])

	s.stop()
	require.NoError(t, os.Remove(filepath.Join(dir, "more.json")))
	s.start()
	s.converse([]exchange{{"GET /rules/status/all", "", 200, `{"hot":{"status":"running"...},"own":{"status":"running","last_exception":"","exceptions_total":0}}`},
		{"GET /rules/m", "", 404, "..."}, {"GET /health", "", 200, `{"status":"ok","problems":[]}`}})
}

func TestOneRuleFileHarmsNoOther(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	save := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	rule := func(id, query string) string { return fmt.Sprintf("{id: %s, sql: %s, actions: [nop: {}]}", id, query) }
	require.NoError(t, os.Symlink(elsewhere, filepath.Join(dir, "linked")))
	require.NoError(t, os.Symlink(dir, filepath.Join(elsewhere, "up")))
	const both = "CREATE STREAM t (a BIGINT, b BIGINT) WITH (DATASOURCE='${NO_SUCH:-t}')"
	save("streams.sql", both)
	save("linked/two.yaml", rule("two", "SELECT b FROM t"))
	s := newSite(t, func(c *config.Config) { c.RulesDir = dir })
	require.NoError(t, s.reload())

	for i, c := range []struct{ name, text, want string }{
		{"streams.sql", "CREATE STREAM t (a BIGINT) WITH (DATASOURCE='t')", "streams.sql: stream t stays as it was, for the sake of rule two"},
		{"a-copy.yaml", rule("two", "SELECT a FROM t"), "a-copy.yaml:1: rule two: it is also in"},
		{"plant.sql", "CREATE STREAM p () WITH (DATASOURCE='p', CONF_KEY='plant')", "plant.sql:1: stream p: its confKey does not exist"},
		{"streams.sql", "-- cut short", "streams.sql: it is empty"},
	} {
		id := fmt.Sprint("new", i)
		save(c.name, c.text)
		save(id+".yaml", rule(id, "SELECT a FROM t"))
		assert.ErrorContains(t, s.reload(), c.want)
		assert.Equal(t, "running", s.status(id)["status"], c.name)
		assert.Contains(t, s.must("GET", "/rules/two", ""), "SELECT b FROM t")
	}
}

func TestAMistypedDryRunImportsNothing(t *testing.T) {
	const body = `{"content": "{\"streams\": {\"a\": \"CREATE STREAM a () WITH (DATASOURCE='a')\"}}"}`
	newSite(t, func(*config.Config) {}).converse([]exchange{
		{"POST /data/import?dryRun", body, 400, "...write dryRun=1..."},
		{"POST /data/import?dry-run=1", body, 400, "...unknown parameter...dryRun..."},
		{"POST /ruleset/import?dryRun=yes", body, 400, "..."},
		{"GET /streams", "", 200, "[]"},
		{"POST /data/import?dryRun=0", body, 200, "..."},
		{"GET /streams", "", 200, `["a"]`},
	})
}

func TestAnImportReportsEachItem(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.must("POST", "/streams", demoStream)
	s.createStream(`CREATE TABLE places () WITH (TYPE="memory", DATASOURCE="p")`)
	s.must("PUT", "/metadata/sources/mqtt/confKeys/plant", `{"qos":1}`)
	s.must("PUT", "/rules/r", `{"sql":"SELECT * FROM demo","actions":[{"nop":{}}]}`)
	ruleset, data := s.must("POST", "/ruleset/export", ""), s.must("GET", "/data/export", "")
	assert.Equal(t, 4, strings.Count(s.must("POST", "/data/import?dryRun=1", content(data)), `"change":"unchanged"`))
	other := `{"streams":{` + streamA + `},"rules":{"r":` + nopRule("SELECT * FROM a", "") + `}}`
	changes := `..."changes":[{"kind":"stream","name":"a","change":"create"},{"kind":"stream","name":"demo","change":"delete"},{"kind":"table","name":"places","change":"delete"},` +
		`{"kind":"rule","name":"r","change":"replace"},{"kind":"confKey","name":"mqtt/plant","change":"delete"}]}`
	s.converse([]exchange{
		{"POST /data/import?partial=1", content(ruleset), 200, `..."changes":[{"kind":"stream","name":"demo","change":"unchanged"},` +
			`{"kind":"table","name":"places","change":"unchanged"},{"kind":"rule","name":"r","change":"unchanged"}]}`},
		{"POST /data/import?partial=1&dryRun=1", content(`{"tables":{"t":"CREATE TABLE t (a) WITH ()"},"rules":{"r":` + nopRule("SELECT f(x) FROM demo", "") + `}}`), 400,
			`...}","items":[{"kind":"table","name":"t","reason":"line 1, column 18: ..."},{"kind":"rule","name":"r","reason":"line 1, column 8: unknown function ..."}]}`},
		{"POST /data/import?dryRun=1", content(other), 200, changes},
		{"POST /data/import", content(other), 200, changes},
	})
}
