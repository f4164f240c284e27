package sqldb

import (
	"strconv"
	"strings"

	"runnel/sql/value"
)

// Statement is SQL and the values of its parameters.
type Statement struct {
	Text string
	Args []value.Value
}

// Builder writes a statement in a database's dialect.
type Builder struct {
	dialect *dialect
	text    strings.Builder
	args    []value.Value
}

// Build starts a statement.
func (db *Database) Build(sql string) *Builder { return (&Builder{dialect: db.dialect}).SQL(sql) }

// SQL adds text as it is.
func (b *Builder) SQL(text string) *Builder {
	b.text.WriteString(text)
	return b
}

// Name adds a name, quoted.
func (b *Builder) Name(name string) *Builder {
	quote := b.dialect.quote
	return b.SQL(quote + strings.ReplaceAll(name, quote, quote+quote) + quote)
}

// Table adds the name of a table.
func (b *Builder) Table(name TableName) *Builder {
	if name.Schema != "" {
		b.Name(name.Schema).SQL(".")
	}
	return b.Name(name.Name)
}

// Bind adds a parameter.
func (b *Builder) Bind(v value.Value) *Builder {
	if b.args = append(b.args, v); b.dialect.numbered {
		return b.SQL("$" + strconv.Itoa(len(b.args)))
	}
	return b.SQL("?")
}

// List adds some items with a separator between them.
func (b *Builder) List(count int, separator string, add func(i int)) *Builder {
	for i := range count {
		if i > 0 {
			b.SQL(separator)
		}
		add(i)
	}
	return b
}

// Statement returns what has been written.
func (b *Builder) Statement() Statement { return Statement{b.text.String(), b.args} }
