package mqttconn

import (
	"context"
	"errors"

	paho "github.com/eclipse/paho.mqtt.golang"

	"runnel/internal/journal"
)

// How many messages may await their acknowledgement. AWS IoT allows 100, and
// Mosquitto discards what a client sends at QoS 2 beyond 20.
const mostInFlight, mostInFlightAtQoS2 = 100, 16

var errInterrupted = errors.New("the connection was lost before the broker confirmed the message")

// Publish waits for a connection and sends the first of the messages, in order.
// It returns how many the broker has confirmed or, at QoS 0, how many were written.
func (p *Publisher) Publish(ctx context.Context, messages []journal.Message, qos byte, retained bool) (int, error) {
	live, err := p.session.waitForConnection(ctx)
	if err != nil {
		return 0, err
	}
	if !live.clean {
		// A persistent session would keep the QoS 2 messages that a lost connection leaves half sent. They use up
		// the broker's allowance for good, and it may take a new message with one of their ids for a repeat.
		qos = min(qos, 1)
	}
	window := mostInFlight
	if qos == 2 {
		p.session.publishingQoS2.Lock()
		defer p.session.publishingQoS2.Unlock()
		window = mostInFlightAtQoS2
	}
	tokens, err := live.publish(ctx, messages[:min(len(messages), window)], qos, retained)
	if err != nil {
		return 0, err
	}
	for i, token := range tokens {
		if err := live.wait(ctx, token); err != nil {
			return i, err
		}
	}
	// paho completes a QoS 0 token without an error when it drops the message.
	if qos == 0 && !live.client.IsConnectionOpen() {
		return 0, errInterrupted
	}
	return len(tokens), nil
}

func (c *connection) publish(ctx context.Context, messages []journal.Message, qos byte, retained bool) ([]paho.Token, error) {
	// These are copies, since paho may hold them after we have given up.
	copies := make([]struct{ topic, payload string }, len(messages))
	for i, m := range messages {
		copies[i].topic, copies[i].payload = string(m.Topic), string(m.Payload)
	}
	return c.request(ctx, len(copies), func(i int) paho.Token { return c.client.Publish(copies[i].topic, qos, retained, copies[i].payload) })
}
