package planner

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"runnel/operators"
	"runnel/sql"
	"runnel/sql/expr"
	"runnel/sql/funcs"
)

var noStatement = new(sql.Select)

// use makes a select list the text in hand, with its aliases.
func (b *builder) use(statement *sql.Select) {
	b.statement, b.Text = statement, statement.Text
	b.findAliases()
}

// compile parses a property that is a select list, and has it compiled.
func (n *nodeBuilder) compile(property, text string, compile func(*sql.Select)) {
	statement, err := sql.ParseFields(text, n.setting.Limits)
	if err == nil {
		n.use(statement)
		n.refuseRuleFunctions()
		compile(statement)
		err, n.Err = n.Err, nil
	}
	n.fault(property, err)
}

func (b *builder) fieldExprs() (nodes []sql.Expr) {
	for _, field := range b.statement.Fields {
		nodes = append(nodes, field.Expr)
	}
	return nodes
}

// refuseRuleFunctions refuses those that are about a rule's one WHERE or its one output.
func (n *nodeBuilder) refuseRuleFunctions() {
	for _, call := range n.find(named(funcs.Delay, funcs.LastHitCount, funcs.LastHitTime, funcs.LastAggHitCount, funcs.LastAggHitTime), n.fieldExprs()...) {
		n.Refuse(call, "%s is for SQL rules", call.Name)
	}
}

// expression is single, with what the expression needs computed first added before it is compiled.
func (n *nodeBuilder) expression(property, text string, compile func(sql.Expr)) {
	n.single(property, text, func(node sql.Expr) {
		n.prepare(false)
		compile(node)
	})
}

// single is compile for one expression without a name.
func (n *nodeBuilder) single(property, text string, compile func(sql.Expr)) {
	n.compile(property, text, func(statement *sql.Select) {
		switch first := statement.Fields[0]; {
		case len(statement.Fields) > 1:
			n.Refuse(statement.Fields[1].Expr, "expected one expression")
		case first.Alias != nil:
			n.Refuse(first.Alias, "AS does not belong here")
		default:
			compile(first.Expr)
		}
	})
}

// prepare adds the operators that the select list in hand needs. Its aggregates make one row of each window if it groups, and are else given to every row.
func (n *nodeBuilder) prepare(groups bool) {
	nodes := n.fieldExprs()
	aggregates := n.find(isAggregate, nodes...)
	switch {
	case n.at.grouped || len(aggregates) == 0:
	case groups:
		n.group(nil, true)
	default:
		n.needFrame(aggregates[0].Name)
		n.planBroadcast(nil)
		n.at.window, n.Blocking = nil, true
	}
	if n.uses(named(funcs.RowNumber), nodes...) {
		n.needFrame("row_number")
		n.addAsInSQL(func() { n.planRowNumbers(&outline{outputs: nodes}) })
	}
	if n.uses(func(call *sql.Call) bool { return declarationOf(call).Analytic != nil }, nodes...) {
		analyze := &operators.Analyze{Step: n.chain.Step("analytic")}
		n.addPart(analyze, &analyze.Step)
		n.early = &spot{analyze, n.at, len(n.nodes) - 1}
		n.late, n.final, n.at.window, n.at.untouched = n.early, n.early, nil, nil
	}
}

func (n *nodeBuilder) needFrame(what string) {
	if n.at.frame == nil && !n.at.faulty {
		n.fault("", errors.New(what+" needs a window before it"))
	}
}

// field reads a column by its name or, failing that, by the path that the dots in it make.
func (n *nodeBuilder) field(property, name string) expr.Eval {
	whole, path := n.at.read(part{path: []string{name}}).Eval, strings.Split(name, ".")
	var nested expr.Eval
	if len(path) > 1 {
		nested = n.at.read(part{path: path}).Eval
	}
	switch {
	case whole == nil && nested == nil:
		n.fault(property, n.noColumn(name))
		return expr.Constant(null)
	case nested == nil:
		return whole
	case whole == nil:
		return nested
	}
	return either(whole, nested)
}

func (n *nodeBuilder) fields(property string, names []string) (evals []expr.Eval) {
	for i, name := range names {
		if evals = append(evals, n.field(property, name)); slices.Contains(names[:i], name) {
			n.fault(property, fmt.Errorf("%q is given twice", name))
		}
	}
	return evals
}

func (n *nodeBuilder) keys(names []string) []expr.Eval {
	return append(n.fields("keys", names), n.partition()...)
}

// amend makes the rows from here on some with other columns.
func (n *nodeBuilder) amend(amended amendedRows) {
	n.noteAdded(amended.columns...)
	amended.under, amended.home, amended.node, amended.found = n.at.rows, n.at.stage, n.Name, found{}
	n.at.rows, n.at.window, n.at.untouched = &amended, nil, nil
}

// noteAdded passes over a column such as that of avg(t) AS t, since the rows have one of that name too.
func (n *nodeBuilder) noteAdded(columns ...expr.Part) {
	for _, column := range columns {
		if n.at.grouped && !slices.ContainsFunc(n.fieldExprs(), func(node sql.Expr) bool { return mentions(node, column.Name) }) {
			n.at.ofGroups = append(slices.Clip(n.at.ofGroups), column.Name)
		}
	}
}

// computed returns the part for a value that a node gives a column.
func (n *nodeBuilder) computed(name string, eval expr.Eval) expr.Part {
	if n.options.SendNilField {
		return expr.Part{Name: name, Eval: eval, Nulls: expr.KeepNulls}
	}
	return expr.Part{Name: name, Eval: eval}
}

// newCompute adds the operator, or goes on with the last one if that is of its kind.
func (n *nodeBuilder) newCompute() *operators.Compute {
	if last := len(n.nodes) - 1; last >= 0 {
		if compute, ok := n.nodes[last].operator.(*operators.Compute); ok {
			return compute
		}
	}
	compute := &operators.Compute{Step: n.chain.Step("compute")}
	n.addPart(compute, &compute.Step)
	return compute
}

// setColumn computes a column, which the rows have from here on.
func (n *nodeBuilder) setColumn(column expr.Part, dropped ...string) {
	name := column.Name
	column.Eval = n.newCompute().Add(column.Eval)
	last, ok := n.at.rows.(*amendedRows)
	if !ok || last.home != n.at.stage || last.object != nil || dropped != nil || slices.Contains(last.dropped, name) {
		n.amend(amendedRows{columns: []expr.Part{column}, dropped: dropped})
		return
	}
	// One amendment builds the row in one go.
	n.noteAdded(column)
	merged := *last
	merged.columns, merged.node, merged.found = slices.Clone(last.columns), n.Name, found{}
	if i := slices.IndexFunc(last.columns, func(other expr.Part) bool { return other.Name == name }); i >= 0 {
		merged.columns[i] = column
	} else {
		merged.columns = append(merged.columns, column)
	}
	n.at.rows, n.at.window, n.at.untouched = &merged, nil, nil
}

func (n *nodeBuilder) addPass() {
	pass := &operators.Pass{Step: n.chain.Step("")}
	n.add(pass, &pass.Step, "", "")
}
