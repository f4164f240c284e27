package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/config"
	"runnel/internal/testkit"
)

// identity is a certificate for 127.0.0.1 that is its own authority, as text and as files.
type identity struct{ cert, key, certPath, keyPath string }

func newIdentity(t *testing.T, name string) identity {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	write := func(kind string, der []byte) (text, path string) {
		content, path := pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), filepath.Join(t.TempDir(), name+".pem")
		require.NoError(t, os.WriteFile(path, content, 0o600))
		return string(content), path
	}
	var id identity
	id.cert, id.certPath = write("CERTIFICATE", certDER)
	id.key, id.keyPath = write("PRIVATE KEY", keyDER)
	return id
}

// mosquittoListener returns a free address and the settings that listen on it.
func mosquittoListener(t *testing.T, settings ...string) (address, lines string) {
	address = testkit.FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	return address, fmt.Sprintf("listener %s %s\nsocket_domain ipv4\n%s", port, host, strings.Join(settings, "\n"))
}

// echo checks that a source and an action both work with these properties, which are JSON without the braces.
func (s *site) echo(name, properties string, client *testkit.Client) {
	s.t.Helper()
	s.subscribe(name, name, "{"+properties+"}", "*", fmt.Sprintf(`{"mqtt": {%s, "topic": "%s/echo", "sendSingle": true}}`, properties, name))
	s.awaitConnected(name)
	client.Listen(name + "/echo")
	// The long one spans TLS records and WebSocket frames.
	payloads, want := append(testkit.Numbered(0, 30), `{"a":"`+strings.Repeat("x", 100_000)+`"}`), client.Received()
	for _, payload := range payloads {
		want = append(want, testkit.Message{Topic: name + "/echo", Payload: payload, QoS: 1})
	}
	client.Send(name, payloads...)
	client.AwaitMessages(want...)
}

func (s *site) refusedByBroker(name, properties, pattern string) {
	s.t.Helper()
	s.subscribe(name, name, "{"+properties+"}", "*", `{"nop": {}}`)
	s.awaitProblem(name, pattern)
}

func TestMQTTOverTLSAndWebSocket(t *testing.T) {
	t.Parallel()
	server, device := newIdentity(t, "broker"), newIdentity(t, "device")
	certified := "certfile " + server.certPath + "\nkeyfile " + server.keyPath + "\ncafile " + device.certPath
	secure, secureLines := mosquittoListener(t, certified)
	mutual, mutualLines := mosquittoListener(t, certified, "require_certificate true")
	socket, socketLines := mosquittoListener(t, "protocol websockets")
	secureSocket, secureSocketLines := mosquittoListener(t, "protocol websockets", certified)
	broker := testkit.Mosquitto(t, secureLines, mutualLines, socketLines, secureSocketLines)
	s, client := newSite(t), testkit.Connect(t, broker.Address)
	trusting := func(url string) string { return fmt.Sprintf(`"server": %q, "rootCaPath": %q`, url, server.certPath) }

	s.echo("secure", trusting("ssl://"+secure), client)
	s.echo("unverified", fmt.Sprintf(`"server": "mqtts://%s", "insecureSkipVerify": true`, secure), client)
	s.echo("mutual", trusting("ssl://"+mutual)+fmt.Sprintf(`, "certificationPath": %q, "privateKeyPath": %q`, device.certPath, device.keyPath), client)
	s.echo("inPlace", fmt.Sprintf(`"server": "ssl://%s", "rootCARaw": %q, "certificationRaw": %q, "privateKeyRaw": %q`,
		mutual, server.cert, device.cert, base64.StdEncoding.EncodeToString([]byte(device.key))), client)
	s.echo("socket", fmt.Sprintf(`"server": "ws://%s/mqtt"`, socket), client)
	s.echo("secureSocket", trusting("wss://"+secureSocket), client)

	s.refusedByBroker("untrusted", fmt.Sprintf(`"server": "ssl://%s"`, secure), "unknown authority")
	s.refusedByBroker("untrustedSocket", fmt.Sprintf(`"server": "wss://%s"`, secureSocket), "unknown authority")
	s.refusedByBroker("anonymous", trusting("ssl://"+mutual), "client certificate")
	s.refusedByBroker("plain", fmt.Sprintf(`"server": "tcp://%s"`, secure), "needs ssl://")
	s.refusedByBroker("notTLS", trusting("ssl://"+broker.Address), "TLS")
	s.refusedByBroker("notSocket", fmt.Sprintf(`"server": "ws://%s"`, broker.Address), "WebSocket")
}

func TestMQTTPasswords(t *testing.T) {
	t.Parallel()
	passwords := filepath.Join(t.TempDir(), "passwords")
	require.NoError(t, exec.CommandContext(t.Context(), testkit.Program(t, "mosquitto_passwd"), "-c", "-b", passwords, "ann", "sesame").Run())
	broker := testkit.Mosquitto(t, "password_file "+passwords)
	s := newSite(t, func(c *config.Config) {
		c.MQTTServer, c.MQTTUsername, c.MQTTPassword = "tcp://"+broker.Address, "ann", "sesame"
	})
	client := testkit.Connect(t, broker.Address)
	s.echo("inherited", `"qos": 1`, client)
	s.echo("inURL", fmt.Sprintf(`"server": "tcp://ann:sesame@%s"`, broker.Address), client)

	s.refusedByBroker("wrong", `"password": "barley"`, "refused the login")
	s.must("POST", "/connections", `{"id": "wrong", "typ": "mqtt", "props": {"password": "barley"}}`)
	testkit.Eventually(t, func(c *assert.CollectT) {
		assert.Regexp(c, `"status":"disconnected","err":".*refused the login`, s.must("GET", "/connections/wrong", ""))
	})
	for _, path := range []string{"/metadata/sources/yaml/mqtt", "/connections?forceAll=true", "/rules/inURL", "/rules/inURL/status", "/rules/wrong/status"} {
		assert.NotRegexp(t, "sesame|barley", s.must("GET", path, ""), path)
	}
	s.must("PUT", "/metadata/sources/mqtt/confKeys/wrong", `{"password": "sesame"}`)
	s.awaitConnected("wrong")
}

func TestMQTTEmbeddedBrokersPassword(t *testing.T) {
	t.Parallel()
	s := newSite(t, func(c *config.Config) { c.BrokerPassword = "sesame" })
	for _, password := range []string{"", "sesam", "sesame "} {
		token := paho.NewClient(paho.NewClientOptions().AddBroker(s.broker.URL()).SetUsername("ann").SetPassword(password)).Connect()
		<-token.Done()
		assert.ErrorContains(t, token.Error(), "not Authorized", password)
	}
	s.echo("own", `"qos": 1`, testkit.Connect(t, s.broker.URL(), func(o *paho.ClientOptions) { o.SetUsername("anyone").SetPassword("sesame") }))
}
