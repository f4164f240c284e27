package main

import (
	"log/slog"

	"runnel/internal/config"
	"runnel/internal/engine"
	"runnel/internal/finite"
	"runnel/internal/outbox"
)

// openForRun gives engines that use the caller's files, and give up no output for want of room.
func openForRun(settings config.Config, log *slog.Logger) finite.Opener {
	settings.FileRoots, settings.WhenFull = []string{".", "/"}, outbox.Block
	settings.File, settings.RulesDir = "", ""
	return func(adapt func(*engine.Options)) (*engine.Engine, func() error, error) {
		d, err := startTemporary(settings, log, adapt)
		if err != nil {
			return nil, nil, err
		}
		return d.engine, d.close, nil
	}
}
