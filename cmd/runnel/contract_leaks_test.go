package main

import (
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"runnel/internal/testkit"
)

// checkNoLeak fails if rounds leave a goroutine or a descriptor behind each. No other test may run meanwhile.
func checkNoLeak(t *testing.T, round func(n int)) {
	const rounds = 4
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // the collector would close what was forgotten
	round(0)                                         // this starts what is started once
	goroutines, descriptors := allGoroutines(), allDescriptors()
	for n := range rounds {
		round(n + 1)
	}
	testkit.Eventually(t, func(c *assert.CollectT) {
		left := newIn(allGoroutines(), goroutines)
		assert.Less(c, len(left), rounds, strings.Join(left, "\n\n"))
		left = newIn(allDescriptors(), descriptors)
		assert.Less(c, len(left), rounds, left)
	})
}

// allGoroutines gives the stacks by id, less those of the test's own waiting.
func allGoroutines() map[string]string {
	stacks, all := make([]byte, 8<<20), map[string]string{}
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		if !strings.Contains(stack, "assert.EventuallyWithT") {
			all[strings.Fields(stack)[1]] = stack
		}
	}
	return all
}

func allDescriptors() map[string]string {
	all := map[string]string{}
	paths, _ := filepath.Glob("/proc/self/fd/*")
	for _, path := range paths {
		if target, err := os.Readlink(path); err == nil {
			all[path+target] = target
		}
	}
	return all
}

func newIn(now, before map[string]string) (added []string) {
	for key, what := range now {
		if _, was := before[key]; !was {
			added = append(added, what)
		}
	}
	return added
}
