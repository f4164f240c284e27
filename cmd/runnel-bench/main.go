// Command runnel-bench measures the real daemon on many workloads, checks what comes out, and can run eKuiper beside it.
// It needs Linux. It exits with 1 if Runnel fails a workload or a ratio is below --need, and with 2 if it cannot run.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"runnel/internal/child"
)

var errMissed = errors.New("not all workloads passed")

type options struct {
	runnel, peer                string
	seed                        uint64
	qos, rate, cores, most      int
	seconds, need               float64
	mosquitto, json, list, keep bool
	// patience is how long Runnel may put out nothing before rows count as missing.
	patience time.Duration
	// dir holds the folders of the trials.
	dir  string
	cpus cpus
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	err := command().ExecuteContext(ctx)
	if stop(); errors.Is(err, errMissed) {
		os.Exit(1)
	} else if err != nil {
		os.Exit(2)
	}
}

func command() *cobra.Command {
	o := options{patience: 10 * time.Second}
	cmd := &cobra.Command{
		Use: "runnel-bench [NAME | GROUP | GLOB]...", SilenceUsage: true,
		Short: "Measures CPU, memory, disk writes and latency with default settings, and checks the output",
		RunE: func(cmd *cobra.Command, patterns []string) error {
			return bench(cmd.Context(), o, patterns, cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.runnel, "runnel", "", "the binary; built from the current module if not given")
	flags.StringVar(&o.peer, "peer", "", "a folder with eKuiper's kuiperd and etc, to measure beside it")
	flags.Uint64Var(&o.seed, "seed", 1, "decides the payloads")
	flags.IntVar(&o.qos, "qos", 0, "of MQTT in and out: 0 or 1")
	flags.IntVar(&o.rate, "rate", 0, "messages a second; without it flat out, or the workload's own rate")
	flags.Float64Var(&o.seconds, "seconds", 1.5, "about how long each engine works on a workload")
	flags.IntVar(&o.most, "messages", 5_000_000, "the most messages of a run, which also ends at 256 MiB")
	flags.IntVar(&o.cores, "cores", 1, "the engine's cores, while the load comes from the others; 0 pins nothing")
	flags.BoolVar(&o.mosquitto, "mosquitto", false, "send through Mosquitto, and not the feed that stands in for a broker")
	flags.Float64Var(&o.need, "need", 0, "fail below this ratio of CPU; work with a round trip for each row, or a rate of its own, needs only 1")
	flags.BoolVar(&o.json, "json", false, "print a line of JSON for each workload")
	flags.BoolVar(&o.keep, "keep", false, "keep each run's data, logs and output")
	flags.BoolVar(&o.list, "list", false, "only list the workloads")
	return cmd
}

func bench(ctx context.Context, o options, patterns []string, out io.Writer) error {
	chosen, err := choose(patterns)
	switch {
	case err != nil:
		return err
	case o.qos < 0 || o.qos > 1 || o.rate < 0 || o.cores < 0 || o.most < 1 || o.seconds <= 0:
		return errors.New("--qos is 0 or 1, --seconds and --messages are above 0, and nothing is negative")
	case o.need > 0 && o.peer == "":
		return errors.New("--need needs --peer")
	case o.list:
		return list(out, chosen)
	}
	if o.dir, err = os.MkdirTemp("", "runnel-bench-"); err != nil {
		return err
	}
	if o.keep {
		defer fmt.Fprintln(os.Stderr, "the runs are in", o.dir)
	} else {
		defer os.RemoveAll(o.dir)
	}
	if err := o.findPrograms(ctx); err != nil {
		return err
	}
	if o.cpus, err = allowedCPUs(); err != nil {
		return err
	} else if o.cores > len(o.cpus) {
		return fmt.Errorf("--cores is %d, of %d", o.cores, len(o.cpus))
	}
	r := report{out: out, options: o}
	r.begin()
	for _, w := range chosen {
		result := compare(ctx, o, w)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		r.add(result)
	}
	return r.end()
}

func (o *options) findPrograms(ctx context.Context) (err error) {
	if o.runnel == "" {
		if o.runnel, err = child.BuildRunnel(ctx, o.dir); err != nil {
			return fmt.Errorf("%w; outside the source, give --runnel", err)
		}
	}
	for _, given := range []*string{&o.runnel, &o.peer} {
		if *given == "" {
			continue
		}
		if *given, err = filepath.Abs(*given); err != nil {
			return err
		}
		if _, err := os.Stat(*given); err != nil {
			return err
		}
	}
	return nil
}

// choose returns the workloads whose name or group matches a pattern, or all.
func choose(patterns []string) (chosen []*workload, err error) {
	all := catalog()
	if len(patterns) == 0 {
		return all, nil
	}
	for _, pattern := range patterns {
		found := false
		for _, w := range all {
			if named, _ := path.Match(pattern, w.name); named || pattern == w.group { // a bad pattern matches nothing
				if found = true; !slices.Contains(chosen, w) {
					chosen = append(chosen, w)
				}
			}
		}
		if !found {
			return nil, fmt.Errorf("no workload or group matches %q; --list has them", pattern)
		}
	}
	return chosen, nil
}
