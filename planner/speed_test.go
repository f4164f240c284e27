package planner_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/journal"
	"runnel/internal/trial"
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

// twins are rules in SQL and as a graph.
var twins = []struct {
	name, query string
	nodes       []string
}{
	{"filter", "SELECT * FROM demo WHERE temp > 25", []string{`f filter {"expr":"temp > 25"} -> out`}},
	{"project", "SELECT device, temp * 1.8 + 32 AS f, speed FROM demo WHERE speed > 10", []string{
		`f filter {"expr":"speed > 10"} -> p`, `p pick {"fields":["device","temp * 1.8 + 32 AS f","speed"]} -> out`,
	}},
	{"compute", "SELECT *, temp * 2 AS twice FROM demo", []string{`c function {"expr":"temp * 2 AS twice"} -> out`}},
	{"window", "SELECT device, count(*) AS n, avg(temp) AS mean FROM demo GROUP BY device, TUMBLINGWINDOW(ss, 10)", []string{
		`w window {"type":"tumblingwindow","unit":"ss","size":10} -> g`, `g groupby {"dimensions":["device"]} -> p`,
		`p pick {"fields":["device","count(*) AS n","avg(temp) AS mean"]} -> out`,
	}},
	{"aggregate", "SELECT device, count(*) AS n, avg(temp) AS mean FROM demo GROUP BY device, TUMBLINGWINDOW(ss, 10)", []string{
		`a aggregate {"keys":["device"],"window":{"type":"TumblingTimeWindows","size":10},"columns":[{"name":"n","fn":"COUNT"},{"name":"mean","fn":"AVERAGE","field":"temp"}]} -> out`,
	}},
	{"lag", "SELECT device, lag(temp) OVER (PARTITION BY device) AS before FROM demo", []string{
		`l compute {"columns":[{"name":"before","expr":"lag(temp) OVER (PARTITION BY device)"}]} -> p`, `p pick {"fields":["device","before"]} -> out`,
	}},
}

// sendTwin returns a function that sends a round of rows, from their JSON to that of the results.
func sendTwin(r *rule, message func([]byte)) (round func()) {
	results, err := trial.NewResults(nil)
	require.NoError(r.t, err)
	results.Message, results.Loss, r.Output = message, func(err error) { require.NoError(r.t, err) }, results
	r.start()
	random, batch := rand.New(rand.NewPCG(1, 1)), new(journal.Batch)
	for range rowsPerRound {
		batch.Add(&journal.Message{Payload: fmt.Appendf(nil, `{"device":"d%d","temp":%.1f,"speed":%d,"status":"ok"}`, random.IntN(100), 15+20*random.Float64(), random.IntN(100))})
	}
	return func() {
		r.SendBatch("demo", batch)
		r.Wait(time.Second)
	}
}

func TestAGraphGivesWhatItsTwinInSQLDoes(t *testing.T) {
	for _, twin := range twins {
		var got [2][]string
		for i, nodes := range [][]string{nil, twin.nodes} {
			r := newRule(t)
			r.query, r.nodes = twin.query, nodes
			round := sendTwin(r, func(payload []byte) { got[i] = append(got[i], string(payload)) })
			for range 11 {
				round()
			}
		}
		require.NotEmpty(t, got[0], twin.name)
		assert.True(t, slices.Equal(got[0], got[1]), twin.name)
	}
}

func BenchmarkTwins(b *testing.B) {
	for _, twin := range twins {
		for i, nodes := range [][]string{nil, twin.nodes} {
			b.Run(twin.name+[]string{"/sql", "/graph"}[i], func(b *testing.B) {
				r := newRule(b)
				r.query, r.nodes = twin.query, nodes
				for round := sendTwin(r, func([]byte) {}); b.Loop(); {
					round()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rowsPerRound), "ns/row")
			})
		}
	}
}
