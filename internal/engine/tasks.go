package engine

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"runnel/internal/assets"
	"runnel/internal/props"
	"runnel/internal/suggest"
	"runnel/planner"
	"runnel/planner/graph"
	"runnel/sql"
	"runnel/sql/value"
)

// A task runs as a rule that is made from its flow. Its results have the name of their asset in assetColumn.
const assetColumn = "$asset"

// refuseTask keeps users from changing such a rule.
func refuseTask(id string) error {
	if model := assets.ModelOf(id); model != "" {
		return fmt.Errorf("%s is a task; change the model %s instead", id, model)
	}
	return nil
}

// taskCatalog has just the stream of a model.
type taskCatalog struct{ stream *sql.Stream }

func (c taskCatalog) Stream(name string) *sql.Stream {
	if name == c.stream.Name {
		return c.stream
	}
	return nil
}

func (taskCatalog) StreamNames() []string { return nil }

func (d *draft) taskSetting(model, id string, started time.Time) *planner.Setting {
	setting := d.setting(id, started)
	setting.Catalog, setting.Partition, setting.PartitionMeta = taskCatalog{modelStream(model)}, assetColumn, assets.InstanceMeta
	return setting
}

func isAssetNode(node *graph.Node) bool { return node.Is(node.Type, assets.Connector) }

// portsOf returns what the sources and sinks of a flow for tasks declare, by node, and nil for any other flow.
func portsOf(g *graph.Graph) (map[string]assets.Port, error) {
	if !slices.ContainsFunc(g.Connectors(), func(name string) bool { return isAssetNode(g.Nodes[name]) }) {
		return nil, nil
	}
	ports, faults := map[string]assets.Port{}, graph.Faults{}
	for _, name := range g.Connectors() {
		var port assets.Port
		if own, _ := g.Nodes[name].Own(); !isAssetNode(g.Nodes[name]) {
			faults.Addf(name, "a flow with an asset input or output has no other kind of input or output")
		} else if err := props.Decode(own, &port); err != nil {
			faults.Add(name, err)
		} else {
			faults.Add(name, assets.CheckName("param", port.Param))
		}
		ports[name] = port
	}
	return ports, faults.Err()
}

// boundGraph returns a flow's graph as a model runs it, given the property of each port's node. An input
// becomes three nodes: all of the model's updates, those that have the property, and its value as the param.
func boundGraph(flow *graph.Graph, model string, ports map[string]assets.Port, properties map[string]string) (*graph.Graph, error) {
	g := &graph.Graph{Nodes: maps.Clone(flow.Nodes), Topo: graph.Topo{Sources: flow.Topo.Sources, Edges: map[string]graph.Ways{}}}
	maps.Copy(g.Topo.Edges, flow.Topo.Edges)
	for name, port := range ports {
		node := *flow.Nodes[name]
		if g.Nodes[name] = &node; node.Type == graph.Sink {
			_, node.ErrorTo = node.Own()
			node.Props = props.Set{"assetField": props.JSON(assetColumn), "properties": props.JSON(map[string]string{properties[name]: port.Param})}
			continue
		}
		filter, pick, column := name+"/updated", name+"/value", "`"+properties[name]+"`"
		if g.Nodes[filter] != nil || g.Nodes[pick] != nil {
			return nil, graph.Faults{name: fmt.Errorf("it needs the names %s and %s for itself", filter, pick)}
		}
		_, node.ErrorTo = node.Own()
		node.Props = props.Set{"sourceName": props.JSON(modelMark + model)}
		g.Nodes[filter] = &graph.Node{Type: graph.Operator, NodeType: "filter", Props: props.Set{"expr": props.JSON("isnull(" + column + ") = false")}}
		g.Nodes[pick] = &graph.Node{Type: graph.Operator, NodeType: "pick", Props: props.Set{"fields": props.JSON([]string{column + " AS `" + port.Param + "`"})}}
		g.Topo.Edges[name], g.Topo.Edges[filter], g.Topo.Edges[pick] = graph.Ways{{filter}}, graph.Ways{{pick}}, flow.Topo.Edges[name]
	}
	return g, nil
}

// checkFlow checks a stored flow alone. One for tasks is planned as a model would run it.
func (d *draft) checkFlow(f *graph.Flow) error {
	ports, err := portsOf(f.Graph)
	if err != nil {
		return err
	} else if ports == nil {
		return planner.CheckFlow(f, d.setting("", time.Time{}))
	}
	const anyModel = "any"
	properties, bound := map[string]string{}, *f
	for name, port := range ports {
		properties[name] = port.Param
	}
	if bound.Graph, err = boundGraph(f.Graph, anyModel, ports, properties); err != nil {
		return err
	}
	err = planner.CheckFlow(&bound, d.taskSetting(anyModel, "", time.Time{}))
	faults, _ := errors.AsType[graph.Faults](err)
	for name, fault := range maps.Clone(faults) {
		if input, added := strings.CutSuffix(name, "/value"); added && f.Graph.Nodes[name] == nil && f.Graph.Nodes[input] != nil && isAssetNode(f.Graph.Nodes[input]) {
			delete(faults, name)
			faults.Add(input, fault)
		}
	}
	return err
}

// bindPorts returns the property of each port's node.
func bindPorts(m *assets.Model, task assets.Task, g *graph.Graph, ports map[string]assets.Port) (properties map[string]string, err error) {
	properties = map[string]string{}
	bind := func(nodeKind, list string, bound map[string]string) {
		var params []string
		for _, name := range g.Names(nodeKind) {
			property, failure := m.Bind(ports[name], list, bound)
			properties[name], params, err = property, append(params, ports[name].Param), errors.Join(err, failure)
		}
		for _, param := range slices.Sorted(maps.Keys(bound)) {
			if !slices.Contains(params, param) {
				err = errors.Join(err, fmt.Errorf("%s: flow %s has none with the param %q%s", list, task.Flow, value.Excerpt(param, longestName), suggest.Hint(param, params)))
			}
		}
	}
	bind(graph.Source, "inputs", task.Inputs)
	bind(graph.Sink, "outputs", task.Outputs)
	return properties, err
}

func (d *draft) taskDefinition(m *assets.Model, name string) (*definition, error) {
	task := m.Tasks[name]
	flow := d.Flow(task.Flow)
	if flow == nil {
		return nil, fmt.Errorf("there is no flow %q%s", value.Excerpt(task.Flow, longestName), suggest.Hint(task.Flow, d.FlowNames()))
	}
	ports, err := portsOf(flow.Graph)
	if err != nil || ports == nil {
		return nil, cmp.Or(err, fmt.Errorf("flow %s has no asset input or output", task.Flow))
	}
	properties, err := bindPorts(m, task, flow.Graph, ports)
	if err != nil {
		return nil, err
	}
	g, err := flow.With(task.Params)
	if err != nil {
		return nil, fmt.Errorf("params: %w", err)
	} else if g, err = boundGraph(g, m.Name, ports, properties); err != nil {
		return nil, err
	}
	written := props.Set{"graph": props.JSON(g)}
	if task.Options != nil {
		written["options"] = props.JSON(task.Options)
	}
	return parseDefinitionOf(assets.TaskID(m.Name, name), props.JSON(written))
}

// putTask adds a task's rule to the draft, unless that has a fault or would be as it is.
func (d *draft) putTask(m *assets.Model, name string) error {
	id := assets.TaskID(m.Name, name)
	delete(d.rules.changes, id)
	def, err := d.taskDefinition(m, name)
	if err != nil {
		return err
	}
	r, err := d.newRule(def)
	if err != nil {
		return err
	} else if old := d.rules.get(id); old != nil && old.failure == nil && bytes.Equal(old.Definition, r.Definition) {
		return nil
	}
	if _, err = d.newRunner(id, r); err == nil {
		d.rules.changes[id] = r
	}
	return err
}

// checkTaskInputs refuses a source in a sub-flow, whose rows would be of no asset.
func checkTaskInputs(plan *planner.Plan, faults graph.Faults) {
	for _, node := range plan.Nodes {
		if node.Input != nil && modelIn(node.Input.Stream.Name) == "" {
			faults.Addf(node.Name, "a task has only asset inputs")
		}
	}
}
