package operators

import (
	"slices"

	"runnel/sql/expr"
	"runnel/sql/funcs"
	"runnel/sql/value"
)

// rolling spares a window that keeps rows from sending them all, again and again, to a Group without keys.
// It has the aggregates' arguments for the rows of the last window, and computes just those of new ones.
// It follows from the rows, so it is not saved, and is given up whenever a row is out of the ordinary.
type rolling struct {
	*Group
	columns []rollingColumn
	states  []funcs.State
	// pane is that of the row in hand, and newest the highest so far.
	pane, newest int64
	// floor is the highest so far. A lower one, as after a step of the clock, needs a new start.
	floor, count int64
	spoiled      bool
}

// rollingColumn has the arguments of one aggregate, labelled with their panes.
type rollingColumn struct {
	args queue
	// last is the size of the newest.
	last   int
	roller funcs.Roller
}

// rolls reports whether it has one group, whose aggregates follow from the rows alone.
func (g *Group) rolls() bool {
	_, plain := g.content.(*groups)
	return plain && len(g.Keys) == 0 && len(g.Aggregates) > 0 && !slices.ContainsFunc(g.Aggregates, func(a *Aggregate) bool { return !a.ByRow })
}

func newRolling(g *Group) *rolling {
	r := &rolling{Group: g, columns: make([]rollingColumn, len(g.Aggregates)), states: make([]funcs.State, g.width()), newest: dawn}
	for i, a := range g.Aggregates {
		if a.Roll != nil {
			r.columns[i].roller = a.Roll()
		}
	}
	return r
}

// roll reports whether it has sent the window.
func (r *keptRows) roll(env *expr.Env, floor int64, to Operator) bool {
	// It pays only for windows of some length, of which a small part is new.
	const fewestBytes, leastOverlap = 256, 4
	g, toGroup := to.(*Group)
	fresh := r.fresh
	if r.fresh = 0; !toGroup || floor <= r.spoiledPane || r.queue.size() < max(fewestBytes, leastOverlap*fresh) || !g.rolls() {
		r.rolling = nil
		return false
	}
	if r.rolling == nil || floor < r.rolling.floor {
		r.rolling, fresh = newRolling(g), r.queue.size()
	}
	rolling, tail := r.rolling, queue{r.queue.data, len(r.queue.data) - fresh}
	r.rolling = nil // until it is whole again, in case of a panic
	rolling.drop(floor, env.Arena)
	for pane, packed := range tail.all() {
		if rolling.pane = pane; pane >= floor && !rolling.spoiled {
			r.Carry.replay(packed, env, rolling)
		}
	}
	if rolling.spoiled {
		r.spoiledPane = rolling.newest
		return false
	}
	for pane, packed := range r.queue.all() {
		if pane >= floor {
			r.Carry.replay(packed, env, firstRow{rolling})
			break
		}
	}
	r.rolling = rolling
	return true
}

func (r *rolling) drop(floor int64, arena *value.Arena) {
	r.floor = floor
	for i := range r.columns {
		for column := &r.columns[i]; column.args.first() < floor; {
			if i == 0 {
				r.count--
			}
			if packed, _ := column.args.take(); column.roller != nil {
				mark := arena.Mark()
				if x, _ := value.Unpack(packed, arena); !x.IsNull() {
					column.roller.Drop(x, arena)
				}
				arena.Release(mark)
			}
		}
	}
}

// Push takes a new row.
func (r *rolling) Push(env *expr.Env) {
	r.spoiled, r.newest, r.count = r.pane < r.newest, max(r.newest, r.pane), r.count+1
	size := 0
	for i, a := range r.Aggregates {
		column, x := &r.columns[i], a.Arg(env)
		start := column.args.begin(r.pane)
		column.args.data = x.AppendPacked(column.args.data)
		column.last, size = column.args.end(start)-recordHeader, size+column.args.size()
		if column.roller != nil && !x.IsNull() {
			r.spoiled = r.spoiled || !column.roller.Add(column.newest(env.Arena), env.Arena)
		}
	}
	r.spoiled = r.spoiled || env.Err != nil || int64(size) > r.chain.limit/2
}

func (c *rollingColumn) newest(arena *value.Arena) value.Value {
	x, _ := value.Unpack(c.args.data[len(c.args.data)-c.last:], arena)
	return x
}

// firstRow is given the row that stands for the group, and sends that.
type firstRow struct{ *rolling }

func (r firstRow) Push(env *expr.Env) {
	for i, a := range r.Aggregates {
		column, state := &r.columns[i], &r.states[i+1]
		if column.roller != nil {
			a.setResult(column.roller.Result(column.newest(env.Arena), env.Arena))
			continue
		}
		state.Reset()
		ordinal := int64(0)
		for _, packed := range column.args.all() {
			mark := env.Arena.Mark()
			x, _ := value.Unpack(packed, env.Arena)
			ordinal++
			a.add(state, x, ordinal, env.Arena)
			env.Arena.Release(mark)
		}
		a.conclude(state, env.Arena)
	}
	first := &r.states[0]
	r.In, first.Kept = r.In+r.count, r.Carry.pack(first.Kept[:0], env)
	r.sendRow(first.Kept, env, r.Next)
}
