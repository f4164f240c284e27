package outbox

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
)

// The cursor's file has two records, little-endian, of which the second may be absent:
//
//	+------------+----------+-------------+----------+---------+   +----------+-------------+---------+
//	| "RNLSENT1" | done u64 | partial u64 | sent u32 | crc u32 |   | upTo u64 | waiting u64 | crc u32 |
//	+------------+----------+-------------+----------+---------+   +----------+-------------+---------+
//
// It is synced only at checkpoints. If it is behind, lost or damaged, messages are sent again.
const cursorName, cursorMagic, cursorSize, claimSize = "sent", "RNLSENT1", 32, 20

var order = binary.LittleEndian

// cursor says what has been dealt with: all batches up to done, and the first sent messages of batch partial.
type cursor struct {
	done, partial uint64
	sent          int
}

// claim says how many messages wait in the batches up to one that is durable. Only so can a start miss those that are gone.
type claim struct {
	upTo    uint64
	waiting int64
}

func readCursor(path string) (c cursor, claimed claim, err error) {
	stored, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return c, claimed, err
	}
	if len(stored) < cursorSize || string(stored[:8]) != cursorMagic || !isSealed(stored[:cursorSize]) {
		return c, claimed, nil
	}
	if len(stored) == cursorSize+claimSize && isSealed(stored) {
		claimed = claim{order.Uint64(stored[cursorSize:]), int64(order.Uint64(stored[cursorSize+8:]))}
	}
	return cursor{order.Uint64(stored[8:]), order.Uint64(stored[16:]), int(order.Uint32(stored[24:]))}, claimed, nil
}

func (c cursor) encode(claimed claim) []byte {
	stored := order.AppendUint64(order.AppendUint64(append(make([]byte, 0, cursorSize+claimSize), cursorMagic...), c.done), c.partial)
	stored = seal(order.AppendUint32(stored, uint32(c.sent)))
	return seal(order.AppendUint64(order.AppendUint64(stored, claimed.upTo), uint64(claimed.waiting)))
}

func seal(data []byte) []byte { return order.AppendUint32(data, crc32.ChecksumIEEE(data)) }

func isSealed(data []byte) bool {
	end := len(data) - crc32.Size
	return order.Uint32(data[end:]) == crc32.ChecksumIEEE(data[:end])
}

// covers is about the numberth message of a batch, from 1.
func (c cursor) covers(seq uint64, number int) bool {
	return seq <= c.done || seq == c.partial && number <= c.sent
}

// pass goes past the first messages of a span.
func (c *cursor) pass(s *span, count int) {
	if c.partial, c.sent = s.seq, s.passed+count; count == s.left {
		*c = cursor{done: s.seq}
	}
}
