package testkit

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	paho "github.com/eclipse/paho.mqtt.golang"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Mosquitto starts a broker that is open to all. The settings follow its first listener, and can add others.
func Mosquitto(t testing.TB, settings ...string) *Server {
	t.Helper()
	program, address, dir := Program(t, "mosquitto"), FreeAddress(t), t.TempDir()
	host, port, _ := net.SplitHostPort(address)
	me, err := user.Current()
	require.NoError(t, err)
	config := fmt.Sprintf("user %s\npersistence_location %s/\nmax_queued_messages 0\nset_tcp_nodelay true\nlistener %s %s\nallow_anonymous true\n%s\n",
		me.Username, dir, port, host, strings.Join(settings, "\n"))
	path := filepath.Join(dir, "mosquitto.conf")
	require.NoError(t, os.WriteFile(path, []byte(config), 0o600))
	return StartServer(t, address, program, "-c", path)
}

// Message is what a Client has received.
type Message struct {
	Topic, Payload string
	QoS            byte
	Retained       bool
}

// Client is an MQTT client.
type Client struct {
	paho.Client
	t testing.TB

	mu       sync.Mutex
	received []Message
}

// Connect connects to a broker, given as a URL or as host:port.
func Connect(t testing.TB, broker string, adjust ...func(*paho.ClientOptions)) *Client {
	t.Helper()
	options := paho.NewClientOptions().AddBroker(broker).SetClientID(rand.Text()[:20]).SetAutoReconnect(false)
	for _, change := range adjust {
		change(options)
	}
	c := &Client{t: t, Client: paho.NewClient(options)}
	c.Await(c.Connect())
	t.Cleanup(func() { c.Disconnect(0) })
	return c
}

// Await waits for an operation, which must succeed.
func (c *Client) Await(token paho.Token) {
	c.t.Helper()
	require.True(c.t, token.WaitTimeout(Patience), "the broker did not answer")
	require.NoError(c.t, token.Error())
}

// Send publishes at QoS 1, and waits until the broker has every payload.
func (c *Client) Send(topic string, payloads ...string) {
	c.t.Helper()
	for some := range slices.Chunk(payloads, 1000) {
		var tokens []paho.Token
		for _, payload := range some {
			tokens = append(tokens, c.Publish(topic, 1, false, payload))
		}
		for _, token := range tokens {
			c.Await(token)
		}
	}
}

// Retain publishes a retained message at QoS 1.
func (c *Client) Retain(topic, payload string) {
	c.t.Helper()
	c.Await(c.Publish(topic, 1, true, payload))
}

// Listen subscribes to a filter at QoS 2, so that messages keep the QoS that they were sent with.
func (c *Client) Listen(filter string) {
	c.t.Helper()
	c.Await(c.Subscribe(filter, 2, func(_ paho.Client, m paho.Message) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.received = append(c.received, Message{m.Topic(), string(m.Payload()), m.Qos(), m.Retained()})
	}))
}

// Received returns the messages so far.
func (c *Client) Received() []Message {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.received)
}

// AwaitMessages waits until just these messages have been received.
func (c *Client) AwaitMessages(want ...Message) {
	c.t.Helper()
	Eventually(c.t, func(collect *assert.CollectT) { assert.Equal(collect, want, c.Received()) })
}

// Numbered returns the payloads {"n":from} up to, and not including, {"n":to}.
func Numbered(from, to int) []string {
	var payloads []string
	for n := from; n < to; n++ {
		payloads = append(payloads, fmt.Sprintf(`{"n":%d}`, n))
	}
	return payloads
}
