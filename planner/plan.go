// Package planner checks a statement against its streams and builds its chain of operators.
package planner

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"runnel/internal/props"
	"runnel/operators"
	"runnel/planner/graph"
	"runnel/sql"
	"runnel/sql/expr"
	"runnel/sql/funcs"
	"runnel/sql/value"
)

// Catalog finds streams.
type Catalog interface {
	// Stream returns nil for an unknown name.
	Stream(name string) *sql.Stream
	StreamNames() []string
}

// Surroundings are what a graph needs beside streams.
type Surroundings interface {
	graph.Library
	// Ends reports whether a stream comes to an end.
	Ends(*sql.Stream) bool
}

// Options are the rule's options that shape its plan.
type Options struct {
	SendNilField   bool           `json:"sendNilField" doc:"Keep null columns in the output."`
	SendMetaToSink bool           `json:"sendMetaToSink" doc:"Add the message's metadata as __meta."`
	SendError      bool           `json:"sendError" doc:"Send the actions a row with the column error for each row that fails."`
	IsEventTime    bool           `json:"isEventTime" doc:"Go by the rows' own timestamps, and not by their arrival."`
	LateTolerance  props.Duration `json:"lateTolerance" doc:"With isEventTime, how long to wait for rows that are out of order."`
}

// DefaultOptions are those of a rule that sets none.
var DefaultOptions = Options{LateTolerance: props.Duration(time.Second)}

// Setting is what a plan takes from around the rule.
type Setting struct {
	Catalog
	funcs.Rule
	StateLimit int64
	// MetaNames has, by type of source, the metadata that its messages have beside the usual. If it is nil, they can have any.
	MetaNames map[string][]string
	// Finite says that the input ends, so that without a window all of it is one.
	Finite bool

	// The rest is for graphs.
	Surroundings
	Limits    sql.Limits
	Operators int
	// Spill, if it is set, gives a node room on disk.
	Spill func(node string) operators.Spill
	// Partition, if it is set, keeps all state apart for each topic, which results then have in a column of this name.
	Partition string
	// PartitionMeta is the metadata that stands for the topic there, in a message that has it.
	PartitionMeta string
}

// Plan is a checked rule. It holds the operators' state, so it serves one run of the rule.
type Plan struct {
	// Inputs has each stream and table once.
	Inputs []*Input
	// Chain is ready once its Output is set.
	Chain *operators.Chain
	// Steps lists the operators after the inputs, in the order that rows pass them.
	Steps []Step
	// Columns names those of its results that are known before there is a row.
	Columns []string
	// Whole says that all of the input is one window, which Chain.EndInput closes. Then Limit, if it is set, counts all rows.
	Whole bool
	Limit *operators.Limit

	// A graph has Nodes, each after those that feed it, and no Steps. Flows names the sub-flows that it runs.
	Nodes []*Node
	Flows []string
}

// Leads reports whether an input's rows can reach a sink. In SQL each reaches all.
func (p *Plan) Leads(input *Input, sink string) bool {
	reached := map[string]bool{}
	for _, node := range p.Nodes {
		for _, next := range node.Next {
			reached[next] = reached[next] || reached[node.Name] || node.Input == input
		}
	}
	return p.Nodes == nil || reached[sink]
}

// Build plans a graph or, if that is nil, a statement.
func Build(query string, g *graph.Graph, options Options, setting *Setting) (*Plan, error) {
	if g != nil {
		return NewGraph(g, options, setting)
	}
	statement, err := sql.ParseSelect(query, setting.Limits)
	if err != nil {
		return nil, err
	}
	return New(statement, options, setting)
}

// Input is a stream that a rule reads.
type Input struct {
	operators.Input
	Stream *sql.Stream
	// Columns are what the rule reads of it. A decoder sets their slots.
	Columns []*value.Column
	// Tables hold its rows, if it is joined as a table.
	Tables []*operators.Table
	// MeetsTables says that its rows are joined with some. Probe takes them to the joins that look rows up.
	MeetsTables bool
	Probe       operators.Fork
}

// WatchColumns prepares for Absent. A name with a dot is left out, since it may have been meant as a path.
func (in *Input) WatchColumns() {
	in.Unseen = slices.DeleteFunc(slices.Clone(in.Columns), func(column *value.Column) bool {
		return column.Meta || len(column.Path) != 1 || strings.Contains(column.Path[0], ".")
	})
}

// Absent returns a sentence if a column is read that none of the rows had, which is mostly a slip of spelling.
func (in *Input) Absent() string {
	var names []string
	for _, column := range in.Unseen {
		names = append(names, strconv.Quote(column.Path[0]))
	}
	if in.Out == 0 || names == nil {
		return ""
	}
	slices.Sort(names)
	return fmt.Sprintf("no row of %s has the column %s", in.Stream.Label(), strings.Join(slices.Compact(names), " or "))
}

// Step is an operator as the status and explain show it.
type Step struct {
	*operators.Step
	// Op and Info are its line in explain.
	Op, Info string
	// Outlet is the step at which to tap its rows, which may be another that runs it. It is nil where they are the results.
	Outlet *operators.Step
	// shown is what its rows have, unless they are whole payloads.
	shown []expr.Part
}

// Row returns a tapped row as an object. Past an operator that keeps rows, that has only what the rule reads of it.
func (s *Step) Row(env *expr.Env) value.Value {
	if s.shown == nil {
		return env.Slots[0]
	}
	return expr.Object(s.shown)(env)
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
	return Step{Step: &in.Step, Op: "DataSourcePlan", Info: fmt.Sprintf("StreamName: %s, StreamFields:[ %s ]", in.Stream.Label(), strings.Join(paths, ", "))}
}

// OpenRows says that the members of all results will be read. It reports whether the decoder can help with that:
// rows that are kept are smaller as they came.
func (p *Plan) OpenRows() (helps bool) {
	for _, input := range p.Inputs {
		for _, column := range input.Columns {
			column.Opened = len(column.Path) == 0 && !column.Meta && len(p.Chain.States) == 0 && input.Tables == nil
			helps = helps || column.Opened
		}
	}
	return helps
}
