package planner

import (
	"slices"
	"strings"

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
		"hoppingwindow": {"unit, size, hop", 3, 3, func(b *builder, call *sql.Call) operators.Shape {
			return operators.NewHopping(b.length(call, 1, "the size", 1), b.length(call, 2, "the hop", 1), b.setting.Zone)
		}},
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

func (b *builder) slidingShape(call *sql.Call) operators.Shape {
	shape := &operators.Sliding{Size: b.length(call, 1, "the size", 0)}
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
			filter := &operators.Filter{Step: b.chain.Step("windowFilter"), Test: b.Test(call.Filter)}
			b.add(filter, &filter.Step, "FilterPlan", b.describeCondition(call.Filter))
		}
		shape, keys = kind.shape(b, call), b.Values(over.PartitionBy)
	})
	return operators.NewWindow(b.chain.Step("window"), shape, keys)
}

// planWindow reports whether the window does the grouping too.
func (b *builder) planWindow(o *outline) (groups bool) {
	window := b.newWindow(o.window)
	b.add(window, &window.Step, "WindowPlan", b.Text.Of(o.window))
	b.keepsState(window, strings.ToLower(b.meaning(o.window)))
	if _, timed := window.Shape.(operators.TimeShape); timed && b.sorter != nil {
		b.sorter.Timers = append(b.sorter.Timers, window)
	} else if timed {
		b.chain.Timers = append(b.chain.Timers, window)
	}
	if hopping, ok := window.Shape.(*operators.Hopping); ok && b.sorter != nil {
		b.sorter.Admits = hopping.Admits
	}
	if !o.whereWaits {
		if window.Where = b.where(o); window.Where != nil {
			b.add(nil, &window.Where.Step, "FilterPlan", b.describeCondition(b.statement.Where))
		}
	}
	if !b.canGroupEarly(o, window.Shape) {
		window.Keeper = &operators.Rows{Window: window, Carry: b.newStage(true)}
		b.add(nil, nil, "", "") // so that the new stage has a position of its own
		return false
	}
	grouping := b.newGrouping(o.keys, true)
	window.Keeper = grouping
	b.add(nil, &grouping.Step, "IncAggPlan", b.describeList("Dimension", o.keys...))
	b.keepsState(grouping, "groups")
	for _, key := range o.keys {
		b.describeState(b.meaning(key))
	}
	return true
}

// canGroupEarly reports whether rows can go into their groups as they arrive, so that none need be kept.
func (b *builder) canGroupEarly(o *outline, shape operators.Shape) bool {
	if !o.grouped || o.whereWaits || b.uses(needsWindow, o.keys...) {
		return false
	}
	return !slices.ContainsFunc(b.find(isAggregate, o.outputs...), func(call *sql.Call) bool {
		aggregator := b.aggregator(call)
		return b.uses(isBoundsCall, call.Args...) || aggregator != nil && aggregator.Merge == nil && shape.Overlaps()
	})
}
