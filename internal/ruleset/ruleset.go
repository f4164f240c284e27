// Package ruleset is definitions outside a daemon: eKuiper's exports, and files of rules.
package ruleset

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"runnel/internal/props"
)

// Kind is a kind of item, named as its section of an export is.
type Kind string

// The kinds that Runnel has. Tables share their names with streams, so only an export tells them apart.
const (
	Stream     Kind = "streams"
	Table      Kind = "tables"
	Rule       Kind = "rules"
	ConfKey    Kind = "sourceConfig"
	Connection Kind = "connectionConfig"
	Flow       Kind = "flows"
	Model      Kind = "models"
	Asset      Kind = "assets"
)

// Of the Sections, eKuiper's ruleset has so many, and its data export so many. The rest are our own, and stand in either if they are not empty.
const RulesetSections, DataSections = 3, 12

// Sections are those of an export.
var Sections = []Kind{Stream, Table, Rule, "nativePlugins", "portablePlugins", ConfKey, "sinkConfig", Connection, "Service", "Schema", "uploads", "scripts", Flow, Model, Asset}

// Noun returns what one such item is called.
func (k Kind) Noun() string {
	if noun := map[Kind]string{Stream: "stream", Table: "table", Rule: "rule", ConfKey: "confKey", Connection: "connection", Flow: "flow", Model: "model", Asset: "asset"}[k]; noun != "" {
		return noun
	}
	return string(k)
}

// Key names an item. The name of a confKey or a connection is its type, a slash, and its own.
type Key struct {
	Kind Kind
	Name string
}

func (k Key) String() string { return k.Kind.Noun() + " " + k.Name }

// Compare orders keys as an export does.
func (k Key) Compare(other Key) int {
	return cmp.Or(slices.Index(Sections, k.Kind)-slices.Index(Sections, other.Kind), strings.Compare(k.Name, other.Name))
}

// Set has the text of each item: the statement of a stream or table, or else a JSON object.
type Set map[Key]string

// Keys returns the keys of one kind, by name.
func (s Set) Keys(kind Kind) []Key {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(s)), func(key Key) bool { return key.Kind != kind })
	slices.SortFunc(keys, func(a, b Key) int { return strings.Compare(a.Name, b.Name) })
	return keys
}

var createTable = regexp.MustCompile(comments + `CREATE\s+TABLE\b`)

// Section returns where an item stands in an export.
func (s Set) Section(key Key) Kind {
	if key.Kind == Stream && createTable.MatchString(s[key]) {
		return Table
	}
	return key.Kind
}

// Count returns how many items stand in a section of an export.
func (s Set) Count(section Kind) (count int) {
	for key := range s {
		if s.Section(key) == section {
			count++
		}
	}
	return count
}

// Sorted returns all keys, in the order of an export.
func (s Set) Sorted() []Key { return slices.SortedFunc(maps.Keys(s), Key.Compare) }

// Export is the JSON form: sections of names and texts. Under a type's name, the text is an object of all its confKeys or connections.
type Export map[Kind]map[string]string

// NewExport returns one with the first so many sections, all empty.
func NewExport(sections int) Export {
	export := Export{}
	for _, kind := range Sections[:sections] {
		export[kind] = map[string]string{}
	}
	return export
}

func isByType(kind Kind) bool { return kind == ConfKey || kind == Connection }

// Export returns the items that belong in the first so many sections.
func (s Set) Export(sections int) Export {
	export := NewExport(sections)
	for _, kind := range Sections[DataSections:] {
		if s.Count(kind) > 0 {
			export[kind] = map[string]string{}
		}
	}
	for kind, section := range export {
		byType := map[string]props.Set{}
		for _, key := range s.Keys(kind) {
			if typeName, name, _ := strings.Cut(key.Name, "/"); !isByType(kind) {
				export[s.Section(key)][key.Name] = s[key]
			} else if byType[typeName] == nil {
				byType[typeName] = props.Set{name: json.RawMessage(s[key])}
			} else {
				byType[typeName][name] = json.RawMessage(s[key])
			}
		}
		for typeName, named := range byType {
			section[typeName] = string(props.JSON(named))
		}
	}
	return export
}

// ParseExport reads a ruleset or a data export. JSON may also stand where eKuiper has it as text.
func ParseExport(text []byte) (Set, error) {
	sections, err := props.Parse(text)
	if err != nil {
		return nil, err
	}
	set := Set{}
	for name, section := range sections {
		i := slices.IndexFunc(Sections, func(kind Kind) bool { return strings.EqualFold(string(kind), name) })
		var items props.Set
		if i < 0 || json.Unmarshal(section, &items) != nil {
			return nil, fmt.Errorf("this is not an export: expected objects such as streams and rules, but found %q", name)
		}
		for name := range items {
			if err := set.add(Key{Sections[i], name}, textOf(items[name])); err != nil {
				return nil, err
			}
		}
	}
	if len(sections) == 0 {
		return nil, errors.New("this is not an export: it is empty")
	}
	return set, nil
}

// IsExport tells what a daemon wrote, which has all of a ruleset's sections, from a file that a person did.
func IsExport(text []byte) bool {
	sections, _ := props.Parse(text)
	return sections[string(Stream)] != nil && sections[string(Table)] != nil && sections[string(Rule)] != nil
}

func textOf(item json.RawMessage) (text string) {
	if json.Unmarshal(item, &text) != nil {
		return string(item)
	}
	return text
}

func (s Set) add(key Key, text string) error {
	if key.Kind == Table {
		key.Kind = Stream
	}
	if _, twice := s[key]; twice && key.Kind == Stream {
		return fmt.Errorf("%s is both a stream and a table", key.Name)
	}
	if !isByType(key.Kind) {
		s[key] = text
		return nil
	}
	named, err := props.Parse([]byte(text))
	if err != nil {
		return fmt.Errorf("%s of %s: %w", key.Kind, key.Name, err)
	}
	for name, settings := range named {
		s[Key{key.Kind, key.Name + "/" + name}] = string(settings)
	}
	return nil
}

// Faults says what is wrong with each of some items.
type Faults map[Key]error

// Keys returns the items at fault, in the order of an export.
func (f Faults) Keys() []Key { return slices.SortedFunc(maps.Keys(f), Key.Compare) }

// Error is that of the first item.
func (f Faults) Error() string { return f.Unwrap().Error() }

func (f Faults) Unwrap() error { return f[f.Keys()[0]] }

// Report returns the faults of a set in the shape of an export.
func (f Faults) Report(of Set) Export {
	report := NewExport(DataSections)
	for key, err := range f {
		if report[key.Kind] == nil {
			report[key.Kind] = map[string]string{}
		}
		report[of.Section(key)][key.Name] = err.Error()
	}
	return report
}
