package planner

import (
	"fmt"
	"slices"
	"strings"

	"runnel/operators"
	"runnel/sql"
	"runnel/sql/value"
)

func (b *builder) planJoins() {
	if len(b.streams) == 1 {
		return
	}
	join := &operators.Join{Step: b.chain.Step("join"), Carry: b.newStage(nil)}
	var described []string
	for i, s := range b.streams[1:] {
		joint := new(operators.Joint)
		join.Joints, described = append(join.Joints, joint), append(described, b.planPairing(&joint.Pairing, s, slices.Concat(b.streams[:i+1], b.tables)))
	}
	b.add(join, &join.Step, "JoinPlan", "Joins:[ "+strings.Join(described, ", ")+" ]")
}

// planPairing compiles how a side joins those before it, and returns that in words.
func (b *builder) planPairing(pairing *operators.Pairing, s *side, before []*side) string {
	clause := s.joined
	pairing.KeepsLeft, pairing.KeepsRight = clause.Kind == "LEFT" || clause.Kind == "FULL", clause.Kind == "RIGHT" || clause.Kind == "FULL"
	switch {
	case clause.Kind == "CROSS" && clause.On != nil:
		b.Refuse(clause.On, "CROSS JOIN takes no ON")
	case clause.Kind != "CROSS" && clause.On == nil:
		b.Refuse(clause.Stream, "this JOIN needs ON; to pair all rows write CROSS JOIN")
	case clause.On != nil:
		b.onSingleRows("in ON", func() {
			pairing.On = b.Test(clause.On)
			b.findEqualParts(pairing, clause.On, s, before)
		})
	}
	method := "nested loops"
	if len(pairing.Left) > 0 {
		method = "hash"
	}
	return fmt.Sprintf("%s JOIN %s (%s)", clause.Kind, s.Alias, method)
}

// findEqualParts looks in a condition for equalities between a side and those before it.
func (b *builder) findEqualParts(pairing *operators.Pairing, condition sql.Expr, s *side, before []*side) {
	switch binary, _ := condition.(*sql.Binary); {
	case binary == nil:
	case binary.Op == "AND":
		b.findEqualParts(pairing, binary.Left, s, before)
		b.findEqualParts(pairing, binary.Right, s, before)
	case binary.Op == "=":
		for _, pair := range [][2]sql.Expr{{binary.Left, binary.Right}, {binary.Right, binary.Left}} {
			if !b.readsOnly(pair[0], before) || !b.readsOnly(pair[1], []*side{s}) {
				continue
			}
			if s.isLookup() {
				column, _ := b.path(pair[1])
				if len(column) != 1 {
					continue
				}
				s.table.Columns = append(s.table.Columns, column[0].Name)
			}
			pairing.Left, pairing.Right = append(pairing.Left, b.Value(pair[0])), append(pairing.Right, b.Value(pair[1]))
			pairing.Timed = append(pairing.Timed, b.mentionsDatetime(binary))
			return
		}
	}
}

// mentionsDatetime reports whether an expression makes a datetime, or reads a column that is declared as one.
func (b *builder) mentionsDatetime(node sql.Expr) bool {
	if path, qualifier := b.path(node); path != nil {
		return slices.ContainsFunc(b.sidesWith(path[0], qualifier), func(s *side) bool {
			return s.input.Stream.Options.StrictValidation && declaredKind(s.input.Stream.Columns, path) == value.Time
		})
	}
	if call, ok := node.(*sql.Call); ok && len(call.Args) == 2 {
		literal, _ := call.Args[1].(*sql.Literal)
		if call.Name == "convert_tz" || call.Name == "cast" && literal != nil && strings.EqualFold(string(literal.Value.AppendText(nil)), "datetime") {
			return true
		}
	}
	return slices.ContainsFunc(sql.Children(node), b.mentionsDatetime)
}

func declaredKind(columns []sql.ColumnDef, path []*sql.Name) value.Kind {
	i := slices.IndexFunc(columns, func(column sql.ColumnDef) bool { return column.Name == path[0].Name })
	if i < 0 {
		return value.Missing
	} else if len(path) > 1 {
		return declaredKind(columns[i].Type.Members, path[1:])
	}
	return columns[i].Type.Kind
}

// otherSides returns a bit for each side that an analytic call reads nothing of, if it names any side at all.
func (b *builder) otherSides(call *sql.Call) (bits uint64) {
	read, seen := map[int]bool{}, map[*alias]bool{}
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
			if s != nil {
				read[s.index] = true
			}
		}
	}
	search(call)
	for i := range b.streams {
		if len(read) > 0 && !read[i] {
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
