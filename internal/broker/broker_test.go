package broker

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	paho "github.com/eclipse/paho.mqtt.golang"
	"github.com/eclipse/paho.mqtt.golang/packets"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/journal"
	"runnel/internal/mqttconn"
	"runnel/internal/testkit"
)

func start(t *testing.T) (b *Broker, closeOnce func()) {
	t.Parallel()
	b, err := Listen(Options{Address: "127.0.0.1:0", MaxPayload: 300, Log: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	require.NoError(t, b.Start())
	closeOnce = sync.OnceFunc(func() { assert.NoError(t, b.Close()) })
	t.Cleanup(closeOnce)
	return b, closeOnce
}

// stream is a subscriber that keeps each message as "topic payload".
type stream struct {
	*Subscriber
	full    atomic.Bool
	refused atomic.Int32

	guard    sync.Mutex
	messages []string
}

func subscribe(b *Broker, name, filter string) *stream {
	s := new(stream)
	s.Subscriber = b.Subscribe(mqttconn.Subscription{Stream: name, Filter: filter, Append: s.record})
	return s
}

func (s *stream) record(batch *journal.Batch) error {
	if s.full.Load() {
		s.refused.Add(1)
		return journal.ErrFull
	}
	s.guard.Lock()
	defer s.guard.Unlock()
	for m := batch.Messages(); m.Next(); {
		s.messages = append(s.messages, fmt.Sprintf("%s %s", m.Topic, m.Payload))
	}
	batch.Reset()
	return nil
}

func (s *stream) received() string {
	s.guard.Lock()
	defer s.guard.Unlock()
	return strings.Join(s.messages, ", ")
}

func (s *stream) awaitRefusal(t *testing.T) {
	testkit.Eventually(t, func(c *assert.CollectT) { assert.Greater(c, s.refused.Load(), int32(1)) })
}

// dial connects without a library, so that the test decides on each packet.
func dial(t *testing.T, b *Broker, connect *packets.ConnectPacket) net.Conn {
	socket, err := new(net.Dialer).DialContext(t.Context(), "tcp", b.listener.Addr().String())
	require.NoError(t, err)
	t.Cleanup(func() { _ = socket.Close() })
	if connect != nil {
		connect.MessageType, connect.ProtocolName, connect.ProtocolVersion, connect.ClientIdentifier = packets.Connect, "MQTT", 4, "device"
		require.IsType(t, new(packets.ConnackPacket), exchange(t, socket, connect))
	}
	return socket
}

func exchange(t *testing.T, socket net.Conn, packet packets.ControlPacket) packets.ControlPacket {
	require.NoError(t, packet.Write(socket))
	reply, err := packets.ReadPacket(socket)
	require.NoError(t, err)
	return reply
}

func publication(qos byte, topic string) *packets.PublishPacket {
	return &packets.PublishPacket{FixedHeader: packets.FixedHeader{MessageType: packets.Publish, Qos: qos}, MessageID: 1, TopicName: topic, Payload: []byte("x")}
}

func TestAcknowledgementWaitsForEveryJournal(t *testing.T) {
	b, _ := start(t)
	free, full, client := subscribe(b, "free", "a/#"), subscribe(b, "full", "+"), testkit.Connect(t, b.URL())
	full.full.Store(true)
	token := client.Publish("a", 1, false, "1")
	full.awaitRefusal(t)
	assert.False(t, token.WaitTimeout(0))
	full.full.Store(false)
	client.Await(token)
	assert.Equal(t, []string{"a 1", "a 1"}, []string{free.received(), full.received()})
}

func TestRetainedMessagesGoOnlyToANewFilter(t *testing.T) {
	b, _ := start(t)
	client := testkit.Connect(t, b.URL())
	for _, topic := range []string{"a/b", "a", "b", "$own/a", "a/gone"} {
		client.Retain(topic, "1")
	}
	client.Retain("a/gone", "")
	first := subscribe(b, "s", "a/#")
	same := subscribe(b, "s", "a/#")
	first.Stop()
	client.Send("a", "2")
	assert.Equal(t, "a 1, a/b 1", first.received())
	assert.Equal(t, "a 2", same.received())
	assert.Equal(t, "a 1, a/b 1, b 1", subscribe(b, "s", "#").received())
}

func TestSuspendedStreamsMessagesAreNotAcknowledged(t *testing.T) {
	b, _ := start(t)
	subscribe(b, "s", "a").Suspend()
	socket := dial(t, b, new(packets.ConnectPacket))
	require.NoError(t, publication(1, "a").Write(socket))
	other := publication(1, "b")
	other.MessageID = 2
	assert.EqualValues(t, 2, exchange(t, socket, other).Details().MessageID)
}

func TestRepeatedQoS2MessageComesOnce(t *testing.T) {
	b, _ := start(t)
	s, message := subscribe(b, "s", "a"), publication(2, "a")
	for range 2 {
		require.IsType(t, new(packets.PubrecPacket), exchange(t, dial(t, b, new(packets.ConnectPacket)), message))
		message.Dup = true
	}
	assert.Equal(t, "a x", s.received())
}

func TestWillReachesStreams(t *testing.T) {
	b, _ := start(t)
	s := subscribe(b, "s", "state/+")
	require.NoError(t, dial(t, b, &packets.ConnectPacket{WillFlag: true, WillTopic: "state/device", WillMessage: []byte("gone")}).Close())
	testkit.Eventually(t, func(c *assert.CollectT) { assert.Equal(c, "state/device gone", s.received()) })
}

func TestPacketFarPastTheLimitEndsItsConnection(t *testing.T) {
	b, _ := start(t)
	s, client := subscribe(b, "s", "a"), testkit.Connect(t, b.URL(), func(o *paho.ClientOptions) { o.SetProtocolVersion(4) })
	client.Publish("a", 0, false, strings.Repeat("x", 4*300+1<<16))
	testkit.Eventually(t, func(c *assert.CollectT) { assert.False(c, client.IsConnectionOpen()) })
	assert.Empty(t, s.received())
}

func TestCloseEndsSilentAndHeldUpClients(t *testing.T) {
	b, closeBroker := start(t)
	s := subscribe(b, "s", "a")
	s.full.Store(true)
	silent, held := dial(t, b, nil), dial(t, b, new(packets.ConnectPacket))
	require.NoError(t, publication(1, "a").Write(held))
	s.awaitRefusal(t)
	closeBroker()
	for _, socket := range []net.Conn{silent, held} {
		rest, err := io.ReadAll(socket)
		require.NoError(t, err)
		assert.Empty(t, rest)
	}
}
