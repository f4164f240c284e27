package api

import (
	"bufio"
	"fmt"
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
	e := exposition{bufio.NewWriter(c.Writer), s.engine.Rules()}
	for _, kind := range []string{"source", "op", "sink"} {
		for _, f := range nodeFamilies {
			if name := "kuiper_" + kind + "_" + f.name; kind != "op" || !strings.HasPrefix(f.name, "connection") {
				e.family(name, f.kind, f.help)
				e.eachNode(kind, func(labels string, node *engine.Node, rule *engine.Metrics) {
					fmt.Fprintf(e, "%s{%s} %d\n", name, labels, f.read(node, rule))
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
			bound := fmt.Sprint(engine.FirstBucket.Microseconds() << i)
			if total += count; i == len(rule.Latencies.Buckets)-1 {
				bound = "+Inf"
			}
			fmt.Fprintf(e, "%s_bucket{%s,le=%q} %d\n", name, labels, bound, total)
		}
		fmt.Fprintf(e, "%[1]s_sum{%[2]s} %[3]d\n%[1]s_count{%[2]s} %[4]d\n", name, labels, rule.Latencies.Sum.Microseconds(), total)
	})
}

func (e exposition) byRule() {
	for _, f := range ruleFamilies {
		e.family(f.name, "gauge", f.help)
		for i := range e.rules {
			fmt.Fprintf(e, "%s{rule=\"%s\"} %d\n", f.name, e.rules[i].ID, f.read(&e.rules[i]))
		}
	}
	running := 0
	e.family("runnel_rule_dropped_total", "counter", "Messages and rows that were not delivered.")
	for _, rule := range e.rules {
		for i, reason := range engine.DropReasons {
			fmt.Fprintf(e, "runnel_rule_dropped_total{reason=%q,rule=\"%s\"} %d\n", reason, rule.ID, rule.Drops[i].Count)
		}
		if rule.State == engine.Running {
			running++
		}
	}
	e.family("kuiper_rule_count", "gauge", "Rules by status.")
	fmt.Fprintf(e, "kuiper_rule_count{status=\"running\"} %d\nkuiper_rule_count{status=\"stopped\"} %d\n", running, len(e.rules)-running)
}
