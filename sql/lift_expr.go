package sql

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/xwb1989/sqlparser"

	"runnel/sql/value"
)

func spanning(first, last Expr) Span { return Span{first.Pos().Start, last.Pos().End} }

func (l *lifting) expr(node sqlparser.Expr) Expr {
	switch node := node.(type) {
	case nil, *sqlparser.NullVal: // a part that was left out
		return nil
	case *sqlparser.ColName:
		return l.token(node.Name.String()).name()
	case *sqlparser.SQLVal:
		t := l.token(string(node.Val))
		if t.key == "*" {
			return &Star{Span: t.Span}
		}
		if t.kind != literal {
			return l.fail(t, "%s does not belong here", l.text.Excerpt(t))
		}
		return &Literal{Span: t.Span, Value: t.value}
	case *sqlparser.AndExpr:
		return binary("AND", l.expr(node.Left), l.expr(node.Right))
	case *sqlparser.OrExpr:
		return binary("OR", l.expr(node.Left), l.expr(node.Right))
	case *sqlparser.NotExpr:
		operand := l.expr(node.Expr)
		before := l.tokenAt(operand.Pos().Start)
		return &Unary{Span: spanning(l.all[max(before, 1)-1], operand), Op: "NOT", Operand: operand}
	case *sqlparser.FuncExpr:
		return l.group(node)
	case *sqlparser.BinaryExpr:
		return l.chain(node)
	}
	return l.fail(l.all[0], "the statement is not in the dialect")
}

func binary(op string, left, right Expr) Expr {
	return &Binary{Span: spanning(left, right), Op: op, Left: left, Right: right}
}

// group lifts brackets, CASE or a call.
func (l *lifting) group(node *sqlparser.FuncExpr) Expr {
	opener := l.token(node.Name.String())
	switch opener.key {
	case "CASE":
		return l.caseExpr(opener.Span, node.Exprs[0].(*sqlparser.AliasedExpr).Expr.(*sqlparser.CaseExpr))
	case "(":
		list := l.exprs(node.Exprs)
		if len(list) > 1 {
			return l.fail(opener, "a list in brackets can only follow IN")
		}
		list[0].(interface{ widen(Span) }).widen(opener.Span)
		return list[0]
	case "CAST":
		if len(node.Exprs) == 1 {
			field := l.fields(node.Exprs)[0]
			args := []Expr{field.Expr}
			if field.Alias != nil {
				args = append(args, &Literal{Span: field.Alias.Span, Value: value.NewText(field.Alias.Name)})
			}
			return &Call{Span: opener.Span, Name: "cast", Args: args}
		}
	}
	return &Call{Span: opener.Span, Name: strings.ToLower(opener.value.Text()), Args: l.exprs(node.Exprs)}
}

// widen takes the brackets around a node into its span.
func (s *Span) widen(to Span) { *s = to }

func (l *lifting) caseExpr(span Span, node *sqlparser.CaseExpr) Expr {
	lifted := &Case{Span: span, Operand: l.expr(node.Expr), Else: l.expr(node.Else)}
	for _, branch := range node.Whens {
		lifted.When, lifted.Then = append(lifted.When, l.expr(branch.Cond)), append(lifted.Then, l.expr(branch.Val))
	}
	return lifted
}

// link is one of our operators and the operand to its right.
type link struct {
	index   int
	op      *token
	operand sqlparser.Expr
}

// chain lifts a run of operators of one rank, left to right.
func (l *lifting) chain(node *sqlparser.BinaryExpr) Expr {
	var links []link
	first, rank := sqlparser.Expr(node), node.Operator
	for ok := true; ok && node.Operator == rank; node, ok = first.(*sqlparser.BinaryExpr) {
		inner := node.Left.(*sqlparser.BinaryExpr)
		index := tokenIndex(string(inner.Right.(*sqlparser.SQLVal).Val))
		links, first = append(links, link{index, &l.all[index], node.Right}), inner.Left
	}
	slices.Reverse(links)
	if rank == pathRank {
		l.err = cmp.Or(l.err, l.checkDepth(links[0].op, len(links)))
		return l.path(first, links)
	}
	left := l.expr(first)
	for len(links) > 0 {
		left, links = l.infix(left, links)
	}
	return left
}

// infix applies the first link, or for BETWEEN the first two, and returns the rest.
func (l *lifting) infix(left Expr, links []link) (Expr, []link) {
	op, rest := links[0].op.key, links[1:]
	negated := l.all[links[0].index-1].key == "NOT"
	if list, ok := links[0].operand.(*sqlparser.FuncExpr); ok && op == "IN" {
		if opener := l.token(list.Name.String()); opener.key == "(" {
			return &In{Span: spanning(left, opener), Operand: left, List: l.exprs(list.Exprs), Not: negated}, rest
		}
	}
	right := l.expr(links[0].operand)
	switch span := spanning(left, right); {
	case op == "IN":
		return &In{Span: span, Operand: left, Array: right, Not: negated}, rest
	case op == "BETWEEN" && len(rest) > 0 && rest[0].op.key == "AND":
		high := l.expr(rest[0].operand)
		return &Between{Span: spanning(left, high), Operand: left, Low: right, High: high, Not: negated}, rest[1:]
	case op == "BETWEEN" || op == "AND":
		return l.fail(links[0].op, "write BETWEEN low AND high"), rest
	case op == "IS":
		if _, ok := right.(*Literal); !ok {
			return l.fail(right, "write IS NULL or IS NOT NULL"), rest
		}
		if l.all[links[0].index+1].key == "NOT" {
			return &Unary{Span: span, Op: "IS NOT NULL", Operand: left}, rest
		}
		return &Unary{Span: span, Op: "IS NULL", Operand: left}, rest
	case op == "LIKE" && negated:
		op = "NOT LIKE"
	case op == "<>":
		op = "!="
	}
	return binary(op, left, right), rest
}

// path lifts an operand with the minus signs before it and the steps and clauses after it.
func (l *lifting) path(first sqlparser.Expr, links []link) Expr {
	if len(links) > 0 && links[0].op.key == "-" {
		operand := l.path(links[0].operand, links[1:])
		span := spanning(links[0].op, operand)
		if number, ok := operand.(*Literal); ok && number.Value.IsNumber() {
			return &Literal{Span: span, Value: negative(number.Value)}
		}
		return &Unary{Span: span, Op: "-", Operand: operand}
	}
	of := l.expr(first)
	for _, step := range links {
		if group, ok := step.operand.(*sqlparser.FuncExpr); ok {
			of = l.suffix(of, step.op, group.Exprs)
		} else {
			of = l.member(of, step)
		}
	}
	return of
}

func negative(number value.Value) value.Value {
	negated, _ := value.Subtract(value.NewBigint(0), number)
	if negated.Kind() == value.Int && negated.Int() == math.MinInt64 {
		return value.NewBigint(math.MinInt64) // its digits alone do not fit a BIGINT
	}
	return negated
}

func (l *lifting) member(of Expr, step link) Expr {
	switch name := l.expr(step.operand).(type) {
	case *Name:
		return &Member{Span: spanning(of, name), Of: of, Name: name, Arrow: step.op.key == "->"}
	case *Star:
		if stream, ok := of.(*Name); ok {
			return &Star{Span: spanning(of, name), Stream: stream}
		}
	}
	return l.fail(step.op, "only a stream can stand before .*; to spread an object use extract")
}

// suffix applies what stands in brackets after an operand.
func (l *lifting) suffix(of Expr, opener *token, content sqlparser.SelectExprs) Expr {
	span := spanning(of, opener)
	star, _ := of.(*Star)
	call, _ := of.(*Call)
	switch {
	case opener.key == "[" && len(content) == 1:
		return &Index{Span: span, Of: of, At: l.exprs(content)[0]}
	case opener.key == "[" && len(content) == 2:
		bounds := l.exprs(content)
		return &Slice{Span: span, Of: of, From: bounds[0], To: bounds[1]}
	case opener.key == "EXCEPT" && star != nil:
		for _, item := range l.exprs(content) {
			name, ok := item.(*Name)
			if !ok {
				return l.fail(item, "EXCEPT takes the names of columns")
			}
			star.Span, star.Except = span, append(star.Except, name)
		}
	case opener.key == "REPLACE" && star != nil:
		for _, field := range l.fields(content) {
			if field.Alias == nil {
				return l.fail(field.Expr, "write REPLACE(expression AS column)")
			}
			star.Span, star.Replace = span, append(star.Replace, field)
		}
	case opener.key == "FILTER" && call != nil && call.Filter == nil && len(content) == 1:
		call.Span, call.Filter = span, l.exprs(content)[0]
	case opener.key == "OVER" && call != nil && call.Over == nil:
		call.Span, call.Over = span, l.over(content)
	default:
		return l.fail(opener, "%s does not belong here", l.text.Excerpt(opener))
	}
	return of
}

func (l *lifting) over(content sqlparser.SelectExprs) *Over {
	over, section := &Over{}, ""
	for i, item := range content {
		if marker, ok := item.(*sqlparser.AliasedExpr).Expr.(*sqlparser.SQLVal); ok {
			if t := l.token(string(marker.Val)); t.kind == word {
				switch {
				case t.key != "ASC" && t.key != "DESC":
					section = t.key
				case section == "ORDER":
					over.OrderBy[len(over.OrderBy)-1].Descending = t.key == "DESC"
				default:
					l.fail(t, "%s belongs to ORDER BY", t.key)
				}
				continue
			}
		}
		switch expr := l.exprs(content[i : i+1])[0]; {
		case section == "PARTITION":
			over.PartitionBy = append(over.PartitionBy, expr)
		case section == "ORDER":
			over.OrderBy = append(over.OrderBy, Order{Expr: expr})
		case over.When == nil:
			over.When = expr
		default:
			l.fail(expr, "OVER takes one WHEN condition")
		}
	}
	return over
}
