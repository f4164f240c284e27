package planner_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/journal"
	"runnel/operators"
	"runnel/sql/value"
)

const usualAggregates = "SELECT count(*), avg(temp), max(speed), stddev(temp) FROM demo GROUP BY "

// In a workload N is the size. A row comes every millisecond, from one of N devices.
var workloads = []struct{ name, query string }{
	{"tumbling", "SELECT device, count(*), avg(temp), max(speed) FROM demo GROUP BY device, TUMBLINGWINDOW(ms, N0)"},
	{"tumbling-rows", "SELECT * FROM demo GROUP BY TUMBLINGWINDOW(ms, N)"},
	{"hopping", usualAggregates + "HOPPINGWINDOW(ms, N0, 10)"},
	{"sliding", usualAggregates + "SLIDINGWINDOW(ms, N)"},
	{"sliding-delayed", usualAggregates + "SLIDINGWINDOW(ms, N, N) OVER (WHEN temp > 34)"},
	{"sliding-alarm", "SELECT * FROM demo GROUP BY SLIDINGWINDOW(ms, N) HAVING count(*) = 1"},
	{"session", usualAggregates + "SESSIONWINDOW(ms, N, 5)"},
	{"count", usualAggregates + "COUNTWINDOW(N)"},
	{"count-moving", usualAggregates + "COUNTWINDOW(N, 1)"},
	{"state", usualAggregates + "STATEWINDOW(temp > 30, temp < 17) OVER (PARTITION BY device)"},
	{"median", "SELECT median(temp), percentile(speed, 0.9) FROM demo GROUP BY COUNTWINDOW(N)"},
	{"collect", "SELECT collect(temp), merge_agg(*) FROM demo GROUP BY COUNTWINDOW(N)"},
	{"top", "SELECT device, temp FROM demo GROUP BY COUNTWINDOW(N) ORDER BY temp DESC LIMIT 3"},
	{"join", "SELECT a.temp, b.speed FROM demo a JOIN demo b ON a.device = b.device GROUP BY TUMBLINGWINDOW(ms, N)"},
	{"lag", "SELECT temp - lag(temp, N) AS d, latest(speed) OVER (PARTITION BY device) AS s FROM demo"},
	{"changes", "SELECT changed_cols('', true, status, speed) FROM demo WHERE had_changed(true, status) OVER (PARTITION BY device)"},
	{"acc", "SELECT acc_avg(temp) OVER (PARTITION BY device), acc_max(speed) FROM demo"},
	{"event-time", "SELECT device, avg(temp) FROM demo GROUP BY device, TUMBLINGWINDOW(ms, N0)"},
}

// discard counts results, and fails on any loss.
type discard struct {
	t       testing.TB
	results int
}

func (d *discard) Emit([]value.Value)                { d.results++ }
func (d *discard) Lost(_ *operators.Step, err error) { require.NoError(d.t, err) }

const rowsPerRound = 1000

// feed returns a function that sends a round of rows, from their JSON to the results.
func feed(t testing.TB, name, query string, size int) (round func(), out *discard) {
	r, random, out := newRule(t), rand.New(rand.NewPCG(1, 1)), &discard{t: t}
	r.query, r.Output = strings.NewReplacer("N0", fmt.Sprint(10*size), "N)", fmt.Sprint(size, ")"), "N,", fmt.Sprint(size, ",")).Replace(query), out
	if name == "event-time" {
		r.streams, r.options = []string{`demo () WITH (TIMESTAMP="ts")`}, fmt.Sprintf(`{"isEventTime":true,"lateTolerance":%d}`, size)
	}
	r.start()
	var message [1]journal.Message
	tails := make([]string, 20*size)
	for i := range tails {
		tails[i] = fmt.Sprintf(`,"device":"dev-%d","temp":%.1f,"speed":%.2f,"status":"s%d"}`, random.IntN(size), 15+20*random.Float64(), 40*random.Float64(), random.IntN(2))
	}
	next := 0
	return func() {
		for range rowsPerRound {
			r.Now, next = r.Now.Add(time.Millisecond), next+1
			stamp := value.NewInt(r.Now.UnixMilli() - random.Int64N(10))
			message[0].Payload = append(stamp.AppendText(append(message[0].Payload[:0], `{"ts":`...)), tails[next%len(tails)]...)
			r.Send("demo", message[:]...)
		}
	}, out
}

func TestOperatorsDoNotAllocatePerRow(t *testing.T) {
	for _, load := range workloads {
		round, out := feed(t, load.name, load.query, 100)
		for range 10 {
			round()
		}
		// What is left is a copy of each new key, and for a partitioned window most rows bring one.
		assert.Less(t, testing.AllocsPerRun(10, round), map[bool]float64{false: 0.15, true: 1}[load.name == "state"]*rowsPerRound, load.name)
		assert.NotZero(t, out.results, load.name)
	}
}

func BenchmarkOperators(b *testing.B) {
	for _, load := range workloads {
		for _, size := range []int{1000, 10_000} {
			b.Run(fmt.Sprint(load.name, "/", size), func(b *testing.B) {
				round, _ := feed(b, load.name, load.query, size)
				for range 30 {
					round()
				}
				for b.Loop() {
					round()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rowsPerRound), "ns/row")
			})
		}
	}
}
