package graph

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"runnel/internal/props"
	"runnel/internal/suggest"
)

const longestName = 512

// Check notes the faults in a graph's structure, and returns its nodes so that each follows those that feed it, as far as cycles allow.
func (g *Graph) Check(faults Faults) (order []string) {
	names, feeders := g.Names(""), map[string]int{}
	for _, name := range names {
		for _, target := range g.Targets(name) {
			feeders[target]++
		}
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(g.Topo.Edges)), g.Topo.Sources, slices.Collect(maps.Keys(g.Nodes))) {
		if g.Nodes[name] == nil {
			faults.Addf(name, "there is no such node%s", suggest.Hint(name, names))
		} else if g.Nodes[name].Type != Source && slices.Contains(g.Topo.Sources, name) {
			faults.Addf(name, "topo.sources lists it, but it is no source")
		}
	}
	for _, name := range names {
		g.checkNode(name, feeders[name], names, faults)
	}
	for _, nodeKind := range []string{Source, Sink} {
		if len(g.Names(nodeKind)) == 0 {
			faults.Addf("", "a flow needs a %s", nodeKind)
		}
	}
	order = g.order(names, feeders, faults)
	g.checkCopies(order, faults)
	return order
}

// mostCopies bounds the work for one row, which edges that part and meet again can double at each step.
const mostCopies = 100_000

func (g *Graph) checkCopies(order []string, faults Faults) {
	copies := map[string]int{}
	for _, name := range slices.Backward(order) {
		node := g.Nodes[name]
		first, _ := node.Props.Split([]string{"stopAtFirstMatch"})
		oneWay := node.Is(Operator, "filter") || node.Is(Operator, "switch") && bytes.Contains(props.JSON(first), []byte("true"))
		total := copies[node.ErrorTo]
		for _, way := range g.Topo.Edges[name] {
			sum := 0
			for _, target := range way {
				sum = min(sum+copies[target], mostCopies)
			}
			if total = max(total, sum); !oneWay {
				copies[name] = min(copies[name]+sum, mostCopies)
			}
		}
		if copies[name] = max(copies[name], total) + 1; copies[name] > mostCopies && node.Type == Source {
			faults.Addf(name, "one of its rows could be copied over %d times, by edges that part and meet again", mostCopies)
		}
	}
}

func (g *Graph) checkNode(name string, feeders int, names []string, faults Faults) {
	node := g.Nodes[name]
	_, errorTo := node.Own()
	if name == "" || len(name) > longestName || strings.ContainsFunc(name, unicode.IsControl) {
		faults.Addf(name, "a name has from 1 to %d bytes, and no control character", longestName)
	}
	for _, way := range g.Topo.Edges[name] {
		for i, target := range way {
			if g.Nodes[target] == nil {
				faults.Addf(name, "an edge leads to %q, which is no node%s", target, suggest.Hint(target, names))
			} else if slices.Contains(way[:i], target) {
				faults.Addf(name, "it has two edges to %s", target)
			}
		}
	}
	if errorTo != "" && g.Nodes[errorTo] == nil {
		faults.Addf(name, "errorTo names %q, which is no node%s", errorTo, suggest.Hint(errorTo, names))
	}
	leadsOn := errorTo != "" || len(slices.Concat(g.Topo.Edges[name]...)) > 0
	switch {
	case node.fault != nil:
		faults.Add(name, node.fault)
	case !slices.Contains([]string{Source, Operator, Sink}, node.Type):
		faults.Addf(name, "type: expected source, operator or sink, not %q", node.Type)
	case node.Type == Source && feeders > 0:
		faults.Addf(name, "no edge can lead into a source")
	case node.Type == Sink && leadsOn:
		faults.Addf(name, "a sink has no edge out, and no errorTo")
	case node.Type != Source && feeders == 0:
		faults.Addf(name, "no edge leads into it")
	}
	if node.Type != Sink && !leadsOn && !node.optional {
		faults.Addf(name, "no edge leads out of it")
	}
}

func (g *Graph) order(names []string, feeders map[string]int, faults Faults) []string {
	order := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return feeders[name] > 0 })
	for i := 0; i < len(order); i++ {
		for _, target := range g.Targets(order[i]) {
			if feeders[target]--; feeders[target] == 0 {
				order = append(order, target)
			}
		}
	}
	for _, name := range names {
		if feeders[name] == 0 {
			continue
		}
		if order = append(order, name); g.reach(g.Targets(name), g.Targets)[name] {
			faults.Addf(name, "it is on a cycle")
		}
	}
	return order
}

// reach returns some nodes, and all that next leads to from them.
func (g *Graph) reach(from []string, next func(string) []string) map[string]bool {
	reached := map[string]bool{}
	for len(from) > 0 {
		name := from[0]
		if from = from[1:]; !reached[name] {
			reached[name], from = true, append(from, next(name)...)
		}
	}
	return reached
}

func (g *Graph) feeders() map[string][]string {
	feeders := map[string][]string{}
	for _, name := range g.Names("") {
		for _, target := range g.Targets(name) {
			feeders[target] = append(feeders[target], name)
		}
	}
	return feeders
}

// only returns the part of a graph that has some nodes.
func (g *Graph) only(kept map[string]bool) *Graph {
	part := &Graph{Nodes: map[string]*Node{}, Topo: Topo{Edges: map[string]Ways{}}}
	for name := range kept {
		node := *g.Nodes[name]
		if node.Props, node.ErrorTo = node.Own(); !kept[node.ErrorTo] {
			node.ErrorTo = ""
		}
		part.Nodes[name] = &node
		for _, way := range g.Topo.Edges[name] {
			part.Topo.Edges[name] = append(part.Topo.Edges[name], slices.DeleteFunc(slices.Clone(way), func(target string) bool { return !kept[target] }))
		}
	}
	return part
}

// Previewed is the sink that UpTo adds.
const Previewed = "(preview)"

// ErrorWay stands for errorTo where an output is given by its number.
const ErrorWay = -1

// Has says so if there is no node of a name.
func (g *Graph) Has(name string) error {
	if g.Nodes[name] == nil {
		return fmt.Errorf("there is no node %q%s", name, suggest.Hint(name, g.Names("")))
	}
	return nil
}

// UpTo returns what leads to a node, with one of its outputs going to the sink Previewed. Of a sink, that is what it would get.
func (g *Graph) UpTo(name string, way int) *Graph {
	feeders := g.feeders()
	part := g.only(g.reach([]string{name}, func(name string) []string { return feeders[name] }))
	last := part.Nodes[name]
	if last.Type == Sink {
		*last = Node{Type: Operator, NodeType: Pass}
	}
	if part.Nodes[Previewed] = (&Node{Type: Sink, NodeType: "nop", Props: props.Set{}}); way == ErrorWay {
		last.ErrorTo = Previewed
	} else {
		part.Topo.Edges[name] = append(make(Ways, way), []string{Previewed})
	}
	return part
}

// Parts returns the graphs that a sound one falls into, between which there is no edge.
func (g *Graph) Parts() (parts []*Graph) {
	feeders, placed := g.feeders(), map[string]bool{}
	for _, name := range g.Names("") {
		if !placed[name] {
			kept := g.reach([]string{name}, func(name string) []string { return append(g.Targets(name), feeders[name]...) })
			parts = append(parts, g.only(kept))
			maps.Copy(placed, kept)
		}
	}
	return parts
}
