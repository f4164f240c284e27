// Runnel is a SQL rule engine for edge gateways.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"runnel/cmd/runnel/cli"
)

// version is set when a release is built.
var version = ""

func main() {
	setGCPercent(gcPercent)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(cli.Execute(ctx, rootCommand()))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "runnel",
		Short: "A SQL rule engine for edge gateways",
		Long: "Runnel reads MQTT messages, runs SQL rules on them, and sends the rows to files and brokers.\n" +
			"Streams and rules are posted over REST, as with eKuiper. To see it work, run: runnel demo",
		Version: currentVersion(), SilenceErrors: true, SilenceUsage: true,
	}
	root.AddCommand(cli.Commands(rehearse)...)
	root.AddCommand(cli.RunCommand(openForRun), serveCommand(), demoCommand(), &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintf(cmd.OutOrStdout(), "runnel %s %s/%s %s\n", currentVersion(), runtime.GOOS, runtime.GOARCH, runtime.Version())
		},
	})
	return root
}

func currentVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		return info.Main.Version
	}
	return version
}
