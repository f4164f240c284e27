package engine

import (
	"errors"
	"slices"
	"strings"
	"time"

	"runnel/internal/assets"
	"runnel/internal/suggest"
	"runnel/operators"
	"runnel/planner"
	"runnel/planner/graph"
	"runnel/sinks"
	"runnel/sql/funcs"
	"runnel/sql/value"
)

// newRunner plans a rule and checks its sources and actions. It changes nothing. For a graph, its error has all faults.
func (d *draft) newRunner(id string, stored *rule) (*runner, error) {
	def, err := parseDefinition(stored.Definition)
	if err != nil {
		return nil, err
	}
	r, setting := &runner{id: id, log: d.engine.options.Log}, d.setting(id, time.UnixMilli(stored.Started))
	model := assets.ModelOf(id)
	if model != "" {
		setting = d.taskSetting(model, id, setting.Started)
	}
	setting.Spill = func(node string) operators.Spill {
		r.spills = append(r.spills, d.engine.newSpill(id, node))
		return r.spills[len(r.spills)-1]
	}
	faults := graph.Faults{}
	if r.plan, err = planner.Build(def.SQL, def.Graph, def.options.Options, setting); r.plan == nil {
		return nil, err
	} else if err != nil {
		faults, _ = errors.AsType[graph.Faults](err)
	}
	if model != "" {
		checkTaskInputs(r.plan, faults)
	}
	if err := d.addInputs(r, faults); err != nil {
		return nil, err
	}
	for i, given := range def.actions() {
		a := &action{runner: r, name: given.name(), typeName: given.typeName, index: given.index, dir: d.engine.actionDir(id, stored, i)}
		if a.Action, a.connection, err = d.checkAction(given); err != nil && def.Graph == nil {
			return nil, given.fault(err)
		} else if err != nil {
			faults.Add(given.node, errorOf(ErrAction, "%w", err))
		}
		r.actions = append(r.actions, a)
	}
	if len(faults) > 0 {
		return nil, faults
	}
	for _, input := range r.inputs {
		if d.engine.options.Once {
			input.WatchColumns()
			input.Ungated = true // a halt names its row by the count
		}
	}
	r.connectOutputs()
	r.opensRows = !slices.ContainsFunc(r.actions, func(a *action) bool { return !a.Shaper.LooksInside() }) && r.plan.OpenRows()
	r.messages, r.feeder = make([]int64, len(r.inputs)), d.newFeeder(r.plan, r.plan.Inputs)
	return r, nil
}

func (d *draft) setting(id string, started time.Time) *planner.Setting {
	options := &d.engine.options
	return &planner.Setting{
		Catalog: d, Surroundings: d, StateLimit: options.StateSize, MetaNames: d.engine.metaNames, Limits: options.SQL, Operators: options.GraphOperators,
		Rule: funcs.Rule{ID: id, Started: started, Zone: options.Zone, Installation: options.Store.Installation, ValueLimit: options.ValueSize},
	}
}

// addInputs notes the faults of a graph's sources, and returns that of any other rule's.
func (d *draft) addInputs(r *runner, faults graph.Faults) error {
	r.canWait = true
	for _, input := range slices.SortedFunc(slices.Values(r.plan.Inputs), func(a, b *planner.Input) int { return strings.Compare(a.Stream.Name, b.Stream.Name) }) {
		switch f, err := d.feedOf(input.Stream); {
		case err != nil && r.plan.Nodes == nil:
			return err
		case err != nil:
			faults.Add(r.plan.Nodes[slices.IndexFunc(r.plan.Nodes, func(n *planner.Node) bool { return n.Input == input })].Name, err)
		case input.Stream.Streamed():
			r.inputs, r.inletNames = append(r.inputs, input), append(r.inletNames, f.inletName(r.id))
			r.canWait = r.canWait && (input.Tables != nil || f.kind.Rereadable)
		case r.tableFeeds == nil:
			r.tableFeeds = map[string]*feed{input.Stream.Name: f}
		default:
			r.tableFeeds[input.Stream.Name] = f
		}
	}
	return nil
}

func (r *runner) connectOutputs() {
	r.plan.Chain.Output = r
	for _, node := range r.plan.Nodes {
		if node.Outlet != nil {
			own := []*action{r.actionNamed(node.Name)}
			node.Outlet.Emit = func(rows []value.Value) { r.emit(own, rows) }
		}
	}
}

func (r *runner) actionNamed(name string) *action {
	return r.actions[slices.IndexFunc(r.actions, func(a *action) bool { return a.name == name })]
}

func (d *draft) checkAction(given actionDef) (checked *sinks.Action, connection string, err error) {
	kind, err := d.engine.sinkType(given.typeName)
	if err != nil {
		return nil, "", err
	}
	set, connection, err := d.withConnection(kind.Name, given.props)
	if err == nil {
		checked, err = kind.Check(set)
	}
	return checked, connection, err
}

func (e *Engine) sinkType(name string) (*sinks.Type, error) {
	var known []string
	for i, kind := range e.options.Sinks {
		if known = append(known, kind.Name); kind.Name == name {
			return &e.options.Sinks[i], nil
		}
	}
	return nil, errors.New("unknown type of action" + suggest.Hint(name, known))
}
