package planner

import (
	"fmt"

	"runnel/internal/suggest"
	"runnel/sql"
	"runnel/sql/expr"
)

// selectList compiles the parts of an output row and gives each a name of its own.
func (s *scope) selectList(options Options) []expr.Part {
	computed, bare := expr.OmitNulls, expr.KeepExplicit
	if options.SendNilField {
		computed, bare = expr.KeepNulls, expr.KeepNulls
	}
	var parts []expr.Part
	output := s.reserveNames()
	for _, field := range s.statement.Fields {
		star, isStar := field.Expr.(*sql.Star)
		switch column := s.bareColumn(field); {
		case field.Alias != nil:
			parts = append(parts, expr.Part{Name: field.Alias.Name, Eval: s.alias(s.aliases[field.Alias.Name], field.Alias), Nulls: computed})
		case isStar:
			parts = append(parts, s.star(star, computed)...)
		case column != nil && output.owners[column.Name] == column:
			parts = append(parts, expr.Part{Name: column.Name, Eval: s.compiler.Value(field.Expr), Nulls: bare})
		case column == nil || s.isHiddenButQualified(field.Expr, column):
			parts = append(parts, expr.Part{Name: output.defaultName(field.Expr), Eval: s.compiler.Value(field.Expr), Nulls: computed})
		}
	}
	if options.SendMetaToSink {
		parts = append(parts, expr.Part{Name: output.unique("__meta"), Eval: expr.Read(s.column(nil, true))})
	}
	for _, part := range parts {
		if part.Spread {
			for name := range output.owners {
				part.Except[name] = true
			}
		}
	}
	return parts
}

// bareColumn returns the name of a field that is just a column, or nil.
func (s *scope) bareColumn(field sql.Field) *sql.Name {
	if path, _ := s.path(field.Expr); len(path) == 1 && field.Alias == nil {
		return path[0]
	}
	return nil
}

// isHiddenButQualified reports whether stream.column reaches past an alias of that name.
// Any other column whose name is taken only repeats a value.
func (s *scope) isHiddenButQualified(node sql.Expr, column *sql.Name) bool {
	_, qualified := s.path(node)
	return qualified && s.aliases[column.Name] != nil
}

// outputNames hands out the names of a row's columns.
type outputNames struct {
	// owners maps each name in use to where the user wrote it, if they did.
	owners    map[string]*sql.Name
	anonymous int
}

// reserveNames gives aliases, and then bare columns, the first claim to their names.
func (s *scope) reserveNames() *outputNames {
	owners := map[string]*sql.Name{}
	for name, alias := range s.aliases {
		owners[name] = alias.field.Alias
	}
	for _, field := range s.statement.Fields {
		if star, ok := field.Expr.(*sql.Star); ok && field.Alias == nil {
			for _, replaced := range star.Replace {
				if owners[replaced.Alias.Name] != nil {
					s.compiler.Refuse(replaced.Alias, "the alias %q is used twice", replaced.Alias.Name)
				}
				owners[replaced.Alias.Name] = replaced.Alias
			}
		}
	}
	for _, field := range s.statement.Fields {
		if column := s.bareColumn(field); column != nil && owners[column.Name] == nil {
			owners[column.Name] = column
		}
	}
	return &outputNames{owners: owners}
}

func (o *outputNames) defaultName(node sql.Expr) string {
	if call, ok := node.(*sql.Call); ok {
		return o.unique(call.Name)
	}
	if member, ok := node.(*sql.Member); ok && !member.Arrow {
		return o.unique(member.Name.Name)
	}
	o.anonymous++
	return o.unique(fmt.Sprintf("kuiper_field_%d", o.anonymous-1))
}

// unique numbers a name that is taken, so that neither value vanishes.
func (o *outputNames) unique(name string) string {
	candidate := name
	for n := 1; o.owners[candidate] != nil; n++ {
		candidate = fmt.Sprintf("%s_%d", name, n)
	}
	o.owners[candidate] = &sql.Name{Name: candidate}
	return candidate
}

// star compiles * with its EXCEPT and REPLACE.
func (s *scope) star(star *sql.Star, nulls expr.Nulls) []expr.Part {
	if stream := star.Stream; stream != nil && !s.isStream(stream.Name) {
		s.compiler.Refuse(stream, "unknown stream %q%s", stream.Name, suggest.Hint(stream.Name, []string{s.statement.From.Alias}))
	}
	except := map[string]bool{}
	for _, name := range star.Except {
		except[name.Name] = true
	}
	parts := []expr.Part{{Eval: expr.Read(s.column(nil, false)), Spread: true, Except: except}}
	for _, field := range star.Replace {
		except[field.Alias.Name] = true
		parts = append(parts, expr.Part{Name: field.Alias.Name, Eval: s.compiler.Value(field.Expr), Nulls: nulls})
	}
	return parts
}
