package funcs

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"time"

	"runnel/sql/value"
)

// Context is what a function may use beside its arguments. All of it is the same again when the journal is replayed.
type Context struct {
	// Arena holds results, until the row is done.
	Arena *value.Arena
	// Batch numbers the messages that arrived together, and Now is when they did.
	Batch uint64
	Now   time.Time
	// Delay is how long the result in the making is to be held back.
	Delay time.Duration
	*Rule

	random      *rand.Rand
	source      *rand.ChaCha8
	seededBatch uint64
}

// Rule is the part of a Context that holds for a whole run of a rule.
type Rule struct {
	ID      string
	Started time.Time
	// Zone is the daemon's.
	Zone *time.Location
	// Installation keeps the random numbers of two gateways apart.
	Installation string
	// ValueLimit is the most bytes that a function may give.
	ValueLimit int64
}

// Random returns numbers that depend only on the rule, the batch and how many were drawn for it.
func (c *Context) Random() *rand.Rand {
	if c.random == nil {
		c.source = new(rand.ChaCha8)
		c.random = rand.New(c.source) //nolint:gosec // a replay must draw the same numbers
	} else if c.seededBatch == c.Batch {
		return c.random
	}
	c.source.Seed(sha256.Sum256(fmt.Append(nil, c.Installation, " ", c.ID, " ", c.Batch, c.Now.UnixNano())))
	c.seededBatch = c.Batch
	return c.random
}

// CheckSize refuses a result of count parts, of the given bytes each, that would be past the limit.
func (c *Context) CheckSize(count, each int64) error {
	if each > 0 && count > c.ValueLimit/each {
		return fmt.Errorf("the result would be larger than limits.valueSize, %d bytes", c.ValueLimit)
	}
	return nil
}

// CheckTotal refuses values that together are past the limit.
func (c *Context) CheckTotal(values ...value.Value) error {
	var size int64
	for _, v := range values {
		size += v.Size(c.ValueLimit - size)
	}
	if size <= c.ValueLimit {
		return nil
	}
	return c.CheckSize(size, 1)
}
