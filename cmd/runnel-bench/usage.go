package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"runnel/internal/child"
)

// cpus are the numbers of cores. Without any, nothing is pinned.
type cpus []int

func allowedCPUs() (allowed cpus, err error) {
	var set unix.CPUSet
	err = unix.SchedGetaffinity(0, &set)
	for n := 0; len(allowed) < set.Count(); n++ {
		if set.IsSet(n) {
			allowed = append(allowed, n)
		}
	}
	return allowed, err
}

// split gives the engine the last cores, and the load the others or else all.
func (c cpus) split(cores int) (engine, load cpus) {
	if cores == 0 {
		return nil, nil
	} else if cores >= len(c) {
		return c, c
	}
	return c[len(c)-cores:], c[:len(c)-cores]
}

func (c cpus) pinThread(id int) error {
	if len(c) == 0 {
		return nil
	}
	var set unix.CPUSet
	for _, n := range c {
		set.Set(n)
	}
	return unix.SchedSetaffinity(id, &set)
}

func (c cpus) pinSelf() error {
	threads, err := os.ReadDir("/proc/self/task")
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		_ = c.pinThread(id) // it may have ended
	}
	return err
}

// startOn pins a process from its first instruction, so that its runtime counts only those cores.
func startOn(p *child.Process, engine, load cpus) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return cmp.Or(engine.pinThread(0), p.Start(), load.pinThread(0))
}

// A meter follows what a process uses, over all of its starts.
type meter struct {
	*child.Process
	// earlier is what its former starts have used.
	earlier usage
	// own and resident are its peaks in KiB.
	own, resident int64
}

type usage struct {
	cpu time.Duration
	// written is the bytes that it has given to the disk.
	written int64
}

func (m *meter) usage() usage {
	u := m.earlier
	if state := m.Ended(); state != nil {
		return usage{u.cpu + state.UserTime() + state.SystemTime(), u.written}
	}
	// This is the id that clock_getcpuclockid gives. It counts nanoseconds, and also the threads that have ended.
	var clock unix.Timespec
	if unix.ClockGettime(int32(^m.PID()<<3|2), &clock) == nil {
		u.cpu += time.Duration(clock.Nano())
	}
	written, _ := m.Number("io", "write_bytes") // not every kernel counts them
	u.written += written
	return u
}

func (m *meter) sampleMemory() {
	own, _ := m.Number("status", "RssAnon") // it may have ended
	resident, _ := m.Number("status", "VmHWM")
	m.own, m.resident = max(m.own, own), max(m.resident, resident)
}

// runnable tells a process that waits for a core or the disk from one that has nothing to do.
func (m *meter) runnable() bool {
	threads, _ := filepath.Glob(fmt.Sprint("/proc/", m.PID(), "/task/*/stat")) // the pattern is sound
	for _, thread := range threads {
		stat, _ := os.ReadFile(thread) // it may have ended
		if bytes.Contains(stat, []byte(") R ")) || bytes.Contains(stat, []byte(") D ")) {
			return true
		}
	}
	return false
}

const samplePause = 5 * time.Millisecond

// settle waits until the work is done and the process has been quiet for a while, and returns when it was last busy.
func (m *meter) settle(ctx context.Context, quiet time.Duration, work func() error) (busy time.Time, err error) {
	done := make(chan error, 1)
	go func() { done <- work() }()
	var worked time.Time
	for used := m.usage().cpu; ; {
		select {
		case err := <-done:
			if worked, busy = time.Now(), time.Now(); err != nil {
				return busy, err
			}
		case <-time.After(samplePause):
		}
		if err := cmp.Or(context.Cause(ctx), m.Alive()); err != nil {
			return busy, err
		}
		m.sampleMemory()
		before := used
		if used = m.usage().cpu; worked.IsZero() || used-before > samplePause/10 || m.runnable() {
			busy = time.Now()
		} else if time.Since(busy) >= quiet {
			return busy, nil
		}
		if !worked.IsZero() && time.Since(worked) > 2*child.Patience {
			return busy, fmt.Errorf("still busy %s after the last message", 2*child.Patience)
		}
	}
}

func nothing() error { return nil }
