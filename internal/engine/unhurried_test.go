package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAStreamIsUnhurriedOnlyWhileAllOfItGoesToFiles(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		unhurried := func() bool { return r.tap("demo").to.Unhurried() }
		r.rule("file", "SELECT * FROM demo")
		assert.True(t, unhurried())
		r.stream(`CREATE STREAM other () WITH (DATASOURCE="o")`)
		r.uplinkRule("network", `"sendSingle":true`)
		require.NoError(t, r.pipe("pipe", "SELECT * FROM demo", `"topic":"a"`))
		r.rule("join", "SELECT * FROM demo INNER JOIN other ON demo.n = other.n GROUP BY TUMBLINGWINDOW(ss, 1)")
		ids := []string{"network", "pipe", "join"}
		for _, id := range ids {
			require.NoError(t, r.Command(id, Stop))
		}
		for _, id := range ids {
			require.NoError(t, r.Command(id, Start))
			assert.False(t, unhurried(), id)
			require.NoError(t, r.Command(id, Stop))
			assert.True(t, unhurried(), id)
		}
	})
}
