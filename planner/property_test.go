package planner_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"runnel/internal/journal"
)

// reading is a row of the model, which keeps every row and computes each window from scratch.
type reading struct {
	Seq int      `json:"seq"`
	TS  int      `json:"ts"`
	Key int      `json:"k"`
	V   *float64 `json:"v"`
	// watermark is what it was when the row arrived.
	watermark int
}

func randomReadings(random *rand.Rand, count, disorder int) []reading {
	rows, now, keys := make([]reading, count), 1000, 1+random.IntN(9)
	for i := range rows {
		if now += random.IntN(4); random.IntN(25) == 0 {
			now += random.IntN(60)
		}
		rows[i] = reading{Seq: i, TS: now - random.IntN(disorder+1), Key: random.IntN(keys)}
		if random.IntN(6) > 0 {
			rows[i].V = new(float64(random.IntN(200)-100) / float64(1+random.IntN(2)))
		}
	}
	return rows
}

// inEventOrder returns the rows as they leave the watermark. Late ones go at once.
func inEventOrder(arrivals []reading, tolerance int) (ordered []reading) {
	var waiting []reading
	watermark := -1 << 30
	for _, row := range arrivals {
		row.watermark, watermark = watermark, max(watermark, row.TS-tolerance)
		waiting = append(waiting, row)
		slices.SortStableFunc(waiting, func(a, b reading) int { return a.TS - b.TS })
		for len(waiting) > 0 && waiting[0].TS <= watermark {
			ordered, waiting = append(ordered, waiting[0]), waiting[1:]
		}
	}
	return append(ordered, waiting...)
}

func those(rows []reading, test func(reading) bool) []reading {
	return slices.DeleteFunc(slices.Clone(rows), func(row reading) bool { return !test(row) })
}

func onTime(rows []reading) []reading {
	return those(rows, func(row reading) bool { return row.TS >= row.watermark })
}

type modelWindow struct {
	start, end int
	rows       []reading
}

func hoppingModel(rows []reading, size, hop int) (windows []modelWindow) {
	for end := 900 / hop * hop; end < rows[len(rows)-1].TS+2*size+100; end += hop {
		windows = append(windows, modelWindow{end - size, end, those(rows, func(row reading) bool {
			return row.TS >= end-size && row.TS < end && row.watermark < end
		})})
	}
	return windows
}

func slidingModel(rows []reading, size, delay int) (windows []modelWindow) {
	for i, trigger := range rows {
		if trigger.Key != 0 {
			continue
		}
		// A tie that came once the watermark had reached the trigger is too late for it.
		seen := slices.Concat(rows[:i+1], those(rows[i+1:], func(row reading) bool { return row.TS == trigger.TS && row.watermark < trigger.TS }))
		if delay > 0 {
			seen = those(rows, func(row reading) bool { return row.TS < trigger.TS+delay })
		}
		windows = append(windows, modelWindow{trigger.TS - size, trigger.TS + delay, those(seen, func(row reading) bool { return row.TS >= trigger.TS-size })})
	}
	return windows
}

func sessionModel(rows []reading, longest, timeout int) (windows []modelWindow) {
	for len(rows) > 0 {
		cut, n := (rows[0].TS/longest+2)*longest, 1
		for n < len(rows) && rows[n].TS <= rows[n-1].TS+timeout && rows[n].TS < cut {
			n++
		}
		windows, rows = append(windows, modelWindow{rows[0].TS, min(rows[n-1].TS+timeout, cut), rows[:n]}), rows[n:]
	}
	return windows
}

func countModel(rows []reading, size, every int) (windows []modelWindow) {
	for end := every; end <= len(rows); end += every {
		if end >= size {
			windows = append(windows, modelWindow{rows[end-size].TS, rows[end-1].TS, rows[end-size : end]})
		}
	}
	return windows
}

// stateModel opens at a seq that 7 divides and closes at one that 5 does, for each key.
func stateModel(rows []reading) (windows []modelWindow) {
	open := map[int][]reading{}
	for _, row := range rows {
		before := open[row.Key]
		if before != nil && row.Seq%5 == 0 {
			windows, open[row.Key] = append(windows, modelWindow{before[0].TS, row.TS, append(before, row)}), nil
		} else if before != nil || row.Seq%7 == 0 {
			open[row.Key] = append(before, row)
		}
	}
	return windows
}

func randomWindow(random *rand.Rand, rows []reading) (string, []modelWindow) {
	a, b := 1+random.IntN(60), 1+random.IntN(12)
	switch random.IntN(7) {
	case 0:
		return fmt.Sprintf("TUMBLINGWINDOW(ms, %d)", a), hoppingModel(rows, a, a)
	case 1, 2:
		return fmt.Sprintf("HOPPINGWINDOW(ms, %d, %d)", a, b), hoppingModel(rows, a, b)
	case 3:
		b *= random.IntN(2)
		return fmt.Sprintf("SLIDINGWINDOW(ms, %d, %d) OVER (WHEN k = 0)", a, b), slidingModel(onTime(rows), a, b)
	case 4:
		return fmt.Sprintf("SESSIONWINDOW(ms, %d, %d)", a, b), sessionModel(onTime(rows), a, b)
	case 5:
		return fmt.Sprintf("COUNTWINDOW(%d, %d)", max(a, b), b), countModel(onTime(rows), max(a, b), b)
	}
	return "STATEWINDOW(seq % 7 = 0, seq % 5 = 0) OVER (PARTITION BY k)", stateModel(onTime(rows))
}

const (
	mergeable = "k, seq, window_start() AS ws, window_end() AS we, count(*) AS n, count(v) AS c, sum(v) AS s, avg(v) AS a, " +
		"min(v) AS lo, max(v) AS hi, var(v) AS va, last_value(seq, true) AS z"
	holistic = ", collect(seq) AS seqs, median(v) AS m"
)

func aggregateModel(w modelWindow, rows []reading, withLists bool) map[string]any {
	var values []float64
	var seqs []int
	sum, squares := 0.0, 0.0
	for _, row := range rows {
		if seqs = append(seqs, row.Seq); row.V != nil {
			values, sum = append(values, *row.V), sum+*row.V
		}
	}
	n := len(values)
	result := map[string]any{"k": rows[0].Key, "seq": seqs[0], "ws": w.start, "we": w.end, "n": len(rows), "c": n, "z": seqs[len(seqs)-1]}
	if withLists {
		result["seqs"] = seqs
	}
	if n == 0 {
		return result
	}
	for _, v := range values {
		squares += (v - sum/float64(n)) * (v - sum/float64(n))
	}
	slices.Sort(values)
	maps.Copy(result, map[string]any{"s": sum, "a": sum / float64(n), "lo": values[0], "hi": values[n-1], "va": squares / float64(n)})
	if withLists {
		result["m"] = (values[n/2] + values[(n-1)/2]) / 2
	}
	return result
}

func message(result any) string {
	text, _ := json.Marshal(result)
	return "> " + string(text)
}

func (r *rule) sendJSON(stream string, row any) {
	r.Send(stream, journal.Message{Topic: []byte(stream), Payload: []byte(message(row)[2:])})
}

// dropLosses forgets the late rows, which the models simply leave out.
func (r *rule) dropLosses() {
	r.got = slices.DeleteFunc(r.got, func(line string) bool { return strings.HasPrefix(line, "! the row is late") })
}

func TestWindowsAgreeWithRecomputation(t *testing.T) {
	for seed := range uint64(150) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random, r := rand.New(rand.NewPCG(seed, 1)), newRule(t)
			tolerance, withLists := random.IntN(3)*5, random.IntN(3) == 0
			arrivals := randomReadings(random, 200, random.IntN(4)*12)
			window, windows := randomWindow(random, inEventOrder(arrivals, tolerance))
			r.streams, r.options = []string{`demo () WITH (TIMESTAMP="ts")`}, fmt.Sprintf(`{"isEventTime":true,"lateTolerance":%d}`, tolerance)
			r.query = "SELECT " + mergeable + map[bool]string{true: holistic}[withLists] + " FROM demo WHERE seq % 11 > 0 GROUP BY k, " + window
			t.Log(r.query, r.options)
			for _, row := range arrivals {
				if r.start().sendJSON("demo", row); random.IntN(20) == 0 {
					r.restore()
				}
			}
			r.Finish()
			r.dropLosses()

			var want []string
			for _, w := range windows {
				var result []map[string]any
				for rows := those(w.rows, func(row reading) bool { return row.Seq%11 > 0 }); len(rows) > 0; {
					key := rows[0].Key
					result = append(result, aggregateModel(w, those(rows, func(row reading) bool { return row.Key == key }), withLists))
					rows = those(rows, func(row reading) bool { return row.Key != key })
				}
				if result != nil {
					want = append(want, message(result))
				}
			}
			r.expect(want)
		})
	}
}

func TestJoinsAgreeWithNestedLoops(t *testing.T) {
	names, kinds := []string{"a", "b", "c"}, []string{"INNER", "LEFT", "RIGHT", "FULL"}
	for seed := range uint64(200) {
		random, r := rand.New(rand.NewPCG(seed, 2)), newRule(t)
		rows, sides := randomReadings(random, 1+random.IntN(30), 0), make([][]reading, 2+random.IntN(2))
		r.query = "SELECT a.seq AS a, b.seq AS b" + map[int]string{3: ", c.seq AS c"}[len(sides)] + " FROM a"
		joinKinds := []string{"", kinds[random.IntN(4)], kinds[random.IntN(4)]}
		for i := range sides {
			if r.streams = append(r.streams, names[i]+" () WITH ()"); i > 0 {
				r.query += fmt.Sprintf(" %s JOIN %s ON %[2]s.k = %[3]s.k AND %[2]s.v >= a.v - 80", joinKinds[i], names[i], names[i-1])
			}
		}
		r.query += fmt.Sprintf(" GROUP BY COUNTWINDOW(%d) ORDER BY a, b%s", len(rows), map[int]string{3: ", c"}[len(sides)])
		for _, row := range rows {
			side := random.IntN(len(sides))
			sides[side] = append(sides[side], row)
			if r.start().sendJSON(names[side], row); random.IntN(5) == 0 {
				r.restore()
			}
		}

		var joined [][3]*reading
		for i := range sides[0] {
			joined = append(joined, [3]*reading{&sides[0][i]})
		}
		for side := 1; side < len(sides); side++ {
			joined = joinModel(joined, sides[side], side, joinKinds[side])
		}
		r.expect(joinedMessages(joined, names))
	}
}

func joinModel(left [][3]*reading, right []reading, side int, kind string) (joined [][3]*reading) {
	matched := map[int]bool{}
	for _, row := range left {
		before := len(joined)
		for i, other := range right {
			if row[side-1] != nil && row[side-1].Key == other.Key && row[0] != nil && row[0].V != nil && other.V != nil && *other.V >= *row[0].V-80 {
				pair := row
				pair[side], matched[i] = &right[i], true
				joined = append(joined, pair)
			}
		}
		if len(joined) == before && (kind == "LEFT" || kind == "FULL") {
			joined = append(joined, row)
		}
	}
	for i := range right {
		if !matched[i] && (kind == "RIGHT" || kind == "FULL") {
			var alone [3]*reading
			alone[side] = &right[i]
			joined = append(joined, alone)
		}
	}
	return joined
}

func joinedMessages(joined [][3]*reading, names []string) []string {
	last := &reading{Seq: 1 << 30}
	slices.SortFunc(joined, func(x, y [3]*reading) int {
		return slices.CompareFunc(x[:], y[:], func(p, q *reading) int { return cmp.Or(p, last).Seq - cmp.Or(q, last).Seq })
	})
	var result []map[string]int
	for _, row := range joined {
		result = append(result, map[string]int{})
		for side, part := range row {
			if part != nil {
				result[len(result)-1][names[side]] = part.Seq
			}
		}
	}
	if result == nil {
		return nil
	}
	return []string{message(result)}
}

func TestSavingAndRestoringChangesNoResult(t *testing.T) {
	for _, query := range []string{
		"SELECT lag(v, 3) OVER (PARTITION BY k) AS l, latest(v) AS t, acc_avg(v, v > 50, v < -80) AS a, had_changed(true, k, v) AS h FROM demo",
		"SELECT changed_cols('', false, *), last_hit_count() AS n, last_hit_time() AS t, rand() AS r, newuuid() AS u FROM demo WHERE v > 0",
		"SELECT delay(3, seq) AS d FROM demo WHERE k = 1",
		"SELECT k, merge_agg(*) AS m, deduplicate(v, true) AS d, last_agg_hit_time() AS t FROM demo GROUP BY k, TUMBLINGWINDOW(ms, 900)",
		"SELECT *, lag(seq) AS l, row_number() OVER (PARTITION BY k ORDER BY v) AS n FROM demo GROUP BY HOPPINGWINDOW(ms, 30, 7) LIMIT 4",
		"SELECT max(v) - lag(max(v)) AS rise, min(concat('k', k)) AS k0 FROM demo GROUP BY SLIDINGWINDOW(ms, 40, 5) OVER (WHEN ts - last_hit_time() > 9 OR k = 1)",
		"SELECT sum(CASE WHEN seq % 50 = 0 THEN 'x' ELSE v END) AS s FROM demo GROUP BY COUNTWINDOW(9, 2)",
	} {
		var results [2][]string
		for restoring := range results {
			random, r := rand.New(rand.NewPCG(3, 3)), newRule(t)
			r.query = query
			for _, row := range randomReadings(random, 400, 0) {
				r.start().Wait(time.Duration(random.IntN(4)) * time.Millisecond)
				if r.sendJSON("demo", row); restoring == 1 {
					r.restore()
				}
			}
			r.Finish()
			results[restoring] = r.take()
		}
		require.NotEmpty(t, results[0], query)
		require.Equal(t, results[0], results[1], query)
	}
}
