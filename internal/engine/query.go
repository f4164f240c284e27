package engine

import (
	"runnel/internal/props"
	"runnel/planner"
)

// QueryOf checks a rule but for its actions, and returns what it takes to plan it.
func QueryOf(text []byte) (query string, options planner.Options, err error) {
	written, err := props.Parse(text)
	if err != nil {
		return "", options, err
	}
	def, err := parseDefinition(props.JSON(props.Set{"actions": []byte(`[{"nop": {}}]`)}.Over(written)))
	if err != nil {
		return "", options, err
	}
	return def.SQL, def.options.Options, nil
}
