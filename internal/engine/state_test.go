package engine

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/store"
)

const perMinute = "SELECT sum(n) AS s FROM demo GROUP BY TUMBLINGWINDOW(mi, 1)"

func TestAWindowClosesOnceThroughKillsAndRestarts(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.rule("a", perMinute)
		r.send(`{"n":1}`)
		r.kill() // before any checkpoint
		r.send(`{"n":2}`)
		pass(20 * time.Second)
		r.send(`{"n":4}`)
		r.kill() // after one
		r.restart()
		assert.Empty(t, r.lines("a"))
		pass(41 * time.Second)
		r.send(`{"n":8}`)
		r.kill() // after the window closed, before the next checkpoint
		pass(2 * time.Minute)
		assert.Equal(t, []string{`{"s":7}`, `{"s":8}`}, r.lines("a"))
	})
}

func TestAWindowThatEndedWhileTheDaemonWasDownIsSent(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.rule("a", perMinute)
		r.send(`{"n":1}`)
		r.close()
		pass(time.Hour)
		r.open()
		pass(2 * time.Second)
		assert.Equal(t, []string{`{"s":1}`}, r.lines("a"))
	})
}

func TestAnIdleWindowWritesNothing(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.rule("a", "SELECT count(*) AS n FROM demo GROUP BY TUMBLINGWINDOW(ss, 1)")
		r.send(`{}`)
		pass(time.Minute)
		last := r.sequence.Load()
		pass(time.Hour)
		assert.Equal(t, last, r.sequence.Load())
	})
}

func TestAReplayDrawsTheSameRandomNumbers(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.rule("a", "SELECT newuuid() AS id, tstamp() AS at FROM demo")
		r.rule("b", "SELECT rand() AS x, lag(x) AS before FROM demo")
		r.send(`{}`)
		pass(2 * time.Second)
		first := r.lines("b")[0]
		r.kill()
		r.send(`{}`)
		pass(2 * time.Second)
		assert.Len(t, r.lines("a"), 2)
		assert.True(t, strings.HasSuffix(r.lines("b")[1], `"before":`+strings.TrimPrefix(first, `{"x":`)), r.lines("b"))
	})
}

func TestStateLastsUntilTheRuleIsDeleted(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		const statement = "SELECT lag(n) AS l FROM demo"
		r.rule("a", statement)
		for n, change := range []func(){
			func() {},
			func() { require.NoError(t, r.Command("a", Restart)) },
			func() { r.rule("a", statement+" WHERE n > 0") },
			func() {
				require.NoError(t, r.Command("a", Stop))
				r.restart()
				require.NoError(t, r.Command("a", Start))
			},
			func() {
				require.NoError(t, r.DeleteRule("a"))
				require.NoError(t, r.PutRule("a", ruleText(statement, `{"file":{"path":"a","ifExists":"append"}}`)))
			},
		} {
			change()
			r.send(fmt.Sprintf(`{"n":%d}`, n))
		}
		pass(2 * time.Second)
		assert.Equal(t, []string{`{}`, `{"l":0}`, `{"l":1}`, `{"l":2}`, `{}`}, r.lines("a"))
	})
}

func TestAnUpdateKeepsAWindowOrElseSendsIt(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.rule("a", perMinute)
		r.send(`{"n":1}`)
		r.rule("a", perMinute+" HAVING s > 0")
		r.send(`{"n":2}`)
		r.rule("a", "SELECT max(n) AS m FROM demo GROUP BY TUMBLINGWINDOW(mi, 1)")
		r.send(`{"n":4}`)
		r.kill()
		pass(2 * time.Minute)
		assert.Equal(t, []string{`{"s":3}`, `{"m":4}`}, r.lines("a"))
	})
}

func TestARuleAtItsStateLimitSaysSo(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.rule("a", "SELECT * FROM demo GROUP BY TUMBLINGWINDOW(hh, 1)")
		r.rule("b", "SELECT n FROM demo")
		for n := range 20 {
			r.send(fmt.Sprintf(`{"n":%d,"text":%q}`, n, strings.Repeat("x", 100<<10)))
		}
		pass(2 * time.Second)
		status := r.status("a")
		assert.Equal(t, Running, status.State)
		assert.Equal(t, "the rule's state has reached limits.stateSize, and has lost 9 rows or windows", status.Message)
		assert.InDelta(t, 1100<<10, status.Nodes[2].State, 1<<10)
		assert.Len(t, r.lines("b"), 20)
	})
}

func TestDamagedStateIsReportedAndTheRuleRuns(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.rule("a", perMinute)
		r.send(`{"n":1}`)
		require.NoError(t, r.Command("a", Stop))
		stored, err := r.options.Store.Get(store.Checkpoints, "a")
		require.NoError(t, err)
		require.NoError(t, r.options.Store.Commit([]store.Write{{Bucket: store.Checkpoints, Key: "a", Value: stored[:len(stored)-5]}}))
		require.NoError(t, r.Command("a", Start))
		r.send(`{"n":2}`)
		pass(2 * time.Minute)
		assert.Equal(t, []string{`{"s":2}`}, r.lines("a"))
		assert.Contains(t, r.status("a").Message, "it began without its state")
	})
}

func TestAJoinSeesItsStreamsInOneOrderAfterAKill(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.stream(`CREATE STREAM other () WITH (DATASOURCE="u")`)
		r.rule("a", "SELECT demo.n AS d, other.n AS o FROM demo FULL JOIN other ON demo.k = other.k GROUP BY COUNTWINDOW(2)")
		for n, stream := range []string{"other", "demo", "demo", "demo", "other"} {
			require.NoError(t, r.offer(stream, fmt.Sprintf(`{"k":1,"n":%d}`, n)))
		}
		r.kill()
		r.send(`{"k":1,"n":5}`)
		pass(2 * time.Second)
		assert.Equal(t, []string{`{"d":1,"o":0}`, `{"d":2}`, `{"d":3}`, `{"d":5,"o":4}`}, r.lines("a"))
	})
}
