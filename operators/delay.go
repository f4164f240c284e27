package operators

import (
	"runnel/internal/persist"
	"runnel/sql/expr"
	"runnel/sql/value"
)

// Delay holds each result back for as long as the delay function asked, counted from
// when the one before goes out. That paces results as a sleep would, and holds up no other rule.
type Delay struct {
	Step
	waiting queue
	// until is when the newest result goes out.
	until int64
}

func (d *Delay) add(env *expr.Env, result []value.Value) {
	wait := env.Delay.Milliseconds()
	if d.In, env.Delay = d.In+1, 0; d.full() {
		return
	}
	if d.waiting.size() == 0 {
		d.until = d.chain.clock
	}
	d.until += wait
	start := d.waiting.begin(d.until)
	d.waiting.data = value.NewArray(result).AppendPacked(d.waiting.data)
	d.hold(d.waiting.end(start))
	d.Advance(env, d.chain.clock)
}

// Advance implements Timer.
func (d *Delay) Advance(env *expr.Env, now int64) {
	for d.waiting.first() <= now {
		mark := env.Arena.Mark()
		packed, size := d.waiting.take()
		result, _ := value.Unpack(packed, env.Arena)
		d.hold(-size)
		d.Out++
		d.chain.Output.Emit(result.Elements(env.Arena))
		env.Arena.Release(mark)
	}
}

// Due implements Timer.
func (d *Delay) Due() int64 { return d.waiting.first() }

// Finish implements Timer.
func (d *Delay) Finish(env *expr.Env) { d.Advance(env, never-1) }

// Persist saves or restores its state.
func (d *Delay) Persist(c *persist.Codec) {
	c.Int(&d.until)
	d.waiting.persist(c, &d.Step)
}
