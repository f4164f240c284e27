package finite

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"runnel/internal/engine"
	"runnel/internal/props"
	"runnel/sinks"
	"runnel/sources"
	"runnel/sql"
)

const fileType = "file"

// files are those that a step reads and writes.
type files struct {
	inputs []input
	// outputs has those with one name each, by their paths.
	outputs map[string]*output
}

// adapt has connectors behave as is expected of a command.
func (f *files) adapt(options *engine.Options) {
	f.outputs = map[string]*output{}
	for i, kind := range options.Sources {
		if kind.Name == fileType {
			options.Sources[i].Defaults = props.Set{"follow": props.JSON(false), "settleTime": props.JSON(0)}
		}
		options.Sources[i].Check = func(stream *sql.Stream, set props.Set) (sources.Starter, error) {
			start, err := kind.Check(stream, set)
			switch {
			case err != nil:
			case kind.Ends == nil || !stream.IsTable && !kind.Ends(stream, set):
				err = fmt.Errorf("this %s source never ends, so it needs a daemon: runnel serve", kind.Name)
			case kind.Name == fileType:
				err = f.addInput(stream, set)
			}
			return start, err
		}
	}
	for i, kind := range options.Sinks {
		options.Sinks[i].Check = func(set props.Set) (*sinks.Action, error) {
			switch kind.Name {
			case "memory", "asset":
				return nil, fmt.Errorf("what the %s action is given would end with the run, so it needs a daemon: runnel serve", kind.Name)
			case fileType:
				return f.checkOutput(kind, set)
			}
			return kind.Check(set)
		}
	}
}

func (f *files) addInput(stream *sql.Stream, set props.Set) error {
	var after struct {
		Action int `json:"actionAfterRead"`
	}
	if named, _ := set.Split([]string{"actionAfterRead"}); props.Decode(named, &after) == nil && after.Action == 1 && !stream.IsTable {
		return errors.New("actionAfterRead: a run that fails would lose the rows of a deleted file; 2 moves it")
	}
	path, err := filepath.Abs(filepath.Join(set.Text("path"), stream.Options.Datasource))
	in := input{path: path}
	choices, _ := set.Split([]string{"subfolders", "namePattern", "excludePattern"})
	err = cmp.Or(err, props.Decode(choices, &in))
	f.inputs = append(f.inputs, in)
	return err
}

func (f *files) checkOutput(kind sinks.Type, set props.Set) (*sinks.Action, error) {
	// Such a link leads to whatever the shell has opened, which would be replaced.
	if path := filepath.Clean(set.Text("path")); strings.HasPrefix(path, "/dev/std") || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/") {
		return nil, fmt.Errorf("%s is no plain file; to print rows, use runnel query or the log action", path)
	}
	action, err := kind.Check(set.Over(props.Set{"ifExists": props.JSON("overwrite")}))
	if o := f.addOutput(set); err == nil && o != nil {
		open := action.Open
		action.Open = func(env sinks.Env) (sinks.Sink, error) {
			sink, err := open(env)
			return notedSink{sink, o}, err
		}
	}
	return action, err
}

// addOutput returns nil unless the action has one file.
func (f *files) addOutput(set props.Set) *output {
	o := newOutput(set)
	if o == nil {
		return nil
	}
	f.outputs[o.path] = cmp.Or(f.outputs[o.path], o)
	return f.outputs[o.path]
}

// input is a file, a folder or a glob, with the settings that choose among its files.
type input struct {
	path       string
	Subfolders bool   `json:"subfolders"`
	Wanted     string `json:"namePattern"`
	Unwanted   string `json:"excludePattern"`
}

func (in input) files() []string {
	paths, _ := filepath.Glob(in.path)
	_ = filepath.WalkDir(in.path+"/", func(path string, entry fs.DirEntry, err error) error { // the source reports a failure
		if err == nil && entry.IsDir() && !in.Subfolders && path != in.path+"/" {
			return fs.SkipDir
		}
		paths = append(paths, path)
		return nil
	})
	return slices.DeleteFunc(append(paths, in.path), func(path string) bool {
		wanted, _ := regexp.MatchString(in.Wanted, filepath.Base(path))
		unwanted, _ := regexp.MatchString(cmp.Or(in.Unwanted, "^$"), filepath.Base(path))
		return !wanted || unwanted
	})
}

// checkOverlap refuses to overwrite a file while it is read.
func (f *files) checkOverlap() error {
	for _, input := range f.inputs {
		for _, read := range input.files() {
			info, _ := os.Stat(read)
			for path, o := range f.outputs {
				if os.SameFile(info, o.info) {
					return fmt.Errorf("%s is both read and written", path)
				}
			}
		}
	}
	return nil
}

// finish leaves each output with all of its rows, and with no others if the step has succeeded.
func (f *files) finish(succeeded bool) (err error) {
	for _, o := range f.outputs {
		if err = errors.Join(err, o.rejoin()); succeeded {
			err = errors.Join(err, o.clearUnwritten())
		}
	}
	return err
}
