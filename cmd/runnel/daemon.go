package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"runnel/api"
	"runnel/internal/broker"
	"runnel/internal/config"
	"runnel/internal/disk"
	"runnel/internal/engine"
	"runnel/internal/fileroot"
	"runnel/internal/logfile"
	"runnel/internal/mqttconn"
	"runnel/internal/outbox"
	"runnel/internal/props"
	"runnel/internal/store"
	"runnel/internal/webserver"
	"runnel/sql"
)

// The folders in the data folder, beside the engine's.
const storeDir, logDir, filesDir = "store", "log", "files"

// daemon is the running parts.
type daemon struct {
	config *config.Config
	log    *slog.Logger
	engine *engine.Engine
	roots  *fileroot.Roots
	budget *outbox.Budget
	// broker is nil unless the embedded one runs.
	broker *broker.Broker
	url    string
	failed chan error
	// adapt, if it is set, changes the engine's options.
	adapt func(*engine.Options)
	// closers undo the start, from the last.
	closers []func() error
}

func startDaemon(c *config.Config, console io.Writer) (*daemon, error) {
	d := &daemon{config: c, failed: make(chan error, 1), log: slog.New(slog.NewTextHandler(console, nil))}
	if err := d.start(console); err != nil {
		return nil, errors.Join(err, d.close())
	}
	return d, nil
}

func (d *daemon) start(console io.Writer) error {
	// Other users may pass through to the files that rules write. The daemon's own folders are private.
	if err := os.MkdirAll(d.config.Data, 0o755); err != nil {
		return err
	}
	// The store's lock comes first, so that a second daemon touches nothing.
	db, err := store.Open(filepath.Join(d.config.Data, storeDir), func(err error) { d.log.Warn("the store", "error", err) })
	if err != nil {
		return err
	}
	d.closers = append(d.closers, db.Close)
	if err := d.openLog(console); err != nil {
		return err
	}
	if db.Damage != "" {
		d.log.Error(db.Damage)
	}
	listener, url, err := webserver.Listen(d.config.Listen, d.config.TLSCert, d.config.TLSKey)
	if d.url = url; err != nil {
		return fmt.Errorf("the REST API: %w", err)
	}
	if err := d.startEngine(db); err != nil {
		return errors.Join(err, listener.Close())
	}
	_ = d.reload() // it has been logged, and the rules that were stored run
	d.serve(listener)
	d.log.Info("Runnel has started", "version", currentVersion(), "rest", d.url, "data", d.config.Data)
	return nil
}

// reload reads the folder of rule files, if there is one.
func (d *daemon) reload() error {
	if d.config.RulesDir == "" {
		return nil
	}
	err := d.engine.LoadFolder(d.config.RulesDir)
	if err == nil {
		d.log.Info("the rule files are loaded", "folder", d.config.RulesDir)
		return nil
	}
	for fault := range strings.Lines(err.Error()) {
		d.log.Error("not loaded, so the version before stays", "error", strings.TrimSpace(fault))
	}
	return err
}

func (d *daemon) openLog(console io.Writer) error {
	file, err := logfile.Open(filepath.Join(d.config.Data, logDir), int64(d.config.LogSize))
	if err != nil {
		return err
	}
	var level slog.Level
	if err := level.UnmarshalText([]byte(d.config.LogLevel)); err != nil {
		return err
	}
	writers := []io.Writer{file}
	if d.config.LogConsole {
		writers = append(writers, console)
	}
	d.log, d.closers = slog.New(logfile.NewHandler(level, writers...)), append(d.closers, file.Close)
	return nil
}

func (d *daemon) startEngine(db *store.Store) (err error) {
	c := d.config
	if c.BrokerListen != "" {
		d.broker, err = broker.Listen(broker.Options{Address: c.BrokerListen, Password: c.BrokerPassword, MaxPayload: int(c.PayloadSize), Log: d.log})
		if err != nil {
			return fmt.Errorf("the embedded broker: %w", err)
		}
		d.closers = append(d.closers, d.broker.Close)
	}
	pool := mqttconn.NewPool(db.Installation, int(c.PayloadSize), d.log)
	options := engine.Options{
		Dir: c.Data, Store: db, Files: disk.OS{}, Boot: bootID(), Log: d.log,
		SQL: sql.Limits{Size: int(c.SQLSize), Depth: c.SQLDepth}, JSONDepth: c.JSONDepth, GraphOperators: c.GraphOperators,
		StateSize: int64(c.StateSize), ValueSize: int64(c.ValueSize), Zone: time.Local,
		JournalSize: int64(c.JournalSize), SyncAlways: c.JournalSync == "always", CheckpointInterval: time.Duration(c.CheckpointInterval),
	}
	if d.roots, err = fileRoots(c); err != nil {
		return err
	}
	d.budget = &outbox.Budget{MaxSize: int64(c.OutboxSize), WhenFull: c.WhenFull, DeadLetterSize: int64(c.DeadLetterSize)}
	if options.Sources, options.Sinks, err = connectors(c, d.roots, pool, d.broker, d.budget, d.log); err != nil {
		return err
	}
	pacer := newHeapPacer()
	options.Pacer, d.closers = pacer, append(d.closers, pacer.close)
	if d.adapt != nil {
		d.adapt(&options)
	}
	if d.engine, err = engine.Open(options); err != nil {
		return err
	}
	d.closers = append(d.closers, func() error {
		defer pool.Wait()
		return d.engine.Close()
	})
	if pool.Start(); d.broker != nil {
		return d.broker.Start()
	}
	return nil
}

// bootID is new each time where the kernel does not say, so that any crash is taken for a power cut.
func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return cmp.Or(string(id), rand.Text())
}

func (d *daemon) serve(listener net.Listener) {
	handler := api.New(d.engine, api.Options{
		Version: currentVersion(), Token: d.config.Token, RequestSize: int64(d.config.RequestSize), ReadFile: d.roots.ReadFile, Log: d.log,
		DataDir: d.config.Data, FileRoots: d.roots.Paths(), OutboxUsage: d.budget.Usage,
		Broker: props.WithoutCredentials(defaultBroker(d.config, d.broker).Text("server")),
	})
	stop := webserver.Serve(listener, handler, d.log, func(err error) { d.failed <- err })
	d.closers = append(d.closers, func() error {
		d.log.Info("Runnel is stopping")
		return stop()
	})
}

func (d *daemon) close() (err error) {
	for _, closer := range slices.Backward(d.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
