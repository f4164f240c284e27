// Package nop is the action that discards its results.
package nop

import (
	"runnel/internal/props"
	"runnel/sinks"
)

type config struct {
	sinks.Format
	Log bool `json:"log" doc:"Write them to the daemon's log instead."`
}

// Type declares the action.
func Type() sinks.Type {
	return sinks.Type{Name: "nop", Doc: "Shapes results and discards them.", Declaration: props.Declared[config](), Check: check}
}

func check(set props.Set) (*sinks.Action, error) {
	var c config
	if err := props.Decode(set, &c); err != nil {
		return nil, err
	}
	if c.Log {
		return sinks.Logging(&c.Format)
	}
	return sinks.NewUnhurriedAction(&c.Format, nil, func(sinks.Env) (sinks.Sink, error) { return sink{}, nil })
}

type sink struct{ sinks.Immediate }

func (sink) Write(*sinks.Item) error { return nil }
