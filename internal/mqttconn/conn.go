package mqttconn

import (
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
)

const (
	// The read buffer starts small and doubles whenever a read fills it.
	smallestBuffer, largestBuffer = 4 << 10, 128 << 10
	// stallPause is the wait before a journal that refused a batch is tried again.
	stallPause = 20 * time.Millisecond
)

// conn is the socket as paho sees it: one on which no message ever arrives.
// Its Read, on paho's goroutine, puts the messages of each read of the socket
// into the journals, acknowledges them, and returns only the other packets.
type conn struct {
	net.Conn
	inbox          *inbox
	sessionPresent atomic.Bool
	writing        sync.Mutex
	// drained is closed when reading has failed, which after a DISCONNECT means that the broker has seen it.
	drained chan struct{}
	drain   func()

	// taking is held from parsing to acknowledging, so that a DISCONNECT never comes between.
	taking  sync.Mutex
	leaving bool

	// The rest belongs to Read, and abandoned to the inbox's mutex.
	buffer    []byte
	filled    int
	frames    frames
	greeted   bool
	stalled   bool
	abandoned bool
}

func newConn(socket net.Conn, in *inbox) *conn {
	c := &conn{Conn: socket, inbox: in, buffer: make([]byte, smallestBuffer), drained: make(chan struct{})}
	c.drain = sync.OnceFunc(func() { close(c.drained) })
	return c
}

func (c *conn) handOver(*url.URL, paho.ClientOptions) (net.Conn, error) { return c, nil }

func (c *conn) Read(p []byte) (int, error) {
	for len(c.frames.control) == 0 {
		if err := c.pump(); err != nil {
			c.drain()
			return 0, err
		}
	}
	n := copy(p, c.frames.control)
	c.frames.control = c.frames.control[:copy(c.frames.control, c.frames.control[n:])]
	return n, nil
}

func (c *conn) pump() error {
	if c.stalled {
		time.Sleep(stallPause)
	} else {
		n, err := c.Conn.Read(c.buffer[c.filled:])
		if c.filled += n; n == 0 {
			return err
		}
	}
	c.taking.Lock()
	defer c.taking.Unlock()
	if err := c.take(); err != nil {
		return err
	}
	if c.stalled {
		// The broker's answers to pings are stuck behind messages that we have no room for.
		c.frames.control = append(c.frames.control, pingresp, 0)
		return nil
	}
	acks := c.frames.acks
	if c.frames.acks = acks[:0]; len(acks) == 0 || c.leaving {
		return nil
	}
	_, err := c.write(acks)
	return err
}

// take parses what has been read, unless the last batches are still waiting, and commits it.
func (c *conn) take() error {
	c.inbox.routing.Lock()
	defer c.inbox.routing.Unlock()
	if c.abandoned {
		return net.ErrClosed
	}
	if !c.greeted && c.filled >= 4 {
		if c.greeted = true; c.buffer[0] != connack {
			return errMalformed
		}
		if c.buffer[2]&1 != 0 {
			c.sessionPresent.Store(true)
		} else if c.buffer[3] == 0 && !c.sessionPresent.Load() { // a refusal says nothing of the session
			clear(c.inbox.unreleased)
		}
	}
	suspended := c.leaving || c.inbox.suspended.Load()
	if c.stalled && suspended {
		// No journal will take the waiting messages now, so they must not count as received.
		c.inbox.dropUnacknowledged()
		c.frames.acks = c.frames.acks[:0]
	}
	if !c.stalled {
		rest, err := c.inbox.parse(c.buffer[:c.filled], suspended, &c.frames)
		if err != nil {
			return err
		}
		c.keep(rest)
	}
	c.stalled = !c.inbox.commit(c.frames.acks)
	return nil
}

// keep moves the start of an unfinished frame to the front of a buffer that has room for all of it.
func (c *conn) keep(rest []byte) {
	size := len(c.buffer)
	if c.filled == size {
		size *= 2
	}
	if size = max(min(size, largestBuffer), c.frames.need, len(rest)+1); size != len(c.buffer) {
		c.buffer = make([]byte, size)
	}
	c.filled = copy(c.buffer, rest)
}

func (c *conn) write(packets []byte) (int, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	return c.Conn.Write(packets)
}

// Write gets one whole packet from paho at a time.
func (c *conn) Write(packet []byte) (int, error) {
	if len(packet) != 2 || packet[0] != disconnect {
		return c.write(packet)
	}
	c.taking.Lock()
	c.leaving = true
	c.taking.Unlock()
	// Closing with unread data resets the connection, and the broker could miss our last acknowledgements.
	n, err := c.write(packet)
	if err == nil {
		select {
		case <-c.drained:
		case <-time.After(farewellTimeout / 2):
		}
	}
	return n, err
}

// abandon closes the socket and keeps it from delivering any more.
func (c *conn) abandon() {
	_ = c.Close() // paho may have closed it already
	c.inbox.routing.Lock()
	defer c.inbox.routing.Unlock()
	if !c.abandoned {
		c.abandoned = true
		c.inbox.dropUnacknowledged()
	}
}
