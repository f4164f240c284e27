package sqldb

import (
	"context"

	"runnel/sql/value"
)

// Access is what a connection may do.
type Access bool

// The kinds of access.
const (
	ReadOnly  Access = false
	ReadWrite Access = true
)

// mostPrepared bounds the statements that a session keeps from one transaction to the next.
const mostPrepared = 64

// dialect is what differs between the kinds of database, apart from their sessions.
type dialect struct {
	quote string
	// numbered says that parameters are $1, $2 and so on, and that the server infers their types.
	numbered bool
	// describe takes a schema, which may be empty, and a table. For each column its statement gives
	// the name, the type, whether it is in the primary key, and whether the table has transactions.
	describe func(schema, table value.Value) Statement
	classOf  func(typeName string) class
	isZoned  func(typeName string) bool
	// truncate comes before a table's name. The names of the database's own tables begin with ownPrefix, if that is set.
	truncate, ownPrefix string
	// blamesValue reports whether a statement failed for the values that it was given, and would with no others.
	blamesValue func(error) bool
	// blamesKey reports whether a query failed because a parameter is no value of its column's type.
	blamesKey func(error) bool
}

// session is an open connection.
type session interface {
	// query passes on rows as they come. It returns their columns also if there are none.
	query(ctx context.Context, s Statement, each func(*Row) error) ([]Column, error)
	// write runs statements in one transaction.
	write(ctx context.Context, statements []Statement) error
	// usable may know without asking that the session has ended.
	usable() bool
	close()
}

// Row is one row of a result. It is borrowed until the function that got it returns.
type Row struct {
	Columns []Column
	Cells   []value.Value

	members []value.Member
	arena   value.Arena
}

// begin makes room for the cells of the next row.
func (r *Row) begin() {
	r.Cells = r.Cells[:0]
	r.arena.Reset()
}

// Object returns the row as an object. Of columns with one name the last counts.
func (r *Row) Object() value.Value {
	r.members = r.members[:0]
	for i := range r.Columns {
		r.members = append(r.members, value.Member{Name: r.Columns[i].Name, Value: r.Cells[i]})
	}
	return value.NewObject(r.arena.Unique(r.members))
}

// Conn is a connection that is made when it is needed, and again after a failure. One goroutine at a time uses it.
type Conn struct {
	*Database
	access  Access
	session session
}

// NewConn makes no contact yet.
func (db *Database) NewConn(access Access) *Conn { return &Conn{Database: db, access: access} }

func (c *Conn) use(ctx context.Context, work func(session) error) error {
	if c.session != nil && !c.session.usable() {
		c.Close()
	}
	if c.session == nil {
		ctx, cancel := context.WithTimeout(ctx, connectTimeout)
		defer cancel()
		opened, err := c.connect(ctx, c.access)
		if err != nil {
			return err
		}
		c.session = opened
	}
	err := work(c.session)
	if err != nil && !c.blamesValue(err) {
		c.Close()
	}
	return err
}

// Query passes on the rows of a result as they come, and returns its columns.
func (c *Conn) Query(ctx context.Context, s Statement, each func(*Row) error) (columns []Column, err error) {
	err = c.use(ctx, func(open session) (err error) {
		columns, err = open.query(ctx, s, each)
		return err
	})
	return columns, err
}

// Ping finds out whether the database answers.
func (c *Conn) Ping(ctx context.Context) error {
	_, err := c.Query(ctx, Statement{Text: "SELECT 1"}, func(*Row) error { return nil })
	return err
}

// Close ends the connection. Using it makes another.
func (c *Conn) Close() {
	if c.session != nil {
		c.session.close()
		c.session = nil
	}
}
