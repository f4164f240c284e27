package mqttconn

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// wireModel reads a whole stream in the plainest way, and says what a connection should make of it.
type wireModel struct {
	maxPayload int
	messages   []string
	acks       []byte
	control    []byte
	unreleased map[string]bool
	// sound is the size of the whole, well-formed frames at the start.
	sound int
}

func (m *wireModel) read(stream []byte) {
	for len(stream) >= 2 {
		size, n := binary.Uvarint(stream[1:min(len(stream), 5)])
		total := 1 + n + int(size)
		if n <= 0 || total > len(stream) || !m.take(stream[:total], stream[1+n:total]) {
			return
		}
		m.sound += total
		stream = stream[total:]
	}
}

func (m *wireModel) take(packet, body []byte) (wellFormed bool) {
	switch {
	case packet[0]&0xF0 == publish:
		return len(body) >= 2 && m.publish(packet[0], int(binary.BigEndian.Uint16(body)), string(body[2:]))
	case len(body) > largestControl:
		return false
	case packet[0] == pubrel && len(body) == 2:
		delete(m.unreleased, string(body))
		m.acks = append(m.acks, pubcomp, 2, body[0], body[1])
	case packet[0] == pubrec && len(body) == 2:
		m.acks = append(m.acks, pubrel, 2, body[0], body[1])
	case (packet[0] == puback || packet[0] == pubcomp) && len(body) == 2:
	default:
		m.control = append(m.control, packet...)
	}
	return true
}

func (m *wireModel) publish(first byte, topicSize int, rest string) (wellFormed bool) {
	qos, retained := int(first>>1&3), first&1 != 0
	start := topicSize + 2*min(qos, 1)
	if qos == 3 || start > len(rest) {
		return false
	}
	topic, id, payload := rest[:topicSize], rest[topicSize:start], rest[start:]
	if len(payload) > m.maxPayload {
		payload = payload[:min(len(payload), OversizeExcerpt)] + "..."
	}
	if repeated := qos == 2 && m.unreleased[id]; !repeated && !retained && (topic == "a" || strings.HasPrefix(topic, "a/")) {
		m.messages = append(m.messages, topic+" "+payload)
	}
	if qos > 0 {
		m.acks = append(m.acks, []byte{1: puback, 2: pubrec}[qos], 2, id[0], id[1])
		m.unreleased[id] = m.unreleased[id] || qos == 2
	}
	return true
}

// FuzzFrames cuts what a broker sends into reads of any size, none of which may change what is received.
func FuzzFrames(f *testing.F) {
	long := strings.Repeat("x", 300)
	for _, stream := range [][]byte{
		slices.Concat(frame(0, 0, "a", "zero"), []byte{0x90, 3, 0, 1, 1}, frame(1, 258, "a/1", ""), frame(1, 3, "b", "unwanted"), []byte{pingresp, 0}),
		slices.Concat(frame(2, 4, "a/2", "once"), frame(1, 5, "a", ""), []byte{pubrel, 2, 0, 4}, frame(2, 4, "a/2", "id reused")),
		slices.Concat([]byte{puback, 2, 0x80, 1, pubrec, 2, 0x80, 2}, frame(1, 6, "a", "between"), []byte{pubcomp, 2, 0x80, 2}),
		slices.Concat(frame(1, 1, "a/"+long, long), frame(0, 0, "", "no topic"), frame(0, 0, "a", "next")),
		slices.Concat(frame(0, 0, "a", "whole"), frame(1, 1, "a", long)[:250]),
		slices.Concat(frame(1, 1, "a", "good"), frame(3, 2, "a", "QoS 3")),
		{publish | 1, 3, 0, 1, 'a'}, {publish, 0x83, 0, 0, 1, 'a'}, {publish, 0xFF, 0xFF, 0xFF, 0x7F, 0, 1, 'a'},
		{publish, 0x80, 0x80, 0x80, 0x80, 1}, {publish | 2, 4, 0, 1, 'a', 0}, {pubrel, 1, 0}, {0x90, 0xFF, 0xFF, 0x7F},
	} {
		f.Add(stream, uint16(0), uint8(250))
		f.Add(stream, uint16(1000), uint8(3))
	}
	f.Fuzz(func(t *testing.T, stream []byte, readSize uint16, maxPayload uint8) {
		stream = slices.Concat(accepted, stream[:min(len(stream), largestBuffer)]) // a longer frame makes up answers to pings
		want := wireModel{maxPayload: int(maxPayload), unreleased: map[string]bool{}}
		want.read(stream)
		receive := func(stream []byte) (messages []string, toPaho, toBroker []byte, err error) {
			var got recorder
			toPaho, toBroker, err = play(inboxFor("a/#", want.maxPayload, got.Append), slices.Collect(slices.Chunk(stream, int(readSize)+1))...)
			return got.messages, toPaho, toBroker, err
		}
		messages, toPaho, toBroker, err := receive(stream[:want.sound])
		require.NoError(t, err)
		require.Equal(t, want.messages, messages)
		require.Equal(t, want.acks, toBroker)
		madeUp := []byte{pingresp, 0} // a confirmation counts as an answer to a ping
		require.Equal(t, bytes.ReplaceAll(want.control, madeUp, nil), bytes.ReplaceAll(toPaho, madeUp, nil))

		// A broken end may cost the frames read with it, and an oversize one counts from its start.
		messages, _, toBroker, err = receive(stream)
		if err != nil {
			require.ErrorIs(t, err, errMalformed)
		}
		require.LessOrEqual(t, len(messages), len(want.messages)+1)
		both := min(len(messages), len(want.messages))
		require.True(t, slices.Equal(want.messages[:both], messages[:both]), messages)
		both = min(len(toBroker), len(want.acks))
		require.Equal(t, string(want.acks[:both]), string(toBroker[:both]))
	})
}
