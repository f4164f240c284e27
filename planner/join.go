package planner

import (
	"fmt"
	"slices"
	"strings"

	"runnel/operators"
	"runnel/sql"
)

func (b *builder) planJoins() {
	if len(b.statement.Joins) == 0 {
		return
	}
	join := &operators.Join{Step: b.chain.Step("join"), Carry: b.newStage(nil)}
	var described []string
	for i, clause := range b.statement.Joins {
		joint := &operators.Joint{KeepsLeft: clause.Kind == "LEFT" || clause.Kind == "FULL", KeepsRight: clause.Kind == "RIGHT" || clause.Kind == "FULL"}
		switch {
		case clause.Kind == "CROSS" && clause.On != nil:
			b.Refuse(clause.On, "CROSS JOIN takes no ON")
		case clause.Kind != "CROSS" && clause.On == nil:
			b.Refuse(clause.Stream, "this JOIN needs ON; to pair all rows write CROSS JOIN")
		case clause.On != nil:
			b.onSingleRows("in ON", func() {
				joint.On = b.Test(clause.On)
				b.findEqualParts(joint, clause.On, i+1)
			})
		}
		method := "nested loops"
		if len(joint.Left) > 0 {
			method = "hash"
		}
		join.Joints, described = append(join.Joints, joint), append(described, fmt.Sprintf("%s JOIN %s (%s)", clause.Kind, clause.Alias, method))
	}
	b.add(join, &join.Step, "JoinPlan", "Joins:[ "+strings.Join(described, ", ")+" ]")
}

// findEqualParts looks in a condition for equalities between a side and those before it.
func (b *builder) findEqualParts(joint *operators.Joint, condition sql.Expr, side int) {
	switch binary, _ := condition.(*sql.Binary); {
	case binary == nil:
	case binary.Op == "AND":
		b.findEqualParts(joint, binary.Left, side)
		b.findEqualParts(joint, binary.Right, side)
	case binary.Op == "=":
		for _, pair := range [][2]sql.Expr{{binary.Left, binary.Right}, {binary.Right, binary.Left}} {
			if b.readsOnly(pair[0], b.sides[:side]) && b.readsOnly(pair[1], b.sides[side:side+1]) {
				joint.Left, joint.Right = append(joint.Left, b.Value(pair[0])), append(joint.Right, b.Value(pair[1]))
				return
			}
		}
	}
}

// otherSides returns a bit for each side that an analytic call reads nothing of, if it names any side at all.
func (b *builder) otherSides(call *sql.Call) (bits uint64) {
	read, seen := map[*side]bool{}, map[*alias]bool{}
	var search func(node sql.Expr)
	search = func(node sql.Expr) {
		path, qualifier := b.path(node)
		star, _ := node.(*sql.Star)
		var sides []*side
		switch {
		case star != nil && star.Stream != nil:
			sides = []*side{b.sideNamed(star.Stream.Name)}
		case star != nil:
			sides = b.sides
		case path == nil:
			for _, child := range sql.Children(node) {
				search(child)
			}
		case b.aliasOf(path[0], qualifier) == nil:
			sides = slices.DeleteFunc(slices.Clone(b.sides), func(s *side) bool { return qualifier != nil && s != qualifier })
		case !seen[b.aliases[path[0].Name]]:
			seen[b.aliases[path[0].Name]] = true
			search(b.aliases[path[0].Name].field.Expr)
		}
		for _, s := range sides {
			read[s] = true
		}
	}
	search(call)
	for i, s := range b.sides {
		if len(read) > 0 && !read[s] {
			bits |= 1 << i
		}
	}
	return bits
}

// readsOnly reports whether an expression's value depends on no other sides than these.
func (b *builder) readsOnly(node sql.Expr, sides []*side) bool {
	if path, qualifier := b.path(node); path != nil {
		return b.aliasOf(path[0], qualifier) == nil &&
			!slices.ContainsFunc(b.sidesWith(path[0], qualifier), func(s *side) bool { return !slices.Contains(sides, s) })
	}
	if _, isStar := node.(*sql.Star); isStar {
		return false
	}
	if call, ok := node.(*sql.Call); ok && !isPlainCall(call) {
		return false
	}
	return !slices.ContainsFunc(sql.Children(node), func(child sql.Expr) bool { return !b.readsOnly(child, sides) })
}
