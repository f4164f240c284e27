package engine

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/props"
)

const joinNames = "SELECT demo.n, names.name FROM demo LEFT JOIN names ON demo.n = names.id"

func named(ids ...int) (rows []string) {
	for _, id := range ids {
		rows = append(rows, fmt.Sprintf(`{"id":%d,"name":"n%[1]d"}`, id))
	}
	return rows
}

func (r *rig) namesTable(options, settings string) {
	parsed, err := props.Parse([]byte(settings))
	require.NoError(r.t, err)
	require.NoError(r.t, r.PutConfKey("sql", "default", parsed))
	r.stream(`CREATE TABLE names () WITH (TYPE="sql"` + options + `)`)
	r.rule("a", joinNames)
}

func TestRowsWaitForATableToLoadAndThenMeetTheLatest(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.register.set(true)
		r.namesTable("", `{"interval":"1m"}`)
		r.rule("other", "SELECT n FROM demo")
		r.send(`{"n":1}`)
		pass(5 * time.Second)
		assert.Equal(t, "table names: the register is down", r.status("a").Message)
		assert.Equal(t, []string{`{"n":1}`}, r.lines("other"))
		r.kill()
		r.register.set(false, named(1)...)
		pass(5 * time.Second)
		r.register.set(false, named(2)...)
		r.send(numbered(1, 3)...)
		pass(70 * time.Second)
		r.send(numbered(1, 3)...)
		pass(time.Second)
		assert.Equal(t, []string{`{"n":1,"name":"n1"}`, `{"n":1,"name":"n1"}`, `{"n":2}`, `{"n":1}`, `{"n":2,"name":"n2"}`}, r.lines("a"))
		assert.ErrorContains(t, r.DeleteStream("names", false), "table names has been referenced by other rules: a")
	})
}

func TestATableTooLargeHoldsItsRule(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		big := fmt.Sprintf(`{"id":1,"name":%q}`, strings.Repeat("x", 600<<10))
		r.register.set(false, big, big)
		r.namesTable("", `{}`)
		r.send(`{"n":1}`)
		pass(5 * time.Second)
		assert.Contains(t, r.status("a").Message, "limits.stateSize")
		assert.Empty(t, r.lines("a"))
	})
}

func TestALookupAsksOnceABatchForWhatItsCacheLacks(t *testing.T) {
	for settings, want := range map[string][][]int64{
		`{}`:                           {{1, 2}, {2, 1}, {1}},
		`{"cache":true,"cacheTtl":60}`: {{1, 2}, {2}, {1}},
		`{"cache":true,"cacheTtl":0,"cacheMissingKey":true}`: {{1, 2}},
		`{"cache":true,"cacheSize":1}`:                       {{1, 2}, {2, 1}, {1}},
	} {
		inBubble(t, func(t *testing.T, r *rig) {
			r.register.set(false, named(1, 3)...)
			r.namesTable(`, KIND="lookup"`, settings)
			r.send(`{"n":1}`, `{"n":2}`, `{"n":1}`, `{}`)
			r.send(`{"n":2}`, `{"n":1}`)
			pass(2 * time.Minute)
			r.send(`{"n":1}`)
			pass(time.Second)
			one := `{"n":1,"name":"n1"}`
			assert.Equal(t, []string{one, `{"n":2}`, one, `{}`, `{"n":2}`, one, one}, r.lines("a"), settings)
			assert.Equal(t, want, r.register.questions(), settings)
		})
	}
}

func TestALookupThatIsDownIsABacklog(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.register.set(true)
		r.namesTable(`, KIND="lookup"`, `{}`)
		chained := "SELECT b.name FROM demo INNER JOIN names AS a ON demo.n = a.id INNER JOIN names AS b ON b.id = a.id + 1 GROUP BY TUMBLINGWINDOW(ss, 1)"
		r.send(`{"n":1}`)
		pass(time.Minute)
		assert.Equal(t, "table names: the register is down", r.status("a").Message)
		assert.EqualValues(t, 1, r.status("a").Lag)
		r.rule("a", chained)
		r.restart()
		r.register.set(false, named(1, 2)...)
		pass(10 * time.Second)
		assert.Equal(t, []string{`{"name":"n2"}`}, r.lines("a"))
		assert.Empty(t, r.status("a").Message)
	})
}

func TestATableInMemoryOutlastsRulesAndKills(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.stream(`CREATE STREAM edits () WITH (DATASOURCE="e")`)
		r.stream(`CREATE TABLE names () WITH (DATASOURCE="names", TYPE="memory", KIND="lookup", KEY="id")`)
		require.NoError(t, r.pipe("edit", "SELECT * FROM edits", `"topic":"names","rowkindField":"do"`))
		require.NoError(t, r.offer("edits", named(1, 2, 3)...))
		pass(time.Minute)
		require.NoError(t, r.offer("edits", `{"id":1,"do":"delete"}`, `{"id":2,"name":"new"}`, `{"id":3,"do":"drop"}`, `{"name":"no key"}`))
		pass(time.Second)
		assert.EqualValues(t, 2, r.status("edit").Drops[dropAction].Count)
		r.kill()
		require.NoError(t, r.DeleteRule("edit"))
		r.kill()
		r.rule("a", joinNames)
		r.rule("b", "SELECT names.id FROM demo INNER JOIN names ON names.name = 'new' AND demo.n = 1")
		r.send(numbered(1, 4)...)
		pass(time.Second)
		assert.Equal(t, []string{`{"n":1}`, `{"n":2,"name":"new"}`, `{"n":3,"name":"n3"}`}, r.lines("a"))
		assert.Equal(t, []string{`{"id":2}`}, r.lines("b"))
	})
}

func TestALookupInMemorySeesEachChange(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.stream(`CREATE STREAM edits () WITH (DATASOURCE="e")`)
		r.stream(`CREATE TABLE names () WITH (DATASOURCE="names", TYPE="memory", KIND="lookup", KEY="id")`)
		require.NoError(t, r.pipe("edit", "SELECT * FROM edits", `"topic":"names","rowkindField":"do"`))
		r.rule("a", joinNames)
		var want []string
		for _, step := range [][2]string{
			{`{"id":2,"name":"other"}`, `{"n":1}`},
			{`{"id":1,"name":"first"}`, `{"n":1,"name":"first"}`},
			{`{"id":1,"name":"second"}`, `{"n":1,"name":"second"}`},
			{`{"id":1,"do":"delete"}`, `{"n":1}`},
		} {
			require.NoError(t, r.offer("edits", step[0]))
			for range 3 {
				pass(time.Second)
				r.send(`{"n":1}`)
				want = append(want, step[1])
			}
			pass(time.Second)
		}
		assert.Equal(t, want, r.lines("a"))
	})
}

func TestAScanTableKeepsItsRowsAcrossAKill(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.stream(`CREATE TABLE names () WITH (DATASOURCE="n", TYPE="mqtt", RETAIN_SIZE="2")`)
		r.rule("a", joinNames)
		require.NoError(t, r.offer("names", named(1, 2)...))
		pass(time.Minute)
		r.send(`{"n":1}`)
		require.NoError(t, r.offer("names", named(3)...))
		r.kill()
		r.send(numbered(1, 4)...)
		pass(time.Second)
		assert.Equal(t, []string{`{"n":1,"name":"n1"}`, `{"n":1}`, `{"n":2,"name":"n2"}`, `{"n":3,"name":"n3"}`}, r.lines("a"))
	})
}
