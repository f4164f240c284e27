package engine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"runnel/internal/props"
	"runnel/planner"
	"runnel/planner/graph"
	"runnel/sql/value"
)

// definition is a rule as its user wrote it.
type definition struct {
	ID        string                 `json:"id"`
	Name      string                 `json:"name"`
	Version   string                 `json:"version"`
	Tags      []string               `json:"tags"`
	SQL       string                 `json:"sql"`
	Graph     *graph.Graph           `json:"graph"`
	Actions   []map[string]props.Set `json:"actions"`
	Options   props.Set              `json:"options"`
	Triggered bool                   `json:"triggered"`
	Temp      bool                   `json:"temp"`

	// written has all of it, as it was written.
	written props.Set
	options RuleOptions
}

// RuleOptions are what a rule can have under "options".
type RuleOptions struct {
	planner.Options

	_ struct{} `ignore:"debug logFilename concurrency bufferLength qos checkpointInterval restartStrategy planOptimizeStrategy"`
	_ struct{} `ignore:"notifySub disableBufferFullDiscard enableSaveStateBeforeStop forceExitTimeout experiment"`
	_ struct{} `refuse:"cron duration cronDatetimeRange"`
}

func parseDefinition(text []byte) (*definition, error) {
	written, err := props.Parse(text)
	if err != nil {
		return nil, err
	}
	def := &definition{written: written, Triggered: true, options: RuleOptions{Options: planner.DefaultOptions}}
	if err := props.Decode(written, def); err != nil {
		return nil, err
	}
	if err := props.Decode(def.Options, &def.options); err != nil {
		return nil, fmt.Errorf("options: %w", err)
	}
	switch {
	case def.Graph != nil && (def.SQL != "" || len(def.Actions) > 0):
		return nil, errors.New("a rule with a graph has neither sql nor actions")
	case def.Graph != nil:
	case def.SQL == "":
		return nil, errors.New("a rule needs sql or a graph")
	case len(def.actions()) == 0:
		return nil, errors.New(`a rule needs actions, such as [{"log": {}}]`)
	}
	return def, nil
}

// parseDefinitionOf parses a rule whose id is known, and may be left out.
func parseDefinitionOf(id string, text []byte) (*definition, error) {
	def, err := parseDefinition(text)
	if err != nil {
		return nil, err
	}
	if def.ID != "" && def.ID != id {
		return nil, fmt.Errorf("the body has the id %s, not %s", value.Excerpt(def.ID, longestName), value.Excerpt(id, longestName))
	}
	def.ID = id
	return def, nil
}

// set replaces one property of the rule as written.
func (def *definition) set(name string, given json.RawMessage) {
	def.written = props.Set{name: given}.Over(def.written)
}

// actionDef is one action of a definition. Its props are shared with that.
type actionDef struct {
	index    int
	typeName string
	props    props.Set
	// node is its name in a graph.
	node string
}

func (def *definition) actions() []actionDef {
	var list []actionDef
	if def.Graph != nil {
		for i, name := range def.Graph.Names(graph.Sink) {
			list = append(list, actionDef{i, strings.ToLower(def.Graph.Nodes[name].NodeType), def.Graph.Nodes[name].Props, name})
		}
	}
	for i, action := range def.Actions {
		for _, typeName := range slices.Sorted(maps.Keys(action)) {
			list = append(list, actionDef{i, typeName, action[typeName], ""})
		}
	}
	return list
}

// masked returns the rule as written, with its secrets hidden.
func (def *definition) masked() json.RawMessage {
	for _, a := range def.actions() {
		maps.Copy(a.props, a.props.Masked())
	}
	if def.Graph != nil {
		def.Graph.Mask()
	}
	def.rewrite()
	return props.JSON(def.written)
}

// rewrite puts the properties that have been changed into the rule as written.
func (def *definition) rewrite() {
	if def.Graph != nil {
		def.written = def.Graph.Rewrite(def.written)
	} else {
		def.set("actions", props.JSON(def.Actions))
	}
}

func (a actionDef) name() string { return cmp.Or(a.node, fmt.Sprint(a.typeName, "_", a.index)) }

func (a actionDef) fault(err error) error {
	if a.node != "" {
		return graph.Faults{a.node: errorOf(ErrAction, "%w", err)}
	}
	return actionError{errorOf(ErrAction, "action %d (%s): %w", a.index+1, a.typeName, err), a.index}
}
