// Package log is the action that writes its results to the daemon's log.
package log

import (
	"runnel/internal/props"
	"runnel/sinks"
)

// Type declares the action.
func Type() sinks.Type {
	return sinks.Type{Name: "log", Doc: "Writes results to the daemon's log.", Declaration: props.Declared[sinks.Format](), Check: check}
}

func check(set props.Set) (*sinks.Action, error) {
	var format sinks.Format
	if err := props.Decode(set, &format); err != nil {
		return nil, err
	}
	return sinks.Logging(&format)
}
