package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gin-gonic/gin"

	"runnel/internal/engine"
	"runnel/internal/props"
	"runnel/internal/suggest"
	"runnel/internal/trial"
	"runnel/planner"
	"runnel/planner/graph"
)

const mostPreviewed, longestPreview = 10_000, props.Duration(time.Minute)

type previewBody struct {
	// ID names the rule that has the secrets behind the masks.
	ID      string       `json:"id"`
	SQL     string       `json:"sql"`
	Graph   *graph.Graph `json:"graph"`
	Node    string       `json:"node"`
	Output  uint8        `json:"output"`
	Errors  bool         `json:"errors"`
	Options props.Set    `json:"options"`
	// Samples has rows by source node, or by stream. Without any, the rows are live.
	Samples map[string][]json.RawMessage `json:"samples"`
	Limit   uint32                       `json:"limit" default:"100"`
	Timeout props.Duration               `json:"timeout" default:"5s"`

	_ struct{} `ignore:"name tags version triggered"`
}

// preview runs a statement, or a flow up to a node. No action is opened, so nothing is written.
func (s *server) preview(c *gin.Context) error {
	var body previewBody
	options := engine.RuleOptions{Options: planner.DefaultOptions}
	if err := readInto(c, &body); err != nil {
		return err
	} else if err := props.Decode(body.Options, &options); err != nil {
		return fmt.Errorf("options: %w", err)
	}
	part, err := body.part()
	if err != nil {
		return err
	} else if body.Limit < 1 || body.Limit > mostPreviewed || body.Timeout > longestPreview {
		return errors.New("a preview is of 1 to 10,000 rows, and takes up to a minute")
	}
	if part != nil {
		// Samples stand in for the sources, which then need no secrets.
		if err := s.engine.LendSecrets(body.ID, part); err != nil && len(body.Samples) == 0 {
			return err
		}
	}
	plan, jsonDepth, err := s.engine.PlanQuery(rand.Text(), body.SQL, part, options.Options)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), time.Duration(body.Timeout))
	defer cancel()
	report := new(trial.Report)
	if len(body.Samples) == 0 {
		results := report.Collect(int(body.Limit), new("live"))
		collect := results.Message
		results.Message = func(payload []byte) {
			if collect(payload); len(report.Rows) == int(body.Limit) {
				cancel()
			}
		}
		err = trial.Play(ctx, plan, nil, s.engine, jsonDepth, results)
	} else {
		script := trial.Script{Start: time.Now(), JSONDepth: jsonDepth, Live: s.engine, Limit: int(body.Limit)}
		if script.Samples, err = s.samples(&body, plan); err == nil {
			report, err = script.Run(ctx, plan)
		}
	}
	if err != nil {
		return err
	}
	return replyJSON(c, report)
}

// part returns the graph as far as it is to run, or nil for a statement.
func (body *previewBody) part() (*graph.Graph, error) {
	switch {
	case body.SQL != "" && body.Graph == nil && body.Node == "":
		return nil, nil
	case body.SQL != "" || body.Graph == nil || body.Node == "":
		return nil, errors.New("a preview needs either sql, or a graph and a node")
	}
	if err := body.Graph.Has(body.Node); err != nil {
		return nil, err
	} else if body.Errors {
		return body.Graph.UpTo(body.Node, graph.ErrorWay), nil
	}
	return body.Graph.UpTo(body.Node, int(body.Output)), nil
}

// sampled has an entry for each name that samples can have. It is nil for one that the plan does not read.
func (s *server) sampled(body *previewBody, plan *planner.Plan) map[string]*planner.Input {
	inputs := map[string]*planner.Input{}
	if body.Graph == nil {
		for _, stream := range s.engine.Streams() {
			inputs[stream.Name] = nil
		}
		for _, input := range plan.Inputs {
			inputs[input.Stream.Name] = input
		}
		return inputs
	}
	for _, name := range body.Graph.Names(graph.Source) {
		inputs[name] = nil
	}
	for _, node := range plan.Nodes {
		if node.Input != nil {
			inputs[node.Name] = node.Input
		}
	}
	return inputs
}

// samples leaves out those that the plan does not read.
func (s *server) samples(body *previewBody, plan *planner.Plan) (all []trial.Sample, err error) {
	inputs := s.sampled(body, plan)
	for _, name := range slices.Sorted(maps.Keys(body.Samples)) {
		input, known := inputs[name]
		if !known {
			return nil, fmt.Errorf("samples: there is no source %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(inputs))))
		} else if input == nil {
			continue
		}
		var rows []trial.Row
		for n, row := range body.Samples[name] {
			place := fmt.Sprint(name, " row ", n+1)
			if row[0] != '{' {
				return nil, fmt.Errorf("samples: %s is no object", place)
			}
			rows = append(rows, trial.Row{Place: place, JSON: row})
		}
		label := input.Stream.Label()
		more, failure := trial.Samples(rows, label, []string{label}, 0)
		all, err = append(all, more...), cmp.Or(err, failure)
	}
	return all, err
}
