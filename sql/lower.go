package sql

import (
	"fmt"
	"slices"
	"strings"

	"runnel/sql/value"
)

// lowering rewrites the dialect as MySQL. The user's text never reaches
// sqlparser: token number 7 becomes the name t7 or the placeholder :t7, which
// also gives every node its position.
//
// MySQL lacks some of our operators and ranks others differently. So each is
// written between two MySQL operators of the right rank: a & b becomes
// t1 * :t2 * t3, and a.b becomes t1 ^ :t2 ^ t3. Whatever stands in brackets,
// and CASE, becomes a call named after the token that opens it.
type lowering struct {
	*tokens
	out strings.Builder
	// ends holds, for each token, the length of out once it has been written.
	ends        []int
	open        []group
	wantOperand bool
}

// The MySQL operators that stand in for ours, from the loosest rank to the tightest.
const (
	comparisonRank = "|"
	sumRank        = "+"
	productRank    = "*"
	pathRank       = "^"
)

var ranks = map[string]string{
	"=": comparisonRank, "!=": comparisonRank, "<>": comparisonRank, "<": comparisonRank, "<=": comparisonRank,
	">": comparisonRank, ">=": comparisonRank, "IN": comparisonRank, "LIKE": comparisonRank, "BETWEEN": comparisonRank,
	"+": sumRank, "-": sumRank, "|": sumRank, "^": sumRank,
	"*": productRank, "/": productRank, "%": productRank, "&": productRank,
}

// reserved words cannot start an operand. Any other keyword can be a column.
var reserved = strings.Fields("SELECT FROM WHERE AS AND OR WHEN THEN ELSE JOIN HAVING BETWEEN LIKE")

// The keywords worth suggesting for a stray word.
var (
	inGroup     = strings.Fields("AND BETWEEN LIKE WHEN THEN ELSE END")
	inStatement = strings.Fields("AND BETWEEN LIKE FROM WHERE GROUP ORDER HAVING LIMIT JOIN")
)

// group is a bracket or CASE that is still open; the statement itself is the outermost.
type group struct {
	opener *token
	closer string
	// inBetween is set from a BETWEEN up to the AND that belongs to it.
	inBetween bool
}

func (l *lowering) run() error {
	if err := l.expect("SELECT"); err != nil {
		return err
	}
	l.open = []group{{opener: &l.all[0]}}
	l.write("select", true)
	for l.wantOperand || l.peek().kind != endOfText {
		step := l.operator
		if l.wantOperand {
			step = l.operand
		}
		if err := step(l.takeIndexed()); err != nil {
			return err
		}
	}
	if len(l.open) > 1 {
		return l.unexpected(l.peek(), l.group().closer)
	}
	return nil
}

func (l *lowering) takeIndexed() (int, *token) {
	index := l.at
	return index, l.take()
}

func (l *lowering) group() *group { return &l.open[len(l.open)-1] }

// write adds MySQL text for the tokens taken so far, and says what must follow it.
func (l *lowering) write(text string, wantOperand bool) {
	l.out.WriteString(text + " ")
	for l.wantOperand = wantOperand; len(l.ends) < l.at; {
		l.ends = append(l.ends, l.out.Len())
	}
}

func (l *lowering) writeOperator(index int, rank string) {
	l.write(fmt.Sprintf("%s :t%d %[1]s", rank, index), true)
}

func (l *lowering) writeName(what string) error {
	index := l.at
	_, err := l.expectName(what)
	l.write(fmt.Sprintf("t%d", index), false)
	return err
}

func (l *lowering) openGroup(index int, closer string) error {
	if err := l.checkDepth(l.all[index], len(l.open)); err != nil {
		return err
	}
	l.open = append(l.open, group{opener: &l.all[index], closer: closer})
	l.write(fmt.Sprintf("t%d(", index), true)
	return nil
}

// closeGroup stretches the opening token over the group, which gives the node its span.
func (l *lowering) closeGroup(closer *token, text string) error {
	if l.group().closer != closer.key {
		return l.stray(closer)
	}
	l.group().opener.End = closer.End
	l.open = l.open[:len(l.open)-1]
	l.write(text, false)
	return nil
}

func (l *lowering) stray(t *token) error {
	if closer := l.group().closer; closer != "" {
		return l.unexpected(t, "an operator or "+closer, inGroup...)
	}
	return l.unexpected(t, "an operator, a comma, AS or the next clause", inStatement...)
}

func (l *lowering) operand(index int, t *token) error {
	switch {
	case t.key == "TRUE" || t.key == "FALSE":
		t.kind, t.value = literal, value.NewBool(t.key == "TRUE")
		l.write(fmt.Sprintf(":t%d", index), false)
	case t.key == "NULL" || t.key == "NIL":
		t.kind, t.value = literal, value.NewNull()
		l.write(fmt.Sprintf(":t%d", index), false)
	case t.kind == literal || t.key == "*":
		l.write(fmt.Sprintf(":t%d", index), false)
	case t.key == "-":
		// It heads the path that follows, so that -a.b negates a.b.
		l.write(fmt.Sprintf(":t%d", index), true)
		l.writeOperator(index, pathRank)
	case t.key == "NOT":
		l.write("not", true)
	case t.key == "(":
		return l.openGroup(index, ")")
	case t.key == "CASE":
		err := l.openGroup(index, "END")
		if l.write("case", true); l.accept("WHEN") {
			l.write("when", true)
		}
		return err
	case l.group().closer == "]" && (t.key == ":" || t.key == "]" && l.all[index-1].key == ":"):
		l.write("null", false)
		return l.operator(index, t)
	case t.key == "DISTINCT" && l.peek().isName() && !slices.Contains(reserved, l.peek().key):
		return l.text.Errorf(t, "DISTINCT is not part of the dialect; use GROUP BY")
	case !t.isName() || slices.Contains(reserved, t.key):
		return l.unexpected(t, "an expression")
	case t.kind == word && l.accept("("):
		if err := l.openGroup(index, ")"); err != nil || l.peek().key != ")" {
			return err
		}
		return l.closeGroup(l.take(), ")")
	default:
		l.write(fmt.Sprintf("t%d", index), false)
	}
	return nil
}

func (l *lowering) operator(index int, t *token) error {
	if t.key == "NOT" && slices.Contains([]string{"IN", "LIKE", "BETWEEN"}, l.peek().key) {
		index, t = l.takeIndexed() // the lift finds the NOT before it
	}
	if rank := ranks[t.key]; rank != "" {
		l.group().inBetween = l.group().inBetween || t.key == "BETWEEN"
		l.writeOperator(index, rank)
		return nil
	}
	switch closer := l.group().closer; {
	case t.key == "AND" && l.group().inBetween:
		l.group().inBetween = false
		l.writeOperator(index, comparisonRank)
	case t.key == "AND" || t.key == "OR" || t.key == "," && closer != "]":
		l.write(t.key, true)
	case t.key == "IS":
		l.accept("NOT")
		l.writeOperator(index, comparisonRank)
		if l.peek().key != "NULL" {
			return l.unexpected(l.peek(), "NULL or NOT NULL")
		}
	case t.key == "." || t.key == "->":
		if l.writeOperator(index, pathRank); t.key == "->" || l.peek().key != "*" {
			return l.writeName("a name")
		}
	case t.key == "[":
		l.writeOperator(index, pathRank)
		return l.openGroup(index, "]")
	case t.key == ":" && closer == "]":
		l.write(",", true)
	case t.key == ")" || t.key == "]":
		return l.closeGroup(t, ")")
	case t.key == "END":
		return l.closeGroup(t, "end)")
	case closer == "END" && (t.key == "WHEN" || t.key == "THEN" || t.key == "ELSE"):
		l.write(t.key, true)
	case t.key == "AS":
		l.write("as", false)
		return l.writeName("a name")
	case t.key == "EXCEPT" || t.key == "REPLACE" || t.key == "FILTER" || t.key == "OVER":
		return l.suffix(index, t)
	case l.group().opener.key == "OVER":
		l.write(",", false)
		return l.overKeyword(index, t)
	case closer == "":
		return l.clause(t)
	default:
		return l.stray(t)
	}
	return nil
}

// suffix opens the bracketed clause that may follow * or a call.
func (l *lowering) suffix(index int, t *token) error {
	l.writeOperator(index, pathRank)
	if err := l.expect("("); err != nil {
		return err
	}
	if err := l.openGroup(index, ")"); err != nil {
		return err
	}
	switch {
	case t.key == "FILTER":
		return l.expect("WHERE")
	case t.key == "OVER" && l.peek().key == ")":
		return l.closeGroup(l.take(), ")")
	case t.key == "OVER":
		return l.overKeyword(l.takeIndexed())
	}
	return nil
}

// overKeyword writes a keyword of OVER as one more argument, between the expressions.
func (l *lowering) overKeyword(index int, t *token) error {
	switch t.key {
	case "ASC", "DESC":
		l.write(fmt.Sprintf(":t%d", index), false)
		return nil
	case "PARTITION", "ORDER":
		if err := l.expect("BY"); err != nil {
			return err
		}
	case "WHEN":
	default:
		return l.unexpected(t, "PARTITION BY, ORDER BY or WHEN", "PARTITION", "ORDER", "WHEN")
	}
	l.write(fmt.Sprintf(":t%d,", index), true)
	return nil
}

func (l *lowering) clause(t *token) error {
	switch t.key {
	case "WHERE", "HAVING", "LIMIT", "ON":
		l.write(t.key, true)
	case "ASC", "DESC":
		l.write(t.key, false)
	case "INVISIBLE":
		if next := l.peek(); next.key != "," && next.key != "FROM" {
			return l.stray(t)
		}
		l.write("", false) // the lift finds it after its field
	case "GROUP", "ORDER":
		l.write(t.key+" by", true)
		return l.expect("BY")
	case "FROM", "JOIN":
		return l.source(t.key)
	case "INNER", "LEFT", "RIGHT", "FULL", "CROSS":
		// sqlparser keeps only some kinds of join, so the lift reads them from the tokens.
		l.accept("OUTER")
		if err := l.expect("JOIN"); err != nil {
			return err
		}
		return l.source("JOIN")
	case ";":
		if l.peek().kind != endOfText {
			return l.unexpected(l.peek(), "nothing after the semicolon")
		}
	default:
		return l.stray(t)
	}
	return nil
}

var afterSource = strings.Fields("AS WHERE GROUP HAVING ORDER LIMIT ON JOIN INNER LEFT RIGHT FULL CROSS")

func (l *lowering) source(keyword string) error {
	l.write(keyword, false)
	if next := l.peek(); slices.Contains(reserved, next.key) {
		return l.unexpected(next, "a stream")
	}
	if err := l.writeName("a stream"); err != nil {
		return err
	}
	// An alias needs no AS, but a misspelt keyword must not pass for one.
	if next := l.peek(); next.isName() && !slices.Contains(afterSource, next.key) {
		if then := l.all[l.at+1]; then.kind == endOfText || then.key == ";" || slices.Contains(afterSource, then.key) {
			return l.writeName("an alias")
		}
	}
	return nil
}
