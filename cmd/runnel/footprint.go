package main

import (
	"os"
	"regexp"
	"strconv"
	"syscall"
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
