// Package mqttconn keeps the daemon's sessions with MQTT brokers.
//
// paho connects, keeps alive, subscribes and publishes. It never sees an
// incoming PUBLISH: those are taken out of the byte stream in bulk (conn.go).
package mqttconn

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"

	"runnel/internal/props"
)

// Config says how to reach a broker.
type Config struct {
	Server          string `json:"server"`
	ClientID        string `json:"clientid"`
	Username        string `json:"username"`
	Password        string `json:"password"`
	ProtocolVersion string `json:"protocolVersion"`

	RootCAPath           string `json:"rootCaPath"`
	RootCARaw            string `json:"rootCARaw"`
	CertificationPath    string `json:"certificationPath"`
	CertificationRaw     string `json:"certificationRaw"`
	PrivateKeyPath       string `json:"privateKeyPath"`
	PrivateKeyRaw        string `json:"privateKeyRaw"`
	InsecureSkipVerify   bool   `json:"insecureSkipVerify"`
	TLSMinVersion        string `json:"tlsMinVersion"`
	RenegotiationSupport string `json:"renegotiationSupport"`

	_ struct{} `ignore:"connectionSelector enableClientSession clientStatePath sessionExpiryIntervalSeconds tls"`
	_ struct{} `refuse:"decrypt"`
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
	err := c.checkServer()
	if err != nil {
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
	err = cmp.Or(
		props.Choose("protocolVersion", &c.ProtocolVersion, "3.1.1", "3.1", "4", "5"),
		props.Choose("tlsMinVersion", &c.TLSMinVersion, "tls1.2", "tls1.3", "tls1.1", "tls1.0"),
		props.Choose("renegotiationSupport", &c.RenegotiationSupport, "never", "once", "freely"),
	)
	if err == nil {
		_, err = c.tls()
	}
	return err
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

// tls reads the certificates anew for each connection, so that renewed ones are picked up.
func (c *Config) tls() (*tls.Config, error) {
	config := &tls.Config{
		InsecureSkipVerify: c.InsecureSkipVerify, //nolint:gosec // the user's explicit choice
		MinVersion: map[string]uint16{
			"tls1.0": tls.VersionTLS10, "tls1.1": tls.VersionTLS11, "tls1.2": tls.VersionTLS12, "tls1.3": tls.VersionTLS13,
		}[c.TLSMinVersion],
		Renegotiation: map[string]tls.RenegotiationSupport{"once": tls.RenegotiateOnceAsClient, "freely": tls.RenegotiateFreelyAsClient}[c.RenegotiationSupport],
	}
	authority, errAuthority := readPEM("rootCaPath", c.RootCAPath, c.RootCARaw)
	certificate, errCertificate := readPEM("certificationPath", c.CertificationPath, c.CertificationRaw)
	key, errKey := readPEM("privateKeyPath", c.PrivateKeyPath, c.PrivateKeyRaw)
	if err := cmp.Or(errAuthority, errCertificate, errKey); err != nil {
		return nil, err
	}
	if authority != nil {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authority) {
			return nil, errors.New("the root CA holds no certificate in PEM form")
		}
	}
	if certificate != nil || key != nil {
		pair, err := tls.X509KeyPair(certificate, key)
		if err != nil {
			return nil, fmt.Errorf("the client's certificate and private key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// readPEM returns the text given in place, in base64 or not, or else the file, or else nil.
func readPEM(name, path, raw string) ([]byte, error) {
	const largest = 1 << 20
	if raw != "" {
		if decoded, err := base64.StdEncoding.DecodeString(raw); err == nil {
			return decoded, nil
		}
		return []byte(raw), nil
	}
	if path == "" {
		return nil, nil
	}
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > largest) {
		return nil, fmt.Errorf("%s: %s is not a PEM file", name, path)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return content, nil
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
