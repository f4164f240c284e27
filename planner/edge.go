package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"runnel/internal/codec"
	"runnel/internal/suggest"
	"runnel/operators"
	"runnel/sql"
	"runnel/sql/expr"
	"runnel/sql/value"
)

// edge is what is known of the rows at a place in a graph.
//
// A row is not built between two nodes. Its columns stay where they are, in a slot of the decoder or
// in the operator that computed them, and only those that something reads are carried any further.
type edge struct {
	rows rows
	// sides are the sources that they can be from. joined says that each row is from several.
	sides  []*side
	joined bool
	// frame is the same for rows that come in the same windows, and nil for those that come one by one.
	frame *frame
	// grouped says that each row stands for a group.
	grouped bool
	// sorter is set while they come in the order of their timestamps.
	sorter *operators.Sorter
	// lateRows is that sorter too, as far as its rows go one way, so that a window there can ask it for the late ones.
	lateRows *operators.Sorter
	// delayed says that their time is no longer that of their arrival.
	delayed bool
	// window is set between a window and its only reader, who may have it keep groups.
	window *keptWindow
	// untouched is the input whose rows these are, where nothing but filters has come between.
	untouched *Input
	// faulty says that a node before has a fault, so that nothing more need be refused for that.
	faulty bool
}

type frame struct{ _ byte }

// part is something of a row: a column, all of them if the path is empty, its metadata or its time.
type part struct {
	// side, if it is set, is the source that it is to be from.
	side       *side
	path       []string
	meta, time bool
}

func (p part) String() string {
	text := fmt.Sprintf("%t%t%q", p.meta, p.time, p.path)
	if p.side != nil {
		text += p.side.Alias
	}
	return text
}

func (p part) isColumn() bool { return !p.meta && !p.time }

func (p part) label() string {
	if !p.isColumn() {
		return ""
	}
	return cmp.Or(strings.Join(p.path, "."), "*")
}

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

// wayFrom leads the rows of a place in.
func wayFrom(from place, carry *operators.Carry) wayIn {
	return wayIn{carry: carry, names: from.rows.names, read: func(wanted part) expr.Eval { return from.read(wanted).Eval }}
}

// read returns the zero Binding if the rows cannot have a part.
func (p place) read(wanted part) expr.Binding {
	from := wanted.side
	if from != nil && !slices.Contains(p.sides, from) {
		return expr.Binding{}
	} else if !p.joined {
		wanted.side = nil
	}
	it := p.rows.find(wanted)
	if it == nil {
		return expr.Binding{}
	}
	binding := p.reach(it)
	if from == nil || p.joined || len(p.sides) == 1 {
		return binding
	}
	return expr.Binding{Eval: func(env *expr.Env) value.Value {
		if env.Side != from.index {
			return null
		}
		return binding.Eval(env)
	}}
}

// edgePart gives null for a part that the rows cannot have.
func (b *builder) edgePart(wanted part) expr.Binding {
	if binding := b.at.read(wanted); binding.Eval != nil {
		return binding
	}
	return expr.Binding{Eval: expr.Constant(null)}
}

func (b *builder) edgeColumn(qualifier *side, path []*sql.Name) expr.Binding {
	binding := b.at.read(part{side: qualifier, path: namesOf(path)})
	if binding.Eval == nil {
		b.Refuse(path[0], "%v", b.noColumn(path[0].Name))
		binding.Eval = expr.Constant(null)
	}
	return binding
}

func (b *builder) noColumn(name string) error {
	return fmt.Errorf("the rows here have no column %q%s", name, suggest.Hint(name, b.at.rows.names()))
}

// partition returns the key that all state has beside its own.
func (b *builder) partition() []expr.Eval {
	if b.setting.Partition == "" {
		return nil
	}
	return []expr.Eval{b.edgePart(part{meta: true, path: []string{"topic"}}).Eval}
}
