package main

import (
	"crypto/md5" //nolint:gosec // the function under test
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A bulletin has text, arrays and objects.
type bulletin struct {
	Code     int           `json:"code"`
	Text     string        `json:"text"`
	Levels   []int         `json:"levels"`
	Readings []measurement `json:"readings"`
	Place    object        `json:"place"`
}

type measurement struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

func bulletins(r *rand.Rand, _ int) bulletin {
	m := bulletin{Code: r.IntN(900) + 100, Place: object{"hall": oneOf(r, "north", "south"), "floor": r.IntN(5), "pin": r.IntN(1e4)}}
	m.Text = fmt.Sprintf("  %s on pump/%d: trip E%d ", oneOf(r, "FAULT", "Notice"), r.IntN(20), m.Code)
	for n := range 5 {
		m.Levels, m.Readings = append(m.Levels, r.IntN(8)), append(m.Readings, measurement{fmt.Sprint("ch", n), decimal(r, 0, 100, 2)})
	}
	return m
}

func selecting[T any](name, fields string, generate generator[T], row func(T) object) workload {
	return workload{name: name, sql: "SELECT " + fields + " FROM demo", script: mapped(generate, row)}
}

func functionWorkloads() []workload {
	return []workload{
		selecting("fn-text", `lower(trim(text)) AS a, concat(place->hall, "/", code) AS b, substring(text, 2, 7) AS c, split_value(text, "/", 1) AS d, indexof(text, "trip") AS e`,
			bulletins, func(m bulletin) object {
				return object{"a": strings.ToLower(strings.TrimSpace(m.Text)), "b": fmt.Sprint(m.Place["hall"], "/", m.Code), "c": m.Text[2:7],
					"d": strings.Split(m.Text, "/")[1], "e": strings.Index(m.Text, "trip")}
			}),
		selecting("fn-regexp", `regexp_matches(text, "(?i)fault") AS a, regexp_substr(text, "E[0-9]+") AS b, regexp_replace(text, "E([0-9]+)", "#$1") AS c`,
			bulletins, func(m bulletin) object {
				return object{"a": strings.Contains(m.Text, "FAULT"), "b": fmt.Sprint("E", m.Code), "c": strings.Replace(m.Text, " E", " #", 1)}
			}),
		selecting("fn-date", `format_time(ts, "yyyy-MM-dd HH:mm:ss") AS a, hour(ts) AS b, day_name(ts) AS c, to_seconds(ts) AS d`,
			telemetries, func(m telemetry) object {
				at := time.UnixMilli(m.TS).UTC()
				return object{"a": at.Format(time.DateTime), "b": at.Hour(), "c": at.Weekday().String(), "d": at.Unix()}
			}),
		{name: "fn-date-parse", sql: "SELECT to_seconds(cast(at, \"datetime\")) AS s, day_of_year(cast(at, \"datetime\")) AS d FROM demo", script: givens(func(r *rand.Rand) given {
			at := time.Unix(epoch/1000+r.Int64N(1e6), 0).UTC()
			return given{text: fmt.Sprintf(`{"at":%q}`, at.Format(time.DateTime)), row: object{"s": at.Unix(), "d": at.YearDay()}}
		})},
		selecting("fn-json-path", `json_path_query(readings, "$[*].value") AS a, json_path_query_first(readings, "$[?(@.name == \"ch3\")].value") AS b, json_path_exists(place, "$.hall") AS c`,
			bulletins, func(m bulletin) object {
				var values []any
				for _, r := range m.Readings {
					values = append(values, r.Value)
				}
				return object{"a": values, "b": m.Readings[3].Value, "c": true}
			}),
		selecting("fn-json-text", "to_json(place) AS a, parse_json(to_json(levels)) AS b", bulletins, func(m bulletin) object {
			return object{"a": string(toJSON(m.Place)), "b": m.Levels}
		}),
		selecting("fn-array", `array_max(levels) AS a, cardinality(array_distinct(levels)) AS b, array_sort(levels) AS c, levels[1:3] AS d, array_join(levels, "-") AS e`,
			bulletins, func(m bulletin) object {
				sorted := slices.Sorted(slices.Values(m.Levels))
				return object{"a": sorted[4], "b": len(slices.Compact(slices.Clone(sorted))), "c": sorted, "d": m.Levels[1:3],
					"e": strings.ReplaceAll(strings.Trim(fmt.Sprint(m.Levels), "[]"), " ", "-")}
			}),
		selecting("fn-object", `erase(place, "pin") AS a, object_construct("code", code, "hall", place->hall) AS b, object_size(place) AS c`,
			bulletins, func(m bulletin) object {
				return object{"a": object{"hall": m.Place["hall"], "floor": m.Place["floor"]}, "b": object{"code": m.Code, "hall": m.Place["hall"]}, "c": 3}
			}),
		selecting("fn-math", "sqrt(temp * temp + speed * speed) AS a, abs(temp - 25) AS b, floor(speed) AS c, ln(temp) AS d, sin(speed) AS e, power(temp, 2) AS f",
			telemetries, func(m telemetry) object {
				return object{"a": math.Sqrt(float64(m.Temp*m.Temp) + float64(m.Speed*m.Speed)), "b": math.Abs(m.Temp - 25), "c": math.Floor(m.Speed),
					"d": math.Log(m.Temp), "e": math.Sin(m.Speed), "f": m.Temp * m.Temp}
			}),
		selecting("fn-hash", `md5(device) AS a, sha256(device) AS b, encode(device, "base64") AS c`, telemetries, func(m telemetry) object {
			device := []byte(m.Device)
			return object{"a": fmt.Sprintf("%x", md5.Sum(device)), "b": fmt.Sprintf("%x", sha256.Sum256(device)), "c": base64.StdEncoding.EncodeToString(device)} //nolint:gosec // as above
		}),
		selecting("fn-cast", `cast(speed, "bigint") AS a, cast(temp, "string") AS b, coalesce(site, status) AS c`, telemetries, func(m telemetry) object {
			return object{"a": int(m.Speed), "b": strconv.FormatFloat(m.Temp, 'f', -1, 64), "c": m.Status}
		}),
		{
			name: "fn-case-in-like",
			sql: `SELECT id, CASE WHEN temp > 30 THEN "hot" WHEN temp BETWEEN 20 AND 30 THEN "fine" ELSE "cold" END AS level FROM demo
				WHERE status IN ("warn", "fault", "off") OR device LIKE "dev-1%"`,
			script: each(telemetries, func(m telemetry, want *tally) {
				want.addIf(m.Status == "warn" || strings.HasPrefix(m.Device, "dev-1"), object{"id": m.ID, "level": either(m.Temp > 30, "hot", either(m.Temp >= 20, "fine", "cold"))})
			}),
		},
		{name: "fn-unnest", sql: "SELECT unnest(readings), code FROM demo", script: each(bulletins, func(m bulletin, want *tally) {
			for _, r := range m.Readings {
				want.add(object{"name": r.Name, "value": r.Value, "code": m.Code})
			}
		})},
		{name: "fn-lag", sql: lagSQL, script: inTurn(telemetries, rises)},
		{name: "fn-acc", sql: "SELECT device, acc_count(temp) OVER (PARTITION BY device) AS n, acc_max(temp) OVER (PARTITION BY device) AS most FROM demo",
			script: inTurn(telemetries, func(want *tally) (func(telemetry), func()) {
				counts, most := map[int]int{}, map[int]float64{}
				return func(m telemetry) {
					counts[m.number], most[m.number] = counts[m.number]+1, max(most[m.number], m.Temp)
					want.add(object{"device": m.Device, "n": counts[m.number], "most": most[m.number]})
				}, nil
			})},
		{name: "fn-had-changed", sql: "SELECT device, status FROM demo WHERE had_changed(true, status) OVER (PARTITION BY device) = true",
			script: inTurn(telemetries, func(want *tally) (func(telemetry), func()) {
				last := map[int]string{}
				return func(m telemetry) {
					want.addIf(last[m.number] != m.Status, object{"device": m.Device, "status": m.Status})
					last[m.number] = m.Status
				}, nil
			})},
		{name: "fn-changed-cols", sql: `SELECT changed_cols("", true, id, status) FROM demo`, script: inTurn(telemetries, func(want *tally) (func(telemetry), func()) {
			last := telemetry{ID: -1}
			return func(m telemetry) {
				want.addIf(m.ID != last.ID || m.Status != last.Status, object{"id": either[any](m.ID != last.ID, m.ID, nil), "status": either[any](m.Status != last.Status, m.Status, nil)})
				last = m
			}, nil
		})},
	}
}

const lagSQL = "SELECT device, temp - lag(temp, 1, 0) OVER (PARTITION BY device) AS rise FROM demo"

func rises(want *tally) (next func(telemetry), end func()) {
	last := map[int]float64{}
	return func(m telemetry) {
		want.add(object{"device": m.Device, "rise": m.Temp - last[m.number]})
		last[m.number] = m.Temp
	}, nil
}
