package operators

import (
	"cmp"
	"container/heap"
	"fmt"
	"slices"
	"time"

	"runnel/internal/clock"
	"runnel/internal/persist"
	"runnel/sql/expr"
	"runnel/sql/value"
)

const day = 24 * 60 * 60 * 1000

// Stamp gives each row the time in its timestamp.
type Stamp struct {
	Step
	// Before, if it is set, counts the rows that it loses as its own.
	Before    *Step
	Timestamp expr.Eval
	Read      func(value.Value) (time.Time, error)
}

// Push implements Operator.
func (s *Stamp) Push(env *expr.Env) {
	s.In++
	at, err := s.Read(s.Timestamp(env))
	// One such row would make all that follow it late.
	if now := s.chain.clock; err == nil && at.UnixMilli() > now+day && clock.IsSet(env.Now) {
		err = fmt.Errorf("%s is more than a day ahead of the clock", at.Format(time.RFC3339))
	}
	if err != nil {
		if s.Before != nil {
			s.Before.Out--
		}
		cmp.Or(s.Before, &s.Step).lose(fmt.Errorf("%w: %w", ErrTimestamp, err))
		return
	}
	env.Time = at.UnixMilli()
	s.send(env)
}

// Sorter holds rows until the watermark reaches them, and sends them in the order of their times.
type Sorter struct {
	Step
	Carry     *Carry
	Tolerance int64
	// Timers go by the watermark.
	Timers []Timer
	// Admits says whether a row behind the watermark still has a use. It may be nil.
	Admits func(at, watermark int64) bool
	Ranks  Ranks

	// highest has the latest time seen on each side.
	highest []int64
	// watermark stays where it is if an update raises the tolerance.
	watermark int64
	// Most rows come in order and wait in a queue, of which newest is the last time. Only the others need a heap.
	inOrder  queue
	newest   int64
	strays   strays
	spare    pool[stray]
	arrivals int64
}

type stray struct {
	at, arrival int64
	packed      []byte
}

const straySize = 56

type strays []*stray

func (s strays) Len() int      { return len(s) }
func (s strays) Swap(i, j int) { s[i], s[j] = s[j], s[i] }
func (s strays) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(s[i].at, s[j].at), cmp.Compare(s[i].arrival, s[j].arrival)) < 0
}
func (s *strays) Push(row any) { *s = append(*s, row.(*stray)) }

func (s *strays) Pop() any {
	last := len(*s) - 1
	row := (*s)[last]
	(*s)[last], *s = nil, (*s)[:last]
	return row
}

// NewSorter returns a sorter for the rows of so many streams.
func NewSorter(step Step, carry *Carry, sides int, tolerance int64) *Sorter {
	return &Sorter{Step: step, Carry: carry, Tolerance: tolerance, watermark: dawn, highest: slices.Repeat([]int64{dawn}, sides)}
}

// Push implements Operator.
func (s *Sorter) Push(env *expr.Env) {
	s.In++
	at := env.Time
	if watermark := s.watermark; at < watermark {
		if s.Admits != nil && s.Admits(at, watermark) {
			s.pass(env)
		} else {
			s.lose(fmt.Errorf("%w: its time %d is %d ms behind the watermark; see lateTolerance", ErrLate, at, watermark-at))
		}
		return
	}
	side := s.Ranks.of(env)
	s.highest[side] = max(s.highest[side], at)
	s.watermark = max(s.watermark, slices.Min(s.highest)-s.Tolerance)
	watermark := s.watermark
	if s.release(env, min(at, watermark)); at <= watermark {
		s.pass(env)
		s.release(env, watermark)
	} else if !s.full() {
		s.keep(env)
	}
	for _, timer := range s.Timers {
		timer.Advance(env, watermark)
	}
}

// End implements Operator. Its rows leave in no window.
func (*Sorter) End(*expr.Env) {}

func (s *Sorter) pass(env *expr.Env) {
	s.Out++
	s.Carry.pass(env, s.Next)
}

func (s *Sorter) keep(env *expr.Env) {
	if s.Waiting++; s.inOrder.size() == 0 || env.Time >= s.newest {
		s.newest = env.Time
		s.hold(s.inOrder.add(env.Time, s.Carry, env))
		return
	}
	row := s.spare.take()
	s.arrivals++
	*row = stray{env.Time, s.arrivals, s.Carry.pack(emptied(row.packed), env)}
	heap.Push(&s.strays, row)
	s.hold(straySize + len(row.packed))
}

// release sends the rows up to a time. Of two with one time, that in the queue came first.
func (s *Sorter) release(env *expr.Env, until int64) {
	for {
		var packed []byte
		var size int
		switch queued := s.inOrder.first(); {
		case len(s.strays) > 0 && s.strays[0].at < queued && s.strays[0].at <= until:
			row := heap.Pop(&s.strays).(*stray)
			packed, size = row.packed, straySize+len(row.packed)
			s.spare.put(row)
		case queued <= until:
			packed, size = s.inOrder.take()
		default:
			return
		}
		s.hold(-size)
		s.Out, s.Waiting = s.Out+1, max(0, s.Waiting-1)
		s.Carry.replay(packed, env, s.Next)
	}
}

// Finish sends the rows that wait, and closes the windows.
func (s *Sorter) Finish(env *expr.Env) {
	s.release(env, never-1)
	for _, timer := range s.Timers {
		timer.Finish(env)
	}
	for side := range s.highest {
		s.highest[side] = dawn
	}
	s.watermark = dawn
}

// Persist saves or restores its state.
func (s *Sorter) Persist(c *persist.Codec) {
	for side := range s.highest {
		c.Int(&s.highest[side])
	}
	c.Int(&s.watermark, &s.newest, &s.arrivals)
	s.inOrder.persist(c, &s.Step)
	persist.List(c, (*[]*stray)(&s.strays), func(row **stray) {
		if c.Restoring() {
			*row = new(stray)
		}
		c.Int(&(*row).at, &(*row).arrival)
		if c.Bytes(&(*row).packed); c.Restoring() {
			s.hold(straySize + len((*row).packed))
		}
	})
	if c.Restoring() && c.Require(true) {
		s.Waiting = int64(len(s.strays))
		for range s.inOrder.all() {
			s.Waiting++
		}
	}
}
