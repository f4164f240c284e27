package planner

import (
	"errors"
	"slices"
	"strings"
	"time"

	"runnel/operators"
	"runnel/planner/graph"
	"runnel/sql/expr"
	"runnel/sql/value"
)

// The kinds of time.
const eventTime, processingTime = "EventTime", "ProcessingTime"

// byEventTime reports whether a kind of time, which may be unset, is that of events.
func (g *graphPlanner) byEventTime(kind string) bool {
	return strings.EqualFold(kind, eventTime) || kind == "" && g.options.IsEventTime
}

// wantsOrder returns the node, if any, for whose sake rows should be in the order of their timestamps when they reach one.
// The sorter goes as far up as it can without delaying another branch, so that its watermark sees the rows that a filter drops.
// It does not leave a node with errorTo, which is owed the late rows as they come to it.
func (g *graphPlanner) wantsOrder(name string) string {
	for range len(g.Nodes) {
		node, targets := g.Nodes[name], g.Targets(name)
		kind := operatorKind(node.NodeType)
		if node.Type != graph.Operator || kind == nil {
			return ""
		}
		if kind.timeOf != nil {
			if kind, timed := kind.timeOf(node.Props); timed && g.byEventTime(kind) {
				return name
			} else if timed {
				return ""
			}
		}
		if kind.Blocking || kind.Name == "join" || len(targets) != 1 || node.ErrorTo != "" || g.fanIn[targets[0]] != 1 || g.Nodes[targets[0]].ErrorTo != "" {
			return ""
		}
		name = targets[0]
	}
	return ""
}

// stamp gives the rows the time of their timestamps, for the sake of a node.
func (n *nodeBuilder) stamp(timed string) {
	for _, s := range n.at.sides {
		if err := s.input.checkTimestamp(); err != nil && s.table == nil {
			n.g.faults.Addf(timed, "event time %w", err)
		}
	}
	stamp := &operators.Stamp{Step: n.chain.Step(""), Timestamp: n.edgePart(part{time: true}).Eval, Read: func(v value.Value) (time.Time, error) {
		switch v.Kind() {
		case value.Int:
			return time.UnixMilli(v.Int()), nil
		case value.Text:
			return time.Time{}, errors.New(strings.Clone(v.Text()))
		}
		return time.Time{}, errors.New("it comes from no message")
	}}
	n.addPart(stamp, &stamp.Step)
	n.at.delayed = true
}

// sortByTime has the rows come in the order of their timestamps, unless they do.
func (n *nodeBuilder) sortByTime(timed string) {
	if n.at.sorter != nil {
		return
	}
	n.stamp(timed)
	ranks, streams := slices.Repeat([]int{0}, len(n.g.sides)), 0
	for _, s := range n.at.sides {
		if s.table == nil && !n.at.joined {
			ranks[s.index], streams = streams, streams+1
		}
	}
	sorter := operators.NewSorter(n.chain.Step("watermark"), nil, max(streams, 1), time.Duration(n.options.LateTolerance).Milliseconds())
	n.mayFail(&sorter.Step)
	section := n.keepsState("watermark", sorter.Persist)
	sorter.Carry, sorter.Ranks, section.Timed = n.newStage(section), ranks, true
	n.add(sorter, &sorter.Step, "", "")
	n.chain.Sorters = append(n.chain.Sorters, sorter)
	n.at.sorter, n.at.frame, n.at.grouped, n.at.window, n.at.untouched, n.at.lateRows = sorter, nil, false, nil, nil, sorter
}

// timeOf returns the time of a row for an operator, or nil if that is the row's own.
func (n *nodeBuilder) timeOf(byEvents bool) func(*expr.Env) int64 {
	chain := n.chain
	switch {
	case byEvents && n.at.frame == nil && n.at.lateRows != nil || !n.at.delayed:
		return nil
	case byEvents:
		return chain.WindowTime
	case n.at.frame != nil && n.at.sorter == nil:
		return func(env *expr.Env) int64 { return min(chain.WindowTime(env), chain.Arrival(env)) }
	}
	return chain.Arrival
}
