package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"runnel/internal/client"
	"runnel/internal/ruleset"
)

// lister returns the names that could follow the arguments so far.
type lister func(ctx context.Context, daemon *client.Client, args []string) ([]string, error)

// complete offers names from the daemon for the first so many arguments, and nothing if it is slow to answer.
func (c *call) complete(most int, list lister) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), 2*time.Second)
		defer cancel()
		var names []string
		if daemon, err := c.target.Client(); err == nil && len(args) < most {
			names, _ = list(ctx, daemon, args)
		}
		return slices.DeleteFunc(names, func(name string) bool {
			return !strings.HasPrefix(name, typed) || slices.Contains(args, name) || name != oneLine(name)
		}), cobra.ShellCompDirectiveNoFileComp
	}
}

func namesOf(kind ruleset.Kind) lister {
	return func(ctx context.Context, daemon *client.Client, _ []string) ([]string, error) {
		return client.Get[[]string](ctx, daemon, "/"+string(kind))
	}
}

func ruleIDs(ctx context.Context, daemon *client.Client, _ []string) (ids []string, err error) {
	rules, err := daemon.Overview(ctx)
	for _, rule := range rules {
		ids = append(ids, rule.ID)
	}
	return ids, err
}

func ruleThenStep(ctx context.Context, daemon *client.Client, args []string) ([]string, error) {
	if len(args) == 0 {
		return ruleIDs(ctx, daemon, nil)
	}
	return daemon.Nodes(ctx, args[0])
}
