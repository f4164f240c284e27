package planner

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"runnel/internal/props"
	"runnel/operators"
	"runnel/sql"
	"runnel/sql/expr"
	"runnel/sql/funcs"
	"runnel/sql/value"
)

// keyedKinds are the operators that remember something for each key.
func keyedKinds() []*OperatorKind {
	byWindow := func(given props.Set) (string, bool) {
		named, _ := given.Split([]string{"window"})
		for _, text := range named {
			if window, err := props.Parse(text); err == nil {
				return window.Text("time"), true
			}
		}
		return "", false
	}
	return []*OperatorKind{
		declareOperator(OperatorKind{Name: "dedup", Doc: "Drops a row whose fields equal those of its key's previous row."}, (*nodeBuilder).planDedup),
		declareOperator(OperatorKind{Name: "state", Doc: "Keeps each key's latest value of some fields. A row that changes one goes on with all of them filled in, if a condition holds."}, (*nodeBuilder).planState),
		declareOperator(OperatorKind{Name: "aggregate", Blocking: true, timeOf: byWindow, Doc: "Gives one row for each key and window, with the keys and some aggregates."}, (*nodeBuilder).planAggregate),
		declareOperator(OperatorKind{Name: "denoise", Blocking: true, timeOf: byWindow, Doc: "Gives those rows of each key's window whose value is the most frequent, or the least. A tie goes to the first."}, (*nodeBuilder).planDenoise),
	}
}

type keyed struct {
	Keys []string `json:"keys" syntax:"column" doc:"The columns that tell one device or place from another. Without them there is one."`
}

// milliseconds converts a property in seconds, which must be set.
func (n *nodeBuilder) milliseconds(property string, seconds float64) int64 {
	const century = 36525 * 24 * 60 * 60
	if seconds < 0.001 || seconds > century {
		n.fault(property, errors.New("expected seconds, from 0.001 up to a hundred years"))
		return 1
	}
	return int64(math.Round(seconds * 1000))
}

func (n *nodeBuilder) count(property string, rows float64) int64 {
	if rows < 1 || rows > math.MaxInt32 || rows != math.Trunc(rows) {
		n.fault(property, errors.New("expected a whole number of rows, from 1 up"))
		return 1
	}
	return int64(rows)
}

type dedupProps struct {
	keyed
	Fields  []string `json:"fields" syntax:"column" doc:"The columns to compare, if not the whole row."`
	Timeout float64  `json:"timeout" doc:"The seconds after a row that passed from which the next one passes, even if it is equal."`
	Time    string   `json:"time" choices:"ProcessingTime EventTime" doc:"What the timeout goes by. It is ProcessingTime, unless the rule has isEventTime."`
}

func (n *nodeBuilder) planDedup(p *dedupProps) {
	dedup := operators.NewDedup(n.chain.Step("dedup"))
	if p.Timeout != 0 {
		dedup.Timeout = n.milliseconds("timeout", p.Timeout)
		if dedup.ByEvents = n.g.byEventTime(p.Time); dedup.ByEvents && n.at.sorter == nil {
			n.stamp(n.Name) // it need not wait for the rows to be in order
		} else if !dedup.ByEvents {
			dedup.TimeOf = n.timeOf(false)
		}
	}
	if dedup.Keys, dedup.Fields = n.keys(p.Keys), n.fields("fields", p.Fields); len(p.Fields) == 0 {
		dedup.Fields = []expr.Eval{n.edgePart(part{}).Eval}
	}
	n.keepsState(fmt.Sprintf("dedup %q %q %t", p.Keys, p.Fields, n.g.byEventTime(p.Time)), dedup.Persist)
	n.addPart(dedup, &dedup.Step)
	n.at.window, n.at.untouched = nil, nil
}

type stateProps struct {
	keyed
	Fields []string `json:"fields" required:"true" syntax:"column" doc:"The columns whose latest value that is not null is kept."`
	When   string   `json:"when" syntax:"sql" doc:"A condition on the kept fields and the keys."`
}

func (n *nodeBuilder) planState(p *stateProps) {
	keys := n.keys(p.Keys)
	latest := operators.NewLatest(n.chain.Step("state"), keys, n.fields("fields", p.Fields))
	n.keepsState(fmt.Sprintf("state %q %q", p.Keys, p.Fields), latest.Persist)
	n.addPart(latest, &latest.Step)
	var kept []expr.Part
	for i, name := range p.Fields {
		kept = append(kept, expr.Part{Name: name, Eval: func(*expr.Env) value.Value { return latest.Values[i] }})
	}
	before := n.at
	if known := slices.Clone(kept); p.When != "" {
		for i, name := range p.Keys {
			known = append(known, expr.Part{Name: name, Eval: keys[i]})
		}
		n.amend(amendedRows{closed: true, columns: known})
		n.single("when", p.When, func(condition sql.Expr) {
			for _, call := range n.find(func(call *sql.Call) bool { return declarationOf(call).Analytic != nil }, n.fieldExprs()...) {
				n.Refuse(call, "%s cannot stand here", call.Name)
			}
			n.onSingleRows("here", func() { latest.When = n.Test(condition) })
		})
	}
	n.at = before
	n.amend(amendedRows{columns: kept})
}

type keyedWindow struct {
	Type    string  `json:"type" required:"true" choices:"TumblingTimeWindows SlidingTimeWindows SessionTimeWindows TumblingCountWindows SlidingCountWindows TumblingCountTimeWindows SlidingCountTimeWindows" doc:"The kind of window."`
	Size    float64 `json:"size" required:"true" doc:"Its length in seconds or rows, or the seconds without a row that end a session."`
	Slide   float64 `json:"slide" doc:"For a sliding one, the seconds or rows from one to the next."`
	Offset  float64 `json:"offset" doc:"For tumbling and sliding time, the seconds that the zone is ahead of UTC."`
	Timeout float64 `json:"timeout" doc:"For count and time together, the seconds after the oldest row that has not been sent."`
	Time    string  `json:"time" choices:"ProcessingTime EventTime" doc:"What it goes by. It is ProcessingTime, unless the rule has isEventTime."`
}

// shape also reports whether the windows of all keys begin and end together.
func (n *nodeBuilder) shape(w *keyedWindow) (shape operators.Shape, aligned bool) {
	slides, counts := strings.HasPrefix(w.Type, "Sliding"), strings.Contains(w.Type, "Count")
	timesOut, aligned := strings.Contains(w.Type, "CountTime"), !counts && w.Type != "SessionTimeWindows"
	for property, meaningless := range []bool{w.Slide != 0 && w.Slide != w.Size && !slides, w.Offset != 0 && !aligned, w.Timeout != 0 && !timesOut} {
		if meaningless {
			n.fault("window", fmt.Errorf("%s has no %s", w.Type, []string{"slide", "offset", "timeout"}[property]))
		}
	}
	length := n.milliseconds
	if counts {
		length = n.count
	}
	size := length("window.size", w.Size)
	slide := size
	if slides {
		slide = length("window.slide", w.Slide)
	}
	switch {
	case timesOut:
		return &operators.TimedCount{Size: size, Every: slide, Timeout: n.milliseconds("window.timeout", w.Timeout), Tumbles: !slides}, false
	case counts:
		return &operators.Count{Size: size, Every: slide, Partial: true}, false
	case !aligned:
		return operators.NewSession(0, size, time.UTC), false
	case size > slide*mostOverlaps:
		n.fault("window", errors.New("the size can be at most a million slides"))
	case math.Abs(w.Offset) > 24*60*60 || w.Offset != math.Trunc(w.Offset):
		n.fault("window.offset", errors.New("expected whole seconds, up to a day"))
	}
	return operators.NewHopping(size, slide, time.FixedZone("", int(w.Offset))), true
}

// addKeyedWindow reports whether each window has the rows of all keys, which it can with shares.
func (n *nodeBuilder) addKeyedWindow(w *keyedWindow, keys []string, shares bool) bool {
	shape, aligned := n.shape(w)
	window := operators.NewWindow(n.chain.Step("window"), shape, nil)
	if shares = shares && aligned; !shares {
		window.Keys = n.keys(keys)
	}
	n.addWindow(window, fmt.Sprintf("%v %q", *w, keys), n.g.byEventTime(w.Time))
	return shares
}

type aggregateProps struct {
	keyed
	Window  *keyedWindow `json:"window" doc:"The window of each key. Without one, it is the window that the rows come in, or all of a finite input."`
	Columns []struct {
		Name  string `json:"name" required:"true" syntax:"column" doc:"The column to give."`
		Fn    string `json:"fn" required:"true" choices:"SUM AVERAGE MAX MIN FIRST LAST COUNT ARRAY" doc:"Nulls are skipped. The first four take numbers and numeric text, and give null if the window has anything else."`
		Field string `json:"field" syntax:"column" doc:"The column to read. COUNT without one counts rows."`
	} `json:"columns" required:"true" doc:"The aggregates."`
}

var errNotNumeric = errors.New("not a number")

// numeric fails the aggregate on what is neither null, nor a number, nor the text of one.
func numeric(field expr.Eval) expr.Eval {
	return func(env *expr.Env) value.Value {
		v := field(env)
		if v.Kind() == value.Text {
			if number, ok := value.ParseNumber(strings.TrimSpace(v.Text())); ok {
				return number
			}
		}
		if !v.IsNumber() && !v.IsNull() {
			env.Err = errNotNumeric
		}
		return v
	}
}

func aggregatorOf(fn string) *funcs.Aggregator {
	if fn == "FIRST" {
		return funcs.First
	}
	name := cmp.Or(map[string]string{"AVERAGE": "avg", "LAST": "last_value", "ARRAY": "collect"}[fn], strings.ToLower(fn))
	declared, _ := funcs.Lookup(name).Aggregate([]value.Value{null, value.NewBool(true)}) // the second is last_value's
	skipsNulls := *declared
	skipsNulls.TakesNulls = false
	return &skipsNulls
}

func (n *nodeBuilder) planAggregate(p *aggregateProps) {
	var by grouper
	if p.Window == nil || n.addKeyedWindow(p.Window, p.Keys, true) {
		by = func() ([]expr.Eval, string) { return n.keys(p.Keys), fmt.Sprintf("%q", p.Keys) }
	}
	grouping := n.group(by, false)
	var parts []expr.Part
	for i, key := range n.fields("keys", p.Keys) {
		parts = append(parts, expr.Part{Name: p.Keys[i], Eval: key, Nulls: max(n.computed("", nil).Nulls, expr.KeepExplicit)})
	}
	for _, column := range p.Columns {
		computed := &operators.Aggregate{Text: column.Name, Aggregator: aggregatorOf(column.Fn), Arg: expr.Constant(value.NewBool(true))}
		if column.Field != "" && (column.Field != "*" || column.Fn != "COUNT") {
			n.within(n.at.groupedAt, func() { computed.Arg = n.field("column "+column.Name, column.Field) })
		} else if column.Fn != "COUNT" {
			n.fault("column "+column.Name, errors.New("field is required"))
		}
		if slices.Contains([]string{"SUM", "AVERAGE", "MAX", "MIN"}, column.Fn) {
			computed.Arg = numeric(computed.Arg)
		}
		if slices.ContainsFunc(parts, func(other expr.Part) bool { return other.Name == column.Name }) {
			n.fault("columns", fmt.Errorf("%q is given twice", column.Name))
		}
		describe(n.at.saved, column.Fn+" "+column.Field)
		grouping.Aggregates = append(grouping.Aggregates, computed)
		parts = append(parts, n.computed(column.Name, func(*expr.Env) value.Value { return computed.Result }))
	}
	n.addPass()
	n.amend(amendedRows{closed: true, columns: parts})
	n.at.grouped = false
}

type denoiseProps struct {
	keyed
	Window    keyedWindow `json:"window" required:"true" doc:"The window of each key."`
	Field     string      `json:"field" required:"true" syntax:"column" doc:"The column whose values are counted. Rows without it are dropped."`
	Algorithm string      `json:"algorithm" default:"MaxCountOfValue" choices:"MaxCountOfValue MinCountOfValue" doc:"Whether the most frequent value wins, or the least."`
}

func (n *nodeBuilder) planDenoise(p *denoiseProps) {
	n.addKeyedWindow(&p.Window, p.Keys, false)
	denoise := &operators.Denoise{Step: n.chain.Step("denoise"), Field: n.field("field", p.Field), Least: p.Algorithm == "MinCountOfValue"}
	denoise.Carry, n.at.window = n.newStage(nil), nil
	n.add(denoise, &denoise.Step, "", "")
}
