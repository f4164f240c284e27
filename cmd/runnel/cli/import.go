package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"runnel/internal/client"
	"runnel/internal/ruleset"
)

func importCommand(rehearse Rehearse) *cobra.Command {
	cmd := &cobra.Command{
		Use: "import FILE...", Short: "Take in an export of eKuiper or Runnel, or rule files",
		Long: "Takes all of the items, or none, and names each that cannot be taken. An item replaces the one of the same name.\n" +
			"A file is an export, or JSON, YAML or SQL with ${NAME} for variables. - is standard input.\n" +
			"--dry-run needs no daemon: if none was named and none answers, it checks as a new one would.",
		Example: "  runnel import --dry-run ekuiper.json\n  runnel import ekuiper.json\n  runnel import --replace rules/*.yaml",
		Args:    between(1, many),
	}
	c := newCall(cmd)
	replace := cmd.Flags().Bool("replace", false, "Also delete every stream, rule, confKey and connection that the files lack")
	dryRun := cmd.Flags().Bool("dry-run", false, "Only say what would happen")
	offline := cmd.Flags().Bool("offline", false, "Make a dry run on a throw-away engine, even if a daemon answers")
	return c.runs(cmd, func(ctx context.Context, args []string) error {
		items, err := readDefinitions(cmd, args, reading{getenv: os.LookupEnv})
		if err != nil {
			return err
		} else if len(items.set) == 0 { // with --replace, an empty file would delete everything
			return errors.New("there is no stream, rule or other item in what was given")
		}
		var notes []string
		if !*offline {
			notes, err = c.daemon.Import(ctx, items.set, *replace, *dryRun)
		}
		if *offline || *dryRun && errors.Is(err, client.ErrNoDaemon) && c.target.Address() == "" {
			if err != nil {
				c.note(err.Error() + ", so this checks against a new, empty one")
			}
			settings, unreadable := c.target.Settings()
			if unreadable != nil {
				return unreadable
			}
			notes, err = rehearse(*settings, items.set)
		}
		faults, _ := errors.AsType[ruleset.Faults](err)
		if err != nil && faults == nil {
			return err
		}
		return c.reportImport(items, faults, notes, *dryRun || *offline)
	})
}

// outcome is what --json says of a change that is made whole or not at all.
type outcome struct {
	Applied bool         `json:"applied"`
	Items   []itemResult `json:"items"`
	Notes   []string     `json:"notes"`
}

func newOutcome(items *definitions, faults ruleset.Faults, notes []string, dryRun bool) outcome {
	// A rule that the daemon has already can be at fault too, if the change would break it.
	keys := slices.AppendSeq(faults.Keys(), maps.Keys(items.set))
	slices.SortFunc(keys, ruleset.Key.Compare)
	o := outcome{Applied: len(faults) == 0 && !dryRun, Notes: append([]string{}, notes...)}
	for _, key := range slices.Compact(keys) {
		o.Items = append(o.Items, resultOf(ruleset.Key{Kind: items.set.Section(key), Name: key.Name}, faults[key]))
	}
	return o
}

func (c *call) reportImport(items *definitions, faults ruleset.Faults, notes []string, dryRun bool) (err error) {
	o := newOutcome(items, faults, notes, dryRun)
	if len(faults) > 0 {
		err = fmt.Errorf("%d of %s cannot be taken, so nothing %s imported",
			len(faults), counted(len(o.Items), "item"), map[bool]string{false: "was", true: "would be"}[dryRun])
	}
	if c.json {
		printJSON(&c.screen, o)
		return err
	}
	rows := [][]string{{"KIND", "NAME", "RESULT"}}
	for _, item := range o.Items {
		if dryRun || item.Error != "" {
			rows = append(rows, []string{item.Kind, item.Name, cmp.Or(item.Error, "ok")})
		}
	}
	if len(rows) > 1 {
		c.table(rows)
	}
	if err != nil {
		return err
	}
	var counts []string
	for _, kind := range ruleset.Sections {
		if n := items.set.Count(kind); n > 0 {
			counts = append(counts, counted(n, kind.Noun()))
		}
	}
	fmt.Fprintln(c.out, map[bool]string{false: "imported", true: "would import"}[dryRun], strings.Join(counts, ", "))
	for _, note := range notes {
		fmt.Fprintln(c.out, map[bool]string{true: "then "}[dryRun]+oneLine(note))
	}
	return nil
}
