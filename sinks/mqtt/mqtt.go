// Package mqtt is the action that publishes to an MQTT topic.
package mqtt

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"runnel/internal/journal"
	"runnel/internal/mqttconn"
	"runnel/internal/outbox"
	"runnel/internal/props"
	"runnel/internal/template"
	"runnel/sinks"
	"runnel/sql/value"
)

type config struct {
	sinks.Format
	mqttconn.Config
	Topic    string `json:"topic"`
	QoS      uint8  `json:"qos"`
	Retained bool   `json:"retained"`

	_ struct{} `refuse:"properties"`
}

// Type declares the action. The defaults name the default broker, and backlog bounds each action's outbox.
func Type(pool *mqttconn.Pool, defaults props.Set, backlog int64) sinks.Type {
	check := func(set props.Set) (*sinks.Action, error) {
		c := &config{QoS: 1}
		if err := props.Decode(mqttconn.Inherit(set, defaults), c); err != nil {
			return nil, err
		}
		topic, err := c.check()
		if err != nil {
			return nil, err
		}
		return sinks.NewAction(&c.Format, topic, func(env sinks.Env) (sinks.Sink, error) {
			target := &target{config: c, Publisher: pool.NewPublisher(c.Config), encoder: sinks.NewEncoder(&c.Format), fixedTopic: topic.Fixed}
			return outbox.Open(env, target, backlog)
		})
	}
	return sinks.Type{Name: "mqtt", Declaration: props.Declared[config](), Check: check}
}

// unsafeInTopic keeps a value from making a wildcard, a broker's own topic, or one that gets us disconnected.
func unsafeInTopic(r rune, first bool) bool {
	return r == '+' || r == '#' || r == '$' && first || mqttconn.Forbidden(r)
}

// templateAction includes the space around it, which {{- and -}} may trim.
var templateAction = regexp.MustCompile(`(?s)\s*\{\{.*?\}\}\s*`)

func (c *config) check() (*template.Template, error) {
	switch {
	case c.Topic == "":
		return nil, errors.New("topic is required")
	case c.QoS > 2:
		return nil, errors.New("qos: expected 0, 1 or 2")
	}
	topic, err := template.Parse("topic", c.Topic, sinks.PlacePrinter(unsafeInTopic))
	if err != nil {
		return nil, err
	}
	sample := topic.Prefix
	if !topic.Fixed {
		sample = templateAction.ReplaceAllString(c.Topic, "x")
	}
	if err := mqttconn.CheckTopic(sample); err != nil {
		return nil, fmt.Errorf("topic: %w", err)
	}
	return topic, c.Check()
}

type target struct {
	*mqttconn.Publisher
	config     *config
	encoder    *sinks.Encoder
	fixedTopic bool
}

func (t *target) Encode(item *sinks.Item) (m journal.Message, err error) {
	if m.Topic = item.Place; len(m.Topic) == 0 {
		m.Topic = []byte(sinks.MissingName)
	}
	if !t.fixedTopic {
		if err := mqttconn.CheckTopic(value.BorrowText(m.Topic).Text()); err != nil {
			return m, err
		}
	}
	m.Payload, err = t.encoder.Payload(item)
	return m, err
}

func (t *target) Send(ctx context.Context, messages []journal.Message) (int, error) {
	return t.Publish(ctx, messages, t.config.QoS, t.config.Retained)
}
