package planner_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/journal"
	"runnel/operators"
	"runnel/planner/graph"
	"runnel/sql/expr"
)

type keyedRow struct {
	key    string
	at, no int64
}

type closedWindow struct {
	K   string
	Nos []int64
	end int64
}

// keyedWindows works out the windows of one key from their definitions. Times are milliseconds.
func keyedWindows(kind string, size, slide, offset, timeout int64, rows []keyedRow) (windows []closedWindow) {
	add := func(end int64, some []keyedRow) {
		w := closedWindow{K: rows[0].key, end: end}
		for _, row := range some {
			w.Nos = append(w.Nos, row.no)
		}
		if len(some) > 0 {
			windows = append(windows, w)
		}
	}
	switch {
	case strings.Contains(kind, "Count"):
		unsent, kept := 0, []keyedRow(nil)
		send := func(end int64) {
			if add(end, kept[max(0, len(kept)-int(size)):]); strings.HasPrefix(kind, "Tumbling") {
				kept = nil
			}
			unsent = 0
		}
		for _, row := range append(rows, keyedRow{at: 1 << 60}) {
			if due := func() int64 { return kept[len(kept)-unsent].at + timeout }; timeout > 0 && unsent > 0 && due() <= row.at {
				send(due())
			}
			if kept, unsent = append(kept, row), unsent+1; unsent == int(slide) && row.key != "" {
				send(row.at)
			}
		}
	case kind == "SessionTimeWindows":
		start := 0
		for i, row := range rows {
			if i == len(rows)-1 || rows[i+1].at-row.at > size {
				add(row.at+size, rows[start:i+1])
				start = i + 1
			}
		}
	default:
		for end := (rows[0].at+offset)/slide*slide - offset; end <= rows[len(rows)-1].at+size; end += slide {
			add(end, slices.DeleteFunc(slices.Clone(rows), func(row keyedRow) bool { return row.at < end-size || row.at >= end }))
		}
	}
	return windows
}

func TestKeyedWindowsAgreeWithTheirDefinitions(t *testing.T) {
	kinds := strings.Fields("TumblingTimeWindows SlidingTimeWindows SessionTimeWindows TumblingCountWindows SlidingCountWindows TumblingCountTimeWindows SlidingCountTimeWindows")
	for seed := range uint64(20 * len(kinds)) {
		random, kind, byEvents := rand.New(rand.NewPCG(seed, 7)), kinds[int(seed)%len(kinds)], int(seed)/len(kinds)%2 == 0
		size, unit := 1+random.Int64N(5), int64(1000)
		slide, offset, timeout := size, int64(0), int64(0)
		window := map[string]any{"type": kind, "size": size, "time": map[bool]string{true: "EventTime", false: "ProcessingTime"}[byEvents]}
		if strings.HasPrefix(kind, "Sliding") {
			slide = 1 + random.Int64N(6)
			window["slide"] = slide
		}
		if strings.Contains(kind, "CountTime") {
			timeout = 1 + random.Int64N(4)
			window["timeout"] = timeout
		}
		if strings.Contains(kind, "Count") {
			unit = 1
		} else if kind != "SessionTimeWindows" {
			offset = random.Int64N(7) - 3
			window["offset"] = offset
		}
		text, _ := json.Marshal(window)
		r := newRule(t)
		r.streams, r.options, r.sink = []string{`demo () WITH (TIMESTAMP="ts")`}, `{"lateTolerance":0}`, `{"sendSingle":true}`
		// LAST can be merged and ARRAY cannot, so overlapping windows keep groups for one branch and rows for the other.
		r.draw("p pass -> a b",
			`a aggregate {"keys":["k"],"window":`+string(text)+`,"columns":[{"name":"nos","fn":"ARRAY","field":"no"}]} -> out`,
			`b aggregate {"keys":["k"],"window":`+string(text)+`,"columns":[{"name":"first","fn":"FIRST","field":"no"},{"name":"n","fn":"COUNT"}]} -> outB`)
		r.start()
		byKey := map[string][]keyedRow{}
		for no := range int64(60) {
			r.Wait(time.Duration(random.IntN(6)*random.IntN(6)*100) * time.Millisecond)
			row := keyedRow{string(rune('a' + random.IntN(3))), r.Now.UnixMilli(), no}
			byKey[row.key] = append(byKey[row.key], row)
			r.Send("demo", journal.Message{Payload: fmt.Appendf(nil, `{"k":%q,"ts":%d,"no":%d}`, row.key, row.at, no)})
			if random.IntN(5) == 0 {
				r.restore()
			}
		}
		r.Finish()
		var want []closedWindow
		for _, rows := range byKey {
			want = append(want, keyedWindows(kind, size*unit, slide*unit, offset*1000, timeout*1000, rows)...)
		}
		slices.SortStableFunc(want, func(a, b closedWindow) int { return cmp.Or(cmp.Compare(a.end, b.end), cmp.Compare(a.Nos[0], b.Nos[0])) })
		var wantLines, wantMerged, lines, merged []string
		for _, w := range want {
			nos, _ := json.Marshal(w.Nos)
			wantLines = append(wantLines, fmt.Sprintf(`{"k":%q,"nos":%s}`, w.K, nos))
			wantMerged = append(wantMerged, fmt.Sprintf(`{"k":%q,"first":%d,"n":%d}`, w.K, w.Nos[0], len(w.Nos)))
		}
		for _, line := range r.take() {
			if rows, isMerged := strings.CutPrefix(line, "> outB ["); isMerged {
				merged = append(merged, strings.Fields(strings.ReplaceAll(strings.TrimSuffix(rows, "]"), "},", "} "))...)
			} else {
				lines = append(lines, line[2:])
			}
		}
		if require.ElementsMatch(t, wantMerged, merged, "%s", text); unit == 1 { // rows close these, each in its turn
			require.ElementsMatch(t, wantLines, lines, "%s", text)
		} else {
			require.Equal(t, wantLines, lines, "%s", text)
		}
	}
}

func TestSortAndGroupSpillAndGiveTheSame(t *testing.T) {
	for name, lines := range map[string][]string{
		"sort": {`s orderby {"sorts":[{"field":"k % 97","desc":true},{"field":"text"}]} -> out`},
		"group": {
			`g aggregate {"keys":["k"],"columns":[{"name":"nos","fn":"ARRAY","field":"no"},{"name":"last","fn":"LAST","field":"text"}]} -> s`,
			`s orderby {"sorts":[{"field":"k"}]} -> out`,
		},
	} {
		results := map[int64][]string{}
		for _, limit := range []int64{64 << 10, 256 << 20} {
			r, random, dir := newRule(t), rand.New(rand.NewPCG(1, 2)), t.TempDir()
			r.finite, r.setting.StateLimit = true, limit
			r.setting.Spill = func(node string) operators.Spill {
				file, err := os.OpenFile(filepath.Join(dir, node), os.O_RDWR|os.O_CREATE, 0o600)
				require.NoError(t, err)
				t.Cleanup(func() { assert.NoError(t, file.Close()) })
				return file
			}
			r.draw(lines...)
			r.start()
			for no := range 20_000 {
				r.Send("demo", journal.Message{Payload: fmt.Appendf(nil, `{"k":%d,"no":%d,"text":"%040d"}`, random.IntN(5000), no, random.IntN(50))})
				if no%3001 == 0 {
					r.restore()
				}
			}
			held := int64(0)
			for _, node := range r.plan.Nodes {
				for _, part := range node.Parts {
					held += part.Held
				}
			}
			assert.Less(t, held, limit, name)
			for seq := uint64(1 << 40); r.plan.Chain.Drain(&operators.Batch{Seq: seq, Time: r.Now, Scratch: &r.arena}); seq++ {
				r.restore()
			}
			results[limit] = r.take()
		}
		require.Greater(t, len(results[256<<20]), 4000)
		assert.Equal(t, results[256<<20], results[64<<10], name)
	}
}

func TestKeptRowsKnowTheirSourceAfterAnotherIsAdded(t *testing.T) {
	r := newRule(t)
	r.streams = []string{`a () WITH ()`, `b () WITH ()`, `c () WITH ()`}
	r.draw("b source -> w", "c source -> w", `w window {"type":"countwindow","size":2} -> j`,
		`j join {"from":"b","joins":[{"name":"c","on":"b.id = c.id"}]} -> out`)
	r.start().Send("c", journal.Message{Payload: []byte(`{"id":1,"y":2}`)})
	r.draw("a source -> outA")
	r.update("")
	r.Send("b", journal.Message{Payload: []byte(`{"id":1,"x":1}`)})
	r.expect([]string{`> [{"id":1,"x":1,"y":2}]`})
}

func TestTheLimitOnOperatorsCountsThoseOfSubflows(t *testing.T) {
	r := newRule(t)
	doubling := `{"graph":{"nodes":{"in":{"type":"source","nodeType":"input"},"o":{"type":"sink","nodeType":"output"},
		"a":{"type":"operator",%[1]s},"b":{"type":"operator",%[1]s}},"topo":{"edges":{"in":["a"],"a":["b"],"b":["o"]}}}}`
	for level, inner := 1, `"nodeType":"flatten"`; level <= 40; level++ {
		name := fmt.Sprint("f", level)
		r.flows[name], _, _ = graph.ParseFlow(fmt.Appendf(nil, doubling, inner))
		inner = fmt.Sprintf(`"nodeType":"subflow","props":{"flow":%q}`, name)
	}
	for flow, fits := range map[string]bool{"f6": true, "f7": false, "f40": false} {
		r.nodes = []string{`s subflow {"flow":"` + flow + `"} -> out`}
		if _, err := r.newPlan(); fits {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, "a flow can have 100 operators")
		}
	}
}

func TestEdgesThatPartAndMeetAgain(t *testing.T) {
	for fork, copies := range map[string]bool{`pass {} -> a# b#`: true, `filter {"expr":"v > 1"} -> a# | b#`: false} {
		r := newRule(t)
		for i := range 32 {
			numbered := strings.NewReplacer("#", fmt.Sprint(i), "+", fmt.Sprint(i+1))
			for _, line := range []string{"n# " + fork, `a# function {"expr":"1 AS a#"} -> n+`, `b# pick {"fields":["v"]} -> n+`} {
				r.draw(numbered.Replace(line))
			}
		}
		r.draw("n32 pass -> out")
		if _, err := r.newPlan(); copies {
			assert.ErrorContains(t, err, "could be copied over 100000 times")
		} else {
			r.start().Send("demo", journal.Message{Payload: []byte(`{"v":1,"x":2}`)})
			assert.Equal(t, []string{`> [{"v":1}]`}, r.take())
		}
	}
}

var randomNodes = []string{
	`filter {"expr":"v > 2"}`, `filter {"expr":"10 / v > avg(v)"}`, `switch {"cases":["v > 3","lag(v) = 1"]}`, `pick {"fields":["k","v","ts"]}`,
	`pick {"fields":["*","v + 1 AS w"]}`, `pick {"fields":["k","max(v) AS v","window_end() AS ts"]}`, `function {"expr":"12 / v AS v"}`,
	`function {"expr":"row_number() OVER (ORDER BY v) AS i"}`, `function {"expr":"meta(topic) AS from"}`,
	`compute {"columns":[{"name":"v","expr":"v * 2"},{"name":"k","expr":"latest(k)"}]}`, `valuemap {"field":"k","map":{"a":"b"}}`,
	`flatten {}`, `nest {"into":"o","fields":["o"]}`, `pass {}`, `dedup {"keys":["k"],"fields":["v"],"timeout":2,"time":"EventTime"}`, `dedup {"timeout":1}`,
	`state {"keys":["k"],"fields":["v"],"when":"v > 0"}`, `window {"type":"tumblingwindow","unit":"ss","size":2}`, `window {"type":"countwindow","size":3,"interval":1}`,
	`window {"type":"slidingwindow","unit":"ss","size":1}`, `groupby {"dimensions":["k"]}`, `aggfunc {"expr":"median(v) AS v"}`, `aggfunc {"expr":"sum(v) AS v"}`,
	`orderby {"sorts":[{"field":"v"}]}`, `watermark {}`, `aggregate {"keys":["k"],"columns":[{"name":"v","fn":"MIN","field":"v"}]}`,
	`aggregate {"keys":["k"],"window":{"type":"SlidingTimeWindows","size":2,"slide":1,"time":"EventTime"},"columns":[{"name":"v","fn":"SUM","field":"v"}]}`,
	`denoise {"keys":["k"],"window":{"type":"TumblingCountTimeWindows","size":3,"timeout":1},"field":"v"}`,
	`join {"from":"demo","joins":[{"name":"other","type":"full","on":"demo.k = other.k"}]}`,
}

func randomGraph(random *rand.Rand) []string {
	count := 1 + random.IntN(6)
	names, heads := []string{"demo", "other"}, []string{"source {}", "source {}"}
	for i := range count {
		names, heads = append(names, fmt.Sprint("n", i)), append(heads, randomNodes[random.IntN(len(randomNodes))])
	}
	targets := make([][]string, len(names))
	for i := 2; i < len(names); i++ {
		for _, from := range []int{i - 1, random.IntN(i)}[:1+random.IntN(3)/2] {
			if !slices.Contains(targets[from], names[i]) {
				targets[from] = append(targets[from], names[i])
			}
		}
	}
	var lines []string
	for i, name := range names {
		if i == 0 && random.IntN(2) == 0 && !slices.Contains(targets[0], "n0") {
			targets[0] = append(targets[0], "n0")
		} else if targets[i] == nil {
			targets[i] = []string{"out"}
		}
		if random.IntN(4) == 0 {
			later := append(slices.Clone(names[max(i+1, 2):]), "outBad")
			heads[i] = strings.Replace(strings.Replace(heads[i], "{", `{"errorTo":"`+later[random.IntN(len(later))]+`",`, 1), ",}", "}", 1)
		}
		lines = append(lines, name+" "+heads[i]+" -> "+strings.Join(targets[i], " "))
	}
	return lines
}

// Whatever is accepted runs without a fault of ours, also while it is tapped, and gives the same if it is restored on the way.
func TestRandomGraphs(t *testing.T) {
	accepted := 0
	for seed := range uint64(1500) {
		var results [2][]string
		for restoring := range results {
			r, random := newRule(t), rand.New(rand.NewPCG(seed, 9))
			r.streams = []string{`demo () WITH (TIMESTAMP="ts")`, `other () WITH (TIMESTAMP="ts")`}
			r.nodes, r.finite, r.options = randomGraph(random), random.IntN(3) == 0, fmt.Sprintf(`{"isEventTime":%t}`, random.IntN(3) == 0)
			if _, err := r.newPlan(); err != nil {
				break
			}
			accepted += restoring
			for _, node := range r.start().plan.Nodes {
				if node.Tap.Outlet != nil {
					node.Tap.Outlet.Tap(func(env *expr.Env) { node.Tap.Row(env).AppendJSON(nil) })
				}
			}
			for range 25 {
				r.Wait(time.Duration(random.IntN(600)) * time.Millisecond)
				r.Send([]string{"demo", "other"}[random.IntN(2)], journal.Message{Topic: []byte("t"), Payload: fmt.Appendf(nil, `{"k":"%c","v":%d,"ts":%d,"o":{"x":[1]}}`,
					'a'+random.IntN(2), random.IntN(5), r.Now.UnixMilli()-random.Int64N(1500))})
				if restoring == 1 {
					r.restore()
				}
			}
			r.Finish()
			results[restoring] = r.take()
			require.NotContains(t, strings.Join(results[restoring], "\n"), "a fault in Runnel", strings.Join(r.nodes, "\n"))
			if restoring == 1 {
				require.Equal(t, results[0], results[1], strings.Join(r.nodes, "\n"))
			}
		}
	}
	assert.Greater(t, accepted, 500)
}
