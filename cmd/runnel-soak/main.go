// Command runnel-soak tries the delivery promise on the real daemon and a real Mosquitto. It needs Linux.
// The first mosquitto on the PATH is used.
// It exits with 1 if the promise was broken, and with 2 if the run could not tell.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

var errBroken = errors.New("the promise was broken")

type options struct {
	seed                        uint64
	rate, kills, restarts, rows int
	calm, limit                 time.Duration
	binary                      string
	backlog, rest, keep         bool
}

func main() {
	var o options
	flag.Uint64Var(&o.seed, "seed", 1, "decides the order and the moments of the faults")
	flag.IntVar(&o.rate, "rate", 10_000, "messages a second")
	flag.IntVar(&o.kills, "kills", 200, "how often the daemon is killed")
	flag.IntVar(&o.restarts, "restarts", 5, "how often the broker is restarted, and the target")
	flag.DurationVar(&o.calm, "calm", 30*time.Second, "how long the daemon runs on after the last kill, for a leak to show")
	flag.BoolVar(&o.backlog, "backlog", false, "instead of killing, fill a backlog at full speed for a target that is down, and drain it")
	flag.IntVar(&o.rows, "rows", 10_000_000, "the size of that backlog")
	flag.BoolVar(&o.rest, "rest", false, "reach the target with the rest action, in batches, and not with mqtt")
	flag.StringVar(&o.binary, "binary", "", "the daemon; built from this module if not given")
	flag.DurationVar(&o.limit, "limit", time.Hour, "give up after this long")
	flag.BoolVar(&o.keep, "keep", false, "keep the data and logs also of a run that passes")
	flag.Parse()
	if flag.NArg() > 0 || o.rate < 1 || o.rows < 1 || o.kills < 0 || o.restarts < 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(o); err != nil {
		if fmt.Fprintln(os.Stderr, "runnel-soak:", err); errors.Is(err, errBroken) {
			os.Exit(1)
		}
		os.Exit(2)
	}
	fmt.Println("passed")
}

func run(o options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeoutCause(ctx, o.limit, errors.New("the run took longer than -limit"))
	defer cancel()
	dir, err := os.MkdirTemp("", "runnel-soak-")
	if err != nil {
		return err
	}
	mode := soak
	if o.backlog {
		mode = backlog
	}
	s := &site{dir: dir, target: target{isREST: o.rest}}
	if err = s.open(ctx, o.binary); err == nil {
		err = mode(ctx, s, o)
	}
	if s.close(); err != nil || o.keep {
		fmt.Println("data and logs are in", dir)
		return err
	}
	return os.RemoveAll(dir)
}
