package main

import (
	"log/slog"

	"runnel/internal/config"
	"runnel/internal/fileroot"
	"runnel/internal/outbox"
	"runnel/sinks"
	kafkasink "runnel/sinks/kafka"
	"runnel/sources"
	kafkasource "runnel/sources/kafka"
)

func init() {
	wirings = append(wirings, func(c *config.Config, _ *fileroot.Roots, budget *outbox.Budget, _ *slog.Logger) ([]sources.Type, []sinks.Type) {
		return []sources.Type{kafkasource.Type(int(c.PayloadSize))}, []sinks.Type{kafkasink.Type(budget)}
	})
}
