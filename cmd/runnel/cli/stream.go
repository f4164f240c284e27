package cli

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"runnel/internal/client"
	"runnel/internal/ruleset"
	"runnel/sql"
)

// streamCommand is for streams or for tables. The example is what follows WITH in a statement.
func streamCommand(kind ruleset.Kind, example string) *cobra.Command {
	noun, plural := kind.Noun(), string(kind)
	cmd := &cobra.Command{Use: noun, Aliases: []string{plural}, Short: "Create, list, show and delete " + plural}
	c, names := newCall(cmd), namesOf(kind)
	var force bool
	remove := c.runs(&cobra.Command{
		Use: "delete NAME...", Aliases: []string{"rm", "drop"}, Short: "Delete " + plural, Example: "  runnel " + noun + " delete demo",
		Args: between(1, many), ValidArgsFunction: c.complete(many, names),
	}, func(ctx context.Context, names []string) error {
		return c.changeEach(ctx, kind, names, http.MethodDelete, fmt.Sprint("?force=", force), "deleted")
	})
	remove.Flags().BoolVar(&force, "force", false, "Also if running rules read it, which stops them")
	return group(cmd, remove,
		c.createCommand(ruleset.Stream, &cobra.Command{
			Use: "create FILE|STATEMENT...", Short: "Create " + plural + " from files or statements",
			Long:    "Creates all of them, or none. A file is SQL, JSON or YAML, and - is standard input.\n${NAME} stands for a variable.",
			Example: fmt.Sprintf("  runnel %s create 'CREATE %s demo () WITH (%s)'\n  runnel %[1]s create --update %[1]ss.sql", noun, strings.ToUpper(noun), example),
		}),
		c.runs(&cobra.Command{
			Use: "list", Aliases: []string{"ls"}, Short: "List the " + plural, Example: "  runnel " + noun + " list --json",
			Args: between(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		}, func(ctx context.Context, _ []string) error { return c.listStreams(ctx, kind) }),
		c.runs(&cobra.Command{
			Use: "show NAME", Short: "Print a " + noun + "'s statement", Example: "  runnel " + noun + " show demo > demo.sql",
			Args: between(1, 1), ValidArgsFunction: c.complete(1, names),
		}, func(ctx context.Context, args []string) error { return c.showStream(ctx, kind, args[0]) }),
	)
}

type streamView struct {
	Options   sql.StreamOptions
	Statement string
}

func (c *call) listStreams(ctx context.Context, kind ruleset.Kind) error {
	streams, err := client.Get[[]struct {
		Name       string `json:"name"`
		Type       string `json:"type"`
		Format     string `json:"format"`
		Datasource string `json:"datasource"`
	}](ctx, c.daemon, "/"+kind.Noun()+"details")
	if err != nil {
		return err
	}
	rows := [][]string{{"NAME", "TYPE", "FORMAT", "DATASOURCE"}}
	for i, stream := range streams {
		view, err := client.Get[streamView](ctx, c.daemon, client.Path(string(kind), stream.Name))
		if err != nil {
			return err
		}
		streams[i].Datasource = view.Options.Datasource
		rows = append(rows, []string{stream.Name, stream.Type, stream.Format, view.Options.Datasource})
	}
	if c.json {
		printJSON(&c.screen, streams)
	} else {
		c.table(rows)
	}
	return nil
}

func (c *call) showStream(ctx context.Context, kind ruleset.Kind, name string) error {
	return show(ctx, c, client.Path(string(kind), name), func(view streamView) error {
		fmt.Fprintf(c.out, "%s\n", ruleset.EscapeVariables([]byte(view.Statement)))
		return nil
	})
}
