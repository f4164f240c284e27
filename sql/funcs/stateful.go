package funcs

import "slices"

// The functions that the planner knows by name.
const (
	Meta            = "meta"
	EventTime       = "event_time"
	WindowStart     = "window_start"
	WindowEnd       = "window_end"
	LastHitCount    = "last_hit_count"
	LastHitTime     = "last_hit_time"
	LastAggHitCount = "last_agg_hit_count"
	LastAggHitTime  = "last_agg_hit_time"
	RowNumber       = "row_number"
	Unnest          = "unnest"
	Extract         = "extract"
	ChangedCols     = "changed_cols"
	Delay           = "delay"
)

var windowFuncs = []Func{
	{Name: LastAggHitCount, Doc: "The number of groups that the rule has sent before, or of windows if it has no groups.", Example: "last_agg_hit_count()", Gives: "0"},
	{Name: LastAggHitTime, Doc: "The end of the last window that gave a result, or 0.", Example: "last_agg_hit_time()", Gives: "0"},
	{
		Name: RowNumber, Doc: "Counts the rows of each window from 1, before ORDER BY. With `OVER (PARTITION BY ... ORDER BY ...)` " +
			"it sorts them so, and counts each partition.",
		Example: "row_number() + count(*)", Gives: "6",
	},
	{
		Name: WindowEnd, Also: []string{"window_trigger"}, Doc: "The window's end in Unix milliseconds, or null without a window.",
		Example: "window_end() - window_start() + count(*)", Gives: "10005",
	},
	{Name: WindowStart, Doc: "The window's start, likewise.", Example: "window_start() + count(*)", Gives: "1772608500005"},
}

var rowFuncs = []Func{
	{
		Name: EventTime, Doc: "The row's time in Unix milliseconds: its timestamp or its arrival. For a group, the window's end.",
		Example: "event_time() % 1000", Gives: "[123,123,123,123,123]",
	},
	{
		Name: Extract, Params: []Param{{Name: "object", Type: Object}}, Doc: "Makes the members columns. Only in the select list.",
		Example: "extract(parse_json('{\"n\":1}'))", Gives: `[{"n":1},{"n":1},{"n":1},{"n":1},{"n":1}]`,
	},
	{
		Name: LastHitCount, Doc: "The number of earlier rows that passed WHERE or, in a sliding window's `OVER (WHEN ...)`, that condition.",
		Example: "last_hit_count()", Gives: "[0,1,2,3,4]",
	},
	{Name: LastHitTime, Doc: "The time of the last such row, or 0.", Example: "last_hit_time() % 1000", Gives: "[0,123,123,123,123]"},
	{
		Name: Meta, Also: []string{"mqtt"}, Params: []Param{{Name: "name"}},
		Doc:     "The message's `topic`, `qos`, `messageId` or `retained`, written without quotes; `*` gives all as an object.",
		Example: "meta(topic)", Gives: `["demo","demo","demo","demo","demo"]`,
	},
	{
		Name: Unnest, Params: []Param{{Name: "array", Type: Array}},
		Doc:     "Gives a row for each element. The members of an object become columns. Once, and only in the select list.",
		Example: "unnest(CASE WHEN v = 7 THEN array_create(v, dev) END)", Gives: `[7,"a"]`,
	},
}

// The families whose examples need rows.
var (
	Aggregates = Family{"Aggregates", aggregateFuncs}
	Windows    = Family{"Windows", windowFuncs}
	Analytics  = Family{"Analytic functions", analyticFuncs}
	Rows       = Family{"Rows", rowFuncs}
)

// Families lists every function.
func Families() []Family {
	return slices.Concat(Scalars, []Family{Aggregates, Windows, Analytics, Rows})
}
