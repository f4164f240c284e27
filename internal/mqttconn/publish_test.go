package mqttconn

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/eclipse/paho.mqtt.golang/packets"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/bell"
	"runnel/internal/journal"
)

func TestFlightsAreFramedAsPahoWould(t *testing.T) {
	for qos := range byte(3) {
		for _, size := range []int{0, 122, 123, 124, 125, 16379, 16381, 3 << 20} {
			f, payload := new(flight), bytes.Repeat([]byte("x"), size)
			_, err := new(flights).board(f, []journal.Message{{Topic: []byte("a"), Payload: payload}}, journal.WithQoS(qos)|journal.Retained)
			require.NoError(t, err)
			var want bytes.Buffer
			header := packets.FixedHeader{MessageType: packets.Publish, Qos: qos, Retain: true}
			require.NoError(t, (&packets.PublishPacket{FixedHeader: header, TopicName: "a", MessageID: firstID + 1, Payload: payload}).Write(&want))
			require.True(t, bytes.Equal(want.Bytes(), f.packets), "QoS %d, %d bytes", qos, size)
		}
	}
}

func TestNoIDIsInFlightTwice(t *testing.T) {
	var fs flights
	messages := slices.Repeat([]journal.Message{{Topic: []byte("a")}}, firstID/8)
	board := func() (*flight, int) {
		f := &flight{landed: bell.New()}
		count, err := fs.board(f, messages, journal.WithQoS(1))
		require.NoError(t, err)
		return f, count
	}
	first, _ := board()
	for range 7 {
		board()
	}
	_, count := board()
	assert.Zero(t, count)
	fs.confirm([]uint16{firstID + 1, firstID + 3, firstID + 3, 7})
	assert.Equal(t, 1, fs.confirmedOf(first))
	_, count = board()
	assert.Equal(t, 2, count)
}

// thrifty is a broker that, as Nagle's algorithm has it, sends more only once what it has sent is acknowledged.
type thrifty struct {
	script
	keptBack [][]byte
	prompts  int
}

func (b *thrifty) prompt() {
	b.chunks, b.keptBack, b.prompts = append(b.chunks, b.keptBack...), nil, b.prompts+1
}

var _, _ prompter = (*pacedSocket)(nil), secureSocket{}

func TestConfirmationsThatTheBrokerKeepsBackAreAskedFor(t *testing.T) {
	broker := &thrifty{script: script{chunks: [][]byte{accepted, {puback, 2, 0x80, 1}}}, keptBack: [][]byte{{puback, 2, 0x80, 2}}}
	c, f := newConn(broker, new(inbox)), &flight{landed: bell.New()}
	_, err := c.flights.board(f, make([]journal.Message, 2), journal.WithQoS(1))
	require.NoError(t, err)
	_, err = io.ReadAll(c)
	require.NoError(t, err)
	assert.Equal(t, 2, c.flights.confirmedOf(f))
	assert.Equal(t, 1, broker.prompts, "the last confirmation needs none")
}
