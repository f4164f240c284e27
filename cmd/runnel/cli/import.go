package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"runnel/internal/client"
	"runnel/internal/job"
	"runnel/internal/kettle"
	"runnel/internal/props"
	"runnel/internal/ruleset"
)

func importCommand(rehearse Rehearse) *cobra.Command {
	cmd := &cobra.Command{
		Use: "import FILE...", Short: "Take in an export of eKuiper or Runnel, rule files, or Kettle's transformations",
		Long: "Takes all of the items, or none, and names each that cannot be taken. An item replaces the one of the same name.\n" +
			"A file is an export, or JSON, YAML or SQL with ${NAME} for variables. - is standard input.\n" +
			"A .ktr becomes a rule with a graph, named after its file. --print shows that, or a .kjb, as JSON for runnel run.\n" +
			"--dry-run needs no daemon: if none was named and none answers, it checks as a new one would.",
		Example: "  runnel import --dry-run ekuiper.json\n  runnel import ekuiper.json\n  runnel import --replace rules/*.yaml\n  runnel import --print --param DB=shop.db orders.ktr",
		Args:    between(1, many),
	}
	c := newCall(cmd)
	replace := cmd.Flags().Bool("replace", false, "Also delete every stream, rule, confKey and connection that the files lack")
	dryRun := cmd.Flags().Bool("dry-run", false, "Only say what would happen")
	offline := cmd.Flags().Bool("offline", false, "Make a dry run on a throw-away engine, even if a daemon answers")
	prints := cmd.Flags().Bool("print", false, "Only print the translation of a .ktr or .kjb, with no daemon")
	assignments := cmd.Flags().StringArray("param", nil, "`NAME=VALUE` for a parameter of a .ktr or .kjb")
	return c.runs(cmd, func(ctx context.Context, args []string) error {
		params, err := kettleParams(*assignments, args)
		if err != nil {
			return err
		} else if *prints {
			return c.printTranslation(args, params)
		}
		items, err := readDefinitions(cmd, args, reading{getenv: os.LookupEnv, params: params})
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

func kettleParams(assignments, files []string) (map[string]string, error) {
	params := map[string]string{}
	for _, assignment := range assignments {
		name, given, found := strings.Cut(assignment, "=")
		if !found || !slices.ContainsFunc(files, kettle.IsFile) {
			return nil, usage("--param takes NAME=VALUE, and is for a .ktr or .kjb")
		}
		params[name] = given
	}
	return params, nil
}

func (c *call) printTranslation(files []string, params map[string]string) error {
	if len(files) > 1 || !kettle.IsFile(files[0]) {
		return usage("--print takes one .ktr or .kjb")
	}
	loaded, err := kettle.Load(files[0], params)
	if err != nil {
		return err
	}
	if rule := loaded.Steps[loaded.Start].Rule; rule != nil {
		_, err = c.out.Write(indented(escapeValues(rule)))
	} else {
		_, err = c.out.Write(indented(escapeValues(jobText(loaded))))
	}
	return err
}

// escapeValues keeps ${NAME} in some compact JSON from being taken for a variable. Keys never are.
func escapeValues(text []byte) []byte {
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*":?`).ReplaceAllFunc(text, func(quoted []byte) []byte {
		if bytes.HasSuffix(quoted, []byte(":")) {
			return quoted
		}
		return ruleset.EscapeVariables(quoted)
	})
}

// jobText leaves out what is unset.
func jobText(j *job.Job) json.RawMessage {
	steps := map[string]props.Set{}
	for name, step := range j.Steps {
		set, _ := props.Parse(props.JSON(step)) // it is an object
		maps.DeleteFunc(set, func(_ string, text json.RawMessage) bool {
			return slices.Contains([]string{"null", `""`, "false"}, string(text))
		})
		if steps[name] = set; step.Job != nil {
			set["job"] = jobText(step.Job)
		}
	}
	return props.JSON(props.Set{"start": props.JSON(j.Start), "steps": props.JSON(steps)})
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
