package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
)

// A half is a sample on one of two streams, which take turns.
type half struct{ sample }

func (m half) topic() string { return either(m.Seq%2 == 0, defaultTopic, "other") }

func windowJoin(name string, rows int) workload {
	size := int64(10 * rows)
	return workload{
		name: name, eventTime: true,
		sql:   fmt.Sprintf("SELECT demo.seq AS a, other.seq AS b FROM demo INNER JOIN other ON demo.device = other.device GROUP BY TUMBLINGWINDOW(ms, %d)", size),
		setup: func(ctx context.Context, t *trial) error { return t.stream(ctx, "other", `DATASOURCE="other"`) },
		script: whole(func(r *rand.Rand, n int) half { return half{series(rows/2)(r, n)} }, func(halves []half, want *tally) {
			// The stream that is behind closes the windows.
			var all []sample
			for _, m := range halves[:max(1, len(halves)-1)] {
				all = append(all, m.sample)
			}
			for _, window := range tumbling(size)(all) {
				others := map[string][]int{}
				for n := 1; n < len(window); n += 2 {
					others[window[n].Device] = append(others[window[n].Device], window[n].Seq)
				}
				for n := 0; n < len(window); n += 2 {
					for _, b := range others[window[n].Device] {
						want.add(object{"a": window[n].Seq, "b": b})
					}
				}
			}
		}),
	}
}

func deviceRow(n int) object {
	return object{"name": fmt.Sprint("dev-", n), "hall": fmt.Sprint("hall-", n%7)}
}

func deviceRows(count int) (rows []object) {
	for n := range count {
		rows = append(rows, deviceRow(n))
	}
	return rows
}

func tableJoin(name string, devices int, create func(context.Context, *trial, int) error) workload {
	return workload{
		name: name, sql: "SELECT demo.id AS id, devices.hall AS hall FROM demo INNER JOIN devices ON demo.device = devices.name",
		setup:  func(ctx context.Context, t *trial) error { return create(ctx, t, devices) },
		script: mapped(fleet(devices), func(m telemetry) object { return object{"id": m.ID, "hall": deviceRow(m.number)["hall"]} }),
	}
}

// devicesFile returns the options of a stream or table of so many devices.
func devicesFile(ctx context.Context, t *trial, devices int) (with string, err error) {
	return `TYPE="file", DATASOURCE="devices.json", CONF_KEY="bench"`,
		cmp.Or(os.WriteFile(t.path("devices.json"), toJSON(deviceRows(devices)), 0o600), t.confKey(ctx, "file", object{"path": t.files, "fileType": "json"}))
}

func scanTable(ctx context.Context, t *trial, devices int) error {
	with, err := devicesFile(ctx, t, devices)
	return cmp.Or(err, t.create(ctx, `CREATE TABLE devices () WITH (%s, RETAIN_SIZE="%d")`, with, devices))
}

func memoryTable(ctx context.Context, t *trial, devices int) error {
	with, err := devicesFile(ctx, t, devices)
	return cmp.Or(err,
		t.create(ctx, `CREATE TABLE devices () WITH (TYPE="memory", DATASOURCE="devices", KIND="lookup", KEY="name")`),
		t.create(ctx, "CREATE STREAM listed () WITH (%s)", with),
		t.addRules(ctx, object{"id": "fill", "sql": "SELECT * FROM listed", "options": t.ruleOptions(),
			"actions": []object{{"memory": object{"topic": "devices", "keyField": "name", "sendSingle": true}}}}),
		await(ctx, "the table to fill", func() (bool, error) {
			status, err := t.get(ctx, "/rules/fill/status")
			return bytes.Contains(status, []byte(`"stopped`)), err
		}))
}

func sqlTable(ctx context.Context, t *trial, devices int) error {
	return cmp.Or(t.createTable("devices", "name TEXT PRIMARY KEY, hall TEXT", devices, func(n int) []byte { return toJSON(deviceRow(n)) }),
		t.confKey(ctx, "sql", object{"url": t.databaseURL()}),
		t.create(ctx, `CREATE TABLE devices () WITH (TYPE="sql", DATASOURCE="devices", KIND="lookup", CONF_KEY="bench")`))
}

func joinWorkloads() []workload {
	lookup := tableJoin("lookup-sqlite", 1000, sqlTable)
	lookup.module = sqlModule
	return []workload{
		windowJoin("join-short", 20), windowJoin("join-long", 1000),
		tableJoin("scan-table-10", 10, scanTable), tableJoin("scan-table-1000", 1000, scanTable),
		tableJoin("lookup-memory", 1000, memoryTable), lookup,
	}
}
