package engine

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/journal"
)

var workloads = []struct{ name, sql, action string }{
	{"filter", "SELECT * FROM demo WHERE temp > 25", `{"file":{"path":"out"}}`},
	{"project", "SELECT id, device, temp, speed * 3.6 AS kmh FROM demo WHERE temp > 21.0", `{"file":{"path":"out"}}`},
	{"csv", "SELECT * FROM demo", `{"file":{"path":"{{.device}}.csv","fileType":"csv","hasHeader":true}}`},
	{"window", "SELECT device, count(*) AS n, avg(temp) AS t, max(speed) AS s FROM demo GROUP BY device, COUNTWINDOW(5000)", `{"file":{"path":"out"}}`},
}

const batchSize = 1000

// pump returns a function that takes one batch through the journal and a rule to its action.
func pump(t testing.TB, statement, action string) func() {
	r, random := newRig(t), rand.New(rand.NewPCG(1, 1))
	require.NoError(t, r.PutRule("a", ruleText(statement, action)))
	messages := make([]journal.Message, batchSize)
	for i := range messages {
		messages[i] = journal.Message{Topic: []byte("t"), Payload: fmt.Appendf(nil, `{"id":%d,"device":"dev-%d","temp":%.1f,"speed":%.2f,"status":"ok"}`,
			random.IntN(1e9), random.IntN(100), 15+20*random.Float64(), 40*random.Float64())}
	}
	source, w := r.tap("demo"), r.workers["demo"]
	return func() {
		for i := range messages {
			source.batch.Add(&messages[i])
		}
		for source.to.Append(&source.batch) != nil {
			runtime.Gosched()
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		w.step()
	}
}

func TestNoAllocationPerMessage(t *testing.T) {
	for _, load := range workloads {
		t.Run(load.name, func(t *testing.T) {
			// The clock stands still, or a slow machine would have more timed writes for each batch.
			synctest.Test(t, func(t *testing.T) {
				batch := pump(t, load.sql, load.action)
				for range 50 {
					batch()
				}
				// What is left is for each write to a file.
				assert.Less(t, testing.AllocsPerRun(50, batch), 0.05*batchSize)
			})
		})
	}
}

func BenchmarkJournalToFile(b *testing.B) {
	for _, load := range workloads {
		b.Run(load.name, func(b *testing.B) {
			batch := pump(b, load.sql, load.action)
			for b.Loop() {
				batch()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batchSize), "ns/msg")
		})
	}
}

// BenchmarkStart also reports the memory that a rule keeps.
func BenchmarkStart(b *testing.B) {
	const rules = 2000
	r := newRig(b)
	require.NoError(b, r.apply(func(d *draft) (err error) {
		for i := 0; i < rules && err == nil; i++ {
			text := ruleText(fmt.Sprintf(`SELECT id, temp FROM demo WHERE device = "dev-%d" AND temp > 20`, i), fmt.Sprintf(`{"file":{"path":"r%d"}}`, i))
			def, _ := parseDefinitionOf(fmt.Sprint("r", i), text)
			err = d.putRule(def)
		}
		return err
	}))
	for b.Loop() {
		r.restart()
	}
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*rules), "us/rule")
	b.ReportMetric(float64(stats.HeapAlloc)/rules, "B/rule")
}
