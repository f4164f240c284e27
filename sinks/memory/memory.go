// Package memory is the action that gives rows to other rules.
package memory

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"runnel/internal/journal"
	"runnel/internal/mqttconn"
	"runnel/internal/pipes"
	"runnel/internal/props"
	"runnel/internal/template"
	"runnel/sinks"
	"runnel/sql/value"
)

type config struct {
	sinks.Format
	Topic        string `json:"topic" required:"true" syntax:"template" doc:"The topic, which can be a template over the row."`
	RowkindField string `json:"rowkindField" syntax:"column" doc:"The column that says what a row does to a lookup table: insert, update, upsert or delete."`
	KeyField     string `json:"keyField" syntax:"column" doc:"The column with the key of a row to delete, if it is not the table's KEY."`
}

// Type declares the action.
func Type(hub *pipes.Hub, jsonDepth int) sinks.Type {
	check := func(set props.Set) (*sinks.Action, error) {
		c := new(config)
		if err := props.Decode(set, c); err != nil {
			return nil, err
		}
		topic, err := mqttconn.ParseTopic(c.Topic)
		if err != nil {
			return nil, err
		}
		// Rows stay rows, so what would encode or gather them means nothing.
		c.Format.Format, c.Compression, c.BatchSize, c.LingerInterval = "", "", 0, 0
		c.Split()
		action, err := sinks.NewAction(&c.Format, topic, func(env sinks.Env) (sinks.Sink, error) {
			return &sink{config: c, env: env, jsonDepth: jsonDepth, writer: hub.NewWriter(env.Rule + "/" + filepath.Base(env.Dir))}, nil
		})
		if err == nil {
			action.Pipe = coveringFilter(topic)
		}
		return action, err
	}
	return sinks.Type{
		Name: "memory", Declaration: props.Declared[config](), Check: check,
		Doc: "Gives rows to the streams and tables of the type memory whose topic matches.",
	}
}

func coveringFilter(topic *template.Template) string {
	if topic.Fixed {
		return topic.Prefix
	}
	return topic.Prefix[:strings.LastIndexByte(topic.Prefix, '/')+1] + "#"
}

type sink struct {
	sinks.Immediate
	*config
	env       sinks.Env
	jsonDepth int
	writer    *pipes.Writer

	// flags are those of the batch in hand, and 0 before its first row.
	flags   journal.Flags
	payload []byte
	unheard int64
	topic   []byte
	status  sinks.Status
}

// Write implements sinks.Sink.
func (s *sink) Write(item *sinks.Item) error {
	if err := item.Parse(s.jsonDepth); err != nil {
		return err
	}
	rows, err := item.Rows()
	if s.flags == 0 {
		if s.flags = journal.Unshaped; s.env.Acknowledged() {
			s.flags |= journal.WithQoS(1)
		}
	}
	for _, row := range rows {
		if failure := s.writeRow(item, row); failure != nil {
			err = failure
		}
	}
	return err
}

func (s *sink) writeRow(item *sinks.Item, row value.Value) error {
	change := pipes.Change{Row: row, KeyField: s.KeyField, Arena: item.Arena}
	if s.RowkindField != "" {
		switch kind := row.Member(s.RowkindField, item.Arena); {
		case kind.IsNull():
		case kind.Kind() != value.Text || !slices.Contains([]string{"insert", "update", "upsert", "delete"}, kind.Text()):
			return fmt.Errorf("rowkindField: expected insert, update, upsert or delete, not %v", kind)
		default:
			change.Deletes = kind.Text() == "delete"
		}
	}
	s.payload = row.AppendJSON(s.payload[:0])
	heard, err := s.writer.Write(item.Batch, &journal.Message{Topic: item.Place, Payload: s.payload, Flags: s.flags}, &change)
	if !heard {
		s.unheard, s.topic = s.unheard+1, append(s.topic[:0], item.Place...)
	}
	return err
}

// Flush implements sinks.Sink.
func (s *sink) Flush(time.Time) (time.Time, error) {
	if s.unheard > 0 {
		s.status.Refused.Add(s.unheard, "no running rule reads the topic "+string(s.topic))
	}
	s.flags, s.unheard = 0, 0
	err := s.writer.Flush()
	if s.status.Up(); err != nil {
		s.status.Down(err)
	}
	s.status.Backlog, s.status.Unsaved = s.writer.Held(), s.writer.Held()
	return time.Time{}, err
}

// Status implements sinks.Sink.
func (s *sink) Status() sinks.Status { return s.status }
