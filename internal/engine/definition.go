package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"runnel/internal/props"
	"runnel/planner"
	"runnel/sql/value"
)

// definition is a rule as its user wrote it.
type definition struct {
	ID        string                 `json:"id"`
	Name      string                 `json:"name"`
	Version   string                 `json:"version"`
	Tags      []string               `json:"tags"`
	SQL       string                 `json:"sql"`
	Actions   []map[string]props.Set `json:"actions"`
	Options   props.Set              `json:"options"`
	Triggered bool                   `json:"triggered"`
	Temp      bool                   `json:"temp"`

	_ struct{} `refuse:"graph"`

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
	case def.SQL == "":
		return nil, errors.New("a rule needs sql")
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
}

func (def *definition) actions() []actionDef {
	var list []actionDef
	for i, action := range def.Actions {
		for _, typeName := range slices.Sorted(maps.Keys(action)) {
			list = append(list, actionDef{i, typeName, action[typeName]})
		}
	}
	return list
}

// masked returns the rule as written, with its secrets hidden.
func (def *definition) masked() json.RawMessage {
	for _, a := range def.actions() {
		maps.Copy(a.props, a.props.Masked())
	}
	def.set("actions", props.JSON(def.Actions))
	return props.JSON(def.written)
}

func (a actionDef) fault(err error) error {
	return errorOf(ErrAction, "action %d (%s): %w", a.index+1, a.typeName, err)
}
