package main

import (
	"fmt"
	"strings"
)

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
