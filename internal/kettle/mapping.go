package kettle

import (
	"cmp"
	"slices"
	"strings"
)

// mapping puts the steps of another transformation in place.
func (s *step) mapping() {
	s.routed, s.vague = true, true // until the inner rows are known
	given, inherited := variables{}, variables{}
	for _, e := range s.all("mappings/parameters/variablemapping") {
		given[e.word("variable")] = s.expand("variablemapping", e.text("input"))
	}
	if s.flagOr("mappings/parameters/inherit_all_vars", true) {
		inherited = s.vars
	}
	s.include(false, func(f *file) {
		for _, parameter := range f.parameters() {
			if name := parameter.word("name"); inherited[name] != "" {
				given[name] = cmp.Or(given[name], inherited[name])
			}
		}
		before := len(s.faults)
		inner := s.transformation(f, inherited.within(f, given), s.t.flow, s.t.prefix+s.name+"/")
		undone := s.enter(inner)
		inner.translate()
		s.faulty = s.faulty || len(s.faults) > before
		s.leave(inner, undone)
	})
	if s.from == nil && len(s.after) > 0 {
		s.noRows()
	}
}

// end returns the inner step of a type that a mapping names, or else the only one.
func (s *step) end(inner *transformation, stepType, name string) *step {
	ends := slices.DeleteFunc(slices.Clone(inner.steps), func(end *step) bool {
		return end.word("type") != stepType || name != "" && !strings.EqualFold(end.name, name)
	})
	if len(ends) != 1 {
		s.faultf("expected one %s %s in the mapping, and there are %d", stepType, name, len(ends))
		return nil
	}
	return ends[0]
}

// renaming is a field's old name and its new one.
type renaming struct{ from, to string }

func connectors(e *element) (list []renaming) {
	for _, connector := range e.all("connector") {
		list = append(list, renaming{connector.text("parent"), connector.text("child")})
	}
	return list
}

func (s *step) rename(renamings []renaming) {
	if len(renamings) == 0 {
		return
	}
	names := map[string]string{}
	for _, r := range renamings {
		names[s.field("connector", r.from).name] = r.to
	}
	var next layout
	for _, f := range s.fields {
		expr := f.ref()
		f.name = cmp.Or(names[f.name], f.name)
		next.add(f, expr)
	}
	s.become("names", next)
}

// paths returns the mappings of one side. The main path, which takes the hops that no other names, is always among them.
func (s *step) paths(side, outer string, hops []*step) (definitions []*element, ends [][]*step) {
	var main *element
	for _, e := range s.all("mappings/" + side + "/mapping") {
		switch named := s.t.step(e.text(outer)); {
		case slices.Contains(hops, named):
			definitions, ends = append(definitions, e), append(ends, []*step{named})
		case e.word(outer) == "" || e.flag("main_path"):
			main = e
		case named == nil:
			s.faultf("%s: there is no step %q", outer, e.word(outer))
		}
	}
	taken := slices.Concat(ends...)
	if rest := slices.DeleteFunc(slices.Clone(hops), func(hop *step) bool { return slices.Contains(taken, hop) }); len(rest) > 0 {
		return append(definitions, main), append(ends, rest)
	}
	return definitions, ends
}

// enter gives the inner steps their rows, and returns the renamings to make on the way out.
func (s *step) enter(inner *transformation) (undone []renaming) {
	definitions, senders := s.paths("input", "input_step", s.before)
	for i, e := range definitions {
		s.unite(s.received(senders[i]...))
		s.rename(connectors(e))
		if input := s.end(inner, "MappingInput", e.text("output_step")); input != nil {
			input.given = append(input.given, s.fork())
		}
		for _, r := range connectors(e) {
			if e.flag("rename_on_output") {
				undone = append(undone, renaming{r.to, r.from})
			}
		}
	}
	return undone
}

func (s *step) leave(inner *transformation, undone []renaming) {
	definitions, receivers := s.paths("output", "output_step", s.outputs())
	for i, e := range definitions {
		output := s.end(inner, "MappingOutput", e.text("input_step"))
		if output == nil || output.from == nil {
			continue
		}
		s.rows = output.fork()
		s.rename(slices.DeleteFunc(slices.Clone(undone), func(r renaming) bool { return indexOf(s.fields, r.from) < 0 }))
		s.rename(connectors(e))
		s.distribute(receivers[i])
	}
}

func (s *step) mappingInput() {
	if !s.t.isMapping {
		s.faultf("it takes its rows from a Mapping step, so run the transformation that has that")
	}
	if s.given == nil {
		s.noRows()
		return
	}
	s.unite(s.given)
	if s.flag("fields/select_unspecified") {
		var names []*element
		for _, e := range s.all("fields/field") {
			names = append(names, &element{children: e.all("name")})
		}
		s.become("", s.selected(names, true))
	} else {
		s.listed()
	}
}
