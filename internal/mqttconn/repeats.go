package mqttconn

import (
	"hash/maphash"

	"runnel/internal/journal"
)

const (
	// mostRemembered is half of the ids. The other half may be on messages that we have not had.
	mostRemembered = 32 << 10
	mostTopics     = 16 << 10
	// convincing is how many different ids in a row show that a broker counts them up, though it repeated one before.
	convincing = 1024
)

// past is what a stream has lately received. A broker sends a message again if our acknowledgement
// did not reach it, and its retained messages again if it has forgotten us.
type past struct {
	seed maphash.Seed
	// byID is empty if the broker may be reusing ids, since a new message could then pass for a repeat.
	// It also ends with the first new message, since a broker sends its repeats first and in order.
	byID    map[uint16]uint64
	byTopic map[uint64]uint64
	// partial says that there were surely earlier messages too.
	partial bool
}

func (p *past) digest(m *journal.Message) (topic, whole uint64) {
	topic = maphash.Bytes(p.seed, m.Topic)
	return topic, maphash.Comparable(p.seed, [2]uint64{topic, maphash.Bytes(p.seed, m.Payload)})
}

func recall(tail func(func(*journal.Message))) *past {
	type seen struct {
		id     uint16
		flags  journal.Flags
		digest uint64
	}
	p, count := &past{seed: maphash.MakeSeed(), byID: map[uint16]uint64{}, byTopic: map[uint64]uint64{}}, 0
	var recent []seen
	tail(func(m *journal.Message) {
		topic, digest := p.digest(m)
		if count++; len(p.byTopic) >= mostTopics {
			clear(p.byTopic)
		}
		if p.byTopic[topic] = digest; len(recent) == 2*mostRemembered {
			recent = append(recent[:0], recent[mostRemembered:]...)
		}
		if m.Flags.QoS() > 0 {
			recent = append(recent, seen{m.ID, m.Flags, digest})
		}
	})
	p.partial = count >= convincing
	// A repeat that was kept, in doubt, says nothing about reuse.
	wasRepeat := map[uint16]bool{}
	for i := len(recent) - 1; i >= 0 && len(p.byID) < mostRemembered; i-- {
		m := recent[i]
		if later, reused := p.byID[m.id]; reused && (later != m.digest || !wasRepeat[m.id]) {
			if len(p.byID) < convincing {
				clear(p.byID)
			}
			break
		}
		p.byID[m.id], wasRepeat[m.id] = m.digest, m.flags&journal.Duplicate != 0
	}
	if len(p.byID) == 1 {
		clear(p.byID)
	}
	return p
}

// isRepeat reports whether the stream has had a message.
func (s *subscriber) isRepeat(m *journal.Message) bool {
	if m.Flags&(journal.Duplicate|journal.Retained) != 0 && s.recognises(m) {
		return true
	}
	if s.past != nil && m.Flags.QoS() > 0 {
		s.past.byID = nil
	}
	return false
}

// recognises looks for a message that is marked as a duplicate, or retained.
func (s *subscriber) recognises(m *journal.Message) bool {
	isDuplicate := m.Flags&journal.Duplicate != 0 && m.Flags.QoS() > 0
	if s.Tail == nil || !isDuplicate && !s.forgotten {
		return false
	}
	if s.past == nil {
		s.past = recall(s.Tail)
	}
	topic, digest := s.past.digest(m)
	if isDuplicate && s.past.byID[m.ID] == digest {
		return true
	}
	last, known := s.past.byTopic[topic]
	return m.Flags&journal.Retained != 0 && (s.forgotten || !s.takesRetained) && (last == digest || !known && s.past.partial)
}
