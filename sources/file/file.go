// Package file is the source that reads a file, a folder or a glob.
package file

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"runnel/internal/fileroot"
	"runnel/internal/props"
	"runnel/internal/rowfile"
	"runnel/internal/textfile"
	"runnel/sources"
	"runnel/sql"
)

const typeRaw = "raw"

// The values of actionAfterRead.
const (
	keep = iota
	remove
	move
)

type settings struct {
	FileType         string         `json:"fileType" choices:"lines json csv raw" doc:"How a file is cut into rows, raw being all of it as one message; found from the file if unset."`
	Path             string         `json:"path" doc:"The folder in which DATASOURCE is; a relative one starts at the first file root."`
	Interval         props.Duration `json:"interval" doc:"The time after which a file is read again, or a folder searched for new and changed files; with follow, the time between looks."`
	Follow           *bool          `json:"follow" doc:"Whether to go on reading as files grow, roll and appear; unset, only a folder with no interval is watched."`
	SettleTime       props.Duration `json:"settleTime" default:"3s" doc:"How long a file must be unchanged to count as complete."`
	SendInterval     props.Duration `json:"sendInterval" doc:"The pause after each row."`
	ActionAfterRead  uint           `json:"actionAfterRead" doc:"What becomes of a file whose rows are durable: 0 keeps it, 1 deletes it, and 2 moves it to moveTo."`
	MoveTo           string         `json:"moveTo" doc:"The folder for actionAfterRead 2, which is created."`
	HasHeader        *bool          `json:"hasHeader" doc:"Whether the first line of csv names the columns; found from the file if neither this nor columns is set."`
	Columns          []string       `json:"columns" doc:"The names of the columns of csv that has no header."`
	IgnoreStartLines uint16         `json:"ignoreStartLines" doc:"How many lines to pass over at the start of each file, blank ones included."`
	IgnoreEndLines   uint16         `json:"ignoreEndLines" doc:"How many lines to leave out at the end of each file, blank ones included."`
	Decompression    string         `json:"decompression" choices:"gzip zstd zlib flate zip" doc:"How the files are compressed; gzip and zstd are found from the file, unless it is raw. A zip archive must hold one file."`
	Encoding         string         `json:"encoding" doc:"The name of the text's encoding, such as windows-1252, if it is not UTF-8 and has no byte order mark."`
	Delimiter        string         `json:"delimiter" doc:"The text between the cells of csv, unless the stream has a DELIMITER; found from the file if unset."`
	Decimal          string         `json:"decimal" choices:". ," doc:"The decimal mark in csv; found from the file if unset."`
	DateOrder        string         `json:"dateOrder" choices:"dmy mdy text" doc:"The order in dates such as 01/02/2024 in csv, or text to leave all dates as written; found from the file if unset."`

	Cells          *rowfile.Cells `json:"cells" doc:"Cuts csv into columns in just this way, and leaves each cell text. With hasHeader, a column takes the cell of its name, and the others pair up in order."`
	NamePattern    string         `json:"namePattern" doc:"A regular expression that the name of a file in a folder or glob must match."`
	ExcludePattern string         `json:"excludePattern" doc:"One that it must not match."`
	Subfolders     bool           `json:"subfolders" doc:"Whether the folders within a folder are read too, at any depth, less hidden ones and links."`
	Optional       bool           `json:"optional" doc:"Whether a reading that is made once ends, and does not wait, if there is no file."`

	// wanted and unwanted are the patterns, if they are set.
	wanted, unwanted *regexp.Regexp

	_ struct{} `ignore:"parallel isTable bufferLength concurrency"`
	_ struct{} `refuse:"mergeField merger payloadField payloadBatchField payloadFormat"`
}

func parse(set props.Set) (*settings, error) {
	s := new(settings)
	if err := props.Decode(set, s); err != nil {
		return nil, err
	}
	if s.ActionAfterRead > move {
		return nil, errors.New("actionAfterRead: expected 0 to keep a file, 1 to delete it or 2 to move it")
	} else if s.ActionAfterRead == move && s.MoveTo == "" {
		return nil, errors.New("moveTo is required when actionAfterRead is 2")
	}
	var err error
	if s.wanted, err = compileIfSet(s.NamePattern); err != nil {
		return nil, fmt.Errorf("namePattern: %w", err)
	}
	if s.unwanted, err = compileIfSet(s.ExcludePattern); err != nil {
		return nil, fmt.Errorf("excludePattern: %w", err)
	}
	_, err = textfile.NewReader(nil, s.Encoding)
	return s, cmp.Or(err, (&rowfile.Options{Delimiter: s.Delimiter}).Check())
}

func compileIfSet(pattern string) (*regexp.Regexp, error) {
	if pattern == "" {
		return nil, nil
	}
	return regexp.Compile(pattern)
}

// leavesOut reports whether the patterns are against a file.
func (s *settings) leavesOut(e *entry) bool {
	name := filepath.Base(e.path)
	return !e.extra && (s.wanted != nil && !s.wanted.MatchString(name) || s.unwanted != nil && s.unwanted.MatchString(name))
}

// Limits are the daemon's.
type Limits struct{ PayloadSize, JSONDepth int }

// job is what a stream and its settings ask for.
type job struct {
	*settings
	Limits
	roots  *fileroot.Roots
	stream *sql.Stream
	// pattern is the absolute path of the file, folder or glob.
	pattern string
	options rowfile.Options
	// reloads says that it is a table whose rows each reading replaces.
	reloads bool
	// takers has the patterns whose files some reading deletes or moves.
	takers *sync.Map
}

func (j *job) locate() (err error) {
	if j.pattern = j.stream.Options.Datasource; j.Path != "" || !filepath.IsAbs(j.pattern) {
		j.pattern = filepath.Join(j.Path, j.pattern)
	}
	if j.pattern == "" {
		return errors.New("DATASOURCE: expected the name of a file or a folder, or a glob")
	}
	j.pattern = j.roots.Absolute(j.pattern)
	resolved, err := j.roots.Resolve(j.pattern)
	if err != nil {
		return fmt.Errorf("DATASOURCE: %w", err)
	}
	if _, absent := os.Lstat(resolved); absent != nil {
		if _, err := filepath.Match(resolved, ""); err != nil || strings.Contains(resolved, "**") {
			return errors.New("DATASOURCE: a glob can have *, ? and [a-z], each within one name")
		}
	}
	if j.ActionAfterRead != move {
		return nil
	}
	if j.MoveTo, err = j.roots.Resolve(j.MoveTo); err != nil {
		return fmt.Errorf("moveTo: %w", err)
	}
	if j.MoveTo == resolved || j.MoveTo == filepath.Dir(resolved) && !isFolder(resolved) {
		return errors.New("moveTo: it is the folder that is read")
	}
	return nil
}

// chooseOptions works out from the settings and the stream how a file is read.
func (j *job) chooseOptions() error {
	stream, format := j.stream, j.stream.Format()
	o := rowfile.Options{
		Type: j.FileType, Encoding: j.Encoding, Delimiter: cmp.Or(stream.Options.Delimiter, j.Delimiter), Decimal: j.Decimal, DateOrder: j.DateOrder,
		Header: j.HasHeader, Names: j.Columns, Cells: j.Cells, Unnamed: "cols", Declared: stream.Columns,
		SkipLines: int(j.IgnoreStartLines), SkipLastLines: int(j.IgnoreEndLines), MaxRow: j.PayloadSize, SkipLarge: true,
	}
	switch {
	case j.Cells != nil:
		if o.Type = rowfile.CSV; cmp.Or(j.FileType, o.Type) != o.Type || format == sql.FormatBinary {
			return errors.New("cells: it is for csv")
		} else if o.Delimiter == "" && j.Cells.Line == "" || len(j.Columns)+len(stream.Columns) == 0 && j.Cells.Line == "" {
			return errors.New("cells: it needs a delimiter and columns, or else its line")
		}
	case j.FileType == typeRaw || format == sql.FormatBinary && j.FileType == "":
		if j.FileType, o.Type = typeRaw, ""; o.SkipLines+o.SkipLastLines > 0 {
			return errors.New("ignoreStartLines and ignoreEndLines do not go with a raw file")
		}
	case format == sql.FormatBinary && j.FileType != rowfile.Lines:
		return errors.New(`fileType: FORMAT="binary" needs raw or lines`)
	case format == sql.FormatBinary:
		o.Verbatim = true
	case format == sql.FormatDelimited && j.FileType == rowfile.Lines:
		// Each line is what a delimited message would be.
		o.Type, o.Unnamed, o.Delimiter, o.Header = rowfile.CSV, "", cmp.Or(o.Delimiter, ","), cmp.Or(o.Header, new(false))
	case j.FileType == "" && (format == sql.FormatDelimited || len(j.Columns) > 0):
		o.Type = rowfile.CSV
	}
	if len(o.Names) > 0 {
		o.Header = cmp.Or(o.Header, new(false))
	} else {
		for _, column := range stream.Columns {
			o.Names = append(o.Names, column.Name)
		}
	}
	if stream.Options.TimestampFormat != "" {
		o.DateOrder = cmp.Or(o.DateOrder, "text") // the format is that of the dates as written
	}
	j.options = o
	return j.options.Check()
}

// Type declares the source.
func Type(roots *fileroot.Roots, limits Limits) sources.Type {
	takers := new(sync.Map)
	return sources.Type{
		Name: "file", Doc: "Reads lines, json or csv files, once, at an interval, or as they grow and roll.",
		DatasourceDoc: "The name of a file or a folder, or a glob, within path.",
		MetaNames:     []string{"file"}, Rereadable: true, Positioned: true,
		Declaration: props.Declared[settings](), Defaults: props.Set{}, Inherit: props.Set.Over,
		CheckSettings: func(set props.Set) error {
			_, err := parse(set)
			return err
		},
		Ends: func(stream *sql.Stream, set props.Set) bool {
			s, err := parse(set)
			j := &job{settings: s, roots: roots, stream: stream}
			if err != nil || j.locate() != nil {
				return false
			}
			info, err := os.Stat(j.pattern)
			return j.modeFor(&scope{isFolder: err == nil && info.IsDir()}) == once
		},
		Check: func(stream *sql.Stream, set props.Set) (sources.Starter, error) {
			s, err := parse(set)
			if err != nil {
				return nil, err
			}
			j := &job{settings: s, Limits: limits, roots: roots, stream: stream, takers: takers}
			if stream.IsTable {
				j.reloads = s.Interval > 0
				s.Interval, s.SendInterval, s.Follow, s.ActionAfterRead = 0, 0, new(false), keep
			}
			return func(to sources.Receiver, _ bool) sources.Source {
				return sources.StartPump(to, (&reading{job: j}).run)
			}, cmp.Or(j.locate(), j.chooseOptions())
		},
	}
}
