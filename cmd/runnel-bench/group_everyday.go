package main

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
