package broker

import (
	"crypto/subtle"
	"maps"
	"slices"
	"sync"
	"time"

	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/packets"

	"runnel/internal/health"
	"runnel/internal/journal"
	"runnel/internal/mqttconn"
)

// stallPause is the wait before a journal that refused a message is tried again.
const stallPause = 20 * time.Millisecond

type hook struct {
	mochi.HookBase
	broker *Broker
}

func (*hook) ID() string { return "runnel" }

func (*hook) Provides(event byte) bool {
	return event == mochi.OnConnectAuthenticate || event == mochi.OnACLCheck || event == mochi.OnPublish || event == mochi.OnWillSent
}

func (h *hook) OnConnectAuthenticate(_ *mochi.Client, packet packets.Packet) bool {
	password := h.broker.options.Password
	return password == "" || subtle.ConstantTimeCompare(packet.Connect.Password, []byte(password)) == 1
}

func (*hook) OnACLCheck(*mochi.Client, string, bool) bool { return true }

func (h *hook) OnPublish(client *mochi.Client, packet packets.Packet) (packets.Packet, error) {
	if !h.broker.deliver(&packet, client.Closed) {
		return packet, packets.ErrRejectPacket // the one error that withholds the acknowledgement
	}
	return packet, nil
}

func (h *hook) OnWillSent(_ *mochi.Client, packet packets.Packet) {
	h.broker.deliver(&packet, func() bool { return false })
}

func (b *Broker) message(packet *packets.Packet) journal.Message {
	m := journal.Message{Topic: []byte(packet.TopicName), Payload: packet.Payload, ID: packet.PacketID, Flags: journal.WithQoS(packet.FixedHeader.Qos)}
	if packet.FixedHeader.Dup {
		m.Flags |= journal.Duplicate
	}
	if len(m.Payload) > b.options.MaxPayload {
		m.Payload, m.Flags = m.Payload[:min(len(m.Payload), mqttconn.OversizeExcerpt)], m.Flags|journal.Oversize
	}
	return m
}

// deliver holds the publisher up until every stream that wants the message has it.
func (b *Broker) deliver(packet *packets.Packet, givenUp func() bool) bool {
	message := b.message(packet)
	served := make([]string, 0, 8)
	for {
		b.mu.RLock()
		suspended := b.closed.Load() || slices.ContainsFunc(b.suspended, func(filter string) bool { return mqttconn.Matches(filter, packet.TopicName) })
		complete := true
		for _, s := range b.subscribers {
			if suspended || !mqttconn.Matches(s.Filter, packet.TopicName) || slices.Contains(served, s.Stream) {
				continue
			}
			if s.take(&message) {
				served = append(served, s.Stream)
			} else {
				complete = false
			}
		}
		b.mu.RUnlock()
		if suspended || complete || givenUp() {
			return complete && !suspended
		}
		time.Sleep(stallPause)
	}
}

// Subscriber is a stream's subscription to the embedded broker.
type Subscriber struct {
	mqttconn.Subscription
	broker *Broker
	link   health.Link

	mu sync.Mutex
	// retained waits for room in the journal, ahead of any message.
	retained, batch journal.Batch
}

// Subscribe starts a subscription, which takes over from the same stream's.
func (b *Broker) Subscribe(subscription mqttconn.Subscription) *Subscriber {
	s := &Subscriber{Subscription: subscription, broker: b}
	s.link.Up()
	b.mu.Lock()
	defer b.mu.Unlock()
	fresh := true
	b.subscribers = append(slices.DeleteFunc(b.subscribers, func(old *Subscriber) bool {
		fresh = fresh && (old.Stream != s.Stream || old.Filter != s.Filter)
		return old.Stream == s.Stream
	}), s)
	if fresh {
		// mochi's own search misses topic a under a/#, and finds $ topics under #.
		retained := b.server.Topics.Retained.GetAll()
		maps.DeleteFunc(retained, func(topic string, _ packets.Packet) bool { return !mqttconn.Matches(s.Filter, topic) })
		for _, topic := range slices.Sorted(maps.Keys(retained)) {
			message := b.message(new(retained[topic]))
			message.Flags |= journal.Retained
			s.retained.Add(&message)
		}
		s.appendRetained()
	}
	return s
}

func (s *Subscriber) appendRetained() bool {
	return s.retained.Count == 0 || s.Append(&s.retained) == nil
}

func (s *Subscriber) take(message *journal.Message) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.batch.Reset()
	s.batch.Add(message)
	return s.appendRetained() && s.Append(&s.batch) == nil
}

// Settled is closed from the start.
func (*Subscriber) Settled() <-chan struct{} {
	settled := make(chan struct{})
	close(settled)
	return settled
}

// Status is always connected.
func (s *Subscriber) Status() health.Link { return s.link }

// Stop ends the subscription.
func (s *Subscriber) Stop() { s.broker.remove(s, false) }

// Suspend also stops the broker from acknowledging the stream's messages.
func (s *Subscriber) Suspend() { s.broker.remove(s, true) }
