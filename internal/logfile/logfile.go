// Package logfile keeps the daemon's own log in files of a bounded total size.
//
// A file is runnel-<run>.log, and then .log.1, .log.2 and so on, where run counts the daemon's
// starts. rotatelogs would prune by name or date, and so can delete the newest; we go by those numbers.
package logfile

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	rotatelogs "github.com/lestrrat-go/file-rotatelogs"

	"runnel/internal/disk"
)

const (
	// parts is how many full files share the space.
	parts = 4
	// mostFiles bounds the small files that many short runs leave.
	mostFiles = 50
	// cutMark ends a line that was longer than a whole file.
	cutMark = "...\n"
)

var namePattern = regexp.MustCompile(`^runnel-(\d+)\.log(?:\.(\d+))?(_lock)?$`)

type file struct {
	path      string
	run, part int
	size      int64
}

type writer struct {
	*rotatelogs.RotateLogs
	dir     string
	maxSize int64
}

// Open returns the log, to which one goroutine at a time may write.
func Open(dir string, maxSize int64) (io.WriteCloser, error) {
	run := 1
	if files := newestFirst(dir); len(files) > 0 {
		run = files[0].run + 1
	}
	pattern := filepath.Join(strings.ReplaceAll(dir, "%", "%%"), fmt.Sprintf("runnel-%06d.log", run))
	logs, err := rotatelogs.New(pattern, rotatelogs.WithRotationCount(math.MaxInt32))
	if err != nil {
		return nil, err
	}
	w := &writer{RotateLogs: logs, dir: dir, maxSize: maxSize}
	return w, w.roll()
}

// Write rolls before a line that would not fit, or if the file was deleted.
// By itself rotatelogs would overshoot the size, and fill a deleted file for ever.
func (w *writer) Write(line []byte) (int, error) {
	kept, fileSize := line, w.maxSize/parts
	if int64(len(line)) > fileSize {
		if first, rest, _ := bytes.Cut(line, []byte("\n")); len(rest) > 0 { // they were gathered
			n, errFirst := w.Write(line[:len(first)+1])
			more, errRest := w.Write(rest)
			return n + more, cmp.Or(errFirst, errRest)
		}
		kept = slices.Concat(line[:int(fileSize)-len(cutMark)], []byte(cutMark))
	}
	if info, err := os.Stat(w.CurrentFileName()); err != nil || info.Size()+int64(len(kept)) > fileSize {
		if err := w.roll(); err != nil {
			return 0, err
		}
	}
	if n, err := w.RotateLogs.Write(kept); err != nil {
		return n, err
	}
	return len(line), nil
}

func (w *writer) roll() error {
	if err := os.MkdirAll(w.dir, disk.PrivateDir); err != nil {
		return err
	}
	if err := w.Rotate(); err != nil {
		return fmt.Errorf("the log in %s: %w", w.dir, err)
	}
	_ = os.Chmod(w.CurrentFileName(), disk.PrivateFile) // the folder is private in any case
	w.prune()
	return nil
}

// prune leaves room for the current file to fill.
func (w *writer) prune() {
	total := w.maxSize / parts
	for i, f := range newestFirst(w.dir) {
		if f.path == w.CurrentFileName() {
			continue
		}
		if total += f.size; total > w.maxSize || i >= mostFiles || strings.HasSuffix(f.path, "_lock") {
			_ = os.Remove(f.path) // there is nowhere to report it, and the next roll tries again
		}
	}
}

func newestFirst(dir string) []file {
	entries, _ := os.ReadDir(dir)
	var files []file
	for _, entry := range entries {
		match := namePattern.FindStringSubmatch(entry.Name())
		if info, err := entry.Info(); match != nil && err == nil {
			run, _ := strconv.Atoi(match[1])
			part, _ := strconv.Atoi(match[2])
			files = append(files, file{filepath.Join(dir, entry.Name()), run, part, info.Size()})
		}
	}
	slices.SortFunc(files, func(a, b file) int { return cmp.Or(b.run-a.run, b.part-a.part) })
	return files
}
