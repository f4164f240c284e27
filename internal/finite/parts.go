package finite

import (
	"encoding/json"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"runnel/internal/props"
	"runnel/internal/ruleset"
	"runnel/planner"
	"runnel/planner/graph"
)

// part is a rule as the engine has it.
type part struct {
	id string
	// prefix tells its nodes from those of the file's other rules.
	prefix  string
	isGraph bool
	// movedAt is when it was last seen not to be stuck.
	movedAt time.Time
}

// outline is what is needed here of a rule. A fault in it is for the engine to report.
type outline struct {
	Graph   *graph.Graph
	Actions []map[string]props.Set
	Options props.Set
}

func outlineOf(text string) (written props.Set, o outline, sound bool) {
	written, err := props.Parse([]byte(text))
	sound = err == nil && json.Unmarshal([]byte(text), &o) == nil
	return written, o, sound
}

// writesOnlyCSV says that a null can be kept, for the sake of a header, without showing anywhere.
func (o *outline) writesOnlyCSV() bool {
	if o.Graph != nil {
		for _, name := range o.Graph.Names(graph.Sink) {
			o.Actions = append(o.Actions, map[string]props.Set{strings.ToLower(o.Graph.Nodes[name].NodeType): o.Graph.Nodes[name].Props})
		}
	}
	return !slices.ContainsFunc(o.Actions, func(action map[string]props.Set) bool {
		set := action[fileType]
		return len(action) > 1 || !strings.EqualFold(set.Text("fileType"), "csv") || set.Text("dataTemplate") != ""
	})
}

// toRun has all rules start.
func toRun(set ruleset.Set) ruleset.Set {
	for _, key := range set.Keys(ruleset.Rule) {
		if written, o, sound := outlineOf(set[key]); sound {
			changed := props.Set{"triggered": props.JSON(true)}
			if o.writesOnlyCSV() {
				changed["options"] = props.JSON(o.Options.Over(props.Set{"sendNilField": props.JSON(true)}))
			}
			set[key] = string(props.JSON(changed.Over(written)))
		}
	}
	return set
}

// divide makes a rule of each independent branch of a graph, so that each has a core of its own.
func divide(whole ruleset.Set) (set ruleset.Set, parts []part) {
	set, rules := maps.Clone(whole), whole.Keys(ruleset.Rule)
	// A file that is moved away cannot be read twice.
	mayReread := runtime.GOMAXPROCS(0) > 1 && !slices.ContainsFunc(whole.Sorted(), func(key ruleset.Key) bool {
		return strings.Contains(strings.ToLower(whole[key]), "actionafterread")
	})
	for _, key := range rules {
		written, o, _ := outlineOf(set[key])
		p := part{id: key.Name, isGraph: o.Graph != nil}
		if len(rules) > 1 {
			p.prefix = key.Name + "/"
		}
		if o.Graph == nil {
			parts = append(parts, p)
			continue
		}
		delete(set, key)
		for _, g := range branches(o.Graph, mayReread) {
			for number := 2; set[ruleset.Key{Kind: ruleset.Rule, Name: p.id}] != ""; number++ {
				p.id = fmt.Sprint(key.Name, "_", number)
			}
			parts = append(parts, p)
			set[ruleset.Key{Kind: ruleset.Rule, Name: p.id}] = string(props.JSON(props.Set{"id": props.JSON(p.id), "graph": props.JSON(g)}.Over(written)))
		}
	}
	return set, parts
}

// branches returns the parts of a graph that can run apart.
func branches(g *graph.Graph, mayReread bool) (all []*graph.Graph) {
	for _, part := range g.Parts() {
		var split []*graph.Graph
		for _, source := range part.Names(graph.Source) {
			if split == nil && mayReread {
				split = splitAt(part, source)
			}
		}
		if split == nil {
			all = append(all, part)
		}
		for _, branch := range split {
			all = append(all, branches(branch, mayReread)...)
		}
	}
	return all
}

// splitAt gives each branch from a file that sorts or groups a reading of its own, or returns nil if there are not two.
// Any other branch costs too little beside the reading. A database is left alone, since it could give other rows the second time.
func splitAt(g *graph.Graph, source string) (split []*graph.Graph) {
	node := g.Nodes[source]
	if _, errorTo := node.Own(); errorTo != "" || !node.Is(graph.Source, fileType) {
		return nil
	}
	rest := &graph.Graph{Nodes: maps.Clone(g.Nodes), Topo: g.Topo}
	delete(rest.Nodes, source)
	pieces := rest.Parts()
	if split = slices.DeleteFunc(slices.Clone(pieces), func(piece *graph.Graph) bool { return !blocks(piece) }); len(split) < 2 {
		return nil
	}
	for _, light := range slices.DeleteFunc(pieces, blocks) {
		maps.Copy(split[0].Nodes, light.Nodes)
		maps.Copy(split[0].Topo.Edges, light.Topo.Edges)
	}
	for _, branch := range split {
		targets := slices.DeleteFunc(g.Targets(source), func(target string) bool { return branch.Nodes[target] == nil })
		branch.Nodes[source], branch.Topo.Edges[source] = node, graph.Ways{targets}
	}
	return split
}

func blocks(g *graph.Graph) bool {
	return slices.ContainsFunc(planner.OperatorKinds(), func(kind *planner.OperatorKind) bool {
		return kind.Blocking && slices.ContainsFunc(g.Names(""), func(name string) bool { return g.Nodes[name].Is(graph.Operator, kind.Name) })
	})
}
