package graph

import (
	"bytes"
	"encoding/json"
	"maps"

	"runnel/internal/props"
)

// Connectors returns the names of the sources and sinks, which are the nodes that can have secrets.
func (g *Graph) Connectors() []string { return append(g.Names(Source), g.Names(Sink)...) }

// Mask hides its secrets.
func (g *Graph) Mask() {
	for _, name := range g.Connectors() {
		maps.Copy(g.Nodes[name].Props, g.Nodes[name].Props.Masked())
	}
}

// Unmask gives some nodes the secrets of their namesakes in an earlier version, which may be nil, where they have masks.
func (g *Graph) Unmask(names []string, before *Graph) error {
	faults := Faults{}
	for _, name := range names {
		var old props.Set
		if before != nil && before.Nodes[name] != nil && before.Nodes[name].Is(g.Nodes[name].Type, g.Nodes[name].NodeType) {
			old = before.Nodes[name].Props
		}
		faults.Add(name, g.Nodes[name].Props.Unmask(old))
	}
	return faults.Err()
}

// whereTo has the properties that decide which server a source gives its secrets to.
var whereTo = []string{"server", "url", "dburl", "brokers", "oauth", "connectionSelector", "confKey"}

// Borrow unmasks the sources that are at the same server as their namesakes in a stored version, which may be nil.
func (g *Graph) Borrow(stored *Graph) error {
	address := func(n *Node) []byte {
		named, _ := n.Props.Masked().Split(whereTo)
		return props.JSON(named)
	}
	lenders := &Graph{Nodes: map[string]*Node{}}
	for _, name := range g.Names(Source) {
		if stored != nil && stored.Nodes[name] != nil && bytes.Equal(address(stored.Nodes[name]), address(g.Nodes[name])) {
			lenders.Nodes[name] = stored.Nodes[name]
		}
	}
	return g.Unmask(g.Names(Source), lenders)
}

// Rewrite returns the text of what has it under "graph", with the properties that its sources and sinks have now.
func (g *Graph) Rewrite(written props.Set) props.Set {
	return replace(written, "graph", func(graph props.Set) props.Set {
		return replace(graph, "nodes", func(nodes props.Set) props.Set {
			for _, name := range g.Connectors() {
				if node, err := props.Parse(nodes[name]); err == nil && len(g.Nodes[name].Props) > 0 {
					nodes[name] = props.JSON(props.Set{"props": props.JSON(g.Nodes[name].Props)}.Over(node))
				}
			}
			return nodes
		})
	})
}

func replace(object props.Set, name string, change func(props.Set) props.Set) props.Set {
	named, _ := object.Split([]string{name})
	inner := props.Set{}
	for _, text := range named {
		_ = json.Unmarshal(text, &inner) // it has been decoded before
	}
	return props.Set{name: props.JSON(change(inner))}.Over(object)
}
