package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"runnel/internal/config"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the daemon",
		Long: "Runs the daemon until SIGTERM or Ctrl-C, which finish what was received and close the files.\n" +
			"SIGHUP reads the folder of rule files again.\n" +
			"Flags override RUNNEL_* variables, which override the YAML file. etc/runnel.yaml lists every setting.",
		Example: "  runnel serve --mqtt tcp://192.168.1.10:1883\n" +
			"  runnel serve --broker 127.0.0.1:1883 --file-root /srv/readings\n" +
			"  RUNNEL_TOKEN=secret runnel serve --listen :9081",
		Args: cobra.NoArgs,
	}
	file := cmd.Flags().String("config", "", "The YAML `file` of settings")
	given := map[string][]string{}
	for _, s := range config.Default().Settings() {
		if help := s.Help; s.Flag != "" {
			if s.Value.String() != "" {
				help += " (default " + s.Value.String() + ")"
			}
			cmd.Flags().Func(s.Flag, help, func(text string) error {
				given[s.Flag] = append(given[s.Flag], text)
				return nil
			})
		}
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		settings, err := config.Load(*file, os.Getenv, given)
		if err != nil {
			return err
		}
		return serve(cmd.Context(), settings, cmd.ErrOrStderr())
	}
	return cmd
}

func serve(ctx context.Context, settings *config.Config, console io.Writer) error {
	// Before the start, which may be long, so that an early SIGHUP waits instead of ending the process.
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	// Losing the reader of standard error, such as journald, is no reason to stop.
	signal.Ignore(syscall.SIGPIPE)

	releaseStartUpPages()
	d, err := startDaemon(settings, console)
	if err != nil {
		return err
	}
	go debug.FreeOSMemory() // what it took to plan the rules
	systemd := &supervisor{log: d.log, status: "Running; REST is at " + d.url}
	systemd.ready(d.engine.FolderFault())
	stopWatching := systemd.watch(d.engine.Probe)
	for err == nil && ctx.Err() == nil {
		select {
		case <-hangups:
			systemd.reloading()
			systemd.ready(d.reload())
		case <-ctx.Done():
		case err = <-d.failed:
		}
	}
	systemd.stopping()
	stopWatching()
	return errors.Join(err, d.close())
}
