package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"runnel/internal/child"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

const (
	topic = "soak"
	// Message n has the key n % keys.
	keys = 16
	// round is how many messages are sent before their confirmations are awaited.
	round = 100
)

// publisher sends messages numbered from 0 at QoS 1. It never sends one twice: any doubt ends the run.
type publisher struct {
	mu   sync.Mutex
	conn net.Conn
	sent int
}

func (p *publisher) connect(ctx context.Context, address string) (err error) {
	if p.conn, err = new(net.Dialer).DialContext(ctx, "tcp", address); err != nil {
		return err
	}
	_ = p.conn.SetDeadline(time.Now().Add(child.Patience)) // if it is closed, Write says so
	hello := packets.ConnectPacket{
		FixedHeader:  packets.FixedHeader{MessageType: packets.Connect},
		ProtocolName: "MQTT", ProtocolVersion: 4, CleanSession: true, ClientIdentifier: "soak-publisher", Keepalive: 3600,
	}
	if err := hello.Write(p.conn); err != nil {
		return err
	}
	answer, err := packets.ReadPacket(p.conn)
	if ack, ok := answer.(*packets.ConnackPacket); err == nil && (!ok || ack.ReturnCode != packets.Accepted) {
		return fmt.Errorf("the broker refused the publisher: %v", answer)
	}
	return err
}

// publish returns once the broker has confirmed the next messages, of which there are at most a round.
func (p *publisher) publish(count int) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.conn == nil {
		return net.ErrClosed
	}
	_ = p.conn.SetDeadline(time.Now().Add(child.Patience)) // if it is closed, Flush says so
	out := bufio.NewWriterSize(p.conn, 64*round)
	m := packets.PublishPacket{FixedHeader: packets.FixedHeader{MessageType: packets.Publish, Qos: 1}, TopicName: topic}
	for i := range count {
		m.MessageID, m.Payload = uint16(i+1), fmt.Appendf(m.Payload[:0], `{"n":%d,"k":%d}`, p.sent+i, (p.sent+i)%keys)
		_ = m.Write(out) // Flush has the error
	}
	if err := out.Flush(); err != nil {
		return fmt.Errorf("publishing: %w", err)
	}
	const pubackSize = 4
	if _, err := io.CopyN(io.Discard, p.conn, int64(count*pubackSize)); err != nil {
		return fmt.Errorf("publishing: %w", err)
	}
	p.sent += count
	return nil
}

// keepPublishing keeps to a rate until the context ends, and makes up for the time that the broker is away.
func (p *publisher) keepPublishing(ctx context.Context, rate int) error {
	for due := time.Now(); ctx.Err() == nil; due = due.Add(round * time.Second / time.Duration(rate)) {
		_ = child.Sleep(ctx, time.Until(due)) // one more round does no harm
		if err := p.publish(round); err != nil {
			return err
		}
	}
	return nil
}

func (p *publisher) close() {
	if p.conn != nil {
		_ = p.conn.Close() // all that was sent is confirmed
	}
}
