package main

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// A workload is what goes in, the rules, and what must come out. Its rules read the stream demo.
type workload struct {
	name, group string
	script      script
	// in is MQTT unless set, and out a lines file.
	in  inlet
	out outlet
	// schema and with complete the stream's definition.
	schema, with string
	// sql is the only rule, unless there are rules or a graph.
	sql   string
	rules []string
	// graph has the operators that rows pass in turn, between the stream and the action.
	graph []object
	// action has properties beyond those of the outlet.
	action object
	// setup runs once the stream exists, and before the rules do.
	setup func(context.Context, *trial) error
	// eventTime has windows go by the column ts.
	eventTime bool
	// hold is how long the clock can keep results back.
	hold time.Duration
	// merge adds up results whose cut depends on the clock, before they are checked.
	merge func([]object) []object
	// rate is in messages a second, and 0 for flat out.
	rate int
	// least and most bound the messages of a run, whatever time they take. Only Runnel is held to least.
	least, most int
	// fills holds the peer to least too, since fewer messages give no row.
	fills bool
	// cores replaces --cores.
	cores int
	// roundTrip says that each row needs one, so that it is enough to beat the peer.
	roundTrip bool
	// alone says why the peer is not run, and module what its build needs.
	alone, module string
	// base names an earlier workload to compare with.
	base string
	// probe takes other figures than those for each message, in place of a script.
	probe func(context.Context, *trial) ([]figure, error)
}

// object is a JSON object: a row, or a part of a definition.
type object = map[string]any

var catalog = sync.OnceValue(allWorkloads)

func allWorkloads() (all []*workload) {
	for _, group := range []struct {
		name      string
		workloads []workload
	}{
		{"headline", headlineWorkloads()},
		{"inputs", inletWorkloads()},
		{"payloads", payloadWorkloads()},
		{"devices", deviceWorkloads()},
		{"functions", functionWorkloads()},
		{"windows", windowWorkloads()},
		{"joins", joinWorkloads()},
		{"graphs", graphWorkloads()},
		{"templates", templateWorkloads()},
		{"actions", actionWorkloads()},
		{"scale", scaleWorkloads()},
		{"api", restWorkloads()},
		{"everyday", latencyWorkloads()},
		{"growth", growthWorkloads()},
		{"footprint", footprintWorkloads()},
	} {
		for _, w := range group.workloads {
			w.group = group.name
			all = append(all, &w)
		}
	}
	return all
}

func (w *workload) statements() []string {
	if w.sql != "" || w.graph != nil {
		return []string{w.sql}
	}
	return w.rules
}

// numbered fills in a format with each number below count.
func numbered(count int, format string) (texts []string) {
	for n := range count {
		texts = append(texts, fmt.Sprintf(format, n))
	}
	return texts
}

func either[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}
