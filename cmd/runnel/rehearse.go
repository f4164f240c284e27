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

// startTemporary starts an empty engine, with no server, in a folder that closing it removes.
func startTemporary(settings config.Config, log *slog.Logger, adapt func(*engine.Options)) (_ *daemon, err error) {
	if settings.Data, err = os.MkdirTemp("", "runnel-"); err != nil {
		return nil, err
	}
	settings.BrokerListen = ""
	d := &daemon{config: &settings, log: log, adapt: adapt, closers: []func() error{func() error { return os.RemoveAll(settings.Data) }}}
	db, err := store.OpenTemporary(settings.Data)
	if err == nil {
		d.closers = append(d.closers, db.Close)
		err = d.startEngine(db)
	}
	if err != nil {
		return nil, errors.Join(err, d.close())
	}
	return d, nil
}

// rehearse checks an import on a temporary engine. A dry run starts no source or action.
func rehearse(settings config.Config, set ruleset.Set) (notes []string, err error) {
	if len(settings.FileRoots) == 0 {
		settings.FileRoots = []string{filepath.Join(settings.Data, filesDir), os.TempDir()}
	}
	d, err := startTemporary(settings, slog.New(slog.DiscardHandler), nil)
	if err != nil {
		return nil, err
	}
	done, err := d.engine.Import(set, engine.ImportMode{DryRun: true})
	return done.Notes, errors.Join(err, d.close())
}
