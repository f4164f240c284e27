package mqttconn

import (
	"cmp"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/props"
	"runnel/internal/tlsconf"
)

func TestServerHasOneSpelling(t *testing.T) {
	for server, want := range map[string]string{
		"host":              "tcp://host:1883",
		"MQTT://host:1/":    "tcp://host:1",
		"mqtts://host":      "ssl://host:8883",
		"tls://[::1]":       "ssl://[::1]:8883",
		"ws://host/mqtt":    "ws://host:80/mqtt",
		"wss://host/m?a=b":  "wss://host:443/m?a=b",
		"tcp://ann:pw@host": "tcp://host:1883",
	} {
		config := Config{Server: server}
		require.NoError(t, config.Check(), server)
		assert.Equal(t, want, config.Server)
	}
	config := Config{Server: "tcp://ann:p%2Fw@host"}
	require.NoError(t, config.Check())
	assert.Equal(t, []string{"ann", "p/w"}, []string{config.Username, config.Password})
}

func TestBadConfig(t *testing.T) {
	for want, config := range map[string]Config{
		`"http://host" is not a URL`:      {Server: "http://host"},
		`"tcp://host:70000" is not a URL`: {Server: "host:70000"},
		`"tcp://" is not a URL`:           {},
		`"******@host" is not a URL`:      {Server: "tcp://ann:12/secret@host"},
		"a password needs a username":     {Server: "host", Password: "secret"},
		"holds no certificate":            {Server: "ssl://host", Settings: tlsconf.Settings{RootCARaw: "secret"}},
		"certificate and private key":     {Server: "host", Settings: tlsconf.Settings{PrivateKeyRaw: "secret"}},
		"is not a PEM file":               {Server: "ssl://host", Settings: tlsconf.Settings{RootCAPath: os.TempDir()}},
		"tcp:// is not encrypted":         {Server: "host", Settings: tlsconf.Settings{RootCAPath: "ca.pem"}},
		"privateKeyPath: open":            {Server: "host", Settings: tlsconf.Settings{PrivateKeyPath: "absent.pem"}},
	} {
		err := config.Check()
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestOnlyTheDefaultServerInheritsThePassword(t *testing.T) {
	defaults := props.Set{"server": props.JSON("tcp://home:1883"), "password": props.JSON("secret")}
	for server, want := range map[string]string{"": "secret", "tcp://home:1883": "secret", "tcp://away:1883": ""} {
		for _, name := range []string{"server", "Server"} {
			merged := Inherit(props.Set{name: props.JSON(server)}, defaults)
			assert.Equal(t, want, merged.Text("password"), server)
			assert.Equal(t, cmp.Or(server, "tcp://home:1883"), cmp.Or(merged.Text("server"), merged.Text("Server")))
		}
	}
}
