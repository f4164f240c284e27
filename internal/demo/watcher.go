package demo

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Watcher prints the lines that are added to some files.
type Watcher struct {
	out      io.Writer
	patterns []string
	since    time.Time
	shown    map[string]int
}

// NewWatcher watches the files that match the patterns.
func NewWatcher(out io.Writer, patterns ...string) *Watcher {
	return &Watcher{out: out, patterns: patterns, since: time.Now(), shown: map[string]int{}}
}

// Show prints what is new.
func (w *Watcher) Show() {
	for _, pattern := range w.patterns {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			// An earlier demo's file stays until the first row moves it aside.
			if info, err := os.Stat(path); err != nil || info.ModTime().Before(w.since) || info.Size() == int64(w.shown[path]) {
				continue
			}
			content, _ := os.ReadFile(path)
			for line := range strings.Lines(string(content[min(w.shown[path], len(content)):])) {
				if strings.HasSuffix(line, "\n") {
					w.shown[path] += len(line)
					fmt.Fprintf(w.out, "  %-24s %s", filepath.Base(path), line)
				}
			}
		}
	}
}
