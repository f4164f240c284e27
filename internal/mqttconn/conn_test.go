package mqttconn

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/journal"
)

var accepted, resumed = []byte{connack, 2, 0, 0}, []byte{connack, 2, 1, 0}

func frame(qos byte, id uint16, topic, payload string) []byte {
	body := append(binary.BigEndian.AppendUint16(nil, uint16(len(topic))), topic...)
	if qos > 0 {
		body = binary.BigEndian.AppendUint16(body, id)
	}
	body = append(body, payload...)
	return append(binary.AppendUvarint([]byte{publish | qos<<1}, uint64(len(body))), body...)
}

// script is a socket on which each read brings at most one chunk.
type script struct {
	net.Conn
	chunks  [][]byte
	written []byte
	// open, if set, keeps the socket from ending after the last chunk.
	open <-chan struct{}
}

func (s *script) Read(p []byte) (int, error) {
	if len(s.chunks) == 0 {
		if s.open != nil {
			<-s.open
		}
		return 0, io.EOF
	}
	n := copy(p, s.chunks[0])
	if s.chunks[0] = s.chunks[0][n:]; len(s.chunks[0]) == 0 {
		s.chunks = s.chunks[1:]
	}
	return n, nil
}

func (s *script) Write(p []byte) (int, error) {
	s.written = append(s.written, p...)
	return len(p), nil
}

func (*script) Close() error                     { return nil }
func (*script) SetWriteDeadline(time.Time) error { return nil }

// recorder is a journal that keeps each message as "topic payload".
type recorder struct {
	mu       sync.Mutex
	messages []string
	full     bool
	refused  int
}

func (r *recorder) Append(batch *journal.Batch) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.full {
		r.refused++
		return journal.ErrFull
	}
	for m := batch.Messages(); m.Next(); {
		text := fmt.Sprintf("%s %s", m.Topic, m.Payload)
		if m.Flags&journal.Oversize != 0 {
			text += "..."
		}
		r.messages = append(r.messages, text)
	}
	batch.Reset()
	return nil
}

func inboxFor(filter string, maxPayload int, to func(*journal.Batch) error) *inbox {
	return &inbox{maxPayload: maxPayload, unreleased: map[uint16]bool{}, subscribers: []*subscriber{{Subscription: Subscription{Append: to}, match: filter}}}
}

// play returns what paho and the broker get when the chunks arrive on a new connection.
func play(in *inbox, chunks ...[]byte) (toPaho, toBroker []byte, err error) {
	socket := &script{chunks: chunks}
	c := newConn(socket, in)
	defer c.abandon()
	toPaho, err = io.ReadAll(c)
	return toPaho, socket.written, err
}

func TestFramesSplitAtEveryByte(t *testing.T) {
	suback, pong := []byte{0x90, 3, 0, 1, 1}, []byte{pingresp, 0}
	largest := strings.Repeat("x", 300)
	stream := slices.Concat(accepted, frame(0, 0, "a/0", "zero"), suback, frame(1, 258, "a/1", ""), frame(1, 3, "b", "unwanted"),
		frame(2, 4, "a/2", largest), frame(1, 5, "a/big", largest+"x"), pong, []byte{pubrel, 2, 0, 4}, frame(0, 0, "a/0", "last"))
	splits := [][][]byte{slices.Collect(slices.Chunk(stream, 1))}
	for at := 1; at < len(stream); at++ {
		splits = append(splits, [][]byte{stream[:at], stream[at:]})
	}
	for at, chunks := range splits {
		var got recorder
		toPaho, toBroker, err := play(inboxFor("a/+", len(largest), got.Append), chunks...)
		require.NoError(t, err, at)
		require.Equal(t, []string{"a/0 zero", "a/1 ", "a/2 " + largest, "a/big " + largest[:OversizeExcerpt] + "...", "a/0 last"}, got.messages, at)
		require.Equal(t, slices.Concat(accepted, suback, pong), toPaho, at)
		require.Equal(t, []byte{puback, 2, 1, 2, puback, 2, 0, 3, pubrec, 2, 0, 4, puback, 2, 0, 5, pubcomp, 2, 0, 4}, toBroker, at)
	}
}

func TestFramesAroundTheBufferSizes(t *testing.T) {
	for _, edge := range []int{smallestBuffer, 1 << 14, largestBuffer, 1 << 21} {
		for size := edge - 14; size <= edge; size++ {
			var got recorder
			payload := strings.Repeat("x", size)
			_, _, err := play(inboxFor("a", 4<<20, got.Append), slices.Concat(accepted, frame(1, 1, "a", payload), frame(0, 0, "a", "next")))
			require.NoError(t, err)
			require.True(t, slices.Equal([]string{"a " + payload, "a next"}, got.messages), size)
		}
	}
}

func TestLongMessageKeepsTheConnectionAlive(t *testing.T) {
	start := frame(1, 1, "a", strings.Repeat("x", 1<<20))[:1000]
	for _, maxPayload := range []int{100, 1 << 20} {
		toPaho, _, err := play(inboxFor("b", maxPayload, nil), accepted, start)
		require.NoError(t, err)
		assert.Equal(t, slices.Concat(accepted, []byte{pingresp, 0}), toPaho)
	}
}

func TestLongPacketIsWrittenWhole(t *testing.T) {
	socket, packet := new(script), frame(0, 0, "a", strings.Repeat("abc", largestWrite))
	n, err := newConn(socket, nil).Write(packet)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(packet[:n], packet) && bytes.Equal(packet, socket.written))
}

func TestMalformedFrames(t *testing.T) {
	for name, stream := range map[string][]byte{
		"a web server":            []byte("HTTP/1.1 400 Bad Request\r\n"),
		"a size of five bytes":    slices.Concat(accepted, []byte{publish, 0x80, 0x80, 0x80, 0x80, 1}),
		"no room for the topic":   slices.Concat(accepted, []byte{publish, 1, 0}),
		"a topic past the frame":  slices.Concat(accepted, []byte{publish, 3, 0, 2, 'a'}),
		"no room for the id":      slices.Concat(accepted, []byte{publish | 2, 4, 0, 1, 'a', 0}),
		"QoS 3":                   slices.Concat(accepted, frame(3, 1, "a", "")),
		"an enormous other frame": slices.Concat(accepted, []byte{0x90, 0xFF, 0xFF, 0x7F}),
	} {
		var got recorder
		_, toBroker, err := play(inboxFor("#", 100, got.Append), stream)
		assert.ErrorIs(t, err, errMalformed, name)
		assert.Empty(t, toBroker, name)
		assert.Empty(t, got.messages, name)
	}
}

func TestQoS2IsTakenOnceAcrossConnections(t *testing.T) {
	var got recorder
	in := inboxFor("a", 100, got.Append)
	for _, chunks := range [][][]byte{
		{accepted, frame(2, 1, "a", "first")},
		{{connack, 2, 0, 5}},
		{resumed, frame(2, 1, "a", "first"), {pubrel, 2, 0, 1}, frame(2, 1, "a", "id reused")},
		{accepted, frame(2, 1, "a", "new session")},
	} {
		_, _, err := play(in, chunks...)
		require.NoError(t, err)
	}
	assert.Equal(t, []string{"a first", "a id reused", "a new session"}, got.messages)
}

func TestNothingIsAcknowledgedBeforeTheJournalHasIt(t *testing.T) {
	got := recorder{full: true}
	socket := &script{chunks: [][]byte{slices.Concat(accepted, frame(1, 7, "a", "held")), frame(1, 8, "a", "too")}, open: t.Context().Done()}
	c := newConn(socket, inboxFor("a", 100, got.Append))
	for got.refused < 3 || c.ahead == nil || len(c.frames.acks) < 8 {
		require.NoError(t, c.pump())
	}
	assert.Empty(t, socket.written)
	got.full = false
	require.NoError(t, c.pump())
	assert.Equal(t, []byte{puback, 2, 0, 7, puback, 2, 0, 8}, socket.written)
	assert.Equal(t, []string{"a held", "a too"}, got.messages)
}

func TestFullJournalStopsTheReading(t *testing.T) {
	got, message := recorder{full: true}, frame(0, 0, "a", strings.Repeat("x", 1000))
	socket := &script{chunks: [][]byte{accepted, bytes.Repeat(message, 3000)}}
	c := newConn(socket, inboxFor("a", 1000, got.Append))
	for c.held < mostHeld {
		require.NoError(t, c.pump())
	}
	for range 3 {
		require.NoError(t, c.pump())
	}
	assert.LessOrEqual(t, c.held, mostHeld+largestBuffer)
	got.full = false
	_, err := io.ReadAll(c)
	require.NoError(t, err)
	assert.Equal(t, 3000, len(got.messages))
}

func TestReceivingDoesNotAllocate(t *testing.T) {
	count := 0
	in := inboxFor("a/+", 100, func(batch *journal.Batch) error {
		count += batch.Count
		batch.Reset()
		return nil
	})
	read := bytes.Repeat(slices.Concat(frame(0, 0, "a/0", "x"), frame(1, 1, "a/1", "x"), frame(2, 2, "a/2", "x"), []byte{pubrel, 2, 0, 2}, frame(0, 0, "b", "x")), 50)
	socket, chunks := &script{chunks: [][]byte{accepted}}, make([][]byte, 1)
	c := newConn(socket, in)
	require.NoError(t, c.pump())
	assert.Zero(t, testing.AllocsPerRun(99, func() {
		chunks[0], socket.chunks, socket.written = read, chunks, socket.written[:0]
		if err := c.pump(); err != nil {
			t.Fatal(err)
		}
	}))
	assert.GreaterOrEqual(t, count, 100*100)
}
