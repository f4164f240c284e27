package job

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"runnel/internal/lazy"
	"runnel/internal/props"
	"runnel/internal/ruleset"
	"runnel/internal/suggest"
	"runnel/internal/textfile"
	"runnel/planner/graph"
)

// Loader reads what is to be run.
type Loader struct {
	Getenv func(string) (string, bool)
	// Translate reads the files of another program, which Translates knows by their names.
	Translates func(path string) bool
	Translate  func(path string, params map[string]string) (*Job, error)

	// mentioned has the parameters that the files read so far declare or use, in the order of reading.
	mentioned []string
}

// place is where in a job something stands.
type place struct {
	params
	// steps leads to it, and files are those that it is within, the innermost last.
	steps string
	files []string
	// shared has the definitions that jobs around it include.
	shared []*ruleset.File
	// translated says that its rules have their values already, so that ${NAME} there is just text.
	translated bool
	// open has the parameters that its file declares anywhere.
	open map[string]bool
}

func (at place) file() string { return at.files[len(at.files)-1] }

// beside returns the path of a file that the present one names.
func (at place) beside(name string) string {
	if name = textOf(graph.Fill(props.JSON(name), at.values)); filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(at.file()), name)
}

// Load reads a file and all that it leads to. Its error has the faults of all steps.
func (l *Loader) Load(file string, included []string, given map[string]string) (*Stage, error) {
	at := place{params: paramsOf(given)}
	if err := l.include(&at, included); err != nil {
		return nil, err
	}
	stage := new(Stage)
	if err := l.loadFile(stage, file, at); err != nil {
		return nil, err
	}
	return stage, l.checkUse(at.values, 0)
}

// checkUse refuses a parameter that the files read since some point do not know, since that is most likely a slip.
func (l *Loader) checkUse(given props.Set, since int) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if known := l.mentioned[since:]; !slices.Contains(known, name) {
			return fmt.Errorf("there is no parameter %q%s", name, suggest.Hint(name, slices.Compact(slices.Sorted(slices.Values(known)))))
		}
	}
	return nil
}

func (l *Loader) include(at *place, paths []string) error {
	for _, path := range paths {
		inner := *at
		file, err := l.read(path, &inner)
		if err != nil {
			return err
		} else if rules := file.Set.Keys(ruleset.Rule); len(rules) > 0 {
			return file.Locate(rules[0], errors.New("an included file can have only what rules use; a sub-flow stands under flows"))
		} else if err := inner.fillFile(file); err != nil {
			return err
		}
		at.shared = append(slices.Clip(at.shared), file)
	}
	return nil
}

var notInID, reference = lazy.Regexp(`[^\pL\pN\pM_-]`), lazy.Regexp(`\$\{([\w.]+)`)

func idFor(name string) string { return cmp.Or(notInID().ReplaceAllString(name, "_"), "_") }

// read puts the environment's variables into a file, and leaves its parameters.
func (l *Loader) read(path string, at *place) (*ruleset.File, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	content, at.open = textfile.Decode(content), map[string]bool{}
	parse := func(isParam func(string) bool) (*ruleset.File, error) {
		return ruleset.Parse(path, idFor(ruleset.NameOf(path)), content, func(name string) (string, bool) {
			if isParam(name) {
				return "${" + name + "}", true
			}
			return l.Getenv(name)
		})
	}
	outline, err := parse(func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	for _, item := range outline.Set {
		declared(json.RawMessage(item), at.open)
	}
	l.mentioned = slices.AppendSeq(l.mentioned, maps.Keys(at.open))
	for _, match := range reference().FindAllSubmatch(content, -1) {
		l.mentioned = append(l.mentioned, string(match[1]))
	}
	return parse(func(name string) bool { return at.open[name] || at.values[name] != nil })
}

func (l *Loader) loadFile(stage *Stage, path string, at place) error {
	sameFile := func(outer string) bool {
		a, _ := os.Stat(outer)
		b, _ := os.Stat(path)
		return os.SameFile(a, b)
	}
	if slices.ContainsFunc(at.files, sameFile) {
		return fmt.Errorf("%s would run itself", path)
	}
	at.files = append(slices.Clip(at.files), path)
	if at.translated = l.Translates(path); at.translated {
		return l.loadTranslated(stage, at)
	}
	file, err := l.read(path, &at)
	if err != nil {
		return err
	}
	rules := file.Set.Keys(ruleset.Rule)
	if len(rules) == 0 {
		return fmt.Errorf("%s: it has no rule, flow or job to run", path)
	}
	written, _ := props.Parse([]byte(file.Set[rules[0]])) // any rule is an object
	if steps, _ := written.Split([]string{"steps"}); len(steps) == 0 || len(file.Set) > 1 {
		stage.work = at.workOf(file)
		return at.fillFile(file)
	}
	job := new(Job)
	if err := decodeJob(written, job); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return l.loadJob(stage, job, at)
}

func (l *Loader) loadTranslated(stage *Stage, at place) error {
	given := at.texts()
	if len(at.files) > 1 { // it would refuse those that are meant for other steps
		content, _ := os.ReadFile(at.file())
		maps.DeleteFunc(given, func(name, _ string) bool { return !bytes.Contains(content, []byte(name)) })
	}
	job, err := l.Translate(at.file(), given)
	if l.mentioned = slices.AppendSeq(l.mentioned, maps.Keys(given)); err != nil {
		return err
	}
	return l.loadJob(stage, job, at)
}

func (at place) workOf(file *ruleset.File) *Work {
	return &Work{Name: cmp.Or(at.steps, ruleset.NameOf(at.file())), files: append(slices.Clip(at.shared), file)}
}

// fillFile puts the parameters into all items. Those that the rules declare serve the streams beside them too.
func (at place) fillFile(file *ruleset.File) error {
	around := at.params
	for _, key := range file.Set.Keys(ruleset.Rule) {
		var rule struct{ Params props.Set }
		_ = json.Unmarshal([]byte(file.Set[key]), &rule) // filling it reports any fault
		around, _ = around.declare(rule.Params)
	}
	for _, key := range file.Set.Sorted() {
		p, own := around, map[string]bool{}
		if declared(json.RawMessage(file.Set[key]), own); key.Kind == ruleset.Rule {
			p = at.params
		}
		for _, match := range reference().FindAllStringSubmatch(file.Set[key], -1) {
			if name := match[1]; at.open[name] && !own[name] && p.values[name] == nil {
				return file.Locate(key, fmt.Errorf("the parameter %s has no value here", name))
			}
		}
		var err error
		if file.Set[key], err = p.fill(key.Kind, file.Set[key]); err != nil {
			return file.Locate(key, err)
		}
	}
	return nil
}

func (l *Loader) loadJob(stage *Stage, job *Job, at place) (err error) {
	var start string
	if start, err = job.start(); err == nil {
		at.params, err = at.declare(job.Params)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", at.file(), err)
	}
	var included []string
	for _, name := range job.Include {
		included = append(included, at.beside(name))
	}
	if err := l.include(&at, included); err != nil {
		return err
	}
	stages := map[string]*Stage{}
	var reach func(names ...string) []*Stage
	reach = func(names ...string) (reached []*Stage) {
		for _, name := range names {
			if step := job.Steps[name]; stages[name] == nil {
				next := &Stage{parallel: step.Parallel, vital: !at.translated && len(step.OnFailure) == 0}
				stages[name], err = next, errors.Join(err, l.loadStep(next, name, step, at))
				next.onSuccess, next.onFailure = reach(slices.Concat(step.OnSuccess, step.Always)...), reach(slices.Concat(step.OnFailure, step.Always)...)
			}
			reached = append(reached, stages[name])
		}
		return reached
	}
	stage.inner = reach(start)[0]
	return err
}

func (l *Loader) loadStep(stage *Stage, name string, step *Step, at place) error {
	at.steps, at.params = strings.TrimPrefix(at.steps+"/"+name, "/"), at.with(step.Params)
	switch since := len(l.mentioned); {
	case step.File != "":
		err := l.loadFile(stage, at.beside(step.File), at)
		if err == nil {
			err = l.checkUse(step.Params, since)
		}
		if err != nil {
			return fmt.Errorf("step %s: %w", name, err)
		}
	case step.Job != nil:
		return l.loadJob(stage, step.Job, at)
	case step.Rule != nil:
		rule, _ := props.Parse(step.Rule) // filling it reports any fault
		key := ruleset.Key{Kind: ruleset.Rule, Name: cmp.Or(rule.Text("id"), idFor(name))}
		file := &ruleset.File{Path: at.file(), Set: ruleset.Set{key: string(step.Rule)}}
		if stage.work = at.workOf(file); !at.translated {
			return at.fillFile(file)
		}
	}
	return nil
}
