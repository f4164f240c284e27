package engine

import (
	"runnel/internal/props"
	"runnel/planner"
	"runnel/planner/graph"
)

// QueryOf checks a rule but for its actions, and returns what it takes to plan it: a statement or a graph, and its options.
func QueryOf(text []byte) (query string, g *graph.Graph, options planner.Options, err error) {
	written, err := props.Parse(text)
	if err != nil {
		return "", nil, options, err
	}
	if written.Text("sql") != "" {
		written = props.Set{"actions": []byte(`[{"nop": {}}]`)}.Over(written)
	}
	def, err := parseDefinition(props.JSON(written))
	if err != nil {
		return "", nil, options, err
	}
	return def.SQL, def.Graph, def.options.Options, nil
}
