// Package job orders rules and flows that end, by edges of success and failure.
package job

import (
	"encoding/json"

	"runnel/internal/props"
)

// Job is a graph of steps. A lone rule or flow is a job of one step.
type Job struct {
	_ struct{} `ignore:"name description"`

	Params  props.Set        `json:"params" doc:"The parameters, with their defaults. Every step inherits them."`
	Start   string           `json:"start" doc:"The step that runs first, if more than one has no edge into it."`
	Include []string         `json:"include" doc:"Files of streams, tables, confKeys, connections and sub-flows for all steps."`
	Steps   map[string]*Step `json:"steps" doc:"The steps, by name."`
}

// Step does what one of File, Rule and Job says. With none of them it just succeeds.
type Step struct {
	File   string          `json:"file" doc:"A rule, flow, job, .ktr or .kjb. A relative path starts at the job's file."`
	Rule   json.RawMessage `json:"rule" doc:"A rule in place: graph or sql, and options."`
	Job    *Job            `json:"job" doc:"A job in place."`
	Params props.Set       `json:"params" doc:"Parameters for this step, which may use the job's."`

	OnSuccess []string `json:"onSuccess" doc:"The steps that follow if this one succeeds."`
	OnFailure []string `json:"onFailure" doc:"The steps that follow if this one fails."`
	Always    []string `json:"always" doc:"The steps that follow in either case."`
	Parallel  bool     `json:"parallel" doc:"Whether the steps that follow run at the same time."`
}
