package outbox

import (
	"errors"
	"time"

	"runnel/internal/props"
	"runnel/internal/template"
	"runnel/sinks"
	"runnel/sql/value"
)

// What an action does when the budget is spent.
const (
	DropOldest = "dropOldest"
	Block      = "block"
)

// mostBatched bounds the rows that a sender holds in memory.
const mostBatched = 100_000

// Config holds the properties that every network action has.
type Config struct {
	sinks.Format
	WhenFull string `json:"whenFull"`
}

// NewAction checks a network action. The template of its address may be nil.
func (b *Budget) NewAction(c *Config, address *template.Template, connect func(sinks.Env) Target) (*sinks.Action, error) {
	if c.WhenFull == "" {
		c.WhenFull = b.WhenFull
	}
	if err := props.Choose("whenFull", &c.WhenFull, DropOldest, Block); err != nil {
		return nil, err
	}
	if c.BatchSize > mostBatched {
		return nil, errors.New("batchSize: it can be at most 100,000")
	}
	batches := &batching{size: int(c.BatchSize), linger: time.Duration(c.LingerInterval)}
	c.BatchSize, c.LingerInterval = 0, 0
	whole, err := sinks.NewAction(&c.Format, nil, nil)
	if err != nil {
		return nil, err
	}
	batches.shaper, batches.encoder = whole.Shaper, sinks.NewEncoder(&c.Format)
	format, unshaped := &c.Format, (batches.size > 1 || batches.size == 0 && batches.linger > 0) && !whole.Shaper.Single()
	if !unshaped {
		batches.size, batches.linger = 1, 0
	} else if format = c.Rows(); batches.size == 0 {
		batches.size = mostBatched
	}
	return sinks.NewAction(format, address, func(env sinks.Env) (sinks.Sink, error) {
		o := &outbox{budget: b, blocks: c.WhenFull == Block, encoder: sinks.NewEncoder(format), unshaped: unshaped, env: env, target: connect(env)}
		if err := o.open(batches); err != nil {
			o.target.Close()
			return nil, err
		}
		return o, nil
	})
}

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
func (b *batching) shape(rows []waiting) ([][]byte, error) {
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
