package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"runnel/internal/props"
	"runnel/internal/suggest"
)

// decodeJob holds a job's steps, and the jobs within those, to their declarations.
func decodeJob(written props.Set, job *Job) error {
	var steps map[string]props.Set
	named, rest := written.Split([]string{"steps"})
	for _, text := range named {
		if json.Unmarshal(text, &steps) != nil {
			return errors.New("steps: expected each name, and under it an object")
		}
	}
	job.Steps = map[string]*Step{}
	for _, name := range slices.Sorted(maps.Keys(steps)) {
		job.Steps[name] = new(Step)
		if err := decodeStep(steps[name], job.Steps[name]); err != nil {
			return fmt.Errorf("step %s: %w", name, err)
		}
	}
	if err := props.Decode(rest, job); err != nil {
		return err
	}
	return job.check()
}

func decodeStep(written props.Set, step *Step) error {
	tasks, _ := written.Split([]string{"file", "rule", "job"})
	if len(tasks) > 1 {
		return errors.New("it can have only one of file, rule and job")
	}
	for name, task := range tasks {
		if text := string(task); text == "null" || text == `""` {
			return fmt.Errorf("%s is empty", name)
		}
	}
	named, rest := written.Split([]string{"job"})
	for _, text := range named {
		inner, err := props.Parse(text)
		if step.Job = new(Job); err == nil {
			err = decodeJob(inner, step.Job)
		}
		if err != nil {
			return fmt.Errorf("job: %w", err)
		}
	}
	return props.Decode(rest, step)
}

func (s *Step) edges() []string { return slices.Concat(s.OnSuccess, s.OnFailure, s.Always) }

// start checks the edges, and returns the first step.
func (j *Job) start() (_ string, err error) {
	names := slices.Sorted(maps.Keys(j.Steps))
	firsts := slices.Clone(names)
	for _, name := range names {
		for _, next := range j.Steps[name].edges() {
			if firsts = slices.DeleteFunc(firsts, func(first string) bool { return first == next }); j.Steps[next] == nil {
				err = errors.Join(err, fmt.Errorf("step %s: an edge leads to %q, which is no step%s", name, next, suggest.Hint(next, names)))
			}
		}
	}
	switch {
	case err != nil:
		return "", err
	case len(names) == 0:
		return "", errors.New("a job needs steps")
	case j.Start == "" && len(firsts) != 1:
		return "", errors.New("start: name the step that runs first")
	case j.Start == "":
		return firsts[0], j.checkLoops(names)
	case j.Steps[j.Start] == nil:
		return "", fmt.Errorf("start: there is no step %q%s", j.Start, suggest.Hint(j.Start, names))
	}
	return j.Start, j.checkLoops(names)
}

// checkLoops refuses a loop of steps that run nothing, which could only spin.
func (j *Job) checkLoops(names []string) error {
	for _, name := range names {
		reached := []string{name}
		for i := 0; i < len(reached); i++ {
			step := j.Steps[reached[i]]
			if step.File != "" || step.Rule != nil || step.Job != nil {
				continue
			}
			for _, next := range slices.Concat(step.OnSuccess, step.Always) {
				if next == name {
					return fmt.Errorf("step %s: it is on a loop that runs nothing", name)
				} else if !slices.Contains(reached, next) {
					reached = append(reached, next)
				}
			}
		}
	}
	return nil
}

// check refuses a step that nothing leads to. Kettle's files have those, behind hops that are switched off.
func (j *Job) check() error {
	start, err := j.start()
	if err != nil {
		return err
	}
	reached := []string{start}
	for i := 0; i < len(reached); i++ {
		reached = append(reached, slices.DeleteFunc(j.Steps[reached[i]].edges(), func(next string) bool { return slices.Contains(reached, next) })...)
	}
	for _, name := range slices.Sorted(maps.Keys(j.Steps)) {
		if !slices.Contains(reached, name) {
			return fmt.Errorf("step %s: no edge leads to it from %s", name, start)
		}
	}
	return nil
}
