package mqttconn

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"testing"

	paho "github.com/eclipse/paho.mqtt.golang"
	"github.com/eclipse/paho.mqtt.golang/packets"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/health"
	"runnel/internal/journal"
	"runnel/internal/testkit"
)

func numbered(topic string, count int) (messages []string) {
	for _, payload := range testkit.Numbered(0, count) {
		messages = append(messages, topic+" "+payload)
	}
	return messages
}

func TestReconnectBringsTheQueueAndNotTheRetained(t *testing.T) {
	for _, version := range []string{"3.1.1", "3.1"} {
		t.Run(version, func(t *testing.T) {
			r := newRig(t, "")
			r.config.ProtocolVersion = version
			r.Retain("a/state", "old")
			// At QoS 2 nothing comes twice, even if the cut takes an acknowledgement.
			s := r.subscribe("s", "a/#", 2)
			s.await("a/state old")
			r.Await(r.Publish("a/b", 2, false, "before"))
			s.await("a/state old", "a/b before")
			r.link.setDown(true)
			s.awaitState(health.Disconnected)
			r.Send("a/b", "queued")
			r.link.setDown(false)
			s.awaitState(health.Connected)
			r.Retain("a/state", "new")
			s.await("a/state old", "a/b before", "a/b queued", "a/state new")
		})
	}
}

func TestBrokerThatLostTheSession(t *testing.T) {
	r := newRig(t, "")
	s := r.subscribe("s", "a", 1)
	r.link.setDown(true)
	s.awaitState(health.Disconnected)
	r.broker.Stop(os.Kill)
	r.broker.Start()
	client := testkit.Connect(t, r.broker.Address)
	client.Retain("a", "missed")
	r.link.setDown(false)
	s.await("a missed")
	client.Send("a", "live")
	s.await("a missed", "a live")
}

func TestSuspendKeepsTheQueueAndStopDoesNot(t *testing.T) {
	for _, clientID := range []string{"", "gateway"} {
		t.Run("clientid="+clientID, func(t *testing.T) {
			r := newRig(t, clientID)
			r.Retain("a/state", "old")
			s := r.subscribe("s", "a/+", 1)
			s.await("a/state old")
			s.suspend()
			r.Send("a/b", "queued")
			r.newPool()
			s = r.begin(Subscription{Stream: "s", Filter: "a/+", QoS: 1, Resume: true})
			r.pool.Start()
			s.awaitState(health.Connected)
			r.Send("a/b", "live")
			s.await("a/b queued", "a/b live")

			s.stop()
			r.Send("a/b", "unwanted")
			s = r.subscribe("s", "a/+", 1)
			r.Send("a/b", "again")
			s.await("a/state old", "a/b again")
		})
	}
}

func TestFullJournalLosesNothingAndHoldsUpNoOther(t *testing.T) {
	r := newRig(t, "")
	full, other := r.subscribe("full", "a", 1), r.subscribe("other", "a", 1)
	full.setFull(true)
	r.Send("a", testkit.Numbered(0, 100)...)
	other.await(numbered("a", 100)...)
	full.awaitRefusal()
	r.link.setDown(true)
	r.link.setDown(false)
	full.setFull(false)
	// Those that the journal took just after the cut come twice.
	testkit.Eventually(t, func(c *assert.CollectT) { assert.Subset(c, full.received(), numbered("a", 100)) })
}

func TestQoS2ComesOnceOverALinkThatBreaks(t *testing.T) {
	r := newRig(t, "")
	s := r.subscribe("s", "a", 2)
	for i, payload := range testkit.Numbered(0, 90) {
		if r.Await(r.Publish("a", 2, false, payload)); i%30 == 29 {
			r.link.setDown(false)
			testkit.Eventually(t, func(c *assert.CollectT) { assert.Greater(c, len(s.received()), i) })
		}
	}
	r.Await(r.Publish("a", 2, false, "end"))
	s.await(append(numbered("a", 90), "a end")...)
}

func TestOverlappingFiltersOnOneConnection(t *testing.T) {
	r := newRig(t, "gateway", "allow_duplicate_messages true")
	r.Retain("a/b", "retained")
	narrow := r.subscribe("narrow", "a/+", 1)
	narrow.await("a/b retained")
	crossing := r.subscribe("crossing", "+/b", 1)
	for _, topic := range []string{"a/b", "c/d", "a/c", "c/b"} {
		r.Send(topic, "1")
	}
	crossing.await("a/b retained", "a/b 1", "c/b 1")
	crossing.stop()
	r.Send("a/b", "2", "3")
	narrow.await("a/b retained", "a/b 1", "a/c 1", "a/b 2", "a/b 3")
}

func TestChangeOfFilterTakesOver(t *testing.T) {
	r := newRig(t, "")
	r.Retain("b", "retained")
	old := r.subscribe("s", "a", 1)
	changed := r.subscribe("s", "b", 1)
	old.stop()
	r.Send("a", "unwanted")
	r.Send("b", "live")
	changed.await("b retained", "b live")
	assert.Empty(t, old.received())
}

func TestSharedSubscriptionDividesTheMessages(t *testing.T) {
	r := newRig(t, "")
	one, two := r.subscribe("one", "$share/g/a/+", 1), r.subscribe("two", "$share/g/a/+", 1)
	r.Send("a/b", testkit.Numbered(0, 20)...)
	testkit.Eventually(t, func(c *assert.CollectT) {
		assert.ElementsMatch(c, numbered("a/b", 20), append(one.received(), two.received()...))
	})
	assert.Len(t, one.received(), 10)
}

func TestSharedSubscriptionCannotOverlapOnOneConnection(t *testing.T) {
	r := newRig(t, "gateway")
	plain := r.subscribe("plain", "a/#", 1)
	shared := r.begin(Subscription{Stream: "shared", Filter: "$share/g/a/b", QoS: 1})
	shared.awaitState(health.Disconnected)
	assert.Equal(t, "$share/g/a/b overlaps a/#, so it needs a clientid of its own", shared.Status().Problem)
	r.Send("a/b", "1")
	plain.await("a/b 1")
	plain.stop()
	shared.awaitState(health.Connected)
	r.Send("a/b", "2")
	shared.await("a/b 2")
}

// refuseSubscriptions plays a broker that forbids a filter, which Mosquitto's access files cannot do.
func refuseSubscriptions(socket net.Conn, filter string) {
	defer socket.Close()
	for packet, err := packets.ReadPacket(socket); err == nil; packet, err = packets.ReadPacket(socket) {
		switch p := packet.(type) {
		case *packets.ConnectPacket:
			_, _ = socket.Write(accepted)
		case *packets.SubscribePacket:
			_, _ = socket.Write([]byte{0x90, 3, byte(p.MessageID >> 8), byte(p.MessageID), map[string]byte{filter: 0x80}[p.Topics[0]]})
		default:
			return
		}
	}
}

func TestRefusedSubscriptionShowsInTheStatus(t *testing.T) {
	r := newRig(t, "gateway")
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			refuseSubscriptions(socket, "secret")
		}
	}()
	r.config.Server = "tcp://" + listener.Addr().String()
	refused := r.begin(Subscription{Stream: "refused", Filter: "secret"})
	r.subscribe("open", "a", 1)
	<-refused.Settled()
	assert.Equal(t, health.Disconnected, refused.Status().State)
	assert.Equal(t, r.config.Server+" refused the subscription to secret", refused.Status().Problem)
}

func TestPublishingOverALinkThatBreaksLosesNothing(t *testing.T) {
	for _, qos := range []byte{1, 2} {
		t.Run(fmt.Sprint("qos=", qos), func(t *testing.T) {
			r := newRig(t, "gateway")
			r.Listen("a")
			publisher := r.pool.NewPublisher(r.config)
			defer publisher.Close()
			want := testkit.Numbered(0, 600)
			var rest []journal.Message
			for _, payload := range want {
				rest = append(rest, journal.Message{Topic: []byte("a"), Payload: []byte(payload)})
			}
			for cuts := []int{500, 300}; len(rest) > 0; {
				if len(cuts) > 0 && len(rest) <= cuts[0] {
					cuts = cuts[1:]
					go r.link.setDown(false)
				}
				sent, _ := publisher.Publish(t.Context(), rest, qos, false) // what is not confirmed is sent again
				rest = rest[sent:]
			}
			testkit.Eventually(t, func(c *assert.CollectT) {
				var firsts []string
				for _, m := range r.Received() {
					if !slices.Contains(firsts, m.Payload) {
						firsts = append(firsts, m.Payload)
					}
				}
				require.Equal(c, want, firsts)
			})
		})
	}
}

func TestPublishingGoesOnWhileAJournalOnTheConnectionIsFull(t *testing.T) {
	r := newRig(t, "gateway")
	s := r.subscribe("s", "in", 1)
	publisher := r.pool.NewPublisher(r.config)
	defer publisher.Close()
	s.setFull(true)
	r.Send("in", testkit.Numbered(0, 50)...)
	s.awaitRefusal()
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
	defer cancel()
	sent, err := publisher.Publish(ctx, []journal.Message{{Topic: []byte("out")}}, 1, false)
	require.NoError(t, err)
	assert.Equal(t, 1, sent)
	s.setFull(false)
	s.await(numbered("in", 50)...)
}

func TestLostConnectionReleasesWhoeverIsInPaho(t *testing.T) {
	live := new(connection)
	live.lost, live.lose = context.WithCancelCause(t.Context())
	_, err := live.request(t.Context(), 1, func(int) paho.Token {
		live.lose(io.EOF)
		<-t.Context().Done()
		return new(paho.DummyToken)
	})
	assert.ErrorIs(t, err, io.EOF)
}

func TestProblemIsTheSameAtEachAttempt(t *testing.T) {
	err := &net.OpError{Op: "read", Net: "tcp", Source: &net.TCPAddr{Port: 50070}, Addr: &net.TCPAddr{Port: 8883}, Err: io.EOF}
	assert.EqualError(t, problem("ssl://host:8883", inHandshake("TLS", err)), "ssl://host:8883: the TLS handshake failed: EOF")
}

// A persistent session keeps what a killed daemon left half sent, and Mosquitto counts that as in flight.
func TestQoS2PublishingAfterMessagesThatWereNeverReleased(t *testing.T) {
	r := newRig(t, "gateway")
	r.Listen("a")
	socket, err := dial(t.Context(), r.config, func() bool { return false })
	require.NoError(t, err)
	defer socket.Close()
	connect := packets.NewControlPacket(packets.Connect).(*packets.ConnectPacket)
	connect.ProtocolName, connect.ProtocolVersion, connect.ClientIdentifier = "MQTT", 4, "gateway"
	require.NoError(t, connect.Write(socket))
	for id := range uint16(mostInFlightAtQoS2) {
		_, err := socket.Write(frame(2, 100+id, "earlier", "x"))
		require.NoError(t, err)
	}
	_, err = io.ReadFull(socket, make([]byte, 4+4*mostInFlightAtQoS2))
	require.NoError(t, err)

	r.subscribe("s", "other", 1)
	publisher := r.pool.NewPublisher(r.config)
	defer publisher.Close()
	var rest []journal.Message
	var want []testkit.Message
	for _, payload := range testkit.Numbered(0, 200) {
		rest, want = append(rest, journal.Message{Topic: []byte("a"), Payload: []byte(payload)}), append(want, testkit.Message{Topic: "a", Payload: payload, QoS: 1})
	}
	for len(rest) > 0 {
		sent, err := publisher.Publish(t.Context(), rest, 2, false)
		require.NoError(t, err)
		rest = rest[sent:]
	}
	r.AwaitMessages(want...)
}
