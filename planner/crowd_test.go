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

	"runnel/internal/codec"
	"runnel/internal/journal"
	"runnel/internal/props"
	"runnel/operators"
	"runnel/planner"
	"runnel/sinks"
	"runnel/sql/expr"
	"runnel/sql/value"
)

func oneOf(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func randomCondition(random *rand.Rand, depth int) string {
	if depth > 0 && random.IntN(3) > 0 {
		return fmt.Sprintf(oneOf(random, "%s AND %s", "%s AND %s", "%s AND %s", "(%s OR %s)", "NOT (%s AND %s)"),
			randomCondition(random, depth-1), randomCondition(random, depth-1))
	}
	text := func() string { return oneOf(random, `"a"`, `"b"`, `"c"`, `""`) }
	number := func() string { return oneOf(random, "0", "1", "1.0", "2.5", "-1", "9007199254740993") }
	name, compare := oneOf(random, "n", "m", "o.n"), oneOf(random, "=", "=", "!=", "<", "<=", ">", ">=")
	return oneOf(random,
		"d = "+text(), text()+" = d", "d "+compare+" "+text(), "meta(topic) = "+text(), "d IN ("+text()+", "+text()+")", "d NOT IN ("+text()+")",
		name+" "+compare+" "+number(), number()+" "+compare+" "+name, name+" IN ("+number()+", "+number()+")", name+" IN (1, "+text()+")",
		name+oneOf(random, "", " NOT")+" BETWEEN "+number()+" AND "+number(), "(d = "+text()+" OR d = "+text()+")",
		"f", "f "+compare+" false", "d IS NULL", `d LIKE "a%"`, "1 / n > 0", "n = m", "d = 1",
	)
}

func randomPayload(random *rand.Rand) string {
	if random.IntN(40) == 0 {
		return oneOf(random, "{", "[]", "7")
	}
	member := func(usual ...string) string {
		if random.IntN(15) == 0 {
			return oneOf(random, "null", `"a"`, "1", "true", "[1]")
		}
		return oneOf(random, usual...)
	}
	numbers := []string{"0", "-0.0", "1", "1.0", "2.5", "-1", "3", "9007199254740992", "9007199254740993"}
	return fmt.Sprintf(`{"d":%s,"n":%s,%q:%s,"o":{"n":%s},"f":%s}`, member(`"a"`, `"b"`, `"\u0063"`, `""`, `"z"`),
		member(numbers...), oneOf(random, "m", "x"), member(numbers...), member(numbers...), member("true", "false"))
}

// twin is a rule that runs both alone and in a crowd.
type twin struct {
	alone, crowded *rule
	untap          []func()
}

func randomTwin(t *testing.T, random *rand.Rand) *twin {
	condition, options := randomCondition(random, 2), oneOf(random, "", `{"sendError":true}`)
	query := fmt.Sprintf(oneOf(random,
		"SELECT n, event_time() AS at FROM demo WHERE %s", "SELECT lag(n) AS l FROM demo WHERE %s", "SELECT last_hit_count() AS l FROM demo WHERE %s",
		"SELECT count(*) AS c, window_end() AS e FROM demo WHERE %s GROUP BY TUMBLINGWINDOW(ms, 50)", "SELECT n FROM demo WHERE %s GROUP BY TUMBLINGWINDOW(ss, 9)",
		"SELECT count(*) AS c FROM demo WHERE %s GROUP BY HOPPINGWINDOW(ms, 70, 30)", "SELECT count(*) AS c FROM demo WHERE %s GROUP BY COUNTWINDOW(3)",
		"SELECT count(*) AS c, window_start() AS s FROM demo GROUP BY "+oneOf(random, "SESSIONWINDOW(ms, 500, 20)", "SLIDINGWINDOW(ms, 40, 15)", "COUNTWINDOW(2)")+" FILTER (WHERE %s)",
		"SELECT delay(30, n) AS late FROM demo WHERE %s", "%.0s",
	), condition)
	rules := [2]*rule{newRule(t), newRule(t)}
	for _, r := range rules {
		if r.query, r.options = query, options; query == "" {
			r.draw("f filter " + string(props.JSON(map[string]string{"expr": condition})) + " -> out")
		}
		r.start()
	}
	return &twin{alone: rules[0], crowded: rules[1]}
}

func stepsOf(plan *planner.Plan) []*operators.Step {
	steps := []*operators.Step{&plan.Inputs[0].Step}
	for _, step := range plan.Steps {
		steps = append(steps, step.Step)
	}
	for _, node := range plan.Nodes {
		steps = append(steps, node.Parts...)
	}
	return steps
}

func (w *twin) toggleTap(random *rand.Rand) {
	if w.untap != nil {
		w.untap[0]()
		w.untap[1]()
		w.untap = nil
		return
	}
	at := random.IntN(2)
	for _, r := range []*rule{w.alone, w.crowded} {
		step := stepsOf(r.plan)[min(at, len(r.plan.Nodes))]
		w.untap = append(w.untap, step.Tap(func(*expr.Env) { r.got = append(r.got, "tapped") }))
	}
}

func (w *twin) requireSameSteps(t *testing.T) {
	for i, step := range stepsOf(w.alone.plan) {
		other := stepsOf(w.crowded.plan)[i]
		require.Equal(t, [3]int64{step.In, step.Out, step.Held}, [3]int64{other.In, other.Out, other.Held}, "%s of %s%s", step.Kind, w.alone.query, w.alone.nodes)
	}
	require.Equal(t, w.alone.plan.Chain.Save(), w.crowded.plan.Chain.Save(), w.alone.query)
}

func TestRulesInACrowdDoAsEachAlone(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { runCrowd(t, rand.New(rand.NewPCG(seed, 9))) })
	}
}

func runCrowd(t *testing.T, random *rand.Rand) {
	var (
		crowd   operators.Crowd
		twins   []*twin
		scratch value.Arena
		now     = morning
	)
	stream := randomTwin(t, random).alone.plan.Inputs[0].Stream
	decoder := codec.NewDecoder(stream, slices.Values([]*value.Column{}), 128, func(rows []value.Row) { crowd.Process(0, rows) })
	join := func() {
		w := randomTwin(t, random)
		input := w.crowded.plan.Inputs[0]
		for _, column := range input.Columns {
			decoder.Want(column)
		}
		twins = append(twins, w)
		crowd.Add(w.crowded.plan.Chain, []*operators.Input{&input.Input})
	}
	for range []int{2, 6, 6, 10, 10, 70}[random.IntN(6)] {
		join()
	}
	for seq := uint64(1); seq < 120; seq++ {
		at := random.IntN(len(twins))
		switch w := twins[at]; random.IntN(30) {
		case 0:
			join()
		case 1:
			if len(twins) > 1 {
				crowd.Remove(w.crowded.plan.Chain)
				w.requireSameSteps(t)
				twins = slices.Delete(twins, at, at+1)
			}
		case 2:
			crowd.Regroup()
		case 3, 4:
			w.toggleTap(random)
			crowd.Wake(w.crowded.plan.Chain)
		case 5:
			now = now.Add(-time.Duration(random.IntN(8000)) * time.Millisecond)
		case 6, 7, 8:
			crowd.Settle(w.crowded.plan.Chain)
			w.requireSameSteps(t)
		}
		now = now.Add(time.Duration([]int{0, 1, 3, 7, 20, 2500}[random.IntN(6)]) * time.Millisecond)
		var due time.Time
		for _, w := range twins {
			due = sinks.Earliest(due, w.alone.plan.Chain.Due(now))
		}
		if asks := crowd.Due(now); due.IsZero() || due.After(now) {
			require.True(t, due.IsZero() && asks.IsZero() || asks.After(now) && (due.IsZero() || !asks.After(due)), "%v for %v", asks, due)
		} else {
			require.Equal(t, due, asks)
		}

		var batch journal.Batch
		for range []int{0, 1, 1, 1, 3, 3, 3, 70}[random.IntN(8)] {
			batch.Add(&journal.Message{Topic: []byte(oneOf(random, "a", "b", "t")), Payload: []byte(randomPayload(random))})
		}
		crowd.Begin(operators.Batch{Seq: seq, Time: now, Scratch: &scratch})
		decoder.Decode(&batch)
		for _, w := range twins {
			w.alone.runAsInLane(seq, now, &batch)
			require.Equal(t, w.alone.take(), w.crowded.take(), "%s%s", w.alone.query, w.alone.nodes)
		}
	}
	for _, w := range twins {
		crowd.Settle(w.crowded.plan.Chain)
		w.requireSameSteps(t)
	}
}

// runAsInLane tells a rule without timers of no batch that has no rows.
func (r *rule) runAsInLane(seq uint64, now time.Time, messages *journal.Batch) {
	batch, input := &operators.Batch{Seq: seq, Time: now, Scratch: &r.arena}, r.plan.Inputs[0]
	if len(r.plan.Chain.Timers) > 0 {
		r.plan.Chain.Begin(batch)
	}
	codec.NewDecoder(input.Stream, slices.Values(input.Columns), r.JSONDepth, func(rows []value.Row) {
		r.plan.Chain.Process(batch, &input.Input, rows)
	}).Decode(messages)
}

func TestACrowdSkipsTheRulesThatARowCannotPass(t *testing.T) {
	for _, query := range []string{
		`WHERE d = "k%d" AND n > 1`, `WHERE n > 1 AND "k%d" = d`, `WHERE d = "z" AND o.n = %d`, `WHERE meta(topic) IN ("x", "k%d")`,
		`WHERE n >= 1%d`, `WHERE n > 0 AND o.n >= %[1]d AND o.n < 1%[1]d`, `WHERE d = "k%d" GROUP BY TUMBLINGWINDOW(hh, 1)`, `GROUP BY COUNTWINDOW(5) FILTER (WHERE d = "k%d")`, `n < -%d`,
	} {
		var crowd operators.Crowd
		var columns []*value.Column
		var r *rule
		for i := range 10 {
			r = newRule(t)
			if r.query = "SELECT n FROM demo " + fmt.Sprintf(query, i); !strings.Contains(query, "WHERE") {
				r.draw(fmt.Sprintf(`f filter {"expr":"`+query+`"} -> out`, i))
			}
			input := r.start().plan.Inputs[0]
			columns = append(columns, input.Columns...)
			crowd.Add(r.plan.Chain, []*operators.Input{&input.Input})
		}
		input := r.plan.Inputs[0]
		decoder := codec.NewDecoder(input.Stream, slices.Values(columns), 128, func(rows []value.Row) { crowd.Process(0, rows) })
		var batch journal.Batch
		batch.Add(&journal.Message{Topic: []byte("t"), Payload: []byte(`{"d":"z","n":2,"o":{"n":77}}`)})
		for seq := range uint64(5) {
			crowd.Begin(operators.Batch{Seq: seq + 1, Time: morning, Scratch: &r.arena})
			decoder.Decode(&batch)
		}
		assert.EqualValues(t, 1, input.In, query)
		crowd.Settle(r.plan.Chain)
		assert.EqualValues(t, 5, input.In, query)
	}
}
