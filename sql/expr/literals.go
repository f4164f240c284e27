package expr

import (
	"math"

	"runnel/sql"
	"runnel/sql/value"
)

// literalIndex finds a value among many literals that are all text or all numbers, as after IN or WHEN.
type literalIndex struct {
	texts   map[string]int
	numbers map[float64]int
}

// isExact reports whether v is a number that its float tells from all others.
func isExact(v value.Value) bool { return v.IsNumber() && math.Abs(v.Float()) < 1<<53 }

// indexLiterals returns an index that is never sure, unless there are enough literals of one sort to pay for it.
func indexLiterals(nodes []sql.Expr) literalIndex {
	const fewest = 4
	texts, numbers := map[string]int{}, map[float64]int{}
	for i := len(nodes) - 1; i >= 0; i-- {
		switch literal, ok := nodes[i].(*sql.Literal); {
		case ok && literal.Value.Kind() == value.Text:
			texts[literal.Value.Text()] = i + 1
		case ok && isExact(literal.Value):
			numbers[literal.Value.Float()] = i + 1
		default:
			return literalIndex{}
		}
	}
	switch {
	case len(texts) >= fewest && len(numbers) == 0:
		return literalIndex{texts: texts}
	case len(numbers) >= fewest && len(texts) == 0:
		return literalIndex{numbers: numbers}
	}
	return literalIndex{}
}

func (x literalIndex) exists() bool { return x.texts != nil || x.numbers != nil }

// find returns the place of the first literal that equals v, or -1. It is not sure for a value of another sort.
func (x literalIndex) find(v value.Value) (i int, sure bool) {
	switch {
	case x.texts != nil && v.Kind() == value.Text:
		return x.texts[v.Text()] - 1, true
	case x.numbers != nil && isExact(v):
		return x.numbers[v.Float()] - 1, true
	}
	return 0, false
}
