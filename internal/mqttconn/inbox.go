package mqttconn

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"runnel/internal/journal"
	"runnel/sql/value"
)

// The first bytes of the packets that we read or write ourselves.
const (
	connack, publish                = 0x20, 0x30
	puback, pubrec, pubrel, pubcomp = 0x40, 0x50, 0x62, 0x70
	pingresp, disconnect            = 0xD0, 0xE0
)

// OversizeExcerpt is how much is kept of a payload past the limit, to show in the status.
const OversizeExcerpt = 200

// largestControl bounds any packet but a PUBLISH. A broker's are a few bytes.
const largestControl = 4096

var errMalformed = errors.New("the server sent something that is not MQTT")

// inbox sorts a session's incoming messages into its subscribers' batches.
type inbox struct {
	maxPayload int
	// suspended leaves the messages that the broker will send again unacknowledged.
	suspended atomic.Bool

	routing     sync.Mutex
	subscribers []*subscriber
	// unreleased has the ids of the QoS 2 messages that we have and that the broker may yet repeat.
	unreleased map[uint16]bool
}

// frames is what one pass over the read buffer gave.
type frames struct {
	// control is for paho, and acks is for the broker once the batches are in their journals.
	control, acks []byte
	// confirmed has the ids of our own messages that the broker is done with.
	confirmed []uint16
	// skip is how much of an oversize payload is still to come.
	skip int
	// need is the size of the frame that is not all here yet, if that is known.
	need int
}

// PacketSize reads the header that data begins with. Its size is 0 if it is not all there, and negative if it is malformed.
func PacketSize(data []byte) (bodySize, headerSize int) {
	if size, n := binary.Uvarint(data[min(len(data), 1):min(len(data), 5)]); n > 0 {
		return int(size), 1 + n
	} else if len(data) >= 5 {
		return 0, -1
	}
	return 0, 0
}

// parse takes the whole frames from the start of data and returns the rest. The caller holds routing.
func (in *inbox) parse(data []byte, suspended bool, out *frames) (rest []byte, err error) {
	skipped := min(out.skip, len(data))
	data, out.skip, out.need = data[skipped:], out.skip-skipped, 0
	for len(data) >= 2 {
		size, headerSize := int(data[1]), 2
		if size >= 0x80 {
			if size, headerSize = PacketSize(data); headerSize < 0 {
				return nil, errMalformed
			} else if headerSize == 0 {
				break
			}
		}
		total := headerSize + size
		if data[0]&0xF0 == publish {
			out.need, err = in.takePublish(data[0], data[headerSize:min(total, len(data))], size, suspended, out)
		} else {
			out.need, err = in.takeControl(data[:min(total, len(data))], headerSize, size, out)
		}
		if out.need > 0 || err != nil {
			out.need += headerSize
			return data, err
		}
		data, out.skip = data[min(total, len(data)):], max(0, total-len(data))
	}
	return data, nil
}

// takeControl returns how much of the body it needs, if it does not have that yet.
func (in *inbox) takeControl(packet []byte, headerSize, size int, out *frames) (need int, err error) {
	switch body := packet[headerSize:]; {
	case size > largestControl:
		return 0, errMalformed
	case len(body) < size:
		return size, nil
	case packet[0] == pubrel && size == 2:
		out.acks = append(out.acks, pubcomp, 2, body[0], body[1])
		delete(in.unreleased, binary.BigEndian.Uint16(body))
	case packet[0] == pubrec && size == 2:
		out.acks = append(out.acks, pubrel, 2, body[0], body[1])
	case (packet[0] == puback || packet[0] == pubcomp) && size == 2:
		out.confirmed = append(out.confirmed, binary.BigEndian.Uint16(body))
	default:
		out.control = append(out.control, packet...)
	}
	return 0, nil
}

// takePublish is like takeControl. Of an oversize payload it needs only the start.
func (in *inbox) takePublish(first byte, body []byte, size int, suspended bool, out *frames) (need int, err error) {
	if size < 2 {
		return 0, errMalformed
	} else if len(body) < 2 {
		return 2, nil
	}
	m := journal.Message{Flags: journal.Flags(first & 0x0F)}
	qos, topicEnd := m.Flags.QoS(), 2+int(binary.BigEndian.Uint16(body))
	payloadStart := topicEnd
	if qos > 0 {
		payloadStart += 2
	}
	if payloadStart > size || qos > 2 {
		return 0, errMalformed
	}
	if size-payloadStart > in.maxPayload {
		size, m.Flags = min(size, payloadStart+OversizeExcerpt), m.Flags|journal.Oversize
	}
	if len(body) < size {
		return size, nil
	}
	m.Topic, m.Payload = body[2:topicEnd], body[payloadStart:size]
	if qos > 0 {
		if suspended {
			return 0, nil
		}
		m.ID = binary.BigEndian.Uint16(body[topicEnd:])
		out.acks = append(out.acks, [...]byte{1: puback, 2: pubrec}[qos], 2, byte(m.ID>>8), byte(m.ID))
		if qos == 2 && in.unreleased[m.ID] {
			return 0, nil
		} else if qos == 2 {
			in.unreleased[m.ID] = true
		}
	}
	for _, s := range in.subscribers {
		if s.wants(&m) && !s.isRepeat(&m) {
			s.batch.Add(&m)
		}
	}
	return 0, nil
}

func (s *subscriber) wants(m *journal.Message) bool {
	// A retained one that is sent again was in flight for an earlier subscription, which may have wanted it.
	if m.Flags&(journal.Retained|journal.Duplicate) == journal.Retained && !s.takesRetained {
		return false
	}
	if string(m.Topic) == string(s.matched) {
		return len(m.Topic) > 0
	}
	if !Matches(s.match, value.BorrowText(m.Topic).Text()) {
		return false
	}
	s.matched = append(s.matched[:0], m.Topic...)
	return true
}

func (in *inbox) unhurried() bool {
	in.routing.Lock()
	defer in.routing.Unlock()
	return !slices.ContainsFunc(in.subscribers, func(s *subscriber) bool { return s.Unhurried == nil || !s.Unhurried() })
}

// commit hands the batches to their journals, and returns the size of those that were refused. The caller holds routing.
func (in *inbox) commit() (held int) {
	for _, s := range in.subscribers {
		if s.batch.Count > 0 && s.Append(&s.batch) != nil {
			held += s.batch.Size()
		}
	}
	return held
}

// dropUnacknowledged forgets the waiting messages that the broker will send again. The caller holds routing.
func (in *inbox) dropUnacknowledged() {
	for _, s := range in.subscribers {
		var kept journal.Batch
		for messages := s.batch.Messages(); messages.Next(); {
			if messages.Flags.QoS() == 0 {
				kept.Add(&messages.Message)
			} else {
				delete(in.unreleased, messages.ID)
			}
		}
		s.batch = kept
	}
}
