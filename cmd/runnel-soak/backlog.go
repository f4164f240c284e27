package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"runnel/internal/child"
)

const (
	// memoryGoal is in KiB.
	memoryGoal = 16 << 10
	// mostQueued keeps the backlog out of the broker's memory.
	mostQueued = 5000
)

// backlog fills the outbox of an action whose target is down, and then drains it.
func backlog(ctx context.Context, s *site, o options) error {
	if err := s.target.rule().put(ctx, &s.daemon, 0); err != nil {
		return err
	}
	filling, err := watch(&s.daemon, "filling", s.tap.count, o.rows, func() error {
		if ahead := s.publisher.sent - s.tap.count(); s.publisher.sent < o.rows && ahead < mostQueued && ctx.Err() == nil {
			return s.publisher.publish(min(round, o.rows-s.publisher.sent))
		}
		return child.Sleep(ctx, time.Millisecond)
	})
	if err != nil {
		return err
	}
	if err := s.target.start(ctx); err != nil {
		return err
	}
	draining, err := watch(&s.daemon, "draining", s.target.count, o.rows, func() error { return child.Sleep(ctx, samplePause) })
	if err != nil {
		return err
	}
	// Nothing was interrupted, so nothing may come twice.
	if err := report(os.Stdout, s.publisher.sent, s.tap.seen(), []finding{{output: "target", result: s.target.result(o.rows)}}); err != nil {
		return err
	}
	if max(filling, draining) >= memoryGoal {
		return fmt.Errorf("%w: RssAnon reached %d MiB", errBroken, max(filling, draining)>>10)
	}
	return nil
}

const samplePause = 10 * time.Millisecond

// watch repeats a step until a count reaches its goal or stalls. It prints the peak of memory
// for each tenth of the way, so that growth shows, and returns the highest.
func watch(d *daemon, phase string, count func() int, goal int, step func() error) (peak int, err error) {
	var peaks [10]int
	var sampled time.Time
	began, descriptors := time.Now(), 0
	for done, moved := 0, began; done < goal && time.Since(moved) < child.Patience; {
		if err := step(); err != nil {
			return 0, err
		}
		if time.Since(sampled) >= samplePause {
			u, err := d.usage()
			if err != nil {
				return 0, err
			}
			tenth := &peaks[done/(goal/len(peaks)+1)]
			*tenth, descriptors, sampled = max(*tenth, u.kibibytes), max(descriptors, u.descriptors), time.Now()
		}
		if now := count(); now > done {
			done, moved = now, time.Now()
		}
	}
	peak = slices.Max(peaks[:])
	fmt.Printf("%s: %d rows in %.0f s; at most %v; MiB by tenths:", phase, count(), time.Since(began).Seconds(), usage{peak, descriptors})
	for _, each := range peaks {
		fmt.Printf(" %.1f", float64(each)/1024)
	}
	fmt.Println()
	return peak, nil
}
