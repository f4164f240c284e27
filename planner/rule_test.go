package planner_test

import (
	"cmp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"runnel/internal/props"
	"runnel/internal/trial"
	"runnel/planner"
	"runnel/sql"
	"runnel/sql/funcs"
	"runnel/sql/value"
)

var (
	limits  = sql.Limits{Size: 64 << 10, Depth: 150}
	morning = time.Date(2026, 3, 4, 7, 15, 9, 123e6, time.UTC)
)

// rule is a query on a virtual clock. It notes each message as "> payload", and each loss as "! error".
type rule struct {
	trial.Run
	t                    testing.TB
	query, options, sink string
	streams, tables      []string
	setting              planner.Setting
	drawing

	plan  *planner.Plan
	arena value.Arena
	got   []string
}

func newRule(t testing.TB) *rule {
	r := &rule{t: t, setting: planner.Setting{StateLimit: 256 << 20, Rule: funcs.Rule{
		ID: "rule1", Started: morning.Truncate(time.Hour), Zone: time.UTC, ValueLimit: 16 << 20,
	}}}
	r.flows = trial.Flows{}
	r.Run = trial.Run{Now: morning, JSONDepth: 128}
	return r
}

func (r *rule) newPlan() (*planner.Plan, error) {
	streams := trial.Streams{}
	for noun, texts := range map[string][]string{"STREAM ": append([]string{`demo () WITH (FORMAT="json")`}, r.streams...), "TABLE ": r.tables} {
		for _, text := range texts {
			stream, err := sql.ParseStream("CREATE "+noun+text, limits)
			if err != nil {
				return nil, err
			}
			streams[stream.Name] = stream
		}
	}
	options := planner.DefaultOptions
	given, _ := props.Parse([]byte(cmp.Or(r.options, "{}")))
	sink, _ := props.Parse([]byte(cmp.Or(r.sink, "{}")))
	require.True(r.t, given != nil && sink != nil, "the options are not JSON")
	results, err := trial.NewResults(sink)
	if err = cmp.Or(err, props.Decode(given, &options)); err != nil {
		return nil, err
	}
	if r.Output == nil {
		results.Message = func(payload []byte) { r.got = append(r.got, "> "+string(payload)) }
		results.Loss = func(err error) { r.got = append(r.got, "! "+err.Error()) }
		r.Output = results
	}
	r.setting.Catalog, r.setting.Surroundings, r.setting.Limits, r.setting.Operators = streams, &r.drawing, limits, 100
	plan, err := planner.Build(r.query, r.graph(), options, &r.setting)
	if err == nil {
		r.labelSinks(plan)
	}
	return plan, err
}

func (r *rule) start() *rule {
	if r.plan == nil {
		var err error
		r.plan, err = r.newPlan()
		require.NoError(r.t, err, r.query)
		r.Use(r.plan)
	}
	return r
}

// restore goes on with a new plan and the saved state, which must be as large as it was.
func (r *rule) restore() {
	before := r.plan
	r.plan = nil
	if saved := before.Chain.Save(); r.start() != nil && saved != nil {
		require.NoError(r.t, r.plan.Chain.Restore(saved))
	}
	require.True(r.t, r.plan.Chain.Inherits(before.Chain))
	for i, node := range before.Nodes {
		for k, part := range node.Parts {
			require.Equal(r.t, part.Held, r.plan.Nodes[i].Parts[k].Held, "the size of the state of %s", node.Name)
			require.Equal(r.t, part.Waiting, r.plan.Nodes[i].Parts[k].Waiting, "the rows that wait in %s", node.Name)
		}
	}
	for i, step := range before.Steps {
		require.Equal(r.t, step.Held, r.plan.Steps[i].Held, "the size of the state of %s", step.Kind)
	}
}

// update goes on with another query, as the engine does.
func (r *rule) update(query string) {
	r.query = query
	next, err := r.newPlan()
	require.NoError(r.t, err)
	if !next.Chain.Inherits(r.plan.Chain) {
		r.Finish()
	}
	require.NoError(r.t, next.Chain.Restore(r.plan.Chain.Save()))
	r.plan = next
	r.Use(next)
}

func (r *rule) take() []string {
	got := r.got
	r.got = nil
	return got
}
