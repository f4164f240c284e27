// Package asset is the action that sets the properties of assets.
package asset

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"runnel/internal/assets"
	"runnel/internal/props"
	"runnel/internal/template"
	"runnel/sinks"
	"runnel/sql/value"
)

type config struct {
	Asset      string            `json:"asset" syntax:"template" doc:"The asset's id, which can be a template over the row."`
	AssetField string            `json:"assetField" syntax:"column" doc:"The column with the asset's id, in place of asset."`
	Properties map[string]string `json:"properties" syntax:"column" doc:"The column for each property. Without it, each column sets the property of its name, if there is one."`
	TimeField  string            `json:"timeField" syntax:"column" doc:"The column with the time of the values, as a datetime or in Unix milliseconds. Without it, that is when they are set."`

	_         struct{} `group:"Output of a task's flow"`
	Param     string   `json:"param" syntax:"column" doc:"The column that has the value. The task binds it to a property."`
	ParamType string   `json:"paramType" choices:"STRING INTEGER DOUBLE OBJECT" doc:"The type that this property must have."`

	sinks.Format
}

func (c *config) place() (*template.Template, error) {
	switch {
	case c.Param != "" || c.ParamType != "":
		return nil, errors.New("param and paramType are for a stored flow that a task of a model runs; a rule needs asset or assetField")
	case c.Asset == "" == (c.AssetField == ""):
		return nil, errors.New("give either asset or assetField")
	case c.Asset == "":
		return nil, nil
	}
	return template.Parse("asset", c.Asset, sinks.PlacePrinter(func(rune, bool) bool { return false }))
}

// Type declares the action.
func Type(jsonDepth int) sinks.Type {
	check := func(set props.Set) (*sinks.Action, error) {
		c := new(config)
		if err := props.Decode(set, c); err != nil {
			return nil, err
		}
		place, err := c.place()
		if err != nil {
			return nil, err
		}
		// Each row is an update, so what would encode or gather them means nothing.
		c.Format.Format, c.Compression, c.SendSingle = "", "", true
		return sinks.NewAction(&c.Format, place, func(env sinks.Env) (sinks.Sink, error) {
			return &sink{config: c, env: env, jsonDepth: jsonDepth, names: slices.Sorted(maps.Keys(c.Properties))}, nil
		})
	}
	return sinks.Type{Name: assets.Connector, Declaration: props.Declared[config](), Check: check, Doc: "Sets the properties of assets, which runs their tasks."}
}

type sink struct {
	sinks.Immediate
	*config
	env       sinks.Env
	jsonDepth int
	// names are those of the Properties.
	names  []string
	writer *assets.Writer
	id     []byte
	status sinks.Status
}

// UseWriter implements assets.Setter.
func (s *sink) UseWriter(writer *assets.Writer) { s.writer = writer }

// Write implements sinks.Sink.
func (s *sink) Write(item *sinks.Item) error {
	update := assets.Update{Asset: item.Place, Loose: len(s.names) == 0}
	if s.AssetField != "" {
		id := item.Row.Member(s.AssetField, item.Arena)
		if id.IsNull() {
			return fmt.Errorf("assetField: there is no %q in %v", s.AssetField, item.Row)
		}
		s.id = id.AppendText(s.id[:0])
		update.Asset = s.id
	}
	if s.TimeField != "" {
		at, err := item.Row.Member(s.TimeField, item.Arena).ToTime()
		if err != nil {
			return fmt.Errorf("timeField: %w, in %v", err, item.Row)
		}
		update.Time = at.UnixMilli()
	}
	if err := item.Parse(s.jsonDepth); err != nil {
		return err
	}
	rows, err := item.Rows()
	for _, row := range rows {
		update.Values = s.values(row, item.Arena)
		if failure := s.writer.Write(item.Batch, &update); failure != nil {
			err = failure
		}
	}
	return err
}

func (s *sink) values(row value.Value, arena *value.Arena) []value.Member {
	if len(s.names) == 0 {
		return row.Members(arena)
	}
	row = row.Opened(arena)
	values := arena.Members(len(s.names))
	for _, name := range s.names {
		values = append(values, value.Member{Name: name, Value: row.Member(s.Properties[name], arena)})
	}
	return values
}

// Flush implements sinks.Sink.
func (s *sink) Flush(now time.Time) (time.Time, error) {
	err := s.writer.Flush(now, s.env.Acknowledged())
	if s.status.Up(); err != nil {
		s.status.Down(err)
	}
	s.status.Backlog, s.status.Unsaved, s.status.Refused = s.writer.Held(), s.writer.Held(), s.writer.Refused
	return time.Time{}, err
}

// Status implements sinks.Sink.
func (s *sink) Status() sinks.Status { return s.status }
