package mqttconn

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"sync"
	"time"

	"runnel/internal/bell"
	"runnel/internal/journal"
)

const (
	// How many messages may await their acknowledgement. AWS IoT allows 100, and
	// Mosquitto discards what a client sends at QoS 2 beyond 20.
	mostInFlight, mostInFlightAtQoS2 = 100, 16
	// firstID leaves the lower ids to paho, for its subscriptions.
	firstID = 1 << 15
	// largestPacket is the most that the four bytes of a packet's size can say.
	largestPacket = 1<<28 - 1
	// idPause is the wait for an id, when hundreds of actions have all of them in use.
	idPause = 20 * time.Millisecond
)

var errTooLarge = errors.New("the message is too large for MQTT")

// flight is the messages of one Publish. We frame them ourselves, since paho takes three goroutines and a write for each.
type flight struct {
	packets []byte
	// landed is rung when they have been written, and at QoS 1 and 2 when all are confirmed.
	landed bell.Bell

	// The mutex of the flights guards these.
	confirmed []bool
	// missing counts the write, and the confirmations that are still to come.
	missing int
}

// flights matches a connection's confirmations to its messages.
type flights struct {
	mu     sync.Mutex
	byID   map[uint16]seat
	lastID uint16
}

type seat struct {
	flight *flight
	index  int
}

// board frames the first of the messages, and returns how many.
func (fs *flights) board(f *flight, messages []journal.Message, flags journal.Flags) (int, error) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	f.packets, f.confirmed, f.missing = f.packets[:0], f.confirmed[:0], 1
	for i := range messages {
		m := &messages[i]
		size := 2 + len(m.Topic) + 2*int(min(flags.QoS(), 1)) + len(m.Payload)
		if size > largestPacket && i == 0 {
			return 0, errTooLarge
		} else if size > largestPacket || len(f.packets) >= largestWrite || len(fs.byID) == firstID {
			return i, nil
		}
		f.packets = binary.AppendUvarint(append(f.packets, publish|byte(flags)), uint64(size))
		f.packets = append(binary.BigEndian.AppendUint16(f.packets, uint16(len(m.Topic))), m.Topic...)
		if flags.QoS() > 0 {
			f.packets = binary.BigEndian.AppendUint16(f.packets, fs.assign(seat{f, i}))
			f.confirmed, f.missing = append(f.confirmed, false), f.missing+1
		}
		f.packets = append(f.packets, m.Payload...)
	}
	return len(messages), nil
}

func (fs *flights) assign(s seat) uint16 {
	if fs.byID == nil {
		fs.byID = map[uint16]seat{}
	}
	for taken := true; taken; _, taken = fs.byID[fs.lastID] {
		fs.lastID = (fs.lastID + 1) | firstID
	}
	fs.byID[fs.lastID] = s
	return fs.lastID
}

// confirm takes the ids that a read brought.
func (fs *flights) confirm(ids []uint16) (awaitsMore bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for _, id := range ids {
		if s, known := fs.byID[id]; known {
			delete(fs.byID, id)
			s.flight.confirmed[s.index] = true
			s.flight.countDown()
		}
	}
	return len(fs.byID) > 0
}

func (f *flight) countDown() {
	if f.missing--; f.missing == 0 {
		f.landed.Ring()
	}
}

// send has a goroutine of its own, since a write cannot be given up halfway on a connection that others share.
func (c *connection) send(f *flight) {
	if _, err := c.wire.write(f.packets); err != nil {
		c.lose(lostBy(err))
		return
	}
	c.wire.flights.mu.Lock()
	defer c.wire.flights.mu.Unlock()
	f.countDown()
}

// confirmedOf returns how many of the first messages are confirmed.
func (fs *flights) confirmedOf(f *flight) (count int) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for count < len(f.confirmed) && f.confirmed[count] {
		count++
	}
	return count
}

// Publish waits for a connection and sends the first of the messages, in order. One goroutine at a time calls it.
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
	if qos == 2 {
		p.session.publishingQoS2.Lock()
		defer p.session.publishingQoS2.Unlock()
	}
	if err := live.interruption(ctx); err != nil {
		return 0, err
	}
	flags := journal.WithQoS(qos)
	if retained {
		flags |= journal.Retained
	}
	f := p.spare
	if p.spare = nil; f == nil {
		f = &flight{landed: bell.New()}
	}
	window := [...]int{len(messages), mostInFlight, mostInFlightAtQoS2}[qos]
	messages = messages[:min(len(messages), window)]
	count, err := live.wire.flights.board(f, messages, flags)
	for ; count == 0 && err == nil && live.interruption(ctx) == nil; count, err = live.wire.flights.board(f, messages, flags) {
		time.Sleep(idPause)
	}
	if count == 0 {
		return 0, cmp.Or(err, live.interruption(ctx))
	}
	go live.send(f)
	select {
	case <-f.landed:
		if cap(f.packets) <= 4*largestWrite {
			p.spare = f
		}
		return count, nil
	case <-live.lost.Done():
	case <-ctx.Done():
	}
	return live.wire.flights.confirmedOf(f), live.interruption(ctx)
}
