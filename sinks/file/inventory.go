package file

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"time"

	"runnel/internal/compress"
	"runnel/internal/fileroot"
	"runnel/internal/props"
	"runnel/sinks"
	"runnel/sql/value"
)

// inventory implements sinks.Files.
type inventory struct{ roots *fileroot.Roots }

func (inventory) Written(dir string) ([]sinks.WrittenFile, error) {
	_, entries, err := readLedger(sinks.Env{Dir: dir})
	isOpen, current := map[string]bool{}, map[string]string{}
	for _, e := range entries {
		if name := current[e.Key]; name != "" && e.Path == "" {
			isOpen[name] = false // its series has been left, and it stays as it is
		}
		switch delete(current, e.Key); {
		case e.File == nil:
		case e.File.RolledTo != "":
			isOpen[e.File.RolledTo] = false
		case e.File.Name != "":
			current[e.Key] = e.File.Name
		}
	}
	for _, name := range current {
		isOpen[name] = true
	}
	var files []sinks.WrittenFile
	for path, open := range isOpen {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			files = append(files, sinks.WrittenFile{Path: path, Size: info.Size(), Modified: info.ModTime(), Open: open})
		}
	}
	return files, err
}

// Tail starts at a line, unless the last one is longer than size.
func (v inventory) Tail(path string, size int) ([]byte, error) {
	file, info, err := v.roots.OpenToRead(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	const magicSize = 2
	start, err := io.ReadAll(io.NewSectionReader(file, 0, magicSize))
	if err != nil {
		return nil, err
	} else if method := compress.MethodOf(start); method != "" {
		return nil, fmt.Errorf("%s is compressed with %s, so its end cannot be shown", path, method)
	}
	// The byte before tells whether a line starts just there.
	tail, err := readTail(file, info.Size(), size+1)
	if err != nil || len(tail) <= size {
		return tail, err
	}
	return tail[max(bytes.IndexByte(tail[:size], '\n'), 0)+1:], nil
}

func (v inventory) Targets(set props.Set, rows []value.Value) (targets []sinks.Target, err error) {
	c, paths, action, err := checkAction(set, v.roots)
	if err != nil {
		return nil, err
	}
	var rendered []string
	if outline := paths.template.Outline(); len(rows) == 0 && outline != "" {
		rendered = append(rendered, outline)
	} else if len(rows) == 0 {
		rows = append(rows, value.NewObject(nil))
	}
	for _, row := range rows {
		rendered = append(rendered, action.Shaper.Place(row, new(value.Arena)))
	}
	seen, stamp := map[string]bool{}, time.Now().UnixMilli()
	for _, text := range rendered {
		key := paths.clean(text)
		if seen[key] {
			continue
		}
		seen[key] = true
		if path, err := v.roots.Resolve(key); err != nil {
			targets = append(targets, sinks.Target{Path: key, Note: fmt.Sprintf("cannot be used, so its rows go to another name in %s: %v", paths.dir, err)})
		} else {
			targets = append(targets, c.names(path, stamp)...)
		}
	}
	return targets, nil
}

// names returns those that a series' file has, if it is created at some time.
func (c *config) names(path string, stamp int64) []sinks.Target {
	switch {
	case c.RollingNamePattern != patternNone:
		return []sinks.Target{{Path: stamped(path, c.RollingNamePattern, stamp), Note: "each file has the time of its creation, and keeps its name"}}
	case c.RollingInterval == 0 && c.RollingCount == 0 && c.RollingSize == 0:
		return []sinks.Target{{Path: path, Note: "the current file"}}
	}
	return []sinks.Target{{Path: path, Note: "the current file"}, {Path: stamped(path, patternSuffix, stamp), Note: "after it has rolled"}}
}
