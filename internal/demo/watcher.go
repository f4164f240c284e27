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
			content, err := os.ReadFile(path)
			if err != nil {
				continue
			}
			if len(content) < w.shown[path] {
				w.shown[path] = 0 // a new file has taken the name
			}
			for line := range strings.Lines(string(content[w.shown[path]:])) {
				if strings.HasSuffix(line, "\n") {
					w.shown[path] += len(line)
					fmt.Fprintf(w.out, "  %-24s %s", filepath.Base(path), line)
				}
			}
		}
	}
}
