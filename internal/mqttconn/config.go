// Package mqttconn keeps the daemon's sessions with MQTT brokers.
//
// paho connects, keeps alive, subscribes and publishes. It never sees an
// incoming PUBLISH: those are taken out of the byte stream in bulk (conn.go).
package mqttconn

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"runnel/internal/props"
	"runnel/internal/tlsconf"
)

// Config says how to reach a broker.
type Config struct {
	Server          string `json:"server" doc:"The broker, as tcp://host:1883, ssl://host:8883, ws://host:80/path or wss://host:443/path. Without it, the default broker."`
	ClientID        string `json:"clientid" doc:"The id of the session. Without it, one is made up that is unique to the data folder."`
	Username        string `json:"username" doc:"The name to log in with."`
	Password        string `json:"password" doc:"Its password, which needs a username."`
	ProtocolVersion string `json:"protocolVersion" default:"3.1.1" choices:"3.1.1 3.1 4 5" doc:"The version of MQTT. 4 and 5 connect with 3.1.1."`
	// Selector has been resolved by the engine.
	Selector string `json:"connectionSelector" doc:"A named connection, which then decides how the broker is reached."`
	tlsconf.Settings

	_ struct{} `ignore:"enableClientSession clientStatePath sessionExpiryIntervalSeconds"`
}

type transport struct {
	port             string
	secure, isSocket bool
}

var transports = map[string]transport{
	"tcp": {port: "1883"}, "mqtt": {port: "1883"},
	"ssl": {port: "8883", secure: true}, "tls": {port: "8883", secure: true},
	"mqtts": {port: "8883", secure: true}, "tcps": {port: "8883", secure: true},
	"ws": {port: "80", isSocket: true}, "wss": {port: "443", secure: true, isSocket: true},
}

// Check validates the configuration and brings it to one spelling, so that equal ones share a session.
func (c *Config) Check() error {
	c.Selector = ""
	if err := c.checkServer(); err != nil {
		return err
	}
	if c.Password != "" && c.Username == "" {
		return errors.New("a password needs a username")
	}
	scheme, _, _ := strings.Cut(c.Server, "://")
	if cmp.Or(c.RootCAPath, c.RootCARaw, c.CertificationPath, c.CertificationRaw) != "" && !transports[scheme].secure {
		return fmt.Errorf("certificates are given, but %s:// is not encrypted; write ssl:// or wss://", scheme)
	}
	if max(len(c.ClientID), len(c.Username), len(c.Password)) > longestString {
		return errors.New("clientid, username and password are limited to 65,535 bytes")
	}
	return c.Settings.Check()
}

func (c *Config) checkServer() error {
	if !strings.Contains(c.Server, "://") {
		c.Server = "tcp://" + c.Server
	}
	server, err := url.Parse(c.Server)
	if err != nil || !isBroker(server) {
		shown := c.Server
		if at := strings.LastIndexByte(shown, '@'); at >= 0 {
			shown = props.Mask + shown[at:]
		}
		return fmt.Errorf("server: %q is not a URL such as tcp://host:1883, ssl://host:8883 or ws://host:8083/mqtt", shown)
	}
	if password, _ := server.User.Password(); server.User != nil {
		c.Username, c.Password, server.User = cmp.Or(c.Username, server.User.Username()), cmp.Or(c.Password, password), nil
	}
	kind := transports[server.Scheme]
	server.Host = net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), kind.port))
	if !kind.isSocket {
		server = &url.URL{Scheme: map[bool]string{false: "tcp", true: "ssl"}[kind.secure], Host: server.Host}
	}
	c.Server = server.String()
	return nil
}

func isBroker(server *url.URL) bool {
	kind, known := transports[server.Scheme]
	port, err := strconv.ParseUint(cmp.Or(server.Port(), kind.port), 10, 16)
	// An @ after the host means that a /, ? or # in the password has been taken for its end.
	return known && err == nil && port > 0 && server.Hostname() != "" && !strings.Contains(server.EscapedPath()+server.RawQuery+server.Fragment, "@")
}

// Inherit completes properties that name no server with the default broker's.
// Ones that do name a server get nothing, so the default's password goes nowhere else.
func Inherit(own, defaults props.Set) props.Set {
	named, rest := own.Split([]string{"server"})
	for _, given := range named {
		// One that is not text stays too, to be refused.
		var server string
		if json.Unmarshal(given, &server) != nil || server != "" && server != defaults.Text("server") {
			return own
		}
	}
	return rest.Over(defaults)
}
