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
	largestWrite                  = 64 << 10
	// stallPause is the wait before a journal that refused a batch is tried again.
	stallPause = 20 * time.Millisecond
	// mostHeld is how much may wait for full journals before the socket is no longer read.
	mostHeld = 1 << 20
)

// conn is the socket as paho sees it: one on which no message ever arrives.
// Its Read, on paho's goroutine, puts the messages of each read of the socket
// into the journals, acknowledges them, and returns only the other packets.
type conn struct {
	net.Conn
	inbox          *inbox
	sessionPresent atomic.Bool
	writing        sync.Mutex
	flights        flights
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
	// reassured is when paho was last told that confirmations are coming.
	reassured time.Time
	// held is the size of the batches that have stalled us.
	held int
	// ahead is set while a read that began in a stall has the buffer.
	ahead chan reading
}

type reading struct {
	size int
	err  error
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

// fill reads once or, in a stall, waits until the journals are due another try. It reads on for a while even then:
// an action on this connection needs its confirmations, and may be the very one that keeps the journal full.
func (c *conn) fill() error {
	var got reading
	if room := c.buffer[c.filled:]; !c.stalled && c.ahead == nil {
		got.size, got.err = c.Conn.Read(room)
	} else {
		got = c.readAhead(room)
	}
	if c.filled += got.size; got.size > 0 {
		return nil
	}
	return got.err
}

// readAhead uses a goroutine, since a deadline that passes ruins a WebSocket.
func (c *conn) readAhead(room []byte) (got reading) {
	if c.ahead == nil && c.held < mostHeld {
		c.ahead = make(chan reading, 1)
		go func(done chan<- reading) {
			size, err := c.Conn.Read(room)
			done <- reading{size, err}
		}(c.ahead)
	}
	var retry <-chan time.Time
	if c.stalled {
		retry = time.After(stallPause)
	}
	select {
	case got = <-c.ahead:
		c.ahead = nil
	case <-retry:
	}
	return got
}

func (c *conn) pump() error {
	if err := c.fill(); err != nil {
		return err
	}
	c.taking.Lock()
	defer c.taking.Unlock()
	if err := c.take(); err != nil {
		return err
	}
	if c.confirm() || c.stalled || max(c.frames.need, c.frames.skip) > largestBuffer {
		// Pings or their answers may be stuck behind our own messages, those that we have no room for, or a long one on a slow link.
		c.frames.control = append(c.frames.control, pingresp, 0)
	}
	if c.stalled {
		return nil
	}
	acks := c.frames.acks
	if c.frames.acks = acks[:0]; len(acks) == 0 || c.leaving {
		return nil
	}
	_, err := c.write(acks)
	return err
}

// confirm passes on the broker's confirmations, and reports now and then that there were some.
func (c *conn) confirm() (isNews bool) {
	if len(c.frames.confirmed) == 0 {
		return false
	}
	awaitsMore := c.flights.confirm(c.frames.confirmed)
	if socket, can := c.Conn.(prompter); can && awaitsMore {
		socket.prompt()
	}
	c.frames.confirmed = c.frames.confirmed[:0]
	if isNews = time.Since(c.reassured) > time.Second; isNews {
		c.reassured = time.Now()
	}
	return isNews
}

// take parses what has been read, and commits it with any batches that are still waiting.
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
		for _, s := range c.inbox.subscribers {
			s.past = nil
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
	if c.ahead == nil {
		rest, err := c.inbox.parse(c.buffer[:c.filled], suspended, &c.frames)
		if err != nil {
			return err
		}
		c.keep(rest)
	}
	c.held = c.inbox.commit()
	c.stalled = c.held > 0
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

// write has a deadline for each piece, so that a dead link ends it and a slow one does not.
func (c *conn) write(packets []byte) (written int, err error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	for n := 0; written < len(packets) && err == nil; written += n {
		_ = c.Conn.SetWriteDeadline(time.Now().Add(keepAlive)) // if it is closed, Write says so
		n, err = c.Conn.Write(packets[written:min(len(packets), written+largestWrite)])
	}
	return written, err
}

// SetWriteDeadline ignores paho, whose calls would race with our acknowledgements on a WebSocket.
func (*conn) SetWriteDeadline(time.Time) error { return nil }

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
