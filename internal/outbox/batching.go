package outbox

import (
	"time"

	"runnel/internal/journal"
	"runnel/sinks"
	"runnel/sql/value"
)

// batching makes one message of several rows. That is done when they are sent, so that rows wait for
// their batch on disk, and a batch that is refused can be split to find the row at fault.
type batching struct {
	size    int
	linger  time.Duration
	shaper  *sinks.Shaper
	encoder *sinks.Encoder

	arena    value.Arena
	payloads [][]byte
	failure  error
}

// shape returns the payloads for some rows. There is one, unless the action was changed while they waited.
func (b *batching) shape(rows []journal.Message) ([][]byte, error) {
	const anyDepth = 1 << 20 // they were within the limit when they came in
	defer b.arena.Shrink()
	values := b.arena.Values(len(rows))
	for _, row := range rows {
		parsed, err := value.ParseJSON(row.Payload, anyDepth, &b.arena)
		if err != nil {
			return nil, err
		}
		values = append(values, parsed)
	}
	b.payloads, b.failure = nil, nil
	b.shaper.Shape(0, values, &b.arena, b)
	return b.payloads, b.failure
}

// Write implements sinks.Receiver.
func (b *batching) Write(item *sinks.Item) {
	payload, err := b.encoder.Payload(item)
	if b.payloads = append(b.payloads, append([]byte(nil), payload...)); err != nil {
		b.Lost(err)
	}
}

// Lost implements sinks.Receiver.
func (b *batching) Lost(err error) { b.failure = err }
