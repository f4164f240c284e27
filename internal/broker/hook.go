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
	"runnel/sql/value"
)

// stallPause is the wait before a journal that refused a message is tried again.
const stallPause = 20 * time.Millisecond

type hook struct {
	mochi.HookBase
	broker *Broker
}

func (*hook) ID() string { return "runnel" }

func (*hook) Provides(event byte) bool {
	return slices.Contains([]byte{
		mochi.OnConnectAuthenticate, mochi.OnACLCheck, mochi.OnSessionEstablished, mochi.OnSubscribed, mochi.OnUnsubscribed, mochi.OnPublish, mochi.OnWillSent,
	}, event)
}

func (h *hook) OnConnectAuthenticate(_ *mochi.Client, packet packets.Packet) bool {
	password := h.broker.options.Password
	return password == "" || subtle.ConstantTimeCompare(packet.Connect.Password, []byte(password)) == 1
}

func (*hook) OnACLCheck(*mochi.Client, string, bool) bool { return true }

// OnSessionEstablished comes on the goroutine that reads from the client.
func (h *hook) OnSessionEstablished(client *mochi.Client, _ packets.Packet) {
	client.Net.Conn.(*conn).client = client
	h.broker.audience.forget() // a session that is taken over is without its subscriptions for a moment
}

func (h *hook) OnSubscribed(*mochi.Client, packets.Packet, []byte) { h.broker.audience.forget() }
func (h *hook) OnUnsubscribed(*mochi.Client, packets.Packet)       { h.broker.audience.forget() }

func (h *hook) OnPublish(client *mochi.Client, packet packets.Packet) (packets.Packet, error) {
	if len(h.broker.deliver([]journal.Message{h.broker.message(&packet)}, client.Closed)) == 0 {
		return packet, packets.ErrRejectPacket // the one error that withholds the acknowledgement
	}
	return packet, nil
}

func (h *hook) OnWillSent(_ *mochi.Client, packet packets.Packet) {
	h.broker.deliver([]journal.Message{h.broker.message(&packet)}, func() bool { return false })
}

func (b *Broker) message(packet *packets.Packet) journal.Message {
	m := journal.Message{Topic: []byte(packet.TopicName), Payload: packet.Payload, ID: packet.PacketID, Flags: journal.WithQoS(packet.FixedHeader.Qos)}
	if packet.FixedHeader.Dup {
		m.Flags |= journal.Duplicate
	}
	return b.limited(m)
}

func (b *Broker) limited(m journal.Message) journal.Message {
	if len(m.Payload) > b.options.MaxPayload {
		m.Payload, m.Flags = m.Payload[:min(len(m.Payload), mqttconn.OversizeExcerpt)], m.Flags|journal.Oversize
	}
	return m
}

func matches(filter string, m *journal.Message) bool {
	return mqttconn.Matches(filter, value.BorrowText(m.Topic).Text())
}

// deliver holds the publisher up until every stream has the messages that it wants. It returns those that may be acknowledged.
func (b *Broker) deliver(messages []journal.Message, givenUp func() bool) []journal.Message {
	served := make([]string, 0, 8)
	for ; !b.closed.Load(); time.Sleep(stallPause) {
		b.mu.RLock()
		for _, filter := range b.suspended {
			messages = slices.DeleteFunc(messages, func(m journal.Message) bool { return matches(filter, &m) })
		}
		complete := true
		for _, s := range b.subscribers {
			if slices.Contains(served, s.Stream) {
				continue
			}
			if wanted, taken := s.take(messages); wanted && taken {
				served = append(served, s.Stream)
			} else if wanted {
				complete = false
			}
		}
		if b.mu.RUnlock(); complete {
			return messages
		} else if givenUp() {
			break
		}
	}
	return nil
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

func (s *Subscriber) take(messages []journal.Message) (wanted, taken bool) {
	first := slices.IndexFunc(messages, func(m journal.Message) bool { return matches(s.Filter, &m) })
	if first < 0 {
		return false, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.batch.Reset()
	matched := messages[first].Topic
	for i := first; i < len(messages); i++ {
		if m := &messages[i]; string(m.Topic) == string(matched) || matches(s.Filter, m) {
			s.batch.Add(m)
			matched = m.Topic
		}
	}
	return true, s.appendRetained() && s.Append(&s.batch) == nil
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
