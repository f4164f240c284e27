package main

import (
	"cmp"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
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

// lull ends after the store has written its copy.
const lull = 2500 * time.Millisecond

// heapPacer steers the collector through changes. Planning mixes garbage with what a
// rule keeps, so the heap stays about as large as it has been at its largest.
type heapPacer struct {
	started bool
	// usual is the collector's percentage, while it has another.
	usual   *int
	release *time.Timer
}

// Messages make no garbage, so after a change no collection would follow by itself.
func newHeapPacer() *heapPacer {
	return &heapPacer{release: time.AfterFunc(lull, func() {
		runtime.GC() // it takes two to empty the pools
		debug.FreeOSMemory()
	})}
}

// Planned aims at the size that the heap will have in the end. Left alone the collector
// would spend half of a long start on a heap that is still small, and then overshoot.
func (p *heapPacer) Planned(done, all int) {
	const every, headroom, least = 256, 135, 25 // the last two in percent
	if done%every != 0 {
		return
	}
	most := 400
	if p.started {
		most = gcPercent // the heap has more than these rules
	}
	p.usual = cmp.Or(p.usual, new(debug.SetGCPercent(max(least, min(headroom*all/done-100, most)))))
}

func (p *heapPacer) Ended() {
	if p.release.Reset(lull); p.usual != nil {
		debug.SetGCPercent(*p.usual)
	}
	p.started, p.usual = true, nil
}

func (p *heapPacer) close() error {
	p.release.Stop()
	return nil
}
