package sinks

import (
	"context"
	"log/slog"
	"time"
)

// Logging returns an action that writes each item to the daemon's log.
func Logging(format *Format) (*Action, error) {
	return NewUnhurriedAction(format, nil, func(env Env) (Sink, error) {
		s := &logSink{log: env.Log.Handler(), rule: env.Rule, encoder: NewEncoder(format)}
		s.gatherer, _ = s.log.(gatherer)
		return s, nil
	})
}

// gatherer is a log that can write a batch's lines at once.
type gatherer interface {
	Gather()
	Flush()
}

type logSink struct {
	Immediate
	log slog.Handler
	// gatherer is nil if the log is none.
	gatherer gatherer
	rule     string
	encoder  *Encoder
	payload  []byte
}

func (s *logSink) Write(item *Item) (err error) {
	ctx := context.Background()
	if s.payload, err = s.encoder.Append(s.payload[:0], item); err != nil || !s.log.Enabled(ctx, slog.LevelInfo) { // a log is for reading, so not compressed
		return err
	}
	if s.gatherer != nil {
		s.gatherer.Gather()
	}
	record := slog.NewRecord(time.Now(), slog.LevelInfo, "result", 0)
	record.AddAttrs(slog.String("rule", s.rule), slog.String("data", string(s.payload)))
	_ = s.log.Handle(ctx, record) // there is nowhere to report it
	return nil
}

func (s *logSink) Flush(time.Time) (time.Time, error) {
	if s.gatherer != nil {
		s.gatherer.Flush()
	}
	return time.Time{}, nil
}
