package engine

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/store"
)

const halfSecond = 500 * time.Millisecond

func withRegister(t *testing.T, options string, test func(*testing.T, *rig)) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.register.set(false, numbered(0, 30)...)
		r.stream(`CREATE STREAM list () WITH (TYPE="sql"` + options + `)`)
		test(t, r)
	})
}

func TestASourceGoesOnFromItsPosition(t *testing.T) {
	withRegister(t, "", func(t *testing.T, r *rig) {
		r.rule("a", "SELECT n FROM list")
		for _, interruption := range []func(){
			r.kill, r.restart, func() { pass(8 * time.Second) }, r.kill,
			func() { r.rule("a", "SELECT n FROM list WHERE true") },
			func() { require.NoError(t, r.PutStream("list", `CREATE STREAM list (n BIGINT) WITH (TYPE="sql")`)) },
			func() {
				require.NoError(t, r.Command("a", Stop))
				r.kill()
				require.NoError(t, r.Command("a", Start))
			},
		} {
			pass(2*time.Second + halfSecond)
			interruption()
		}
		pass(time.Minute)
		assert.Equal(t, numbered(0, 30), r.lines("a"))
	})
}

func TestEachRuleReadsAllUnlessTheStreamIsShared(t *testing.T) {
	for options, first := range map[string]int{"": 0, `, SHARED="true"`: 5} {
		withRegister(t, options, func(t *testing.T, r *rig) {
			r.rule("a", "SELECT n FROM list")
			pass(5*time.Second + halfSecond)
			r.rule("b", "SELECT n FROM list")
			pass(time.Minute)
			assert.Equal(t, numbered(0, 30), r.lines("a"))
			assert.Equal(t, numbered(first, 30), r.lines("b"))
		})
	}
}

func TestARuleStopsWhenItsInputHasEndedAndIsDelivered(t *testing.T) {
	withRegister(t, "", func(t *testing.T, r *rig) {
		r.uplink.downFor("a")
		require.NoError(t, r.PutRule("a", ruleText("SELECT count(*) AS n FROM list GROUP BY TUMBLINGWINDOW(hh, 1)", `{"uplink":{"batchSize":5}}`)))
		require.NoError(t, r.PutRule("b", ruleText("SELECT n FROM list", `{"uplink":{"sendSingle":true}}`)))
		r.uplink.downFor("b")
		pass(time.Minute)
		assert.Equal(t, Running, r.status("b").State)
		r.uplink.set(nil)
		pass(10 * time.Second)
		assert.Equal(t, []string{`[{"n":30}]`}, r.uplink.received("a"))
		assert.Equal(t, numbered(0, 30), r.uplink.received("b"))
		r.restart()
		assert.Equal(t, []string{Stopped, Done}, []string{r.status("b").State, r.status("b").Message})
		require.NoError(t, r.Command("b", Start))
		pass(time.Minute)
		assert.Equal(t, append(numbered(0, 30), numbered(0, 30)...), r.uplink.received("b"))
	})
}

func TestPositionsGoWithTheirRule(t *testing.T) {
	withRegister(t, "", func(t *testing.T, r *rig) {
		stored := func() int {
			positions, err := r.options.Store.All(store.Positions)
			require.NoError(t, err)
			return len(positions)
		}
		r.rule("a", "SELECT n FROM list")
		r.rule("b", "SELECT n FROM list")
		pass(15 * time.Second)
		require.NoError(t, r.Command("b", Stop))
		assert.Equal(t, 2, stored())
		require.NoError(t, r.DeleteRule("a"))
		assert.Equal(t, 1, stored())
		require.NoError(t, r.DeleteStream("list", false))
		assert.Zero(t, stored())
	})
}
