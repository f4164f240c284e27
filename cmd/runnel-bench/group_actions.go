package main

import "context"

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
