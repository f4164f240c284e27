package ruleset

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Folder is the rule files beneath a folder, by their names there. A file is in Files or in Faults.
type Folder struct {
	Files  map[string]*File
	Faults map[string]error
}

// ReadFolder reads the files that are not hidden. Before has the items that each gave at the last load.
func ReadFolder(dir string, before map[string][]Key, getenv func(string) (string, bool)) (*Folder, error) {
	f := &Folder{Files: map[string]*File{}, Faults: map[string]error{}}
	top, err := os.Stat(dir)
	if err != nil {
		return nil, err
	}
	err = walk(dir, "", []os.FileInfo{top}, func(name string) {
		path := filepath.Join(dir, name)
		content, err := os.ReadFile(path)
		if err == nil {
			f.Files[name], err = ParseFile(path, content, getenv)
		}
		if err == nil && len(f.Files[name].Set) == 0 && len(before[name]) > 0 {
			err = fmt.Errorf("%s: it is empty, as after a failed copy; to delete its items, delete the file", path)
		}
		if err != nil {
			f.Refuse(name, err)
		}
	})
	f.refuseDuplicates(before)
	return f, err
}

// walk follows links, as a checkout is often behind one, except to a folder that it is in.
func walk(dir, folder string, above []os.FileInfo, visit func(name string)) error {
	entries, err := os.ReadDir(filepath.Join(dir, folder))
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		switch info, _ := os.Stat(filepath.Join(dir, name)); {
		case strings.HasPrefix(entry.Name(), "."):
		case info == nil || !info.IsDir():
			if slices.Contains(Extensions, strings.ToLower(filepath.Ext(name))) {
				visit(name)
			}
		case !slices.ContainsFunc(above, func(outer os.FileInfo) bool { return os.SameFile(outer, info) }):
			err = errors.Join(err, walk(dir, name, append(above, info), visit))
		}
	}
	return err
}

// Refuse takes a file out of those to be loaded.
func (f *Folder) Refuse(name string, err error) {
	delete(f.Files, name)
	f.Faults[name] = errors.Join(f.Faults[name], err)
}

// refuseDuplicates leaves an item with the file that had it before, or else with the first.
func (f *Folder) refuseDuplicates(before map[string][]Key) {
	owners := map[Key]*File{}
	for name, file := range f.Files {
		for _, key := range before[name] {
			if _, has := file.Set[key]; has {
				owners[key] = file
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.Files)) {
		file := f.Files[name]
		for key := range file.Set {
			if owner := owners[key]; owner == nil {
				owners[key] = file
			} else if owner != file {
				f.Refuse(name, file.Locate(key, fmt.Errorf("it is also in %s", owner.Path)))
			}
		}
	}
}

// Err returns all faults, in the order of their files.
func (f *Folder) Err() (err error) {
	for _, name := range slices.Sorted(maps.Keys(f.Faults)) {
		err = errors.Join(err, f.Faults[name])
	}
	return err
}
