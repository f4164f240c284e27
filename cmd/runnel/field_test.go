package main

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"runnel/internal/testkit"
)

func TestBytesAreForwardedUnchanged(t *testing.T) {
	onBothBrokers(t, func(_ *testing.T, s *site, client *testkit.Client) {
		s.createStream(`CREATE STREAM raw () WITH (DATASOURCE="in", FORMAT="binary")`)
		s.must("POST", "/rules", `{"id": "relay", "sql": "SELECT * FROM raw", "actions": [
			{"mqtt": {"topic": "out", "format": "binary", "sendSingle": true}}, {"file": {"path": "raw"}}]}`)
		s.awaitConnected("relay")
		client.Listen("out")
		// The last two look like base64, and like text after a byte order mark.
		var want []testkit.Message
		for _, payload := range []string{"\xff\x00\x81", "AAAA", "\uFEFF\r\n"} {
			client.Send("in", payload)
			want = append(want, testkit.Message{Topic: "out", Payload: payload, QoS: 1})
		}
		client.AwaitMessages(want...)
		s.awaitLines("raw", `{"self":"/wCB"}`, `{"self":"QUFBQQ=="}`, `{"self":"77u/DQo="}`)
	})
}

func TestAFloodOfBadPayloadsIsCountedAndAcknowledged(t *testing.T) {
	onBothBrokers(t, func(t *testing.T, s *site, client *testkit.Client) {
		s.subscribeToFile("flood", "a", `{}`, "n")
		// Far more than a broker keeps in flight, so the last comes only if these are acknowledged.
		client.Send("a", append(slices.Repeat([]string{"Online"}, 2000), `{"n":1}`)...)
		s.awaitLines("flood", `{"n":1}`)
		testkit.Eventually(t, func(c *assert.CollectT) {
			status := s.status("flood")
			assert.EqualValues(c, 2000, status["dropped_undecodable_total"])
			assert.Contains(c, status["dropped_undecodable_example"], `the payload on a is "Online"`)
		})
	})
}

func TestWhatCameWhileDownReachesEveryRuleOnOneClientID(t *testing.T) {
	t.Parallel()
	broker := testkit.Mosquitto(t)
	s, client, names := onMosquitto(t, broker), testkit.Connect(t, broker.Address), []string{"a", "m", "z"}
	for _, name := range names {
		s.subscribeToFile(name, name, `{"clientid": "gateway"}`, "n")
	}
	s.stop()
	// The broker sends all its queue at the first connection, also what is for the rule that loads last.
	for _, name := range slices.Backward(names) {
		client.Send(name, testkit.Numbered(0, 100)...)
	}
	s.start()
	for _, name := range names {
		s.awaitLines(name, testkit.Numbered(0, 100)...)
	}
}

func TestStoppingARuleLeavesTheOthersOnItsClientID(t *testing.T) {
	t.Parallel()
	broker := testkit.Mosquitto(t)
	s, client := onMosquitto(t, broker), testkit.Connect(t, broker.Address)
	s.subscribeToFile("first", "a", `{"clientid": "gateway"}`, "n")
	s.must("POST", "/rules", `{"id": "second", "sql": "SELECT n FROM first", "actions": [{"file": {"path": "second"}}]}`)
	s.subscribeToFile("third", "a", `{"clientid": "gateway"}`, "n")
	running := []string{"first", "second", "third"}
	for n := range 3 {
		client.Send("a", fmt.Sprintf(`{"n":%d}`, n))
		for _, name := range running[n:] {
			s.awaitLines(name, testkit.Numbered(0, n+1)...)
		}
		s.must("POST", "/rules/"+running[n]+"/stop", "")
	}
	s.awaitLines("first", `{"n":0}`)
}

func TestATopicThatStartsWithASlashAndOneThatLacksItsField(t *testing.T) {
	onBothBrokers(t, func(_ *testing.T, s *site, client *testkit.Client) {
		s.subscribe("plc", "/neuron/+", `{}`, "split_value(meta(topic), '/', 2) AS node, values",
			`{"mqtt": {"topic": "out/{{.node}}/{{.dev}}/{{.values.dev}}", "dataTemplate": "{{.dev}} {{index .values \"Motor Speed\"}}", "sendSingle": true}}`)
		s.awaitConnected("plc")
		client.Listen("out/#")
		client.Send("neuron/other", `{"values":{}}`)
		client.Send("/neuron/press", `{"group":"fast","timestamp":1772608509123,"values":{"Motor Speed":1470}}`)
		client.AwaitMessages(testkit.Message{Topic: "out/press/_missing/_missing", Payload: "null 1470", QoS: 1})
	})
}
