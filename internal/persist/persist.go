// Package persist saves state as bytes and restores it. A type has one method
// for both, which names its fields in order, so the two cannot drift apart.
//
// Whole numbers are varints, a float is its bits as one, and bytes follow their size.
package persist

import (
	"encoding/binary"
	"errors"
	"iter"
	"math"
	"slices"
)

// ErrDamaged says that saved state does not fit what is restored from it.
var ErrDamaged = errors.New("the saved state is damaged")

// Codec is passed over the fields, and either writes or sets each.
type Codec struct {
	data      []byte
	restoring bool
	failed    bool
}

// Save returns the fields that visit names.
func Save(visit func(*Codec)) []byte {
	var c Codec
	visit(&c)
	return c.data
}

// Restore sets the fields that visit names. After an error they must not be used.
func Restore(saved []byte, visit func(*Codec)) error {
	c := Codec{data: saved, restoring: true}
	if visit(&c); c.failed || len(c.data) > 0 {
		return ErrDamaged
	}
	return nil
}

// Restoring tells the two directions apart, for what must be built before it is filled.
func (c *Codec) Restoring() bool { return c.restoring }

// Require fails a restore if what was read does not hold together, and reports whether it is still sound.
func (c *Codec) Require(holds bool) bool {
	c.failed = c.failed || !holds
	return !c.failed
}

// Int passes over whole numbers.
func (c *Codec) Int(fields ...*int64) {
	for _, field := range fields {
		if !c.restoring {
			c.data = binary.AppendVarint(c.data, *field)
		} else if number, size := binary.Varint(c.data); c.Require(size > 0) {
			*field, c.data = number, c.data[size:]
		}
	}
}

// Bool passes over a flag.
func (c *Codec) Bool(field *bool) {
	var number int64
	if *field {
		number = 1
	}
	c.Int(&number)
	*field = number != 0
}

// Float passes over floats.
func (c *Codec) Float(fields ...*float64) {
	for _, field := range fields {
		bits := int64(math.Float64bits(*field))
		c.Int(&bits)
		*field = math.Float64frombits(uint64(bits))
	}
}

// Count passes over the number of items that follow, and returns it.
func (c *Codec) Count(n int) int {
	count := int64(n)
	if c.Int(&count); c.restoring && !c.Require(count >= 0 && count <= int64(len(c.data))) {
		return 0
	}
	return int(count)
}

// Items passes over the number of items that follow, and yields their indexes.
// It stops when a restore fails, so that a damaged count builds nothing.
func (c *Codec) Items(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range c.Count(n) {
			if c.restoring && c.failed || !yield(i) {
				return
			}
		}
	}
}

// Bytes passes over bytes.
func (c *Codec) Bytes(field *[]byte) {
	if size := c.Count(len(*field)); c.restoring {
		*field, c.data = slices.Clone(c.data[:size]), c.data[size:]
	} else {
		c.data = append(c.data, *field...)
	}
}

// Text passes over text.
func (c *Codec) Text(field *string) {
	if size := c.Count(len(*field)); c.restoring {
		*field, c.data = string(c.data[:size]), c.data[size:]
	} else {
		c.data = append(c.data, *field...)
	}
}

// List passes over a slice. In a restore, each gets zero items to fill.
func List[T any](c *Codec, list *[]T, each func(*T)) {
	if c.restoring {
		*list = nil
	}
	for i := range c.Items(len(*list)) {
		if c.restoring {
			*list = append(*list, *new(T))
		}
		each(&(*list)[i])
	}
}

// Map passes over a map. In a restore, each gets nil for an item, and returns a new one.
func Map[T any](c *Codec, items map[string]*T, each func(key string, item *T) *T) {
	for count := c.Count(len(items)); c.restoring && count > 0 && !c.failed; count-- {
		var key string
		if c.Text(&key); c.Require(items[key] == nil) {
			items[key] = each(key, nil)
		}
	}
	if c.restoring {
		return
	}
	for key, item := range items {
		c.Text(&key)
		each(key, item)
	}
}
