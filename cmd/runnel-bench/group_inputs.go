package main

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
		{name: "in-sqlite", in: viaSQLite, sql: projectSQL, script: projected, alone: "it can only poll a table, and not read it once"},
		{name: "query-json", in: viaQuery(""), sql: projectSQL, script: projected},
		{name: "query-csv", in: viaQuery(telemetryHeader), sql: projectSQL, script: csv},
		{name: "run", in: viaRun, sql: projectSQL, script: projected},
	}
}
