package main

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
)

// epoch is a midnight, in Unix milliseconds.
const epoch = 1_700_006_400_000

// decimal is a number from low to high, with so many places.
func decimal(r *rand.Rand, low, high float64, places int) float64 {
	scale := math.Pow10(places)
	return math.Round((low+r.Float64()*(high-low))*scale) / scale
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

type climate struct {
	Temperature int `json:"temperature"`
	Humidity    int `json:"humidity"`
}

func climates(r *rand.Rand, _ int) climate { return climate{r.IntN(100), r.IntN(100)} }

type telemetry struct {
	ID     int     `json:"id"`
	Device string  `json:"device"`
	TS     int64   `json:"ts"`
	Temp   float64 `json:"temp"`
	Speed  float64 `json:"speed"`
	Status string  `json:"status"`
	// number is the one in Device.
	number int
}

func fleet(devices int) generator[telemetry] {
	return func(r *rand.Rand, _ int) telemetry {
		number := r.IntN(devices)
		return telemetry{r.IntN(1e9), "dev-" + strconv.Itoa(number), epoch + r.Int64N(1e7), decimal(r, 15, 35, 1), decimal(r, 0, 40, 2), oneOf(r, "ok", "warn"), number}
	}
}

var telemetries = fleet(1000)

// The rule of the workload project, which others run with another way in or out.
const projectSQL = "SELECT id, device, temp, speed * 3.6 AS kmh FROM demo WHERE temp > 21.0"

func project(m telemetry, want *tally) {
	want.addIf(m.Temp > 21, object{"id": m.ID, "device": m.Device, "temp": m.Temp, "kmh": m.Speed * 3.6})
}

var projected = each(telemetries, project)

// A plc has values named tag0, tag1 and so on.
type plc struct {
	node   string
	values []float64
}

func plcs(tags int) generator[plc] {
	return func(r *rand.Rand, _ int) plc {
		m := plc{node: fmt.Sprint("plc-", r.IntN(20))}
		for range tags {
			m.values = append(m.values, decimal(r, 0, 100, 3))
		}
		return m
	}
}

func (m plc) encode() []byte {
	text := fmt.Appendf(nil, `{"node":%q,"values":{`, m.node)
	for n, v := range m.values {
		text = fmt.Appendf(text, `"tag%d":%v,`, n, v)
	}
	return append(text[:len(text)-1], "}}"...)
}

func wide(name string, tags int) workload {
	return workload{
		name: name, sql: "SELECT node, `values`->tag7 AS a, `values`->tag52 AS b FROM demo WHERE `values`->tag7 > 50",
		script: each(plcs(tags), func(m plc, want *tally) {
			want.addIf(m.values[7] > 50, object{"node": m.node, "a": m.values[7], "b": m.values[52]})
		}),
	}
}

// batches makes arrays of so many rows.
func batches[T any](size int, generate generator[T]) generator[[]T] {
	return func(r *rand.Rand, n int) (rows []T) {
		for range size {
			rows = append(rows, generate(r, n))
		}
		return rows
	}
}

func projectedBatches(size int) script {
	return each(batches(size, telemetries), func(rows []telemetry, want *tally) {
		for _, m := range rows {
			project(m, want)
		}
	})
}

// A spelt telemetry is sent in a form of its own.
type spelt struct {
	telemetry
	text []byte
}

func (m spelt) encode() []byte { return m.text }

// projectedAs is projected, with other payloads for the same values.
func projectedAs(spell func(*rand.Rand, telemetry) []byte) script {
	return each(func(r *rand.Rand, n int) spelt {
		m := telemetries(r, n)
		return spelt{m, spell(r, m)}
	}, func(m spelt, want *tally) { project(m.telemetry, want) })
}

const telemetryHeader = "id,device,ts,temp,speed,status\n"

func asCSV(_ *rand.Rand, m telemetry) []byte {
	return fmt.Appendf(nil, "%d,%s,%d,%v,%v,%s", m.ID, m.Device, m.TS, m.Temp, m.Speed, m.Status)
}

// A given message has its text and its row made up together.
type given struct {
	on, text string
	row      object
}

func (m given) topic() string  { return cmp.Or(m.on, defaultTopic) }
func (m given) encode() []byte { return []byte(m.text) }

func givens(generate func(*rand.Rand) given) script {
	return mapped(func(r *rand.Rand, _ int) given { return generate(r) }, func(m given) object { return m.row })
}

// A sample is one of a series, 10 ms apart and never on the edge of a window.
type sample struct {
	Seq    int     `json:"seq"`
	Device string  `json:"device"`
	TS     int64   `json:"ts"`
	Temp   float64 `json:"temp"`
}

func series(devices int) generator[sample] {
	return func(r *rand.Rand, n int) sample {
		return sample{n, "dev-" + strconv.Itoa(r.IntN(devices)), epoch + 10*int64(n) + 5, decimal(r, 15, 35, 1)}
	}
}
