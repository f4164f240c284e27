package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
)

func inletWorkloads() []workload {
	csv := projectedAs(asCSV)
	// The peer's cells are text.
	const castSQL = `SELECT cast(id, "bigint") AS id, device, cast(temp, "float") AS temp, cast(speed, "float") * 3.6 AS kmh FROM demo WHERE cast(temp, "float") > 21.0`
	return []workload{
		{name: "in-mosquitto", in: viaMosquitto, sql: projectSQL, script: projected},
		{name: "in-embedded-broker", in: viaEmbeddedBroker, sql: projectSQL, script: projected},
		{name: "in-httppush", in: viaPush, sql: projectSQL, script: projected, roundTrip: true},
		{name: "in-httppush-100", in: viaPush, sql: projectSQL, script: projectedBatches(100)},
		{name: "in-httppull", in: viaPull, sql: projectSQL, script: projected, roundTrip: true},
		{name: "in-httppull-1000", in: viaPull, sql: projectSQL, script: projectedBatches(1000)},
		{name: "in-kafka", in: viaKafka, sql: projectSQL, script: projected, module: "kafka"},
		{name: "in-file-lines", in: viaFile(""), sql: projectSQL, script: projected},
		{name: "in-file-csv", in: viaFile(telemetryHeader), sql: castSQL, script: csv},
		{name: "in-sqlite", in: viaSQLite, sql: projectSQL, script: projected, module: sqlModule},
		{name: "query-json", in: viaQuery(""), sql: projectSQL, script: projected},
		{name: "query-csv", in: viaQuery(telemetryHeader), sql: projectSQL, script: csv},
		{name: "run", in: viaRun, sql: projectSQL, script: projected},
	}
}

func actionWorkloads() []workload {
	all := []workload{
		{name: "out-json-file", out: toFiles("out.json", object{"fileType": "json"}, readArray)},
		{name: "out-csv-file", out: toFiles("out.csv", csvFile, readCSV)},
		{name: "out-gzip", out: toFiles("out.gz", object{"compression": "gzip"}, readGzip)},
		{name: "out-zstd", out: toFiles("out.zst", object{"compression": "zstd"}, readZstd)},
		{name: "out-rolling", action: object{"rollingCount": 10_000}},
		{name: "out-mqtt", out: toMQTT(takePayload)},
		{name: "out-mqtt-qos1", out: toMQTT(takePayload), action: object{"qos": 1}},
		{name: "out-mqtt-100", out: toMQTT(takePayload), action: inBatches},
		{name: "out-rest", out: toREST, action: object{"sendSingle": true}, roundTrip: true},
		{name: "out-rest-100", out: toREST, action: inBatches},
		{name: "out-kafka", out: toKafka, module: "kafka"},
		{name: "out-sqlite", out: toSQLite, module: sqlModule},
		{name: "out-nop", out: toNop},
	}
	for n := range all {
		all[n].sql, all[n].script = projectSQL, projected
	}
	return append(all,
		workload{name: "out-log", out: toLog, sql: "SELECT device, temp FROM demo", script: mapped(telemetries, deviceTemp)},
		workload{name: "out-memory", setup: pipe, sql: "SELECT * FROM piped", script: projected},
		workload{name: "out-asset", out: toAssets, setup: createAssets, sql: "SELECT device, temp FROM demo", script: inTurn(fleet(assetCount), latestTemps[telemetry]), alone: noAssets},
	)
}

const noAssets = "it has no assets"

var inBatches = object{"sendSingle": false, "batchSize": 100, "lingerInterval": 20}

func deviceTemp(m telemetry) object { return object{"device": m.Device, "temp": m.Temp} }

func (m telemetry) reading() telemetry { return m }

func latestTemps[T interface{ reading() telemetry }](want *tally) (next func(T), end func()) {
	latest := map[string]telemetry{}
	return func(m T) { latest[m.reading().Device] = m.reading() }, func() {
		for _, m := range latest {
			want.add(deviceTemp(m))
		}
	}
}

// pipe gives the rows of projectSQL to the stream piped.
func pipe(ctx context.Context, t *trial) error {
	if err := t.create(ctx, `CREATE STREAM piped () WITH (TYPE="memory", DATASOURCE="piped")`); err != nil {
		return err
	}
	return t.addRules(ctx, object{"id": "pipe", "sql": projectSQL, "options": t.ruleOptions(), "actions": []object{{"memory": object{"topic": "piped", "sendSingle": true}}}})
}

func templateWorkloads() []workload {
	toText := toFiles("out.txt", nil, readNamedLines)
	text := func(name, template string, line func(telemetry) string) workload {
		return workload{name: name, sql: "SELECT * FROM demo", out: toText, action: object{"dataTemplate": template},
			script: each(telemetries, func(m telemetry, want *tally) { want.add("out " + line(m)) })}
	}
	routed := func(name string, out outlet, action object, prefix string) workload {
		action["dataTemplate"] = "{{.temp}}"
		return workload{name: name, sql: "SELECT * FROM demo", out: out, action: action,
			script: each(fleet(100), func(m telemetry, want *tally) {
				want.add(fmt.Sprintf("%s%s-%s %v", prefix, m.Status, m.Device, m.Temp))
			})}
	}
	return []workload{
		text("template-simple", "{{.device}} is at {{.temp}} C", func(m telemetry) string { return fmt.Sprintf("%s is at %v C", m.Device, m.Temp) }),
		text("template-if", `{{.device}} {{if gt .temp 30.0}}hot{{else if eq .status "warn"}}odd{{else}}fine{{end}} {{printf "%.1f" .speed}}`, func(m telemetry) string {
			return fmt.Sprintf("%s %s %.1f", m.Device, either(m.Temp > 30, "hot", either(m.Status == "warn", "odd", "fine")), m.Speed)
		}),
		text("template-sprig", `{{.device | upper | replace "-" "_"}} {{.status | quote}} {{add (int .id) 1}} {{default "none" .site}}`, func(m telemetry) string {
			return fmt.Sprintf("DEV_%d %q %d none", m.number, m.Status, m.ID+1)
		}),
		{
			name: "template-json", sql: "SELECT * FROM demo", action: object{"dataTemplate": `{"name":{{json .device}},"all":{{json .}}}`},
			script: mapped(telemetries, func(m telemetry) object { return object{"name": m.Device, "all": m} }),
		},
		{
			name: "template-range", sql: "SELECT * FROM demo", out: toText,
			action: object{"dataTemplate": `{{range $n, $r := .readings}}{{if $n}};{{end}}{{$r.name}}={{$r.value}}{{end}}`},
			script: each(bulletins, func(m bulletin, want *tally) {
				var cells []string
				for _, r := range m.Readings {
					cells = append(cells, fmt.Sprint(r.Name, "=", r.Value))
				}
				want.add("out " + strings.Join(cells, ";"))
			}),
		},
		routed("template-path", toFiles("{{.status}}-{{.device}}.txt", nil, readNamedLines), object{}, ""),
		routed("template-topic", toMQTT(takeWithTopic), object{"topic": outTopic + "/{{.status}}-{{.device}}"}, outTopic+"/"),
	}
}

func either[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func latencyWorkloads() []workload {
	relay := func(name string, in inlet, rate int) workload {
		return workload{name: name, in: in, rate: rate, out: toMQTT(takePayload), sql: "SELECT seq, temp FROM demo", roundTrip: true,
			script: whole(series(100), func(all []sample, want *tally) {
				for _, m := range all {
					want.add(object{"seq": m.Seq, "temp": m.Temp})
				}
			})}
	}
	everyday := func(name string, rate int) workload {
		w := classic(name)
		w.in, w.rate = viaMosquitto, rate
		return w
	}
	return []workload{
		everyday("everyday-100", 100), everyday("everyday-1000", 1000), everyday("everyday-10000", 10_000),
		relay("latency-mqtt-100", viaMosquitto, 100), relay("latency-mqtt-1000", viaMosquitto, 1000), relay("latency-mqtt-10000", viaMosquitto, 10_000),
		relay("latency-embedded", viaEmbeddedBroker, 1000),
		{name: "latency-http", in: viaPush, rate: 500, sql: projectSQL, script: projected, roundTrip: true},
	}
}

// An update is a REST call that sets the temp of a device's asset.
type update struct{ telemetry }

func (m update) topic() string  { return "/assets/" + m.Device + "/properties" }
func (m update) encode() []byte { return toJSON(object{"temp": m.Temp}) }

func restWorkloads() []workload {
	const listed = 100
	rules := equalRules("", listed, listed).rules
	replies := func(_ context.Context, t *trial) (target, error) {
		return t.inbox.target("nop", object{}, takePayload), nil
	}
	state := func(reply []byte) any {
		var status struct{ Status string }
		_ = json.Unmarshal(reply, &status) // a bad reply gives a wrong row
		return object{"status": status.Status}
	}
	running := func(reply []byte) any { return object{"running": bytes.Count(reply, []byte(`"running"`))} }
	creations := func(_ *rand.Rand, n int) given {
		return given{on: "/rules", text: string(toJSON(object{"id": fmt.Sprint("new", n), "sql": rules[n%listed], "actions": []object{{"nop": object{}}}}))}
	}
	listing := func(ctx context.Context, t *trial) (target, error) {
		return asked("nop", object{}, func(r *reading) error {
			reply, err := t.get(ctx, "/rules")
			r.add(running(reply))
			return err
		}), nil
	}
	return []workload{
		{name: "rest-create-rule", in: viaCalls(http.MethodPost, nil), out: listing, rules: rules[:2], roundTrip: true, most: 1000,
			script: whole(creations, func(all []given, want *tally) { want.add(object{"running": 2 + len(all)}) })},
		{name: "rest-status", in: viaCalls(http.MethodGet, state), out: replies, rules: rules, roundTrip: true,
			script: givens(func(r *rand.Rand) given {
				return given{on: fmt.Sprintf("/rules/r%d/status", r.IntN(listed)), row: object{"status": "running"}}
			})},
		{name: "rest-list", in: viaCalls(http.MethodGet, running), out: replies, rules: rules, roundTrip: true,
			script: givens(func(*rand.Rand) given { return given{on: "/rules", row: object{"running": listed}} })},
		{name: "rest-asset-update", in: viaCalls(http.MethodPost, nil), out: toAssets, setup: createAssets, roundTrip: true, alone: noAssets,
			script: inTurn(func(r *rand.Rand, n int) update { return update{fleet(assetCount)(r, n)} }, latestTemps[update])},
	}
}
