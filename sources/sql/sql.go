// Package sql is the source that reads a table or a query in a database.
package sql

import (
	"context"
	"errors"
	"fmt"
	"time"

	"runnel/internal/fileroot"
	"runnel/internal/props"
	"runnel/internal/sqldb"
	"runnel/sources"
	"runnel/sql"
)

// pingInterval is how often a named connection finds out its status.
const pingInterval = 10 * time.Second

// Type declares the source. A row of more than maxPayload bytes as JSON is counted, and not passed on.
func Type(roots *fileroot.Roots, maxPayload int64) sources.Type {
	return sources.Type{
		Name: "sql", Doc: "Reads a table or a query in SQLite, PostgreSQL or MySQL, once or as rows are added.",
		DatasourceDoc: "The table, unless the settings name a table or a query.",
		Rereadable:    true, Positioned: true,
		Declaration: props.Declared[settings](), Defaults: props.Set{}, Inherit: inherit, ConnectionProps: sqldb.URLProps,
		CheckSettings: func(set props.Set) error {
			_, err := parse(set, roots)
			if errors.Is(err, sqldb.ErrNoURL) { // the default confKey need have none
				return nil
			}
			return err
		},
		Check: func(stream *sql.Stream, set props.Set) (sources.Starter, error) {
			p, err := parseFor(stream, set, roots)
			if err == nil {
				err = p.prepareToRead(stream.IsTable)
			}
			return func(to sources.Receiver, _ bool) sources.Source {
				return sources.StartPump(to, (&reader{plan: *p, maxPayload: maxPayload}).run)
			}, err
		},
		Ends: func(stream *sql.Stream, set props.Set) bool {
			p, err := parseFor(stream, set, roots)
			return err == nil && p.prepareToRead(stream.IsTable) == nil && p.interval == 0
		},
		CheckLookup: func(table *sql.Stream, set props.Set) (*sources.Lookup, error) {
			p, err := parseFor(table, set, roots)
			if err == nil && p.from.Query == nil && table.Options.Datasource != "" { // the confKey's table may be a stream's
				p.from.Table, err = sqldb.ParseTableName(table.Options.Datasource)
				err = within("DATASOURCE", err)
			}
			if err != nil {
				return nil, err
			} else if p.from.Query != nil && (p.limit > 0 || len(p.names) > 0) {
				return nil, errors.New("templateSqlQueryCfg: limit and columnNames cannot go with a lookup")
			}
			return &sources.Lookup{Cache: p.cache, Open: func() sources.Finder { return p.db.NewFinder(p.from) }}, nil
		},
		Connect: func(set props.Set) (sources.Connection, error) {
			p, err := parse(set, roots)
			if err != nil {
				return nil, err
			}
			return connection{sources.StartPump(nil, func(ctx context.Context, pump *sources.Pump) { watch(ctx, pump, p.db) })}, nil
		},
	}
}

// inherit takes the database as a whole, and likewise what to read, from the confKey if it has any of it.
func inherit(own, defaults props.Set) props.Set {
	for _, group := range [][]string{{"url", "dburl", "connectionSelector"}, {"internalSqlQueryCfg", "templateSqlQueryCfg"}} {
		if given, _ := own.Split(group); len(given) > 0 {
			_, defaults = defaults.Split(group)
		}
	}
	return own.Over(defaults)
}

func parseFor(stream *sql.Stream, set props.Set, roots *fileroot.Roots) (p *plan, err error) {
	if p, err = parse(set, roots); err != nil {
		return nil, err
	}
	if p.topic = []byte(stream.Options.Datasource); p.from == (sqldb.Relation{}) {
		if p.from.Table, err = sqldb.ParseTableName(stream.Options.Datasource); err != nil {
			return nil, fmt.Errorf("DATASOURCE is the table, unless the settings name a table or a query: %w", err)
		}
	}
	return p, nil
}

// connection is a named connection. Those who select it take its URL, and connect for themselves.
type connection struct{ *sources.Pump }

func (c connection) Close() { c.Stop() }

func watch(ctx context.Context, pump *sources.Pump, db *sqldb.Database) {
	conn := db.NewConn(sqldb.ReadOnly)
	defer conn.Close()
	for ctx.Err() == nil {
		pump.Report(conn.Ping(ctx))
		sources.Wait(ctx, time.After(pingInterval))
	}
}
