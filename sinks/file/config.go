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
	"strings"
	"time"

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
	Path           string         `json:"path"`
	FileType       string         `json:"fileType"`
	Interval       props.Duration `json:"interval"`
	IfExists       string         `json:"ifExists"`
	EscapeFormulas bool           `json:"escapeFormulas"`

	RollingInterval props.Duration `json:"rollingInterval"`
	// CheckInterval is only validated: a roll on time meets any of them.
	CheckInterval      props.Duration `json:"checkInterval"`
	RollingCount       uint64         `json:"rollingCount"`
	RollingSize        props.Size     `json:"rollingSize"`
	RollingNamePattern string         `json:"rollingNamePattern"`

	MaxFiles     uint32         `json:"maxFiles"`
	MaxAge       props.Duration `json:"maxAge"`
	MaxTotalSize props.Size     `json:"maxTotalSize"`

	// templateColumns is the header over what the dataTemplate writes.
	templateColumns []string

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
		c, err := parseConfig(set)
		if err != nil {
			return nil, err
		}
		paths, err := newPaths(c.Path, roots)
		if err != nil {
			return nil, err
		}
		action, err := sinks.NewAction(&c.Format, paths.template, func(env sinks.Env) (sinks.Sink, error) {
			return open(c, paths, taken, limits, env)
		})
		if err != nil {
			return nil, err
		}
		action.Exclusive = "the file " + paths.pattern
		return action, nil
	}
	return sinks.Type{Name: "file", Declaration: props.Declared[config](), Check: check}
}

func parseConfig(set props.Set) (*config, error) {
	c := &config{Format: sinks.Format{SendSingle: true}, Interval: props.Duration(250 * time.Millisecond), EscapeFormulas: true}
	if err := props.Decode(set, c); err != nil {
		return nil, err
	}
	if strings.EqualFold(c.Compression, "none") {
		c.Compression = ""
	}
	err := cmp.Or(
		props.Choose("fileType", &c.FileType, typeLines, typeJSON, typeCSV),
		props.Choose("rollingNamePattern", &c.RollingNamePattern, patternNone, patternPrefix, patternSuffix),
		props.Choose("ifExists", &c.IfExists, existsReplace, existsAppend, existsOverwrite),
		props.Choose("compression", &c.Compression, "", "gzip", "zstd"),
	)
	if err != nil {
		return nil, err
	}
	if c.Path == "" {
		return nil, errors.New("path is required")
	}
	if only := map[string]string{typeJSON: sql.FormatJSON, typeCSV: sql.FormatDelimited}[c.FileType]; only != "" {
		if err := props.Choose("format", &c.Format.Format, only); err != nil {
			return nil, fmt.Errorf("a %s file needs the format %s", c.FileType, only)
		}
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
	return layout
}
