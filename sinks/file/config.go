// Package file is the action that writes rolling lines, json and csv files.
//
// Each rendered path is a series of files (series.go). Records wait in memory
// for a moment and are then appended to the series' current file (output.go).
// A ledger says which files are ours and how far each got (ledger.go), which
// is how a replay after a crash adds each record exactly once.
package file

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/text/encoding"

	"runnel/internal/fileroot"
	"runnel/internal/props"
	"runnel/internal/template"
	"runnel/sinks"
	"runnel/sql"
)

const (
	typeLines, typeJSON, typeCSV                 = "lines", "json", "csv"
	patternNone, patternPrefix, patternSuffix    = "none", "prefix", "suffix"
	existsReplace, existsAppend, existsOverwrite = "replace", "append", "overwrite"
)

type config struct {
	sinks.Format
	Path           string         `json:"path" required:"true" syntax:"template" doc:"A template over the row. It must lie beneath a file root, and a relative one starts at the first. Folders are created."`
	FileType       string         `json:"fileType" default:"lines" choices:"lines json csv" doc:"lines has a record a line. json is one array of records, and needs the format json. csv needs the format delimited, which is then the default."`
	Interval       props.Duration `json:"interval" default:"250ms" doc:"A row is in the file at most this long after it arrives."`
	IfExists       string         `json:"ifExists" default:"replace" choices:"replace append overwrite" doc:"For a file at path that the action did not write: replace moves it aside, append continues it, and overwrite discards it."`
	EscapeFormulas bool           `json:"escapeFormulas" default:"true" doc:"In csv, put a ' before text that a spreadsheet would compute."`

	LineEnding  *string `json:"lineEnding" doc:"What ends each record of a lines file, if not a line feed."`
	Preamble    string  `json:"preamble" doc:"Text at the start of each lines file."`
	Postamble   string  `json:"postamble" doc:"Text at the end of each lines file."`
	Encoding    string  `json:"encoding" doc:"That of a lines file, such as windows-1252, if it is not UTF-8. A character that it lacks is written as ?."`
	CreateEmpty bool    `json:"createEmpty" doc:"Make the file when the rule first starts, even if no row comes. It needs a fixed path."`

	RollingInterval    props.Duration `json:"rollingInterval" doc:"Roll once a file has been open this long, even if no more rows come."`
	CheckInterval      props.Duration `json:"checkInterval" doc:"Accepted. Files roll on time whatever it says."`
	RollingCount       uint64         `json:"rollingCount" doc:"Roll at this many records."`
	RollingSize        props.Size     `json:"rollingSize" doc:"Roll at this many bytes, counted before compression."`
	RollingNamePattern string         `json:"rollingNamePattern" default:"none" choices:"none prefix suffix" doc:"Where the time of its creation goes in the current file's name."`

	MaxFiles     uint32         `json:"maxFiles" doc:"Keep so many rolled files, counted over all paths of the action, and delete the oldest."`
	MaxAge       props.Duration `json:"maxAge" doc:"Delete a rolled file this long after its roll."`
	MaxTotalSize props.Size     `json:"maxTotalSize" doc:"Keep rolled files of so many bytes, counted over all paths of the action, and delete the oldest."`

	// ending is LineEnding or its default.
	ending string
	// charset is nil for UTF-8.
	charset encoding.Encoding
	// templateColumns is the header over what the dataTemplate writes.
	templateColumns []string

	_ struct{} `amend:"sendSingle" default:"true" doc:"Make a record of each row, and not of the array of a result's rows."`
	_ struct{} `amend:"hasHeader" doc:"In csv, start each file with a header."`
	_ struct{} `amend:"compression" choices:"none gzip zstd" doc:"The file can be unpacked between any two writes. Put the extension in path yourself."`
	_ struct{} `refuse:"rollingHook rollingHookProps"`
}

// Limits bound what one action holds.
type Limits struct {
	OpenFiles int
	// Paths is how many current files it keeps track of. Past it the oldest is rolled.
	Paths int
}

// Type declares the action.
func Type(roots *fileroot.Roots, limits Limits) sinks.Type {
	taken := &claims{owners: map[string]*sink{}}
	check := func(set props.Set) (*sinks.Action, error) {
		c, paths, action, err := checkAction(set, roots)
		if err != nil {
			return nil, err
		}
		action.Exclusive = "the file " + paths.pattern
		action.Open = func(env sinks.Env) (sinks.Sink, error) { return open(c, paths, taken, limits, env) }
		return action, nil
	}
	return sinks.Type{
		Name: "file", Doc: "Writes lines, json or csv files, and rolls, compresses and deletes them.",
		Declaration: props.Declared[config](), Check: check, Files: inventory{roots},
	}
}

// checkAction returns an action that cannot be opened yet.
func checkAction(set props.Set, roots *fileroot.Roots) (c *config, p *paths, action *sinks.Action, err error) {
	if c, err = parseConfig(set); err != nil {
		return nil, nil, nil, err
	}
	if p, err = newPaths(c.Path, roots); err != nil {
		return nil, nil, nil, err
	}
	if c.CreateEmpty && (!p.template.Fixed || c.RollingNamePattern != patternNone) {
		return nil, nil, nil, errors.New("createEmpty needs a fixed path, and the rollingNamePattern none")
	}
	action, err = sinks.NewUnhurriedAction(&c.Format, p.template, nil)
	return c, p, action, err
}

func parseConfig(set props.Set) (*config, error) {
	c := new(config)
	if err := props.Decode(set, c); err != nil {
		return nil, err
	}
	if only := map[string]string{typeJSON: sql.FormatJSON, typeCSV: sql.FormatDelimited}[c.FileType]; only != "" {
		if err := props.Choose("format", &c.Format.Format, only); err != nil {
			return nil, fmt.Errorf("a %s file needs the format %s", c.FileType, only)
		}
	}
	if err := c.checkText(); err != nil {
		return nil, err
	}
	c.HasHeader = c.HasHeader && c.FileType == typeCSV
	singleGiven, _ := set.Split([]string{"sendSingle"})
	return c, c.suitTemplate(len(singleGiven) > 0)
}

// suitTemplate gives a dataTemplate the data that it was written for, and a header that matches what it writes.
func (c *config) suitTemplate(singleGiven bool) error {
	if c.DataTemplate == "" {
		return nil
	}
	data, err := template.Parse("dataTemplate", c.DataTemplate, template.PrintData)
	if err != nil {
		return err
	}
	c.SendSingle = c.SendSingle && (singleGiven || !data.ReadsArray)
	if c.HasHeader && !c.Selects() {
		if c.templateColumns = data.Columns(cmp.Or(c.Delimiter, ",")); c.templateColumns == nil {
			return errors.New("hasHeader needs a dataTemplate with one plain field in each cell, such as {{.a}},{{.b}}; compute the columns in the SELECT")
		}
	}
	return nil
}

// layout differs between configurations whose records cannot share a file.
func (c *config) layout() string {
	layout := fmt.Sprint(c.FileType, " ", c.Format.Format, " ", c.RollingNamePattern, " ", c.Compression)
	if c.Format.Format == sql.FormatDelimited {
		layout += fmt.Sprintf(" %q %t %q", c.Delimiter, c.HasHeader, slices.Concat(c.Fields, c.templateColumns))
	}
	if !c.isPlainText() {
		layout += fmt.Sprintf(" %q %q %q %q", c.ending, c.Preamble, c.Postamble, c.Encoding)
	}
	return layout
}
