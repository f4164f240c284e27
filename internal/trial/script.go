package trial

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"runnel/internal/journal"
	"runnel/internal/props"
	"runnel/planner"
)

// Script is samples to run a plan on, from first to last.
type Script struct {
	Samples   []Sample
	Start     time.Time
	JSONDepth int
	// KeepOpen keeps the end from closing the time windows.
	KeepOpen bool
	// Live, if it is set, has the tables for which there are no samples.
	Live Live
	// Limit, if it is set, is the most rows and failures to report.
	Limit int
}

// Report is what came of a script.
type Report struct {
	Rows     []json.RawMessage `json:"rows"`
	Failures []Failure         `json:"failures"`
}

// Failure is a row that was lost, and where the script then was.
type Failure struct {
	Place string `json:"place"`
	Error string `json:"error"`
}

// Collect returns an Output that adds to the report, up to a limit unless that is 0.
func (r *Report) Collect(limit int, place *string) *Results {
	results, _ := NewResults(props.Set{"sendSingle": props.JSON(true)}) // those are sound
	r.Rows, r.Failures = []json.RawMessage{}, []Failure{}
	results.Message = func(payload []byte) {
		if limit == 0 || len(r.Rows) < limit {
			r.Rows = append(r.Rows, bytes.Clone(payload))
		}
	}
	results.Loss = func(err error) {
		if limit == 0 || len(r.Failures) < limit {
			r.Failures = append(r.Failures, Failure{*place, err.Error()})
		}
	}
	return results
}

// Run sends the samples in the order of their times.
func (s Script) Run(ctx context.Context, plan *planner.Plan) (*Report, error) {
	report, place, inputs := new(Report), "", map[string]*planner.Input{}
	for _, input := range plan.Inputs {
		label := input.Stream.Label()
		if inputs[label] = input; !slices.ContainsFunc(s.Samples, func(sample Sample) bool { return sample.Stream == label && sample.Verbatim }) {
			readAsJSON(input)
		}
	}
	run := &Run{Now: s.Start, JSONDepth: s.JSONDepth, Output: report.Collect(s.Limit, &place)}
	run.Use(plan)
	filled, err := run.fillTables(s.Live, func(input *planner.Input) bool {
		return slices.ContainsFunc(s.Samples, func(sample Sample) bool { return inputs[sample.Stream] == input })
	})
	if err != nil {
		return nil, err
	}
	defer filled.close()
	// A table's rows come before a stream's of the same time.
	tablesOf := func(sample Sample) int { return len(cmp.Or(inputs[sample.Stream], new(planner.Input)).Tables) }
	slices.SortStableFunc(s.Samples, func(a, b Sample) int { return cmp.Or(cmp.Compare(a.At, b.At), min(tablesOf(b), 1)-min(tablesOf(a), 1)) })
	keyed := keyedTables{}
	for _, sample := range s.Samples {
		place = "before " + sample.Place
		if run.Wait(s.Start.Add(sample.At).Sub(run.Now)); sample.Payload == nil {
			continue
		}
		next := arrival{inputs[sample.Stream], new(journal.Batch)}
		if keyed.keep(next.input, sample.Payload) {
			continue
		}
		keyed.feed(run)
		next.batch.Add(&journal.Message{Topic: []byte(cmp.Or(sample.Topic, next.input.Stream.Options.Datasource)), Payload: sample.Payload})
		if err := cmp.Or(filled.await(ctx, next), ctx.Err()); err != nil {
			return nil, err
		}
		place = sample.Place
		run.SendBatch(next.input.Stream.Name, next.batch)
	}
	if place = "at the end"; !s.KeepOpen {
		run.Finish()
	}
	return report, nil
}
