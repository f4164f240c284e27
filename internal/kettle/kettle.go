// Package kettle translates Pentaho Kettle's transformations into graph rules, and its jobs into jobs.
//
// A row in Kettle has a layout that is known before it runs. The translation follows that from step to
// step, and so turns names, conversions and masks into plain expressions.
package kettle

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

	"runnel/internal/job"
	"runnel/internal/suggest"
)

// IsFile tells by its name whether a file is Kettle's.
func IsFile(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".ktr" || extension == ".kjb"
}

// Load translates a .ktr or a .kjb, with the files that it names. A transformation is a job of one step.
// The error has a line for each fault.
func Load(path string, params map[string]string) (*job.Job, error) {
	l := &loader{onHost: true}
	f, err := l.open(path)
	if err != nil {
		return nil, err
	}
	loaded := &job.Job{Start: f.name(), Steps: map[string]*job.Step{}}
	if vars := hostVariables().within(f, params); f.isJob() {
		loaded = l.job(f, vars)
	} else {
		loaded.Steps[f.name()] = &job.Step{Rule: l.rule(f, vars)}
	}
	return loaded, l.err(f, params)
}

// Translate returns the rule for the text of a .ktr. It reads no file, and asks no database.
func Translate(content []byte, params map[string]string) (json.RawMessage, error) {
	l := new(loader)
	f, err := l.read("transformation.ktr", content)
	if err != nil {
		return nil, err
	} else if f.folder = "."; f.isJob() {
		return nil, errors.New("a job runs other files, so it is for runnel run; give a transformation")
	}
	rule := l.rule(f, variables{"java.io.tmpdir": os.TempDir()}.within(f, params))
	return rule, l.err(f, params)
}

// loader is one reading of a file and of those that it names.
type loader struct {
	// onHost says that it may read files and ask databases.
	onHost bool
	faults []string
	// texts are those of all files read, and within has the files in hand, the outermost first.
	texts  [][]byte
	within []string
}

// file is a transformation or a job.
type file struct {
	*element
	path, folder string
}

func (f *file) isJob() bool { return f.tag == "job" }

// isSketch says that it has the short form that tutorials print.
func (f *file) isSketch() bool { return f.tag == "trans" }

func (f *file) name() string {
	return cmp.Or(f.word("info/name"), f.word("name"), strings.TrimSuffix(filepath.Base(f.path), filepath.Ext(f.path)))
}

func (f *file) parameters() []*element {
	return append(f.all("info/parameters/parameter"), f.all("parameters/parameter")...)
}

func (l *loader) open(path string) (*file, error) {
	const mostFiles, largest = 1000, 32 << 20
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > largest:
		return nil, fmt.Errorf("%s: expected a file of up to 32 MiB", path)
	case len(l.texts) == mostFiles:
		return nil, fmt.Errorf("more than %d files are used", mostFiles)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	f, err := l.read(path, content)
	if err == nil {
		f.folder, err = filepath.Abs(filepath.Dir(path))
	}
	return f, err
}

func (l *loader) read(path string, content []byte) (*file, error) {
	root, err := parse(content)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	} else if !slices.Contains([]string{"transformation", "trans", "job"}, root.tag) {
		return nil, fmt.Errorf("%s:%d: expected <transformation> or <job>, not <%s>", path, root.line, root.tag)
	}
	l.texts = append(l.texts, content)
	return &file{element: root, path: path}, nil
}

// err also refuses a parameter that no file mentions, which is more likely a slip than not.
func (l *loader) err(f *file, params map[string]string) error {
	var declared []string
	for _, parameter := range f.parameters() {
		declared = append(declared, parameter.word("name"))
	}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if !slices.Contains(declared, name) && !slices.ContainsFunc(l.texts, func(text []byte) bool { return bytes.Contains(text, []byte(name)) }) {
			l.faults = append(l.faults, fmt.Sprintf("%s: there is no parameter %q%s", f.path, name, suggest.Hint(name, declared)))
		}
	}
	if len(l.faults) == 0 {
		return nil
	}
	return errors.New(strings.Join(l.faults, "\n"))
}

// part is a step, a job entry or a hop: something whose faults are told under its name.
type part struct {
	*element
	*loader
	file *file
	vars variables
	// title is what messages call it.
	title  string
	faulty bool
}

func (p *part) faultf(format string, args ...any) {
	const mostFaults = 200
	fault := fmt.Sprintf("%s:%d: %s: %s", p.file.path, p.line, p.title, fmt.Sprintf(format, args...))
	if p.faulty = true; len(p.faults) < mostFaults && !slices.Contains(p.faults, fault) {
		p.faults = append(p.faults, fault)
	}
}

// check notes an error, if there is one, about a setting.
func (p *part) check(setting string, err error) {
	if err != nil {
		p.faultf("%s: %v", setting, err)
	}
}

// refuse notes each of some options that is switched on, or set.
func (p *part) refuse(paths ...string) {
	for _, path := range paths {
		if word := p.keyword(path); !slices.Contains([]string{"", "N", "FALSE", "NONE", "0"}, word) {
			p.faultf("the option %s is not supported", path)
		}
	}
}

func (p *part) expand(setting, text string) string {
	expanded, err := p.vars.expand(text)
	p.check(setting, err)
	return expanded
}

// setting returns one in which variables count.
func (p *part) setting(path string) string { return p.expand(path, p.text(path)) }

func (p *part) required(path string) string {
	if p.word(path) == "" {
		p.faultf("%s is not set", path)
	}
	return p.text(path)
}

func (p *part) pathOf(setting, text string) string {
	path, err := localPath(p.expand(setting, text))
	p.check(setting, err)
	return path
}

// include has the file that the part names translated.
func (p *part) include(wantsJob bool, translate func(*file)) {
	if method := p.word("specification_method"); method != "" && method != "filename" {
		p.faultf("the specification_method %s needs a repository, and is not supported", method)
		return
	} else if !p.onHost {
		p.faultf("it needs another file, so use runnel import")
		return
	}
	path := p.pathOf("filename", p.required("filename"))
	if p.faulty {
		return
	}
	if _, err := os.Stat(path); err != nil && !filepath.IsAbs(path) {
		path = filepath.Join(p.file.folder, path)
	}
	f, err := p.open(path)
	if p.check("filename", err); err != nil {
		return
	}
	switch path = filepath.Join(f.folder, filepath.Base(path)); {
	case slices.Contains(p.within, path):
		p.faultf("%s would run itself", f.path)
	case f.isJob() != wantsJob:
		p.faultf("filename: %s is a %s", f.path, f.tag)
	default:
		p.within = append(p.within, path)
		translate(f)
		p.within = p.within[:len(p.within)-1]
	}
}
