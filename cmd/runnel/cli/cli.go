// Package cli is the commands that manage a daemon, and those that run SQL without one.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"runnel/internal/client"
	"runnel/internal/config"
	"runnel/internal/ruleset"
	"runnel/internal/suggest"
)

// The exit codes.
const (
	exitFailed = 1 + iota
	exitUsage
	exitNoDaemon
	exitAccess
	exitInterrupted = 130
)

const exitCodes = `
Exit codes: 0 done; 1 refused or failed; 2 a wrong command line; 3 no daemon answers; 4 no access.
`

// usageError is a fault in the command line that shows only once the command runs.
type usageError struct{ error }

func usage(message string) error { return usageError{errors.New(message)} }

// Rehearse checks an import as a new daemon with these settings would, and connects to nothing.
type Rehearse func(config.Config, ruleset.Set) (notes []string, err error)

// Commands returns the commands of this package.
func Commands(rehearse Rehearse) []*cobra.Command {
	return []*cobra.Command{
		streamCommand(ruleset.Stream, `DATASOURCE="sensors/+"`), streamCommand(ruleset.Table, `DATASOURCE="devices.csv"`),
		ruleCommand(), testCommand(), queryCommand(), tapCommand(), topCommand(), importCommand(rehearse), exportCommand(),
	}
}

// Execute runs the command line, reports any error, and returns the exit code.
func Execute(ctx context.Context, root *cobra.Command) int {
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	root.SetUsageTemplate(root.UsageTemplate() + exitCodes)
	cmd, err := root.ExecuteContextC(ctx)
	_, misused := errors.AsType[usageError](err)
	code, advice := exitFailed, ""
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case misused || !started:
		if code = exitUsage; !strings.Contains(err.Error(), "?") { // a suggestion is advice enough
			advice = "; see " + cmd.CommandPath() + " --help"
		}
	case errors.Is(err, client.ErrNoDaemon):
		code, advice = exitNoDaemon, "\nStart one with \"runnel serve\" or \"systemctl start runnel\", or name another with --url."
	case errors.Is(err, client.ErrAccess):
		code = exitAccess
	}
	fmt.Fprintln(plainWriter{root.ErrOrStderr()}, "runnel:", strings.TrimSpace(err.Error())+advice)
	return code
}

// call is one run of a command that talks to a daemon.
type call struct {
	screen
	target client.Target
	daemon *client.Client
}

// newCall gives a command the flags that find the daemon.
func newCall(cmd *cobra.Command) *call {
	c := &call{target: client.Target{Getenv: os.Getenv, ServiceDir: client.ServiceDir}}
	flags := cmd.PersistentFlags()
	flags.StringVar(&c.target.URL, "url", "", "The daemon's `URL` or host:port, or RUNNEL_URL (default from the settings, or "+config.Default().Listen+")")
	flags.StringVar(&c.target.TokenFile, "token-file", "", "A `file` that holds the token; or set RUNNEL_TOKEN")
	flags.StringVar(&c.target.CACert, "cacert", "", "A PEM `file` of the certificates to trust, or RUNNEL_CACERT")
	flags.StringVar(&c.target.Config, "config", "", "The daemon's YAML `file`, or RUNNEL_CONFIG (default "+client.ServiceDir+"/runnel.yaml if it is readable)")
	c.addFlag(cmd)
	return c
}

// runs makes work what a command does, and returns the command.
func (c *call) runs(cmd *cobra.Command, work func(ctx context.Context, args []string) error) *cobra.Command {
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		c.open(cmd)
		if c.daemon, err = c.target.Client(); err != nil {
			return err
		}
		return c.finish(work(cmd.Context(), args))
	}
	return cmd
}

// show prints a reply as it came for --json, and otherwise leaves it to forPeople.
func show[T any](ctx context.Context, c *call, path string, forPeople func(T) error) error {
	if c.json {
		reply, err := client.Get[json.RawMessage](ctx, c.daemon, path)
		if err == nil {
			printJSON(&c.screen, reply)
		}
		return err
	}
	reply, err := client.Get[T](ctx, c.daemon, path)
	if err != nil {
		return err
	}
	return forPeople(reply)
}

// group makes a command that only has others refuse an unknown one.
func group(cmd *cobra.Command, members ...*cobra.Command) *cobra.Command {
	cmd.AddCommand(members...)
	cmd.Args = func(_ *cobra.Command, args []string) error {
		var known []string
		for _, member := range members {
			known = append(known, member.Name())
		}
		if len(args) > 0 {
			return fmt.Errorf("unknown command %q%s", args[0], suggest.Hint(args[0], known))
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	return cmd
}

const many = 1 << 30

// between checks the number of arguments, and shows the form that was expected.
func between(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return errors.New("expected: " + cmd.UseLine())
		}
		return nil
	}
}
