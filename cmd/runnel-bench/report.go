package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

// An outcome is what one engine did with a workload.
type outcome struct {
	Messages    int      `json:"messages,omitempty"`
	Rows        int      `json:"rows,omitempty"`
	Micros      float64  `json:"cpuMicrosPerMessage,omitempty"`
	PerSecond   float64  `json:"messagesPerSecond,omitempty"`
	OwnMiB      float64  `json:"ownMiB,omitempty"`
	ResidentMiB float64  `json:"residentMiB,omitempty"`
	DiskBytes   float64  `json:"diskBytesPerMessage,omitempty"`
	MedianMs    float64  `json:"medianMs,omitempty"`
	P99Ms       float64  `json:"p99Ms,omitempty"`
	Figures     []figure `json:"figures,omitempty"`
	CountOnly   bool     `json:"countOnly,omitempty"`
	// Wrong says how the output differs from what it must be.
	Wrong  string `json:"wrong,omitempty"`
	Unable string `json:"unable,omitempty"`
	Error  string `json:"error,omitempty"`
}

type figure struct {
	Value float64 `json:"value"`
	Unit  string  `json:"unit"`
}

type result struct {
	Name      string   `json:"name"`
	Group     string   `json:"group"`
	RoundTrip bool     `json:"roundTrip,omitempty"`
	Rate      int      `json:"rate,omitempty"`
	Base      string   `json:"base,omitempty"`
	Runnel    *outcome `json:"runnel"`
	Peer      *outcome `json:"peer,omitempty"`
	// Ratio is the peer's CPU for each message that it was sent, over Runnel's.
	Ratio float64 `json:"ratio,omitempty"`
}

func compare(ctx context.Context, o options, w *workload) result {
	var p *play
	if w.script != nil {
		p = w.script(o.seed)
	}
	r := result{Name: w.name, Group: w.group, RoundTrip: w.roundTrip, Rate: cmp.Or(o.rate, w.rate), Base: w.base, Runnel: try(ctx, o, w, p, false)}
	if o.peer != "" {
		if r.Peer = try(ctx, o, w, p, true); r.Runnel.Rows > 0 && r.Peer.Rows > 0 && r.Runnel.Wrong == "" {
			r.Ratio = r.Peer.Micros / r.Runnel.Micros
		}
	}
	return r
}

func list(out io.Writer, workloads []*workload) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, w := range workloads {
		var about string
		if rules := w.statements(); len(rules) > 1 {
			about = fmt.Sprint(len(rules), " rules like ", rules[1])
		} else if len(rules) == 1 {
			about = rules[0]
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", w.group, w.name, strings.Join(strings.Fields(about), " "))
	}
	return table.Flush()
}

// A report prints each result as it comes.
type report struct {
	out io.Writer
	options
	results []result
}

func (r *report) begin() {
	if !r.json {
		fmt.Fprintf(r.out, "seed %d, QoS %d, %d of %d cores\n", r.seed, r.qos, cmp.Or(r.cores, len(r.cpus)), len(r.cpus))
		fmt.Fprintf(r.out, "%-24s %-7s %9s %9s %9s %7s %8s %10s %7s  %s\n", "workload", "engine", "messages", "µs/msg", "msg/s", "own MiB", "resident", "disk B/msg", "ratio", "output")
	}
}

func (r *report) add(next result) {
	if r.results = append(r.results, next); r.json {
		fmt.Fprintf(r.out, "%s\n", toJSON(next))
		return
	}
	var ratio, remarks string
	if next.Ratio > 0 {
		ratio = fmt.Sprintf("%.1fx", next.Ratio)
	}
	if next.RoundTrip {
		remarks = "; a round trip a row"
	}
	if at := slices.IndexFunc(r.results, func(earlier result) bool { return earlier.Name == next.Base }); at >= 0 && r.results[at].Runnel.Micros > 0 {
		now, base := next.Runnel, r.results[at].Runnel
		remarks += fmt.Sprintf("; against %s: CPU %.2fx, msg/s %.2fx, memory %.2fx", next.Base, now.Micros/base.Micros, now.PerSecond/base.PerSecond, now.OwnMiB/base.OwnMiB)
	}
	fmt.Fprintf(r.out, "%-24s runnel  %s%s\n", next.Name, next.Runnel.line(ratio), remarks)
	if next.Peer != nil {
		fmt.Fprintf(r.out, "%-24s eKuiper %s\n", "", next.Peer.line(""))
	}
}

func (o *outcome) line(ratio string) string {
	switch {
	case o.Unable != "":
		return "not run: " + o.Unable
	case o.Error != "":
		return "FAILED: " + o.Error
	case o.Figures != nil:
		var texts []string
		for _, f := range o.Figures {
			texts = append(texts, fmt.Sprintf("%.2f %s", f.Value, f.Unit))
		}
		return strings.Join(texts, ", ")
	}
	verdict := "exact"
	switch {
	case o.Wrong != "":
		verdict = "WRONG: " + o.Wrong
	case o.Rows == 0:
		verdict = "too short to give a row"
	case o.CountOnly:
		verdict = "exact in number"
	}
	if o.MedianMs > 0 {
		verdict += fmt.Sprintf("; median %.2f ms, p99 %.2f ms", o.MedianMs, o.P99Ms)
	}
	return fmt.Sprintf("%9d %9.2f %9.0f %7.1f %8.1f %10.0f %7s  %s", o.Messages, o.Micros, o.PerSecond, o.OwnMiB, o.ResidentMiB, o.DiskBytes, ratio, verdict)
}

// end names the lowest ratios of work that is done flat out, and fails if a workload has.
func (r *report) end() error {
	var missed, lowest []string
	slices.SortStableFunc(r.results, func(a, b result) int { return cmp.Compare(a.Ratio, b.Ratio) })
	for _, one := range r.results {
		need, named := r.need, fmt.Sprintf("%s %.1fx", one.Name, one.Ratio)
		if one.RoundTrip || one.Rate != r.rate {
			need = min(need, 1)
		} else if one.Ratio > 0 && one.Rate == 0 && len(lowest) < 10 {
			lowest = append(lowest, named)
		}
		if fault := cmp.Or(one.Runnel.Error, one.Runnel.Wrong); fault != "" {
			missed = append(missed, fmt.Sprintf("%s (%s)", one.Name, fault))
		} else if one.Ratio > 0 && one.Ratio < need {
			missed = append(missed, named)
		} else if need > 0 && one.Peer.Error != "" {
			missed = append(missed, one.Name+" (the peer failed)")
		}
	}
	if len(lowest) > 1 && !r.json {
		fmt.Fprintln(r.out, "lowest:", strings.Join(lowest, ", "))
	}
	if missed != nil {
		return fmt.Errorf("%w: %s", errMissed, strings.Join(missed, ", "))
	}
	return nil
}
