// Package sql is the action that writes rows to a table of a database.
package sql

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"runnel/internal/fileroot"
	"runnel/internal/health"
	"runnel/internal/outbox"
	"runnel/internal/props"
	"runnel/internal/sqldb"
	"runnel/sinks"
	"runnel/sql/value"
)

// anyDepth is for rows that were within the limit when they came in.
const anyDepth = 1 << 20

type config struct {
	outbox.Config
	sqldb.Settings
	Table          string `json:"table" doc:"The table, as name or schema.name. It must exist. Either this or tableField is required."`
	TableField     string `json:"tableField" syntax:"column" doc:"The field whose text is the name of each row's table."`
	Schema         string `json:"tableSchema" doc:"The schema of the tables that tableField names."`
	Truncate       bool   `json:"truncate" doc:"Empty the table before the action's first row, and never again."`
	IgnoreErrors   bool   `json:"ignoreErrors" doc:"Count a row that the database refuses as the action's error, and not as a loss, so that runnel run goes on."`
	KeyField       string `json:"keyField" doc:"The column that identifies a row, or several with commas. Without rowkindField, each row is then upserted."`
	RowkindField   string `json:"rowkindField" syntax:"column" doc:"The field that says insert, upsert, update or delete. A row without it is inserted."`
	TableDataField string `json:"tableDataField" syntax:"column" doc:"An older name for dataField."`

	_ struct{} `amend:"batchSize" default:"4096" doc:"The most rows in one transaction."`
	_ struct{} `amend:"lingerInterval" default:"100ms" doc:"How long a row waits, on disk, for more to share its transaction."`
	_ struct{} `amend:"sendSingle" doc:"Have a dataTemplate read each row alone. It changes nothing else."`
	_ struct{} `amend:"format" choices:"json" doc:"A table takes rows, so there is no other."`
	_ struct{} `amend:"compression" choices:"none" doc:"A table takes rows, so there is none."`
}

// Type declares the action.
func Type(roots *fileroot.Roots, budget *outbox.Budget) sinks.Type {
	return sinks.Type{
		Name: "sql", Doc: "Writes rows to a table in SQLite, PostgreSQL or MySQL.", Declaration: props.Declared[config](),
		Check: func(set props.Set) (*sinks.Action, error) {
			c := new(config)
			if err := props.Decode(set, c); err != nil {
				return nil, err
			}
			db, err := c.Check(roots)
			if err != nil {
				return nil, err
			}
			count, linger := int(max(1, min(c.BatchSize, 1<<30))), time.Duration(c.LingerInterval)
			to, err := c.destination()
			if err != nil {
				return nil, err
			}
			emptying := newTruncation(c.Truncate)
			action, err := budget.NewAction(&c.Config, nil, func(sinks.Env) outbox.Target { return newTarget(db.NewWriter(to), emptying, count, linger) })
			if err != nil {
				return nil, err
			}
			open := action.Open
			action.Open = func(env sinks.Env) (sinks.Sink, error) {
				if err := emptying.load(env); err != nil {
					return nil, err
				}
				queue, err := open(env)
				if err != nil {
					return nil, err
				}
				return &sink{Sink: queue, emptying: emptying, ignoresErrors: c.IgnoreErrors}, nil
			}
			return action, nil
		},
	}
}

// destination also has the rule give each row alone, with the fields that say what to do with it.
func (c *config) destination() (to sqldb.Destination, err error) {
	if c.RowkindField != "" && c.KeyField == "" {
		return to, errors.New("keyField is required with rowkindField")
	}
	if to.Table, err = c.table(); err != nil {
		return to, err
	}
	to.KindField, to.TableField = c.RowkindField, c.TableField
	to.Needed = slices.DeleteFunc(slices.Clone(c.Fields), func(name string) bool { return name == c.RowkindField || name == c.TableField })
	for key := range strings.SplitSeq(c.KeyField, ",") {
		if key = strings.TrimSpace(key); slices.Contains(to.Keys, key) {
			return to, errors.New("keyField: a name is given twice")
		} else if key != "" {
			to.Keys = append(to.Keys, key)
		}
	}
	for _, name := range append([]string{c.RowkindField, c.TableField}, to.Keys...) {
		same := func(field string) bool { return strings.EqualFold(field, name) }
		if c.ExcludeFields = slices.DeleteFunc(c.ExcludeFields, same); name != "" && len(c.Fields) > 0 && !slices.ContainsFunc(c.Fields, same) {
			c.Fields = append(c.Fields, name)
		}
	}
	c.DataField = cmp.Or(c.DataField, c.TableDataField)
	c.SendSingle = c.SendSingle || c.DataTemplate == ""
	if !c.SendSingle { // the template reads each result as an array, whatever the size of a transaction is
		c.BatchSize, c.LingerInterval = 0, 0
	}
	return to, nil
}

// table has no Name where rows give theirs.
func (c *config) table() (name sqldb.TableName, err error) {
	switch {
	case c.TableField != "" && (c.Table != "" || c.Truncate):
		err = errors.New("tableField cannot go with table or truncate")
	case c.TableField != "":
		name.Schema = c.Schema
	case c.Table == "":
		err = errors.New("table is required")
	case c.Schema != "":
		err = errors.New("tableSchema is for tableField; write table as schema.name")
	default:
		if name, err = sqldb.ParseTableName(c.Table); err != nil {
			err = fmt.Errorf("table: %w", err)
		}
	}
	return name, err
}

// sink is the rule's end of the backlog.
type sink struct {
	sinks.Sink
	emptying      *truncation
	ignoresErrors bool
	row           sinks.Item
}

func (s *sink) Status() sinks.Status {
	status := s.Sink.Status()
	if s.emptying.due.Load() {
		status.Backlog++ // so that a rule whose input has ended waits for it
	}
	if s.ignoresErrors {
		status.Notices.Merge(status.Refused)
		status.Refused = health.Failures{}
	}
	return status
}

// Write queues each row of an item as a message of its own, so that a bad one takes no other with it.
func (s *sink) Write(item *sinks.Item) (err error) {
	if err := item.Parse(anyDepth); err != nil {
		return err
	} else if item.Data.Kind() != value.Array {
		return s.Sink.Write(item)
	}
	s.row = *item
	for _, s.row.Data = range item.Data.Elements(item.Arena) {
		err = cmp.Or(err, s.Sink.Write(&s.row))
	}
	return err
}

// EndBatches implements sinks.Batcher.
func (s *sink) EndBatches() {
	s.emptying.release()
	s.Sink.(sinks.Batcher).EndBatches()
}
