package engine

import (
	"fmt"
	"slices"
	"strconv"

	"runnel/internal/health"
	"runnel/operators"
	"runnel/planner"
	"runnel/planner/graph"
)

// survey collects a runner's metrics and its present troubles.
type survey struct {
	*runner
	Metrics
	messages []int64
	troubles []string
}

// detail is how much of the metrics is wanted.
type detail bool

const totalsOnly, withNodes detail = false, true

// metrics also returns the runner's present troubles. The caller holds the engine's mu and the worker's.
func (r *runner) metrics(wanted detail) (Metrics, []string) {
	r.settle()
	current := r.current()
	s := &survey{runner: r, messages: current.messages}
	s.LastBatch, s.Latency, s.Latencies, s.Lag = current.arrived, current.latency, r.worker.latencies, -current.taken
	for _, in := range r.worker.inlets {
		s.Lag += in.journal.Count()
	}
	for reason, dropped := range r.drops {
		if dropped != nil {
			s.Drops[reason] = dropped.failures()
		}
	}
	if r.blocked != nil {
		s.complain("held up by " + r.blocked.Error())
	}
	s.Drops[dropAbandoned], s.Halt, s.Stuck = r.abandoned, r.halt, r.isStuck()
	s.complain(r.stateNote, r.worker.engine.options.Store.Damage)
	if limited := s.Drops[dropStateLimit]; limited.Count > 0 {
		s.complain(fmt.Sprintf("%s, and has lost %d rows or windows", limited.Example, limited.Count))
	}
	s.StateBytes = r.plan.Chain.Held()
	for _, input := range r.plan.Inputs {
		messages, _ := s.checkInput(input)
		s.In += messages
	}
	switch {
	case wanted == totalsOnly:
		for _, a := range r.actions {
			s.checkAction(a)
		}
	case r.plan.Nodes == nil:
		s.addChain()
	default:
		s.addGraph()
	}
	return s.Metrics, s.troubles
}

func (s *survey) complain(troubles ...string) {
	for _, text := range troubles {
		if text != "" && !slices.Contains(s.troubles, text) {
			s.troubles = append(s.troubles, text)
		}
	}
}

// add returns the new node's index, after linking the nodes before it to it.
func (s *survey) add(node Node, before ...int) int {
	for _, i := range before {
		s.Nodes[i].Next = append(s.Nodes[i].Next, node.ID())
	}
	s.Nodes = append(s.Nodes, node)
	return len(s.Nodes) - 1
}

func (s *survey) addChain() {
	operator := func(step planner.Step) Node {
		name := strconv.Itoa(len(s.Nodes)+1) + "_" + step.Kind
		return Node{Kind: "op", Name: name, In: step.In, Out: step.Out, State: step.Held, Failures: s.faults[step.Step].failures(), step: &step}
	}
	var ends []int
	s.Nodes = make([]Node, 0, 2*len(s.plan.Inputs)+len(s.plan.Steps)+3*len(s.actions))
	for _, input := range s.plan.Inputs {
		source := s.add(s.source(input))
		decoded := operator(*s.Nodes[source].step)
		for _, table := range input.Tables {
			decoded.State += table.Held
		}
		ends = append(ends, s.add(decoded, source))
	}
	for _, step := range s.plan.Steps {
		ends = []int{s.add(operator(step), ends...)}
	}
	for _, a := range s.actions {
		sink := s.sink(a)
		transform := s.add(Node{Kind: "op", Name: a.name + "_0_transform", In: a.results, Out: a.items, Failures: a.unshaped.failures()}, ends...)
		s.add(sink, s.add(Node{Kind: "op", Name: a.name + "_1_encode", In: a.items, Out: sink.In, Failures: a.unwritten.failures()}, transform))
	}
}

func (s *survey) addGraph() {
	feeders := map[string][]int{}
	for _, planned := range s.plan.Nodes {
		node := Node{Kind: "op"}
		switch {
		case planned.Input != nil:
			node = s.source(planned.Input)
			node.Failures = s.faults[&planned.Input.Step].failures()
		case planned.Outlet != nil:
			a := s.actionNamed(planned.Name)
			node = s.sink(a)
			node.action = a
			node.Merge(a.unshaped.failures())
			node.Merge(a.unwritten.failures())
		default:
			node.In = planned.Parts[0].In
		}
		s.addParts(&node, planned)
		index := s.add(node, feeders[planned.Name]...)
		for _, next := range planned.Next {
			feeders[next] = append(feeders[next], index)
		}
	}
	for i, planned := range s.plan.Nodes {
		if node := &s.Nodes[i]; planned.Runs != nil {
			node.Out, node.Outputs = 0, make([]int64, len(planned.Runs.Outputs))
			for _, inner := range s.Nodes[i+1:] {
				if output := slices.Index(planned.Runs.Outputs, inner.Name); output >= 0 {
					node.Out, node.Outputs[output] = node.Out+inner.In, inner.In
				}
			}
		}
	}
}

func (s *survey) addParts(node *Node, planned *planner.Node) {
	if node.Name = planned.Name; planned.Outlet == nil {
		node.step, node.Out = &planned.Tap, planned.Parts[len(planned.Parts)-1].Out
	}
	for _, part := range planned.Parts {
		node.State, node.Buffered = node.State+part.Held, node.Buffered+part.Waiting
		node.Merge(s.faults[part].failures())
	}
	for _, rescue := range planned.Rescues {
		node.Merge(rescued(rescue))
	}
	if planned.Switch != nil {
		node.Outputs = slices.Clone(planned.Switch.Met)
	} else if planned.Is(graph.Operator, "filter") {
		node.Outputs = []int64{node.Out, max(0, node.In-node.Out-node.Count-node.Buffered)}
	}
}

func rescued(rescue *operators.Rescue) health.Failures {
	if rescue.Last == nil {
		return health.Failures{}
	}
	return health.Failures{Count: rescue.In, Example: rescue.Last.Error(), Time: rescue.At}
}

// checkInput notes its troubles.
func (s *survey) checkInput(input *planner.Input) (messages int64, link health.Link) {
	messages = input.In
	if i := slices.Index(s.inputs, input); i >= 0 {
		in := s.worker.inlets[i]
		link, messages = in.source.Status(), s.messages[i]
		s.complain(in.feed.note)
		s.complain(in.troubles(s.worker)...)
	} else {
		link = s.feeder.Link(input)
		s.complain(s.tableFeeds[input.Stream.Name].note)
	}
	if link.State == health.Disconnected {
		s.complain(input.Stream.Noun() + " " + input.Stream.Label() + ": " + link.Problem)
	}
	return messages, link
}

func (s *survey) source(input *planner.Input) Node {
	messages, link := s.checkInput(input)
	return Node{
		Kind: "source", Type: input.Stream.SourceType(), Name: input.Stream.Name, In: messages, Out: messages,
		Link: &link, Absent: input.Absent(), step: &planner.Step{Step: &input.Step, Outlet: &input.Step},
	}
}

func (s *survey) sink(a *action) Node {
	node, link := s.checkAction(a)
	node.Link = &link
	return node
}

// checkAction notes its troubles, and counts it in the rule's totals, and what it has lost among the drops.
func (s *survey) checkAction(a *action) (Node, health.Link) {
	status := a.status()
	if status.State == health.Disconnected && s.blocked == nil {
		s.complain("action " + a.name + ": " + status.Problem)
	}
	taken, failures := a.items-a.unwritten.failures().Count, status.Notices
	for reason, lost := range [...]health.Failures{dropRefused: status.Refused, dropOutboxFull: status.GivenUp, dropDamaged: status.Damaged} {
		if lost.Count > 0 {
			lost.Example = "action " + a.name + ": " + lost.Example
			s.Drops[reason].Merge(lost)
			failures.Merge(lost)
		}
	}
	if status.GivenUp.Count > 0 && status.Backlog > 0 {
		s.complain(s.Drops[dropOutboxFull].Example)
	}
	if status.Damaged.Count > 0 {
		s.complain(fmt.Sprintf("action %s: %s (messages lost: %d)", a.name, status.Damaged.Example, status.Damaged.Count))
	}
	delivered := max(0, taken-status.Backlog-failures.Count+status.Notices.Count)
	s.Out, s.Backlog = s.Out+delivered, s.Backlog+status.Backlog
	return Node{Kind: "sink", Type: a.typeName, Name: a.name, In: taken, Out: delivered, Buffered: status.Backlog, Failures: failures}, status.Link
}
