package main

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
)

func payloadWorkloads() []workload {
	const all = "SELECT * FROM demo"
	const schema = "id BIGINT, device STRING, ts BIGINT, temp FLOAT, speed FLOAT, status STRING"
	return []workload{
		{name: "pass-30B", sql: all, script: unchanged(climates)},
		{name: "pass-1KB", sql: all, script: each(plcs(60), func(m plc, want *tally) { want.add(fromJSON(m.encode())) })},
		wide("wide-10KB", 600),
		wide("wide-100KB", 6000),
		{name: "text-100KB", sql: "SELECT id, body FROM demo", script: unchanged(notes(100_000, "pump ", "valve ", "is ", "open ", "closed. "))},
		{name: "escapes", sql: "SELECT id, upper(body) AS body FROM demo", script: shouted(`"door" `, `C:\logs\`, "a\tb", "line\n", "<b>&", "plain ")},
		{name: "non-ascii", sql: "SELECT id, upper(body) AS body FROM demo", script: shouted("Kühlung ", "温度センサー", "насос ", "21°C ", "🔥")},
		{name: "deep", sql: "SELECT id, next" + strings.Repeat("->next", deepLevels-1) + "->v AS v FROM demo", script: givens(deep)},
		{name: "numbers-1000", sql: "SELECT wave[0] AS head, wave[999] AS tail, array_max(wave) AS peak FROM demo", script: givens(wave)},
		{name: "batch-10", sql: projectSQL, script: projectedBatches(10)},
		{name: "batch-1000", sql: projectSQL, script: projectedBatches(1000)},
		{name: "shuffled-keys", sql: projectSQL, script: projectedAs(shuffled)},
		{name: "pretty", sql: projectSQL, script: projectedAs(pretty)},
		{name: "schema", schema: schema, sql: projectSQL, script: projected},
		{name: "schema-strict", schema: schema, with: `STRICT_VALIDATION="true"`, sql: projectSQL, script: projected},
		{name: "delimited", with: `FORMAT="delimited"`, script: projectedAs(asCSV),
			sql: `SELECT cast(col0, "bigint") AS id, col1 AS device, cast(col3, "float") AS temp, cast(col4, "float") * 3.6 AS kmh FROM demo WHERE cast(col3, "float") > 21.0`},
		{name: "binary", with: `FORMAT="binary"`, sql: "SELECT self FROM demo", script: givens(blob)},
		{name: "topics-10000", sql: "SELECT meta(topic) AS topic, temp FROM demo", script: givens(func(r *rand.Rand) given {
			topic, temp := fmt.Sprintf("plant/line%d/telemetry", r.IntN(10_000)), decimal(r, 15, 35, 1)
			return given{topic, fmt.Sprintf(`{"temp":%v}`, temp), object{"topic": topic, "temp": temp}}
		})},
	}
}

type note struct {
	ID   int    `json:"id"`
	Body string `json:"body"`
}

func notes(size int, words ...string) generator[note] {
	return func(r *rand.Rand, _ int) note {
		var body strings.Builder
		for body.Len() < size {
			body.WriteString(oneOf(r, words...))
		}
		return note{r.IntN(1e6), body.String()}
	}
}

func shouted(words ...string) script {
	return mapped(notes(200, words...), func(m note) object { return object{"id": m.ID, "body": strings.ToUpper(m.Body)} })
}

const deepLevels = 20

func deep(r *rand.Rand) given {
	id, v := r.IntN(1e6), decimal(r, 0, 100, 2)
	text := fmt.Sprintf(`{"id":%d,"next":%s{"v":%v}%s`, id, strings.Repeat(`{"ok":true,"next":`, deepLevels-1), v, strings.Repeat("}", deepLevels))
	return given{text: text, row: object{"id": id, "v": v}}
}

func wave(r *rand.Rand) given {
	values, peak := make([]float64, 1000), -10.0
	for n := range values {
		values[n] = decimal(r, -10, 10, 4)
		peak = max(peak, values[n])
	}
	return given{text: string(toJSON(object{"wave": values})), row: object{"head": values[0], "tail": values[999], "peak": peak}}
}

func blob(r *rand.Rand) given {
	data := make([]byte, 200)
	for n := range data {
		data[n] = byte(r.Uint32())
	}
	return given{text: string(data), row: object{"self": base64.StdEncoding.EncodeToString(data)}}
}

func shuffled(r *rand.Rand, m telemetry) []byte {
	members := strings.Split(strings.Trim(string(toJSON(m)), "{}"), ",")
	r.Shuffle(len(members), func(a, b int) { members[a], members[b] = members[b], members[a] })
	return []byte("{" + strings.Join(members, ",") + "}")
}

func pretty(_ *rand.Rand, m telemetry) []byte {
	var text bytes.Buffer
	_ = json.Indent(&text, toJSON(m), "", "    ") // it is JSON
	return text.Bytes()
}
