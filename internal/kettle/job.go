package kettle

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"runnel/internal/job"
	"runnel/internal/suggest"
)

// entryName tells apart the copies of one entry.
func entryName(name string, copyNumber int) string {
	if copyNumber > 0 {
		return fmt.Sprintf("%s #%d", name, copyNumber+1)
	}
	return name
}

type jobHop struct {
	*element
	to string
}

// job translates the entries that can be reached from the start.
func (l *loader) job(f *file, vars variables) *job.Job {
	j, entries := &job.Job{Steps: map[string]*job.Step{}}, map[string]*part{}
	for _, e := range f.all("entries/entry") {
		name := entryName(e.text("name"), e.number("nr", 0))
		entry := &part{element: e, loader: l, file: f, vars: vars, title: fmt.Sprintf("entry %q (%s)", name, e.word("type"))}
		if entries[name] != nil {
			entry.faultf("another entry has this name")
		}
		if entries[name] = entry; e.word("type") == "SPECIAL" && e.flag("start") {
			j.Start = cmp.Or(j.Start, name)
		}
	}
	if entries[j.Start] == nil {
		(&part{element: f.element, loader: l, file: f, title: "job"}).faultf("it has no start: an entry of the type SPECIAL whose start is Y")
		return j
	}
	hops, names := map[string][]jobHop{}, slices.Sorted(maps.Keys(entries))
	// end finds the entry at one end of a hop, in any letter case.
	end := func(hop *element, side string) string {
		name := entryName(hop.text(side), hop.number(side+"_nr", 0))
		for _, known := range append([]string{name}, names...) {
			if entries[known] != nil && strings.EqualFold(known, name) {
				return known
			}
		}
		(&part{element: hop, loader: l, file: f, title: "hop"}).faultf("%s: there is no entry %q%s", side, name, suggest.Hint(name, names))
		return ""
	}
	for _, e := range f.all("hops/hop") {
		if !e.flagOr("enabled", true) {
			continue
		}
		if from, to := end(e, "from"), end(e, "to"); from != "" && to != "" {
			hops[from] = append(hops[from], jobHop{e, to})
		}
	}
	for reached := []string{j.Start}; len(reached) > 0; reached = reached[1:] {
		name := reached[0]
		if j.Steps[name] != nil {
			continue
		}
		entry := entries[name]
		step := entry.jobStep()
		j.Steps[name] = step
		for _, hop := range hops[name] {
			if entries[hop.to].flag("dummy") && len(hops[hop.to]) == 0 { // it would leave the result as it is
				continue
			}
			// Hops are followed in the order of the file, so one without a condition goes into both lists and not into Always.
			always := hop.flag("unconditional") || entry.word("type") == "SPECIAL"
			for succeeded, list := range map[bool]*[]string{true: &step.OnSuccess, false: &step.OnFailure} {
				if (always || succeeded == hop.flagOr("evaluation", true)) && !slices.Contains(*list, hop.to) {
					*list = append(*list, hop.to)
				}
			}
			reached = append(reached, hop.to)
		}
	}
	return j
}

func (p *part) jobStep() *job.Step {
	step := &job.Step{Parallel: p.flag("parallel")}
	switch kind := p.word("type"); kind {
	case "SPECIAL":
		p.refuse("repeat", "schedulerType")
	case "SUCCESS":
	case "TRANS", "JOB":
		p.refuse("exec_per_row", "params_from_previous", "arg_from_previous", "cluster", "slave_server_name", "set_logfile")
		p.include(kind == "JOB", func(f *file) {
			if vars := p.vars.within(f, p.entryParameters(f)); kind == "JOB" {
				step.Job = p.job(f, vars)
			} else {
				step.Rule = p.rule(f, vars)
			}
		})
	default:
		p.faultf("this type of entry is not supported")
	}
	return step
}

func (p *part) entryParameters(f *file) variables {
	given := variables{}
	for _, parameter := range f.parameters() {
		if name := parameter.word("name"); p.vars[name] != "" && p.flagOr("parameters/pass_all_parameters", true) {
			given[name] = p.vars[name]
		}
	}
	for _, parameter := range p.all("parameters/parameter") {
		name := parameter.word("name")
		if parameter.word("stream_name") != "" {
			p.faultf("parameter %s: the option stream_name is not supported", name)
		} else if text := p.expand("parameter "+name, parameter.text("value")); text != "" {
			given[name] = text
		}
	}
	return given
}
