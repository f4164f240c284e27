package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"runnel/internal/testkit"
)

func TestMQTTActionQoSAndRetain(t *testing.T) {
	onBothBrokers(t, func(_ *testing.T, s *site, client *testkit.Client) {
		client.Listen("out/+")
		var want []testkit.Message
		for qos := range byte(3) {
			name := fmt.Sprint("q", qos)
			s.subscribe(name, name, `{}`, "n", fmt.Sprintf(`{"mqtt": {"topic": "out/%s", "qos": %d, "retained": %t}}`, name, qos, qos == 1))
			s.awaitConnected(name)
			client.Send(name, testkit.Numbered(0, 50)...)
			for _, row := range testkit.Numbered(0, 50) {
				want = append(want, testkit.Message{Topic: "out/" + name, Payload: "[" + row + "]", QoS: qos})
			}
			client.AwaitMessages(want...)
		}
		client.Listen("out/+")
		client.Send("out/end", "x")
		client.AwaitMessages(append(want,
			testkit.Message{Topic: "out/q1", Payload: `[{"n":49}]`, QoS: 1, Retained: true}, testkit.Message{Topic: "out/end", Payload: "x", QoS: 1})...)
	})
}

func TestMQTTActionTakesAnyValueIntoItsTopic(t *testing.T) {
	onBothBrokers(t, func(t *testing.T, s *site, client *testkit.Client) {
		s.subscribe("route", "$in", `{}`, "*", `{"mqtt": {"topic": "{{.to}}", "dataTemplate": "x", "sendSingle": true}}`)
		s.awaitConnected("route")
		client.Listen("#")
		client.Send("$in", `{"to": "`+strings.Repeat("/", 200)+`"}`, `{"to": "`+strings.Repeat("a", 20_000)+strings.Repeat("+", 20_000)+`"}`)
		var want []testkit.Message
		for to, topic := range map[string]string{
			`"a/温度"`: "a/温度", `7`: "7", `"a/+/#"`: "a/%2B/%23", `"$SYS/a$"`: "%24SYS/a$",
			`"a\u0000\n\uffff"`: "a%00%0A%EF%BF%BF", `null`: "_missing", `""`: "_missing",
		} {
			client.Send("$in", `{"to": `+to+`}`)
			want = append(want, testkit.Message{Topic: topic, Payload: "x", QoS: 1})
		}
		testkit.Eventually(t, func(c *assert.CollectT) {
			assert.Equal(c, want, client.Received())
			assert.EqualValues(c, 2, s.status("route")["dropped_action_total"])
		})
	})
}

func TestMQTTActionKeepsItsBacklogAcrossARestart(t *testing.T) {
	t.Parallel()
	s, target := newSite(t), testkit.Mosquitto(t)
	target.Stop(os.Kill)
	s.subscribe("up", "a", `{}`, "n", fmt.Sprintf(`{"mqtt": {"server": %q, "topic": "b", "sendSingle": true}}`, target.Address))
	testkit.Connect(t, s.broker.URL()).Send("a", testkit.Numbered(0, 300)...)
	s.awaitProblem("up", "connection refused")
	s.stop()
	target.Start()
	client := testkit.Connect(t, target.Address)
	client.Listen("b")
	s.start()
	var want []testkit.Message
	for _, row := range testkit.Numbered(0, 300) {
		want = append(want, testkit.Message{Topic: "b", Payload: row, QoS: 1})
	}
	client.AwaitMessages(want...)
}
