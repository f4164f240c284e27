package main

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
)

// A cut returns the windows that some samples have closed.
type cut func(all []sample) [][]sample

// between returns the samples from one time up to another.
func between(all []sample, start, end int64) []sample {
	from := func(at int64) int { return sort.Search(len(all), func(n int) bool { return all[n].TS >= at }) }
	return all[from(start):from(end)]
}

func hopping(size, hop int64) cut {
	return func(all []sample) (windows [][]sample) {
		for end := epoch + hop; end <= all[len(all)-1].TS; end += hop {
			windows = append(windows, between(all, end-size, end))
		}
		return windows
	}
}

func tumbling(size int64) cut { return hopping(size, size) }

func counting(size, every int) cut {
	return func(all []sample) (windows [][]sample) {
		for end := every; end <= len(all); end += every {
			if end >= size {
				windows = append(windows, all[end-size:end])
			}
		}
		return windows
	}
}

// inBursts leaves 2 s after each 100 samples.
func inBursts(r *rand.Rand, n int) sample {
	m := series(10)(r, n)
	m.TS += int64(n/100) * 2000
	return m
}

// sessions are those of inBursts, each closed by the first sample of the next.
func sessions(all []sample) [][]sample { return counting(100, 100)(all[:len(all)-1]) }

func hotToCold(all []sample) (windows [][]sample) {
	start := -1
	for n, m := range all {
		if start < 0 && m.Temp > 34 {
			start = n
		} else if start >= 0 && m.Temp < 16 {
			windows, start = append(windows, all[start:n+1]), -1
		}
	}
	return windows
}

func byDevice(window []sample) map[string][]float64 {
	temps := map[string][]float64{}
	for _, m := range window {
		temps[m.Device] = append(temps[m.Device], m.Temp)
	}
	return temps
}

func mean(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}

// summarySQL has no count(*), with which the peer loses the other columns of a schemaless stream.
const summarySQL = "SELECT device, count(temp) AS n, avg(temp) AS mean, max(temp) AS most FROM demo GROUP BY device, "

func summary(device string, temps []float64) object {
	return object{"device": device, "n": len(temps), "mean": mean(temps), "most": slices.Max(temps)}
}

// grouped has a row for each device in each window.
func grouped(generate generator[sample], windows cut, row func(device string, temps []float64) object) script {
	return whole(generate, func(all []sample, want *tally) {
		for _, window := range windows(all) {
			for device, temps := range byDevice(window) {
				want.add(row(device, temps))
			}
		}
	})
}

// sliding has a row for each sample, over so many.
func sliding(name string, length int) workload {
	return workload{
		name: name, eventTime: true, sql: fmt.Sprintf("SELECT count(temp) AS n, avg(temp) AS mean, max(temp) AS most FROM demo GROUP BY SLIDINGWINDOW(ms, %d)", 10*length-5),
		script: whole(series(10), func(all []sample, want *tally) {
			// Counting each temp in tenths keeps this quick for a long window.
			var counts [351]int
			sum, most := 0, 0
			tenths := func(n int) int { return int(math.Round(all[n].Temp * 10)) }
			for n := range all {
				counts[tenths(n)]++
				if sum, most = sum+tenths(n), max(most, tenths(n)); n >= length {
					counts[tenths(n-length)]--
					sum -= tenths(n - length)
				}
				for counts[most] == 0 {
					most--
				}
				held := min(n+1, length)
				want.add(object{"n": held, "mean": float64(sum) / float64(10*held), "most": float64(most) / 10})
			}
		}),
	}
}

func windowWorkloads() []workload {
	timed := func(name, window string, generate generator[sample], windows cut) workload {
		return workload{name: name, sql: summarySQL + window, eventTime: true, script: grouped(generate, windows, summary)}
	}
	return []workload{
		timed("tumbling-short", "TUMBLINGWINDOW(ms, 100)", series(10), tumbling(100)),
		timed("tumbling-long", "TUMBLINGWINDOW(ss, 60)", series(100), tumbling(60_000)),
		timed("hopping-short", "HOPPINGWINDOW(ss, 2, 1)", series(10), hopping(2000, 1000)),
		timed("hopping-long", "HOPPINGWINDOW(ss, 60, 1)", series(10), hopping(60_000, 1000)),
		sliding("sliding-short", 10),
		sliding("sliding-long", 1000),
		timed("session", "SESSIONWINDOW(ss, 60, 1)", inBursts, sessions),
		{name: "count", sql: summarySQL + "COUNTWINDOW(100)", script: grouped(series(10), counting(100, 100), summary)},
		{name: "count-overlapping", sql: summarySQL + "COUNTWINDOW(1000, 100)", script: grouped(series(10), counting(1000, 100), summary)},
		{name: "state", sql: strings.TrimSuffix(summarySQL, "device, ") + "STATEWINDOW(temp > 34, temp < 16)", script: grouped(series(1), hotToCold, summary)},
		{name: "collect", sql: "SELECT device, collect(temp) AS temps FROM demo GROUP BY device, COUNTWINDOW(200)",
			script: grouped(series(10), counting(200, 200), func(device string, temps []float64) object { return object{"device": device, "temps": temps} })},
		{name: "percentile", sql: "SELECT device, percentile_disc(temp, 0.5) AS p, median(temp) AS m FROM demo GROUP BY device, COUNTWINDOW(1000)",
			script: grouped(series(10), counting(1000, 1000), func(device string, temps []float64) object {
				slices.Sort(temps)
				low, high := temps[(len(temps)-1)/2], temps[len(temps)/2]
				return object{"device": device, "p": low, "m": (low + high) / 2}
			})},
		{name: "moving-median", sql: "SELECT median(temp) AS m FROM demo GROUP BY COUNTWINDOW(501, 1)",
			script: whole(series(10), func(all []sample, want *tally) {
				var sorted []float64
				for n, m := range all {
					i, _ := slices.BinarySearch(sorted, m.Temp)
					if sorted = slices.Insert(sorted, i, m.Temp); len(sorted) == 501 {
						want.add(object{"m": sorted[250]})
						i, _ = slices.BinarySearch(sorted, all[n-500].Temp)
						sorted = slices.Delete(sorted, i, i+1)
					}
				}
			})},
		{name: "having-sort", action: object{"sendSingle": false, "dataTemplate": `{"order":"{{range .}}{{.device}} {{end}}"}`},
			sql: "SELECT device, count(temp) AS n FROM demo GROUP BY device, COUNTWINDOW(500) HAVING count(temp) > 4 ORDER BY device DESC",
			script: whole(series(100), func(all []sample, want *tally) {
				for _, window := range counting(500, 500)(all) {
					temps, order := byDevice(window), ""
					for _, device := range slices.Sorted(maps.Keys(temps)) {
						if len(temps[device]) > 4 {
							order = device + " " + order
						}
					}
					want.add(object{"order": order})
				}
			})},
	}
}
