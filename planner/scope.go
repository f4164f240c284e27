package planner

import (
	"fmt"
	"slices"
	"strings"

	"runnel/internal/codec"
	"runnel/internal/suggest"
	"runnel/sql"
	"runnel/sql/expr"
	"runnel/sql/value"
)

// scope resolves the names of one statement, and collects the columns that it reads.
type scope struct {
	statement *sql.Select
	stream    *sql.Stream
	compiler  *expr.Compiler
	aliases   map[string]*alias
	// defining is the alias whose expression is being compiled. There its name means the column.
	defining *alias
	columns  []*value.Column
	byPath   map[string]*value.Column
}

type alias struct {
	field     sql.Field
	eval      expr.Eval
	compiling bool
}

func newScope(statement *sql.Select, stream *sql.Stream) *scope {
	s := &scope{statement: statement, stream: stream, aliases: map[string]*alias{}, byPath: map[string]*value.Column{}}
	s.compiler = &expr.Compiler{Text: statement.Text, Scope: s}
	for _, field := range statement.Fields {
		if field.Alias == nil {
			continue
		}
		if s.aliases[field.Alias.Name] != nil {
			s.compiler.Refuse(field.Alias, "the alias %q is used twice", field.Alias.Name)
		}
		s.aliases[field.Alias.Name] = &alias{field: field}
	}
	return s
}

func (s *scope) Functions() []string { return []string{"meta", "mqtt"} }

// Resolve implements expr.Scope.
func (s *scope) Resolve(node sql.Expr) (expr.Binding, error) {
	switch node := node.(type) {
	case *sql.Star:
		return expr.Binding{Eval: expr.Object(s.star(node, expr.OmitNulls))}, nil
	case *sql.Call:
		if slices.Contains(s.Functions(), node.Name) {
			return s.meta(node)
		}
	case *sql.Name, *sql.Member:
		path, qualified := s.path(node)
		if path == nil {
			break
		}
		if target := s.aliases[path[0].Name]; target != nil && target != s.defining && !qualified {
			if len(path) > 1 {
				break // the compiler takes the members one at a time
			}
			return expr.Binding{Eval: s.alias(target, node)}, nil
		}
		return expr.Binding{Column: s.column(names(path), false)}, s.checkDeclared(path[0])
	}
	return expr.Binding{}, nil
}

// path returns the names of a.b.c, less a leading stream, or nil if node is not such a path.
func (s *scope) path(node sql.Expr) (path []*sql.Name, qualified bool) {
	switch node := node.(type) {
	case *sql.Name:
		return []*sql.Name{node}, false
	case *sql.Member:
		if first, ok := node.Of.(*sql.Name); ok && !node.Arrow && s.isStream(first.Name) {
			return []*sql.Name{node.Name}, true
		}
		if path, qualified = s.path(node.Of); path != nil {
			return append(path, node.Name), qualified
		}
	}
	return nil, false
}

func names(path []*sql.Name) []string {
	list := make([]string, len(path))
	for i, name := range path {
		list[i] = name.Name
	}
	return list
}

func (s *scope) isStream(name string) bool {
	return name == s.statement.From.Alias || name == s.stream.Name
}

func (s *scope) checkDeclared(name *sql.Name) error {
	declared := codec.ColumnNames(s.stream)
	if declared == nil || slices.Contains(declared, name.Name) {
		return nil
	}
	return s.statement.Text.Errorf(name, "stream %s has no column %q%s", s.stream.Name, name.Name, suggest.Hint(name.Name, declared))
}

func (s *scope) column(path []string, meta bool) *value.Column {
	key := fmt.Sprintf("%t%q", meta, path)
	if s.byPath[key] == nil {
		s.byPath[key] = &value.Column{Path: path, Meta: meta}
		s.columns = append(s.columns, s.byPath[key])
	}
	return s.byPath[key]
}

func (s *scope) alias(target *alias, use sql.Expr) expr.Eval {
	if target.compiling {
		s.compiler.Refuse(use, "the alias %q depends on itself, through %q", target.field.Alias.Name, s.defining.field.Alias.Name)
	}
	if target.eval == nil && !target.compiling {
		outer := s.defining
		s.defining, target.compiling = target, true
		target.eval = expr.Once(s.compiler.Value(target.field.Expr))
		s.defining, target.compiling = outer, false
	}
	return target.eval
}

func (s *scope) meta(call *sql.Call) (expr.Binding, error) {
	text := s.statement.Text
	if len(call.Args) == 1 && call.Over == nil && call.Filter == nil {
		if _, ok := call.Args[0].(*sql.Star); ok {
			return expr.Binding{Column: s.column(nil, true)}, nil
		}
		if path, _ := s.path(call.Args[0]); len(path) == 1 {
			name := path[0].Name
			index := slices.IndexFunc(codec.MetaNames, func(known string) bool { return strings.EqualFold(known, name) })
			if index < 0 {
				return expr.Binding{}, text.Errorf(path[0], "a message has no metadata %q%s", name, suggest.Hint(name, codec.MetaNames))
			}
			return expr.Binding{Column: s.column(codec.MetaNames[index:index+1], true)}, nil
		}
	}
	return expr.Binding{}, text.Errorf(call, "write %[1]s(topic) or %[1]s(*), without quotes", call.Name)
}
