package operators

import (
	"encoding/binary"
	"iter"

	"runnel/internal/persist"
	"runnel/sql/expr"
)

// largestIdleBuffer is the most bytes that an empty buffer keeps for next time.
const largestIdleBuffer = 256 << 10

func emptied(buffer []byte) []byte {
	if cap(buffer) > largestIdleBuffer {
		return nil
	}
	return buffer[:0]
}

// queue holds records in one buffer, which the collector need not look into.
// Each is a label of 8 bytes, a size of 4, and that many bytes; all little-endian.
type queue struct {
	data []byte
	head int
}

const recordHeader = 12

func (q *queue) size() int { return len(q.data) - q.head }

// begin starts a record, to which the caller appends in data before calling end with the result.
func (q *queue) begin(label int64) (start int) {
	if q.head > q.size() {
		q.data, q.head = q.data[:copy(q.data, q.data[q.head:])], 0
	}
	start = len(q.data)
	q.data = append(binary.LittleEndian.AppendUint64(q.data, uint64(label)), 0, 0, 0, 0)
	return start
}

// end returns the bytes that the record takes.
func (q *queue) end(start int) int {
	binary.LittleEndian.PutUint32(q.data[start+8:], uint32(len(q.data)-start-recordHeader))
	return len(q.data) - start
}

// add queues the current row, and returns the bytes that it takes.
func (q *queue) add(label int64, carry *Carry, env *expr.Env) int {
	start := q.begin(label)
	q.data = carry.pack(q.data, env)
	return q.end(start)
}

func (q *queue) recordAt(offset int) (label int64, content []byte) {
	record := q.data[offset:]
	return int64(binary.LittleEndian.Uint64(record)), record[recordHeader:][:binary.LittleEndian.Uint32(record[8:])]
}

// first returns the oldest label, or never.
func (q *queue) first() int64 {
	if q.size() == 0 {
		return never
	}
	return int64(binary.LittleEndian.Uint64(q.data[q.head:]))
}

// take removes the oldest record. Its content is valid until the next is begun.
func (q *queue) take() (content []byte, size int) {
	_, content = q.recordAt(q.head)
	if q.head += recordHeader + len(content); q.size() == 0 {
		q.clear()
	}
	return content, recordHeader + len(content)
}

func (q *queue) all() iter.Seq2[int64, []byte] {
	return func(yield func(int64, []byte) bool) {
		for offset := q.head; offset < len(q.data); {
			label, content := q.recordAt(offset)
			if offset += recordHeader + len(content); !yield(label, content) {
				return
			}
		}
	}
}

func (q *queue) clear() { q.data, q.head = emptied(q.data), 0 }

// persist accounts for restored records to a step.
func (q *queue) persist(c *persist.Codec, owner *Step) {
	records := q.data[q.head:]
	if c.Bytes(&records); !c.Restoring() {
		return
	}
	q.data, q.head = records, 0
	owner.hold(len(records))
	for len(records) > 0 && c.Require(len(records) >= recordHeader) {
		size := recordHeader + int64(binary.LittleEndian.Uint32(records[8:]))
		if !c.Require(size <= int64(len(records))) {
			return
		}
		records = records[size:]
	}
}
