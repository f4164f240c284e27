package engine

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (r *rig) pipe(id, statement, properties string) error {
	return r.PutRule(id, ruleText(statement, `{"memory":{`+properties+`}}`))
}

func (r *rig) memoryStream(name, filter string) {
	r.stream(fmt.Sprintf(`CREATE STREAM %s () WITH (DATASOURCE=%q, TYPE="memory")`, name, filter))
}

func TestPipesMatchTopicsAndCountWhatNobodyReads(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.memoryStream("odd", "n/1")
		r.memoryStream("all", "n/+")
		require.NoError(t, r.pipe("up", "SELECT n, n % 2 AS k FROM demo GROUP BY COUNTWINDOW(2)", `"topic":"n/{{.k}}"`))
		r.rule("odd", "SELECT n FROM odd")
		r.send(numbered(0, 2)...)
		pass(time.Second)
		r.rule("all", "SELECT n, meta(topic) AS t FROM all")
		r.send(numbered(2, 4)...)
		r.restart()
		pass(time.Second)
		assert.Equal(t, []string{`{"n":1}`, `{"n":3}`}, r.lines("odd"))
		assert.Equal(t, []string{`{"n":2,"t":"n/0"}`, `{"n":3,"t":"n/1"}`}, r.lines("all"))

		require.NoError(t, r.Command("all", Stop))
		r.send(numbered(4, 6)...)
		pass(time.Second)
		unheard := r.status("up").Drops[dropRefused]
		assert.EqualValues(t, 1, unheard.Count)
		assert.Contains(t, unheard.Example, "no running rule reads the topic n/0")
	})
}

func TestAPipeLosesAndRepeatsNothingAcrossChangesAndKills(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.memoryStream("piped", "p")
		r.rule("down", "SELECT n FROM piped")
		require.NoError(t, r.pipe("up", "SELECT n FROM demo", `"topic":"p"`))
		changes := []func(){
			r.kill, r.restart, func() { pass(11 * time.Second) }, r.kill,
			func() {
				require.NoError(t, r.PutStream("piped", `CREATE STREAM piped () WITH (DATASOURCE="#", TYPE="memory")`))
			},
			r.kill, func() { require.NoError(t, r.pipe("up", "SELECT * FROM demo", `"topic":"q"`)) }, r.kill,
		}
		for i, change := range changes {
			r.send(numbered(3*i, 3*i+3)...)
			change()
		}
		pass(time.Second)
		assert.Equal(t, numbered(0, 3*len(changes)), r.lines("down"))
	})
}

func TestAPipeWithinAGraphIsNoCycle(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		piped := `{"graph":{"nodes":{"demo":{` + fromDemo + `},"to":{"type":"sink","nodeType":"memory","props":{"topic":"p"}},"out":{` + toFile("a") + `},
			"from":{"type":"source","nodeType":"memory","props":{"datasource":"p","fields":["n"]}}},"topo":{"edges":{"demo":["to"],"from":[%s]}}}}`
		assert.ErrorContains(t, r.PutRule("a", fmt.Appendf(nil, piped, `"out","to"`)), "go round for ever")
		require.NoError(t, r.PutRule("a", fmt.Appendf(nil, piped, `"out"`)))
		r.send(`{"n":0,"x":1}`)
		r.kill()
		pass(time.Second)
		assert.Equal(t, numbered(0, 1), r.lines("a"))
	})
}

func TestACycleOfPipesIsRefused(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.memoryStream("a", "a/+")
		r.memoryStream("b", "b")
		require.NoError(t, r.pipe("ab", "SELECT * FROM a", `"topic":"b"`))
		assert.ErrorContains(t, r.pipe("ba", "SELECT * FROM b", `"topic":"a/1"`), "from rule ba to ab to ba")
		assert.ErrorContains(t, r.pipe("aa", "SELECT * FROM a", `"topic":"a/{{.k}}"`), "from rule aa to aa")
		require.NoError(t, r.pipe("bc", "SELECT * FROM b", `"topic":"c/{{.k}}"`))

		require.NoError(t, r.Command("ab", Stop))
		require.NoError(t, r.pipe("ba", "SELECT * FROM b", `"topic":"a/1"`))
		assert.ErrorContains(t, r.Command("ab", Start), "go round for ever")
		assert.ErrorContains(t, r.PutStream("b", `CREATE STREAM b () WITH (DATASOURCE="c/#", TYPE="memory")`), "from rule bc to bc")
	})
}
