package main

import (
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"syscall"
	"time"
)

// releaseStartUpPages unmaps the binary's pages, most of which only the libraries' start-up has touched.
// They stay in the system's cache, from which those in use come back.
func releaseStartUpPages() {
	mappings, _ := os.ReadFile("/proc/self/smaps") // without it they just stay
	readOnly := regexp.MustCompile(`(?m)^(\w+)-(\w+) r-.p .* /.*\n(?:.*kB\n)*?Anonymous: +(\d+) kB`)
	for _, found := range readOnly.FindAllSubmatch(mappings, -1) {
		start, _ := strconv.ParseUint(string(found[1]), 16, 64)
		end, _ := strconv.ParseUint(string(found[2]), 16, 64)
		if isAsOnDisk := string(found[3]) == "0"; isAsOnDisk {
			_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, uintptr(start), uintptr(end-start), syscall.MADV_DONTNEED)
		}
	}
}

const (
	// gcPercent is low because messages make no garbage, so collecting sooner costs little and saves megabytes.
	// Past largeHeap, where that is tens of megabytes, it is lower still.
	gcPercent, gcPercentWhenLarge, largeHeap = 40, 20, 24 << 20
	// lull ends after the store has written its copy.
	lull = 2500 * time.Millisecond
)

// setGCPercent leaves the user's own choice alone.
func setGCPercent(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

// heapPacer steers the collector through changes. Planning mixes garbage with what a
// rule keeps, so the heap stays about as large as it has been at its largest.
type heapPacer struct {
	started bool
	percent int
	release *time.Timer
}

func newHeapPacer() *heapPacer {
	// Messages make no garbage, so after a change no collection would follow by itself.
	return &heapPacer{percent: gcPercent, release: time.AfterFunc(lull, func() {
		runtime.GC() // it takes two to empty the pools
		debug.FreeOSMemory()
	})}
}

func (p *heapPacer) set(percent int) {
	if percent != p.percent {
		p.percent = percent
		setGCPercent(percent)
	}
}

// Planned aims at the size that the heap will have in the end. Left alone the collector
// would spend half of a long start on a heap that is still small, and then overshoot.
func (p *heapPacer) Planned(done, all int) {
	const every, headroom = 256, 135 // in percent
	if done%every != 0 {
		return
	}
	most := 400
	if p.started {
		most = gcPercent // the heap has more than these rules
	}
	p.set(min(headroom*all/done-100, most))
}

func (p *heapPacer) Ended() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	if metrics.Read(live); live[0].Value.Uint64() > largeHeap {
		p.set(gcPercentWhenLarge)
	} else {
		p.set(gcPercent)
	}
	p.started = true
	p.release.Reset(lull)
}

func (p *heapPacer) close() error {
	p.release.Stop()
	return nil
}
