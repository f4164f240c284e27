// Package planner checks a statement against its streams and builds its chain of operators.
package planner

import (
	"fmt"
	"strings"

	"runnel/internal/suggest"
	"runnel/operators"
	"runnel/sql"
	"runnel/sql/expr"
	"runnel/sql/value"
)

// Catalog finds streams.
type Catalog interface {
	// Stream returns nil for an unknown name.
	Stream(name string) *sql.Stream
	StreamNames() []string
}

// Options are the rule's options that shape its plan.
type Options struct {
	SendNilField   bool
	SendMetaToSink bool
}

// Plan is a checked rule. It holds the operators' state, so it serves one run of the rule.
type Plan struct {
	// Inputs has each stream once.
	Inputs []*Input
	// Chain is ready once its Output is set.
	Chain *operators.Chain
	// Steps lists the operators after the inputs, in the order that rows pass them.
	Steps []Step
}

// Input is a stream that a rule reads.
type Input struct {
	operators.Input
	Stream *sql.Stream
	// Columns are what the rule reads of it. A decoder sets their slots.
	Columns []*value.Column
}

// Step is an operator as the status and explain show it.
type Step struct {
	*operators.Step
	// Op and Info are its line in explain.
	Op, Info string
}

// New plans a SELECT.
func New(statement *sql.Select, catalog Catalog, options Options) (*Plan, error) {
	from := statement.From.Stream
	stream := catalog.Stream(from.Name)
	if stream == nil {
		return nil, statement.Text.Errorf(from, "unknown stream %q%s", from.Name, suggest.Hint(from.Name, catalog.StreamNames()))
	}
	if err := refuseStateful(statement); err != nil {
		return nil, err
	}
	names := newScope(statement, stream)
	chain, input := new(operators.Chain), &Input{Stream: stream}
	plan := &Plan{Inputs: []*Input{input}, Chain: chain}

	project := &operators.Project{Step: operators.Step{Kind: "project"}, Chain: chain, Row: expr.Object(names.selectList(options))}
	input.Kind, input.Head = "decoder", project
	if statement.Where != nil {
		filter := &operators.Filter{Step: operators.Step{Kind: "filter"}, Chain: chain, Test: names.compiler.Test(statement.Where), Next: project}
		input.Head = filter
		plan.Steps = []Step{{&filter.Step, "FilterPlan", "Condition:{ " + statement.Text.Of(statement.Where) + " }"}}
	}
	input.Columns = names.columns
	plan.Steps = append(plan.Steps, Step{&project.Step, "ProjectPlan", describeFields(statement)})
	return plan, names.compiler.Err
}

func refuseStateful(s *sql.Select) error {
	switch {
	case len(s.Joins) > 0:
		return s.Text.Errorf(s.Joins[0].Stream, "JOIN is not supported")
	case len(s.GroupBy) > 0:
		return s.Text.Errorf(s.GroupBy[0], "GROUP BY is not supported")
	case s.Having != nil:
		return s.Text.Errorf(s.Having, "HAVING is not supported")
	case len(s.OrderBy) > 0:
		return s.Text.Errorf(s.OrderBy[0].Expr, "ORDER BY is not supported")
	case s.Limit != nil:
		return s.Text.Errorf(s.Limit, "LIMIT is not supported")
	}
	return nil
}

// Describe returns the input's line in explain.
func (in *Input) Describe() Step {
	var paths []string
	for _, column := range in.Columns {
		if column.Meta {
			continue
		}
		if paths = append(paths, strings.Join(column.Path, ".")); len(column.Path) == 0 {
			paths[len(paths)-1] = "*"
		}
	}
	return Step{&in.Step, "DataSourcePlan", fmt.Sprintf("StreamName: %s, StreamFields:[ %s ]", in.Stream.Name, strings.Join(paths, ", "))}
}

func describeFields(statement *sql.Select) string {
	fields := make([]string, len(statement.Fields))
	for i, field := range statement.Fields {
		if fields[i] = statement.Text.Of(field.Expr); field.Alias != nil {
			fields[i] += " AS " + statement.Text.Of(field.Alias)
		}
	}
	return "Fields:[ " + strings.Join(fields, ", ") + " ]"
}
