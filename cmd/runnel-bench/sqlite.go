package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/ncruces/go-sqlite3"
)

// sqlModule is a part of the path of the library with which the peer's sql connectors read their addresses.
const sqlModule = "dburl"

func (t *trial) databaseURL() string { return "sqlite://" + t.path("plant.db") }

func (t *trial) withDatabase(use func(*sqlite3.Conn) error) error {
	db, err := sqlite3.Open(t.path("plant.db"))
	if err != nil {
		return err
	}
	return cmp.Or(db.Exec("PRAGMA busy_timeout = 30000; PRAGMA journal_mode = wal"), use(db), db.Close())
}

// createTable fills a table with JSON objects.
func (t *trial) createTable(name, columns string, count int, row func(n int) []byte) error {
	return t.withDatabase(func(db *sqlite3.Conn) error {
		if err := db.Exec(fmt.Sprintf("BEGIN; CREATE TABLE %s (%s)", name, columns)); err != nil {
			return err
		}
		all, _, err := db.Prepare("SELECT * FROM " + name)
		if err != nil {
			return err
		}
		defer all.Close()
		values := ""
		for n := range all.ColumnCount() {
			values += fmt.Sprintf(", ?1 ->> '%s'", all.ColumnName(n))
		}
		insert, _, err := db.Prepare(fmt.Sprintf("INSERT INTO %s VALUES (%s)", name, values[2:]))
		if err != nil {
			return err
		}
		defer insert.Close()
		for n := 0; n < count && err == nil; n++ {
			err = cmp.Or(insert.BindRawText(1, row(n)), insert.Exec())
		}
		return cmp.Or(err, db.Exec("COMMIT"))
	})
}

func viaSQLite(ctx context.Context, t *trial) (way, error) {
	return t.finiteWay(ctx, "sql", object{"url": t.databaseURL()}, func(from, to int) error {
		return t.createTable(inputName(from), "id INTEGER, device TEXT, ts INTEGER, temp REAL, speed REAL, status TEXT", to-from,
			func(n int) []byte { return t.play.at(from + n).payload })
	}), nil
}

// toSQLite takes the rows of projectSQL.
func toSQLite(_ context.Context, t *trial) (target, error) {
	query := func(sql string, take func(*sqlite3.Stmt)) error {
		return t.withDatabase(func(db *sqlite3.Conn) error {
			rows, _, err := db.Prepare(sql)
			if err != nil {
				return err
			}
			for rows.Step() {
				take(rows)
			}
			return cmp.Or(rows.Err(), rows.Close())
		})
	}
	return target{
		kind: "sql", props: func(string) object { return object{"url": t.databaseURL(), "table": "results"} },
		size: func() (last int64) {
			_ = query("SELECT max(rowid) FROM results", func(row *sqlite3.Stmt) { last = row.ColumnInt64(0) }) // the reading fails too
			return last
		},
		read: func(r *reading) error {
			return query("SELECT id, device, temp, kmh FROM results", func(row *sqlite3.Stmt) {
				r.add(object{"id": row.ColumnInt64(0), "device": row.ColumnText(1), "temp": row.ColumnFloat(2), "kmh": row.ColumnFloat(3)})
			})
		},
	}, t.createTable("results", "id INTEGER, device TEXT, temp REAL, kmh REAL", 0, nil)
}
