package planner

import (
	"slices"
	"strings"

	"runnel/operators"
	"runnel/sql"
	"runnel/sql/expr"
	"runnel/sql/funcs"
	"runnel/sql/value"
)

// usualNodes is how many a simple SELECT makes.
const usualNodes = 6

// builder plans one SELECT.
type builder struct {
	pipeline
	*expr.Compiler
	statement *sql.Select
	options   Options
	setting   *Setting

	inputs []*Input
	// sides has the streams and the tables, as they are written.
	sides, streams, tables []*side
	sorter                 *operators.Sorter
	outputs                []string
	whole                  bool
	limit                  *operators.Limit
	// node is the name of a graph's node, where the builder plans one.
	node string
	names
	calls
}

// New plans a SELECT.
func New(statement *sql.Select, options Options, setting *Setting) (*Plan, error) {
	rule := setting.Rule
	b := &builder{pipeline: newPipeline(operators.NewChain(&rule, setting.StateLimit)), statement: statement, options: options, setting: setting}
	b.chain.SendErrors = options.SendError
	b.Compiler = &expr.Compiler{Text: statement.Text, Scope: b}
	if b.findSources(); b.Err != nil {
		return nil, b.Err
	}
	b.findAliases()
	b.nodes = make([]node, 0, usualNodes)
	b.planClauses()
	first, steps := b.link(nil)
	if b.connectSources(first); b.Err != nil {
		return nil, b.Err
	}
	return &Plan{Inputs: b.inputs, Chain: b.chain, Steps: steps, Columns: b.outputs, Whole: b.whole, Limit: b.limit}, nil
}

// outline is what a statement needs, seen before any of it is compiled.
type outline struct {
	window *sql.Call
	keys   []sql.Expr
	// outputs are the expressions that come after grouping.
	outputs []sql.Expr
	// grouped says that there is a row for each group, and whereWaits that WHERE needs the whole window.
	grouped, whereWaits bool
	// broadcasts says that every row is sent, but something after WHERE looks at the whole window.
	broadcasts bool
	// perRow says that the pairs of a row with its tables are a window.
	perRow bool
}

func (b *builder) outline() *outline {
	s, o := b.statement, new(outline)
	for _, key := range s.GroupBy {
		switch call, ok := key.(*sql.Call); {
		case !ok || windowKinds[call.Name] == nil:
			o.keys = append(o.keys, key)
		case o.window != nil:
			b.Refuse(call, "a rule has one window")
		default:
			o.window = call
		}
	}
	switch b.whole = o.window == nil && b.setting.Finite; {
	case o.window == nil && len(b.streams) > 1:
		b.Refuse(b.streams[1].Stream, "streams join inside a window; add one, such as GROUP BY TUMBLINGWINDOW(ss, 10)")
	case o.window == nil && !b.whole && len(o.keys) > 0 && len(b.tables) == 0:
		b.Value(o.keys[0]) // it may be a misspelt window
		b.Refuse(o.keys[0], "GROUP BY needs a window beside its keys, such as TUMBLINGWINDOW(ss, 10)")
	}
	for _, field := range s.Fields {
		o.outputs = append(o.outputs, b.fieldExpr(field))
	}
	o.grouped = len(o.keys) > 0 || b.uses(isGroupCall, o.outputs...)
	o.whereWaits = len(b.streams) > 1 || b.uses(needsWindow, s.Where)
	o.perRow = o.window == nil && !b.whole && len(b.tables) > 0
	o.outputs = append(o.outputs, s.Having)
	for _, key := range s.OrderBy {
		o.outputs = append(o.outputs, key.Expr)
	}
	o.broadcasts = !o.grouped && (s.Having != nil || b.uses(isAggregate, o.outputs...))
	return o
}

// planClauses adds the operators in the order of work.
func (b *builder) planClauses() {
	s, o := b.statement, b.outline()
	b.planTables(o)
	b.planEventTime()
	b.early = b.newSpot()
	var aggregatedEarly bool
	if o.window != nil {
		aggregatedEarly = b.planWindow(o)
		b.planJoins()
	} else if !b.whole && !o.perRow && (s.Having != nil || s.Limit != nil || len(s.OrderBy) > 0 || b.uses(needsWindow, append(o.outputs, s.Where)...)) {
		each := &operators.EachRow{Step: b.chain.Step("")}
		b.add(each, &each.Step, "", "")
	}
	if o.window == nil || o.whereWaits {
		if b.uses(isAggregate, s.Where) {
			b.planBroadcast(nil)
		}
		if filter := b.where(o); filter != nil {
			b.add(filter, &filter.Step, "FilterPlan", b.describeCondition(s.Where))
		}
	}
	switch {
	case aggregatedEarly:
	case o.grouped:
		grouping := b.newGrouping(o.keys, nil)
		group := operators.NewGroup(grouping, grouping)
		group.EvenEmpty = b.whole && len(o.keys) == 0
		b.add(group, &grouping.Step, "AggregatePlan", b.describeList("Dimension", o.keys...))
	case o.broadcasts:
		b.planBroadcast(s.Having)
	}
	if b.late = b.newSpot(); o.grouped && s.Having != nil {
		filter := &operators.Filter{Step: b.chain.Step("having"), Test: b.Test(s.Having)}
		b.add(filter, &filter.Step, "HavingPlan", b.describeCondition(s.Having))
	}
	b.planRowNumbers(o)
	b.planOrder(s.OrderBy)
	b.planOutput(o)
}

// where returns the filter for WHERE, or nil if there is no need for one.
func (b *builder) where(o *outline) *operators.Filter {
	condition := b.statement.Where
	countsHits := b.uses(isHitCall, append(o.outputs, condition)...) && (condition != nil || b.hits == nil)
	if condition == nil && !countsHits {
		return nil
	}
	if countsHits {
		b.countHits("where")
	}
	filter := &operators.Filter{Step: b.chain.Step("filter"), Test: func(*expr.Env) bool { return true }}
	if condition != nil {
		filter = b.newFilter("filter", condition)
	}
	if countsHits {
		filter.Test, filter.Guards = b.hits.Counting(filter.Test), nil
	}
	return filter
}

func (b *builder) newFilter(kind string, condition sql.Expr) *operators.Filter {
	return &operators.Filter{Step: b.chain.Step(kind), Test: b.Test(condition), Guards: b.Guards(condition)}
}

// newGrouping begins a stage whose rows are groups.
func (b *builder) newGrouping(keys []sql.Expr, saved *operators.Section) *operators.Grouping {
	grouping, before := &operators.Grouping{Step: b.chain.Step("aggregate")}, b.at
	b.onSingleRows("as a key", func() { grouping.Keys = b.Values(keys) })
	grouping.Carry = b.newStage(saved)
	b.at.grouping, b.at.groupedAt = grouping, before
	return grouping
}

// planBroadcast gives each row the aggregates of its whole window. The condition may be nil.
func (b *builder) planBroadcast(condition sql.Expr) {
	broadcast := &operators.Broadcast{Grouping: b.newGrouping(nil, nil)}
	b.addBroadcast(operators.NewGroup(broadcast.Grouping, broadcast), broadcast, condition)
}

func (b *builder) addBroadcast(operator operators.Operator, broadcast *operators.Broadcast, condition sql.Expr) {
	if b.add(operator, &broadcast.Step, "AggFuncPlan", b.describeCondition(condition)); condition != nil {
		broadcast.Test = b.Test(condition)
	}
}

func (b *builder) planRowNumbers(o *outline) {
	for _, call := range b.find(named(funcs.RowNumber), o.outputs...) {
		b.Check(declarationOf(call), call)
		number := &operators.Number{Step: b.chain.Step("windowFunc")}
		if over := call.Over; call.Filter != nil || over != nil && over.When != nil {
			b.Refuse(call, "row_number takes only OVER (PARTITION BY ... ORDER BY ...)")
		} else if over != nil {
			var order []sql.Order
			for _, key := range over.PartitionBy {
				order = append(order, sql.Order{Expr: key})
			}
			b.planOrder(slices.Concat(order, over.OrderBy))
			number.Keys = b.Values(over.PartitionBy)
		}
		b.add(number, &number.Step, "WindowFuncPlan", b.describeList("Fields", call))
		b.results[callAt{call: call}] = b.here(call.Name, call.Name, func(*expr.Env) value.Value { return value.NewBigint(number.Count) })
	}
}

func (b *builder) planOrder(order []sql.Order) {
	if len(order) == 0 {
		return
	}
	sort, keys := &operators.Sort{Step: b.chain.Step("order")}, make([]sql.Expr, len(order))
	for i, key := range order {
		if _, constant := key.Expr.(*sql.Literal); constant {
			b.Refuse(key.Expr, "ORDER BY takes a column or an alias, not a position or quoted text")
		}
		keys[i], sort.Keys = key.Expr, append(sort.Keys, operators.SortKey{Eval: b.Value(key.Expr), Descending: key.Descending})
	}
	sort.Carry = b.newStage(nil)
	b.add(sort, &sort.Step, "OrderPlan", b.describeList("SortFields", keys...))
}

func (b *builder) planOutput(o *outline) {
	s := b.statement
	b.planUnnest()
	if s.Limit != nil {
		b.limit = &operators.Limit{Step: b.chain.Step("limit"), Most: b.wholeNumber(s.Limit, "LIMIT", 0)}
		b.add(b.limit, &b.limit.Step, "LimitPlan", b.Text.Of(s.Limit))
	}
	b.final = b.newSpot()
	project := &operators.Project{Step: b.chain.Step("project"), Row: expr.Object(b.selectList()), Windowed: o.window != nil || o.perRow, Grouped: o.grouped}
	b.add(project, &project.Step, "ProjectPlan", b.describeFields())
	b.nodes[len(b.nodes)-1].Outlet = nil
	if project.Results = b.resultHits; b.uses(named(funcs.Delay), append(o.outputs, s.Where)...) {
		project.Delay = &operators.Delay{Step: b.chain.Step("delay")}
		b.add(nil, &project.Delay.Step, "DelayPlan", "")
		b.nodes[len(b.nodes)-1].Outlet = nil
		b.keepsState("delay", project.Delay.Persist).Timed = true
		b.chain.Timers = append(b.chain.Timers, project.Delay)
	}
}

// wholeNumber reads a literal.
func (b *builder) wholeNumber(node sql.Expr, what string, least int64) int64 {
	const most = 1 << 40
	if literal, ok := node.(*sql.Literal); ok {
		if n, whole := literal.Value.Whole(); whole && n >= least && n <= most {
			return n
		}
	}
	b.Refuse(node, "%s must be a whole number from %d up, not %s", what, least, b.Text.Excerpt(node))
	return 1
}

func (b *builder) describeCondition(condition sql.Expr) string {
	if condition == nil {
		return "Condition:{ true }"
	}
	return "Condition:{ " + b.Text.Of(condition) + " }"
}

func (b *builder) describeList(label string, nodes ...sql.Expr) string {
	texts := make([]string, len(nodes))
	for i, node := range nodes {
		texts[i] = b.Text.Of(node)
	}
	return label + ":[ " + strings.Join(texts, ", ") + " ]"
}

func (b *builder) describeFields() string {
	fields := make([]sql.Expr, len(b.statement.Fields))
	for i, field := range b.statement.Fields {
		if fields[i] = field.Expr; field.Alias != nil {
			fields[i] = sql.Span{Start: field.Expr.Pos().Start, End: field.Alias.End}
		}
	}
	return b.describeList("Fields", fields...)
}
