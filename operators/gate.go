package operators

import "runnel/sql/expr"

// gate is the start of a chain, where the rows that miss a guard of its filter are only counted.
type gate struct {
	// first is the filter itself, an Origin that leads to it, or a Window that runs it.
	first  Operator
	filter *Filter
}

// gateOf returns the zero gate for an input whose every row matters.
func gateOf(in *Input) gate {
	var filter *Filter
	switch first := in.Next.(type) {
	case *Filter:
		filter = first
	case *Origin:
		filter, _ = first.Next.(*Filter)
	case *Window:
		if hopping, ok := first.Shape.(*Hopping); ok && hopping.size == hopping.ends.step && len(first.Keys) == 0 && first.TimeOf == nil {
			filter = first.Where
		}
	}
	if filter == nil || filter.Guards == nil || in.Ungated {
		return gate{}
	}
	return gate{in.Next, filter}
}

func (g gate) guards() []expr.Guard {
	if g.filter == nil {
		return nil
	}
	return g.filter.Guards
}

// shut reports whether rows can be skipped for now. They cannot while a tap watches them, or the next would open a window.
func (g gate) shut(in *Input) bool {
	if g.filter == nil || gateOf(in) != g {
		return false
	}
	window, windowed := g.first.(*Window)
	return !windowed || window.recent != nil && window.recent.born != 0
}

// skip counts rows as if the filter had dropped them.
func (g gate) skip(in *Input, rows int64) {
	in.In, in.Out, g.filter.In = in.In+rows, in.Out+rows, g.filter.In+rows
	switch first := g.first.(type) {
	case *Origin:
		first.In, first.Out = first.In+rows, first.Out+rows
	case *Window:
		first.In += rows
	}
}
