package operators

import (
	"sort"

	"runnel/internal/persist"
	"runnel/sql/expr"
	"runnel/sql/funcs"
	"runnel/sql/value"
)

// group holds the states of one key, as a queue of panes. A pane is the rows that leave the window together,
// and its label says when. A window that does not overlap the next has just one.
//
// The total takes three merges however many panes there are, by the method of two stacks:
//
//	| 0 ... front-1                        | front ... count-2      | count-1 |
//	| each merged with those up to front-1 | merged once, into back | newest  |
//
// When the front runs out, the middle becomes the front, at one merge for each pane.
type group struct {
	key string
	// labels and states are rings with room for a power of two of panes, from head on.
	labels             []int64
	states, back       []funcs.State
	head, count, front int
	// only is the room for labels while one will do.
	only [1]int64
	// shortKey is the room for a key that fits, which spares the collector an object and a search a miss of the cache.
	shortKey [24]byte
}

const groupSize = 112

func (g *Grouping) paneSize() int { return 8 + g.width()*funcs.StateSize }

func (p *group) place(i int) int { return (p.head + i) & (len(p.labels) - 1) }

func (p *group) pane(g *Grouping, i int) []funcs.State {
	return p.states[p.place(i)*g.width():][:g.width()]
}

func (p *group) oldest() int64 { return p.labels[p.head] }
func (p *group) newest() int64 { return p.labels[p.place(p.count-1)] }

func (p *group) add(g *Grouping, label int64, env *expr.Env) {
	switch {
	case p.count == 0:
		p.insert(g, 0, label)
	case label > p.newest():
		g.merge(p.middle(g), p.pane(g, p.count-1), env.Arena)
		p.insert(g, p.count, label)
	case label < p.newest():
		p.addLate(g, label, env)
		return
	}
	g.add(p.pane(g, p.count-1), env)
}

func (p *group) middle(g *Grouping) []funcs.State {
	if p.back == nil {
		p.back = make([]funcs.State, g.width())
	}
	return p.back
}

// addLate adds a row to an older pane, and to every merge that covers it.
func (p *group) addLate(g *Grouping, label int64, env *expr.Env) {
	i := sort.Search(p.count, func(i int) bool { return p.labels[p.place(i)] >= label })
	if p.labels[p.place(i)] != label {
		if p.insert(g, i, label); i < p.front {
			g.merge(p.pane(g, i), p.pane(g, i+1), env.Arena)
			p.front++
		}
	}
	if i >= p.front {
		g.add(p.pane(g, i), env)
		g.add(p.middle(g), env)
		return
	}
	for ; i >= 0; i-- {
		g.add(p.pane(g, i), env)
	}
}

// insert makes an empty pane the ith.
func (p *group) insert(g *Grouping, i int, label int64) {
	if p.count == len(p.labels) {
		p.resize(g, max(2*p.count, 1))
	}
	// Swapping leaves each buffer with one owner.
	for j := p.count; j > i; j-- {
		p.labels[p.place(j)] = p.labels[p.place(j-1)]
		for k, later, earlier := 0, p.pane(g, j), p.pane(g, j-1); k < len(later); k++ {
			later[k], earlier[k] = earlier[k], later[k]
		}
	}
	p.labels[p.place(i)] = label
	p.count++
	g.hold(g.paneSize())
}

func (p *group) resize(g *Grouping, room int) {
	labels, states := p.only[:], make([]funcs.State, room*g.width())
	if room != 1 {
		labels = make([]int64, room)
	}
	for i := range p.count {
		labels[i] = p.labels[p.place(i)]
		copy(states[i*g.width():], p.pane(g, i))
	}
	p.labels, p.states, p.head = labels, states, 0
}

// evict drops the panes before floor, which must not be all.
func (p *group) evict(g *Grouping, floor int64, arena *value.Arena) {
	for p.oldest() < floor {
		if p.front == 0 {
			for i := p.count - 3; i > 0; i-- {
				mark := arena.Mark()
				g.merge(p.pane(g, i), p.pane(g, i+1), arena)
				arena.Release(mark)
			}
			p.front = p.count - 1
			g.reset(p.back)
		}
		p.dropOldest(g)
		p.front--
	}
	if room := len(p.labels); room > 16 && p.count < room/4 {
		p.resize(g, room/2)
	}
}

func (p *group) dropOldest(g *Grouping) {
	g.reset(p.pane(g, 0))
	p.head, p.count = p.place(1), p.count-1
	g.hold(-g.paneSize())
}

func (p *group) clear(g *Grouping) {
	for p.count > 0 {
		p.dropOldest(g)
	}
	if g.reset(p.back); len(p.labels) > 16 {
		p.resize(g, 0)
	}
	p.front = 0
}

// parts returns the states that together cover all panes. Some may be nil.
func (p *group) parts(g *Grouping) [3][]funcs.State {
	if p.front == 0 {
		return [3][]funcs.State{nil, p.back, p.pane(g, p.count-1)}
	}
	return [3][]funcs.State{p.pane(g, 0), p.back, p.pane(g, p.count-1)}
}

func (p *group) total(g *Grouping, into []funcs.State, arena *value.Arena) {
	for _, part := range p.parts(g) {
		if part != nil {
			g.merge(into, part, arena)
		}
	}
}

func (p *group) firstOrdinal(g *Grouping) int64 {
	first := int64(never)
	for _, part := range p.parts(g) {
		if part != nil && part[0].Count > 0 {
			first = min(first, part[0].Count)
		}
	}
	return first
}

func (p *group) persist(c *persist.Codec, g *Grouping) {
	persistStates := func(states []funcs.State) {
		for i := range states {
			if states[i].Persist(c); c.Restoring() {
				g.hold(len(states[i].Kept))
			}
		}
	}
	for i := range c.Items(p.count) {
		if c.Restoring() {
			p.insert(g, i, 0)
		}
		c.Int(&p.labels[p.place(i)])
		persistStates(p.pane(g, i))
	}
	if p.front = c.Count(p.front); c.Require(p.front < p.count) && p.count > 1 {
		persistStates(p.middle(g))
	}
}
