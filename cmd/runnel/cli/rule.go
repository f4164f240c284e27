package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"runnel/internal/client"
	"runnel/internal/ruleset"
)

func ruleCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "rule", Aliases: []string{"rules"}, Short: "Create, inspect, start, stop and delete rules"}
	c := newCall(cmd)
	look := func(name, short string, work func(context.Context, []string) error) *cobra.Command {
		return c.runs(&cobra.Command{
			Use: name + " ID", Short: short, Example: "  runnel rule " + name + " hot", Args: between(1, 1), ValidArgsFunction: c.complete(1, ruleIDs),
		}, work)
	}
	change := func(name, short, method, suffix, done string, aliases ...string) *cobra.Command {
		return c.runs(&cobra.Command{
			Use: name + " ID...", Aliases: aliases, Short: short, Example: "  runnel rule " + name + " hot cold",
			Args: between(1, many), ValidArgsFunction: c.complete(many, ruleIDs),
		}, func(ctx context.Context, ids []string) error {
			return c.changeEach(ctx, ruleset.Rule, ids, method, suffix, done)
		})
	}
	return group(cmd,
		c.createCommand(ruleset.Rule, &cobra.Command{
			Use: "create FILE|TEXT...", Short: "Create rules from files, JSON or a SELECT",
			Long: "Creates and starts all of the rules, with any streams that are given too, or none of them.\n" +
				"A file is JSON, YAML or SQL, and - is standard input. ${NAME} stands for a variable.",
			Example: "  runnel rule create hot.yaml\n" +
				`  runnel rule create --id hot 'SELECT * FROM demo WHERE temperature > 50' --action file='{"path": "hot.jsonl"}'` + "\n" +
				"  runnel rule show hot > hot.json; vi hot.json; runnel rule create --update hot.json",
		}),
		c.runs(&cobra.Command{
			Use: "list", Aliases: []string{"ls"}, Short: "List the rules", Example: "  runnel rule list --json",
			Args: between(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		}, c.listRules),
		look("show", "Print a rule, with its secrets masked", c.showRule),
		look("status", "Show the counts at each step of a rule, and what it has dropped", c.showStatus),
		look("explain", "Show a rule's plan, from its results back to its streams", c.explain),
		change("start", "Start rules", http.MethodPost, "/start", "started"),
		change("stop", "Stop rules, once they have finished what they were given", http.MethodPost, "/stop", "stopped"),
		change("restart", "Restart rules, without missing a message", http.MethodPost, "/restart", "restarted"),
		change("delete", "Delete rules, with their state and backlog", http.MethodDelete, "", "deleted", "rm", "drop"),
	)
}

func (c *call) listRules(ctx context.Context, _ []string) error {
	type listed struct {
		ID, Status, Message string
		Tags                []string
	}
	return show(ctx, c, "/rules", func(rules []listed) error {
		rows := [][]string{{"ID", "STATUS", "TAGS", "MESSAGE"}}
		for _, rule := range rules {
			rows = append(rows, []string{rule.ID, rule.Status, strings.Join(rule.Tags, ","), rule.Message})
		}
		c.table(rows)
		return nil
	})
}

func (c *call) showRule(ctx context.Context, args []string) error {
	return show(ctx, c, client.Path("rules", args[0]), func(rule json.RawMessage) error {
		_, err := c.out.Write(ruleset.EscapeVariables(indented(rule)))
		return err
	})
}

func (c *call) explain(ctx context.Context, args []string) error {
	text, err := c.daemon.Call(ctx, http.MethodGet, client.Path("rules", args[0], "explain"), nil)
	if err != nil {
		return err
	}
	type step struct {
		Op   string `json:"op"`
		Info string `json:"info"`
		// The rest is for a flow.
		Node     string   `json:"node,omitempty"`
		Blocking bool     `json:"blocking,omitempty"`
		Next     []string `json:"next,omitempty"`
	}
	steps, rows := []step{}, [][]string{{"STEP", "WORK"}}
	for line := range strings.Lines(string(text)) {
		var s step
		if err := json.Unmarshal([]byte(line), &s); err != nil {
			return fmt.Errorf("the plan cannot be read: %w", err)
		}
		row := []string{strings.Repeat(" ", strings.Index(line, "{")) + s.Op, s.Info}
		if s.Blocking {
			row[0] += " (blocking)"
		}
		if s.Node != "" {
			rows[0], row = []string{"NODE", "NEXT", "STEP", "WORK"}, append([]string{s.Node, strings.Join(s.Next, ", ")}, row...)
		}
		steps, rows = append(steps, s), append(rows, row)
	}
	if c.json {
		printJSON(&c.screen, steps)
	} else {
		c.table(rows)
	}
	return nil
}
