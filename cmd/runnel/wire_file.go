package main

import (
	"log/slog"

	"runnel/internal/config"
	"runnel/internal/fileroot"
	"runnel/internal/outbox"
	"runnel/sinks"
	"runnel/sources"
	filesource "runnel/sources/file"
)

func init() {
	wirings = append(wirings, func(c *config.Config, roots *fileroot.Roots, _ *outbox.Budget, _ *slog.Logger) ([]sources.Type, []sinks.Type) {
		return []sources.Type{filesource.Type(roots, filesource.Limits{PayloadSize: int(c.PayloadSize), JSONDepth: c.JSONDepth})}, nil
	})
}
