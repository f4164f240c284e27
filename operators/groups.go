package operators

import (
	"cmp"
	"slices"

	"runnel/internal/persist"
	"runnel/sql/expr"
	"runnel/sql/funcs"
	"runnel/sql/value"
)

// fewGroups are searched without a map.
const fewGroups = 4

// groups is the content of a window that keeps aggregates.
type groups struct {
	by *Grouping
	// list is in the order of first appearance, unless shuffled.
	list     []*group
	shuffled bool
	index    map[string]*group
	// unswept counts the rows since old panes were last looked for.
	unswept int64
}

func (g *Grouping) newContent() content { return &groups{by: g} }

func (gs *groups) find(key []byte) *group {
	if len(gs.list) > fewGroups {
		return gs.index[string(key)]
	}
	for _, found := range gs.list {
		if found.key == string(key) {
			return found
		}
	}
	return nil
}

func (gs *groups) insert(key []byte) *group {
	g := gs.by
	added := g.spare.take()
	if len(key) <= len(added.shortKey) {
		added.key = value.BorrowText(append(added.shortKey[:0], key...)).Text()
	} else if added.key != string(key) {
		added.key = string(key)
	}
	g.hold(entrySize + groupSize + len(key))
	if gs.list = append(gs.list, added); len(gs.list) > fewGroups {
		if gs.index == nil {
			gs.index = map[string]*group{}
		}
		for _, unindexed := range gs.list[len(gs.list)-max(len(gs.list)-len(gs.index), 1):] {
			gs.index[unindexed.key] = unindexed
		}
	}
	return added
}

func (gs *groups) add(env *expr.Env, pane int64) {
	g := gs.by
	g.In, gs.unswept = g.In+1, gs.unswept+1
	if g.key = appendKeys(g.key[:0], g.Keys, env); g.failed(env) {
		return
	}
	found := gs.find(g.key)
	if (g.passing || g.atLimit()) && (found == nil || found.newest() != pane || !g.Mergeable()) && !g.mayGrow() {
		return
	}
	if found == nil {
		found = gs.insert(g.key)
	}
	g.evaluate(env)
	found.add(g, pane, env)
}

// evict waits until the rows since the last time have paid for a look at every group.
func (gs *groups) evict(floor int64, arena *value.Arena) {
	if gs.unswept >= int64(len(gs.list)) {
		gs.sweep(floor, arena)
	}
}

func (gs *groups) sweep(floor int64, arena *value.Arena) {
	gs.unswept = 0
	gs.list = slices.DeleteFunc(gs.list, func(each *group) bool {
		if each.oldest() >= floor {
			return false
		}
		if gs.shuffled = true; each.newest() >= floor {
			each.evict(gs.by, floor, arena)
			return false
		}
		delete(gs.index, each.key)
		gs.by.retire(each)
		return true
	})
	if len(gs.list) <= fewGroups {
		clear(gs.index)
	}
}

func (g *Grouping) retire(old *group) {
	old.clear(g)
	g.hold(-entrySize - groupSize - len(old.key))
	g.spare.put(old)
}

func (gs *groups) send(env *expr.Env, floor int64, to Operator) {
	g, row := gs.by, env.Row
	if gs.sweep(floor, env.Arena); gs.shuffled {
		slices.SortFunc(gs.list, func(a, b *group) int { return cmp.Compare(a.firstOrdinal(g), b.firstOrdinal(g)) })
		gs.shuffled = false
	}
	for _, each := range gs.list {
		mark := env.Arena.Mark()
		if each.count == 1 {
			g.send(each.pane(g, 0), env, to)
		} else {
			if g.total == nil {
				g.total = make([]funcs.State, g.width())
			}
			g.reset(g.total)
			each.total(g, g.total, env.Arena)
			g.send(g.total, env, to)
			g.reset(g.total)
		}
		env.Arena.Release(mark)
	}
	env.Row = row
}

func (gs *groups) clear() {
	// Backwards, so that keys that come in the same order again find their own text.
	for _, each := range slices.Backward(gs.list) {
		gs.by.retire(each)
	}
	if len(gs.list) > mostSpare {
		gs.list, gs.index = nil, nil
	}
	clear(gs.list)
	clear(gs.index)
	gs.list, gs.unswept, gs.shuffled = gs.list[:0], 0, false
}

func (gs *groups) persist(c *persist.Codec) {
	c.Int(&gs.unswept)
	for i := range c.Items(len(gs.list)) {
		var key []byte
		if !c.Restoring() {
			key = []byte(gs.list[i].key)
		}
		if c.Bytes(&key); c.Restoring() {
			if !c.Require(gs.find(key) == nil) {
				return
			}
			gs.insert(key)
			gs.shuffled = true
		}
		gs.list[i].persist(c, gs.by)
	}
}

// Persist saves or restores what a window that uses the Grouping does not hold itself.
func (g *Grouping) Persist(c *persist.Codec) { c.Int(&g.ordinal) }
