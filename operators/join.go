package operators

import (
	"runnel/sql/expr"
	"runnel/sql/value"
)

// Side marks the rows of one stream of a join, and gives them the slots that all its streams share.
// A row leaves the slots of the other streams Missing.
type Side struct {
	Step
	Index int
	Carry *Carry
}

// Push implements Operator.
func (s *Side) Push(env *expr.Env) {
	env.Side = s.Index
	s.Carry.pass(env, s.Next)
}

// Ranks gives each of a graph's sources its place among those that an operator takes, or -1. If it is nil, that is its side.
type Ranks []int

func (r Ranks) of(env *expr.Env) int {
	if r == nil {
		return env.Side
	}
	return r[env.Side]
}

// Pairing says how one more stream or table joins the rows of those before it.
type Pairing struct {
	// On is nil for a cross join.
	On expr.Test
	// Left and Right are the parts of On that must be equal, over the streams before and over this one.
	Left, Right []expr.Eval
	// Timed marks the parts where a datetime can meet text or a number that stands for it.
	Timed []bool
	// KeepsLeft and KeepsRight add the rows of that side that match none.
	KeepsLeft, KeepsRight bool

	key    []byte
	joined []value.Value
}

// findKey sets the key, and reports whether it can match: a null one never does.
func (p *Pairing) findKey(at *Step, parts []expr.Eval, slots []value.Value, env *expr.Env) bool {
	env.Start(slots)
	p.key = p.key[:0]
	for i, part := range parts {
		v := part(env)
		if at.failed(env) || v.IsNull() {
			return false
		}
		if p.Timed[i] {
			if t, err := v.ToTime(); err == nil {
				v = value.NewTime(t)
			}
		}
		p.key = v.AppendKey(p.key, env.Arena)
	}
	return true
}

// pairs sets joined, which has each slot from the first row that sets it, and reports whether On holds for it.
func (p *Pairing) pairs(at *Step, left, right []value.Value, env *expr.Env) bool {
	p.joined = append(p.joined[:0], left...)
	for slot, v := range right {
		if p.joined[slot].Kind() == value.Missing {
			p.joined[slot] = v
		}
	}
	env.Start(p.joined)
	passes := p.On == nil || p.On(env)
	return !at.failed(env) && passes
}

// Joint is a stream that joins, with its rows of the window.
type Joint struct {
	Pairing
	rows []joinRow
	// chains leads from a key to the first row that has it, counted from 1.
	chains map[string]int32
}

type joinRow struct {
	slots []value.Value
	time  int64
	// next is the next row with the same key, counted from 1.
	next    int32
	matched bool
}

// Join pairs the rows of a window's streams.
type Join struct {
	Step
	Carry  *Carry
	Joints []*Joint
	Ranks  Ranks
	// rows are labelled with their sides.
	rows queue
}

// Push implements Operator.
func (j *Join) Push(env *expr.Env) {
	if j.In++; j.Ranks.of(env) >= 0 && !j.overflows(j.rows.size()) {
		j.rows.add(int64(j.Ranks.of(env)), j.Carry, env)
	}
}

// End implements Operator.
func (j *Join) End(env *expr.Env) {
	row, mark := env.Row, env.Arena.Mark()
	for side, packed := range j.rows.all() {
		if side > 0 {
			j.Carry.unpack(packed, env)
			joint := j.Joints[side-1]
			joint.rows = append(joint.rows, joinRow{slots: append(env.Arena.Values(len(env.Slots)), env.Slots...), time: env.Time})
		}
	}
	for _, joint := range j.Joints {
		j.index(joint, env)
	}
	for side, packed := range j.rows.all() {
		if side == 0 {
			j.Carry.replay(packed, env, prober{j})
		}
	}
	for i, joint := range j.Joints {
		for k := 0; joint.KeepsRight && k < len(joint.rows); k++ {
			if right := &joint.rows[k]; !right.matched {
				env.Time = right.time
				j.probe(i+1, right.slots, env)
			}
		}
	}
	j.clear()
	env.Row = row
	env.Arena.Release(mark)
	j.Next.End(env)
}

func (j *Join) clear() {
	j.rows.clear()
	for _, joint := range j.Joints {
		clear(joint.rows)
		clear(joint.chains)
		if joint.rows = joint.rows[:0]; cap(joint.rows) > mostSpare {
			joint.rows, joint.chains = nil, nil
		}
	}
}

// index chains the rows of each key in order. Without equal parts, all rows have the empty key.
func (j *Join) index(joint *Joint, env *expr.Env) {
	if joint.chains == nil {
		joint.chains = map[string]int32{}
	}
	for i := len(joint.rows) - 1; i >= 0; i-- {
		if joint.findKey(&j.Step, joint.Right, joint.rows[i].slots, env) {
			key := env.Arena.Text(joint.key).Text()
			joint.rows[i].next, joint.chains[key] = joint.chains[key], int32(i+1)
		}
	}
}

type prober struct{ *Join }

func (p prober) Push(env *expr.Env) { p.probe(0, env.Slots, env) }

// probe joins a row with the streams from the ith joint on. Nothing is stored between joints.
func (j *Join) probe(i int, left []value.Value, env *expr.Env) {
	mark := env.Arena.Mark()
	defer env.Arena.Release(mark)
	if i == len(j.Joints) {
		env.Start(left)
		j.send(env)
		return
	}
	joint, matched, candidate := j.Joints[i], false, int32(0)
	if joint.findKey(&j.Step, joint.Left, left, env) {
		candidate = joint.chains[string(joint.key)]
	}
	for candidate > 0 && !j.chain.overflowed {
		right := &joint.rows[candidate-1]
		if candidate = right.next; joint.pairs(&j.Step, left, right.slots, env) {
			matched, right.matched = true, true
			j.probe(i+1, joint.joined, env)
		}
		env.Arena.Release(mark)
	}
	if !matched && joint.KeepsLeft {
		j.probe(i+1, left, env)
	}
}
