package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"runnel/internal/props"
	"runnel/sinks"
	"runnel/sql/value"
)

// WrittenFile is a file that one of a rule's actions wrote.
type WrittenFile struct {
	sinks.WrittenFile
	Action string
	owner  sinks.Files
}

// Files returns the files that a rule has written, the newest first.
func (e *Engine) Files(id string) (all []WrittenFile, err error) {
	e.mu.RLock()
	r := e.rules[id]
	if r == nil {
		e.mu.RUnlock()
		return nil, notFound("rule", id)
	}
	stored, running := &rule{storedRule: r.storedRule}, r.runner != nil
	e.mu.RUnlock() // the disk may be slow
	def, err := parseDefinition(stored.Definition)
	if err != nil {
		return nil, err
	}
	for i, a := range def.actions() {
		kind, _ := e.sinkType(a.typeName)
		if kind == nil || kind.Files == nil {
			continue
		}
		files, err := kind.Files.Written(e.actionDir(id, stored, i))
		if err != nil {
			return nil, errorOf(ErrUnavailable, "action %s: %w", a.name(), err)
		}
		for _, file := range files {
			file.Open = file.Open && running
			all = append(all, WrittenFile{file, a.name(), kind.Files})
		}
	}
	slices.SortFunc(all, func(a, b WrittenFile) int {
		return cmp.Or(b.Modified.Compare(a.Modified), strings.Compare(b.Path, a.Path))
	})
	return all, nil
}

// FileTail returns the end of one of a rule's Files.
func (e *Engine) FileTail(id, path string, size int) ([]byte, error) {
	files, err := e.Files(id)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(files, func(file WrittenFile) bool { return file.Path == path })
	if i < 0 {
		return nil, errorOf(ErrNotFound, "%q is not among the files of rule %s", value.Excerpt(path, 200), id)
	}
	return files[i].owner.Tail(path, size)
}

// Targets returns the files that an action would write for some rows of JSON.
func (e *Engine) Targets(typeName string, set props.Set, rows []props.Set) ([]sinks.Target, error) {
	kind, err := e.sinkType(strings.ToLower(typeName))
	if err != nil {
		return nil, kindError{err, ErrNotFound}
	} else if kind.Files == nil {
		return nil, nil
	}
	parsed, arena := make([]value.Value, len(rows)), new(value.Arena)
	for i, row := range rows {
		if parsed[i], err = value.ParseJSON(props.JSON(row), e.options.JSONDepth, arena); err != nil {
			return nil, fmt.Errorf("rows: %w", err)
		}
	}
	return kind.Files.Targets(set, parsed)
}
