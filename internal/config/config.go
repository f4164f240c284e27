// Package config holds the daemon's settings. Flags override RUNNEL_* variables, which override the YAML file.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"runnel/internal/props"
	"runnel/sql"
)

// Config is the daemon's settings. Settings says what each means.
type Config struct {
	// File is the YAML file that they came from, if any.
	File string

	Data      string
	FileRoots []string
	RulesDir  string

	Listen, Token   string
	TLSCert, TLSKey string

	MQTTServer, MQTTUsername, MQTTPassword string
	BrokerListen, BrokerPassword           string
	PushListen, PushToken                  string

	JournalSize, OutboxSize, DeadLetterSize props.Size
	WhenFull                                string
	JournalSync                             string
	CheckpointInterval                      props.Duration

	LogLevel   string
	LogSize    props.Size
	LogConsole bool

	PayloadSize, RequestSize, SQLSize     props.Size
	StateSize, ValueSize                  props.Size
	JSONDepth, SQLDepth, OpenFiles, Paths int
	GraphOperators                        int
}

// DefaultMQTT is the default broker when there is no embedded one.
const DefaultMQTT = "tcp://127.0.0.1:1883"

// Default returns the settings of a daemon that was given none.
func Default() *Config {
	return &Config{
		Data: "data", Listen: "127.0.0.1:9081", PushListen: "127.0.0.1:10081",
		JournalSize: 256 << 20, JournalSync: "second", CheckpointInterval: props.Duration(10 * time.Second),
		OutboxSize: 2 << 30, WhenFull: "dropOldest", DeadLetterSize: 16 << 20,
		LogLevel: "info", LogSize: 8 << 20, LogConsole: true,
		PayloadSize: 4 << 20, RequestSize: 8 << 20, SQLSize: 64 << 10, JSONDepth: 128, SQLDepth: 150, OpenFiles: 256, Paths: 100_000,
		StateSize: 256 << 20, ValueSize: 16 << 20, GraphOperators: 100,
	}
}

// Settings lists what can be set.
func (c *Config) Settings() []Setting {
	return []Setting{
		{Key: "data", Flag: "data", Value: (*text)(&c.Data), Help: "The `folder` for rules, journals and logs"},
		{Key: "fileRoots", Flag: "file-root", Value: &list{items: &c.FileRoots},
			Help: "A `folder` that rules may read and write beneath; can be repeated (default <data>/files and the temporary folder)"},
		{Key: "rulesDir", Flag: "rules-dir", Value: (*text)(&c.RulesDir), Help: "A `folder` of streams and rules as files, read at the start and on SIGHUP"},
		{Key: "listen", Flag: "listen", Value: (*text)(&c.Listen), Help: "The `address` of the REST API; beyond loopback it needs a token"},
		{Key: "token", Value: (*text)(&c.Token), Help: "The bearer token that REST calls must carry"},
		{Key: "tls.cert", Value: (*text)(&c.TLSCert), Help: "The REST API's certificate, as a PEM file"},
		{Key: "tls.key", Value: (*text)(&c.TLSKey), Help: "Its private key, as a PEM file"},
		{Key: "mqtt.server", Flag: "mqtt", Value: (*text)(&c.MQTTServer), Help: "The `URL` of the default broker (default " + DefaultMQTT + ")"},
		{Key: "mqtt.username", Value: (*text)(&c.MQTTUsername), Help: "The username at the default broker"},
		{Key: "mqtt.password", Value: (*text)(&c.MQTTPassword), Help: "The password at the default broker"},
		{Key: "broker.listen", Flag: "broker", Value: (*text)(&c.BrokerListen),
			Help: "Start the embedded broker at this `address`, and make it the default; beyond loopback it needs a password"},
		{Key: "broker.password", Value: (*text)(&c.BrokerPassword), Help: "The password that its clients must give, with any username"},
		{Key: "push.listen", Value: (*text)(&c.PushListen), Help: "The address at which httppush streams take requests; beyond loopback it needs a token"},
		{Key: "push.token", Value: (*text)(&c.PushToken), Help: "The bearer token that those requests must carry"},
		{Key: "journal.maxSize", Value: size{&c.JournalSize, 1 << 20, 1 << 50}, Help: "The disk space of each stream's journal; a full one stops reading"},
		{Key: "journal.sync", Value: choice{&c.JournalSync, []string{"second", "always"}},
			Help: "When acknowledged messages reach the disk: within a second, or always before the acknowledgement"},
		{Key: "checkpoint.interval", Value: interval{&c.CheckpointInterval}, Help: "How long after new work a checkpoint is taken"},
		{Key: "outbox.maxSize", Value: size{&c.OutboxSize, 1 << 20, 1 << 50}, Help: "The disk space for the backlogs of all running rules"},
		{Key: "outbox.whenFull", Value: choice{&c.WhenFull, []string{"dropOldest", "block"}},
			Help: "What the action furthest behind does when that is spent, unless it says: dropOldest, or block its rule"},
		{Key: "outbox.deadLetterSize", Value: size{&c.DeadLetterSize, 4 << 10, 1 << 30}, Help: "The disk space for the messages that each action's target has refused"},
		{Key: "log.level", Value: choice{&c.LogLevel, []string{"debug", "info", "warn", "error"}}, Help: "The least that is logged: debug, info, warn or error"},
		{Key: "log.maxSize", Value: size{&c.LogSize, 64 << 10, 1 << 40}, Help: "The disk space of the files in <data>/log"},
		{Key: "log.console", Value: (*boolean)(&c.LogConsole), Help: "Whether the log also goes to standard error"},
		{Key: "limits.payloadSize", Value: size{&c.PayloadSize, 1 << 10, 256 << 20}, Help: "A larger payload is counted and skipped"},
		{Key: "limits.jsonDepth", Value: count{&c.JSONDepth, 1, 10_000}, Help: "A payload nested deeper is counted and skipped"},
		{Key: "limits.requestSize", Value: size{&c.RequestSize, 1 << 10, 1 << 30}, Help: "A larger REST body is refused"},
		{Key: "limits.sqlSize", Value: size{&c.SQLSize, 1 << 10, 16 << 20}, Help: "A longer statement is refused"},
		{Key: "limits.sqlDepth", Value: count{&c.SQLDepth, 1, sql.MaxDepth}, Help: "A statement nested deeper is refused"},
		{Key: "limits.graphOperators", Value: count{&c.GraphOperators, 1, 5000}, Help: "A flow with more operators, those of its sub-flows included, is refused"},
		{Key: "limits.stateSize", Value: size{&c.StateSize, 1 << 10, 1 << 30}, Help: "A rule that remembers this much loses the rows that would add to it"},
		{Key: "limits.valueSize", Value: size{&c.ValueSize, 1 << 10, 1 << 30}, Help: "A function that would build a larger value fails its row"},
		{Key: "limits.openFiles", Value: count{&c.OpenFiles, 1, 1 << 20}, Help: "Past this a file action closes its least recently used file"},
		{Key: "limits.paths", Value: count{&c.Paths, 1, 1 << 30}, Help: "Past this many current files a file action rolls its oldest"},
	}
}

// Check refuses settings that do not go together.
func (c *Config) Check() error {
	switch {
	case c.Data == "":
		return errors.New("data: give a folder")
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return errors.New("give both tls.cert and tls.key")
	case c.BrokerListen != "" && c.MQTTServer != "":
		return errors.New("the embedded broker is the default one, so give --broker or --mqtt, not both; a confKey can name another broker")
	}
	err := cmp.Or(checkExposure("listen", c.Listen, "token", c.Token), checkExposure("push.listen", c.PushListen, "push.token", c.PushToken))
	if err != nil || c.BrokerListen == "" {
		return err
	}
	return checkExposure("broker.listen", c.BrokerListen, "broker.password", c.BrokerPassword)
}

var usualPorts = map[string]string{"listen": "9081", "broker.listen": "1883", "push.listen": "10081"}

func checkExposure(key, address, secretKey, secret string) error {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return fmt.Errorf("%s: expected host:port, such as 127.0.0.1:%s, not %q", key, usualPorts[key], address)
	}
	if secret == "" && !IsLoopback(host) {
		return fmt.Errorf("%s: other machines can reach %s, so set %s or %s", key, address, secretKey, variable(secretKey))
	}
	return nil
}

// IsLoopback reports whether a host is this machine, whatever DNS says.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}
