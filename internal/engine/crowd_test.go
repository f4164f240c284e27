package engine

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRulesThatAreSkippedStillCountAndShowEachRow(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		for i := range 40 {
			r.rule(fmt.Sprint("r", i), fmt.Sprintf(`SELECT n FROM demo WHERE d = "k%d"`, i))
		}
		send := func(payloads ...string) {
			for _, payload := range payloads {
				r.send(payload)
				pass(time.Second)
			}
		}
		send(`{"d":"k0","n":1}`, `{"d":"k1","n":2}`, `{"d":7}`, `{`, `{"d":"k0","n":3}`)
		r.rule("late", `SELECT m FROM demo WHERE e = 1`)
		require.NoError(t, r.Command("r2", Stop))
		watcher, err := r.Watch("r1", "decoder", 0)
		require.NoError(t, err)
		send(`{"d":"z","e":1,"m":4}`, `{"d":"z","e":2,"m":5}`)
		watcher.Close()
		send(`{"d":"z","e":1,"m":6}`, `{"d":"z"}`)

		counts := func(id string) (all [][3]int64) {
			for _, node := range r.status(id).Nodes[:3] {
				all = append(all, [3]int64{node.In, node.Out, node.Count})
			}
			return all
		}
		assert.Equal(t, [][3]int64{{9, 9, 0}, {9, 8, 1}, {8, 1, 1}}, counts("r1"))
		assert.Equal(t, [][3]int64{{5, 5, 0}, {5, 4, 1}, {4, 0, 1}}, counts("r2"))
		assert.Equal(t, [][3]int64{{4, 4, 0}, {4, 4, 0}, {4, 2, 0}}, counts("late"))
		assert.Len(t, watcher.Events, 2)
		assert.Equal(t, []string{`{"n":1}`, `{"n":3}`}, r.lines("r0"))
		assert.Equal(t, []string{`{"m":4}`, `{"m":6}`}, r.lines("late"))
	})
}

func TestTheWindowsOfRulesThatAreSkippedCloseOnTime(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		for i := range 8 {
			r.rule(fmt.Sprint("r", i), fmt.Sprintf(`SELECT count(*) AS c FROM demo WHERE d = %d GROUP BY TUMBLINGWINDOW(ss, %d)`, i, 60+i))
		}
		for range 3 {
			r.send(`{"d":7}`)
			pass(time.Second)
		}
		r.kill()
		r.send(`{"d":0}`)
		pass(2 * time.Minute)
		assert.Equal(t, []string{`{"c":1}`}, r.lines("r0"))
		assert.Empty(t, r.lines("r1"))
		assert.Equal(t, []string{`{"c":3}`}, r.lines("r7"))
	})
}

func TestLanesThatAreSpreadGiveTheSameAndMeetAgain(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		var want []string
		for i := range 9 {
			r.rule(fmt.Sprint("r", i), `SELECT n, lag(n) AS before FROM demo`)
		}
		w := r.workers["demo"]
		lanes := func() int {
			w.mu.Lock()
			defer w.mu.Unlock()
			return len(w.lanes)
		}
		for n := range 30 {
			r.send(fmt.Sprintf(`{"n":%d}`, n))
			want = append(want, fmt.Sprintf(`{"n":%d,"before":%d}`, n, n-1))
			switch n {
			case 5, 10:
				w.mu.Lock()
				w.split(0, time.Now())
				w.mu.Unlock()
			case 15:
				require.NoError(t, r.Command("r1", Restart))
			case 20:
				pass(0)
				assert.Equal(t, 3, lanes())
				pass(2 * spreadPause)
			}
		}
		pass(time.Second)
		assert.Equal(t, 1, lanes())
		want[0] = `{"n":0}`
		for i := range 9 {
			assert.Equal(t, want, r.lines(fmt.Sprint("r", i)))
			assert.Zero(t, r.status(fmt.Sprint("r", i)).Lag)
		}
		assert.EqualValues(t, 30, r.status("r3").In)
	})
}
