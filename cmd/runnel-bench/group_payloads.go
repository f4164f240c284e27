package main

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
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

// deviceWorkloads have what real devices and gateways send, with values made up.
func deviceWorkloads() []workload {
	moment := func(r *rand.Rand) time.Time { return time.UnixMilli(epoch).Add(time.Duration(r.Int64N(1e16))).UTC() }
	return []workload{
		{name: "tasmota", sql: "SELECT split_value(meta(topic), \"/\", 1) AS device, `Time` AS at, `DS18B20-1`->Temperature AS t, DHT11->Humidity AS h FROM demo",
			script: givens(func(r *rand.Rand) given {
				device, at, t := fmt.Sprint("plug", r.IntN(50)), moment(r).Format("2006-01-02T15:04:05"), decimal(r, 5, 30, 1)
				return given{"plant/" + device + "/telemetry", fmt.Sprintf(`{"Time":%q,"DS18B20-1":{"Temperature":%v},"DHT11":{"Humidity":null},"TempUnit":"C"}`, at, t),
					object{"device": device, "at": at, "t": t}}
			})},
		{name: "shelly", sql: "SELECT params->ts AS at, params->`switch:0`->apower AS watts FROM demo", script: givens(func(r *rand.Rand) given {
			at, watts := decimal(r, 1.7e9, 1.8e9, 2), decimal(r, 0, 2000, 1)
			return given{text: fmt.Sprintf(`{"src":"shellyplus1pm-a8032ab1","method":"NotifyStatus","params":{"ts":%.2f,"switch:0":{"id":0,"apower":%v}}}`, at, watts),
				row: object{"at": at, "watts": watts}}
		})},
		{name: "esphome", with: `FORMAT="binary"`, sql: `SELECT cast(cast(self, "string"), "float") AS v FROM demo`, script: givens(func(r *rand.Rand) given {
			v := decimal(r, 0, 14, 2)
			return given{text: fmt.Sprintf("%.2f", v), row: object{"v": v}}
		})},
		{name: "chirpstack", sql: "SELECT `time` AS at, deviceInfo->devEui AS eui, rxInfo[0]->rssi AS rssi FROM demo", script: givens(func(r *rand.Rand) given {
			at, eui, rssi := moment(r).Format("2006-01-02T15:04:05.000000000-07:00"), fmt.Sprintf("001122334455%04d", r.IntN(500)), -60-r.IntN(60)
			return given{text: fmt.Sprintf(`{"time":%q,"deviceInfo":{"applicationName":"meters","devEui":%q},"fCnt":%d,"data":"AQIDBAUGBwg=","rxInfo":[{"gatewayId":"0016c001f153a14c","rssi":%d,"snr":7.5},{"gatewayId":"0016c001f153a14d","rssi":-121,"snr":-3.2}]}`,
				at, eui, r.IntN(1e5), rssi), row: object{"at": at, "eui": eui, "rssi": rssi}}
		})},
		{name: "edgex", sql: "SELECT origin, readings[0]->resourceName AS name, cast(readings[0]->`value`, \"float\") AS v FROM demo", script: givens(func(r *rand.Rand) given {
			origin, v := moment(r).UnixNano(), decimal(r, 0, 9, 3)
			return given{text: fmt.Sprintf(`{"deviceName":"press","origin":%d,"readings":[{"resourceName":"Line-Pressure","valueType":"Float32","value":"%e"}]}`, origin, v),
				row: object{"origin": origin, "name": "Line-Pressure", "v": v}}
		})},
		{name: "neuron", sql: "SELECT `group` AS g, `timestamp` AS at, `values`->`Motor Speed` AS rpm FROM demo", script: givens(func(r *rand.Rand) given {
			at, rpm := moment(r).UnixMilli(), 1400+r.IntN(100)
			return given{text: fmt.Sprintf(`{"node":"modbus","group":"fast","timestamp":%d,"values":{"Motor Speed":%d,"Running":true},"errors":{}}`, at, rpm),
				row: object{"g": "fast", "at": at, "rpm": rpm}}
		})},
		{name: "rtl-433", sql: "SELECT model, coalesce(temperature_C, (temperature_F - 32) / 1.8) AS t FROM demo", script: givens(func(r *rand.Rand) given {
			at, t := moment(r).Format(time.DateTime), decimal(r, 0, 90, 1)
			return oneOf(r,
				given{text: fmt.Sprintf(`{"time":%q,"model":"WH2","id":7,"temperature_C":%v,"humidity":61}`, at, t), row: object{"model": "WH2", "t": t}},
				given{text: fmt.Sprintf(`{"time":%q,"model":"Acurite","channel":"A","battery_ok":1,"temperature_F":%v}`, at, t), row: object{"model": "Acurite", "t": (t - 32) / 1.8}},
				given{text: fmt.Sprintf(`{"time":%q,"model":"Door","state":"open"}`, at), row: object{"model": "Door"}})
		})},
		{name: "owntracks", sql: "SELECT `_type` AS kind, `desc` AS place, tst FROM demo", out: toFiles("out.csv", csvFile, readCSV), script: givens(func(r *rand.Rand) given {
			place, at := oneOf(r, "Depot, north gate", "Home"), moment(r).Unix()
			return given{text: fmt.Sprintf(`{"_type":"transition","desc":%q,"event":"enter","lat":52.52,"lon":13.405,"tst":%d}`, place, at),
				row: object{"kind": "transition", "place": place, "tst": at}}
		})},
	}
}
