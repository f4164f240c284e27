package engine

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"runnel/internal/assets"
	"runnel/internal/props"
	"runnel/internal/ruleset"
	"runnel/sql"
	"runnel/sql/value"
)

// ImportMode says how an import goes.
type ImportMode struct {
	// Replace deletes all that the import does not have, and DryRun only checks.
	Replace, DryRun bool
}

// Imported is what an import did, or in a dry run would do.
type Imported struct {
	// Notes are for the user to read.
	Notes   []string
	Changes []Change
}

// Change is what becomes of an item.
type Change struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Change is create, replace, delete or unchanged.
	Change string `json:"change"`
}

// Import takes all of a set, or none. Its error is ruleset.Faults if items are at fault.
func (e *Engine) Import(set ruleset.Set, mode ImportMode) (done Imported, err error) {
	err = e.apply(func(d *draft) error {
		before, changes := d.everything(), map[ruleset.Key]string{}
		for key := range before {
			if _, kept := set[key]; mode.Replace && !kept {
				d.remove(key)
				changes[key], done.Notes = "delete", append(done.Notes, fmt.Sprint(key, " is deleted"))
			}
		}
		d.dryRun = mode.DryRun
		d.putAll(set)
		for _, key := range set.Keys(ruleset.Stream) {
			if f := d.feeds[key.Name]; f != nil && f.note != "" {
				done.Notes = append(done.Notes, f.note)
			}
		}
		for key := range set {
			switch {
			case !before[key]:
				changes[key] = "create"
			case d.alters(key):
				changes[key] = "replace"
			default:
				changes[key] = "unchanged"
			}
		}
		for _, key := range slices.SortedFunc(maps.Keys(changes), ruleset.Key.Compare) {
			done.Changes = append(done.Changes, Change{d.nounOf(key), key.Name, changes[key]})
		}
		return nil
	})
	slices.Sort(done.Notes)
	return done, err
}

// Check returns the error that creating or replacing an item would give, and changes nothing.
func (e *Engine) Check(key ruleset.Key, text string) error {
	return e.apply(func(d *draft) error {
		d.dryRun = true
		return d.put(key, text)
	})
}

// nounOf tells tables from streams, which their keys do not.
func (d *draft) nounOf(key ruleset.Key) string {
	if stream := cmp.Or(d.Stream(key.Name), d.streams.base[key.Name]); key.Kind == ruleset.Stream && stream != nil {
		return stream.Noun()
	}
	return key.Kind.Noun()
}

// everything returns the keys of what is defined, apart from the draft's changes.
func (d *draft) everything() map[ruleset.Key]bool {
	keys := map[ruleset.Key]bool{}
	for name := range d.streams.base {
		keys[ruleset.Key{Kind: ruleset.Stream, Name: name}] = true
	}
	for id := range d.rules.base {
		if assets.ModelOf(id) == "" {
			keys[ruleset.Key{Kind: ruleset.Rule, Name: id}] = true
		}
	}
	for name := range d.models.base {
		keys[ruleset.Key{Kind: ruleset.Model, Name: name}] = true
	}
	for id := range d.assets.base {
		keys[ruleset.Key{Kind: ruleset.Asset, Name: id}] = true
	}
	for name := range d.flows.base {
		keys[ruleset.Key{Kind: ruleset.Flow, Name: name}] = true
	}
	for name := range d.confKeys.base {
		keys[ruleset.Key{Kind: ruleset.ConfKey, Name: name}] = true
	}
	for id, c := range d.connections.base {
		keys[ruleset.Key{Kind: ruleset.Connection, Name: c.Type + "/" + id}] = true
	}
	return keys
}

func (d *draft) remove(key ruleset.Key) {
	switch _, id, _ := strings.Cut(key.Name, "/"); key.Kind {
	case ruleset.Stream:
		d.streams.changes[key.Name] = nil
	case ruleset.Rule:
		d.rules.changes[key.Name] = nil
	case ruleset.Flow:
		d.flows.changes[key.Name] = nil
	case ruleset.Model:
		d.models.changes[key.Name] = nil
	case ruleset.Asset:
		d.assets.changes[key.Name] = nil
	case ruleset.ConfKey:
		d.confKeys.changes[key.Name] = nil
	case ruleset.Connection:
		d.connections.changes[id] = nil
	}
}

// putAll goes in the order in which items refer to each other, and notes each one's fault.
func (d *draft) putAll(set ruleset.Set) {
	confKeys := set.Keys(ruleset.ConfKey)
	inherited := slices.DeleteFunc(slices.Clone(confKeys), func(key ruleset.Key) bool { return !strings.HasSuffix(key.Name, "/"+defaultConfKey) })
	keys := slices.Concat(set.Keys(ruleset.Connection), inherited, confKeys, set.Keys(ruleset.Flow))
	for _, kind := range ruleset.Sections {
		if kind != ruleset.Connection && kind != ruleset.ConfKey && kind != ruleset.Flow {
			keys = append(keys, set.Keys(kind)...)
		}
	}
	for _, key := range keys {
		d.note(key.Kind, key.Name, d.put(key, set[key]))
	}
}

// put leaves alone an item that is just as it was, so that its rules go on undisturbed.
func (d *draft) put(key ruleset.Key, text string) error {
	switch key.Kind {
	case ruleset.Stream:
		return d.putStatement(key.Name, text)
	case ruleset.Rule:
		return d.putRuleText(key.Name, text)
	case ruleset.Flow:
		return d.putFlow(key.Name, []byte(text))
	case ruleset.Model:
		return d.putModel(key.Name, []byte(text))
	case ruleset.Asset:
		return d.putAsset(key.Name, []byte(text))
	case ruleset.ConfKey, ruleset.Connection:
		typeName, name, _ := strings.Cut(key.Name, "/")
		settings, err := props.Parse([]byte(text))
		if err != nil {
			return err
		} else if key.Kind == ruleset.ConfKey {
			return d.putConfKey(typeName, name, settings)
		} else if old := d.connections.get(name); old != nil && old.Type == typeName && bytes.Equal(props.JSON(old.Props), props.JSON(settings)) {
			return nil
		}
		return d.putConnection(Connection{name, typeName, settings})
	case "sinkConfig":
		return errors.New("shared settings for actions are not supported; give each action its own, or a connectionSelector")
	}
	return errors.New("Runnel has no plugins, services, schemas, uploads or scripts") //nolint:staticcheck // a name
}

func (d *draft) putStatement(name, statement string) error {
	stream, err := sql.ParseStream(statement, d.engine.options.SQL)
	switch old := d.Stream(name); {
	case err != nil:
		return err
	case stream.Name != name:
		return fmt.Errorf("the statement creates %s, not %s", stream.Name, value.Excerpt(name, longestName))
	case old != nil && old.IsTable != stream.IsTable:
		return fmt.Errorf("%s is a %s; delete that first", name, old.Noun())
	case old != nil && old.Text == stream.Text:
		return d.checkFeed(name)
	}
	return d.putStream(stream)
}

func (d *draft) putRuleText(id, text string) error {
	def, err := parseDefinitionOf(id, []byte(text))
	if err != nil {
		return err
	}
	old := d.rules.get(id)
	if err = d.putRule(def); err == nil && old != nil && old.failure == nil && bytes.Equal(old.Definition, d.rules.get(id).Definition) {
		delete(d.rules.changes, id)
	}
	return err
}

// Export returns some rules with what they need or, given no ids, everything. Secrets are masked unless asked for.
func (e *Engine) Export(ids []string, withSecrets bool) (ruleset.Set, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	d, set := e.newDraft(), ruleset.Set{}
	keys := d.everything()
	if len(ids) > 0 {
		var err error
		if keys, err = d.neededBy(ids); err != nil {
			return nil, err
		}
	}
	show := props.Set.Masked
	if withSecrets {
		show = func(settings props.Set) props.Set { return settings }
	}
	for key := range keys {
		switch _, id, _ := strings.Cut(key.Name, "/"); key.Kind {
		case ruleset.Stream:
			set[key] = string(e.streams[key.Name].Text)
		case ruleset.Flow:
			if set[key] = string(e.flows[key.Name].text()); !withSecrets {
				set[key] = string(e.flows[key.Name].masked())
			}
		case ruleset.Model:
			set[key] = string(toJSON(e.models[key.Name]))
		case ruleset.Asset:
			set[key] = string(toJSON(e.assets[key.Name]))
		case ruleset.ConfKey:
			set[key] = string(props.JSON(show(*e.confKeys[key.Name])))
		case ruleset.Connection:
			set[key] = string(props.JSON(show(e.connections[id].Props)))
		default:
			text := e.rules[key.Name].Definition
			if def, err := parseDefinition(text); err != nil {
				return nil, fmt.Errorf("%v: %w", key, err)
			} else if !withSecrets {
				text = def.masked()
			}
			set[key] = string(text)
		}
	}
	return set, nil
}

// neededBy returns the keys of some rules, and of the streams, confKeys and connections that they use.
func (d *draft) neededBy(ids []string) (map[ruleset.Key]bool, error) {
	wanted := map[ruleset.Key]bool{}
	wantConnection := func(id string) {
		if c := d.connections.get(id); c != nil {
			wanted[ruleset.Key{Kind: ruleset.Connection, Name: c.Type + "/" + id}] = true
		}
	}
	for _, id := range ids {
		if d.rules.get(id) == nil {
			return nil, notFound("rule", id)
		}
		r, err := d.newRunner(id, d.rules.get(id))
		if err != nil {
			return nil, fmt.Errorf("rule %s: %w", id, err)
		}
		wanted[ruleset.Key{Kind: ruleset.Rule, Name: id}] = true
		d.wantModel(assets.ModelOf(id), wanted)
		for _, name := range r.plan.Flows {
			wanted[ruleset.Key{Kind: ruleset.Flow, Name: name}] = true
		}
		for _, a := range r.actions {
			wantConnection(a.connection)
		}
		for _, input := range r.plan.Inputs {
			stream := input.Stream
			wanted[ruleset.Key{Kind: ruleset.Stream, Name: stream.Name}] = true
			wantConnection(d.feeds[stream.Name].connection)
			for _, name := range []string{defaultConfKey, stream.Options.ConfKey} {
				wanted[ruleset.Key{Kind: ruleset.ConfKey, Name: confKeyName(stream.SourceType(), name)}] = true
			}
		}
	}
	defined := d.everything()
	maps.DeleteFunc(wanted, func(key ruleset.Key, _ bool) bool { return !defined[key] })
	return wanted, nil
}
