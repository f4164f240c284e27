package main

import (
	"fmt"
	"math/rand/v2"
	"time"
)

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
