package main

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"runnel/internal/child"
)

// quiet is how long an engine must have had nothing to do for a burst to count as done.
const quiet = 25 * time.Millisecond

// A run is the messages of a trial so far, and what they have cost.
type run struct {
	sent int
	// wall leaves out the pauses between bursts.
	wall   time.Duration
	before usage
	used   usage
}

func (t *trial) measure(ctx context.Context) (o outcome, err error) {
	var r run
	if t.way.open != nil {
		if _, err := t.settle(ctx, 4*quiet, nothing); err != nil {
			return o, err
		}
		r.before = t.usage()
	}
	for to := t.nextBurst(r); to > r.sent; to = t.nextBurst(r) {
		if err := t.burst(ctx, &r, to); err != nil {
			return o, err
		}
	}
	t.allSent.Store(true)
	want := t.play.expect(r.sent)
	got, err := t.awaitOutput(ctx, &r, want)
	if err != nil {
		return o, err
	}
	messages := float64(r.sent)
	o = outcome{
		Messages: r.sent, Rows: want.rows, Wrong: got.differences(want), CountOnly: t.target.countOnly,
		Micros: r.used.cpu.Seconds() * 1e6 / messages, PerSecond: messages / r.wall.Seconds(), DiskBytes: float64(r.used.written) / messages,
		OwnMiB: float64(t.own) / 1024, ResidentMiB: float64(t.resident) / 1024,
	}
	if delays := slices.Concat(t.latencies, t.inbox.delays(t.sentAt)); len(delays) > 0 {
		slices.Sort(delays)
		o.MedianMs, o.P99Ms = delays[len(delays)/2].Seconds()*1e3, delays[len(delays)*99/100].Seconds()*1e3
	}
	return o, nil
}

// nextBurst returns the number of messages at the end of the next burst. Journals and sockets take far more than a slow
// rule gets through in time, so bursts start small and grow by what the last ones have cost.
func (t *trial) nextBurst(r run) int {
	const first, growth = 32, 8
	to := float64(first)
	if t.way.stage != nil {
		to = blockMessages // each burst pays for the start of a rule or a process
	}
	if t.rate() > 0 {
		to = math.Ceil(float64(t.rate()) * t.options.seconds)
	} else if r.sent > 0 {
		// Time that is not the engine's own counts for less, so that a busy machine does not cut the run short.
		spent := max(r.used.cpu, r.wall/3).Seconds()
		if to = float64(r.sent); spent < 0.7*t.options.seconds {
			to *= min(growth, t.options.seconds/spent)
		}
	}
	if (!t.isPeer || t.fills) && t.rate() == 0 {
		to = max(to, float64(t.least))
	}
	return t.play.prepare(int(min(to, float64(t.options.most), float64(cmp.Or(t.most, t.options.most)))))
}

func (t *trial) burst(ctx context.Context, r *run, to int) (err error) {
	if t.way.stage != nil {
		if err := t.way.stage(r.sent, to); err != nil {
			return err
		}
	}
	from, began := r.sent, time.Now()
	send := func() error { return t.way.send(from, to) }
	if t.rate() > 0 && t.way.stage == nil {
		send = func() error { return t.pace(ctx, to) }
	}
	var ended time.Time
	if t.way.open == nil {
		err, ended = send(), time.Now()
	} else {
		ended, err = t.settle(ctx, quiet, send)
	}
	r.sent, r.wall = to, r.wall+ended.Sub(began)
	r.note(t.usage())
	return err
}

func (r *run) note(now usage) { r.used = usage{now.cpu - r.before.cpu, now.written - r.before.written} }

// pace sends what is due each millisecond.
func (t *trial) pace(ctx context.Context, count int) error {
	for began := time.Now(); len(t.sentAt) < count; {
		from, now := len(t.sentAt), time.Now()
		to := min(count, 1+int(now.Sub(began).Seconds()*float64(t.rate())))
		for len(t.sentAt) < to {
			t.sentAt = append(t.sentAt, now)
		}
		if err := inOrder(func() error { return t.way.send(from, to) }, func() error { return child.Sleep(ctx, time.Millisecond) }); err != nil {
			return err
		}
	}
	return nil
}

// awaitOutput returns the output once it is complete or has stopped growing, and adds what it took to the run.
func (t *trial) awaitOutput(ctx context.Context, r *run, want tally) (got tally, err error) {
	// The peer's files are complete only once it has stopped.
	patience := t.hold + t.options.patience
	if t.isPeer {
		patience = t.hold + 500*time.Millisecond
	}
	size := int64(-1)
	look := func() (grown bool) {
		before := size
		if size = t.target.size(); size != before {
			got, err = t.read(want)
		}
		return size != before
	}
	if t.way.open == nil {
		look()
		return got, err
	}
	for moved, wait := time.Now(), 300*time.Millisecond; got != want && time.Since(moved) < patience || size < 0; wait = 4 * quiet {
		// Runnel's files get their last rows within 250 ms, and reading them twice would take longer than that.
		if _, err := t.settle(ctx, min(wait, time.Duration(r.sent)*quiet/1000), nothing); err != nil {
			return got, err
		}
		if now := t.usage(); look() || now.cpu-r.before.cpu > r.used.cpu*11/10 {
			moved = time.Now()
			r.note(now)
		}
	}
	if !t.target.live {
		// What comes out now is late or too much.
		_ = t.Stop() // only the output counts
		look()
	}
	return got, err
}

func (t *trial) read(want tally) (tally, error) {
	r := reading{keep: t.merge != nil, known: map[string]tally{}}
	err := t.target.read(&r)
	if t.merge != nil {
		r.tally = tally{}
		for _, row := range t.merge(r.kept) {
			r.add(row)
		}
	}
	if t.target.countOnly {
		r.digest = want.digest
	}
	return r.tally, err
}
