package engine

import (
	"runnel/sinks"
	"runnel/sources"
)

// SourceTypes returns the kinds of source that streams can have.
func (e *Engine) SourceTypes() []sources.Type { return e.options.Sources }

// SinkTypes returns the kinds of action that rules can have.
func (e *Engine) SinkTypes() []sinks.Type { return e.options.Sinks }
