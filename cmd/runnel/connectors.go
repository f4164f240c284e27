package main

import (
	"cmp"
	"log/slog"
	"os"
	"path/filepath"

	"runnel/internal/broker"
	"runnel/internal/config"
	"runnel/internal/disk"
	"runnel/internal/engine"
	"runnel/internal/fileroot"
	"runnel/internal/httpconn"
	"runnel/internal/mqttconn"
	"runnel/internal/outbox"
	"runnel/internal/pipes"
	"runnel/internal/props"
	"runnel/sinks"
	assetsink "runnel/sinks/asset"
	filesink "runnel/sinks/file"
	kafkasink "runnel/sinks/kafka"
	logsink "runnel/sinks/log"
	memorysink "runnel/sinks/memory"
	mqttsink "runnel/sinks/mqtt"
	"runnel/sinks/nop"
	restsink "runnel/sinks/rest"
	sqlsink "runnel/sinks/sql"
	"runnel/sources"
	assetsource "runnel/sources/asset"
	filesource "runnel/sources/file"
	"runnel/sources/httppull"
	"runnel/sources/httppush"
	kafkasource "runnel/sources/kafka"
	memorysource "runnel/sources/memory"
	mqttsource "runnel/sources/mqtt"
	"runnel/sources/rows"
	sqlsource "runnel/sources/sql"
)

// connectors is the one list of sources and actions. The embedded broker may be nil.
func connectors(c *config.Config, roots *fileroot.Roots, pool *mqttconn.Pool, embedded *broker.Broker, budget *outbox.Budget, log *slog.Logger) ([]sources.Type, []sinks.Type, error) {
	defaults := defaultBroker(c, embedded)
	source := mqttsource.Type(pool, embedded, defaults)
	web := new(httpconn.Pool)
	push := httppush.Type(httppush.Options{
		Address: c.PushListen, Token: c.PushToken, TLSCert: c.TLSCert, TLSKey: c.TLSKey, MaxPayload: int64(c.PayloadSize), Log: log,
	})
	hub := new(pipes.Hub)
	allSources := []sources.Type{
		assetsource.Type(),
		filesource.Type(roots, filesource.Limits{PayloadSize: int(c.PayloadSize), JSONDepth: c.JSONDepth}),
		httppull.Type(web, int64(c.PayloadSize), c.JSONDepth),
		push,
		kafkasource.Type(int(c.PayloadSize)),
		memorysource.Type(hub, int64(c.StateSize)),
		source,
		rows.Type(),
		sqlsource.Type(roots, int64(c.PayloadSize)),
	}
	allSinks := []sinks.Type{
		assetsink.Type(c.JSONDepth),
		filesink.Type(roots, filesink.Limits{OpenFiles: c.OpenFiles, Paths: c.Paths}),
		kafkasink.Type(budget),
		logsink.Type(),
		memorysink.Type(hub, c.JSONDepth),
		mqttsink.Type(pool, defaults, budget),
		nop.Type(),
		restsink.Type(web, budget),
		sqlsink.Type(roots, budget),
	}
	return allSources, allSinks, source.CheckSettings(defaults)
}

func defaultBroker(c *config.Config, embedded *broker.Broker) props.Set {
	server, username, password := cmp.Or(c.MQTTServer, config.DefaultMQTT), c.MQTTUsername, c.MQTTPassword
	if embedded != nil {
		if server, username, password = embedded.URL(), "", c.BrokerPassword; password != "" {
			username = "runnel"
		}
	}
	defaults := props.Set{"server": props.JSON(server)}
	if username != "" || password != "" {
		defaults["username"], defaults["password"] = props.JSON(username), props.JSON(password)
	}
	return defaults
}

func fileRoots(c *config.Config) (*fileroot.Roots, error) {
	roots := c.FileRoots
	if len(roots) == 0 {
		roots = []string{filepath.Join(c.Data, filesDir), os.TempDir()}
	}
	var protected []string
	for _, dir := range []string{storeDir, logDir, engine.JournalDir, engine.ActionsDir} {
		protected = append(protected, filepath.Join(c.Data, dir))
	}
	for _, file := range []string{c.File, c.TLSCert, c.TLSKey, c.RulesDir} {
		if file != "" {
			protected = append(protected, file)
		}
	}
	return fileroot.New(disk.OS{}, roots, protected)
}
