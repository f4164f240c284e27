package main

import (
	"encoding/json"
	"math/rand/v2"
)

const (
	// mostBytes keeps a run from filling the disk.
	mostBytes = 256 << 20
	// A block is the distinct messages that are sent round and round.
	blockMessages, blockBytes = 20_000, 8 << 20
	topicFilter               = "plant/+/telemetry"
	defaultTopic              = "plant/line1/telemetry"
)

type message struct {
	// topic is the path, for REST calls.
	topic   string
	payload []byte
}

// A generator makes up what a device says in its message of some number. That is sent as JSON on defaultTopic, unless
// it has a method encode or topic.
type generator[T any] func(r *rand.Rand, n int) T

// A script makes the messages for a seed.
type script func(seed uint64) *play

// A play is messages, and what they must give.
type play struct {
	messages []message
	bytes    int
	// more makes another message.
	more func() message
	// endless says that no message is sent twice.
	endless bool
	// expect returns the output for so many messages.
	expect func(sent int) tally
}

func (p *play) at(n int) message { return p.messages[n%len(p.messages)] }

// prepare makes messages ahead of their sending, and returns how many of those asked for fit in a run.
func (p *play) prepare(count int) int {
	for len(p.messages) < count && p.bytes < mostBytes && (p.endless || len(p.messages) < blockMessages && p.bytes < blockBytes) {
		m := p.more()
		p.messages, p.bytes = append(p.messages, m), p.bytes+len(m.payload)
	}
	return min(count, max(len(p.messages), mostBytes/(p.bytes/len(p.messages)+1)))
}

func newScript[T any](generate generator[T], endless bool, expect func(distinct []T, sent int, want *tally)) script {
	return func(seed uint64) *play {
		r := rand.New(rand.NewPCG(seed, 0)) //nolint:gosec // must repeat
		var said []T
		return &play{
			endless: endless,
			more: func() message {
				said = append(said, generate(r, len(said)))
				return messageOf(said[len(said)-1])
			},
			expect: func(sent int) (want tally) {
				expect(said, sent, &want)
				return want
			},
		}
	}
}

func messageOf(said any) message {
	m := message{topic: defaultTopic}
	if own, ok := said.(interface{ topic() string }); ok {
		m.topic = own.topic()
	}
	if own, ok := said.(interface{ encode() []byte }); ok {
		m.payload = own.encode()
	} else {
		m.payload = toJSON(said)
	}
	return m
}

// toJSON is for the program's own values, which all have a form in JSON.
func toJSON(v any) []byte {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return text
}

// each is for rules that remember nothing, so that a message gives the same rows whenever it comes.
func each[T any](generate generator[T], expect func(m T, want *tally)) script {
	return newScript(generate, false, func(distinct []T, sent int, want *tally) {
		for n, m := range distinct {
			var one tally
			expect(m, &one)
			want.merge(one, (sent-n+len(distinct)-1)/len(distinct))
		}
	})
}

// mapped is for rules that give one row for each message.
func mapped[T any](generate generator[T], row func(m T) object) script {
	return each(generate, func(m T, want *tally) { want.add(row(m)) })
}

// unchanged is for rules that pass each message on.
func unchanged[T any](generate generator[T]) script {
	return each(generate, func(m T, want *tally) { want.add(m) })
}

// inTurn is for rules that remember. Each call of begin returns a model with no memory yet, and what it gives at the end.
func inTurn[T any](generate generator[T], begin func(want *tally) (next func(m T), end func())) script {
	return newScript(generate, false, func(distinct []T, sent int, want *tally) {
		next, end := begin(want)
		for n := range sent {
			next(distinct[n%len(distinct)])
		}
		if end != nil {
			end()
		}
	})
}

// whole is for messages that cannot be sent twice, since they have a time or a serial number.
func whole[T any](generate generator[T], expect func(all []T, want *tally)) script {
	return newScript(generate, true, func(distinct []T, sent int, want *tally) { expect(distinct[:sent], want) })
}
