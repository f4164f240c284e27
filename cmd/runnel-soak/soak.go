package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"runnel/internal/child"
)

// soak publishes through all the faults, and then checks each output.
func soak(ctx context.Context, s *site, o options) error {
	f := &faults{site: s, random: rand.New(rand.NewPCG(o.seed, 0)), rules: []rule{s.target.rule()}} //nolint:gosec // it must repeat
	for _, each := range outputs {
		f.rules = append(f.rules, each.rule())
	}
	if err := s.target.start(ctx); err != nil {
		return err
	}
	for _, r := range f.rules {
		if err := r.put(ctx, &s.daemon, 0); err != nil {
			return err
		}
	}
	began, published := time.Now(), make(chan error)
	traffic, stopTraffic := context.WithCancel(ctx)
	go func() {
		err := s.publisher.keepPublishing(traffic, o.rate)
		stopTraffic()
		published <- err
	}()
	first, last, err := f.run(traffic, o)
	stopTraffic()
	if err := cmp.Or(<-published, err); err != nil {
		return err
	}
	sent, took := s.publisher.sent, time.Since(began)
	fmt.Printf("seed %d: %.0f s at %.0f messages a second; %d restarts each of broker and target\n", o.seed, took.Seconds(), float64(sent)/took.Seconds(), o.restarts)
	fmt.Printf("%d kills: %d at start-up, %d at an update, %d about a checkpoint, %d at other times\n",
		o.kills, f.kills[atStart], f.kills[atUpdate], f.kills[atCheckpoint], f.kills[atAnyTime])
	fmt.Printf("at the start: %v\nat the end:   %v\n", first, last)

	if _, err := awaitCount(ctx, s.target.count, sent); err != nil {
		return err
	}
	// The last time window has yet to close.
	if err := child.Sleep(ctx, 2*time.Second); err != nil {
		return err
	}
	if err := s.daemon.Stop(); err != nil {
		return fmt.Errorf("%w: %w", errBroken, err)
	}
	findings := []finding{{"target", s.target.result(sent), true}}
	for _, each := range outputs {
		r, err := each.result(filepath.Join(s.dir, "data", "files"), sent)
		if err != nil {
			return err
		}
		findings = append(findings, finding{output: each.id, result: r})
	}
	return report(os.Stdout, sent, s.tap.seen(), findings)
}
