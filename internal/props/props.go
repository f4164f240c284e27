// Package props reads the JSON objects of properties that users give to rules, actions and connections.
package props

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"runnel/internal/suggest"
	"runnel/internal/textfile"
	"runnel/sql/value"
)

// Set is a JSON object whose values are not decoded yet.
type Set map[string]json.RawMessage

// Parse reads a JSON object. A fault in it is given by line and column.
func Parse(text []byte) (Set, error) {
	text = textfile.Decode(text)
	var set Set
	err := json.Unmarshal(text, &set)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := text[:max(syntax.Offset-1, 0)]
		line, column := bytes.Count(before, []byte("\n"))+1, utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])+1
		return nil, fmt.Errorf("invalid JSON at line %d, column %d: %w", line, column, err)
	}
	if err != nil || set == nil {
		return nil, errors.New("expected a JSON object")
	}
	return set, nil
}

// JSON returns the JSON of something that always has one, such as text or a Set.
func JSON[T any](v T) json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // SQL is full of < and >
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(text.Bytes())
}

// Text returns a property, in any letter case, if it is text, or else "".
func (s Set) Text(name string) string {
	var text string
	if given := s[s.spelling(name)]; given == nil || json.Unmarshal(given, &text) != nil {
		return ""
	}
	return text
}

// Split returns the properties that have one of the names, in any letter case, and the others.
func (s Set) Split(names []string) (named, others Set) {
	named, others = Set{}, Set{}
	for name, given := range s {
		if slices.ContainsFunc(names, func(known string) bool { return strings.EqualFold(known, name) }) {
			named[name] = given
		} else {
			others[name] = given
		}
	}
	return named, others
}

// Over returns base with the properties of s in place of its own.
func (s Set) Over(base Set) Set {
	_, merged := base.Split(slices.Collect(maps.Keys(s)))
	maps.Copy(merged, s)
	return merged
}

// wholeFloat is how Python and spreadsheets write a whole number.
var wholeFloat = regexp.MustCompile(`^(-?\d+)\.0+$`)

// Decode sets the fields of a struct, and holds them to its Declaration, also in the structs within it.
// Names match in any letter case.
func Decode[T any](set Set, target *T) error {
	return decodeStruct(set, reflect.ValueOf(target).Elem())
}

func decodeStruct(set Set, fields reflect.Value) error {
	declared := declare(fields.Type())
	if err := declared.setDefaults(fields); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(set)) {
		given, sameName := set[name], func(known string) bool { return strings.EqualFold(known, name) }
		switch index := slices.IndexFunc(declared.Known, sameName); {
		case index >= 0:
			if err := decodeValue(name, given, fields.FieldByIndex(declared.Properties[index].index)); err != nil {
				return err
			}
		case slices.ContainsFunc(declared.Refused, sameName):
			if !isUnset(given) {
				return fmt.Errorf("%s is not supported", name)
			}
		case !slices.ContainsFunc(declared.Ignored, sameName):
			return fmt.Errorf("unknown property %q%s", value.Excerpt(name, 60), suggest.Hint(name, declared.Known))
		}
	}
	for _, p := range declared.Properties {
		if err := p.check(fields.FieldByIndex(p.index)); err != nil {
			return err
		}
	}
	return nil
}

func decodeValue(name string, given json.RawMessage, field reflect.Value) (err error) {
	switch kind := field.Kind(); {
	case structIn(field.Type()) == nil || string(given) == "null":
		if bytes.HasSuffix(given, []byte("0")) {
			given = wholeFloat.ReplaceAll(given, []byte("$1"))
		}
		err = json.Unmarshal(given, field.Addr().Interface())
	case kind == reflect.Pointer:
		field.Set(reflect.New(field.Type().Elem()))
		return decodeValue(name, given, field.Elem())
	case kind == reflect.Slice:
		var items []json.RawMessage
		err = json.Unmarshal(given, &items)
		field.Set(reflect.MakeSlice(field.Type(), len(items), len(items)))
		for i, item := range items {
			if string(item) == "null" {
				item = json.RawMessage("{}") // so that it gets its defaults and checks
			}
			if err := decodeValue(fmt.Sprintf("%s[%d]", name, i), item, field.Index(i)); err != nil {
				return err
			}
		}
	default:
		var members Set
		if err = json.Unmarshal(given, &members); err == nil {
			err = decodeStruct(members, field)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, plainly(err, field.Type()))
	}
	return nil
}

func isUnset(given json.RawMessage) bool {
	return slices.Contains([]string{"null", "false", "0", `""`, `"0s"`, "[]", "{}"}, strings.Join(strings.Fields(string(given)), ""))
}

// plainly words a type error without Go's names. It shows the value only of a number
// that does not fit a numeric property, since any other may be a secret.
func plainly(err error, wanted reflect.Type) error {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	return fmt.Errorf("expected %s, but found a JSON %s", expectation(wanted), value.Excerpt(mismatch.Value, 60))
}

func expectation(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return expectation(t.Elem())
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "text"
	case reflect.Slice:
		return "a list, each item " + expectation(t.Elem())
	case reflect.Map, reflect.Struct:
		return "an object"
	case reflect.Float32, reflect.Float64:
		return "a number"
	case reflect.Uint, reflect.Uint16, reflect.Uint8, reflect.Uint32, reflect.Uint64:
		return "a whole number from 0 up"
	}
	return "a whole number"
}

// Choose lower-cases an enumerated property and checks it. An empty one becomes the first choice.
func Choose(name string, chosen *string, choices ...string) error {
	if *chosen == "" {
		*chosen = choices[0]
	}
	if i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, *chosen) }); i >= 0 {
		*chosen = choices[i]
		return nil
	}
	named := slices.DeleteFunc(slices.Clone(choices), func(choice string) bool { return choice == "" })
	return fmt.Errorf("%s: %q is not one of %s", name, value.Excerpt(*chosen, 60), strings.Join(named, ", "))
}
