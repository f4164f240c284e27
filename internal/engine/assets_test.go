package engine

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/journal"
	"runnel/internal/props"
	"runnel/internal/ruleset"
	"runnel/internal/store"
)

// chainFlow leads the INTEGER inputs x and w through some operators to the output y.
func chainFlow(outType string, operators ...string) string {
	nodes := []string{
		`"x": {"type": "source", "nodeType": "asset", "props": {"param": "x", "paramType": "INTEGER"}}`,
		`"w": {"type": "source", "nodeType": "asset", "props": {"param": "w", "paramType": "INTEGER"}}`,
		fmt.Sprintf(`"n%d": {"type": "sink", "nodeType": "asset", "props": {"param": "y", "paramType": %q}}`, len(operators), outType),
	}
	edges := []string{`"x": ["n0"], "w": ["n0"]`}
	for i, operator := range operators {
		nodeType, properties, _ := strings.Cut(operator, " ")
		nodes = append(nodes, fmt.Sprintf(`"n%d": {"type": "operator", "nodeType": %q, "props": %s}`, i, nodeType, properties))
		edges = append(edges, fmt.Sprintf(`"n%d": ["n%d"]`, i, i+1))
	}
	return fmt.Sprintf(`{"graph": {"nodes": {%s}, "topo": {"edges": {%s}}}}`, strings.Join(nodes, ","), strings.Join(edges, ","))
}

func aggregating(window, fn string) string {
	return fmt.Sprintf(`aggregate {"window": {%s}, "columns": [{"name": "y", "fn": %q, "field": "x"}]}`, window, fn)
}

func computingY(expression string) string {
	return fmt.Sprintf(`compute {"columns": [{"name": "y", "expr": %q}]}`, expression)
}

// fleet imports a model whose task t leads from the properties x and w to y, some assets from a0 on, and the rule "in" that sets them.
func (r *rig) fleet(count int, outType string, operators ...string) {
	set := ruleset.Set{
		{Kind: ruleset.Flow, Name: "f"}: chainFlow(outType, operators...),
		{Kind: ruleset.Model, Name: "m"}: `{"properties": {"x": {"type": "INTEGER"}, "w": {"type": "INTEGER"}, "y": {"type": "` + outType + `"}},
			"tasks": {"t": {"flow": "f", "inputs": {"x": "x", "w": "w"}, "outputs": {"y": "y"}}}}`,
		{Kind: ruleset.Rule, Name: "in"}: string(ruleText("SELECT * FROM demo", `{"asset": {"assetField": "id"}}`)),
	}
	for i := range count {
		set[ruleset.Key{Kind: ruleset.Asset, Name: fmt.Sprint("a", i)}] = `{"model": "m"}`
	}
	_, err := r.Import(set, ImportMode{})
	require.NoError(r.t, err)
}

func (r *rig) value(id, property string) string {
	asset, err := r.Asset(id)
	require.NoError(r.t, err)
	return string(props.JSON(asset.Properties[property].Value))
}

func TestEachKindOfStateIsKeptApartForEachAsset(t *testing.T) {
	for name, c := range map[string]struct {
		operators []string
		a0, a1    string
	}{
		"function":   {[]string{computingY("acc_sum(x)")}, "4", "11"},
		"topic":      {[]string{computingY(`CASE meta(topic) WHEN "a0" THEN 0 ELSE 1 END`)}, "0", "1"},
		"dedup":      {[]string{`dedup {"fields": ["x"]}`, computingY("acc_sum(x)")}, "3", "11"},
		"state":      {[]string{`state {"fields": ["x", "w"], "when": "w > 0"}`, computingY("x + w")}, "102", "null"},
		"count":      {[]string{aggregating(`"type": "TumblingCountWindows", "size": 2`, "SUM")}, "2", "11"},
		"time":       {[]string{aggregating(`"type": "TumblingTimeWindows", "size": 5`, "SUM")}, "4", "11"},
		"event time": {[]string{aggregating(`"type": "TumblingTimeWindows", "size": 2, "time": "EventTime"`, "SUM")}, "1", "1"},
		"denoise":    {[]string{`denoise {"field": "x", "algorithm": "MaxCountOfValue", "window": {"type": "TumblingTimeWindows", "size": 5}}`, computingY("x")}, "1", "1"},
		"window":     {[]string{`window {"type": "tumblingwindow", "unit": "ss", "size": 5}`, `aggfunc {"expr": "sum(x) AS y"}`}, "4", "11"},
		"pick":       {[]string{`window {"type": "countwindow", "size": 2}`, `pick {"fields": ["sum(x) AS y"]}`}, "2", "11"},
		"join":       {[]string{`window {"type": "tumblingwindow", "unit": "ss", "size": 5}`, `join {"from": "x", "joins": [{"name": "w", "type": "cross"}]}`, `pick {"fields": ["sum(x.x + w.w) AS y"]}`}, "304", "null"},
		"group":      {[]string{`window {"type": "tumblingwindow", "unit": "ss", "size": 5}`, `groupby {"dimensions": ["x > 0"]}`, `pick {"fields": ["count(*) AS y"]}`}, "1", "2"},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, r *rig) {
				r.fleet(2, "INTEGER", c.operators...)
				for i, update := range []string{`a0 {"x": 1}`, `a1 {"x": 1}`, `a0 {"x": 1}`, `a1 {"x": 10}`, `a0 {"x": 2}`, `a0 {"w": 100}`} {
					id, values, _ := strings.Cut(update, " ")
					require.NoError(t, r.SetProperties(id, []byte(values), 1+int64(i/2)*2000))
				}
				pass(6 * time.Second)
				assert.Equal(t, []string{c.a0, c.a1}, []string{r.value("a0", "y"), r.value("a1", "y")}, r.status("m.t").Drops[dropAction].Example)
			})
		})
	}
}

func TestUpdatesReachAChainOfTasksOnceAndInOrderAcrossKills(t *testing.T) {
	gather := aggregating(`"type": "SlidingCountWindows", "size": 1000, "slide": 1`, "ARRAY")
	for seed := range uint64(3) {
		inBubble(t, func(t *testing.T, r *rig) {
			r.fleet(3, "INTEGER", computingY("acc_sum(x)"))
			require.NoError(t, r.PutFlow("gather", []byte(chainFlow("OBJECT", gather))))
			require.NoError(t, r.PutModel("m", []byte(`{
				"properties": {"x": {"type": "INTEGER"}, "w": {"type": "INTEGER"}, "y": {"type": "INTEGER"}, "sums": {"type": "OBJECT"}},
				"tasks": {"t": {"flow": "f", "inputs": {"x": "x", "w": "w"}, "outputs": {"y": "y"}},
					"u": {"flow": "gather", "inputs": {"x": "y", "w": "w"}, "outputs": {"y": "sums"}}}}`)))
			random, sums := rand.New(rand.NewPCG(seed, 1)), map[string][]int{}
			events := []func(){r.kill, r.kill, r.restart, func() { pass(11 * time.Second) }, func() {
				require.NoError(t, r.PutFlow("f", []byte(chainFlow("INTEGER", computingY(fmt.Sprintf("acc_sum(x) + 0 * %d", random.IntN(9)))))))
			}}
			for n := 1; n <= 60; n++ {
				id, sum := fmt.Sprint("a", random.IntN(3)), n
				if before := sums[id]; before != nil {
					sum += before[len(before)-1]
				}
				if sums[id] = append(sums[id], sum); random.IntN(2) == 0 {
					r.send(fmt.Sprintf(`{"id": %q, "x": %d}`, id, n))
				} else {
					synctest.Wait()
					require.NoError(t, r.SetProperties(id, fmt.Appendf(nil, `{"x": %d}`, n), 0))
				}
				if random.IntN(4) == 0 {
					events[random.IntN(len(events))]()
				}
			}
			r.kill()
			pass(time.Second)
			for id, want := range sums {
				assert.Equal(t, string(props.JSON(want)), r.value(id, "sums"), "seed %d", seed)
			}
		})
	}
}

func TestTasksWorkOffAFullJournalThatTheyWriteTo(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.fleet(1, "INTEGER", computingY("acc_sum(x)"))
		w, taken := r.workers["model.m"], 0
		w.mu.Lock()
		r.change.Lock() // or a checkpoint would wait for the worker, and the clock for that
		var err error
		for ; err == nil; taken++ {
			err = r.SetProperties("a0", []byte(`{"x": 1}`), 0)
		}
		w.mu.Unlock()
		r.change.Unlock()
		require.ErrorIs(t, err, ErrUnavailable)
		require.ErrorIs(t, err, journal.ErrFull)
		r.send(`{"id": "a0", "x": 1}`)
		pass(time.Minute)
		assert.Equal(t, fmt.Sprint(taken), r.value("a0", "y"))
		require.NoError(t, r.SetProperties("a0", []byte(`{"x": 1}`), 0))
	}, func(r *rig) { r.journalSize = 64 << 10 })
}

func TestManyValuesAreStoredLessOftenAndNoneIsLost(t *testing.T) {
	const count = 8000
	inBubble(t, func(t *testing.T, r *rig) {
		r.fleet(count, "INTEGER", computingY("x + 1"))
		setAll := func(x int) (floor uint64) {
			var rows []string
			for i := range count {
				rows = append(rows, fmt.Sprintf(`{"id": "a%d", "x": %d}`, i, x))
			}
			r.send(rows...)
			pass(11 * time.Second)
			return r.storedFloor("model.m")
		}
		first := setAll(1)
		assert.Equal(t, first, setAll(2))
		pass(33 * time.Second)
		second := r.storedFloor("model.m")
		assert.Greater(t, second, first)
		assert.Equal(t, second, setAll(3))
		r.kill()
		assert.Equal(t, []string{"3", "4"}, []string{r.value("a7", "x"), r.value("a7", "y")})
	})
}

func TestValuesOfWhatWasDeletedJustBeforeACrashAreForgotten(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.fleet(1, "INTEGER", computingY("x"))
		require.NoError(t, r.SetProperties("a0", []byte(`{"x": 1}`), 0))
		require.NoError(t, r.options.Store.Commit([]store.Write{{Bucket: store.Assets, Key: "a0"}}))
		r.kill()
		require.NoError(t, r.PutAsset("a0", []byte(`{"model": "m"}`)))
		r.kill()
		assert.Equal(t, "null", r.value("a0", "x"))
	})
}

func TestANewAssetInheritsNothingFromADeletedNamesake(t *testing.T) {
	for name, operators := range map[string][]string{
		"function": {computingY("acc_sum(x)")},
		"dedup":    {`dedup {"fields": ["x"]}`, computingY(`CASE meta(topic) WHEN "a0" THEN acc_sum(x) END`)},
		"count":    {aggregating(`"type": "SlidingCountWindows", "size": 9, "slide": 1`, "SUM")},
		"time":     {aggregating(`"type": "TumblingTimeWindows", "size": 60`, "SUM")},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, r *rig) {
				r.fleet(1, "INTEGER", operators...)
				set := func(x string) { require.NoError(t, r.SetProperties("a0", []byte(`{"x": `+x+`}`), 0)) }
				deleteAsset := func() { require.NoError(t, r.DeleteAsset("a0")) }
				for i, remove := range []func(){deleteAsset, func() { deleteAsset(); r.kill() }, func() { deleteAsset(); r.restart() }, func() {
					require.NoError(t, r.options.Store.Commit([]store.Write{{Bucket: store.Assets, Key: "a0"}}))
					r.kill()
				}} {
					set("1")
					remove()
					require.NoError(t, r.PutAsset("a0", []byte(`{"model": "m"}`)))
					pass(time.Second)
					assert.Equal(t, "null", r.value("a0", "y"), i)
					set("1")
					r.kill()
					set("2")
					pass(time.Minute)
					assert.Equal(t, "3", r.value("a0", "y"), i)
				}
			})
		})
	}
}

func TestATaskFollowsItsSubflow(t *testing.T) {
	subflow := func(expression string) []byte {
		return fmt.Appendf(nil, `{"graph": {"nodes": {"in": {"type": "source", "nodeType": "input"}, "out": {"type": "sink", "nodeType": "output"},
			"op": {"type": "operator", "nodeType": "compute", "props": {"columns": [{"name": "y", "expr": %q}]}}},
			"topo": {"edges": {"in": ["op"], "op": ["out"]}}}}`, expression)
	}
	inBubble(t, func(t *testing.T, r *rig) {
		require.NoError(t, r.PutFlow("sub", subflow("x + 1")))
		r.fleet(1, "INTEGER", `subflow {"flow": "sub"}`)
		assert.ErrorContains(t, r.PutFlow("sub", subflow("z")), "would stop working")
		foreign := strings.NewReplacer(`"nodes": {`, `"nodes": {"more": {"type": "source", "nodeType": "mqtt"}, `, `"edges": {`, `"edges": {"more": ["op"], `)
		assert.ErrorContains(t, r.PutFlow("sub", []byte(foreign.Replace(string(subflow("x"))))), "node n0/more: a task has only asset inputs")
		assert.ErrorIs(t, r.DeleteFlow("sub"), ErrInUse)
		set, err := r.Export([]string{"m.t"}, false)
		require.NoError(t, err)
		assert.Equal(t, "[flow f flow sub model m]", fmt.Sprint(set.Sorted()))
		require.NoError(t, r.PutFlow("sub", subflow("x + 2")))
		require.NoError(t, r.SetProperties("a0", []byte(`{"x": 1}`), 0))
		synctest.Wait()
		assert.Equal(t, "3", r.value("a0", "y"))
	})
}

func TestModelsAndAssetsFollowTheRulesFolder(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		dir := t.TempDir()
		load := func(name, content string) error {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
			return r.LoadFolder(dir)
		}
		const model = "models:\n  m:\n    properties: {x: {type: INTEGER}, y: {type: INTEGER}}\n    tasks:\n      t: {flow: f, inputs: {x: x, w: x}, outputs: {y: y}}\n"
		require.NoError(t, load("flow.json", `{"flows": {"f": `+chainFlow("INTEGER", `filter {"expr": "x > 0"}`, computingY("acc_sum(x)"))+`}}`))
		require.NoError(t, load("model.yaml", model))
		require.NoError(t, load("assets.yaml", "assets:\n  a0: {model: m}\n  a1: {model: m}\n"))
		require.NoError(t, r.SetProperties("a0", []byte(`{"x": 1}`), 0))
		assert.ErrorContains(t, load("model.yaml", strings.Replace(model, "INTEGER", "STRING", 1)), "model.yaml:2: model m: task t: inputs:")
		require.NoError(t, load("model.yaml", model))
		require.NoError(t, load("assets.yaml", "assets:\n  a0: {model: m}\n"))
		require.NoError(t, r.SetProperties("a0", []byte(`{"x": 2}`), 0))
		synctest.Wait()
		assert.Equal(t, "3", r.value("a0", "y"))
		_, err := r.Asset("a1")
		assert.ErrorIs(t, err, ErrNotFound)
	})
}

// pumpAssets returns a function that takes one batch through a rule to 10,000 assets, and through their task.
func pumpAssets(t testing.TB, operator string) func() {
	const count = 10_000
	r := newRig(t)
	r.options.StateSize = 64 << 20
	r.fleet(count, "DOUBLE", operator)
	messages := make([]journal.Message, count)
	for i, asset := range rand.New(rand.NewPCG(1, 1)).Perm(count) {
		messages[i] = journal.Message{Topic: []byte("t"), Payload: fmt.Appendf(nil, `{"id":"a%d","x":%d}`, asset, i)}
	}
	source, workers, next := r.tap("demo"), []*worker{r.workers["demo"], r.workers["model.m"], r.workers["model.m"]}, 0
	return func() {
		for range batchSize {
			source.batch.Add(&messages[next])
			next = (next + 1) % count
		}
		for source.to.Append(&source.batch) != nil {
			runtime.Gosched()
		}
		for _, w := range workers {
			w.mu.Lock()
			w.step()
			w.mu.Unlock()
		}
	}
}

var taskLoads = map[string]string{
	"compute": computingY("x * 1.8 + 32"),
	"average": aggregating(`"type": "TumblingCountWindows", "size": 10`, "AVERAGE"),
}

func TestNoAllocationPerUpdate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		batch := pumpAssets(t, taskLoads["compute"])
		for range 30 {
			batch()
		}
		assert.Less(t, testing.AllocsPerRun(30, batch), 0.05*batchSize)
	})
}

func BenchmarkAssetUpdates(b *testing.B) {
	for name, operator := range taskLoads {
		b.Run(name, func(b *testing.B) {
			batch := pumpAssets(b, operator)
			for b.Loop() {
				batch()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batchSize), "ns/update")
		})
	}
}

func TestPagesOfAssetsHaveEachOnceAndInOrder(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		const count = 100
		r.fleet(count, "INTEGER", computingY("x"))
		for _, limit := range []int{1, 7, count, math.MaxInt} {
			ids := []string{""}
			for {
				page, err := r.Assets("m", ids[len(ids)-1], limit)
				if require.NoError(t, err); len(page) == 0 {
					break
				}
				assert.LessOrEqual(t, len(page), limit)
				for _, asset := range page {
					ids = append(ids, asset.ID)
				}
			}
			assert.Len(t, ids[1:], count)
			assert.IsIncreasing(t, ids)
		}
	})
}
