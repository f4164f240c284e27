package operators

import (
	"encoding/binary"
	"slices"

	"runnel/sql/expr"
	"runnel/sql/value"
)

// Carry is what later steps need of a row that an operator keeps. They see just these values, each in a slot of its own.
type Carry struct {
	// Sides, in a graph, has the sources that its rows can be from. A packed row has its source's
	// place among these, which stays the same when an update adds or removes another source.
	Sides []int
	evals []expr.Eval
	slots []value.Value
}

// Add carries one more value, and returns where it will be. Its Eval must not fail.
func (c *Carry) Add(eval expr.Eval) *value.Column {
	c.evals, c.slots = append(c.evals, eval), append(c.slots, value.Value{})
	return &value.Column{Slot: len(c.slots) - 1}
}

// pack appends the row's time and side, as varints, and then its packed values.
func (c *Carry) pack(dst []byte, env *expr.Env) []byte {
	side := env.Side
	if c.Sides != nil {
		side = max(0, slices.Index(c.Sides, side))
	}
	dst = binary.AppendUvarint(binary.AppendVarint(dst, env.Time), uint64(side))
	for _, eval := range c.evals {
		dst = eval(env).AppendPacked(dst)
	}
	return dst
}

// packNothing returns a packed row whose values are all missing.
func (c *Carry) packNothing() []byte {
	packed := []byte{0, 0}
	for range c.evals {
		packed = value.Value{}.AppendPacked(packed)
	}
	return packed
}

// unpack makes a packed row the current one.
func (c *Carry) unpack(packed []byte, env *expr.Env) {
	at, size := binary.Varint(packed)
	side, sideSize := binary.Uvarint(packed[size:])
	packed = packed[size+sideSize:]
	for i := range c.slots {
		c.slots[i], packed = value.Unpack(packed, env.Arena)
	}
	env.Start(c.slots)
	if env.Time, env.Side = at, int(side); side < uint64(len(c.Sides)) {
		env.Side = c.Sides[side]
	}
}

// replay sends a packed row, between others.
func (c *Carry) replay(packed []byte, env *expr.Env, to Operator) {
	row, mark := env.Row, env.Arena.Mark()
	c.unpack(packed, env)
	to.Push(env)
	env.Row = row
	env.Arena.Release(mark)
}

// evaluate returns the carried values of the current row, which last until the next use of the Carry.
func (c *Carry) evaluate(env *expr.Env) []value.Value {
	for i, eval := range c.evals {
		c.slots[i] = eval(env)
	}
	return c.slots
}

// pass sends the current row as if it had been packed and replayed.
func (c *Carry) pass(env *expr.Env, to Operator) {
	row := env.Row
	env.Start(c.evaluate(env))
	to.Push(env)
	env.Row = row
}
