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
	var started, piping []*runner
	changing := map[*runner]bool{}
	for _, t := range transitions {
		if changing[t.old] = true; t.next != nil && t.next.hasPipe() {
			started = append(started, t.next)
		}
	}
	if len(started) == 0 {
		return
	}
	for _, w := range d.engine.workers {
		for r := range w.runners {
			if !changing[r] && r.hasPipe() {
				piping = append(piping, r)
			}
		}
	}
	search := cycleSearch{draft: d, piping: append(piping, started...), cleared: map[*runner]bool{}}
	for _, r := range started {
		if cycle := search.from([]*runner{r}); cycle != nil {
			culprit := cycle[slices.IndexFunc(cycle, func(r *runner) bool { return slices.Contains(started, r) })]
			var ids []string
			for _, r := range cycle {
				ids = append(ids, r.id)
			}
			d.note(ruleset.Rule, culprit.id, fmt.Errorf("rows could go round for ever, from rule %s; a templated topic counts as all that begin as it does", strings.Join(ids, " to ")))
			return
		}
	}
}

func (r *runner) hasPipe() bool {
	return slices.ContainsFunc(r.actions, func(a *action) bool { return a.Pipe != "" })
}

type cycleSearch struct {
	*draft
	piping  []*runner
	cleared map[*runner]bool
}

// from returns a cycle that the end of a path leads to, or nil.
func (s *cycleSearch) from(path []*runner) []*runner {
	last := path[len(path)-1]
	for _, next := range s.piping {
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
func (s *cycleSearch) feeds(from, to *runner) bool {
	return slices.ContainsFunc(to.inputs, func(input *planner.Input) bool {
		kind, _ := s.engine.sourceType(input.Stream.SourceType()) // it has been checked
		return input.Tables == nil && kind.Hears != nil &&
			slices.ContainsFunc(from.actions, func(a *action) bool { return a.Pipe != "" && kind.Hears(input.Stream, a.Pipe) })
	})
}
