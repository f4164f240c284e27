package broker

import (
	"encoding/binary"
	"net"
	"sync/atomic"
	"time"

	mochi "github.com/mochi-mqtt/server/v2"

	"runnel/internal/journal"
	"runnel/internal/mqttconn"
)

const (
	// The read buffer starts small and doubles whenever a read fills it.
	smallestBuffer, largestBuffer = 1 << 10, 64 << 10
	// mostAtOnce bounds the messages that a client's goroutine has in hand.
	mostAtOnce = 512

	publishQoS0, publishQoS1, publishQoS1Again, puback = 0x30, 0x32, 0x3A, 0x40
)

// conn is a client's socket as mochi sees it. Messages for which mochi would do no more than call its hook
// never reach it: Read puts all that came together into the journals at once, and acknowledges them.
// mochi gets the other packets one by one, and is done with each before it reads again, so the order is kept.
type conn struct {
	net.Conn
	broker *Broker
	// client is nil until it has been accepted.
	client *mochi.Client

	buffer, unread []byte
	// passing is how much mochi has yet to get of a packet.
	passing  int
	messages []journal.Message
	acks     []byte
}

func (c *conn) Read(p []byte) (n int, err error) {
	for c.passing == 0 {
		if c.takeRun(); len(c.messages) > 0 {
			err = c.deliver()
		} else if c.passing == 0 {
			err = c.fill()
		}
		if err != nil {
			return 0, err
		}
	}
	if p = p[:min(len(p), c.passing)]; len(c.unread) > 0 {
		n = copy(p, c.unread)
		c.unread = c.unread[n:]
	} else {
		n, err = c.Conn.Read(p)
	}
	c.passing -= n
	return n, err
}

func (c *conn) fill() error {
	size := max(len(c.buffer), smallestBuffer)
	if wasFull := len(c.unread) == cap(c.unread); wasFull && c.buffer != nil {
		size = min(2*size, largestBuffer)
	}
	if size != len(c.buffer) {
		c.buffer = make([]byte, size)
	}
	kept := copy(c.buffer, c.unread)
	n, err := c.Conn.Read(c.buffer[kept:])
	if c.unread = c.buffer[:kept+n]; n > 0 {
		return nil
	}
	return err
}

// takeRun takes the messages that come next, up to a packet that is not all here or that is for mochi.
func (c *conn) takeRun() {
	var lastTopic []byte
	defer func(before int) { atomic.AddInt64(&c.broker.server.Info.BytesReceived, int64(before-len(c.unread))) }(len(c.unread))
	for len(c.messages) < mostAtOnce {
		size, headerSize := mqttconn.PacketSize(c.unread)
		total := headerSize + size
		switch {
		case headerSize < 0:
			c.passing = len(c.unread) // it hangs up
			return
		case headerSize == 0 || total > len(c.unread) && total <= largestBuffer:
			return
		}
		m, isPlain := c.parse(c.unread[0], c.unread[headerSize:min(total, len(c.unread))])
		if !isPlain || total > len(c.unread) || string(m.Topic) != string(lastTopic) && !c.broker.isUnheard(m.Topic) {
			c.passing = total
			return
		}
		c.messages, c.unread, lastTopic = append(c.messages, c.broker.limited(m)), c.unread[total:], m.Topic
	}
}

// parse accepts only a PUBLISH at QoS 0 or 1 that is not retained and has no properties.
func (c *conn) parse(first byte, body []byte) (m journal.Message, isPlain bool) {
	if c.client == nil || first != publishQoS0 && first != publishQoS1 && first != publishQoS1Again || len(body) < 2 {
		return m, false
	}
	topicEnd := 2 + int(binary.BigEndian.Uint16(body))
	if topicEnd == 2 || topicEnd > len(body) {
		return m, false
	}
	m.Flags, m.Topic, body = journal.Flags(first&0x0F), body[2:topicEnd], body[topicEnd:]
	if first != publishQoS0 {
		if len(body) < 2 || body[0]|body[1] == 0 {
			return m, false
		}
		m.ID, body = binary.BigEndian.Uint16(body), body[2:]
	}
	if c.client.Properties.ProtocolVersion == 5 {
		if len(body) == 0 || body[0] != 0 {
			return m, false
		}
		body = body[1:]
	}
	m.Payload = body
	return m, true
}

// deliver does for the messages in hand all that mochi would have.
func (c *conn) deliver() error {
	info, count := c.broker.server.Info, int64(len(c.messages))
	atomic.AddInt64(&info.PacketsReceived, count)
	atomic.AddInt64(&info.MessagesReceived, count)
	for _, m := range c.broker.deliver(c.messages, c.client.Closed) {
		if m.Flags.QoS() > 0 {
			c.acks = append(c.acks, puback, 2, byte(m.ID>>8), byte(m.ID))
		}
	}
	acks := c.acks
	c.messages, c.acks = c.messages[:0], acks[:0]
	if c.client.Closed() {
		return net.ErrClosed
	}
	if keepAlive := time.Duration(c.client.State.Keepalive) * time.Second; keepAlive > 0 {
		_ = c.SetDeadline(time.Now().Add(keepAlive * 3 / 2)) // if it is closed, the next call says so
	}
	if len(acks) == 0 {
		return nil
	}
	atomic.AddInt64(&info.PacketsSent, int64(len(acks)/4))
	atomic.AddInt64(&info.BytesSent, int64(len(acks)))
	_, err := c.Write(acks)
	return err
}
