package planner

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"runnel/internal/persist"
	"runnel/internal/suggest"
	"runnel/operators"
	"runnel/sql"
	"runnel/sql/expr"
	"runnel/sql/funcs"
	"runnel/sql/value"
)

var null value.Value

// calls is what a builder knows of the calls that are not plain functions of one row.
type calls struct {
	// results has the calls that are computed once, wherever they are read.
	results map[callAt]*item
	// Analytic functions are computed early, unless they need a closed window. changed_cols comes last of all.
	early, late, final *spot
	hits               *hits
	resultHits         *operators.Hits
	// element is what unnest has in hand.
	element *value.Value
}

// callAt is a call and, for an aggregate, the rows that it is over and whether its failure is meant.
type callAt struct {
	call     *sql.Call
	grouping *operators.Grouping
	failure  bool
}

// spot is a place for analytic functions.
type spot struct {
	*operators.Analyze
	place
	node int
}

func (b *builder) newSpot() *spot {
	analyze := &operators.Analyze{Step: b.chain.Step("analytic")}
	b.add(analyze, &analyze.Step, "AnalyticFuncsPlan", "")
	return &spot{analyze, b.at, len(b.nodes) - 1}
}

// hits is what last_hit_count and last_hit_time tell of. Rows take it along from home, if that is set.
type hits struct {
	*operators.Hits
	home  place
	items map[string]*item
}

func (b *builder) countHits(of string) {
	b.hits = &hits{new(operators.Hits), b.at, map[string]*item{}}
	b.keepsState("hits of "+of, b.hits.Persist)
}

func readBigint(field *int64) expr.Eval {
	return func(*expr.Env) value.Value { return value.NewBigint(*field) }
}

// resolveCall returns the zero Binding for a call that is the compiler's.
func (b *builder) resolveCall(call *sql.Call) expr.Binding {
	switch declared := declarationOf(call); {
	case windowKinds[call.Name] != nil:
		b.Refuse(call, "a window belongs directly in GROUP BY")
	case declared == undeclared && strings.Contains(call.Name, "window") && len(call.Args) > 0:
		b.Refuse(call, "unknown window %q%s", call.Name, suggest.Hint(call.Name, slices.Sorted(maps.Keys(windowKinds))))
	case declared == undeclared || isPlainCall(call):
	case declared.Aggregate != nil:
		return b.aggregate(call)
	case declared.Analytic != nil && declared.Name != funcs.ChangedCols:
		return b.analytic(call)
	case declared.Volatile:
		if !b.has(b.results[callAt{call: call}]) {
			b.results[callAt{call: call}] = b.here(b.meaning(call), b.Text.Excerpt(call), expr.Once(b.Compute(call)))
		}
		return b.reach(b.results[callAt{call: call}])
	case declared.Name == funcs.RowNumber && b.has(b.results[callAt{call: call}]):
		return b.reach(b.results[callAt{call: call}])
	case declared.Name == funcs.RowNumber:
		b.Refuse(call, "only the select list and ORDER BY can use row_number, which comes after WHERE and HAVING")
	case b.checkPlain(call):
		return b.fromPlan(call, declared.Name)
	}
	return expr.Binding{}
}

// checkPlain checks a call that takes no clauses, and reports whether all is well so far.
func (b *builder) checkPlain(call *sql.Call) bool {
	if b.Check(declarationOf(call), call); call.Over != nil || call.Filter != nil {
		b.Refuse(call, "%s takes neither OVER nor FILTER here", call.Name)
	}
	return b.Err == nil
}

func (b *builder) fromPlan(call *sql.Call, name string) expr.Binding {
	var eval expr.Eval
	switch name {
	case funcs.Meta:
		return b.meta(call)
	case funcs.LastHitCount, funcs.LastHitTime:
		return b.lastHit(call, name)
	case funcs.EventTime:
		eval = func(env *expr.Env) value.Value { return value.NewBigint(env.Time) }
	case funcs.WindowStart, funcs.WindowEnd:
		eval = func(env *expr.Env) value.Value {
			switch {
			case env.Window == expr.Window{}:
				return null
			case name == funcs.WindowStart:
				return value.NewBigint(env.Window.Start)
			}
			return value.NewBigint(env.Window.End)
		}
	case funcs.LastAggHitCount, funcs.LastAggHitTime:
		if b.resultHits == nil {
			b.resultHits = new(operators.Hits)
			b.keepsState("results", b.resultHits.Persist)
		}
		if eval = readBigint(&b.resultHits.Before.Time); name == funcs.LastAggHitCount {
			eval = readBigint(&b.resultHits.Before.Count)
		}
	default:
		b.Refuse(call, "%s must be a column of the select list by itself, and nothing else can use it", call.Name)
	}
	return expr.Binding{Eval: eval}
}

func (b *builder) lastHit(call *sql.Call, name string) expr.Binding {
	h := b.hits
	if h == nil || h.home.position > b.at.position {
		b.Refuse(call, "%s belongs in WHERE, the select list or a sliding window's OVER (WHEN ...)", name)
		return expr.Binding{}
	}
	eval := readBigint(&h.Before.Time)
	if name == funcs.LastHitCount {
		eval = readBigint(&h.Before.Count)
	}
	if h.home.stage == nil {
		return expr.Binding{Eval: eval}
	}
	if h.items[name] == nil {
		h.items[name] = &item{name: name, home: h.home, Binding: expr.Binding{Eval: eval}}
	}
	return b.reach(h.items[name])
}

// aggregator returns nil once anything has been refused.
func (b *builder) aggregator(call *sql.Call) *funcs.Aggregator {
	if !b.checkPlain(call) {
		return nil
	}
	declared := declarationOf(call)
	aggregator, err := declared.Aggregate(b.Check(declared, call))
	if err != nil {
		b.Refuse(call, "%s: %v", call.Name, err)
	}
	return aggregator
}

func (b *builder) aggregate(call *sql.Call) expr.Binding {
	grouped := b.at.stage
	for grouped != nil && grouped.grouping == nil {
		grouped = grouped.parent
	}
	if grouped == nil || b.singleRows != "" {
		b.Refuse(call, "an aggregate cannot stand %s", cmp.Or(b.singleRows, "here"))
		return expr.Binding{}
	}
	for _, name := range b.at.ofGroups {
		if b.at.grouped && mentions(call, name) {
			b.Refuse(call, "%s is computed once for each group, so an aggregate cannot read it; compute it before the grouping", name)
			return expr.Binding{}
		}
	}
	key, failureKey := callAt{call, grouped.grouping, false}, callAt{call, grouped.grouping, true}
	if b.results[key] == nil {
		computed := &operators.Aggregate{Text: b.Text.Excerpt(call), Aggregator: b.aggregator(call), ByRow: !b.uses(goesBeyondRow, call.Args...)}
		if b.Err != nil {
			return expr.Binding{}
		}
		b.within(grouped.groupedAt, func() {
			b.onSingleRows("inside another aggregate", func() { computed.Arg = b.aggregateArg(call, computed.TakesRow) })
		})
		grouped.readsBounds = grouped.readsBounds || b.uses(isBoundsCall, call.Args...)
		grouped.grouping.Aggregates = append(grouped.grouping.Aggregates, computed)
		b.onSingleRows("inside another aggregate", func() { describe(grouped.saved, b.meaning(call)) })
		home := place{stage: grouped}
		grouped.show(computed.Text, func(*expr.Env) value.Value { return computed.Result })
		b.results[key] = &item{label: computed.Text, home: home, Binding: expr.Binding{Eval: func(*expr.Env) value.Value { return computed.Result }}}
		b.results[failureKey] = &item{home: home, Binding: expr.Binding{Eval: func(*expr.Env) value.Value { return computed.Failure }}}
	}
	result, failure := b.reach(b.results[key]).Eval, b.reach(b.results[failureKey]).Eval
	return expr.Binding{Eval: func(env *expr.Env) value.Value {
		if text := failure(env); !text.IsNull() && env.Err == nil {
			env.Err = errors.New(strings.Clone(text.Text()))
		}
		return result(env)
	}}
}

func (b *builder) aggregateArg(call *sql.Call, withRow bool) expr.Eval {
	if star, ok := call.Args[0].(*sql.Star); ok && call.Name == "count" && star.Stream == nil {
		return expr.Constant(value.NewBool(true))
	}
	arg := b.Value(call.Args[0])
	if !withRow {
		return arg
	}
	row := b.Value(&sql.Star{Span: call.Span})
	return func(env *expr.Env) value.Value {
		key, whole := arg(env), row(env)
		return value.NewArray(append(env.Arena.Values(2), key, whole))
	}
}

func (b *builder) analytic(call *sql.Call) expr.Binding {
	key := callAt{call: call}
	if b.results[key] == nil {
		at := b.early
		if b.uses(needsWindow, call) {
			at = b.late
		}
		if at == nil || at.position > b.at.position {
			b.Refuse(call, "%s of a window's result belongs in the select list, ORDER BY, or HAVING over groups", call.Name)
			return expr.Binding{}
		}
		b.results[key] = b.addAnalytic(at, call, func() (args []expr.Eval) {
			for i := range call.Args {
				args = append(args, b.Argument(declarationOf(call), call, i))
			}
			return args
		})
	}
	if !b.has(b.results[key]) {
		b.Refuse(call, "%s has no value yet where it is used", b.Text.Excerpt(call))
		return expr.Binding{}
	}
	return b.reach(b.results[key])
}

// addAnalytic returns nil once anything has been refused.
func (b *builder) addAnalytic(at *spot, call *sql.Call, args func() []expr.Eval) (result *item) {
	declared, over := declarationOf(call), cmp.Or(call.Over, new(sql.Over))
	literals := b.Check(declared, call)
	if call.Filter != nil || over.OrderBy != nil {
		b.Refuse(call, "%s takes only OVER (PARTITION BY ... WHEN ...)", call.Name)
	}
	if b.Err != nil {
		return nil
	}
	step, err := declared.Analytic(literals)
	if err != nil {
		b.Refuse(call, "%s: %v", call.Name, err)
	}
	computed := &operators.Analytic{Text: b.Text.Excerpt(call), Step: step}
	b.within(at.place, func() {
		if computed.Args, computed.Keys = args(), append(b.Values(over.PartitionBy), b.partition()...); over.When != nil {
			computed.When = b.Test(over.When)
		}
		result = b.here(b.meaning(call), computed.Text, func(*expr.Env) value.Value { return computed.Result })
	})
	if at == b.early {
		computed.Skips = b.otherSides(call)
	}
	at.Add(computed)
	analyze := at.Analyze
	b.keepsState(result.name, func(c *persist.Codec) { analyze.Persist(c, computed) })
	b.nodes[at.node].Info = strings.TrimPrefix(b.nodes[at.node].Info+", "+b.Text.Of(call), ", ")
	return result
}
