package finite

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"runnel/internal/codec"
	"runnel/internal/compress"
	"runnel/internal/props"
	"runnel/sinks"
)

// output is a file that is to hold all of an action's rows.
type output struct {
	path string
	outputProps
	// Before the run it was as in info, and had these rolled files beside it.
	info    os.FileInfo
	rolled  []string
	written bool
}

// outputProps are those of the file action that bear on an output.
type outputProps struct {
	FileType    string         `json:"fileType"`
	IfExists    string         `json:"ifExists"`
	Compression string         `json:"compression"`
	Delimiter   string         `json:"delimiter"`
	HasHeader   bool           `json:"hasHeader"`
	Fields      []string       `json:"fields"`
	CreateEmpty bool           `json:"createEmpty"`
	Count       uint64         `json:"rollingCount"`
	Size        props.Size     `json:"rollingSize"`
	Interval    props.Duration `json:"rollingInterval"`
	Pattern     string         `json:"rollingNamePattern"`
}

// newOutput returns nil unless a file action has one file.
func newOutput(set props.Set) *output {
	o := new(output)
	named, _ := set.Split(props.Declared[outputProps]().Known)
	path, err := filepath.Abs(set.Text("path"))
	if err != nil || props.Decode(named, &o.outputProps) != nil || strings.Contains(path, "{{") ||
		o.Count > 0 || o.Size > 0 || o.Interval > 0 || o.Pattern != "" && !strings.EqualFold(o.Pattern, "none") {
		return nil
	}
	if o.Compression = strings.ToLower(o.Compression); o.Compression == "none" {
		o.Compression = ""
	}
	if o.path, err = filepath.EvalSymlinks(path); err != nil {
		o.path = path
	}
	o.info, _ = os.Stat(o.path)
	o.rolled = rolledBeside(o.path)
	return o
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

// rolledBeside returns the files that have a file's name with a time in it, the oldest first.
func rolledBeside(path string) (rolled []string) {
	const stampDigits = 13
	dir, name := filepath.Split(path)
	entries, _ := os.ReadDir(dir) // it need not exist yet
	for _, entry := range entries {
		other := entry.Name()
		for i := 0; i <= len(name) && len(other) == len(name)+1+stampDigits; i++ {
			if other[:i+1] == name[:i]+"_" && other[i+1+stampDigits:] == name[i:] && strings.Trim(other[i+1:i+1+stampDigits], "0123456789") == "" {
				rolled = append(rolled, dir+other)
			}
		}
	}
	return rolled
}

// clearUnwritten empties a file that got no row, since it would pass for this run's.
func (o *output) clearUnwritten() error {
	if o.written || o.CreateEmpty || o.IfExists != "" {
		return nil
	}
	var content []byte
	if strings.EqualFold(o.FileType, "json") {
		content = []byte("[]\n")
	} else if o.hasHeader() && len(o.Fields) > 0 {
		content = append(o.dialect().AppendHeader(nil, o.Fields), '\n')
	}
	return errors.Join(os.MkdirAll(filepath.Dir(o.path), 0o755), os.WriteFile(o.path, compress.Append(o.Compression, nil, content), 0o644)) //nolint:gosec // for others to read
}

func (o *output) hasHeader() bool { return o.HasHeader && strings.EqualFold(o.FileType, "csv") }

func (o *output) dialect() codec.Dialect { return codec.Dialect{Delimiter: cmp.Or(o.Delimiter, ",")} }

// rejoin makes one file again of those that the action has rolled, as it does at each row with a new column.
func (o *output) rejoin() error {
	pieces := slices.DeleteFunc(rolledBeside(o.path), func(path string) bool { return slices.Contains(o.rolled, path) })
	if len(pieces) > 0 && strings.EqualFold(o.IfExists, "replace") && o.info != nil && o.info.Size() > 0 {
		pieces = pieces[1:] // it is the file from before
	}
	if len(pieces) == 0 {
		return nil
	}
	err := errors.New("the columns have changed; give the action hasHeader, or fields")
	if len(o.Fields) > 0 {
		err = errors.New("the file from before could not be continued")
	} else if o.hasHeader() {
		err = csvFiles{o.dialect(), o.Compression}.join(pieces, o.path)
	}
	if err != nil {
		return fmt.Errorf("%s has only the last rows, and the others are beside it, from %s on: %w", o.path, filepath.Base(pieces[0]), err)
	}
	return nil
}
