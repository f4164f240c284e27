package planner

import (
	"fmt"
	"slices"

	"runnel/internal/suggest"
	"runnel/operators"
	"runnel/sql/expr"
	"runnel/sql/value"
)

// nodeBuilder plans one node.
type nodeBuilder struct {
	*builder
	*Node
	g  *graphPlanner
	in []*link
	// came are the rows as they come to it, which is how errorTo gets them. A join's are the joined ones.
	came rows
	// ways has the links out of each output, and outputs how many of those it has.
	ways    [][]*link
	outputs int
	// route, if it is set, takes the operator for each output. Otherwise the first follows the node's last.
	route func(ways []operators.Operator)
	// enter leads the links to its first operator.
	enter func(first operators.Operator)
	// finishing runs once all nodes have been planned.
	finishing []func()
	rescued   []*link
}

// fault notes what is wrong with the node, or with one of its properties.
func (n *nodeBuilder) fault(property string, err error) {
	if err != nil && property != "" {
		err = fmt.Errorf("%s: %w", property, err)
	}
	n.g.faults.Add(n.Name, err)
}

func (n *nodeBuilder) planOperator() {
	n.meet(slices.DeleteFunc(slices.Clone(n.in), func(l *link) bool { return l.table != nil }))
	n.came = n.at.rows
	kind := operatorKind(n.NodeType)
	if kind == nil {
		var names []string
		for _, known := range OperatorKinds() {
			names = append(names, known.Name)
		}
		n.fault("", fmt.Errorf("unknown operator %q%s", n.NodeType, suggest.Hint(n.NodeType, names)))
		return
	}
	if kind.Name != "join" {
		n.refuseTables()
	}
	n.Blocking = kind.Blocking
	if timed := n.g.wantsOrder(n.Name); timed != "" && (n.at.frame == nil || kind.timeOf != nil) {
		n.sortByTime(timed)
	}
	kind.plan(n)
}

func (n *nodeBuilder) refuseTables() {
	for _, l := range n.in {
		if l.table != nil {
			n.fault("", fmt.Errorf("%s is a table, which only a join takes", l.table.Alias))
		}
	}
}

// meet begins the node at the union of some links.
func (n *nodeBuilder) meet(links []*link) {
	defer func() { n.sides = n.at.sides }()
	switch len(links) {
	case 0:
		n.at, n.enter = unknownRows(), func(operators.Operator) {}
		return
	case 1:
		n.at, n.enter = links[0].from, func(first operators.Operator) { links[0].entry = first }
		return
	}
	home, first := new(stage), links[0].from
	shared := &sharedRows{home: home, found: found{}}
	n.at = place{stage: home, edge: edge{rows: shared, frame: first.frame, sorter: first.sorter}}
	alike := true
	for _, l := range links {
		shared.ways = append(shared.ways, wayFrom(l.from, new(operators.Carry)))
		if alike = alike && l.from.frame == first.frame; l.from.sorter != first.sorter {
			n.at.sorter = nil
		}
		n.at.delayed, n.at.faulty = n.at.delayed || l.from.delayed, n.at.faulty || l.from.faulty
		n.at.sides = append(n.at.sides, slices.DeleteFunc(slices.Clone(l.from.sides), func(s *side) bool { return slices.Contains(n.at.sides, s) })...)
	}
	if !alike {
		n.at.frame = new(frame)
	}
	n.enter = func(next operators.Operator) {
		if alike && first.frame != nil {
			next = &operators.Confluence{Step: n.stepTo(next), Edges: len(links)}
		}
		for i, l := range links {
			if l.entry = (&operators.Inflow{Step: n.stepTo(next), Carry: shared.ways[i].carry}); !alike && l.from.frame == nil {
				l.entry = &operators.EachRow{Step: n.stepTo(l.entry)}
			}
		}
	}
}

func (b *builder) stepTo(next operators.Operator) operators.Step {
	step := b.chain.Step("")
	step.Next = next
	return step
}

// addPart adds an operator, whose failed rows are those at the present place.
func (n *nodeBuilder) addPart(operator operators.Operator, step *operators.Step) {
	n.mayFail(step)
	n.add(operator, step, "", "")
}

// addAsInSQL has the planner of a clause add its operators, whose failed rows go to errorTo too.
func (n *nodeBuilder) addAsInSQL(plan func()) {
	before, first := n.at, len(n.nodes)
	plan()
	for _, added := range n.nodes[first:] {
		n.within(before, func() { n.mayFail(added.Step.Step) })
		before.stage = added.stage
	}
}

// mayFail gives the rows that fail at a step to errorTo.
func (n *nodeBuilder) mayFail(step *operators.Step) {
	if n.ErrorTo == "" {
		return
	}
	rescue, from := &operators.Rescue{Step: n.chain.Step("")}, n.at
	from.rows = &amendedRows{under: n.came, closed: n.came == nil, home: from.stage, node: n.Name + " error", found: found{}, columns: []expr.Part{
		{Name: "error", Eval: func(*expr.Env) value.Value { return rescue.Error }},
	}}
	from.frame, from.grouped, from.window, from.untouched, from.sorter, from.lateRows = nil, false, nil, nil, nil, nil
	step.Rescue, n.Rescues = rescue, append(n.Rescues, rescue)
	n.rescued = append(n.rescued, n.g.addLink(n.ErrorTo, &link{from: from}))
}

func fork(links []*link) operators.Operator {
	if len(links) == 1 {
		return links[0].entry
	}
	var entries operators.Fork
	for _, l := range links {
		entries = append(entries, l.entry)
	}
	return entries
}

func (n *nodeBuilder) connect() {
	for _, finish := range n.finishing {
		finish()
	}
	for i, rescue := range n.Rescues {
		rescue.Next = n.rescued[i].entry
	}
	var next operators.Operator = operators.Fork{}
	if n.route != nil {
		ways := make([]operators.Operator, n.outputs)
		for i, way := range n.ways {
			if len(way) > 0 {
				ways[i] = fork(way)
			}
		}
		n.route(ways)
	} else if len(n.ways) > 0 {
		next = fork(n.ways[0])
	}
	first, _ := n.link(next)
	n.enter(first)
	for _, each := range n.nodes {
		if n.Parts = append(n.Parts, each.Step.Step); each.Next != nil {
			n.Tap = Step{Step: each.Step.Step, Outlet: each.Step.Step, shown: []expr.Part{{Spread: true, Eval: shownRow(n.at.rows, n.at.stage)}}}
		}
	}
}

// planSink gives each link a Project of its own, since their rows can differ in all but being rows.
func (n *nodeBuilder) planSink() {
	n.refuseTables()
	n.Outlet, n.enter = &operators.Outlet{Name: n.Name}, func(operators.Operator) {}
	for _, l := range n.in {
		if l.table != nil {
			continue
		}
		n.at, n.sides = l.from, l.from.sides
		var added []expr.Part
		if n.g.options.SendMetaToSink {
			added = append(added, expr.Part{Name: "__meta", Eval: n.edgePart(part{meta: true}).Eval})
		}
		for _, key := range n.partition() {
			added = append(added, expr.Part{Name: n.setting.Partition, Eval: key})
		}
		project := &operators.Project{Step: n.chain.Step("project"), Row: n.edgePart(part{}).Eval, Windowed: l.from.frame != nil, Outlet: n.Outlet}
		if added != nil {
			project.Row = expr.Amend(project.Row, nil, added)
		}
		l.entry, n.Parts = project, append(n.Parts, &project.Step)
		n.g.plan.Columns = append(n.g.plan.Columns, slices.DeleteFunc(slices.Clone(l.from.rows.names()), func(name string) bool { return slices.Contains(n.g.plan.Columns, name) })...)
	}
}
