package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"runnel/internal/props"
	"runnel/internal/ruleset"
)

// creation is the flags of a create command.
type creation struct {
	kind           ruleset.Kind
	id             string
	actions        []string
	update, dryRun bool
}

func (c *call) createCommand(kind ruleset.Kind, cmd *cobra.Command) *cobra.Command {
	given := &creation{kind: kind}
	cmd.Args = between(1, many)
	cmd.Flags().BoolVar(&given.update, "update", false, "Replace what exists under the same name")
	cmd.Flags().BoolVar(&given.dryRun, "dry-run", false, "Only check")
	if kind == ruleset.Rule {
		cmd.Flags().StringVar(&given.id, "id", "", "The `id` of a rule that has none (default its file's name)")
		cmd.Flags().StringArrayVar(&given.actions, "action", nil, "An `action` in place of the rule's own: log, or file='{\"path\": \"a.jsonl\"}'; can be repeated")
	}
	return c.runs(cmd, func(ctx context.Context, args []string) error {
		items, err := readDefinitions(cmd, args, reading{id: given.id, getenv: os.LookupEnv})
		if err == nil {
			err = given.adjust(items)
		}
		if err != nil {
			return err
		}
		return c.create(ctx, given, items)
	})
}

func (given *creation) adjust(items *definitions) error {
	rules := items.set.Keys(ruleset.Rule)
	switch {
	case len(items.set.Keys(given.kind)) == 0:
		return fmt.Errorf("there is no %s in what was given", given.kind.Noun())
	case given.kind == ruleset.Stream && len(rules) > 0:
		return items.locate(rules[0], errors.New(`this is no stream; "runnel rule create" takes rules along with their streams`))
	case given.id != "" && (len(rules) > 1 || rules[0].Name != given.id):
		return usage("--id is for a single rule that has no id of its own")
	case given.actions == nil:
		return nil
	}
	var actions []map[string]props.Set
	for _, action := range given.actions {
		typeName, text, hasProperties := strings.Cut(action, "=")
		if !hasProperties {
			text = "{}"
		}
		properties, err := props.Parse([]byte(text))
		if err != nil || strings.ContainsAny(typeName, "{: ") {
			return usage(`--action takes a type and any properties as JSON, such as log or file='{"path": "a.jsonl"}'`)
		}
		actions = append(actions, map[string]props.Set{typeName: properties})
	}
	for _, key := range rules {
		rule, err := props.Parse([]byte(items.set[key]))
		if err != nil {
			return items.locate(key, err)
		}
		items.set[key] = string(props.JSON(props.Set{"actions": props.JSON(actions)}.Over(rule)))
	}
	return nil
}

// create goes by way of an import, so that several items are taken whole or not at all.
func (c *call) create(ctx context.Context, given *creation, items *definitions) error {
	exported, err := c.daemon.Export(ctx, nil, false)
	if err != nil {
		return err
	}
	existing, err := ruleset.ParseExport(exported)
	if err != nil {
		return err
	}
	faults, done := ruleset.Faults{}, map[ruleset.Key]string{}
	for key, text := range items.set {
		switch old, exists := existing[key]; {
		case !exists:
			done[key] = "created"
		case key.Kind != given.kind && old == text: // such as the stream that several rules' files each bring along
		case given.update:
			done[key] = "updated"
		default:
			faults[key] = errors.New("it exists already; --update replaces it")
		}
	}
	var notes []string
	if err = faults; len(faults) == 0 {
		notes, err = c.daemon.Import(ctx, items.set, false, given.dryRun)
	}
	if faults, _ = errors.AsType[ruleset.Faults](err); err != nil && faults == nil {
		return err
	}
	if c.json {
		printJSON(&c.screen, newOutcome(items, faults, notes, given.dryRun))
	}
	if faults != nil {
		var located []error
		for _, key := range faults.Keys() {
			located = append(located, items.locate(key, faults[key]))
		}
		return errors.Join(located...)
	}
	for _, key := range items.set.Sorted() {
		if !c.json && done[key] != "" {
			fmt.Fprintln(c.out, items.set.Section(key).Noun(), key.Name, map[bool]string{false: "is", true: "would be"}[given.dryRun], done[key])
		}
	}
	for _, note := range notes {
		c.note(note)
	}
	return nil
}
