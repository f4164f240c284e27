package planner

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"runnel/operators"
	"runnel/sql/expr"
	"runnel/sql/value"
)

// pipeline is a chain in the making.
//
// An operator that keeps rows begins a new stage, whose rows have only what is read of them
// from there on. That is not known until the last expression is compiled, so asking
// for a value adds it to the Carry of each stage that it has to pass.
type pipeline struct {
	chain *operators.Chain
	nodes []node
	// at is where the expression in hand will be evaluated.
	at place
}

type node struct {
	Step
	// operator is nil for a step that another one runs, and Op is empty for one that is not shown.
	operator operators.Operator
	// stage is that of the rows that leave it.
	stage *stage
}

type place struct {
	*stage
	// position is the number of nodes before it.
	position int
	// edge is set in a graph.
	edge
}

type stage struct {
	parent  *stage
	carry   *operators.Carry
	carried map[*item]*value.Column
	// saved is the section of the rule's state that holds its rows, if any does.
	saved *operators.Section
	// grouping is set if its rows are groups, or come with aggregates.
	grouping *operators.Grouping
	// groupedAt is where the arguments of those aggregates are evaluated.
	groupedAt place
	// readsBounds says that some of those need their window to have closed.
	readsBounds bool
	// shown is what a tap shows of its rows.
	shown []expr.Part
}

// item is a value that a row has from some place on.
type item struct {
	// name goes into the keys of state, and label is for people. An item without a label is not shown.
	name, label string
	home        place
	expr.Binding
}

func newPipeline(chain *operators.Chain) pipeline {
	return pipeline{chain: chain, at: place{stage: new(stage)}}
}

func (p *pipeline) add(operator operators.Operator, step *operators.Step, op, info string) {
	p.nodes = append(p.nodes, node{Step{Step: step, Op: op, Info: info, Outlet: step}, operator, p.at.stage})
	p.at.position = len(p.nodes)
}

// newStage begins a stage, and returns its Carry.
func (p *pipeline) newStage(saved *operators.Section) *operators.Carry {
	p.at.stage = &stage{parent: p.at.stage, carry: new(operators.Carry), carried: map[*item]*value.Column{}, saved: saved}
	for _, s := range p.at.sides {
		p.at.carry.Sides = append(p.at.carry.Sides, s.index)
	}
	return p.at.carry
}

// describe adds to a section's key. What is said of it must differ whenever its bytes would mean something else.
func describe(section *operators.Section, meaning string) {
	if section != nil {
		section.Key = digest(fmt.Sprintf("%d %s", section.Key, meaning))
	}
}

func digest(text string) int64 {
	sum := sha256.Sum256([]byte(text))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

// here returns an item that the rows have from the present place on.
func (p *pipeline) here(name, label string, eval expr.Eval) *item {
	return &item{name: name, label: label, home: p.at, Binding: expr.Binding{Eval: eval}}
}

// within compiles something at an earlier place.
func (p *pipeline) within(earlier place, compile func()) {
	outer := p.at
	p.at = earlier
	compile()
	p.at = outer
}

// has reports whether the rows here have an item.
func (p *pipeline) has(it *item) bool { return it != nil && it.home.position <= p.at.position }

// reach returns how to read an item here.
func (p *pipeline) reach(it *item) expr.Binding { return p.at.reach(it) }

func (s *stage) reach(it *item) expr.Binding {
	if s == it.home.stage {
		return it.Binding
	}
	if s.carried[it] == nil {
		s.carried[it] = s.carry.Add(s.parent.reach(it).Eval)
		describe(s.saved, it.name)
		s.show(it.label, expr.Read(s.carried[it]))
	}
	return expr.Binding{Column: s.carried[it], Eval: expr.Read(s.carried[it])}
}

func (s *stage) show(label string, eval expr.Eval) {
	if label != "" {
		s.shown = append(s.shown, expr.Part{Name: label, Eval: eval, Spread: strings.HasSuffix(label, "*")})
	}
}

// link connects the operators and what follows them, and returns the first and the steps to show.
func (p *pipeline) link(next operators.Operator) (first operators.Operator, steps []Step) {
	first = next
	for _, n := range slices.Backward(p.nodes) {
		if analyze, ok := n.operator.(*operators.Analyze); ok && analyze.Empty() {
			continue
		}
		if n.operator != nil {
			n.Next, first = first, n.operator
		}
		if n.stage.parent != nil || n.stage.shown != nil {
			n.shown = append([]expr.Part{{Spread: true, Eval: expr.Constant(null)}}, n.stage.shown...)
		}
		if n.Op != "" {
			steps = append(steps, n.Step)
		}
	}
	slices.Reverse(steps)
	return first, steps
}
