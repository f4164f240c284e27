package planner

import (
	"slices"

	"runnel/sql"
	"runnel/sql/funcs"
)

// find returns the calls of some kind in expressions, also through their aliases. An expression may be nil.
func (b *builder) find(wanted func(*sql.Call) bool, nodes ...sql.Expr) (found []*sql.Call) {
	seen := map[*alias]bool{}
	var search func(node sql.Expr)
	search = func(node sql.Expr) {
		switch node := node.(type) {
		case *sql.Name:
			if target := b.aliases[node.Name]; target != nil && !seen[target] && (target != b.defining || node == target.field.Alias) {
				seen[target] = true
				search(target.field.Expr)
			}
		case *sql.Call:
			if wanted(node) {
				found = append(found, node)
			}
		}
		for _, child := range sql.Children(node) {
			search(child)
		}
	}
	for _, node := range nodes {
		search(node)
	}
	return found
}

func (b *builder) uses(wanted func(*sql.Call) bool, nodes ...sql.Expr) bool {
	return len(b.find(wanted, nodes...)) > 0
}

var undeclared = new(funcs.Func)

// declarationOf returns an empty declaration for an unknown function, which the compiler then refuses.
func declarationOf(call *sql.Call) *funcs.Func {
	if declared := funcs.Lookup(call.Name); declared != nil {
		return declared
	}
	return undeclared
}

func named(names ...string) func(*sql.Call) bool {
	return func(call *sql.Call) bool { return slices.Contains(names, declarationOf(call).Name) }
}

var (
	isBoundsCall = named(funcs.WindowStart, funcs.WindowEnd)
	isHitCall    = named(funcs.LastHitCount, funcs.LastHitTime)
)

func isAggregate(call *sql.Call) bool { return declarationOf(call).Aggregate != nil }

// isGroupCall reports whether a call in the select list makes one row of many.
func isGroupCall(call *sql.Call) bool {
	return isAggregate(call) || named(funcs.LastAggHitCount, funcs.LastAggHitTime)(call)
}

// needsWindow reports whether a call has a value only once its window has closed.
func needsWindow(call *sql.Call) bool {
	return isGroupCall(call) || isBoundsCall(call) || named(funcs.RowNumber)(call)
}

// goesBeyondRow holds for each call that may read more than the row. Those of the clock need no argument.
func goesBeyondRow(call *sql.Call) bool {
	return !isPlainCall(call) || declarationOf(call).CheckCount(0) == nil
}

// isPlainCall reports whether a call's result follows from its arguments.
func isPlainCall(call *sql.Call) bool {
	declared := declarationOf(call)
	return (declared.Call != nil || declared.Prepare != nil) && !declared.Volatile
}
