package api

import (
	"bufio"
	"fmt"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"runnel/internal/engine"
)

// The metrics are read from the status when they are asked for, so they cost a message nothing.
// Ids and node names have no character that a label would have to escape.

var nodeFamilies = []struct {
	name, kind, help string
	read             func(*engine.Node, *engine.Metrics) int64
}{
	{"records_in_total", "counter", "Rows that have come in.", func(n *engine.Node, _ *engine.Metrics) int64 { return n.In }},
	{"records_out_total", "counter", "Rows that have gone out.", func(n *engine.Node, _ *engine.Metrics) int64 { return n.Out }},
	{"messages_processed_total", "counter", "Rows that have been dealt with.", func(n *engine.Node, _ *engine.Metrics) int64 { return n.In }},
	{"exceptions_total", "counter", "Failures.", func(n *engine.Node, _ *engine.Metrics) int64 { return n.Count }},
	{"buffer_length", "gauge", "What waits for an action's target.", func(n *engine.Node, _ *engine.Metrics) int64 { return n.Buffered }},
	{"process_latency_us", "gauge", "Microseconds from the arrival of the rule's last messages to the end of its work on them.",
		func(_ *engine.Node, m *engine.Metrics) int64 { return m.Latency.Microseconds() }},
	{"connection_status", "gauge", "1 connected, 0 connecting, -1 down.", func(n *engine.Node, _ *engine.Metrics) int64 { return int64(n.Link.State) }},
}

var ruleFamilies = []struct {
	name, help string
	read       func(*engine.Status) int64
}{
	{"kuiper_rule_status", "1 running, 0 stopped, -1 stopped by error.", func(o *engine.Status) int64 {
		return map[string]int64{engine.Running: 1, engine.Failed: -1}[o.State]
	}},
	{"runnel_rule_lag_messages", "Messages that wait for the rule in the journal.", func(o *engine.Status) int64 { return o.Lag }},
	{"runnel_rule_backlog_messages", "Messages that wait for the targets of its actions.", func(o *engine.Status) int64 { return o.Backlog }},
	{"runnel_rule_state_bytes", "The size of what it remembers.", func(o *engine.Status) int64 { return o.StateBytes }},
}

// exposition writes Prometheus's text format.
type exposition struct {
	*bufio.Writer
	rules []engine.Status
}

func (e exposition) family(name, kind, help string) {
	fmt.Fprintf(e, "# HELP %[1]s %[3]s\n# TYPE %[1]s %[2]s\n", name, kind, help)
}

// sample takes the name and the labels in parts, up to the closing brace.
func (e exposition) sample(figure int64, parts ...string) {
	line := e.AvailableBuffer()
	for _, part := range parts {
		line = append(line, part...)
	}
	_, _ = e.Write(append(strconv.AppendInt(append(line, "} "...), figure, 10), '\n')) // only the client can fail
}

// eachNode passes on the nodes of a kind with their labels.
func (e exposition) eachNode(kind string, visit func(labels string, node *engine.Node, rule *engine.Metrics)) {
	for i := range e.rules {
		rule := &e.rules[i]
		for j := range rule.Nodes {
			if node := &rule.Nodes[j]; node.Kind == kind {
				visit(`op="`+node.Name+`",op_instance="0",rule="`+rule.ID+`",type="`+kind+`"`, node, &rule.Metrics)
			}
		}
	}
}

func (s *server) showMetrics(c *gin.Context) error {
	c.Header("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	e := exposition{bufio.NewWriterSize(c.Writer, 64<<10), s.engine.Rules()}
	for _, kind := range []string{"source", "op", "sink"} {
		for _, f := range nodeFamilies {
			if name := "kuiper_" + kind + "_" + f.name; kind != "op" || !strings.HasPrefix(f.name, "connection") {
				e.family(name, f.kind, f.help)
				e.eachNode(kind, func(labels string, node *engine.Node, rule *engine.Metrics) {
					e.sample(f.read(node, rule), name, "{", labels)
				})
			}
		}
	}
	e.latencies()
	e.byRule()
	_ = e.Flush() // only the client can have failed
	return nil
}

func (e exposition) latencies() {
	const name = "kuiper_sink_process_latency_us_hist"
	e.family(name, "histogram", "The same for all batches on the rule's streams.")
	e.eachNode("sink", func(labels string, _ *engine.Node, rule *engine.Metrics) {
		total := int64(0)
		for i, count := range rule.Latencies.Buckets {
			bound := strconv.FormatInt(engine.FirstBucket.Microseconds()<<i, 10)
			if total += count; i == len(rule.Latencies.Buckets)-1 {
				bound = "+Inf"
			}
			e.sample(total, name+"_bucket{", labels, `,le="`, bound, `"`)
		}
		e.sample(rule.Latencies.Sum.Microseconds(), name+"_sum{", labels)
		e.sample(total, name+"_count{", labels)
	})
}

func (e exposition) byRule() {
	for _, f := range ruleFamilies {
		e.family(f.name, "gauge", f.help)
		for i := range e.rules {
			e.sample(f.read(&e.rules[i]), f.name, `{rule="`, e.rules[i].ID, `"`)
		}
	}
	running := 0
	e.family("runnel_rule_dropped_total", "counter", "Messages and rows that were not delivered.")
	for _, rule := range e.rules {
		for i, reason := range engine.DropReasons {
			e.sample(rule.Drops[i].Count, `runnel_rule_dropped_total{reason="`, reason, `",rule="`, rule.ID, `"`)
		}
		if rule.State == engine.Running {
			running++
		}
	}
	e.family("kuiper_rule_count", "gauge", "Rules by status.")
	fmt.Fprintf(e, "kuiper_rule_count{status=\"running\"} %d\nkuiper_rule_count{status=\"stopped\"} %d\n", running, len(e.rules)-running)
}
