package planner_test

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/stretchr/testify/require"

	"runnel/internal/props"
	"runnel/internal/trial"
	"runnel/planner"
	"runnel/planner/graph"
	"runnel/sql"
	"runnel/sql/value"
)

// drawing is a graph, a line for each node.
type drawing struct {
	nodes  []string
	flows  trial.Flows
	finite bool
}

func (d *drawing) Flow(name string) *graph.Flow { return d.flows.Flow(name) }
func (d *drawing) FlowNames() []string          { return d.flows.FlowNames() }
func (d *drawing) Ends(*sql.Stream) bool        { return d.finite }
func (d *drawing) draw(lines ...string)         { d.nodes = append(d.nodes, lines...) }

// graph returns nil if nothing is drawn.
func (r *rule) graph() *graph.Graph {
	if r.nodes == nil {
		return nil
	}
	g := &graph.Graph{Nodes: map[string]*graph.Node{}, Topo: graph.Topo{Edges: map[string]graph.Ways{}}}
	lines := r.nodes
	if first, _, _ := strings.Cut(lines[0], " "); !strings.Contains(lines[0], " source ") {
		lines = append([]string{"demo source -> " + first}, lines...)
	}
	for _, line := range lines {
		head, ways, _ := strings.Cut(line, " ->")
		parts := append(strings.SplitN(head, " ", 3), "")
		node := &graph.Node{Type: graph.Operator, NodeType: parts[1]}
		require.NoError(r.t, json.Unmarshal([]byte(cmp.Or(parts[2], "{}")), &node.Props), line)
		if g.Nodes[parts[0]] = node; node.NodeType == graph.Source {
			if node.Type, node.NodeType = graph.Source, ""; node.Props["sourceName"] == nil {
				node.Props["sourceName"] = props.JSON(parts[0])
			}
		}
		for way := range strings.SplitSeq(ways, "|") {
			g.Topo.Edges[parts[0]] = append(g.Topo.Edges[parts[0]], strings.Fields(way))
		}
		for _, target := range append(strings.Fields(ways), node.Props.Text("errorTo")) {
			if strings.HasPrefix(target, "out") {
				g.Nodes[target] = &graph.Node{Type: graph.Sink, NodeType: "nop"}
			}
		}
	}
	return g
}

func (r *rule) labelSinks(plan *planner.Plan) {
	for _, node := range plan.Nodes {
		if node.Outlet != nil && node.Name != "out" {
			node.Outlet.Emit = func(rows []value.Value) {
				r.got = append(r.got, "> "+node.Name+" "+string(value.NewArray(rows).AppendJSON(nil)))
			}
		}
	}
}
