// Package graph is a flow as it is written: nodes and edges, their structure's checks, sub-flows and parameters.
package graph

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"runnel/internal/props"
	"runnel/sql/value"
)

// The types of node.
const (
	Source   = "source"
	Operator = "operator"
	Sink     = "sink"
)

// The node types that the structure knows.
const (
	Input   = "input"
	Output  = "output"
	Subflow = "subflow"
	Pass    = "pass"
)

// Graph is a flow.
type Graph struct {
	Nodes map[string]*Node `json:"nodes"`
	Topo  Topo             `json:"topo"`
	// UI is an editor's own.
	UI json.RawMessage `json:"ui,omitempty"`
}

// Topo is a graph's edges.
type Topo struct {
	// Sources is not needed, since the nodes say what they are.
	Sources []string        `json:"sources"`
	Edges   map[string]Ways `json:"edges"`
}

// Node is a source, an operator or a sink.
type Node struct {
	Type     string    `json:"type"`
	NodeType string    `json:"nodeType"`
	Props    props.Set `json:"props,omitempty"`
	// ErrorTo can also stand among the Props.
	ErrorTo string          `json:"errorTo,omitempty"`
	UI      json.RawMessage `json:"ui,omitempty"`
	// Runs is set on the node that is left of a subflow node, and leads into its flow.
	Runs *Call `json:"-"`
	// optional says that it is a sub-flow's output, which need lead nowhere.
	optional bool
	// fault is what is wrong with how it is written.
	fault error
}

// UnmarshalJSON keeps a fault for Check, so that it is reported along with those of the other nodes.
func (n *Node) UnmarshalJSON(text []byte) error {
	type plain Node
	set, err := props.Parse(text)
	known, unknown := set.Split(props.Declared[plain]().Known) // so that it is still what it says it is
	if n.fault = cmp.Or(err, props.Decode(known, (*plain)(n)), props.Decode(unknown, new(plain))); n.Props == nil {
		n.Props = props.Set{}
	}
	errorTo, _ := n.Props.Split([]string{"errorTo"})
	n.fault = cmp.Or(n.fault, props.Decode(errorTo, new(plain)))
	return nil
}

// Is reports whether it has a type and a node type.
func (n *Node) Is(nodeKind, nodeType string) bool {
	return n.Type == nodeKind && strings.EqualFold(n.NodeType, nodeType)
}

// Own returns its properties less errorTo, and the node that that names.
func (n *Node) Own() (own props.Set, errorTo string) {
	named, own := n.Props.Split([]string{"errorTo"})
	for name := range named {
		errorTo = named.Text(name)
	}
	return own, cmp.Or(n.ErrorTo, errorTo)
}

// Ways has the targets of each of a node's outputs. One list of names is the first output.
type Ways [][]string

// UnmarshalJSON implements json.Unmarshaler.
func (w *Ways) UnmarshalJSON(text []byte) error {
	var only []string
	if json.Unmarshal(text, &only) == nil {
		*w = Ways{only}
	} else if *w = nil; json.Unmarshal(text, (*[][]string)(w)) != nil {
		return fmt.Errorf(`expected names, as in ["a", "b"], or a list of those for each output, not %s`, value.Excerpt(string(text), 60))
	}
	return nil
}

// MarshalJSON implements json.Marshaler.
func (w Ways) MarshalJSON() ([]byte, error) {
	if len(w) == 1 {
		return json.Marshal(append([]string{}, w[0]...))
	}
	lists := [][]string{}
	for _, way := range w {
		lists = append(lists, append([]string{}, way...))
	}
	return json.Marshal(lists)
}

// Names returns the names of the nodes of one type, or of all, sorted.
func (g *Graph) Names(nodeKind string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(g.Nodes)), func(name string) bool {
		return g.Nodes[name] == nil || nodeKind != "" && g.Nodes[name].Type != nodeKind
	})
}

// Targets returns the nodes that get rows from one, its failed rows included.
func (g *Graph) Targets(name string) []string {
	targets := slices.Concat(g.Topo.Edges[name]...)
	if _, errorTo := g.Nodes[name].Own(); errorTo != "" {
		targets = append(targets, errorTo)
	}
	return slices.DeleteFunc(targets, func(target string) bool { return g.Nodes[target] == nil })
}

// Faults says what is wrong with each of some nodes. What is wrong with the whole is under the empty name.
type Faults map[string]error

// Add notes a fault, unless it is nil.
func (f Faults) Add(node string, err error) {
	if before := f[node]; before == nil && err != nil {
		f[node] = err
	} else if err != nil && !strings.Contains(before.Error(), err.Error()) {
		f[node] = fmt.Errorf("%w; %w", before, err)
	}
}

// Addf notes a fault.
func (f Faults) Addf(node, format string, args ...any) { f.Add(node, fmt.Errorf(format, args...)) }

// Err returns nil if there is no fault.
func (f Faults) Err() error {
	if len(f) == 0 {
		return nil
	}
	return f
}

// Error has a line for each node.
func (f Faults) Error() string { return errors.Join(f.Unwrap()...).Error() }

func (f Faults) Unwrap() (faults []error) {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if name == "" {
			faults = append(faults, f[name])
		} else {
			faults = append(faults, fmt.Errorf("node %s: %w", name, f[name]))
		}
	}
	return faults
}
