package planner

import (
	"slices"
	"strings"

	"runnel/internal/codec"
	"runnel/internal/suggest"
	"runnel/sql"
	"runnel/sql/expr"
)

// names is what a builder knows of columns and aliases.
type names struct {
	// entry is where rows come in.
	entry   place
	columns map[string]*item
	aliases map[string]*alias
	// defining is the alias whose expression is being compiled. There its name means the column.
	defining *alias
	// singleRows is set where there can be no aggregate, and says where that is.
	singleRows string
}

type alias struct {
	field     sql.Field
	evals     map[aliasUse]expr.Eval
	compiling bool
	meaning   string
}

// aliasUse is what an alias is compiled anew for.
type aliasUse struct {
	*stage
	onSingleRows bool
}

func (b *builder) findAliases() {
	b.names = names{entry: b.at, columns: map[string]*item{}, aliases: map[string]*alias{}}
	b.results = map[callAt]*item{}
	for _, field := range b.statement.Fields {
		if field.Alias == nil {
			continue
		}
		if b.aliases[field.Alias.Name] != nil {
			b.Refuse(field.Alias, "the alias %q is used twice", field.Alias.Name)
		}
		b.aliases[field.Alias.Name] = &alias{field: field, evals: map[aliasUse]expr.Eval{}}
	}
}

// fieldExpr returns a field as any other clause would name it.
func (b *builder) fieldExpr(field sql.Field) sql.Expr {
	if field.Alias != nil {
		return field.Alias
	}
	return field.Expr
}

func (b *builder) onSingleRows(where string, compile func()) {
	outer := b.singleRows
	b.singleRows = where
	compile()
	b.singleRows = outer
}

// Resolve implements expr.Scope.
func (b *builder) Resolve(node sql.Expr) expr.Binding {
	switch node := node.(type) {
	case *sql.Star:
		return expr.Binding{Eval: expr.Object(b.star(node, expr.OmitNulls))}
	case *sql.Call:
		return b.resolveCall(node)
	}
	path, qualifier := b.path(node)
	if path == nil {
		return expr.Binding{}
	}
	switch target := b.aliasOf(path[0], qualifier); {
	case target == nil && b.at.rows != nil:
		return b.edgeColumn(qualifier, path)
	case target == nil:
		return b.column(b.sidesWith(path[0], qualifier), namesOf(path), false)
	case len(path) == 1:
		return expr.Binding{Eval: b.alias(target, node)}
	}
	return expr.Binding{} // the compiler takes the members one at a time
}

func namesOf(path []*sql.Name) (names []string) {
	for _, name := range path {
		names = append(names, name.Name)
	}
	return names
}

// path returns the names of a.b.c and the side named before them, if any. It returns nil if node is not such a path.
func (b *builder) path(node sql.Expr) (path []*sql.Name, qualifier *side) {
	switch node := node.(type) {
	case *sql.Name:
		return []*sql.Name{node}, nil
	case *sql.Member:
		if first, ok := node.Of.(*sql.Name); ok && !node.Arrow && b.sideNamed(first.Name) != nil {
			return []*sql.Name{node.Name}, b.sideNamed(first.Name)
		}
		if path, qualifier = b.path(node.Of); path != nil {
			return append(path, node.Name), qualifier
		}
	}
	return nil, nil
}

// aliasOf returns the alias that a name means, or nil if it means a column.
func (b *builder) aliasOf(name *sql.Name, qualifier *side) *alias {
	target := b.aliases[name.Name]
	if target == nil || target == b.defining || qualifier != nil {
		return nil
	}
	// In max(t) AS t, min(t) AS low the second t can only be the column.
	if b.singleRows != "" && mentions(target.field.Expr, name.Name) && b.uses(isAggregate, target.field.Alias) {
		return nil
	}
	return target
}

func mentions(node sql.Expr, name string) bool {
	if column, ok := node.(*sql.Name); ok {
		return column.Name == name
	}
	return slices.ContainsFunc(sql.Children(node), func(child sql.Expr) bool { return mentions(child, name) })
}

// sidesWith returns the sides whose rows can have a column.
func (b *builder) sidesWith(name *sql.Name, qualifier *side) []*side {
	named := b.sides
	if qualifier != nil {
		named = []*side{qualifier}
	}
	if b.at.rows != nil {
		return named
	}
	sides := slices.DeleteFunc(slices.Clone(named), func(s *side) bool { return !s.input.declares(name.Name) })
	if len(sides) == 0 {
		var streams, declared []string
		for _, s := range named {
			streams, declared = append(streams, s.Stream.Name), append(declared, codec.ColumnNames(s.input.Stream)...)
		}
		b.Refuse(name, "stream %s has no column %q%s", strings.Join(streams, " or "), name.Name, suggest.Hint(name.Name, declared))
	}
	return sides
}

func (b *builder) alias(target *alias, use sql.Expr) expr.Eval {
	if target.compiling {
		b.Refuse(use, "the alias %q depends on itself, through %q", target.field.Alias.Name, b.defining.field.Alias.Name)
		return expr.Constant(null)
	}
	key := aliasUse{b.at.stage, b.singleRows != ""}
	if target.evals[key] == nil {
		outer := b.defining
		b.defining, target.compiling = target, true
		target.evals[key] = expr.Once(b.Value(target.field.Expr))
		b.defining, target.compiling = outer, false
	}
	return target.evals[key]
}

func (b *builder) meta(call *sql.Call) expr.Binding {
	if _, ok := call.Args[0].(*sql.Star); ok {
		return b.column(b.sides, nil, true)
	}
	path, qualifier := b.path(call.Args[0])
	if len(path) != 1 {
		b.Refuse(call, "write %[1]s(topic) or %[1]s(*), without quotes", call.Name)
		return expr.Binding{}
	}
	name, sides := path[0].Name, b.sides
	if qualifier != nil {
		sides = []*side{qualifier}
	}
	known := codec.MetaNames
	if b.setting.MetaNames == nil && slices.ContainsFunc(sides, func(s *side) bool { return s.input.Stream.SourceType() != "mqtt" }) {
		known = slices.Concat(known, []string{name})
	}
	for _, s := range sides {
		known = slices.Concat(known, b.setting.MetaNames[s.input.Stream.SourceType()])
	}
	index := slices.IndexFunc(known, func(known string) bool { return strings.EqualFold(known, name) })
	if index < 0 {
		b.Refuse(path[0], "a message has no metadata %q%s", name, suggest.Hint(name, known))
		return expr.Binding{}
	}
	return b.column(sides, known[index:index+1], true)
}
