package planner

import (
	"cmp"
	"slices"

	"runnel/internal/codec"
	"runnel/internal/suggest"
	"runnel/operators"
	"runnel/sql"
	"runnel/sql/expr"
	"runnel/sql/funcs"
	"runnel/sql/value"
)

// selectList compiles the parts of an output row and gives each a name of its own.
func (b *builder) selectList() []expr.Part {
	computed, bare := expr.OmitNulls, expr.KeepExplicit
	if b.options.SendNilField {
		computed, bare = expr.KeepNulls, expr.KeepNulls
	}
	var parts, last []expr.Part
	output := b.reserveNames()
	for _, field := range b.statement.Fields {
		star, isStar := field.Expr.(*sql.Star)
		switch column, call := b.bareColumn(field), manyColumnsCall(field); {
		case field.Invisible:
			b.Value(b.fieldExpr(field))
		case call != nil && call.Name == funcs.Unnest:
			last = b.unnestedParts(field, output)
		case call != nil:
			parts = append(parts, expr.Part{Eval: b.manyColumns(call), Spread: true})
		case field.Alias != nil:
			parts = append(parts, expr.Part{Name: field.Alias.Name, Eval: b.alias(b.aliases[field.Alias.Name], field.Alias), Nulls: computed})
		case isStar:
			parts = append(parts, b.star(star, computed)...)
		case column != nil && output.owners[column.Name] == column:
			parts = append(parts, expr.Part{Name: column.Name, Eval: b.Value(field.Expr), Nulls: bare})
		case column == nil || b.differsFromNamesake(field.Expr, column):
			parts = append(parts, expr.Part{Name: output.defaultName(field.Expr), Eval: b.Value(field.Expr), Nulls: computed})
		}
	}
	if parts = append(parts, last...); b.options.SendMetaToSink {
		parts = append(parts, expr.Part{Name: output.unique("__meta"), Eval: b.column(b.sides, nil, true).Eval})
	}
	for _, part := range parts {
		if !part.Spread {
			b.outputs = append(b.outputs, part.Name)
		}
		if part.Except == nil {
			continue
		}
		for name := range output.owners {
			part.Except[name] = true
		}
		for _, s := range b.sides {
			b.outputs = append(b.outputs, slices.DeleteFunc(codec.ColumnNames(s.input.Stream), func(name string) bool {
				return part.Except[name] || s.Alias != part.Name || slices.Contains(b.outputs, name)
			})...)
		}
	}
	return parts
}

// bareColumn returns the name of a field that is just a column, or nil.
func (b *builder) bareColumn(field sql.Field) *sql.Name {
	if path, _ := b.path(field.Expr); len(path) == 1 && field.Alias == nil {
		return path[0]
	}
	return nil
}

// differsFromNamesake reports whether stream.column reaches past an alias or another stream's column of that name.
// Any other column whose name is taken only repeats a value.
func (b *builder) differsFromNamesake(node sql.Expr, column *sql.Name) bool {
	_, qualifier := b.path(node)
	return qualifier != nil && (b.aliases[column.Name] != nil || len(b.sides) > 1)
}

// star compiles * with its EXCEPT and REPLACE.
func (b *builder) star(star *sql.Star, nulls expr.Nulls) (parts []expr.Part) {
	sides := b.sides
	if stream := star.Stream; stream != nil {
		if sides = []*side{b.sideNamed(stream.Name)}; sides[0] == nil {
			var known []string
			for _, s := range b.sides {
				known = append(known, s.Alias)
			}
			b.Refuse(stream, "unknown stream %q%s", stream.Name, suggest.Hint(stream.Name, known))
			return nil
		}
	}
	except := map[string]bool{}
	for _, name := range star.Except {
		except[name.Name] = true
	}
	if b.at.rows != nil {
		parts, sides = []expr.Part{{Eval: b.column(sides, nil, false).Eval, Spread: true, Except: except}}, nil
	}
	for i := range sides {
		parts = append(parts, expr.Part{Name: sides[i].Alias, Eval: b.column(sides[i:i+1], nil, false).Eval, Spread: true, Except: except})
	}
	for _, field := range star.Replace {
		except[field.Alias.Name] = true
		parts = append(parts, expr.Part{Name: field.Alias.Name, Eval: b.Value(field.Expr), Nulls: nulls})
	}
	return parts
}

// manyColumnsCall returns the call of a field that can give several columns, or nil.
func manyColumnsCall(field sql.Field) *sql.Call {
	if call, ok := field.Expr.(*sql.Call); ok && named(funcs.Unnest, funcs.Extract, funcs.ChangedCols)(call) {
		return call
	}
	return nil
}

// manyColumns compiles extract or changed_cols to an object.
func (b *builder) manyColumns(call *sql.Call) expr.Eval {
	declared := declarationOf(call)
	if call.Name == funcs.Extract && b.checkPlain(call) {
		return b.Argument(declared, call, 0)
	}
	changed := b.addAnalytic(b.final, call, func() []expr.Eval {
		var parts []expr.Part
		output := newOutputNames(map[string]*sql.Name{})
		for _, arg := range call.Args[2:] {
			if star, ok := arg.(*sql.Star); ok {
				parts = append(parts, b.star(star, expr.KeepNulls)...)
			} else {
				parts = append(parts, expr.Part{Name: output.defaultName(arg), Eval: b.Value(arg), Nulls: expr.KeepNulls})
			}
		}
		// The last part makes each name appear once, should * bring one again.
		parts = append(parts, expr.Part{Eval: expr.Constant(null), Spread: true})
		return []expr.Eval{b.Argument(declared, call, 0), b.Argument(declared, call, 1), expr.Object(parts)}
	})
	if changed == nil {
		return expr.Constant(null)
	}
	return changed.Eval
}

func (b *builder) planUnnest() {
	var unnest *operators.Unnest
	for _, field := range b.statement.Fields {
		call := manyColumnsCall(field)
		if call == nil || call.Name != funcs.Unnest || !b.checkPlain(call) {
			continue
		}
		if unnest != nil {
			b.Refuse(call, "a select list can have one unnest")
		}
		if field.Alias != nil {
			b.defining = b.aliases[field.Alias.Name]
		}
		unnest, b.defining = &operators.Unnest{Step: b.chain.Step("projectset"), Array: b.Argument(declarationOf(call), call, 0)}, nil
		b.add(unnest, &unnest.Step, "ProjectSetPlan", b.describeList("SrfMap", call))
		b.element = &unnest.Element
	}
}

// unnestedParts gives an element the field's name or, if it is an object, spreads it.
func (b *builder) unnestedParts(field sql.Field, output *outputNames) []expr.Part {
	element, name := b.element, cmp.Or(field.Alias, &sql.Name{Name: output.unique(funcs.Unnest)}).Name
	return []expr.Part{{Spread: true, Eval: func(env *expr.Env) value.Value {
		if element.Kind() == value.Object {
			return *element
		}
		return value.NewObject(append(env.Arena.Members(1), value.Member{Name: name, Value: *element}))
	}}}
}
