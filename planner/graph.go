package planner

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"runnel/operators"
	"runnel/planner/graph"
	"runnel/sql/expr"
)

// Node is a node of a graph, as the status and explain show it.
type Node struct {
	Name string
	*graph.Node
	// Next has the nodes that it gives rows to.
	Next []string
	// Blocking says that it must see a whole window, or all of the input, before it sends a row.
	Blocking bool
	// Input is set for a source, and Outlet for a sink.
	Input  *Input
	Outlet *operators.Outlet
	// Switch is set if it chooses among its outputs.
	Switch *operators.Switch
	// Parts are its operators, of which the first counts what comes in. Tap is where to see, and count, what goes out.
	Parts []*operators.Step
	Tap   Step
	// Rescues pass its failed rows to errorTo.
	Rescues []*operators.Rescue
}

// graphPlanner plans the nodes in order, and then connects them from the last.
type graphPlanner struct {
	*graph.Graph
	options Options
	setting *Setting
	chain   *operators.Chain
	faults  graph.Faults

	plan     *Plan
	builders map[string]*nodeBuilder
	// links has the edges into each node that have been planned, and fanIn counts all of them.
	links map[string][]*link
	fanIn map[string]int
	sides []*side
	// finite says that all sources end.
	finite bool
	// stored says that it is only checked, and can have an input.
	stored bool
}

// link is an edge. Its rows go to entry, once their node has been connected.
type link struct {
	from place
	// table is set instead of from, for a table.
	table *side
	entry operators.Operator
}

// NewGraph plans a graph. Its error is graph.Faults, and then the plan, unless it is nil, tells only of the sources and sinks.
func NewGraph(written *graph.Graph, options Options, setting *Setting) (*Plan, error) {
	return planGraph(written, options, setting, false)
}

// CheckFlow checks a stored flow, as far as that can be done without knowing what runs it.
func CheckFlow(flow *graph.Flow, setting *Setting) error {
	sample, unsure := flow.Sample()
	_, err := planGraph(sample, DefaultOptions, setting, true)
	faults, found := errors.AsType[graph.Faults](err)
	if !found {
		faults = graph.Faults{}
	}
	maps.DeleteFunc(faults, func(name string, _ error) bool {
		outer, _, _ := strings.Cut(name, "/")
		return slices.Contains(unsure, name) || slices.Contains(unsure, outer)
	})
	flow.CheckAsSubflow(faults)
	return faults.Err()
}

func planGraph(written *graph.Graph, options Options, setting *Setting, stored bool) (*Plan, error) {
	faults, rule := graph.Faults{}, setting.Rule
	expanded := graph.Expand(written, setting, setting.Operators, faults)
	if expanded == nil {
		return nil, faults
	}
	g := &graphPlanner{
		Graph: expanded.Graph, options: options, setting: setting, chain: operators.NewChain(&rule, setting.StateLimit), faults: faults,
		builders: map[string]*nodeBuilder{}, links: map[string][]*link{}, fanIn: map[string]int{}, finite: true, stored: stored,
	}
	g.chain.SendErrors, g.plan = options.SendError, &Plan{Chain: g.chain, Flows: expanded.Used}
	order := g.Check(faults)
	for _, name := range order {
		for _, target := range g.Targets(name) {
			g.fanIn[target]++
		}
	}
	// Whether an operator can wait for the end depends on all sources.
	slices.SortStableFunc(order, func(a, b string) int { return g.turn(a) - g.turn(b) })
	for _, name := range order {
		g.planNode(name)
	}
	if len(faults) == 0 && !stored && !slices.ContainsFunc(g.plan.Inputs, func(in *Input) bool { return in.Tables == nil }) {
		faults.Addf("", "a flow needs a source that is no table")
	}
	if len(faults) > 0 || stored {
		return g.plan, faults.Err()
	}
	for _, name := range slices.Backward(order) {
		g.builders[name].connect()
	}
	return g.plan, nil
}

func (g *graphPlanner) turn(name string) int {
	if g.Nodes[name].Type == graph.Source {
		return 0
	}
	return 1
}

func (g *graphPlanner) newBuilder(name string) *builder {
	b := &builder{pipeline: newPipeline(g.chain), options: g.options, setting: g.setting, node: name}
	b.Compiler = &expr.Compiler{Scope: b}
	b.options.SendMetaToSink = false // that is for the sinks
	b.use(noStatement)
	return b
}

func (g *graphPlanner) planNode(name string) {
	n := &nodeBuilder{builder: g.newBuilder(name), g: g, in: g.links[name], outputs: 1, Node: &Node{Name: name, Node: g.Nodes[name]}}
	n.Next = slices.Compact(slices.Sorted(slices.Values(g.Targets(name))))
	g.builders[name], g.plan.Nodes = n, append(g.plan.Nodes, n.Node)
	var table *side
	switch n.Type {
	case graph.Source:
		table = n.planSource()
	case graph.Sink:
		n.planSink()
		return
	default:
		n.planOperator()
	}
	if g.faults[name] != nil {
		n.at = unknownRows()
	}
	ways := g.Topo.Edges[name]
	if len(ways) > n.outputs && g.faults[name] == nil {
		n.fault("", fmt.Errorf("it has edges for %d outputs, and only %d of those", len(ways), n.outputs))
	}
	out := n.at
	if len(g.Targets(name)) > 1 {
		out.window, out.lateRows = nil, nil
	}
	for _, way := range ways {
		var links []*link
		for _, target := range way {
			links = append(links, g.addLink(target, &link{from: out, table: table}))
		}
		n.ways = append(n.ways, links)
	}
	if n.ErrorTo != "" && len(n.rescued) == 0 {
		n.came = n.at.rows
		n.mayFail(new(n.chain.Step(""))) // so that its target is checked all the same
	}
}

func (g *graphPlanner) addLink(target string, l *link) *link {
	l.from.position = 0
	g.links[target] = append(g.links[target], l)
	return l
}

// unknownRows stands for those of a node with a fault.
func unknownRows() place {
	home := new(stage)
	return place{stage: home, edge: edge{faulty: true, rows: &amendedRows{home: home, object: expr.Constant(null), found: found{}}}}
}
