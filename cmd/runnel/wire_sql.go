package main

import (
	"log/slog"

	"runnel/internal/config"
	"runnel/internal/fileroot"
	"runnel/internal/outbox"
	"runnel/sinks"
	sqlsink "runnel/sinks/sql"
	"runnel/sources"
	sqlsource "runnel/sources/sql"
)

func init() {
	wirings = append(wirings, func(c *config.Config, roots *fileroot.Roots, budget *outbox.Budget, _ *slog.Logger) ([]sources.Type, []sinks.Type) {
		return []sources.Type{sqlsource.Type(roots, int64(c.PayloadSize))}, []sinks.Type{sqlsink.Type(roots, budget)}
	})
}
