package finite

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"runnel/internal/compress"
	"runnel/internal/engine"
	"runnel/internal/props"
	"runnel/sinks"
	"runnel/sources"
	"runnel/sql"
)

const fileType = "file"

// files are those that a step reads and writes.
type files struct {
	// inputs are files, folders or globs.
	inputs []string
	// outputs has those with one name each, by their paths.
	outputs map[string]*output
}

// output is a file that is to hold all of an action's rows.
type output struct {
	// empty is its content without rows. It is nil if it is to be left as it is then.
	empty []byte
	// Before the run it was as in info, and had these rolled files beside it.
	info   os.FileInfo
	rolled []string
	// movesAside says that the file from before is to be kept as a rolled one.
	movesAside, written bool
}

// notedSink tells its output that there has been a row.
type notedSink struct {
	sinks.Sink
	*output
}

func (s notedSink) Write(item *sinks.Item) error {
	s.written = true
	return s.Sink.Write(item)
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
			if kind.Name == "memory" || kind.Name == "asset" {
				return nil, fmt.Errorf("what the %s action is given would end with the run, so it needs a daemon: runnel serve", kind.Name)
			} else if kind.Name == fileType {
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
	f.inputs = append(f.inputs, path)
	return err
}

func (f *files) checkOutput(kind sinks.Type, set props.Set) (*sinks.Action, error) {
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
	var given struct {
		Count    uint64         `json:"rollingCount"`
		Size     props.Size     `json:"rollingSize"`
		Interval props.Duration `json:"rollingInterval"`
		Pattern  string         `json:"rollingNamePattern"`
		Creates  bool           `json:"createEmpty"`
	}
	named, _ := set.Split([]string{"rollingCount", "rollingSize", "rollingInterval", "rollingNamePattern", "createEmpty"})
	path, err := filepath.Abs(set.Text("path"))
	if err != nil || props.Decode(named, &given) != nil || strings.Contains(path, "{{") ||
		given.Count > 0 || given.Size > 0 || given.Interval > 0 || given.Pattern != "" && !strings.EqualFold(given.Pattern, "none") {
		return nil
	} else if f.outputs[path] != nil {
		return f.outputs[path]
	}
	o := &output{rolled: rolledBeside(path), movesAside: strings.EqualFold(set.Text("ifExists"), "replace")}
	if o.info, _ = os.Stat(path); set.Text("ifExists") == "" && !given.Creates {
		if o.empty = []byte{}; strings.EqualFold(set.Text("fileType"), "json") {
			o.empty = []byte("[]\n")
		}
		if method := strings.ToLower(set.Text("compression")); method == "gzip" || method == "zstd" {
			o.empty = compress.Append(method, []byte{}, o.empty)
		}
	}
	f.outputs[path] = o
	return o
}

// rolledBeside returns the files that have a file's name with a time in it.
func rolledBeside(path string) (rolled []string) {
	const stampDigits = 13
	dir, name := filepath.Split(path)
	entries, _ := os.ReadDir(dir) // it need not exist yet
	for _, entry := range entries {
		other := entry.Name()
		for i := 0; i <= len(name) && len(other) == len(name)+1+stampDigits; i++ {
			if other[:i+1] == name[:i]+"_" && other[i+1+stampDigits:] == name[i:] {
				rolled = append(rolled, other)
			}
		}
	}
	return rolled
}

// checkOverlap refuses to overwrite a file while it is read.
func (f *files) checkOverlap() error {
	for _, input := range f.inputs {
		matches, _ := filepath.Glob(input)
		entries, _ := os.ReadDir(input)
		for _, entry := range entries {
			matches = append(matches, filepath.Join(input, entry.Name()))
		}
		for _, read := range append(matches, input) {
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

// finish empties the outputs that got no row, since they would pass for this run's, and reports one that is not whole.
func (f *files) finish() (err error) {
	for path, o := range f.outputs {
		switch {
		case !o.movesAside && len(rolledBeside(path)) > len(o.rolled):
			err = errors.Join(err, fmt.Errorf("%s has only the last rows, since one brought a new column, and the others are beside it under a name with the time; list the action's fields", path))
		case !o.written && o.empty != nil:
			err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, o.empty, 0o644)) //nolint:gosec // for others to read
		}
	}
	return err
}
