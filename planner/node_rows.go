package planner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"runnel/internal/props"
	"runnel/operators"
	"runnel/planner/graph"
	"runnel/sql"
	"runnel/sql/expr"
	"runnel/sql/value"
)

// rowKinds are the operators that look at one row at a time.
func rowKinds() []*OperatorKind {
	return []*OperatorKind{
		declareOperator(OperatorKind{Name: "filter", Outputs: []string{"true", "false"}, Doc: "Passes on the rows for which a condition holds. A second output gets the others."}, (*nodeBuilder).planFilter),
		declareOperator(OperatorKind{Name: "switch", OutputsFrom: "cases", Doc: "Sends a row to the output of each case that holds. One more output gets those that meet none."}, (*nodeBuilder).planSwitch),
		declareOperator(OperatorKind{Name: "pick", Doc: "Chooses and computes the columns, as a select list does."}, (*nodeBuilder).planPick),
		declareOperator(OperatorKind{Name: "function", Doc: "Adds one column, even if its value is null."}, (*nodeBuilder).planFunction),
		declareOperator(OperatorKind{Name: "compute", Doc: "Adds or replaces columns, of which a later one sees an earlier."}, (*nodeBuilder).planCompute),
		declareOperator(OperatorKind{Name: "valuemap", Doc: "Replaces a value by what a list has for its text."}, (*nodeBuilder).planValueMap),
		declareOperator(OperatorKind{Name: "flatten", Doc: "Replaces objects and arrays by their leaves, as in a_b and a_0. Two of one name fail the row."}, (*nodeBuilder).planFlatten),
		declareOperator(OperatorKind{Name: "nest", Doc: "Moves some columns into one object."}, (*nodeBuilder).planNest),
		declareOperator(OperatorKind{Name: graph.Pass, Doc: "Passes rows on as they are, where edges meet or part."}, func(n *nodeBuilder, _ *struct{}) { n.addPass() }),
		// It has been expanded by now.
		declareOperator(OperatorKind{Name: graph.Subflow, Shelf: "advanced", Doc: "Runs a stored flow as one step."}, func(*nodeBuilder, *graph.SubflowProps) {}),
	}
}

type filterProps struct {
	Expr string `json:"expr" required:"true" syntax:"sql" doc:"The condition. Null counts as false."`
}

func (n *nodeBuilder) planFilter(p *filterProps) {
	filter := &operators.Filter{Step: n.chain.Step("filter")}
	n.expression("expr", p.Expr, func(condition sql.Expr) { filter.Test, filter.Guards = n.Test(condition), n.Guards(condition) })
	if n.at.window, n.outputs = nil, 2; len(n.g.Topo.Edges[n.Name]) > 1 {
		n.addSwitch([]expr.Test{filter.Test}, false)
		return
	}
	n.addPart(filter, &filter.Step)
}

type switchProps struct {
	Cases            []string `json:"cases" required:"true" syntax:"sql" doc:"A condition for each output."`
	StopAtFirstMatch bool     `json:"stopAtFirstMatch" doc:"Send a row only to the first case that holds."`
}

func (n *nodeBuilder) planSwitch(p *switchProps) {
	tests := make([]expr.Test, len(p.Cases))
	for i, text := range p.Cases {
		n.expression(fmt.Sprint("case ", i+1), text, func(condition sql.Expr) { tests[i] = n.Test(condition) })
	}
	n.addSwitch(tests, p.StopAtFirstMatch)
}

func (n *nodeBuilder) addSwitch(tests []expr.Test, stopAtFirst bool) {
	route := &operators.Switch{Step: n.chain.Step("switch"), Cases: tests, StopAtFirst: stopAtFirst, Met: make([]int64, len(tests)+1)}
	n.addPart(route, &route.Step)
	n.Switch = route
	n.at.window, n.outputs, n.route = nil, len(tests)+1, func(ways []operators.Operator) { route.Ways = ways }
}

type pickProps struct {
	Fields []string `json:"fields" required:"true" syntax:"sql" doc:"Columns, * or expressions, each with an optional AS name."`
	IsAgg  bool     `json:"isAgg" doc:"Make one row of each window or group. A field with an aggregate does so anyway."`
}

func (n *nodeBuilder) planPick(p *pickProps) {
	n.compile("fields", strings.Join(p.Fields, "\n,"), func(*sql.Select) {
		if p.IsAgg && !n.at.grouped {
			n.group(nil, true)
		}
		n.prepare(true)
		n.addAsInSQL(n.planUnnest)
		parts, compute := n.selectList(), n.newCompute()
		if slices.ContainsFunc(parts, func(p expr.Part) bool { return p.Spread }) {
			n.amend(amendedRows{object: compute.Add(expr.Object(parts))})
			return
		}
		for i := range parts {
			parts[i].Eval = compute.Add(parts[i].Eval)
		}
		n.amend(amendedRows{closed: true, columns: parts})
	})
}

type functionProps struct {
	Expr string `json:"expr" required:"true" syntax:"sql" doc:"An expression, with AS and the column's name."`
}

func (n *nodeBuilder) planFunction(p *functionProps) {
	n.compile("expr", p.Expr, func(statement *sql.Select) {
		if len(statement.Fields) > 1 {
			n.Refuse(statement.Fields[1].Expr, "expected one expression")
		}
		n.prepare(true)
		field := statement.Fields[0]
		name := newOutputNames(map[string]*sql.Name{}).defaultName(n.fieldExpr(field))
		n.setColumn(expr.Part{Name: name, Eval: n.Value(n.fieldExpr(field)), Nulls: expr.KeepNulls}) // as in eKuiper
	})
}

type computeProps struct {
	Columns []struct {
		Name string `json:"name" required:"true" syntax:"column" doc:"The column to set."`
		Expr string `json:"expr" required:"true" syntax:"sql" doc:"Its value."`
		Type string `json:"type" choices:"STRING INTEGER LONG FLOAT DOUBLE BOOLEAN OBJECT" doc:"What to convert it to. It is null if it cannot be."`
	} `json:"columns" required:"true" doc:"The columns, in order."`
}

func (n *nodeBuilder) planCompute(p *computeProps) {
	for _, column := range p.Columns {
		eval := expr.Constant(null)
		n.expression("column "+column.Name, column.Expr, func(node sql.Expr) { eval = converted(n.Value(node), column.Type) })
		n.setColumn(n.computed(column.Name, eval))
	}
}

var typeKinds = map[string]value.Kind{
	"STRING": value.Text, "INTEGER": value.Int, "LONG": value.Int, "FLOAT": value.Float, "DOUBLE": value.Float, "BOOLEAN": value.Bool,
}

// ConvertTo returns a value as one of compute's types, or null if it cannot be. An INTEGER has 32 bits.
func ConvertTo(typeName string, v value.Value, arena *value.Arena) value.Value {
	const deepest = 128
	var err error
	switch {
	case v.IsNull():
	case typeName != "OBJECT":
		v, err = v.Cast(typeKinds[typeName], arena)
	case v.Kind() == value.Text:
		v, err = value.ParseJSON(v.Bytes(), deepest, arena)
	}
	if err != nil || typeName == "OBJECT" && v.Kind() < value.Array || typeName == "INTEGER" && (v.Int() > math.MaxInt32 || v.Int() < math.MinInt32) {
		return null
	}
	return v
}

func converted(eval expr.Eval, typeName string) expr.Eval {
	if typeName == "" {
		return eval
	}
	return func(env *expr.Env) value.Value { return ConvertTo(typeName, eval(env), env.Arena) }
}

type valueMapProps struct {
	Field   string          `json:"field" required:"true" syntax:"column" doc:"The column to look up."`
	Into    string          `json:"into" syntax:"column" doc:"The column to set, if it is another."`
	Map     props.Set       `json:"map" required:"true" doc:"The new value for each text."`
	Default json.RawMessage `json:"default" doc:"The value where none matches. Without it the value stays."`
}

func (n *nodeBuilder) planValueMap(p *valueMapProps) {
	arena := new(value.Arena) // the values live in it
	parse := func(text json.RawMessage) value.Value {
		parsed, err := value.ParseJSON(text, sql.MaxDepth, arena)
		n.fault("map", err)
		return parsed
	}
	mapped := make(map[string]value.Value, len(p.Map))
	for text, given := range p.Map {
		mapped[text] = parse(given)
	}
	var fallback value.Value
	if p.Default != nil {
		fallback = parse(p.Default)
	}
	field := n.field("field", p.Field)
	n.setColumn(n.computed(cmp.Or(p.Into, p.Field), func(env *expr.Env) value.Value {
		v := field(env)
		if !v.IsNull() {
			text, _ := v.Cast(value.Text, env.Arena) // any value has one
			if replaced, matches := mapped[text.Text()]; matches {
				return replaced
			}
		}
		if p.Default != nil {
			return fallback
		}
		return v
	}))
}

type flattenProps struct {
	Fields    []string `json:"fields" syntax:"column" doc:"The columns to flatten, if not all."`
	Separator *string  `json:"separator" default:"\"_\"" doc:"What stands between the parts of a name."`
}

func (n *nodeBuilder) planFlatten(p *flattenProps) {
	n.fields("fields", p.Fields)
	flat := operators.Flatten(n.edgePart(part{}).Eval, p.Fields, *cmp.Or(p.Separator, new("_")))
	n.amend(amendedRows{object: n.newCompute().Add(flat)})
}

type nestProps struct {
	Into   string   `json:"into" required:"true" syntax:"column" doc:"The column for the object."`
	Fields []string `json:"fields" required:"true" syntax:"column" doc:"The columns to move. Those that a row lacks are left out."`
}

func (n *nodeBuilder) planNest(p *nestProps) {
	var parts []expr.Part
	for i, eval := range n.fields("fields", p.Fields) {
		parts = append(parts, expr.Part{Name: p.Fields[i], Eval: eval, Nulls: expr.KeepExplicit})
	}
	n.setColumn(n.computed(p.Into, expr.Object(parts)), p.Fields...)
}
