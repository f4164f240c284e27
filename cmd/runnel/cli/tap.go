package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"runnel/internal/client"
	"runnel/internal/props"
)

func tapCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "tap RULE [STEP]", Short: "Watch the live rows of a rule, at any step",
		Long: "Prints a rule's results, or the rows that leave one of its steps, as JSON lines until Ctrl-C or until it stops.\n" +
			"\"runnel rule status\" lists the steps. The end of a name will do, such as filter, or a stream's name.\n" +
			"A watcher that is too slow misses rows and is told how many. It never holds up the rule.",
		Example: "  runnel tap hot\n  runnel tap hot demo -n 100 > samples.jsonl\n  runnel tap hot filter | jq .temperature",
		Args:    between(1, 2),
	}
	c := newCall(cmd)
	cmd.ValidArgsFunction = c.complete(2, ruleThenStep)
	count := cmd.Flags().UintP("count", "n", 0, "End after this many `rows`")
	return c.runs(cmd, func(ctx context.Context, args []string) error {
		w, step := &watch{screen: &c.screen, rule: args[0], wanted: *count}, ""
		if len(args) > 1 {
			step = args[1]
		}
		if err := c.daemon.Tap(ctx, args[0], step, w.take); !errors.Is(err, context.Canceled) {
			return cmp.Or(err, w.failure)
		}
		return nil
	})
}

// watch shows the events of a tap.
type watch struct {
	*screen
	rule         string
	seen, wanted uint
	failure      error
}

func (w *watch) take(event client.Event) (more bool) {
	switch event.Name {
	case client.Opened:
		w.note("Watching rule " + w.rule + "; Ctrl-C ends it.")
	case "missed":
		w.remark("missed", []byte(event.Data), "Missed "+event.Data+" here, because they came faster than they were read.")
	case "end":
		if w.remark("end", props.JSON(event.Data), "Ended: "+event.Data+"."); w.wanted > 0 {
			w.failure = fmt.Errorf("only %d of %d rows came", w.seen, w.wanted)
		}
		return false
	case "":
		var rows []json.RawMessage
		if json.Unmarshal([]byte(event.Data), &rows) != nil {
			rows = []json.RawMessage{[]byte(event.Data)}
		}
		for _, row := range rows {
			fmt.Fprintf(w.out, map[bool]string{false: "%s\n", true: "{\"row\":%s}\n"}[w.json], row)
			if w.seen++; w.seen == w.wanted {
				return false
			}
		}
	}
	return w.buffer.Flush() == nil
}

func (w *watch) remark(name string, data []byte, text string) {
	if w.json {
		fmt.Fprintf(w.out, "{%q:%s}\n", name, data)
	} else {
		w.note(text)
	}
}
