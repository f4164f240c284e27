package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"runnel/internal/props"
	"runnel/internal/ruleset"
	"runnel/internal/store"
)

// filesKey holds which items came from which file of the rules folder, as a JSON object of names and lists of keys.
const filesKey = "files"

// LoadFolder makes the items that come from a folder's files what those say now. One that has gone from its
// file is deleted. A file with a fault changes nothing, and keeps no other file from loading.
func (e *Engine) LoadFolder(dir string) error {
	files, faults, err := readFolder(dir)
	for retry := err == nil; retry; {
		err = e.apply(func(d *draft) error { return d.loadFiles(files, faults) })
		itemFaults, _ := errors.AsType[ruleset.Faults](err)
		retry = blame(itemFaults, files, faults)
	}
	for _, name := range slices.Sorted(maps.Keys(faults)) {
		err = errors.Join(err, faults[name])
	}
	e.folderFault.Store(&err)
	return err
}

// FolderFault returns what was wrong at the last LoadFolder, or nil.
func (e *Engine) FolderFault() error {
	if fault := e.folderFault.Load(); fault != nil {
		return *fault
	}
	return nil
}

func readFolder(dir string) (files map[string]*ruleset.File, faults map[string]error, err error) {
	files, faults = map[string]*ruleset.File{}, map[string]error{}
	owners := map[ruleset.Key]*ruleset.File{}
	// A checkout is often behind a link, which WalkDir follows only with the slash.
	err = filepath.WalkDir(dir+"/", func(path string, entry os.DirEntry, err error) error {
		name, _ := filepath.Rel(dir, path)
		switch hidden := name != "." && strings.HasPrefix(filepath.Base(path), "."); {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return filepath.SkipDir
		case hidden || entry.IsDir() || !slices.Contains(ruleset.Extensions, strings.ToLower(filepath.Ext(path))):
			return nil
		}
		file, err := readRuleFile(path, owners)
		if files[name] = file; err != nil {
			delete(files, name)
			faults[name] = err
		}
		return nil
	})
	return files, faults, err
}

func readRuleFile(path string, owners map[ruleset.Key]*ruleset.File) (*ruleset.File, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := ruleset.ParseFile(path, content, os.LookupEnv)
	if err != nil {
		return nil, err
	}
	for key := range file.Set {
		if other := owners[key]; other != nil {
			return nil, file.Locate(key, fmt.Errorf("it is also in %s", other.Path))
		}
	}
	for key := range file.Set {
		owners[key] = file
	}
	return file, nil
}

// blame moves the files with items at fault to the faults, and reports whether there were any.
// Streams go first, since a broken one makes good rules look broken.
func blame(items ruleset.Faults, files map[string]*ruleset.File, faults map[string]error) (found bool) {
	for _, rules := range []bool{false, true} {
		for name, file := range files {
			for _, key := range items.Keys() {
				if _, has := file.Set[key]; has && key.Kind == ruleset.Rule == rules {
					faults[name], found = errors.Join(faults[name], file.Locate(key, items[key])), true
					delete(files, name)
				}
			}
		}
		if found {
			break
		}
	}
	return found
}

func (d *draft) loadFiles(files map[string]*ruleset.File, faults map[string]error) error {
	stored, err := d.engine.options.Store.Get(store.Daemon, filesKey)
	before, after, wanted := map[string][]ruleset.Key{}, map[string][]ruleset.Key{}, ruleset.Set{}
	if stored != nil {
		err = json.Unmarshal(stored, &before)
	}
	if err != nil {
		return fmt.Errorf("the record of the rule files cannot be read: %w", err)
	}
	for name, file := range files {
		maps.Copy(wanted, file.Set)
		for _, kind := range ruleset.Sections {
			after[name] = append(after[name], file.Set.Keys(kind)...)
		}
	}
	defined := d.everything()
	for name, keys := range before {
		for _, key := range keys {
			switch _, stays := wanted[key]; {
			case stays || !defined[key]:
			case len(faults) > 0: // it may have moved to the file that is broken
				after[name] = append(after[name], key)
			default:
				d.remove(key)
			}
		}
	}
	for _, key := range wanted.Keys(ruleset.Rule) {
		wanted[key] = d.keepRunState(key.Name, wanted[key])
	}
	if d.putAll(wanted); string(stored) != string(props.JSON(after)) {
		d.extra = append(d.extra, store.Write{Bucket: store.Daemon, Key: filesKey, Value: props.JSON(after)})
	}
	return nil
}

// keepRunState leaves a rule that an operator has stopped stopped, unless its file says whether it runs.
func (d *draft) keepRunState(id, text string) string {
	written, err := props.Parse([]byte(text))
	old := d.rules.get(id)
	if stated, _ := written.Split([]string{"triggered"}); err != nil || old == nil || len(stated) > 0 {
		return text
	}
	current, _ := props.Parse(old.Definition)
	state, _ := current.Split([]string{"triggered"})
	return string(props.JSON(state.Over(written)))
}
