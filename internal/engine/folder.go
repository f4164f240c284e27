package engine

import (
	"bytes"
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

// folderLoad is one load of the rules folder, which is tried again without each file that is at fault.
type folderLoad struct {
	*ruleset.Folder
	dir string
	// before has the items that each file gave at the last load.
	before map[string][]ruleset.Key
	// The last try changed or deleted some items that existed, and left some rules as they were.
	altered, unchanged map[ruleset.Key]bool
	deleted            []ruleset.Key
}

// LoadFolder makes the items that come from a folder's files what those say now. One that has gone from its
// file is deleted. A file with a fault changes nothing, and keeps no other file from loading.
func (e *Engine) LoadFolder(dir string) error {
	err := e.loadFolder(dir)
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

func (e *Engine) loadFolder(dir string) error {
	l := &folderLoad{dir: dir, before: map[string][]ruleset.Key{}}
	stored, err := e.options.Store.Get(store.Daemon, filesKey)
	if stored != nil {
		err = json.Unmarshal(stored, &l.before)
	}
	if err != nil {
		return fmt.Errorf("the record of the rule files cannot be read: %w", err)
	}
	if l.Folder, err = ruleset.ReadFolder(dir, l.before, os.LookupEnv); err != nil {
		return err
	}
	for err = e.apply(l.edit); err != nil; err = e.apply(l.edit) {
		if faults, _ := errors.AsType[ruleset.Faults](err); !l.blameOwners(faults) && !l.blameAlterations(faults) {
			return errors.Join(err, l.Err())
		}
	}
	for _, key := range l.deleted {
		e.options.Log.Info("deleted, since no rule file has it now", "item", key.String())
	}
	return l.Err()
}

func (l *folderLoad) edit(d *draft) error {
	after, wanted := map[string][]ruleset.Key{}, ruleset.Set{}
	for name, file := range l.Files {
		maps.Copy(wanted, file.Set)
		for _, kind := range ruleset.Sections {
			after[name] = append(after[name], file.Set.Keys(kind)...)
		}
	}
	defined := d.everything()
	l.deleted = nil
	for name, keys := range l.before {
		for _, key := range keys {
			switch _, stays := wanted[key]; {
			case stays || !defined[key]:
			case len(l.Faults) > 0: // it may have moved to the file that is broken
				after[name] = append(after[name], key)
			default:
				d.remove(key)
				l.deleted = append(l.deleted, key)
			}
		}
	}
	for _, key := range wanted.Keys(ruleset.Rule) {
		wanted[key] = d.keepRunState(key.Name, wanted[key])
	}
	d.putAll(wanted)
	for name := range d.streams.changes {
		if f := d.feeds[name]; f != nil && f.note != "" && len(l.Faults) > 0 {
			d.note(ruleset.Stream, name, errors.New("its confKey does not exist, and may be in a file that has a fault"))
		}
	}
	l.altered, l.unchanged = map[ruleset.Key]bool{}, map[ruleset.Key]bool{}
	for key := range defined {
		l.altered[key] = d.alters(key)
		l.unchanged[key] = key.Kind == ruleset.Rule && !l.altered[key] && (d.faults[key] == nil || d.rules.changes[key.Name] != nil)
	}
	if record := props.JSON(after); !bytes.Equal(record, props.JSON(l.before)) {
		d.extra = append(d.extra, store.Write{Bucket: store.Daemon, Key: filesKey, Value: record})
	}
	return nil
}

// alters reports whether the draft changes or deletes an item that exists.
func (d *draft) alters(key ruleset.Key) bool {
	switch _, id, _ := strings.Cut(key.Name, "/"); key.Kind {
	case ruleset.Stream:
		return d.streams.get(key.Name) != d.streams.base[key.Name]
	case ruleset.Flow:
		return d.flows.get(key.Name) != d.flows.base[key.Name]
	case ruleset.Model:
		return d.models.get(key.Name) != d.models.base[key.Name]
	case ruleset.Asset:
		return d.assets.get(key.Name) != d.assets.base[key.Name]
	case ruleset.Connection:
		return d.connections.get(id) != d.connections.base[id]
	case ruleset.ConfKey:
		return !bytes.Equal(props.JSON(d.confKeys.get(key.Name)), props.JSON(d.confKeys.base[key.Name]))
	}
	r := d.rules.get(key.Name)
	return r == nil || !bytes.Equal(r.Definition, d.rules.base[key.Name].Definition)
}

// blameOwners refuses the files whose own new items are at fault, and reports whether there were any.
// Streams go first, since a broken one makes good rules look broken.
func (l *folderLoad) blameOwners(faults ruleset.Faults) (found bool) {
	suspectsOthers := l.altersSupport()
	for _, rules := range []bool{false, true} {
		for name, file := range l.Files {
			for _, key := range faults.Keys() {
				if _, has := file.Set[key]; has && key.Kind == ruleset.Rule == rules && (!l.unchanged[key] || !suspectsOthers) {
					l.Refuse(name, file.Locate(key, faults[key]))
					found = true
				}
			}
		}
		if found {
			break
		}
	}
	return found
}

func (l *folderLoad) altersSupport() bool {
	for key, altered := range l.altered {
		if altered && key.Kind != ruleset.Rule {
			return true
		}
	}
	return false
}

// blameAlterations refuses the files, even deleted ones, that change what rules rely on, since some rule that has not changed would break.
func (l *folderLoad) blameAlterations(faults ruleset.Faults) (found bool) {
	if len(faults) == 0 {
		return false
	}
	names := slices.Concat(slices.Collect(maps.Keys(l.Files)), slices.Collect(maps.Keys(l.before)))
	for _, name := range names {
		keys := l.before[name]
		if file := l.Files[name]; file != nil {
			keys = slices.AppendSeq(slices.Clone(keys), maps.Keys(file.Set))
		}
		i := slices.IndexFunc(keys, func(key ruleset.Key) bool { return l.altered[key] && key.Kind != ruleset.Rule })
		if victim := faults.Keys()[0]; i >= 0 && l.Faults[name] == nil {
			l.Refuse(name, fmt.Errorf("%s: %v stays as it was, for the sake of %v: %w", filepath.Join(l.dir, name), keys[i], victim, faults[victim]))
			found = true
		}
	}
	return found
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
