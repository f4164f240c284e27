package planner

import (
	"fmt"

	"runnel/sql"
)

// outputNames hands out the names of a row's columns.
type outputNames struct {
	// owners maps each name in use to where the user wrote it, if they did.
	owners    map[string]*sql.Name
	anonymous int
	// repeats has the last number that each name was given.
	repeats map[string]int
}

// reserveNames gives aliases, and then bare columns, the first claim to their names.
func (b *builder) reserveNames() *outputNames {
	owners := map[string]*sql.Name{}
	for name, alias := range b.aliases {
		owners[name] = alias.field.Alias
	}
	for _, field := range b.statement.Fields {
		if star, ok := field.Expr.(*sql.Star); ok && field.Alias == nil {
			for _, replaced := range star.Replace {
				if owners[replaced.Alias.Name] != nil {
					b.Refuse(replaced.Alias, "the alias %q is used twice", replaced.Alias.Name)
				}
				owners[replaced.Alias.Name] = replaced.Alias
			}
		}
	}
	for _, field := range b.statement.Fields {
		if column := b.bareColumn(field); column != nil && !field.Invisible && owners[column.Name] == nil {
			owners[column.Name] = column
		}
	}
	return newOutputNames(owners)
}

func newOutputNames(owners map[string]*sql.Name) *outputNames {
	return &outputNames{owners: owners, repeats: map[string]int{}}
}

func (o *outputNames) defaultName(node sql.Expr) string {
	switch node := node.(type) {
	case *sql.Name:
		return o.unique(node.Name)
	case *sql.Call:
		return o.unique(node.Name)
	case *sql.Member:
		if !node.Arrow {
			return o.unique(node.Name.Name)
		}
	}
	o.anonymous++
	return o.unique(fmt.Sprintf("kuiper_field_%d", o.anonymous-1))
}

// unique numbers a name that is taken, so that neither value vanishes.
func (o *outputNames) unique(name string) string {
	candidate := name
	for o.owners[candidate] != nil {
		o.repeats[name]++
		candidate = fmt.Sprintf("%s_%d", name, o.repeats[name])
	}
	o.owners[candidate] = &sql.Name{Name: candidate}
	return candidate
}
