package main

import (
	"log/slog"

	"runnel/internal/config"
	"runnel/internal/fileroot"
	"runnel/internal/outbox"
	"runnel/internal/pipes"
	"runnel/sinks"
	memorysink "runnel/sinks/memory"
	"runnel/sources"
	memorysource "runnel/sources/memory"
)

func init() {
	wirings = append(wirings, func(c *config.Config, _ *fileroot.Roots, _ *outbox.Budget, _ *slog.Logger) ([]sources.Type, []sinks.Type) {
		hub := new(pipes.Hub)
		return []sources.Type{memorysource.Type(hub, int64(c.StateSize))}, []sinks.Type{memorysink.Type(hub, c.JSONDepth)}
	})
}
