package main

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"strconv"
	"sync"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// tap relays between the broker and the daemon and notes what the broker sends, to tell whose fault a repeat is.
type tap struct {
	listener net.Listener

	mu sync.Mutex
	// ids has the packet id under which each message last came, or 0.
	ids []uint16
	offers
}

type offers struct {
	distinct int
	// redelivered came again as the protocol says, with DUP and the same id. Those are the daemon's to recognise.
	redelivered int
	// deepest is how many messages back one went at most. Past its limit in flight, the broker is at fault.
	deepest int
	// asNew came again in a way that no client can tell from a new message.
	asNew int
}

func (t *tap) open(ctx context.Context, broker string) (err error) {
	if t.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0"); err != nil {
		return err
	}
	go func() {
		for near, err := t.listener.Accept(); err == nil; near, err = t.listener.Accept() {
			go t.relay(ctx, near, broker)
		}
	}()
	return nil
}

func (t *tap) relay(ctx context.Context, near net.Conn, broker string) {
	defer near.Close()
	far, err := new(net.Dialer).DialContext(ctx, "tcp", broker)
	if err != nil {
		return
	}
	defer far.Close()
	go func() {
		_, _ = io.Copy(far, near) // kills end it
		_ = far.Close()
	}()
	from := bufio.NewReaderSize(io.TeeReader(far, near), 64<<10)
	for packet, err := packets.ReadPacket(from); err == nil; packet, err = packets.ReadPacket(from) {
		if m, ok := packet.(*packets.PublishPacket); ok {
			digits, _, _ := bytes.Cut(bytes.TrimPrefix(m.Payload, []byte(`{"n":`)), []byte(","))
			if n, err := strconv.ParseUint(string(digits), 10, 31); err == nil {
				t.note(int(n), m.MessageID, m.Dup)
			}
		}
	}
}

func (t *tap) note(n int, id uint16, duplicate bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for len(t.ids) <= n {
		t.ids = append(t.ids, 0)
	}
	switch {
	case t.ids[n] == 0:
		t.distinct++
	case t.ids[n] == id && duplicate:
		t.redelivered, t.deepest = t.redelivered+1, max(t.deepest, len(t.ids)-n)
	default:
		t.asNew++
	}
	t.ids[n] = id
}

func (t *tap) seen() offers {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.offers
}

func (t *tap) count() int { return t.seen().distinct }

func (t *tap) close() {
	if t.listener != nil {
		_ = t.listener.Close() // its connections end with the daemon
	}
}
