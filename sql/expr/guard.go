package expr

import (
	"math"
	"slices"

	"runnel/sql"
	"runnel/sql/funcs"
	"runnel/sql/value"
)

// Guard is a part of a condition that can be looked up. For a row that meets
// the Demands and misses the guard, the whole condition is false, and does not fail.
type Guard struct {
	// Demand names the column, and Demands has it along with those that are compared before it.
	Demand
	Demands []Demand
	// A row misses it unless the column equals one of Keys or, if there are none, lies from Least to Most.
	Keys        []value.Value
	Least, Most float64
}

// Demand is met by a column that is null or of a Kind, so that no comparison with a constant of that kind fails.
type Demand struct {
	Column *value.Column
	// Kind is Float for any number.
	Kind value.Kind
}

// ComparedKind returns the Kind of the Demand that a value meets.
func ComparedKind(v value.Value) value.Kind {
	if v.IsNumber() {
		return value.Float
	}
	return v.Kind()
}

// Guards returns those of a condition that has just been compiled.
func (c *Compiler) Guards(condition sql.Expr) []Guard {
	g := guarding{Compiler: c}
	if c.Err == nil {
		g.conjunct(condition)
	}
	// A key is a better guard than any bound.
	if slices.ContainsFunc(g.guards, func(guard Guard) bool { return guard.Keys != nil }) {
		return slices.Clone(slices.DeleteFunc(g.guards, func(guard Guard) bool { return guard.Keys == nil }))
	}
	return g.guards
}

type guarding struct {
	*Compiler
	guards  []Guard
	demands []Demand
}

// conjunct reports whether those after it can still be guards: it is known when it fails, and it has no other effect.
func (g *guarding) conjunct(node sql.Expr) bool {
	if and, ok := node.(*sql.Binary); ok && and.Op == "AND" {
		return g.conjunct(and.Left) && g.conjunct(and.Right)
	}
	guard, plain := g.plain(node)
	if !plain || guard.Column == nil {
		return plain
	}
	guard.Demands = g.demands
	if i := slices.IndexFunc(g.guards, func(other Guard) bool { return other.Keys == nil && other.Column == guard.Column }); i >= 0 && guard.Keys == nil {
		guard.Least, guard.Most = max(guard.Least, g.guards[i].Least), min(guard.Most, g.guards[i].Most)
		g.guards[i] = guard
	} else {
		g.guards = append(g.guards, guard)
	}
	return true
}

// plain reports whether a condition only compares columns with constants, and notes what it demands.
// The guard has no Column if it is none.
func (g *guarding) plain(node sql.Expr) (_ Guard, plain bool) {
	switch node := node.(type) {
	case *sql.In:
		guard, plain := g.against(node.Operand, node.List...)
		return guard.onlyIf(!node.Not), plain
	case *sql.Between:
		guard, plain := g.against(node.Operand, node.Low, node.High)
		return guard.bounded(true, true).onlyIf(!node.Not), plain && guard.Kind != value.Bool
	case *sql.Unary:
		if node.Op == "NOT" {
			_, plain = g.plain(node.Operand)
			return Guard{}, plain
		}
		return Guard{}, node.Op != "-" && g.column(node.Operand) != nil
	case *sql.Binary:
		return g.binary(node)
	}
	return g.against(node, &sql.Literal{Value: value.NewBool(true)})
}

func (g *guarding) binary(node *sql.Binary) (_ Guard, plain bool) {
	switch node.Op {
	case "AND", "OR":
		left, leftPlain := g.plain(node.Left)
		right, rightPlain := g.plain(node.Right)
		either := node.Op == "OR" && left.Demand == right.Demand && left.Keys != nil && right.Keys != nil
		left.Keys = append(left.Keys, right.Keys...)
		return left.onlyIf(either), leftPlain && rightPlain
	case "LIKE", "NOT LIKE":
		_, plain = g.against(node.Left, node.Right)
		return Guard{}, plain
	}
	holds, compares := outcomes[node.Op]
	operand, constant, below := node.Left, node.Right, holds[0]
	if _, swapped := operand.(*sql.Literal); swapped {
		operand, constant, below = constant, operand, !below
	}
	guard, plain := g.against(operand, constant)
	if holds[0] == holds[2] {
		return guard.onlyIf(holds[1]), plain && compares
	}
	return guard.bounded(!below, below), plain && guard.Kind != value.Bool
}

// against returns the guard that a column is one of some constants of one kind.
func (g *guarding) against(operand sql.Expr, constants ...sql.Expr) (guard Guard, plain bool) {
	for _, constant := range constants {
		literal, ok := constant.(*sql.Literal)
		if !ok || guard.Keys != nil && ComparedKind(literal.Value) != guard.Kind {
			return Guard{}, false
		}
		guard.Kind, guard.Keys = ComparedKind(literal.Value), append(guard.Keys, literal.Value)
	}
	if guard.Column = g.column(operand); guard.Column == nil || guard.Keys == nil {
		return Guard{}, false
	}
	if !slices.Contains(g.demands, guard.Demand) {
		g.demands = append(g.demands, guard.Demand)
	}
	return guard, true
}

// column asks only about names, since other nodes would be compiled again.
func (g *guarding) column(node sql.Expr) *value.Column {
	switch node := node.(type) {
	case *sql.Name, *sql.Member:
	case *sql.Call:
		if node.Name != funcs.Meta {
			return nil
		}
	default:
		return nil
	}
	return g.Scope.Resolve(node).Column
}

func (g Guard) onlyIf(guards bool) Guard {
	if !guards {
		return Guard{}
	}
	return g
}

// bounded makes a lower bound of the first key, an upper one of the last, or both.
func (g Guard) bounded(lower, upper bool) Guard {
	if g.Kind != value.Float {
		return Guard{}
	}
	bounded := Guard{Demand: g.Demand, Least: math.Inf(-1), Most: math.Inf(1)}
	if lower {
		bounded.Least = g.Keys[0].Float()
	}
	if upper {
		bounded.Most = g.Keys[len(g.Keys)-1].Float()
	}
	return bounded
}

// OpenEnds returns a number that is 0 for keys or two bounds, and otherwise tells which bound is lacking.
func (g *Guard) OpenEnds() byte {
	switch {
	case math.IsInf(g.Least, 0):
		return 1
	case math.IsInf(g.Most, 0):
		return 2
	}
	return 0
}
