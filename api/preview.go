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
	Graph   *graph.Graph `json:"graph" required:"true"`
	Node    string       `json:"node" required:"true"`
	Output  uint8        `json:"output"`
	Errors  bool         `json:"errors"`
	Options props.Set    `json:"options"`
	// Samples has rows by source node. Without any, the rows are live.
	Samples map[string][]json.RawMessage `json:"samples"`
	Limit   uint32                       `json:"limit" default:"100"`
	Timeout props.Duration               `json:"timeout" default:"5s"`

	_ struct{} `ignore:"id name tags version triggered"`
}

// preview runs a flow up to a node. No action is opened, so nothing is written.
func (s *server) preview(c *gin.Context) error {
	var body previewBody
	options := engine.RuleOptions{Options: planner.DefaultOptions}
	if err := readInto(c, &body); err != nil {
		return err
	} else if err := props.Decode(body.Options, &options); err != nil {
		return fmt.Errorf("options: %w", err)
	}
	way := int(body.Output)
	switch err := body.Graph.Has(body.Node); {
	case err != nil:
		return err
	case body.Limit < 1 || body.Limit > mostPreviewed || body.Timeout > longestPreview:
		return errors.New("a preview is of 1 to 10,000 rows, and takes up to a minute")
	case body.Errors:
		way = graph.ErrorWay
	}
	plan, jsonDepth, err := s.engine.PlanQuery(rand.Text(), "", body.Graph.UpTo(body.Node, way), options.Options)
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
		if script.Samples, err = body.samples(plan); err == nil {
			report, err = script.Run(ctx, plan)
		}
	}
	if err != nil {
		return err
	}
	return replyJSON(c, report)
}

// samples leaves out those of the sources that do not lead to the node.
func (body *previewBody) samples(plan *planner.Plan) (all []trial.Sample, err error) {
	for _, name := range slices.Sorted(maps.Keys(body.Samples)) {
		if sources := body.Graph.Names(graph.Source); !slices.Contains(sources, name) {
			return nil, fmt.Errorf("samples: there is no source %q%s", name, suggest.Hint(name, sources))
		}
		i := slices.IndexFunc(plan.Nodes, func(node *planner.Node) bool { return node.Name == name })
		if i < 0 {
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
		label := plan.Nodes[i].Input.Stream.Label()
		more, failure := trial.Samples(rows, label, []string{label}, 0)
		all, err = append(all, more...), cmp.Or(err, failure)
	}
	return all, err
}
