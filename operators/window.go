package operators

import (
	"cmp"
	"container/heap"

	"runnel/internal/persist"
	"runnel/sql/expr"
	"runnel/sql/value"
)

// Shape decides where the windows of one kind begin and end.
type Shape interface {
	// Overlaps reports whether a row can be in more than one window.
	Overlaps() bool
	// push takes a row, once all that is due by its time has expired.
	push(w *Window, p *partition, env *expr.Env)
}

// TimeShape is a Shape that goes by time.
type TimeShape interface {
	Shape
	// expire is called at the partition's due time, and must move that on or reset the partition.
	expire(w *Window, p *partition, env *expr.Env)
}

// includesEnd reports whether a window of a shape can end at the very time of its last row.
func includesEnd(shape Shape) bool {
	switch shape.(type) {
	case *Hopping, *Session:
		return false
	}
	return true
}

// Keeper says what a window keeps of its rows: it is Rows or a Grouping.
type Keeper interface{ newContent() content }

// content is what a window has of its rows. Each row goes in a pane, whose label is below
// the floor of just those later windows that the row is not in. No row comes before its first window's turn.
type content interface {
	add(env *expr.Env, pane int64)
	// evict may drop the panes below a floor.
	evict(floor int64, arena *value.Arena)
	// send sends the panes from a floor on.
	send(env *expr.Env, floor int64, to Operator)
	clear()
	persist(c *persist.Codec)
}

// partition is the window of one key.
type partition struct {
	key     string
	content content
	// born, the number of its first row, orders the partitions that are due together. It is 0 while there is nothing to remember.
	born int64
	due  int64
	// slot is its place in the heap, from 1.
	slot int
	// unsent counts the rows that have been in no window yet.
	unsent int64

	// The Shape says what these mean.
	rows, first, last, cut int64
	times                  queue
}

const partitionSize = 192

// Window collects rows, for each key if it has Keys, and sends them when its Shape says.
type Window struct {
	Step
	Shape Shape
	Keys  []expr.Eval
	// Where, if it is set, picks the rows that are kept. The others still count and trigger.
	Where  *Filter
	Keeper Keeper
	// TimeOf, if it is set, gives the time of a row that has waited elsewhere. One that is past counts as now.
	TimeOf func(*expr.Env) int64
	// SavesWaiting keeps the count of rows that wait along with them, for a status that shows it.
	SavesWaiting bool

	clock      int64
	births     int64
	key        []byte
	partitions map[string]*partition
	// recent is the partition of the last row. It stays in the map while it is idle, to be used again.
	recent *partition
	spare  pool[partition]
	agenda partitionHeap
}

// NewWindow returns a window that still needs its Keeper.
func NewWindow(step Step, shape Shape, keys []expr.Eval) *Window {
	return &Window{Step: step, Shape: shape, Keys: keys, clock: dawn, partitions: map[string]*partition{}}
}

// Push implements Operator.
func (w *Window) Push(env *expr.Env) {
	if w.In++; w.TimeOf != nil {
		env.Time = max(w.TimeOf(env), w.clock)
	}
	w.advance(env, env.Time)
	if w.key = appendKeys(w.key[:0], w.Keys, env); w.failed(env) {
		return
	}
	p := w.recent
	if p == nil || p.key != string(w.key) {
		if p = w.find(); p == nil {
			return
		}
	}
	w.Shape.push(w, p, env)
}

// End implements Operator. The windows of rows that come from another do not concern it.
func (*Window) End(*expr.Env) {}

func (w *Window) find() *partition {
	if w.recent != nil && w.recent.born == 0 {
		w.forget(w.recent)
	}
	if w.recent = w.partitions[string(w.key)]; w.recent == nil && (len(w.Keys) == 0 || !w.full()) {
		w.recent = w.insert(string(w.key))
	}
	return w.recent
}

func (w *Window) insert(key string) *partition {
	p := w.spare.take()
	if p.content == nil {
		p.content, p.due = w.Keeper.newContent(), never
	}
	p.key, w.partitions[key] = key, p
	w.hold(entrySize + partitionSize + len(key))
	return p
}

func (w *Window) forget(p *partition) {
	delete(w.partitions, p.key)
	w.hold(-entrySize - partitionSize - len(p.key))
	w.spare.put(p)
}

// birth numbers the row in hand.
func (w *Window) birth() int64 {
	w.births++
	return w.births
}

// rebirth gives a partition the birth of the row that is now the first in its window.
func (w *Window) rebirth(p *partition, born int64) {
	if p.born = born; p.slot > 0 {
		heap.Fix(&w.agenda, p.slot-1)
	}
}

// keep adds the row to a partition, which is then open.
func (w *Window) keep(p *partition, env *expr.Env, pane int64) {
	if p.born == 0 {
		p.born, p.first = w.birth(), env.Time
	}
	if w.Where != nil && !w.Where.passes(env) {
		return
	}
	p.unsent, w.Waiting = p.unsent+1, w.Waiting+1
	if p.content.add(env, pane); w.Where != nil && w.Where.Next != nil {
		w.Where.Next.Push(env) // a tap
	}
}

// emit sends one window.
func (w *Window) emit(p *partition, env *expr.Env, start, end, floor int64) {
	outer, outerShape := env.Window, w.chain.sending
	env.Window, w.chain.sending = expr.Window{Start: start, End: end}, w.Shape
	w.Out, w.Waiting, p.unsent = w.Out+1, w.Waiting-p.unsent, 0
	p.content.send(env, floor, w.Next)
	if w.Next.End(env); w.chain.overflowed { // in a branch that ends in another window
		w.chain.overflowed = false
		w.chain.lose(&w.Step, errResultTooLarge)
	}
	env.Window, w.chain.sending = outer, outerShape
}

// reset makes a partition idle.
func (w *Window) reset(p *partition) {
	p.content.clear()
	w.Waiting, p.unsent = w.Waiting-p.unsent, 0
	w.hold(-p.times.size())
	p.times.clear()
	w.schedule(p, never)
	if p.born, p.rows = 0, 0; p != w.recent {
		w.forget(p)
	}
}

// remember queues a time for a partition's Shape.
func (w *Window) remember(p *partition, at int64) { w.hold(p.times.end(p.times.begin(at))) }

func (w *Window) recall(p *partition) int64 {
	at := p.times.first()
	_, size := p.times.take()
	w.hold(-size)
	return at
}

func (w *Window) schedule(p *partition, due int64) {
	if due == p.due {
		return
	}
	switch p.due = due; {
	case due == never:
		heap.Remove(&w.agenda, p.slot-1)
	case p.slot == 0:
		heap.Push(&w.agenda, p)
	default:
		heap.Fix(&w.agenda, p.slot-1)
	}
}

// Advance implements Timer.
func (w *Window) Advance(env *expr.Env, now int64) {
	if sliding, ok := w.Shape.(*Sliding); ok && sliding.Delay == 0 {
		now++ // the rows of this very millisecond have come
	}
	w.advance(env, now)
}

func (w *Window) advance(env *expr.Env, now int64) {
	if w.clock = max(w.clock, now); len(w.agenda) > 0 && w.agenda[0].due <= now {
		w.expire(env, now)
	}
}

func (w *Window) expire(env *expr.Env, now int64) {
	// Were a partition still due after a panic, it would panic at every row.
	var expiring *partition
	defer func() {
		if expiring != nil {
			w.reset(expiring)
		}
	}()
	for len(w.agenda) > 0 && w.agenda[0].due <= now {
		expiring = w.agenda[0]
		w.Shape.(TimeShape).expire(w, expiring, env)
	}
	expiring = nil
}

// Due implements Timer.
func (w *Window) Due() int64 {
	if len(w.agenda) == 0 {
		return never
	}
	return w.agenda[0].due
}

// Finish implements Timer.
func (w *Window) Finish(env *expr.Env) {
	w.expire(env, never-1)
	for _, p := range w.partitions {
		w.reset(p)
	}
	w.clock = dawn
}

// Persist saves or restores its state.
func (w *Window) Persist(c *persist.Codec) {
	c.Int(&w.clock, &w.births)
	persist.Map(c, w.partitions, func(key string, p *partition) *partition {
		if p == nil {
			p = w.insert(key)
		}
		due := p.due
		c.Int(&p.born, &due, &p.rows, &p.first, &p.last, &p.cut)
		if w.SavesWaiting {
			w.Waiting -= p.unsent
			c.Int(&p.unsent)
			w.Waiting += p.unsent
		}
		if _, timed := w.Shape.(TimeShape); c.Require(timed || due == never) {
			w.schedule(p, due)
		}
		p.times.persist(c, &w.Step)
		if p.content.persist(c); c.Restoring() && p.born == 0 {
			w.recent = p
		}
		return p
	})
}

type partitionHeap []*partition

func (h partitionHeap) Len() int { return len(h) }

func (h partitionHeap) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(h[i].due, h[j].due), cmp.Compare(h[i].born, h[j].born)) < 0
}

func (h partitionHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].slot, h[j].slot = i+1, j+1
}

func (h *partitionHeap) Push(p any) {
	*h = append(*h, p.(*partition))
	p.(*partition).slot = len(*h)
}

func (h *partitionHeap) Pop() any {
	last := len(*h) - 1
	p := (*h)[last]
	p.slot, (*h)[last], *h = 0, nil, (*h)[:last]
	return p
}
