package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"runnel/internal/codec"
	"runnel/internal/persist"
	"runnel/internal/suggest"
	"runnel/operators"
	"runnel/sql"
	"runnel/sql/expr"
	"runnel/sql/value"
)

// mostSides keeps the slots of a join's rows few.
const mostSides = 16

// side is a stream as FROM or JOIN names it. Two sides can share an input.
type side struct {
	sql.Source
	input *Input
	// carry brings its columns into the slots that the sides of a join share.
	carry operators.Carry
	// joined is the clause that says how it joins, which the first stream has not.
	joined *sql.Join
	// table is nil for a stream. index is a stream's place among the streams, and 0 for a table, whose rows join the first one's.
	table *operators.Table
	index int
}

func (b *builder) findSources() {
	sources := []sql.Source{b.statement.From}
	for _, join := range b.statement.Joins {
		sources = append(sources, join.Source)
	}
	for _, source := range sources {
		name := source.Stream
		switch stream := b.setting.Stream(name.Name); {
		case stream == nil:
			b.Refuse(name, "unknown stream %q%s", name.Name, suggest.Hint(name.Name, b.setting.StreamNames()))
		case len(b.sides) == mostSides:
			b.Refuse(name, "a rule can join at most %d streams", mostSides)
		case slices.ContainsFunc(b.sides, func(s *side) bool { return s.Alias == source.Alias }):
			b.Refuse(name, "%s is named twice; give one an alias with AS", source.Alias)
		default:
			b.sides = append(b.sides, &side{Source: source, input: b.inputOf(stream)})
		}
	}
	if b.Err == nil {
		b.sortSides()
	}
}

func (b *builder) inputOf(stream *sql.Stream) *Input {
	i := slices.IndexFunc(b.inputs, func(in *Input) bool { return in.Stream == stream })
	if i < 0 {
		i, b.inputs = len(b.inputs), append(b.inputs, &Input{Stream: stream, Input: operators.Input{Step: b.chain.Step("decoder")}})
	}
	return b.inputs[i]
}

// sideNamed returns the side with an alias or else a stream of that name, or nil.
func (b *builder) sideNamed(name string) *side {
	for _, matches := range []func(*side) bool{func(s *side) bool { return s.Alias == name }, func(s *side) bool { return s.Stream.Name == name }} {
		if i := slices.IndexFunc(b.sides, matches); i >= 0 {
			return b.sides[i]
		}
	}
	return nil
}

func (in *Input) column(path []string, meta bool) *value.Column {
	column := &value.Column{Path: path, Meta: meta}
	in.Columns = append(in.Columns, column)
	return column
}

// declares reports whether the stream's rows can have a column.
func (in *Input) declares(name string) bool {
	declared := codec.ColumnNames(in.Stream)
	return declared == nil || slices.Contains(declared, name)
}

// column returns a part of the rows of some sides. In a join it is the first that is not null.
func (b *builder) column(sides []*side, path []string, meta bool) expr.Binding {
	if b.at.rows != nil {
		wanted := part{path: path, meta: meta}
		if len(sides) < len(b.sides) {
			wanted.side = sides[0]
		}
		return b.edgePart(wanted)
	}
	name := fmt.Sprintf("%t%q", meta, path)
	for _, s := range sides {
		name += fmt.Sprint(" ", slices.Index(b.sides, s))
	}
	if b.columns[name] == nil {
		var column *value.Column
		for _, s := range b.sides {
			switch {
			case len(b.sides) == 1:
				column = s.input.column(path, meta)
			case slices.Contains(sides, s) && s.table != nil && !meta:
				column = s.carry.Add(func(env *expr.Env) value.Value { return env.Slots[0].At(path, env.Arena) })
			case slices.Contains(sides, s) && s.table == nil:
				column = s.carry.Add(expr.Read(s.input.column(path, meta)))
			default:
				column = s.carry.Add(expr.Constant(value.Value{}))
			}
		}
		label := cmp.Or(strings.Join(path, "."), "*")
		if meta {
			label = "meta(" + label + ")"
		} else if len(sides) < len(b.sides) && len(sides) > 0 {
			label = sides[0].Alias + "." + label
		}
		if len(b.sides) > 1 {
			b.entry.show(label, expr.Read(column))
		}
		b.columns[name] = &item{name: name, label: label, home: b.entry, Binding: expr.Binding{Column: column, Eval: expr.Read(column)}}
	}
	return b.reach(b.columns[name])
}

func (b *builder) planEventTime() {
	if !b.options.IsEventTime {
		return
	}
	var sorter *operators.Sorter
	tolerance := time.Duration(b.options.LateTolerance).Milliseconds()
	section := b.keepsState("watermark", func(c *persist.Codec) { sorter.Persist(c) })
	for _, s := range b.streams {
		describe(section, s.input.Stream.Options.Timestamp)
	}
	sorter = operators.NewSorter(b.chain.Step("watermark"), b.newStage(section), len(b.streams), tolerance)
	b.add(sorter, &sorter.Step, "WatermarkPlan", fmt.Sprintf("LateTolerance: %d ms", tolerance))
	b.sorter, section.Timed = sorter, true
	b.chain.Sorters = append(b.chain.Sorters, b.sorter)
}

// connectSources leads each input to the first operator.
func (b *builder) connectSources(first operators.Operator) {
	for _, input := range b.inputs {
		var entries operators.Fork
		for _, s := range b.sides {
			switch {
			case s.input != input || len(b.sides) == 1:
			case s.table != nil:
				entries = append(entries, s.table)
			default:
				entry := &operators.Side{Step: b.chain.Step(""), Index: s.index, Carry: &s.carry}
				if entry.Next, entries = first, append(entries, entry); s.index == 0 && len(b.tables) > 0 {
					input.MeetsTables, input.Probe = true, operators.Fork{entry}
				}
			}
		}
		if input.Next = first; len(entries) > 0 {
			input.Next = entries
		}
		if b.options.IsEventTime && input.Tables == nil {
			stamp := &operators.Stamp{Step: b.chain.Step(""), Before: &input.Step, Timestamp: b.timestamp(input), Read: codec.TimeReader(input.Stream)}
			stamp.Next, input.Next = input.Next, stamp
		}
	}
}

func (b *builder) timestamp(input *Input) expr.Eval {
	if err := input.checkTimestamp(); err != nil {
		b.Refuse(b.sideNamed(input.Stream.Name).Stream, "isEventTime %v", err)
	}
	return input.timestamp()
}

func (in *Input) checkTimestamp() error {
	switch name := in.Stream.Options.Timestamp; {
	case name == "":
		return fmt.Errorf(`needs stream %s to name its time, as in TIMESTAMP="ts"`, in.Stream.Label())
	case !in.declares(name) && !in.declares(strings.Split(name, ".")[0]):
		return fmt.Errorf("finds that stream %s does not declare its TIMESTAMP column %q", in.Stream.Label(), name)
	}
	return nil
}

// timestamp reads the column that TIMESTAMP names or, failing that, the path.
func (in *Input) timestamp() expr.Eval {
	name := in.Stream.Options.Timestamp
	whole := expr.Read(in.column([]string{name}, false))
	if path := strings.Split(name, "."); len(path) > 1 {
		return either(whole, expr.Read(in.column(path, false)))
	}
	return whole
}

// either gives the second value where the first is null.
func either(first, second expr.Eval) expr.Eval {
	return func(env *expr.Env) value.Value {
		if v := first(env); !v.IsNull() {
			return v
		}
		return second(env)
	}
}
