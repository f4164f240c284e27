package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"runnel/internal/config"
	"runnel/internal/testkit"
)

func onMosquitto(t *testing.T, broker *testkit.Server) *site {
	t.Helper()
	return newSite(t, func(c *config.Config) { c.MQTTServer, c.PayloadSize = "tcp://"+broker.Address, 64<<10 })
}

// onBothBrokers runs a test with Mosquitto as the default broker, and with the embedded one.
func onBothBrokers(t *testing.T, test func(*testing.T, *site, *testkit.Client)) {
	t.Parallel()
	t.Run("mosquitto", func(t *testing.T) {
		broker := testkit.Mosquitto(t)
		test(t, onMosquitto(t, broker), testkit.Connect(t, broker.Address))
	})
	t.Run("embedded", func(t *testing.T) {
		s := newSite(t, func(c *config.Config) { c.PayloadSize = 64 << 10 })
		test(t, s, testkit.Connect(t, s.broker.URL()))
	})
}

// subscribe creates a confKey, a stream and a rule, all of one name.
func (s *site) subscribe(name, filter, settings, columns, action string) {
	s.t.Helper()
	s.must("PUT", "/metadata/sources/mqtt/confKeys/"+name, settings)
	s.createStream(fmt.Sprintf(`CREATE STREAM %s () WITH (DATASOURCE=%q, CONF_KEY=%q)`, name, filter, name))
	s.must("POST", "/rules", fmt.Sprintf(`{"id": %q, "sql": "SELECT %s FROM %s", "actions": [%s]}`, name, columns, name, action))
}

// subscribeToFile writes a stream to the file of its name.
func (s *site) subscribeToFile(name, filter, settings, columns string) {
	s.t.Helper()
	s.subscribe(name, filter, settings, columns, fmt.Sprintf(`{"file": {"path": %q}}`, name))
	s.awaitConnected(name)
}

// awaitConnected waits for a rule's source and actions.
func (s *site) awaitConnected(rule string) {
	s.t.Helper()
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		status := s.status(rule)
		for key, state := range status {
			if strings.HasSuffix(key, "_connection_status") {
				assert.EqualValues(c, 1, state, "%s: %s", key, status["message"])
			}
		}
	})
}

// awaitProblem waits until a rule's status has a message that matches the pattern.
func (s *site) awaitProblem(rule, pattern string) {
	s.t.Helper()
	testkit.Eventually(s.t, func(c *assert.CollectT) { assert.Regexp(c, pattern, s.status(rule)["message"]) })
}

func TestMQTTWildcards(t *testing.T) {
	onBothBrokers(t, func(_ *testing.T, s *site, client *testkit.Client) {
		client.Retain("a/r", "{}")
		s.subscribeToFile("one", "a/+", `{}`, "meta(topic) AS t, meta(retained) AS r")
		s.subscribeToFile("tree", "a/#", `{}`, "meta(topic) AS t")
		s.subscribeToFile("part", "$share/g/+/+/c", `{}`, "meta(topic) AS t")
		for _, topic := range []string{"a", "b/b", "a/b/c", "a/b"} {
			client.Send(topic, "{}")
		}
		s.awaitLines("one", `{"t":"a/r","r":true}`, `{"t":"a/b","r":false}`)
		s.awaitLines("tree", `{"t":"a/r"}`, `{"t":"a"}`, `{"t":"a/b/c"}`, `{"t":"a/b"}`)
		s.awaitLines("part", `{"t":"a/b/c"}`)
	})
}

func TestMQTTSourceQoS(t *testing.T) {
	onBothBrokers(t, func(_ *testing.T, s *site, client *testkit.Client) {
		for qos := range byte(3) {
			name := fmt.Sprint("q", qos)
			s.subscribeToFile(name, name, fmt.Sprintf(`{"qos": %d}`, qos), "n, meta(qos) AS qos")
			var want []string
			// More than Mosquitto keeps in flight, so the acknowledgements have to be right.
			for n, payload := range testkit.Numbered(0, 50) {
				client.Await(client.Publish(name, qos, false, payload))
				want = append(want, fmt.Sprintf(`{"n":%d,"qos":%d}`, n, qos))
			}
			s.awaitLines(name, want...)
		}
	})
}

func TestMQTTOversizePayloadIsSkipped(t *testing.T) {
	onBothBrokers(t, func(t *testing.T, s *site, client *testkit.Client) {
		s.subscribeToFile("big", "a", `{}`, "n")
		padded := func(n, size int) string { return fmt.Sprintf(`{"n":%d}`, n) + strings.Repeat(" ", size-7) }
		client.Send("a", padded(1, 64<<10), padded(2, 64<<10+1), padded(3, 250<<10), `{"n":4}`)
		s.awaitLines("big", `{"n":1}`, `{"n":4}`)
		testkit.Eventually(t, func(c *assert.CollectT) { assert.EqualValues(c, 2, s.status("big")["dropped_too_large_total"]) })
		assert.Contains(t, s.status("big")["dropped_too_large_example"], "limits.payloadSize")
		assert.EqualValues(t, 0, s.status("big")["source_big_0_connection_last_disconnected_time"])
	})
}

func TestMQTTRestartMissesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	broker := testkit.Mosquitto(t)
	s, client := onMosquitto(t, broker), testkit.Connect(t, broker.Address)
	client.Retain("a", `{"n":0}`)
	s.subscribeToFile("kept", "a", `{}`, "n")
	client.Send("a", testkit.Numbered(1, 100)...)
	s.stop()
	client.Send("a", testkit.Numbered(100, 200)...)
	s.start()
	s.awaitConnected("kept")
	client.Send("a", `{"n":200}`)
	s.awaitLines("kept", testkit.Numbered(0, 201)...)
}

func TestMQTTSeveralBrokersAndNamedConnections(t *testing.T) {
	t.Parallel()
	s, north, south := newSite(t), testkit.Mosquitto(t), testkit.Mosquitto(t)
	atHome, inNorth, inSouth := testkit.Connect(t, s.broker.URL()), testkit.Connect(t, north.Address), testkit.Connect(t, south.Address)
	s.must("POST", "/connections", fmt.Sprintf(`{"id": "south", "typ": "mqtt", "props": {"server": %q, "clientid": "gateway"}}`, south.Address))
	s.subscribeToFile("home", "a", `{}`, "n")
	s.subscribeToFile("south", "a", `{"connectionSelector": "south"}`, "n")
	s.subscribe("north", "a", fmt.Sprintf(`{"server": %q, "clientid": "gateway"}`, north.Address), "n * 10 AS n",
		`{"mqtt": {"connectionSelector": "south", "topic": "a", "sendSingle": true}}`)
	s.awaitConnected("north")
	atHome.Send("a", `{"n":1}`)
	inSouth.Send("a", `{"n":2}`)
	inNorth.Send("a", `{"n":3}`)
	s.awaitLines("home", `{"n":1}`)
	s.awaitLines("south", `{"n":2}`, `{"n":30}`)
	assert.Contains(t, s.must("GET", "/connections/south", ""), `"status":"connected","refCount":2`)

	s.must("PUT", "/metadata/sources/mqtt/confKeys/home", fmt.Sprintf(`{"server": %q}`, north.Address))
	s.awaitConnected("home")
	atHome.Send("a", `{"n":4}`)
	inNorth.Send("a", `{"n":5}`)
	s.awaitLines("home", `{"n":1}`, `{"n":5}`)
}

func TestMQTTRefusesBadProperties(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createStream(`CREATE STREAM demo () WITH (DATASOURCE="a")`)
	refused := func(method, path, body, want string) {
		status, reply := s.call(method, path, body)
		assert.Equal(t, 400, status, body)
		assert.Contains(t, reply, want)
	}
	for settings, want := range map[string]string{`{"qos": 3}`: "0, 1 or 2", `{"sever": "x"}`: "did you mean", `{"decompression": "gzip"}`: "decompression"} {
		refused("PUT", "/metadata/sources/mqtt/confKeys/bad", settings, want)
	}
	refused("POST", "/streams", `{"sql": "CREATE STREAM bad () WITH (DATASOURCE=\"a/#/b\")"}`, "DATASOURCE: + and #")
	for action, want := range map[string]string{
		`{}`: "topic is required", `{"topic": "a", "qos": 3}`: "0, 1 or 2", `{"topic": "a/+"}`: "+ or #", `{"topic": "{{.a}}/#"}`: "+ or #",
		`{"topic": "$SYS/{{.a}}"}`: "$SYS", `{"topic": "a", "server": ["tcp://127.0.0.1:1"]}`: "server", `{"topic": "a", "connectionSelector": "absent"}`: "no mqtt connection",
	} {
		refused("POST", "/rules", `{"sql": "SELECT * FROM demo", "actions": [{"mqtt": `+action+`}]}`, want)
	}
}
