package operators

import (
	"runnel/internal/persist"
	"runnel/sql/expr"
	"runnel/sql/value"
)

// Rows is the Keeper of a window whose query needs the rows themselves.
type Rows struct {
	Owner *Step
	Carry *Carry
}

func (r *Rows) newContent() content { return &keptRows{Rows: r} }

// keptRows are labelled with their panes. A late one can lie behind rows of later panes.
type keptRows struct {
	*Rows
	queue queue

	// rolling may be nil. It has yet to see the last fresh bytes of the queue, and waits until spoiledPane has left.
	rolling     *rolling
	fresh       int
	spoiledPane int64
}

func (r *keptRows) add(env *expr.Env, pane int64) {
	if !r.Owner.full() {
		r.keep(env, pane)
	}
}

func (r *keptRows) keep(env *expr.Env, pane int64) {
	size := r.queue.add(pane, r.Carry, env)
	r.Owner.hold(size)
	r.fresh = min(r.fresh+size, r.queue.size())
}

func (r *keptRows) evict(floor int64, _ *value.Arena) {
	if r.rolling != nil {
		r.rolling.floor = max(r.rolling.floor, floor)
	}
	for r.queue.first() < floor {
		_, size := r.queue.take()
		r.Owner.hold(-size)
	}
}

func (r *keptRows) send(env *expr.Env, floor int64, to Operator) {
	if r.roll(env, floor, to) {
		return
	}
	for pane, packed := range r.queue.all() {
		if pane >= floor {
			r.Carry.replay(packed, env, to)
		}
	}
}

func (r *keptRows) clear() {
	r.Owner.hold(-r.queue.size())
	r.queue.clear()
	r.rolling, r.fresh, r.spoiledPane = nil, 0, 0
}

func (r *keptRows) persist(c *persist.Codec) { r.queue.persist(c, r.Owner) }

// Carried is a Keeper that gives its rows to another, as a Carry has them.
type Carried struct {
	Carry *Carry
	Keeper
}

func (c *Carried) newContent() content { return carried{c.Keeper.newContent(), c.Carry} }

type carried struct {
	content
	carry *Carry
}

func (c carried) add(env *expr.Env, pane int64) {
	row := env.Row
	env.Start(c.carry.evaluate(env))
	c.content.add(env, pane)
	env.Row = row
}
