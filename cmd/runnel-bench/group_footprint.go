package main

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"runnel/internal/child"
)

func footprintWorkloads() []workload {
	probed := func(name string, rules int, probe func(context.Context, *trial) ([]figure, error)) workload {
		return manyRules(workload{name: name, rules: equalRules("", rules, 1).rules, probe: probe})
	}
	return []workload{
		probed("start-100", 100, restart), probed("start-1000", 1000, restart), probed("start-10000", 10_000, restart),
		probed("idle-0", 0, idle), probed("idle-100", 100, idle),
		{name: "binary-size", probe: func(_ context.Context, t *trial) ([]figure, error) {
			info, err := os.Stat(t.binary)
			if err != nil {
				return nil, err
			}
			return []figure{{float64(info.Size()) / 1e6, "MB"}}, nil
		}},
	}
}

// ownKiB is the memory of an engine that has come to rest.
func (t *trial) ownKiB(ctx context.Context) (int64, error) {
	if _, err := t.settle(ctx, 4*quiet, nothing); err != nil {
		return 0, err
	}
	return t.Number("status", "RssAnon")
}

// restart times a start with the stored rules. Their memory is what it takes beyond a start without any.
func restart(ctx context.Context, t *trial) ([]figure, error) {
	_ = t.Stop() // the next start shows whether it went wrong
	var answered, running time.Duration
	var loaded, empty int64
	var used usage
	before, began := t.usage(), time.Now()
	err := inOrder(
		func() error { return t.start(ctx) },
		func() error { _, err := t.get(ctx, "/streams"); answered = time.Since(began); return err },
		func() error {
			err := t.awaitRunning(ctx, len(t.rules))
			running, used = time.Since(began), t.usage()
			return err
		},
		func() (err error) { loaded, err = t.ownKiB(ctx); return err },
		func() error { t.Kill(); return os.RemoveAll(filepath.Join(t.Dir, "data")) },
		func() error { return os.Mkdir(filepath.Join(t.Dir, "data"), 0o700) },
		func() error { return t.start(ctx) },
		func() (err error) { empty, err = t.ownKiB(ctx); return err },
	)
	return []figure{
		{answered.Seconds() * 1e3, "ms to the first answer"}, {running.Seconds() * 1e3, "ms until all run"}, {(used.cpu - before.cpu).Seconds() * 1e3, "ms of CPU"},
		{float64(loaded) / 1024, "MiB own"}, {float64(loaded-empty) * 1.024 / float64(len(t.rules)), "KB a rule"},
	}, err
}

// idle watches for twice --seconds.
func idle(ctx context.Context, t *trial) ([]figure, error) {
	// Runnel's checkpoint of the new rules comes 10 s after them.
	lead, watch := either(t.isPeer, time.Second, 11*time.Second), time.Duration(2*t.options.seconds*float64(time.Second))
	if err := child.Sleep(ctx, lead); err != nil {
		return nil, err
	}
	before, began := t.usage(), time.Now()
	if err := child.Sleep(ctx, watch); err != nil {
		return nil, err
	}
	after, seconds := t.usage(), time.Since(began).Seconds()
	t.sampleMemory()
	return []figure{
		{float64(t.own) / 1024, "MiB own"}, {float64(t.resident) / 1024, "MiB resident"},
		{100 * (after.cpu - before.cpu).Seconds() / seconds, "% of a core"}, {float64(after.written-before.written) / seconds, "bytes a second to disk"},
	}, t.Alive()
}
