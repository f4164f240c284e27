package mqttconn

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"runnel/internal/health"
	"runnel/internal/journal"
	"runnel/internal/testkit"
	"runnel/sources"
)

func tailOf(messages *[]journal.Message) func(func(*journal.Message)) {
	return func(visit func(*journal.Message)) {
		for _, m := range *messages {
			visit(&m)
		}
	}
}

func TestWhatCountsAsARepeat(t *testing.T) {
	qos1 := journal.WithQoS(1)
	again, retained := qos1|journal.Duplicate, qos1|journal.Retained
	type tail = []journal.Message
	m := func(flags journal.Flags, id int, topic, payload string) journal.Message {
		return journal.Message{Flags: flags, ID: uint16(id), Topic: []byte(topic), Payload: []byte(payload)}
	}
	counted := func(count int) (messages tail) {
		for i := range count {
			messages = append(messages, m(qos1, i%65535+1, "a", "x"))
		}
		return messages
	}
	two := tail{m(qos1, 1, "a", "x"), m(qos1, 2, "a", "y")}
	for name, c := range map[string]struct {
		tail            tail
		next            journal.Message
		forgotten, want bool
	}{
		"redelivered":                     {tail: two, next: m(again, 1, "a", "x"), want: true},
		"not marked":                      {tail: two, next: m(qos1, 1, "a", "x")},
		"another id":                      {tail: two, next: m(again, 3, "a", "x")},
		"another topic":                   {tail: two, next: m(again, 1, "b", "x")},
		"another payload":                 {tail: two, next: m(again, 1, "a", "y")},
		"one message shows no counting":   {tail: two[:1], next: m(again, 1, "a", "x")},
		"ids are reused":                  {tail: append(counted(2), two...), next: m(again, 2, "a", "y")},
		"ids are reused, with equal data": {tail: append(counted(2), counted(2)...), next: m(again, 2, "a", "x")},
		"a kept repeat is no reuse":       {tail: append(two[:1:1], m(again, 1, "a", "x"), two[1]), next: m(again, 2, "a", "y"), want: true},
		"reuse was long ago":              {tail: append(counted(2), counted(convincing)...), next: m(again, 9, "a", "x"), want: true},
		"ids have wrapped":                {tail: counted(65540), next: m(again, 65535, "a", "x"), want: true},
		"the next id, from the lap past":  {tail: counted(65540), next: m(again, 6, "a", "x")},
		"retained, for a new stream":      {tail: two, next: m(retained, 1, "a", "y")},
		"retained, and known":             {tail: two, next: m(retained, 1, "a", "y"), forgotten: true, want: true},
		"retained, and changed back":      {tail: two, next: m(retained, 1, "a", "x"), forgotten: true},
		"retained, on a new topic":        {tail: two, next: m(retained, 1, "b", "y"), forgotten: true},
		"retained, from before the tail":  {tail: counted(convincing), next: m(retained, 1, "b", "y"), forgotten: true, want: true},
	} {
		s := subscriber{Subscription: Subscription{Tail: tailOf(&c.tail)}, forgotten: c.forgotten}
		assert.Equal(t, c.want, s.isRepeat(&c.next), name)
	}
}

// Mosquitto 2.0.11 was seen to send 14,714 messages again after one kill.
func TestLongRedeliveryIsDroppedUpToTheFirstNewMessage(t *testing.T) {
	const had, unacknowledged, neverArrived = 100_000, 30_000, 60_000
	var sent []journal.Message
	for i := range had + neverArrived {
		sent = append(sent, journal.Message{Flags: journal.WithQoS(1), ID: uint16(i%65535 + 1), Topic: []byte("a"), Payload: []byte("on")})
	}
	tail := sent[had-sources.TailLength : had]
	s := subscriber{Subscription: Subscription{Tail: tailOf(&tail)}}
	for i := had - unacknowledged; i < len(sent); i++ {
		m := sent[i]
		if m.Flags |= journal.Duplicate; s.isRepeat(&m) != (i < had) {
			t.Fatalf("message %d was misjudged, when the stream has had %d", i, had)
		}
	}
}

func TestLostAcknowledgementsRepeatNothing(t *testing.T) {
	r := newRig(t, "")
	s := &stream{t: t}
	var journaled []journal.Message
	s.Subscriber = r.pool.Subscribe(r.config, Subscription{Stream: "s", Filter: "a", QoS: 1, Tail: tailOf(&journaled), Append: func(batch *journal.Batch) error {
		for m := batch.Messages(); m.Next(); {
			journaled = append(journaled, journal.Message{Flags: m.Flags, ID: m.ID, Topic: slices.Clone(m.Topic), Payload: slices.Clone(m.Payload)})
		}
		return s.Append(batch)
	}})
	t.Cleanup(s.stop)
	s.awaitState(health.Connected)

	// The payloads are equal, as a sensor's often are, so only the ids tell them apart.
	var want []string
	send := func(payloads ...string) {
		r.Send("a", payloads...)
		for _, payload := range payloads {
			want = append(want, "a "+payload)
		}
	}
	for range 3 {
		r.link.mute.Store(true)
		send(slices.Repeat([]string{"on"}, 5)...)
		s.await(want...)
		r.link.setDown(true)
		s.awaitState(health.Disconnected)
		send("on")
		r.link.mute.Store(false)
		r.link.setDown(false)
		s.awaitState(health.Connected)
		send("last")
		testkit.Eventually(t, func(c *assert.CollectT) { assert.Equal(c, want, s.received()) })
	}
}

func TestRetainedMessageInFlightAtAStopIsTakenOnce(t *testing.T) {
	var tail []journal.Message
	takes := func(flags journal.Flags) bool {
		s := subscriber{Subscription: Subscription{Tail: tailOf(&tail)}, match: "a"}
		m := journal.Message{Flags: journal.WithQoS(1) | journal.Retained | flags, ID: 1, Topic: []byte("a"), Payload: []byte("on")}
		taken := s.wants(&m) && !s.isRepeat(&m)
		if taken {
			tail = append(tail, m)
		}
		return taken
	}
	assert.False(t, takes(0), "subscribing again brings it")
	assert.True(t, takes(journal.Duplicate))
	assert.False(t, takes(journal.Duplicate))
}
