package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"runnel/etc"
	"runnel/internal/config"
	"runnel/internal/demo"
)

func demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Run example rules on simulated sensors",
		Long: "Starts a daemon with the embedded broker, simulated sensors and the rules and live flows in etc/examples,\n" +
			"and shows the rows that reach their files. It needs nothing else, and runs until Ctrl-C.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			return runDemo(ctx, cmd.OutOrStdout(), "/tmp", usualOrFree(ctx, "9081"), usualOrFree(ctx, "1883"))
		},
	}
}

// usualOrFree returns a loopback address with the usual port, unless that is taken.
func usualOrFree(ctx context.Context, port string) string {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+port)
	if err != nil || listener.Close() != nil {
		return "127.0.0.1:0"
	}
	return listener.Addr().String()
}

// runDemo is given the folder that stands for /tmp in the examples.
func runDemo(ctx context.Context, out io.Writer, tmp, restAddress, brokerAddress string) error {
	dir, err := os.MkdirTemp(tmp, "runnel-demo-")
	if err != nil {
		return err
	}
	c, files := config.Default(), filepath.Join(dir, filesDir)
	c.Data, c.FileRoots, c.LogLevel = dir, []string{files, tmp}, "warn"
	c.Listen, c.BrokerListen = restAddress, brokerAddress
	d, err := startDaemon(c, out)
	if err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	ids, err := demo.Install(d.engine, etc.Examples, tmp)
	if err == nil {
		lines := filepath.Join(tmp, "result.txt")
		fmt.Fprintf(out, demoIntroduction, d.broker.URL(), d.url, lines, files, ids[0])
		err = demo.Run(ctx, d.broker.URL(), demo.NewWatcher(out, lines, filepath.Join(files, "*.csv"), filepath.Join(files, "*.jsonl")))
	}
	fmt.Fprintf(out, "\nThe demo's files are still in %s\n", files)
	return errors.Join(err, d.close())
}

const demoIntroduction = `Runnel is running. Simulated sensors publish to sensors/+ on %[1]s,
and two rules keep the readings above 50 degrees:

  as JSON lines, every 5 s, in   %[3]s
  as a CSV file per device, in   %[4]s

A flow raises an alarm when a room's thermometer and its smoke detector agree.
Another cleans up a noisy sensor, and keeps its average as the level of an asset.

Open the console to see them, and to change them:

  %[2]s/console/

Or try this in another terminal:

  curl %[2]s/rules/%[5]s/status
  curl %[2]s/assets/tank-1

Rows as they reach the files (Ctrl-C ends the demo):

`
