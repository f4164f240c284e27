package broker

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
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

// Whether mochi or the conn takes a message, and however the bytes are split, streams and clients get the same.
func TestMixedPacketsKeepTheirOrder(t *testing.T) {
	b, _ := start(t)
	s, socket, listener := subscribe(b, "s", "#"), dial(t, b, new(packets.ConnectPacket)), testkit.Connect(t, b.URL())
	exchange(t, socket, publication(1, "heard")) // so that it is known as unheard
	var heard atomic.Int32
	listener.Await(listener.Subscribe("heard", 1, func(paho.Client, paho.Message) { heard.Add(1) }))

	random, want, wantHeard := rand.New(rand.NewPCG(1, 2)), []string{"heard x"}, int32(0)
	var sent bytes.Buffer
	var wantAcks []uint16
	for i := range 1000 {
		p := publication(byte(random.IntN(2)), []string{"a", "a", "b/c", "heard", "$SYS/x"}[random.IntN(5)])
		p.MessageID, p.Retain, p.Payload = uint16(i+1), random.IntN(10) == 0, fmt.Appendf(nil, "%0*d", random.IntN(300), i)
		text := string(p.Payload)
		if random.IntN(300) == 0 {
			p.Payload, text = bytes.Repeat([]byte("y"), largestBuffer+random.IntN(20)-15), strings.Repeat("y", mqttconn.OversizeExcerpt)
		}
		if require.NoError(t, p.Write(&sent)); p.TopicName == "$SYS/x" {
			continue
		} else if p.TopicName == "heard" {
			wantHeard++
		}
		if want = append(want, p.TopicName+" "+text); p.Qos == 1 {
			wantAcks = append(wantAcks, p.MessageID)
		}
	}
	for sent.Len() > 0 {
		_, err := socket.Write(sent.Next(1 + random.IntN(1<<random.IntN(14))))
		require.NoError(t, err)
	}
	for _, id := range wantAcks {
		ack, err := packets.ReadPacket(socket)
		require.NoError(t, err)
		require.Equal(t, id, ack.Details().MessageID)
	}
	exchange(t, socket, packets.NewControlPacket(packets.Pingreq))
	assert.Equal(t, strings.Join(want, ", "), s.received())
	testkit.Eventually(t, func(c *assert.CollectT) { assert.Equal(c, wantHeard, heard.Load()) })
}

func TestMQTT5MessagesWithAndWithoutProperties(t *testing.T) {
	b, _ := start(t)
	s, socket := subscribe(b, "s", "#"), dial(t, b, nil)
	const connect = "\x10\x0e\x00\x04MQTT\x05\x02\x00\x00\x00\x00\x01d"
	const bare, aliased, byAlias = "\x30\x05\x00\x01a\x001", "\x30\x08\x00\x01b\x03\x23\x00\x012", "\x30\x07\x00\x00\x03\x23\x00\x013"
	_, err := io.WriteString(socket, connect+bare+aliased+bare+byAlias)
	require.NoError(t, err)
	testkit.Eventually(t, func(c *assert.CollectT) { assert.Equal(c, "a 1, b 2, a 1, b 3", s.received()) })
}
