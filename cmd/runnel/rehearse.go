package main

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"

	"runnel/internal/config"
	"runnel/internal/engine"
	"runnel/internal/ruleset"
	"runnel/internal/store"
)

// rehearse checks an import on an empty engine in a temporary folder. A dry run starts no source or action.
func rehearse(settings config.Config, set ruleset.Set) (notes []string, err error) {
	if len(settings.FileRoots) == 0 {
		settings.FileRoots = []string{filepath.Join(settings.Data, filesDir), os.TempDir()}
	}
	if settings.Data, err = os.MkdirTemp("", "runnel-dry-run-"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(settings.Data)
	db, err := store.Open(filepath.Join(settings.Data, storeDir), func(error) {})
	if err != nil {
		return nil, err
	}
	settings.BrokerListen = ""
	d := &daemon{config: &settings, log: slog.New(slog.DiscardHandler), closers: []func() error{db.Close}}
	if err = d.startEngine(db); err == nil {
		notes, err = d.engine.Import(set, engine.ImportMode{DryRun: true})
	}
	return notes, errors.Join(err, d.close())
}
