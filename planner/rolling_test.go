package planner_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"runnel/internal/journal"
)

// A key that no row has makes one group too, but has each window go through all of its rows.
func TestRollingAggregatesAgreeWithThoseOfAllRows(t *testing.T) {
	const fields = `seq, window_start() AS ws, count(*) AS n, avg(v) AS a, max(v * 2) AS hi, last_value(v, true) AS z, collect(v) AS vs,
		median(v) AS m, percentile_disc(v, 0.9) AS d, percentile_exc(abs(v), 0.1) AS e, deduplicate(k, false) AS new, deduplicate(v, true)[0] AS old`
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 1))
		size, step, disorder := 20+random.IntN(60), 1+random.IntN(4), random.IntN(2)*8
		window := fmt.Sprintf([]string{"COUNTWINDOW(%d, %d)", "HOPPINGWINDOW(ms, %d, %d)", "SLIDINGWINDOW(ms, %d, %d)", "SLIDINGWINDOW(ms, %d) OVER (WHEN seq %% %d = 0)"}[seed%4], size, step)
		var rules [2]*rule
		for i, key := range []string{"", "absent, "} {
			rules[i] = newRule(t)
			rules[i].streams, rules[i].options = []string{`demo () WITH (TIMESTAMP="ts")`}, `{"isEventTime":true,"lateTolerance":5}`
			rules[i].query = "SELECT " + fields + " FROM demo WHERE seq % 11 > 0 GROUP BY " + key + window
			rules[i].start()
		}
		for _, row := range randomReadings(random, 250, disorder) {
			v := strings.Fields(`null 3 3.0 -1 0.12345678901234567 9007199254740993 2.5 2.5`)[random.IntN(8)]
			if choice := random.IntN(300); choice == 0 {
				v = `"text"`
			} else if choice < 150 {
				v = fmt.Sprint(float64(random.IntN(100)) / 4)
			}
			payload, restores := fmt.Appendf(nil, `{"seq":%d,"ts":%d,"k":%d,"v":%s}`, row.Seq, row.TS, random.IntN(40), v), random.IntN(100) == 0
			for _, r := range rules {
				if r.Send("demo", journal.Message{Payload: payload}); restores {
					r.restore()
				}
			}
		}
		require.NotEmpty(t, rules[1].got, window)
		require.Equal(t, rules[1].got, rules[0].got, window)
	}
}
