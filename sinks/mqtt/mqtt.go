// Package mqtt is the action that publishes to an MQTT topic.
package mqtt

import (
	"context"
	"errors"
	"fmt"

	"runnel/internal/journal"
	"runnel/internal/mqttconn"
	"runnel/internal/outbox"
	"runnel/internal/props"
	"runnel/internal/template"
	"runnel/sinks"
	"runnel/sql/value"
)

type broker = mqttconn.Config

type config struct {
	outbox.Config
	broker
	Topic    string `json:"topic" required:"true" syntax:"template" doc:"A topic without wildcards, or a template for one."`
	QoS      uint8  `json:"qos" default:"1" doc:"The QoS to publish at: 0, 1 or 2."`
	Retained bool   `json:"retained" doc:"Publish as retained."`

	_ struct{} `refuse:"properties"`
}

// Type declares the action. The defaults name the default broker.
func Type(pool *mqttconn.Pool, defaults props.Set, budget *outbox.Budget) sinks.Type {
	check := func(set props.Set) (*sinks.Action, error) {
		c := new(config)
		if err := props.Decode(mqttconn.Inherit(set, defaults), c); err != nil {
			return nil, err
		}
		topic, err := c.check()
		if err != nil {
			return nil, err
		}
		return budget.NewAction(&c.Config, topic, func(sinks.Env) outbox.Target {
			return &target{config: c, Publisher: pool.NewPublisher(c.broker), fixedTopic: topic.Fixed}
		})
	}
	return sinks.Type{Name: "mqtt", Doc: "Publishes to a topic on an MQTT broker.", Declaration: props.Declared[config](), Check: check}
}

func (c *config) check() (*template.Template, error) {
	if c.QoS > 2 {
		return nil, errors.New("qos: expected 0, 1 or 2")
	}
	topic, err := mqttconn.ParseTopic(c.Topic)
	if err != nil {
		return nil, err
	}
	return topic, c.Check()
}

type target struct {
	*mqttconn.Publisher
	config     *config
	fixedTopic bool
	// hangUps counts the connections in a row that were lost before the next message was confirmed.
	hangUps int
}

func (t *target) Address(item *sinks.Item) ([]byte, error) {
	if len(item.Place) == 0 {
		return []byte(sinks.MissingName), nil
	}
	if t.fixedTopic {
		return item.Place, nil
	}
	return item.Place, mqttconn.CheckTopic(value.BorrowText(item.Place).Text())
}

func (*target) Show(topic []byte) string { return string(topic) }

// Send gives up on a message at which the broker always hangs up, since that is MQTT 3's only way to refuse one.
func (t *target) Send(ctx context.Context, messages []journal.Message) (int, error) {
	const untilAlone, untilRefused = 2, 8
	if t.hangUps >= untilAlone {
		messages = messages[:1]
	}
	sent, err := t.Publish(ctx, messages, t.config.QoS, t.config.Retained)
	if t.hangUps++; sent > 0 || ctx.Err() != nil {
		t.hangUps = 0
	}
	if t.hangUps < untilRefused {
		return sent, err
	}
	t.hangUps = 0
	return 0, &outbox.Refusal{Err: fmt.Errorf("the broker hung up at it %d times in a row, as one does at a message that is too large or not allowed", untilRefused)}
}
