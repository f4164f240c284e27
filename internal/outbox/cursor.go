package outbox

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
)

// The cursor's file, little-endian:
//
//	+------------+----------+-------------+----------+---------+
//	| "RNLSENT1" | done u64 | partial u64 | sent u32 | crc u32 |
//	+------------+----------+-------------+----------+---------+
//
// It is synced only at checkpoints. If it is behind, lost or damaged, messages are sent again.
const cursorName, cursorMagic, cursorSize = "sent", "RNLSENT1", 32

// cursor says what has been dealt with: all batches up to done, and the first sent messages of batch partial.
type cursor struct {
	done, partial uint64
	sent          int
}

func readCursor(path string) (c cursor, err error) {
	stored, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return c, err
	}
	order := binary.LittleEndian
	if len(stored) == cursorSize && string(stored[:8]) == cursorMagic && order.Uint32(stored[28:]) == crc32.ChecksumIEEE(stored[:28]) {
		c = cursor{order.Uint64(stored[8:]), order.Uint64(stored[16:]), int(order.Uint32(stored[24:]))}
	}
	return c, nil
}

func (c cursor) encode() []byte {
	order := binary.LittleEndian
	stored := order.AppendUint64(order.AppendUint64(append(make([]byte, 0, cursorSize), cursorMagic...), c.done), c.partial)
	stored = order.AppendUint32(stored, uint32(c.sent))
	return order.AppendUint32(stored, crc32.ChecksumIEEE(stored))
}

func (c cursor) covers(m *waiting) bool {
	return m.seq <= c.done || m.seq == c.partial && m.number <= c.sent
}

func (c *cursor) pass(m *waiting) {
	if c.partial, c.sent = m.seq, m.number; m.isLast {
		*c = cursor{done: m.seq}
	}
}
