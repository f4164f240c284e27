package planner

import (
	"fmt"
	"slices"
	"strings"

	"runnel/internal/persist"
	"runnel/operators"
	"runnel/sql"
	"runnel/sql/expr"
)

// windowKind is one of the windows that GROUP BY can name.
type windowKind struct {
	// usage shows its arguments, of which it takes from least to most.
	usage       string
	least, most int
	shape       func(b *builder, call *sql.Call) operators.Shape
}

var windowKinds map[string]*windowKind

func init() {
	windowKinds = map[string]*windowKind{
		"tumblingwindow": {"unit, size", 2, 2, func(b *builder, call *sql.Call) operators.Shape {
			size := b.length(call, 1, "the size", 1)
			return operators.NewHopping(size, size, b.setting.Zone)
		}},
		"hoppingwindow": {"unit, size, hop", 3, 3, (*builder).hoppingShape},
		"sessionwindow": {"unit, longest, timeout", 3, 3, func(b *builder, call *sql.Call) operators.Shape {
			return operators.NewSession(b.length(call, 1, "the longest time", 1), b.length(call, 2, "the timeout", 1), b.setting.Zone)
		}},
		"slidingwindow": {"unit, size[, delay]", 2, 3, (*builder).slidingShape},
		"countwindow":   {"size[, every]", 1, 2, (*builder).countShape},
		"statewindow":   {"begin[, emit]", 1, 2, (*builder).stateShape},
	}
}

var millisecondsIn = map[string]int64{"ms": 1, "ss": 1000, "mi": 60 * 1000, "hh": 60 * 60 * 1000, "dd": 24 * 60 * 60 * 1000}

// length returns an argument of a time window in milliseconds.
func (b *builder) length(call *sql.Call, arg int, what string, least int64) int64 {
	const century = 36525 * 24 * 60 * 60 * 1000
	unit := millisecondsIn[strings.ToLower(b.Text.Of(call.Args[0]))]
	if unit == 0 {
		b.Refuse(call.Args[0], "the unit is one of dd, hh, mi, ss and ms, without quotes")
		return 1
	}
	count := b.wholeNumber(call.Args[arg], what, least)
	if count > century/unit {
		b.Refuse(call.Args[arg], "%s can be at most a hundred years", what)
		return 1
	}
	return count * unit
}

// mostOverlaps is needed since all of a row's windows are sent in one go when time jumps or the rule is updated.
const mostOverlaps = 1_000_000

func (b *builder) hoppingShape(call *sql.Call) operators.Shape {
	size, hop := b.length(call, 1, "the size", 1), b.length(call, 2, "the hop", 1)
	if size > hop*mostOverlaps {
		b.Refuse(call.Args[2], "the size can be at most a million hops; use a longer hop, or SLIDINGWINDOW")
	}
	return operators.NewHopping(size, hop, b.setting.Zone)
}

func (b *builder) slidingShape(call *sql.Call) operators.Shape {
	shape := &operators.Sliding{Size: b.length(call, 1, "the size", 0), AwaitsTies: b.sorter != nil}
	if len(call.Args) > 2 {
		shape.Delay = b.length(call, 2, "the delay", 0)
	}
	if call.Over == nil || call.Over.When == nil {
		return shape
	}
	outputs := []sql.Expr{call.Over.When}
	for _, field := range b.statement.Fields {
		outputs = append(outputs, b.fieldExpr(field))
	}
	if !b.uses(isHitCall, outputs...) {
		shape.When = b.Test(call.Over.When)
		return shape
	}
	b.countHits("trigger")
	b.hits.home = place{} // a window's result tells of its trigger, not of its first row
	shape.When = b.hits.Counting(b.Test(call.Over.When))
	return shape
}

func (b *builder) countShape(call *sql.Call) operators.Shape {
	shape := &operators.Count{Size: b.wholeNumber(call.Args[0], "the size", 1)}
	if shape.Every = shape.Size; len(call.Args) > 1 {
		if shape.Every = b.wholeNumber(call.Args[1], "the interval", 1); shape.Every > shape.Size {
			b.Refuse(call.Args[1], "the interval cannot be more than the size")
		}
	}
	return shape
}

func (b *builder) stateShape(call *sql.Call) operators.Shape {
	shape := &operators.State{Begin: b.Test(call.Args[0])}
	if len(call.Args) > 1 {
		shape.Emit = b.Test(call.Args[1])
	}
	return shape
}

func (b *builder) newWindow(call *sql.Call) *operators.Window {
	kind, over := windowKinds[call.Name], call.Over
	if over == nil {
		over = new(sql.Over)
	}
	switch {
	case len(call.Args) < kind.least || len(call.Args) > kind.most:
		b.Refuse(call, "wrong number of arguments; write %s(%s)", strings.ToUpper(call.Name), kind.usage)
		return operators.NewWindow(b.chain.Step("window"), new(operators.State), nil)
	case over.When != nil && call.Name != "slidingwindow":
		b.Refuse(over.When, "only SLIDINGWINDOW takes OVER (WHEN ...)")
	case over.PartitionBy != nil && call.Name != "statewindow":
		b.Refuse(over.PartitionBy[0], "only STATEWINDOW takes OVER (PARTITION BY ...); put keys in GROUP BY")
	case over.OrderBy != nil:
		b.Refuse(over.OrderBy[0].Expr, "a window takes no ORDER BY")
	}
	var shape operators.Shape
	var keys []expr.Eval
	b.onSingleRows("in a window's own clauses", func() {
		if call.Filter != nil {
			filter := b.newFilter("windowFilter", call.Filter)
			b.add(filter, &filter.Step, "FilterPlan", b.describeCondition(call.Filter))
		}
		shape, keys = kind.shape(b, call), b.Values(over.PartitionBy)
	})
	return operators.NewWindow(b.chain.Step("window"), shape, keys)
}

// planWindow reports whether the window computes the aggregates too.
func (b *builder) planWindow(o *outline) (aggregates bool) {
	window := b.newWindow(o.window)
	b.add(window, &window.Step, "WindowPlan", b.Text.Of(o.window))
	own := len(b.nodes) - 1
	defer func() { // its rows are those of the stage that it begins, and so are those of a grouping that it does
		b.nodes[own].stage, b.nodes[len(b.nodes)-1].Outlet = b.at.stage, &window.Step
	}()
	section := b.keepWindow(window, b.windowMeaning(o.window))
	if hopping, ok := window.Shape.(*operators.Hopping); ok && b.sorter != nil {
		b.sorter.Admits = hopping.Admits
	}
	if !o.whereWaits {
		if window.Where = b.where(o); window.Where != nil {
			b.add(nil, &window.Where.Step, "FilterPlan", b.describeCondition(b.statement.Where))
		}
	}
	if !b.canAggregateEarly(o, window.Shape) {
		window.Keeper = &operators.Rows{Owner: &window.Step, Carry: b.newStage(section)}
		b.add(nil, nil, "", "") // so that the new stage has a position of its own
		return false
	}
	describe(section, fmt.Sprint("aggregates ", o.grouped))
	for _, key := range o.keys {
		describe(section, b.meaning(key))
	}
	grouping := b.newGrouping(o.keys, section)
	section.Persist = func(c *persist.Codec) {
		window.Persist(c)
		grouping.Persist(c)
	}
	if window.Keeper = grouping; o.grouped {
		b.add(nil, &grouping.Step, "IncAggPlan", b.describeList("Dimension", o.keys...))
	} else {
		broadcast := &operators.Broadcast{Grouping: grouping}
		window.Keeper = broadcast
		b.addBroadcast(nil, broadcast, b.statement.Having)
	}
	return true
}

// keepWindow has a window's state saved, and its time kept.
func (b *builder) keepWindow(window *operators.Window, meaning string) *operators.Section {
	section := b.keepsState(fmt.Sprint(meaning, b.sorter != nil), window.Persist)
	if _, section.Timed = window.Shape.(operators.TimeShape); section.Timed && b.sorter != nil {
		b.sorter.Timers = append(b.sorter.Timers, window)
	} else if section.Timed {
		b.chain.Timers = append(b.chain.Timers, window)
	}
	return section
}

// windowMeaning takes the unit for a word, where it could be read as a column or an alias.
func (b *builder) windowMeaning(call *sql.Call) string {
	if len(call.Args) == 0 || call.Name == "countwindow" || call.Name == "statewindow" {
		return b.meaning(call)
	}
	rest := *call
	rest.Args = call.Args[1:]
	return strings.ToLower(b.Text.Of(call.Args[0])) + b.meaning(&rest)
}

// canAggregateEarly reports whether rows can go into their aggregates as they arrive.
func (b *builder) canAggregateEarly(o *outline, shape operators.Shape) bool {
	if !o.grouped && !o.broadcasts || o.whereWaits || b.uses(needsWindow, o.keys...) {
		return false
	}
	return !slices.ContainsFunc(b.find(isAggregate, o.outputs...), func(call *sql.Call) bool {
		aggregator := b.aggregator(call)
		return b.uses(isBoundsCall, call.Args...) || aggregator != nil && aggregator.Merge == nil && shape.Overlaps()
	})
}
