package engine

import (
	"fmt"
	"slices"
	"strings"

	"runnel/internal/ruleset"
	"runnel/planner"
)

// checkCycles refuses a rule whose results could come back to it through other rules, and so go round for ever.
func (d *draft) checkCycles(transitions []*transition) {
	var started, running []*action
	changing := map[*runner]bool{}
	for _, t := range transitions {
		if changing[t.old] = true; t.next != nil {
			started = t.next.appendPipes(started)
		}
	}
	if len(started) == 0 {
		return
	}
	for _, w := range d.engine.workers {
		for r := range w.runners {
			if !changing[r] {
				running = r.appendPipes(running)
			}
		}
	}
	search := cycleSearch{engine: d.engine, pipes: slices.Concat(running, started), cleared: map[*action]bool{}}
	for _, a := range started {
		if cycle := search.from([]*action{a}); cycle != nil {
			culprit := cycle[slices.IndexFunc(cycle, func(a *action) bool { return slices.Contains(started, a) })]
			var ids []string
			for _, a := range cycle {
				ids = append(ids, a.runner.id)
			}
			d.note(ruleset.Rule, culprit.runner.id,
				fmt.Errorf("rows could go round for ever, from rule %s; a templated topic counts as all that begin as it does", strings.Join(ids, " to ")))
			return
		}
	}
}

func (r *runner) appendPipes(pipes []*action) []*action {
	for _, a := range r.actions {
		if a.Pipe != "" {
			pipes = append(pipes, a)
		}
	}
	return pipes
}

type cycleSearch struct {
	engine  *Engine
	pipes   []*action
	cleared map[*action]bool
}

// from returns a cycle that the end of a path leads to, or nil.
func (s *cycleSearch) from(path []*action) []*action {
	last := path[len(path)-1]
	for _, next := range s.pipes {
		if s.cleared[next] || !s.feeds(last, next) {
			continue
		}
		if i := slices.Index(path, next); i >= 0 {
			return append(path[i:], next)
		}
		if cycle := s.from(append(path, next)); cycle != nil {
			return cycle
		}
	}
	s.cleared[last] = true
	return nil
}

// feeds leaves out tables, whose rows cause no results.
func (s *cycleSearch) feeds(from, to *action) bool {
	return slices.ContainsFunc(to.runner.inputs, func(input *planner.Input) bool {
		kind, _ := s.engine.sourceType(input.Stream.SourceType()) // it has been checked
		return input.Tables == nil && kind.Hears != nil && kind.Hears(input.Stream, from.Pipe) && to.runner.plan.Leads(input, to.name)
	})
}
