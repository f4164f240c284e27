package graph

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"runnel/internal/props"
	"runnel/internal/suggest"
)

// Flow is a stored graph.
type Flow struct {
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	// Params has the default of each parameter, or null for one that must be given.
	Params props.Set `json:"params,omitempty"`
	Graph  *Graph    `json:"graph" required:"true"`
}

// ParseFlow also returns the flow as it is written.
func ParseFlow(text []byte) (*Flow, props.Set, error) {
	written, err := props.Parse(text)
	if err != nil {
		return nil, nil, err
	}
	flow := new(Flow)
	return flow, written, props.Decode(written, flow)
}

// SubflowProps are the properties of a node that runs a stored flow.
type SubflowProps struct {
	Flow   string    `json:"flow" required:"true" doc:"The name of a stored flow."`
	Params props.Set `json:"params" doc:"The values of its parameters."`
}

// Call is a use of a stored flow.
type Call struct {
	SubflowProps
	// Outputs names the nodes that its rows leave by.
	Outputs []string
}

// Library finds stored flows.
type Library interface {
	// Flow returns nil for an unknown name.
	Flow(name string) *Flow
	FlowNames() []string
}

// Expansion is a graph with its sub-flows put in place. Their nodes are named after the node that runs them, as in clean/dedup.
type Expansion struct {
	*Graph
	// Used has the names of those flows.
	Used []string

	library Library
	faults  Faults
	// room is the operators that can still be added.
	room int
}

// passShare is how many sources, sinks and such nodes can be for each operator that is allowed.
const passShare = 10

// Expand notes what is wrong with the use of sub-flows, and puts a node that passes rows on in the place of such a one.
// It returns nil if there would be more than so many operators.
func Expand(g *Graph, library Library, mostOperators int, faults Faults) *Expansion {
	e := &Expansion{
		Graph:   &Graph{Nodes: map[string]*Node{}, Topo: Topo{Sources: g.Topo.Sources, Edges: map[string]Ways{}}},
		library: library, faults: faults, room: mostOperators,
	}
	if e.add(g, "", "", nil); e.room < 0 || len(e.Nodes) > passShare*mostOperators {
		faults.Addf("", "a flow can have %d operators with those of its sub-flows, and %d nodes (limits.graphOperators)", mostOperators, passShare*mostOperators)
		return nil
	}
	return e
}

// add adds a graph's nodes under a prefix. Those that name no errorTo get the one given.
func (e *Expansion) add(g *Graph, prefix, errorTo string, within []string) {
	for name, ways := range g.Topo.Edges {
		for _, way := range ways {
			var targets []string
			for _, target := range way {
				targets = append(targets, prefix+target)
			}
			e.Topo.Edges[prefix+name] = append(e.Topo.Edges[prefix+name], targets)
		}
	}
	for _, own := range slices.Sorted(maps.Keys(g.Nodes)) {
		name, node := prefix+own, *cmp.Or(g.Nodes[own], new(Node))
		if node.Props, node.ErrorTo = node.Own(); node.ErrorTo != "" {
			node.ErrorTo = prefix + node.ErrorTo
		} else if node.Type == Operator {
			node.ErrorTo = errorTo
		}
		if e.Nodes[name] != nil {
			e.faults.Addf(name, "a sub-flow's node has this name too")
		}
		switch e.Nodes[name] = &node; {
		case e.room < 0 || len(e.Nodes) > 1<<16:
			e.room = -1
		case node.Is(Operator, Subflow):
			e.faults.Add(name, e.addSubflow(name, &node, within))
		case prefix != "" && (node.Is(Source, Input) || node.Is(Sink, Output)):
			node.Type, node.NodeType = Operator, Pass
		case node.Type == Operator && !node.Is(Operator, Pass):
			e.room--
		}
	}
}

// addSubflow makes the node lead into the flow's input, and the flow's outputs lead to where the node did.
func (e *Expansion) addSubflow(name string, node *Node, within []string) error {
	given, errorTo, ways := node.Props, node.ErrorTo, e.Topo.Edges[name]
	*node = Node{Type: Operator, NodeType: Pass}
	// Until all is well it stands for the flow, so that what follows it is checked too.
	e.Topo.Edges[name] = Ways{slices.Compact(slices.Sorted(slices.Values(slices.Concat(ways...))))}
	var p SubflowProps
	if err := props.Decode(given, &p); err != nil {
		return err
	}
	flow := e.library.Flow(p.Flow)
	if !slices.Contains(e.Used, p.Flow) {
		e.Used = append(e.Used, p.Flow)
	}
	switch {
	case flow == nil:
		return fmt.Errorf("there is no flow %q%s", p.Flow, suggest.Hint(p.Flow, e.library.FlowNames()))
	case slices.Contains(within, p.Flow):
		return fmt.Errorf("flow %s would run itself, through %s", p.Flow, strings.Join(within, ", "))
	}
	inner, err := flow.With(p.Params)
	if err != nil {
		return fmt.Errorf("params: %w", err)
	}
	input, outputs, err := inner.Ends()
	if err != nil {
		return fmt.Errorf("flow %s: %w", p.Flow, err)
	} else if len(ways) > len(outputs) {
		return fmt.Errorf("it has edges for %d outputs, and flow %s has only %s", len(ways), p.Flow, strings.Join(outputs, ", "))
	}
	prefix := name + "/"
	e.Topo.Edges[name] = Ways{{prefix + input}}
	e.add(inner, prefix, errorTo, append(within, p.Flow))
	node.Runs = &Call{SubflowProps: p}
	for i, output := range outputs {
		switch node.Runs.Outputs = append(node.Runs.Outputs, prefix+output); {
		case len(ways) == 1:
			e.Topo.Edges[prefix+output] = ways
		case i < len(ways):
			e.Topo.Edges[prefix+output] = Ways{ways[i]}
		}
		e.Nodes[prefix+output].optional = true
	}
	return nil
}

// CheckAsSubflow notes what would keep any rule from running a flow that has an input or an output.
func (f *Flow) CheckAsSubflow(faults Faults) {
	if slices.ContainsFunc(f.Graph.Names(""), func(name string) bool {
		return f.Graph.Nodes[name].Is(Source, Input) || f.Graph.Nodes[name].Is(Sink, Output)
	}) {
		_, _, err := f.Graph.Ends()
		faults.Add("", err)
		f.checkReferences(faults)
	}
}

// Ends returns the input and the outputs of a graph that can be a sub-flow.
func (g *Graph) Ends() (input string, outputs []string, err error) {
	inputs := slices.DeleteFunc(g.Names(Source), func(name string) bool { return !g.Nodes[name].Is(Source, Input) })
	outputs = g.Names(Sink)
	if len(inputs) != 1 || len(outputs) == 0 || slices.ContainsFunc(outputs, func(name string) bool { return !g.Nodes[name].Is(Sink, Output) }) {
		return "", nil, errors.New("a sub-flow has one source of the nodeType input, and only sinks of the nodeType output")
	}
	return inputs[0], outputs, nil
}
