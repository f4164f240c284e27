package engine

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/props"
	"runnel/internal/ruleset"
)

const fromDemo = `"type":"source","nodeType":"mqtt","props":{"sourceName":"demo"}`

func operator(nodeType, properties string) string {
	return fmt.Sprintf(`"type":"operator","nodeType":%q,"props":%s`, nodeType, properties)
}

func toFile(path string) string {
	return fmt.Sprintf(`"type":"sink","nodeType":"file","props":{"path":%q}`, path)
}

// line returns a graph of the nodes n0, n1 and so on, each of which feeds the next.
func line(nodes ...string) string {
	var named, edges []string
	for i, node := range nodes {
		if named = append(named, fmt.Sprintf(`"n%d":{%s}`, i, node)); i > 0 {
			edges = append(edges, fmt.Sprintf(`"n%d":["n%d"]`, i-1, i))
		}
	}
	return fmt.Sprintf(`"graph":{"nodes":{%s},"topo":{"edges":{%s}}}`, strings.Join(named, ","), strings.Join(edges, ","))
}

func (r *rig) graph(id string, nodes ...string) error {
	return r.PutRule(id, []byte("{"+line(nodes...)+"}"))
}

func (r *rig) subflow(name string, operators ...string) error {
	nodes := slices.Concat([]string{`"type":"source","nodeType":"input"`}, operators, []string{`"type":"sink","nodeType":"output"`})
	return r.PutFlow(name, []byte(`{"params":{"least":0},`+line(nodes...)+"}"))
}

func TestAGraphKeepsItsStateAcrossKills(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		require.NoError(t, r.graph("a", fromDemo,
			operator("state", `{"fields":["v","w"]}`), operator("dedup", `{"fields":["v"]}`),
			operator("denoise", `{"window":{"type":"TumblingCountWindows","size":3},"field":"w"}`),
			operator("aggregate", `{"window":{"type":"SessionTimeWindows","size":60},"columns":[{"name":"vs","fn":"ARRAY","field":"v"}]}`), toFile("a")))
		for i, row := range []string{`{"v":1,"w":"x"}`, `{"v":1,"w":"y"}`, `{"v":2}`, `{"v":3}`, `{"v":4}`, `{"v":5}`, `{"v":6,"w":"z"}`} {
			r.send(row)
			pass(time.Duration(i%2) * 11 * time.Second)
			r.kill()
		}
		status := r.status("a")
		assert.Equal(t, []string{"source_n0", "op_n1", "op_n2", "op_n3", "op_n4", "sink_n5"}, nodeIDs(status))
		pass(2 * time.Minute)
		assert.Equal(t, []string{`{"vs":[2,3,4,5]}`}, r.lines("a"))
	})
}

func nodeIDs(status Status) (ids []string) {
	for _, node := range status.Nodes {
		ids = append(ids, node.ID())
	}
	return ids
}

func TestOneUpdateOfAFlowReachesEveryRuleOrNone(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		require.NoError(t, r.subflow("inner", operator("filter", `{"expr":"n >= ${least}"}`)))
		require.NoError(t, r.subflow("outer", operator("subflow", `{"flow":"inner","params":{"least":"${least}"}}`)))
		require.NoError(t, r.graph("a", fromDemo, operator("subflow", `{"flow":"inner"}`), toFile("a")))
		require.NoError(t, r.graph("b", fromDemo, operator("subflow", `{"flow":"outer","params":{"least":2}}`), operator("pick", `{"fields":["n"]}`), toFile("b")))
		r.send(numbered(1, 3)...)

		renaming := operator("pick", `{"fields":["n AS m"]}`)
		assert.ErrorContains(t, r.subflow("inner", renaming), `rule b would stop working: node n2: fields: line 1, column 1: the rows here have no column "n"`)
		require.NoError(t, r.Command("b", Stop))
		assert.ErrorContains(t, r.subflow("inner", renaming), "rule b would stop working")
		require.NoError(t, r.Command("b", Start))
		assert.ErrorContains(t, r.subflow("inner", operator("subflow", `{"flow":"outer"}`)), "would run itself")
		assert.ErrorContains(t, r.subflow("inner", operator("filter", `{"expr":"n >"}`)), "node n1: expr")
		assert.ErrorContains(t, r.DeleteFlow("outer"), "flow outer is used by rule b")
		r.send(`{"n":3}`)

		require.NoError(t, r.subflow("inner", operator("function", `{"expr":"n * 10 AS n"}`)))
		r.kill()
		r.send(`{"n":4}`)
		pass(time.Second)
		assert.Equal(t, []string{`{"n":1}`, `{"n":2}`, `{"n":3}`, `{"n":40}`}, r.lines("a"))
		assert.Equal(t, []string{`{"n":2}`, `{"n":3}`, `{"n":40}`}, r.lines("b"))

		exported, err := r.Export([]string{"b"}, false)
		require.NoError(t, err)
		assert.Len(t, exported.Keys(ruleset.Flow), 2)
		require.NoError(t, r.DeleteRule("b"))
		require.NoError(t, r.DeleteFlow("outer"))
		_, err = r.Import(exported, ImportMode{})
		require.NoError(t, err)
		assert.Equal(t, Running, r.status("b").State)
	})
}

func TestAStreamInPlaceFollowsItsRuleAndItsConfKey(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		source := `"type":"source","nodeType":"mqtt","props":{"datasource":"t","password":%q}`
		require.NoError(t, r.graph("a", fmt.Sprintf(source, "secret"), toFile("a")))
		name := r.rules["a"].runner.inletNames[0]
		shown, err := r.Rule("a")
		require.NoError(t, err)
		assert.NotContains(t, string(shown), "secret")
		require.NoError(t, r.offer(name, `{"n":0}`))
		require.NoError(t, r.PutRule("a", shown))
		require.NoError(t, r.PutConfKey("mqtt", "default", props.Set{"server": props.JSON("plant")}))
		assert.Equal(t, []string{"plant", "secret"}, []string{r.tap(name).settings.Text("server"), r.tap(name).settings.Text("password")})
		require.NoError(t, r.offer(name, `{"n":1}`))
		r.kill()
		pass(time.Second)
		assert.Equal(t, numbered(0, 2), r.lines("a"))
		require.NoError(t, r.DeleteRule("a"))
		assert.Nil(t, r.tap(name))
		assert.NoDirExists(t, r.journalDir(name))
	})
}

func TestAGraphLooksRowsUp(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.register.set(false, named(1, 2)...)
		require.NoError(t, r.PutRule("a", []byte(`{"graph":{"nodes":{"demo":{`+fromDemo+`},"f":{`+operator("filter", `{"expr":"n > 1"}`)+`},
			"names":{"type":"source","nodeType":"sql","props":{"sourceType":"table","kind":"lookup"}},"out":{`+toFile("a")+`},
			"j":{`+operator("join", `{"from":"demo","joins":[{"name":"names","type":"left","on":"demo.n = names.id"}]}`)+`}},
			"topo":{"edges":{"demo":["f"],"f":["j"],"names":["j"],"j":["out"]}}}}`)))
		r.send(numbered(1, 4)...)
		pass(time.Second)
		assert.Equal(t, []string{`{"n":2,"id":2,"name":"n2"}`, `{"n":3}`}, r.lines("a"))
		assert.Equal(t, []string{"source_demo", "source_names", "op_f", "op_j", "sink_out"}, nodeIDs(r.status("a")))
		assert.EqualValues(t, 2, r.status("a").Nodes[3].In)
	})
}

func TestASortOnDiskOutlastsKills(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		const rows, rounds = 4000, 30
		var batches []string
		for round := range rounds {
			var batch []string
			for i := range rows {
				batch = append(batch, fmt.Sprintf(`{"n":%d}`, i*rounds+round))
			}
			batches = append(batches, "["+strings.Join(batch, ",")+"]")
		}
		r.register.set(false, batches...)
		require.NoError(t, r.graph("a", `"type":"source","nodeType":"sql"`, operator("orderby", `{"sorts":[{"field":"n"}]}`), toFile("a")))
		for range 2 {
			pass(12*time.Second + halfSecond)
			assert.Greater(t, r.status("a").Nodes[1].Buffered, int64(rows))
			r.kill()
		}
		pass(time.Minute)
		assert.True(t, slices.Equal(numbered(0, rows*rounds), r.lines("a")))
		assert.Equal(t, Done, r.status("a").Message)
		left, err := os.ReadDir(r.actionsDir("a"))
		require.NoError(t, err)
		assert.Len(t, left, 1, "only the action's folder")
	})
}
