package trial

import (
	"bytes"
	"cmp"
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
}

// Report is what came of a script.
type Report struct {
	Rows     []json.RawMessage
	Failures []Failure
}

// Failure is a row that was lost, and where the script then was.
type Failure struct {
	Place string `json:"place"`
	Error string `json:"error"`
}

// Run sends the samples in the order of their times.
func (s Script) Run(plan *planner.Plan) (*Report, error) {
	results, err := NewResults(props.Set{"sendSingle": props.JSON(true)})
	if err != nil {
		return nil, err
	}
	report, place := &Report{Rows: []json.RawMessage{}, Failures: []Failure{}}, ""
	results.Message = func(payload []byte) { report.Rows = append(report.Rows, bytes.Clone(payload)) }
	results.Loss = func(err error) { report.Failures = append(report.Failures, Failure{place, err.Error()}) }
	// A table's rows come before a stream's of the same time.
	topics, turn := map[string]string{}, map[string]int{}
	for _, input := range plan.Inputs {
		name := input.Stream.Name
		if !slices.ContainsFunc(s.Samples, func(sample Sample) bool { return sample.Stream == name && sample.Verbatim }) {
			readAsJSON(input)
		}
		if topics[name] = input.Stream.Options.Datasource; input.Tables != nil {
			turn[name] = -1
		}
	}
	run := &Run{Now: s.Start, JSONDepth: s.JSONDepth, Output: results}
	run.Use(plan)
	slices.SortStableFunc(s.Samples, func(a, b Sample) int { return cmp.Or(cmp.Compare(a.At, b.At), turn[a.Stream]-turn[b.Stream]) })
	for _, sample := range s.Samples {
		place = "before " + sample.Place
		if run.Wait(s.Start.Add(sample.At).Sub(run.Now)); sample.Payload != nil {
			place = sample.Place
			run.Send(sample.Stream, journal.Message{Topic: []byte(cmp.Or(sample.Topic, topics[sample.Stream])), Payload: sample.Payload})
		}
	}
	if place = "at the end"; !s.KeepOpen {
		run.Finish()
	}
	return report, nil
}
