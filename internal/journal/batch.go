package journal

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"time"
)

// A batch on disk, little-endian:
//
//	+--------+----------+-------+---------+----------+-------------+
//	| crc u32| size u32 |seq u64| time i64| count u32| messages ...|
//	+--------+----------+-------+---------+----------+-------------+
//
// The CRC-32C covers all that follows it. Size includes this header, and time
// is the arrival in Unix nanoseconds. A message is
//
//	+----------+-------------------+----------------------+----------------------+
//	| flags u8 | id u16, if QoS > 0| size uvarint, topic  | size uvarint, payload|
//	+----------+-------------------+----------------------+----------------------+
//
// where the topic is left out if it is that of the message before. Among them can be positions, which are not counted:
//
//	+------+-------------------+---------------------+
//	| 0x06 | size uvarint, key | size uvarint, value |
//	+------+-------------------+---------------------+
//
// A batch of no messages is a mark, and may have a note in their place.
const headerSize = 28

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Flags describe a message. The low four bits are those of an MQTT PUBLISH.
type Flags uint8

// The flags.
const (
	Retained  Flags = 1
	Duplicate Flags = 8
	// Oversize marks a payload past the limit, of which only the start is kept.
	Oversize Flags = 16
	// Unshaped marks a row as JSON, whatever the format is. An outbox makes a message of several when it sends them.
	Unshaped Flags = 32
	// Unreadable marks something that a source could not make a message of. The payload says where and why.
	Unreadable Flags = 64

	qosBits Flags = 6
	// position is a QoS that no message has.
	position  Flags = qosBits
	sameTopic Flags = 128
)

// WithQoS returns the flags for a quality of service.
func WithQoS(qos byte) Flags { return Flags(qos<<1) & qosBits }

// QoS returns the quality of service.
func (f Flags) QoS() byte { return byte(f&qosBits) >> 1 }

// Message is one entry of a batch.
type Message struct {
	Topic, Payload []byte
	ID             uint16
	Flags          Flags
}

// AppendMeta adds a JSON object to a topic, after a byte that no topic has. It is then what meta(*) gives.
func AppendMeta(topic, object []byte) []byte { return append(append(topic, 0), object...) }

// Meta returns the topic alone, and what AppendMeta added to it or nil.
func (m *Message) Meta() (topic, object []byte) {
	topic, object, _ = bytes.Cut(m.Topic, []byte{0})
	return topic, object
}

// Batch holds the messages that arrived together, in their stored form. The zero Batch is empty.
type Batch struct {
	// Seq and Time are set when the batch is appended.
	Seq   uint64
	Time  time.Time
	Count int

	data      []byte
	lastTopic []byte
	// durable is set by a message that was acknowledged on the promise of keeping it.
	durable    bool
	positioned bool
}

// Add copies a message into the batch.
func (b *Batch) Add(m *Message) {
	data, flags := b.data, m.Flags
	if b.Count == 0 {
		data = b.begun()
	} else if string(m.Topic) == string(b.lastTopic) {
		flags |= sameTopic
	}
	if data = append(data, byte(flags)); flags&qosBits != 0 {
		data, b.durable = binary.LittleEndian.AppendUint16(data, m.ID), true
	}
	if flags&sameTopic == 0 {
		data = append(binary.AppendUvarint(data, uint64(len(m.Topic))), m.Topic...)
		b.lastTopic = data[len(data)-len(m.Topic):]
	}
	b.data = append(binary.AppendUvarint(data, uint64(len(m.Payload))), m.Payload...)
	b.Count++
}

func (b *Batch) begun() []byte {
	if len(b.data) == 0 {
		return append(b.data, make([]byte, headerSize)...)
	}
	return b.data
}

// SetPosition notes how far a source has got in something that it reads. It is kept or lost together
// with the batch's messages, of which there need be none. An empty value forgets the key.
func (b *Batch) SetPosition(key string, value []byte) {
	data := append(binary.AppendUvarint(append(b.begun(), byte(position)), uint64(len(key))), key...)
	b.data, b.positioned = append(binary.AppendUvarint(data, uint64(len(value))), value...), true
}

// Positioned reports whether SetPosition has been called since the last Reset.
func (b *Batch) Positioned() bool { return b.positioned }

// Positions passes on the positions in order. Each is borrowed for the call.
func (b *Batch) Positions(visit func(key, value []byte)) {
	if len(b.Note()) == 0 {
		for m := (Messages{rest: b.data[headerSize:], position: visit}); m.Next(); {
			continue
		}
	}
}

// Clone returns a copy that borrows nothing.
func (b *Batch) Clone() *Batch {
	return &Batch{Seq: b.Seq, Time: b.Time, Count: b.Count, data: slices.Clone(b.data)}
}

// Note returns the note of a mark, which is empty for any other batch.
func (b *Batch) Note() []byte {
	if b.Count > 0 || len(b.data) == headerSize || Flags(b.data[headerSize]) == position {
		return nil
	}
	return b.data[headerSize:]
}

// Size returns the bytes that the batch takes.
func (b *Batch) Size() int { return len(b.data) }

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() { *b = Batch{data: reusable(b.data)} }

// reusable empties a buffer, or drops one that a rare huge message made large.
func reusable(buffer []byte) []byte {
	if cap(buffer) > 1<<20 {
		return nil
	}
	return buffer[:0]
}

func (b *Batch) seal() {
	binary.LittleEndian.PutUint32(b.data[4:], uint32(len(b.data)))
	binary.LittleEndian.PutUint64(b.data[8:], b.Seq)
	binary.LittleEndian.PutUint64(b.data[16:], uint64(b.Time.UnixNano()))
	binary.LittleEndian.PutUint32(b.data[24:], uint32(b.Count))
	binary.LittleEndian.PutUint32(b.data, crc32.Checksum(b.data[4:], castagnoli))
}

func storedSize(header []byte) int64 { return int64(binary.LittleEndian.Uint32(header[4:])) }

// isPlausible spares a search through damage the checksum of nearly every false start.
func isPlausible(header []byte, after uint64, searching bool) bool {
	const mostAhead = 1 << 56
	batch, size := parseBatch(header), storedSize(header)
	return size >= headerSize && (!searching || batch.Seq > after && batch.Seq-after < mostAhead && uint64(batch.Count) <= uint64(size))
}

func intact(data []byte) bool {
	return binary.LittleEndian.Uint32(data) == crc32.Checksum(data[4:], castagnoli)
}

func parseBatch(data []byte) Batch {
	return Batch{
		Seq:   binary.LittleEndian.Uint64(data[8:]),
		Time:  time.Unix(0, int64(binary.LittleEndian.Uint64(data[16:]))),
		Count: int(binary.LittleEndian.Uint32(data[24:])),
		data:  data,
	}
}

// Messages steps through a batch. The current Message borrows the batch.
type Messages struct {
	Message
	rest     []byte
	position func(key, value []byte)
}

// Messages returns a cursor before the first message.
func (b *Batch) Messages() Messages {
	if b.Count == 0 {
		return Messages{}
	}
	return Messages{rest: b.data[headerSize:]}
}

// Next moves to the next message, and reports whether there is one.
func (m *Messages) Next() bool {
	rest := m.rest
	if len(rest) < 2 {
		return false
	}
	flags, rest := Flags(rest[0]), rest[1:]
	if flags == position {
		return m.passPositions()
	}
	if m.ID = 0; flags&qosBits != 0 && len(rest) >= 2 {
		m.ID, rest = binary.LittleEndian.Uint16(rest), rest[2:]
	}
	if flags&sameTopic == 0 {
		m.Topic, rest = cutSized(rest)
	}
	m.Flags = flags &^ sameTopic
	m.Payload, m.rest = cutSized(rest)
	return true
}

func (m *Messages) passPositions() bool {
	for len(m.rest) > 0 && Flags(m.rest[0]) == position {
		key, rest := cutSized(m.rest[1:])
		value, rest := cutSized(rest)
		if m.rest = rest; m.position != nil {
			m.position(key, value)
		}
	}
	return m.Next()
}

func cutSized(data []byte) (field, rest []byte) {
	size, n := binary.Uvarint(data)
	if n <= 0 || size > uint64(len(data)-n) {
		return nil, nil
	}
	end := n + int(size)
	return data[n:end:end], data[end:]
}
