package outbox

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"

	"runnel/internal/disk"
	"runnel/internal/journal"
)

// The cursor's file, little-endian:
//
//	+------------+----------+-------------+----------+---------+
//	| "RNLSENT1" | done u64 | partial u64 | sent u32 | crc u32 |
//	+------------+----------+-------------+----------+---------+
//
// It is never synced. If it is lost or damaged, messages are sent again.
const cursorName, cursorMagic, cursorSize = "sent", "RNLSENT1", 32

// cursor says what has been delivered: all batches up to done, and the first sent messages of batch partial.
type cursor struct {
	done, partial uint64
	sent          int

	path   string
	file   *os.File
	stored []byte
}

func readCursor(dir string) (*cursor, error) {
	c := &cursor{path: filepath.Join(dir, cursorName)}
	stored, err := os.ReadFile(c.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	order := binary.LittleEndian
	if len(stored) == cursorSize && string(stored[:8]) == cursorMagic && order.Uint32(stored[28:]) == crc32.ChecksumIEEE(stored[:28]) {
		c.done, c.partial, c.sent = order.Uint64(stored[8:]), order.Uint64(stored[16:]), int(order.Uint32(stored[24:]))
	}
	return c, nil
}

func (c *cursor) sentOf(batch *journal.Batch) int {
	if batch.Seq != c.partial {
		return 0
	}
	return c.sent
}

// advance notes more messages as sent, and returns the batches that are not finished.
func (c *cursor) advance(origins []origin, count int) []origin {
	if origins[0].seq != c.partial {
		c.sent = 0
	}
	for c.sent += count; len(origins) > 0 && c.sent >= origins[0].count; origins = origins[1:] {
		c.done, c.sent = origins[0].seq, c.sent-origins[0].count
	}
	if c.partial = 0; len(origins) > 0 {
		c.partial = origins[0].seq
	}
	return origins
}

func (c *cursor) save() (err error) {
	if c.file == nil {
		if c.file, err = os.OpenFile(c.path, os.O_WRONLY|os.O_CREATE, disk.PrivateFile); err != nil {
			return err
		}
	}
	order := binary.LittleEndian
	c.stored = order.AppendUint64(order.AppendUint64(append(c.stored[:0], cursorMagic...), c.done), c.partial)
	c.stored = order.AppendUint32(c.stored, uint32(c.sent))
	c.stored = order.AppendUint32(c.stored, crc32.ChecksumIEEE(c.stored))
	_, err = c.file.WriteAt(c.stored, 0)
	return err
}

func (c *cursor) close() error {
	if c.file == nil {
		return nil
	}
	return c.file.Close()
}
