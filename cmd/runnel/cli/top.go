package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"runnel/internal/client"
	"runnel/internal/props"
)

// activity is a rule's totals, and their rates per second since the last look.
type activity struct {
	client.Totals
	InRate  float64 `json:"inRate"`
	OutRate float64 `json:"outRate"`
}

// orders have the figure by which the largest comes first.
var orders = map[string]func(activity) float64{
	"id":      func(activity) float64 { return 0 },
	"in":      func(a activity) float64 { return a.InRate },
	"out":     func(a activity) float64 { return a.OutRate },
	"lag":     func(a activity) float64 { return float64(a.Lag) },
	"backlog": func(a activity) float64 { return float64(a.Backlog) },
	"dropped": func(a activity) float64 { return float64(a.Dropped) },
	"state":   func(a activity) float64 { return float64(a.StateBytes) },
}

// monitor is a run of top.
type monitor struct {
	*call
	interval time.Duration
	count    uint
	order    string

	before map[string]client.Totals
	looked time.Time
}

func topCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "top", Short: "Watch each rule's rates, lag, backlog, drops and last error",
		Long: "IN/S is messages read, and OUT/S what the actions have delivered. LAG is the messages that wait in the journal,\n" +
			"and BACKLOG what waits for a target. DROPPED counts since the rule started. Ctrl-C ends it.\n" +
			"A terminal is redrawn; anything else gets one table after another.",
		Example: "  runnel top --sort lag\n  runnel top -n 1 --json",
		Args:    between(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
	}
	m, names := &monitor{call: newCall(cmd)}, slices.Sorted(maps.Keys(orders))
	cmd.Flags().DurationVar(&m.interval, "interval", time.Second, "The `time` between updates")
	cmd.Flags().UintVarP(&m.count, "count", "n", 0, "End after this many `updates`")
	cmd.Flags().StringVar(&m.order, "sort", "id", "The `column` to sort by: "+strings.Join(names, ", "))
	_ = cmd.RegisterFlagCompletionFunc("sort", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)) // the flag is there
	return m.runs(cmd, func(ctx context.Context, _ []string) error {
		if err := props.Choose("--sort", &m.order, names...); err != nil {
			return usageError{err}
		} else if m.interval <= 0 {
			return usage("--interval must be above zero")
		} else if err := m.run(ctx); !errors.Is(err, context.Canceled) {
			return err
		}
		return nil
	})
}

func (m *monitor) run(ctx context.Context) error {
	// Rates take two looks.
	if _, err := m.look(ctx); err != nil {
		return err
	}
	for shown, pause := uint(0), min(m.interval, time.Second); m.count == 0 || shown < m.count; shown, pause = shown+1, m.interval {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
		rules, err := m.look(ctx)
		title := m.daemon.URL + "  " + time.Now().Format(time.TimeOnly) + "  " + counted(len(rules), "rule")
		switch size := m.terminal(); {
		case size != nil && m.count == 0 && errors.Is(err, client.ErrNoDaemon): // it may be restarting
			m.redraw(size, []string{err.Error(), "Trying again; Ctrl-C ends it."})
		case err != nil:
			return err
		case m.json:
			printJSON(&m.screen, rules)
		case size != nil && m.count != 1:
			m.redraw(size, append([]string{title}, table(activityRows(rules))...))
		default:
			fmt.Fprintln(m.out, strings.Repeat("\n", min(int(shown), 1))+title)
			m.table(activityRows(rules))
		}
		if err := m.buffer.Flush(); err != nil {
			return err
		}
	}
	return nil
}

func (m *monitor) look(ctx context.Context) ([]activity, error) {
	totals, err := m.daemon.Overview(ctx)
	if err != nil {
		return nil, err
	}
	rules, latest, seconds := []activity{}, map[string]client.Totals{}, time.Since(m.looked).Seconds()
	for _, now := range totals {
		before := m.before[now.ID]
		if now.In < before.In { // it has started again, and counts from zero
			before = client.Totals{}
		}
		rate := func(gain int64) float64 { return math.Round(float64(max(gain, 0))/seconds*10) / 10 }
		rules, latest[now.ID] = append(rules, activity{now, rate(now.In - before.In), rate(now.Out - before.Out)}), now
	}
	m.before, m.looked = latest, time.Now()
	slices.SortStableFunc(rules, func(a, b activity) int { return cmp.Compare(orders[m.order](b), orders[m.order](a)) })
	return rules, nil
}

func activityRows(rules []activity) [][]string {
	rows := [][]string{{"RULE", "STATUS", "IN/S", "OUT/S", "LAG", "BACKLOG", "DROPPED", "STATE", "LAST ERROR"}}
	for _, a := range rules {
		rows = append(rows, []string{
			a.ID, a.Status, humanize.Ftoa(a.InRate), humanize.Ftoa(a.OutRate), fmt.Sprint(a.Lag), fmt.Sprint(a.Backlog), fmt.Sprint(a.Dropped),
			humanize.IBytes(uint64(a.StateBytes)), cmp.Or(a.Message, a.LastError),
		})
	}
	return rows
}
