package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"

	"runnel/internal/child"
)

// A broker is how messages reach the engine and come back over MQTT. Packets are framed in place, since a client library
// takes longer over a message than the engine does.
type broker struct {
	inbox *inbox
	mu    sync.Mutex
	// client is our connection to a real broker.
	client net.Conn
	// subscribers has the feed's connections, by the first level of their filter.
	subscribers map[string]net.Conn
}

func firstLevel(topic string) string {
	level, _, _ := strings.Cut(topic, "/")
	return level
}

func appendHead(b []byte, first byte, size int) []byte {
	return binary.AppendUvarint(append(b, first), uint64(size))
}

func appendText(b []byte, text string) []byte {
	return append(binary.BigEndian.AppendUint16(b, uint16(len(text))), text...)
}

func cutText(b []byte) (text, rest []byte) {
	end := 2 + int(binary.BigEndian.Uint16(b))
	return b[2:end], b[end:]
}

func appendPublish(b []byte, m message, qos, n int) []byte {
	b = appendText(appendHead(b, packets.Publish<<4|byte(qos<<1), 2+len(m.topic)+2*qos+len(m.payload)), m.topic)
	if qos > 0 {
		b = binary.BigEndian.AppendUint16(b, uint16(n%65535+1))
	}
	return append(b, m.payload...)
}

// serve answers all that comes on a connection, as a broker or a client would, until it ends.
func (b *broker) serve(conn net.Conn) {
	defer conn.Close()
	var body, replies []byte
	for in := bufio.NewReaderSize(conn, 64<<10); ; {
		first, _ := in.ReadByte() // the next read fails too
		size, err := binary.ReadUvarint(in)
		if err != nil {
			return
		}
		body = slices.Grow(body[:0], int(size))[:size]
		if _, err := io.ReadFull(in, body); err != nil {
			return
		}
		var subscribed []string
		switch first >> 4 {
		case packets.Connect:
			replies = append(replies, packets.Connack<<4, 2, 0, 0)
		case packets.Pingreq:
			replies = append(replies, packets.Pingresp<<4, 0)
		case packets.Unsubscribe:
			replies = append(replies, packets.Unsuback<<4, 2, body[0], body[1])
		case packets.Subscribe:
			granted := slices.Clone(body[:2])
			for rest := body[2:]; len(rest) > 0; rest = rest[1:] {
				var filter []byte
				filter, rest = cutText(rest)
				granted, subscribed = append(granted, rest[0]), append(subscribed, string(filter))
			}
			replies = append(appendHead(replies, packets.Suback<<4, len(granted)), granted...)
		case packets.Publish:
			topic, payload := cutText(body)
			if first&6 != 0 {
				replies, payload = append(replies, packets.Puback<<4, 2, payload[0], payload[1]), payload[2:]
			}
			b.inbox.put(topic, payload)
		}
		if len(replies) > 0 && (in.Buffered() == 0 || subscribed != nil) {
			_, _ = conn.Write(replies) // the next read fails too
			replies = replies[:0]
		}
		for _, filter := range subscribed {
			b.mu.Lock()
			b.subscribers[firstLevel(filter)] = conn
			b.mu.Unlock()
		}
	}
}

func (b *broker) route(topic string) net.Conn {
	b.mu.Lock()
	defer b.mu.Unlock()
	return cmp.Or(b.client, b.subscribers[firstLevel(topic)])
}

func (t *trial) listen(ctx context.Context) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err == nil {
		t.later(func() { _ = listener.Close() }) // its connections end with the engine
	}
	return listener, err
}

// openFeed stands in for a broker, and sends as fast as the engine reads.
func (t *trial) openFeed(ctx context.Context) error {
	listener, err := t.listen(ctx)
	if err != nil {
		return err
	}
	t.mqtt, t.broker = &broker{inbox: &t.inbox, subscribers: map[string]net.Conn{}}, listener.Addr().String()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go t.mqtt.serve(conn)
		}
	}()
	return nil
}

// join connects to a real broker, and subscribes to what the mqtt action publishes.
func (t *trial) join(ctx context.Context) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", t.broker)
	if err != nil {
		return err
	}
	t.later(func() { _ = conn.Close() }) // nothing is left to send
	t.mqtt.client = conn
	go t.mqtt.serve(conn)
	connect := packets.ConnectPacket{FixedHeader: packets.FixedHeader{MessageType: packets.Connect}, ProtocolName: "MQTT", ProtocolVersion: 4, CleanSession: true, ClientIdentifier: "bench"}
	subscribe := packets.SubscribePacket{FixedHeader: packets.FixedHeader{MessageType: packets.Subscribe, Qos: 1}, MessageID: 1, Topics: []string{outTopic + "/#"}, Qoss: []byte{0}}
	return cmp.Or(connect.Write(conn), subscribe.Write(conn))
}

func (t *trial) publish(ctx context.Context, from, to int) error {
	const chunk = 128 << 10
	pending := map[string][]byte{}
	for n := from; n < to; {
		for size := 0; n < to && size < chunk; {
			topic := t.play.at(n).topic
			level := firstLevel(topic)
			batch := pending[level]
			for ; n < to && size < chunk && t.play.at(n).topic == topic; n++ {
				batch, size = appendPublish(batch, t.play.at(n), t.options.qos, n), size+len(topic)+len(t.play.at(n).payload)
			}
			pending[level] = batch
		}
		for level, batch := range pending {
			if t.mqtt.route(level) == nil {
				if err := await(ctx, "a subscription", func() (bool, error) { return t.mqtt.route(level) != nil, nil }); err != nil {
					return err
				}
			}
			conn := t.mqtt.route(level)
			_ = conn.SetWriteDeadline(time.Now().Add(2 * child.Patience)) // if it is closed, Write says so
			if _, err := conn.Write(batch); err != nil {
				return err
			}
			pending[level] = batch[:0]
		}
	}
	return nil
}

func (t *trial) mqttWay(ctx context.Context, ready func() error) way {
	return way{
		open:  func() error { return t.stream(ctx, "demo", `DATASOURCE="`+topicFilter+`"`) },
		ready: ready,
		send:  func(from, to int) error { return t.publish(ctx, from, to) },
	}
}

func viaMQTT(ctx context.Context, t *trial) (way, error) {
	if t.options.mosquitto {
		return viaMosquitto(ctx, t)
	}
	return t.mqttWay(ctx, nil), nil
}

var sourceConnected = regexp.MustCompile(`"source_[^"]*_connection_status": *1`)

// realBroker returns a way through a broker that is yet to listen at the engine's address for it.
func (t *trial) realBroker(ctx context.Context) (way, error) {
	addresses, err := child.FreeAddresses(ctx, 1)
	if err != nil {
		return way{}, err
	}
	t.broker = addresses[0]
	return t.mqttWay(ctx, func() error {
		// A rule runs before its stream has connected, and that is before it has subscribed, which no broker tells.
		return cmp.Or(t.join(ctx), await(ctx, "the stream to connect", func() (bool, error) {
			if len(t.statements()) == 0 {
				return true, nil
			}
			status, err := t.get(ctx, "/rules/r0/status")
			return sourceConnected.Match(status), err
		}), child.Sleep(ctx, 20*quiet))
	}), nil
}

func viaMosquitto(ctx context.Context, t *trial) (way, error) {
	w, err := t.realBroker(ctx)
	if err != nil {
		return w, err
	}
	mosquitto, err := child.Mosquitto(t.Dir, t.broker, false)
	if err != nil {
		return w, err
	}
	if err := mosquitto.Start(); err != nil {
		return w, unable("Mosquitto does not start: " + err.Error())
	}
	t.later(mosquitto.Kill)
	return w, mosquitto.AwaitListening(ctx)
}

func viaEmbeddedBroker(ctx context.Context, t *trial) (way, error) {
	if t.embedded = true; t.isPeer {
		return way{}, unable("it has no broker")
	}
	return t.realBroker(ctx)
}
