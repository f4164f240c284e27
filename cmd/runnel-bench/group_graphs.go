package main

import "strings"

func operator(kind string, props object) object {
	return object{"type": "operator", "nodeType": kind, "props": props}
}

func graphWorkloads() []workload {
	return []workload{
		{name: "graph-project", script: projected, graph: []object{
			operator("filter", object{"expr": "temp > 21.0"}),
			operator("pick", object{"fields": []string{"id", "device", "temp", "speed * 3.6 AS kmh"}}),
		}},
		{name: "graph-switch", graph: []object{
			operator("function", object{"expr": "upper(status) AS state"}),
			operator("switch", object{"cases": []string{"temp > 30 OR speed > 30"}, "stopAtFirstMatch": true}),
			operator("pick", object{"fields": []string{"id", "state"}}),
		}, script: each(telemetries, func(m telemetry, want *tally) {
			want.addIf(m.Temp > 30 || m.Speed > 30, object{"id": m.ID, "state": strings.ToUpper(m.Status)})
		})},
		{name: "graph-window", script: grouped(series(10), counting(100, 100), summary), graph: []object{
			operator("window", object{"type": "countwindow", "size": 100}),
			operator("groupby", object{"dimensions": []string{"device"}}),
			operator("pick", object{"isAgg": true, "fields": []string{"device", "count(temp) AS n", "avg(temp) AS mean", "max(temp) AS most"}}),
		}},
	}
}
