package operators

import (
	"runnel/internal/persist"
	"runnel/sql/expr"
)

// WholeGroup groups all of a finite input. Once its groups fill their share of memory, the rows
// of any further ones are sorted by their keys, and those are grouped one after the other at the end.
type WholeGroup struct {
	*Grouping
	// Overflow's Carry makes the rows that the Grouping reads.
	Overflow *WholeSort
	// EvenEmpty makes a group of no rows, so that count(*) is 0.
	EvenEmpty bool

	groups *groups
	// overflowing says that it takes no new group, and ended that it has sent those that it took.
	overflowing, ended bool
}

// NewWholeGroup returns the operator, for a Grouping that has its keys.
func NewWholeGroup(grouping *Grouping, rows *Carry) *WholeGroup {
	g := &WholeGroup{Grouping: grouping, groups: &groups{by: grouping}, Overflow: &WholeSort{Sort: Sort{Step: grouping.Step, Carry: rows}}}
	for _, key := range grouping.Keys {
		g.Overflow.Keys = append(g.Overflow.Keys, SortKey{Eval: key})
	}
	g.Overflow.Next = sortedGroups{g}
	return g
}

func (g *WholeGroup) isLarge() bool { return g.Held >= min(g.chain.limit/4, 8*largestRun) }

// Push implements Operator.
func (g *WholeGroup) Push(env *expr.Env) {
	row := env.Row
	env.Start(g.Overflow.Carry.evaluate(env))
	g.Waiting++
	if g.overflowing = g.overflowing || g.Overflow.Spill != nil && g.isLarge(); g.overflowing {
		if g.key = appendKeys(g.key[:0], g.Keys, env); env.Err == nil && g.groups.find(g.key) == nil {
			g.In++
			g.Overflow.evaluate(env)
			env.Row = row
			g.Overflow.keep(env)
			return
		}
	}
	g.groups.add(env, 0)
	env.Row = row
}

// End implements Operator.
func (*WholeGroup) End(*expr.Env) {}

// Drain implements Drainer.
func (g *WholeGroup) Drain(env *expr.Env) bool {
	if !g.ended && g.EvenEmpty && len(g.groups.list) == 0 {
		g.sendEmpty(env)
	}
	if g.ended && g.Overflow.Drain(env) {
		return true
	}
	sent := !g.ended || len(g.groups.list) > 0
	g.flush(env)
	g.ended, g.Waiting = true, 0
	return sent
}

func (g *WholeGroup) flush(env *expr.Env) {
	g.groups.send(env, 0, g.Next)
	g.groups.clear()
}

// sortedGroups takes the overflow, in which a new key means that those before it are complete.
type sortedGroups struct{ *WholeGroup }

func (g sortedGroups) Push(env *expr.Env) {
	const mostAtOnce = 256
	if len(g.groups.list) >= mostAtOnce || g.isLarge() {
		if g.key = appendKeys(g.key[:0], g.Keys, env); g.groups.find(g.key) == nil {
			g.flush(env)
		}
	}
	g.In--
	g.groups.add(env, 0)
}

// Persist saves or restores its state.
func (g *WholeGroup) Persist(c *persist.Codec) {
	g.Grouping.Persist(c)
	g.groups.persist(c)
	g.Overflow.Persist(c)
	c.Int(&g.Waiting)
	c.Bool(&g.overflowing)
	c.Bool(&g.ended)
}
