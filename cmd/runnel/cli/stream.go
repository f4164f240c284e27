package cli

import (
	"context"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"runnel/internal/client"
	"runnel/internal/ruleset"
	"runnel/sql"
)

func streamCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "stream", Aliases: []string{"streams"}, Short: "Create, list, show and delete streams"}
	c := newCall(cmd)
	var force bool
	remove := c.runs(&cobra.Command{
		Use: "delete NAME...", Aliases: []string{"rm", "drop"}, Short: "Delete streams", Example: "  runnel stream delete demo",
		Args: between(1, many), ValidArgsFunction: c.complete(many, streamNames),
	}, func(ctx context.Context, names []string) error {
		return c.changeEach(ctx, ruleset.Stream, names, http.MethodDelete, fmt.Sprint("?force=", force), "deleted")
	})
	remove.Flags().BoolVar(&force, "force", false, "Also if running rules read it, which stops them")
	return group(cmd, remove,
		c.createCommand(ruleset.Stream, &cobra.Command{
			Use: "create FILE|STATEMENT...", Short: "Create streams from files or statements",
			Long: "Creates all of the streams, or none. A file is SQL, JSON or YAML, and - is standard input.\n${NAME} stands for a variable.",
			Example: `  runnel stream create 'CREATE STREAM demo () WITH (DATASOURCE="sensors/+")'` + "\n" +
				"  runnel stream create --update streams.sql",
		}),
		c.runs(&cobra.Command{
			Use: "list", Aliases: []string{"ls"}, Short: "List the streams", Example: "  runnel stream list --json",
			Args: between(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		}, c.listStreams),
		c.runs(&cobra.Command{
			Use: "show NAME", Short: "Print a stream's statement", Example: "  runnel stream show demo > demo.sql",
			Args: between(1, 1), ValidArgsFunction: c.complete(1, streamNames),
		}, c.showStream),
	)
}

type streamView struct {
	Options   sql.StreamOptions
	Statement string
}

func (c *call) listStreams(ctx context.Context, _ []string) error {
	streams, err := client.Get[[]struct {
		Name       string `json:"name"`
		Type       string `json:"type"`
		Format     string `json:"format"`
		Datasource string `json:"datasource"`
	}](ctx, c.daemon, "/streamdetails")
	if err != nil {
		return err
	}
	rows := [][]string{{"NAME", "TYPE", "FORMAT", "DATASOURCE"}}
	for i, stream := range streams {
		view, err := client.Get[streamView](ctx, c.daemon, client.Path("streams", stream.Name))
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

func (c *call) showStream(ctx context.Context, args []string) error {
	return show(ctx, c, client.Path("streams", args[0]), func(view streamView) error {
		fmt.Fprintf(c.out, "%s\n", ruleset.EscapeVariables([]byte(view.Statement)))
		return nil
	})
}
