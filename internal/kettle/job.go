package kettle

import (
	"cmp"
	"fmt"
	"slices"

	"runnel/internal/job"
)

// entryName tells apart the copies of one entry.
func entryName(name string, copyNumber int) string {
	if copyNumber > 0 {
		return fmt.Sprintf("%s #%d", name, copyNumber+1)
	}
	return name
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
	hops := map[string][]*element{}
	for _, hop := range f.all("hops/hop") {
		if from := entryName(hop.text("from"), hop.number("from_nr", 0)); hop.flagOr("enabled", true) {
			hops[from] = append(hops[from], hop)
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
			to, list := entryName(hop.text("to"), hop.number("to_nr", 0)), &step.OnFailure
			if hop.flag("unconditional") || entry.word("type") == "SPECIAL" {
				list = &step.Always
			} else if hop.flagOr("evaluation", true) {
				list = &step.OnSuccess
			}
			switch next := entries[to]; {
			case next == nil:
				entry.faultf("a hop leads to %q, which is no entry", to)
			case next.flag("dummy") && len(hops[to]) == 0: // it would leave the result as it is
			case !slices.Contains(*list, to):
				*list, reached = append(*list, to), append(reached, to)
			}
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
