package engine

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"runnel/internal/journal"
	"runnel/operators"
	"runnel/planner"
	"runnel/sql/value"
)

// haltAt notes the first row that a rule loses under Options.Once. The rule then gives no more.
func (r *runner) haltAt(node string, step *operators.Step, err error) {
	if !r.worker.engine.options.Once || r.halt != nil {
		return
	}
	r.plan.Chain.Halted = true
	full := slices.IndexFunc(r.spills, func(s *spill) bool { return s.failure != nil })
	switch l := r.lane; {
	case full >= 0 && errors.Is(err, operators.ErrStateLimit):
		r.halt = fmt.Errorf("%s cannot keep its rows on disk: %w", r.spills[full].node, r.spills[full].failure)
	case l.decoding != nil:
		r.halt = fmt.Errorf("%s failed at %s: %w", node, r.rowInHand(step), err)
	case step != nil && step.In > 0:
		r.halt = fmt.Errorf("%s failed at its row %d: %w", node, step.In, err)
	default:
		r.halt = fmt.Errorf("%s failed: %w", node, err)
	}
}

// rowInHand names the row of an input that is on its way through the rule.
func (r *runner) rowInHand(failed *operators.Step) string {
	const longestRow = 300
	l := r.lane
	input := r.inputs[l.decodingInput]
	number := input.Out
	if input.Rescue != nil {
		number += input.Rescue.In
	}
	if failed == &input.Step {
		number++
	}
	row := fmt.Sprintf("row %d of %s", number, input.Stream.Label())
	passed := r.messages[l.decodingInput] + l.messages[l.decodingInput] - int64(l.decoding.Count)
	for m := l.decoding.Messages(); m.Next(); {
		// Any other message can be several rows.
		if passed++; passed == number && m.Flags&journal.Unshaped != 0 {
			return row + ", " + value.Excerpt(string(bytes.TrimSpace(m.Payload)), longestRow)
		}
	}
	return row
}

// nodeOf returns the name of the node that has a step.
func (r *runner) nodeOf(step *operators.Step) string {
	has := func(node *planner.Node) bool {
		return slices.Contains(node.Parts, step) || node.Input != nil && &node.Input.Step == step
	}
	if i := slices.IndexFunc(r.plan.Nodes, has); i >= 0 {
		return r.plan.Nodes[i].Name
	} else if step != nil && step.Kind != "" {
		return step.Kind
	}
	return "rule " + r.id
}

// isStuck reports whether the disk keeps the rule from going on. A backlog that waits for its target does not count.
func (r *runner) isStuck() bool {
	refuses := func(in *inlet) bool {
		refusal := in.refusal.Load()
		return refusal != nil && !errors.Is(*refusal, journal.ErrFull)
	}
	sends := func(a *action) bool {
		status := a.status()
		return status.Backlog > status.Unsaved
	}
	return slices.ContainsFunc(r.worker.inlets, refuses) || r.blocked != nil && !slices.ContainsFunc(r.actions, sends)
}
