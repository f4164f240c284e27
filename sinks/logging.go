package sinks

import "log/slog"

// Logging returns an action that writes each item to the daemon's log.
func Logging(format *Format) (*Action, error) {
	return NewUnhurriedAction(format, nil, func(env Env) (Sink, error) {
		return &logSink{log: env.Log, rule: env.Rule, encoder: NewEncoder(format)}, nil
	})
}

type logSink struct {
	Immediate
	log     *slog.Logger
	rule    string
	encoder *Encoder
}

func (s *logSink) Write(item *Item) error {
	payload, err := s.encoder.Append(nil, item) // a log is for reading, so not compressed
	if err == nil {
		s.log.Info("result", "rule", s.rule, "data", string(payload))
	}
	return err
}
