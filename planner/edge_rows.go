package planner

import (
	"slices"

	"runnel/internal/codec"
	"runnel/operators"
	"runnel/sql/expr"
	"runnel/sql/value"
)

// rows finds the parts of the rows on an edge.
type rows interface {
	// find returns nil if they cannot have it. A time is Unix milliseconds, or else the text of what is wrong.
	find(part) *item
	// names returns the columns that are known.
	names() []string
	// show returns what there is to see of them in a stage, without carrying more.
	show(*stage) []expr.Part
}

// found remembers the items of some rows, so that each is carried once.
type found map[string]*item

func (f found) once(wanted part, home *stage, read func() expr.Binding) *item {
	name := wanted.String()
	if _, known := f[name]; !known {
		if binding := read(); binding.Eval == nil {
			f[name] = nil
		} else {
			f[name] = &item{name: name, label: wanted.label(), home: place{stage: home}, Binding: binding}
		}
	}
	return f[name]
}

func readColumn(column *value.Column) expr.Binding {
	return expr.Binding{Column: column, Eval: expr.Read(column)}
}

func memberAt(object expr.Eval, path []string) expr.Eval {
	if len(path) == 0 {
		return object
	}
	return func(env *expr.Env) value.Value { return object(env).At(path, env.Arena) }
}

// sourceRows are those that a decoder gives.
type sourceRows struct {
	input *Input
	home  *stage
	found found
}

func (r *sourceRows) find(wanted part) *item {
	wanted.side = nil
	return r.found.once(wanted, r.home, func() expr.Binding {
		switch {
		case wanted.time:
			return expr.Binding{Eval: r.time()}
		case wanted.meta || len(wanted.path) == 0 || r.input.declares(wanted.path[0]):
			return readColumn(r.input.column(wanted.path, wanted.meta))
		}
		return expr.Binding{}
	})
}

func (r *sourceRows) time() expr.Eval {
	timestamp, read := r.input.timestamp(), codec.TimeReader(r.input.Stream)
	return func(env *expr.Env) value.Value {
		at, err := read(timestamp(env))
		if err != nil {
			return value.NewText(err.Error())
		}
		return value.NewInt(at.UnixMilli())
	}
}

func (r *sourceRows) names() []string { return codec.ColumnNames(r.input.Stream) }

func (r *sourceRows) show(s *stage) []expr.Part {
	if s != r.home {
		return s.shown
	}
	return []expr.Part{{Spread: true, Eval: expr.Read(new(value.Column))}}
}

// amendedRows are some others with columns added, replaced or taken away.
type amendedRows struct {
	// under may be nil. With closed, only its metadata and time are left.
	under  rows
	closed bool
	home   *stage
	node   string
	// object, if it is set, has the columns in place of under.
	object  expr.Eval
	dropped []string
	columns []expr.Part
	found   found
}

func (r *amendedRows) find(wanted part) *item {
	own := -1
	if len(wanted.path) > 0 {
		own = slices.IndexFunc(r.columns, func(column expr.Part) bool { return column.Name == wanted.path[0] })
	}
	var eval expr.Eval
	switch inherits := !r.closed && r.object == nil; {
	case !wanted.isColumn() && r.under == nil:
		return nil
	case !wanted.isColumn() || inherits && wanted.side != nil:
		return r.under.find(wanted)
	case own >= 0:
		eval = memberAt(r.columns[own].AsKept(), wanted.path[1:])
	case len(wanted.path) == 0:
		eval = r.whole(r.base())
	case r.object != nil:
		eval = memberAt(r.object, wanted.path)
	case inherits && !slices.Contains(r.dropped, wanted.path[0]):
		return r.under.find(wanted)
	default:
		return nil
	}
	it := r.found.once(wanted, r.home, func() expr.Binding { return expr.Binding{Eval: eval} })
	it.name = r.node + wanted.String()
	return it
}

// base returns nil if there are only its own columns.
func (r *amendedRows) base() expr.Eval {
	if r.closed || r.object != nil {
		return r.object
	}
	return r.home.reach(r.under.find(part{})).Eval
}

func (r *amendedRows) whole(base expr.Eval) expr.Eval {
	switch {
	case base == nil:
		return expr.Object(r.columns)
	case len(r.columns) == 0 && len(r.dropped) == 0:
		return base
	}
	return expr.Amend(base, r.dropped, r.columns)
}

func (r *amendedRows) names() (names []string) {
	if !r.closed && r.object == nil {
		names = slices.DeleteFunc(slices.Clone(r.under.names()), func(name string) bool { return slices.Contains(r.dropped, name) })
	}
	for _, column := range r.columns {
		if !slices.Contains(names, column.Name) {
			names = append(names, column.Name)
		}
	}
	return names
}

func (r *amendedRows) show(s *stage) []expr.Part {
	if s != r.home {
		return s.shown
	}
	base := r.object
	if !r.closed && base == nil {
		base = shownRow(r.under, s)
	}
	return []expr.Part{{Spread: true, Eval: r.whole(base)}}
}

func shownRow(r rows, s *stage) expr.Eval {
	return expr.Object(append([]expr.Part{{Spread: true, Eval: expr.Constant(null)}}, r.show(s)...))
}

// sharedRows have their parts in slots, which each of several ways in fills by a Carry of its own.
type sharedRows struct {
	home  *stage
	ways  []wayIn
	found found
	known []string
	// sides is set for those of a join.
	sides []*side
}

type wayIn struct {
	carry *operators.Carry
	// read returns nil if its rows cannot have a part.
	read  func(part) expr.Eval
	names func() []string
}

func (r *sharedRows) find(wanted part) *item {
	if r.sides == nil {
		wanted.side = nil
	}
	return r.found.once(wanted, r.home, func() expr.Binding {
		if r.sides != nil && wanted.side == nil && wanted.isColumn() && len(wanted.path) == 0 {
			return expr.Binding{Eval: r.allSides()}
		}
		var evals []expr.Eval
		for _, way := range r.ways {
			evals = append(evals, way.read(wanted))
		}
		if !slices.ContainsFunc(evals, func(eval expr.Eval) bool { return eval != nil }) {
			return expr.Binding{}
		}
		var column *value.Column
		for i, way := range r.ways {
			if evals[i] == nil {
				evals[i] = expr.Constant(null)
			}
			column = way.carry.Add(evals[i])
		}
		r.home.show(wanted.label(), expr.Read(column))
		return readColumn(column)
	})
}

// allSides is * in a join, where the later source's column wins.
func (r *sharedRows) allSides() expr.Eval {
	var parts []expr.Part
	for _, s := range r.sides {
		parts = append(parts, expr.Part{Spread: true, Eval: r.find(part{side: s}).Eval})
	}
	return expr.Object(parts)
}

func (r *sharedRows) names() []string {
	if r.known == nil {
		r.known = []string{}
		for _, way := range r.ways {
			r.known = append(r.known, slices.DeleteFunc(slices.Clone(way.names()), func(name string) bool { return slices.Contains(r.known, name) })...)
		}
	}
	return r.known
}

func (r *sharedRows) show(s *stage) []expr.Part { return s.shown }
