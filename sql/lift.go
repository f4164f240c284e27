package sql

import (
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"

	"runnel/sql/value"

	"github.com/xwb1989/sqlparser"
)

// ParseSelect parses a SELECT statement.
func ParseSelect(text string, limits Limits) (*Select, error) {
	tokens, err := tokenize(Text(text), limits)
	if err != nil {
		return nil, err
	}
	return parseSelect(tokens)
}

// ParseFields parses a select list alone. The statement has nothing else.
func ParseFields(text string, limits Limits) (*Select, error) {
	tokens, err := tokenize(Text(text), limits)
	if err != nil {
		return nil, err
	}
	last := len(tokens.all) - 1
	end := tokens.all[last]
	tokens.all = slices.Concat([]token{{kind: word, key: "SELECT"}}, tokens.all[:last],
		[]token{{Span: end.Span, kind: word, key: "FROM"}, {Span: end.Span, kind: quotedName, value: value.NewText("rows")}, end})
	return parseSelect(tokens)
}

func parseSelect(tokens *tokens) (*Select, error) {
	lowered := lowering{tokens: tokens}
	if err := lowered.run(); err != nil {
		return nil, err
	}
	tree, err := parseLowered(lowered.out.String())
	if err != nil {
		return nil, lowered.explain(err)
	}
	lifter := lifting{tokens: tokens}
	statement := lifter.statement(tree.(*sqlparser.Select))
	return statement, lifter.err
}

// recentTrees has those of short lowered statements, which are the same for rules that differ only in names and constants.
// Nothing changes a tree.
var recentTrees = struct {
	sync.Mutex
	byText map[string]sqlparser.Statement
}{byText: map[string]sqlparser.Statement{}}

func parseLowered(text string) (sqlparser.Statement, error) {
	const mostTrees, longestText = 16, 1 << 10
	if len(text) > longestText {
		return sqlparser.Parse(text)
	}
	recentTrees.Lock()
	defer recentTrees.Unlock()
	if tree := recentTrees.byText[text]; tree != nil {
		return tree, nil
	}
	tree, err := sqlparser.Parse(text)
	if len(recentTrees.byText) == mostTrees {
		clear(recentTrees.byText)
	}
	if err == nil {
		recentTrees.byText[text] = tree
	}
	return tree, err
}

// explain moves sqlparser's error, which says only where it stopped, into the user's text.
func (l *lowering) explain(err error) error {
	_, after, _ := strings.Cut(err.Error(), "at position ")
	digits, _, _ := strings.Cut(after, " ")
	position, _ := strconv.Atoi(digits)
	culprit := &l.all[sort.SearchInts(l.ends, position)]
	return l.text.Errorf(culprit, "%s does not belong here; the order is SELECT, FROM, JOIN, WHERE, GROUP BY, "+
		"HAVING, ORDER BY, LIMIT, and each WHEN needs a THEN", l.text.Excerpt(culprit))
}

// lifting converts sqlparser's tree of a lowered statement. It notes the first
// error and goes on with stand-ins, which keeps the conversions short.
type lifting struct {
	*tokens
	err error
}

func (l *lifting) fail(at Expr, format string, args ...any) Expr {
	if l.err == nil {
		l.err = l.text.Errorf(at, format, args...)
	}
	return &Literal{Span: at.Pos()}
}

func tokenIndex(lowered string) int {
	index, _ := strconv.Atoi(strings.TrimLeft(lowered, ":t"))
	return index
}

func (l *lifting) token(lowered string) *token { return &l.all[tokenIndex(lowered)] }

// tokenAt returns the index of the first token that starts at or after an offset.
func (l *lifting) tokenAt(offset int) int {
	return sort.Search(len(l.all)-1, func(i int) bool { return l.all[i].Start >= offset })
}

func (l *lifting) statement(tree *sqlparser.Select) *Select {
	s := &Select{Text: l.text, Fields: l.fields(tree.SelectExprs)}
	for i, field := range s.Fields {
		end := field.Expr.Pos().End
		if field.Alias != nil {
			end = field.Alias.End
		}
		s.Fields[i].Invisible = l.all[l.tokenAt(end)].key == "INVISIBLE"
	}
	l.sources(s, tree.From[0])
	if len(tree.From) > 1 {
		l.fail(s.From.Stream, "FROM takes one stream; add others with JOIN")
	}
	if tree.Where != nil {
		s.Where = l.expr(tree.Where.Expr)
	}
	for _, key := range tree.GroupBy {
		s.GroupBy = append(s.GroupBy, l.expr(key))
	}
	if tree.Having != nil {
		s.Having = l.expr(tree.Having.Expr)
	}
	for _, key := range tree.OrderBy {
		s.OrderBy = append(s.OrderBy, Order{Expr: l.expr(key.Expr), Descending: key.Direction == sqlparser.DescScr})
	}
	if tree.Limit != nil {
		if s.Limit = l.expr(tree.Limit.Rowcount); tree.Limit.Offset != nil {
			l.fail(s.Limit, "LIMIT takes one number")
		}
	}
	return s
}

func (l *lifting) sources(s *Select, from sqlparser.TableExpr) {
	join, ok := from.(*sqlparser.JoinTableExpr)
	if !ok {
		s.From, _ = l.source(from)
		return
	}
	l.sources(s, join.LeftExpr)
	source, index := l.source(join.RightExpr)
	kind := "INNER"
	if before := index - 2; before > 0 && l.err == nil {
		if l.all[before].key == "OUTER" {
			before--
		}
		if key := l.all[before].key; slices.Contains([]string{"LEFT", "RIGHT", "FULL", "CROSS"}, key) {
			kind = key
		}
	}
	s.Joins = append(s.Joins, Join{Source: source, Kind: kind, On: l.expr(join.Condition.On)})
}

// source also returns the index of the stream's token.
func (l *lifting) source(from sqlparser.TableExpr) (Source, int) {
	table, ok := from.(*sqlparser.AliasedTableExpr)
	if !ok {
		l.fail(l.all[0], "FROM and JOIN take the name of a stream")
		return Source{}, 0
	}
	index := tokenIndex(sqlparser.GetTableName(table.Expr).String())
	if index == 0 { // sqlparser's stand-in for a missing FROM
		l.fail(l.all[len(l.all)-1], "expected FROM, but the statement ends")
	}
	source := Source{Stream: *l.all[index].name(), Alias: l.all[index].value.Text()}
	if !table.As.IsEmpty() {
		source.Alias = l.token(table.As.String()).value.Text()
	}
	return source, index
}

func (l *lifting) fields(list sqlparser.SelectExprs) []Field {
	fields := make([]Field, len(list))
	for i, item := range list {
		aliased := item.(*sqlparser.AliasedExpr) // * is lowered to a placeholder
		if fields[i].Expr = l.expr(aliased.Expr); !aliased.As.IsEmpty() {
			fields[i].Alias = l.token(aliased.As.String()).name()
		}
	}
	return fields
}

func (l *lifting) exprs(list sqlparser.SelectExprs) []Expr {
	exprs := make([]Expr, len(list))
	for i, field := range l.fields(list) {
		if exprs[i] = field.Expr; field.Alias != nil {
			l.fail(field.Alias, "AS does not belong here")
		}
	}
	return exprs
}
