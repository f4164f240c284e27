package main

import (
	"maps"
	"math"
	"slices"
	"time"
)

func headlineWorkloads() []workload {
	return []workload{
		classic("classic"),
		{name: "project", sql: projectSQL, script: projected},
		wide("wide", 60),
		{name: "csv", sql: "SELECT * FROM demo", script: unchanged(fleet(100)), out: toFiles("{{.device}}.csv", csvFile, readCSV)},
		{
			name: "window", sql: "SELECT device, count(*) AS n, avg(temp) AS t, max(speed) AS s FROM demo GROUP BY device, TUMBLINGWINDOW(ss, 2)",
			script: inTurn(telemetries, deviceTotals), merge: mergeWindows, hold: 2 * time.Second,
		},
		equalRules("rules50", 50, 1000),
	}
}

func classic(name string) workload {
	return workload{
		name: name, sql: "SELECT * FROM demo WHERE temperature > 50",
		script: each(climates, func(m climate, want *tally) { want.addIf(m.Temperature > 50, m) }),
	}
}

// equalRules has a rule for each of the first devices.
func equalRules(name string, rules, devices int) workload {
	return workload{
		name: name, least: min(300*rules, 600_000), rules: numbered(rules, `SELECT id, temp FROM demo WHERE device = "dev-%d" AND temp > 20`),
		script: each(fleet(devices), func(m telemetry, want *tally) {
			want.addIf(m.number < rules && m.Temp > 20, object{"id": m.ID, "temp": m.Temp})
		}),
	}
}

// totals has what all windows of each device add up to, wherever the clock has cut them.
type totals map[string]struct{ count, tenths, fastest float64 }

func (t totals) add(device string, count, mean, fastest float64) {
	sum := t[device]
	sum.count, sum.tenths, sum.fastest = sum.count+count, sum.tenths+math.Round(count*mean*10), max(sum.fastest, fastest)
	t[device] = sum
}

func (t totals) rows() (rows []object) {
	for _, device := range slices.Sorted(maps.Keys(t)) {
		rows = append(rows, object{"device": device, "count": t[device].count, "tenths": t[device].tenths, "fastest": t[device].fastest})
	}
	return rows
}

func deviceTotals(want *tally) (next func(telemetry), end func()) {
	sums := totals{}
	return func(m telemetry) { sums.add(m.Device, 1, m.Temp, m.Speed) }, func() {
		for _, row := range sums.rows() {
			want.add(row)
		}
	}
}

func mergeWindows(rows []object) []object {
	sums := totals{}
	for _, row := range rows {
		if device, ok := row["device"].(string); ok {
			sums.add(device, number(row["n"]), number(row["t"]), number(row["s"]))
		}
	}
	return sums.rows()
}
