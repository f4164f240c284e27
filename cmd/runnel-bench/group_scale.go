package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
)

const tooManyRules = "it would need about 4 GB"

func manyRules(w workload) workload {
	if len(w.rules) > 1000 {
		w.alone = tooManyRules
	}
	return w
}

// rangeRules share out the ids, so that each message passes one.
func rangeRules(name string, count int) workload {
	w, width := workload{name: name, least: min(100*count, 50_000_000/count)}, int(1e9)/count
	for n := range count {
		w.rules = append(w.rules, fmt.Sprintf("SELECT id, %d AS band FROM demo WHERE id >= %d AND id < %d", n, n*width, (n+1)*width))
	}
	w.script = mapped(telemetries, func(m telemetry) object { return object{"id": m.ID, "band": m.ID / width} })
	return manyRules(w)
}

// An addressed telemetry goes to the stream of its device.
type addressed struct{ telemetry }

func (m addressed) topic() string { return m.Device }

// ownStreams has a stream for each rule.
func ownStreams(name string, count int) workload {
	return workload{
		name: name, least: 200 * count, rules: numbered(count, "SELECT id, device, temp, speed * 3.6 AS kmh FROM s%d WHERE temp > 21.0"),
		setup: func(ctx context.Context, t *trial) (err error) {
			for n := 0; n < count && err == nil; n++ {
				err = t.stream(ctx, fmt.Sprint("s", n), fmt.Sprintf(`DATASOURCE="dev-%d"`, n))
			}
			return err
		},
		script: each(func(r *rand.Rand, n int) addressed { return addressed{fleet(count)(r, n)} }, func(m addressed, want *tally) { project(m.telemetry, want) }),
	}
}

// keyed goes through so many keys in turn, so a run has them all only if it has as many messages.
func keyed(name string, keys int) workload {
	generate := func(r *rand.Rand, n int) telemetry {
		m := telemetries(r, n)
		m.number = int(int64(n) * 7919 % int64(keys))
		m.Device = "dev-" + strconv.Itoa(m.number)
		return m
	}
	if keys <= blockMessages {
		return workload{name: name, sql: lagSQL, script: inTurn(generate, rises)}
	}
	return workload{name: name, sql: lagSQL, least: keys, script: whole(generate, func(all []telemetry, want *tally) {
		next, _ := rises(want)
		for _, m := range all {
			next(m)
		}
	})}
}

func keyedWindow(name string, keys int) workload {
	return workload{name: name, sql: fmt.Sprintf("%sCOUNTWINDOW(%d)", summarySQL, 2*keys), least: 2 * keys, fills: true, script: grouped(series(keys), counting(2*keys, 2*keys), summary)}
}

func scaleWorkloads() []workload {
	busy := workload{name: "rules50-all-pass", rules: numbered(50, "SELECT id, temp + %d AS t FROM demo"), script: each(telemetries, func(m telemetry, want *tally) {
		for n := range 50 {
			want.add(object{"id": m.ID, "t": m.Temp + float64(n)})
		}
	}), most: 100_000}
	return []workload{
		equalRules("rules1", 1, 20), equalRules("rules1000", 1000, 20_000),
		against("rules1000", manyRules(equalRules("rules10000", 10_000, 200_000))),
		rangeRules("ranges50", 50), rangeRules("ranges1000", 1000), rangeRules("ranges10000", 10_000),
		busy, ownStreams("streams50", 50), ownStreams("streams500", 500),
		keyed("keys10", 10), keyed("keys10000", 10_000), keyed("keys1000000", 1_000_000),
		keyedWindow("groups10", 10), keyedWindow("groups10000", 10_000), keyedWindow("groups100000", 100_000),
	}
}

func against(base string, w workload) workload {
	w.base = base
	return w
}

// growthWorkloads are pairs. The cost of a message should stay as it is, except that of a payload of ten times the size.
func growthWorkloads() (all []workload) {
	tenfold := func(name string, size int, sized func(name string, size int) workload) {
		all = append(all, sized(name+"-1x", size), against(name+"-1x", sized(name+"-10x", 10*size)))
	}
	tenfold("grow-rules", 30, func(name string, rules int) workload { return equalRules(name, rules, 20*rules) })
	tenfold("grow-ranges", 30, rangeRules)
	tenfold("grow-keys", 10_000, keyed)
	tenfold("grow-sliding", 500, sliding)
	tenfold("grow-join", 200, windowJoin)
	tenfold("grow-payload", 300, wide)
	tenfold("grow-backlog", 50_000, func(name string, rows int) workload {
		return workload{name: name, sql: projectSQL, script: projected, out: toRESTAfterOutage, action: inBatches, least: rows, most: rows,
			alone: "it keeps no backlog by default"}
	})
	one, two := ownStreams("grow-cores-1", 4), against("grow-cores-1", ownStreams("grow-cores-2", 4))
	one.cores, two.cores = 1, 2
	return append(all, one, two)
}
