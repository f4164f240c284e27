package planner

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"runnel/internal/persist"
	"runnel/internal/props"
	"runnel/operators"
	"runnel/sql"
	"runnel/sql/expr"
)

// windowedKinds are eKuiper's operators on windows.
func windowedKinds() []*OperatorKind {
	byRule := func(props.Set) (string, bool) { return "", true }
	return []*OperatorKind{
		declareOperator(OperatorKind{Name: "window", Shelf: "advanced", timeOf: byRule, Doc: "Collects the rows of all keys into windows, as GROUP BY does in SQL."}, (*nodeBuilder).planWindowNode),
		declareOperator(OperatorKind{Name: "groupby", Shelf: "advanced", Blocking: true, Doc: "Leaves the first row of each group, whose aggregates the nodes after it can use."}, (*nodeBuilder).planGroupBy),
		declareOperator(OperatorKind{Name: "aggfunc", Shelf: "advanced", Blocking: true, Doc: "Leaves the first row of each window or group, and adds an aggregate."}, (*nodeBuilder).planAggFunc),
		declareOperator(OperatorKind{Name: "orderby", Shelf: "advanced", Blocking: true, Doc: "Sorts each window, or all of a finite input. Nulls come last, and ties stay as they came."}, (*nodeBuilder).planOrderBy),
		declareOperator(OperatorKind{Name: "join", Shelf: "advanced", Doc: "Pairs the rows of several sources in a window, or each row with those of tables."}, (*nodeBuilder).planJoin),
		declareOperator(OperatorKind{Name: "watermark", Shelf: "advanced", timeOf: byRule, Doc: "With isEventTime, puts the rows in the order of their timestamps. A window does so by itself."}, func(n *nodeBuilder, _ *watermarkProps) { n.addPass() }),
	}
}

type watermarkProps struct {
	_ struct{} `ignore:"emitters sendWatermark"`
}

// keptWindow is a window that keeps rows, unless its reader has it keep groups.
type keptWindow struct {
	*operators.Window
	section *operators.Section
	carry   *operators.Carry
	node    *nodeBuilder
}

// addWindow leaves the rows in a stage and a frame of their own.
func (n *nodeBuilder) addWindow(window *operators.Window, meaning string, byEvents bool) {
	if n.sorter = nil; byEvents {
		n.sorter = n.at.sorter
	}
	window.TimeOf, window.SavesWaiting = n.timeOf(byEvents), true
	if hopping, ok := window.Shape.(*operators.Hopping); ok && byEvents && window.TimeOf == nil {
		n.sorter.Admits = hopping.Admits
	}
	n.mayFail(&window.Step)
	section := n.keepWindow(window, meaning)
	kept := &keptWindow{Window: window, section: section, carry: n.newStage(section), node: n}
	window.Keeper = &operators.Rows{Owner: &window.Step, Carry: kept.carry}
	n.add(window, &window.Step, "", "")
	n.at.edge = edge{rows: n.at.rows, sides: n.at.sides, joined: n.at.joined, faulty: n.at.faulty, frame: new(frame), sorter: n.sorter, delayed: true, window: kept}
}

type windowProps struct {
	Type     string `json:"type" required:"true" choices:"tumblingwindow hoppingwindow slidingwindow sessionwindow countwindow" doc:"The kind of window."`
	Unit     string `json:"unit" choices:"dd hh mi ss ms" doc:"The unit of size and interval, unless it counts rows."`
	Size     uint32 `json:"size" required:"true" doc:"Its length, or the longest that a session can be."`
	Interval uint32 `json:"interval" doc:"The hop, a session's timeout, or how many rows lie between two count windows."`
}

// call returns the window as SQL has it.
func (p *windowProps) call() (string, error) {
	counts, hops := p.Type == "countwindow", p.Type == "hoppingwindow" || p.Type == "sessionwindow"
	switch {
	case !counts && p.Unit == "":
		return "", errors.New("unit is required")
	case hops && p.Interval == 0:
		return "", errors.New("interval is required")
	case counts:
		return fmt.Sprintf("%s(%d, %d)", p.Type, p.Size, cmp.Or(p.Interval, p.Size)), nil
	case hops:
		return fmt.Sprintf("%s(%s, %d, %d)", p.Type, p.Unit, p.Size, p.Interval), nil
	case p.Interval != 0 && p.Interval != p.Size:
		return "", fmt.Errorf("a %s has no interval", p.Type)
	}
	return fmt.Sprintf("%s(%s, %d)", p.Type, p.Unit, p.Size), nil
}

func (n *nodeBuilder) planWindowNode(p *windowProps) {
	text, err := p.call()
	if n.fault("", err); err != nil {
		return
	}
	n.compile("", text, func(statement *sql.Select) {
		if n.options.IsEventTime {
			n.sorter = n.at.sorter
		}
		window := n.newWindow(statement.Fields[0].Expr.(*sql.Call))
		if located, ok := errors.AsType[*sql.Error](n.Err); ok {
			n.Err = errors.New(located.Message) // the user has not seen the text
		}
		window.Keys = n.partition()
		n.addWindow(window, text, n.options.IsEventTime)
	})
}

// waitsForEnd reports whether the rows are all of a finite input. If they are neither that nor in windows, it is a fault.
func (n *nodeBuilder) waitsForEnd() bool {
	if n.at.frame == nil && !n.g.finite && !n.at.faulty {
		n.fault("", errors.New("it needs a window before it, unless all of the flow's sources come to an end"))
	}
	return n.at.frame == nil
}

// drains has an operator send its rows at the end of the input.
func (n *nodeBuilder) drains(drainer operators.Drainer, sort *operators.WholeSort, section *operators.Section) {
	if n.setting.Spill != nil {
		sort.Spill = n.setting.Spill(n.Name)
	}
	n.chain.Drainers, section.Timed = append(n.chain.Drainers, drainer), true
	n.at.sorter, n.at.lateRows, n.at.delayed = nil, nil, true
}

// grouper makes the keys of a grouping, and says what they mean. They are compiled where its rows are.
type grouper func() (keys []expr.Eval, meaning string)

// group makes each row from here on stand for a group. With evenEmpty, all of an empty input is one too.
func (n *nodeBuilder) group(by grouper, evenEmpty bool) *operators.Grouping {
	var whole *operators.WholeGroup
	var section *operators.Section
	var rows *operators.Carry
	kept := n.at.window
	if n.waitsForEnd() {
		section = n.keepsState("groups", func(c *persist.Codec) { whole.Persist(c) })
		rows = n.newStage(section)
	} else if kept != nil {
		section = kept.section
	}
	grouping, before := &operators.Grouping{Step: n.chain.Step("aggregate")}, n.at
	if by != nil {
		var meaning string
		grouping.Keys, meaning = by()
		describe(section, meaning)
	}
	if rows != nil {
		whole = operators.NewWholeGroup(grouping, rows)
		whole.EvenEmpty = evenEmpty
		n.drains(whole, whole.Overflow, section)
	}
	n.mayFail(&grouping.Step)
	grouping.Carry, before.position = n.newStage(section), 0
	grouped, own := n.at.stage, len(n.nodes)
	grouped.grouping, grouped.groupedAt, grouped.readsBounds = grouping, before, n.uses(needsWindow, n.fieldExprs()...) && by != nil
	n.add(whole, &grouping.Step, "", "")
	n.at.grouped, n.at.ofGroups, n.at.window, n.at.untouched, n.Blocking = true, nil, nil, nil, true
	if whole == nil {
		n.finishing = append(n.finishing, func() { n.nodes[own].operator = placeGrouping(grouped, kept) })
	}
	return grouping
}

// placeGrouping has the window keep the groups if it can, and else returns the operator that makes them of its rows.
func placeGrouping(grouped *stage, kept *keptWindow) operators.Operator {
	grouping := grouped.grouping
	if kept == nil || grouped.readsBounds || !grouping.Mergeable() && kept.Shape.Overlaps() {
		return operators.NewGroup(grouping, grouping)
	}
	describe(kept.section, "aggregates")
	kept.Keeper, kept.section.Persist = &operators.Carried{Carry: kept.carry, Keeper: grouping}, func(c *persist.Codec) {
		kept.Persist(c)
		grouping.Persist(c)
	}
	if kept.node.at.window == kept {
		kept.node.at.stage = grouped // which is what a tap sees there
	}
	return nil
}

type groupByProps struct {
	Dimensions []string `json:"dimensions" required:"true" syntax:"sql" doc:"The expressions that the rows of a group have in common."`
}

func (n *nodeBuilder) planGroupBy(p *groupByProps) {
	n.compile("dimensions", strings.Join(p.Dimensions, "\n,"), func(*sql.Select) {
		n.group(func() (keys []expr.Eval, meaning string) {
			n.onSingleRows("as a key", func() { keys = n.Values(n.fieldExprs()) })
			return keys, strings.Join(p.Dimensions, ",")
		}, false)
		n.addPass()
	})
}

type aggFuncProps struct {
	Expr string `json:"expr" required:"true" syntax:"sql" doc:"An aggregate, with AS and the column's name."`
}

func (n *nodeBuilder) planAggFunc(p *aggFuncProps) {
	if !n.at.grouped {
		n.group(nil, true)
	}
	n.planFunction(&functionProps{p.Expr})
}

type orderByProps struct {
	Sorts []struct {
		Field string `json:"field" required:"true" syntax:"sql" doc:"A column or an expression."`
		Order string `json:"order" choices:"asc desc" doc:"The direction; asc by default."`
		Desc  bool   `json:"desc" doc:"The same as the order desc."`
	} `json:"sorts" required:"true" doc:"The keys, from the one that counts most."`
}

// withDirection matches a key as ORDER BY has it, which eKuiper takes too.
var withDirection = regexp.MustCompile(`(?is)^(.*\S)\s+(asc|desc)\s*$`)

func (n *nodeBuilder) planOrderBy(p *orderByProps) {
	sort := &operators.WholeSort{Sort: operators.Sort{Step: n.chain.Step("order")}}
	for _, key := range p.Sorts {
		if parts := withDirection.FindStringSubmatch(key.Field); parts != nil {
			key.Field, key.Order = parts[1], strings.ToLower(parts[2])
		}
		n.expression("sorts", key.Field, func(node sql.Expr) {
			sort.Keys = append(sort.Keys, operators.SortKey{Eval: n.Value(node), Descending: key.Desc || key.Order == "desc"})
		})
	}
	n.mayFail(&sort.Step)
	if n.at.window, n.at.untouched = nil, nil; !n.waitsForEnd() {
		sort.Carry = n.newStage(nil)
		n.add(&sort.Sort, &sort.Step, "", "")
		return
	}
	section := n.keepsState(fmt.Sprint("sort ", p.Sorts), sort.Persist)
	sort.Carry = n.newStage(section)
	n.add(sort, &sort.Step, "", "")
	n.drains(sort, sort, section)
}
