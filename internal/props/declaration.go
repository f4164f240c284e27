package props

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Declaration lists the properties that a struct takes. Their checks, their manual and their forms come from it.
//
// A field takes the name in its json tag, and can have the tags doc, default, choices, required and syntax.
// The tags of a blank field list more names: under "ignore" those that are accepted and mean
// nothing here, and under "refuse" those that would change results, and so must be unset.
// A blank field's "group" names the fields after it, which several structs share by embedding. Its
// "amend" names an embedded property, to which it gives another doc, default or choices.
type Declaration struct {
	Properties []Property
	// Known has the names of the properties.
	Known, Ignored, Refused []string
}

// Property is a field of a declared struct.
type Property struct {
	Name, Doc, Group string
	Type             reflect.Type
	// Default is nil where the zero value is. Its tag is JSON, or else bare text.
	Default json.RawMessage
	// Choices are what text can be, apart from empty. Their tag has spaces between them.
	Choices  []string
	Required bool
	// Syntax says that its text is an SQL expression, a Go template or a column's name: sql, template or column.
	Syntax string
	index  []int
	// nested says that Type is a declared struct, or points to or lists one.
	nested bool
	// preset is Default as a value, if that shares nothing with its copies.
	preset reflect.Value
}

// Declared returns the declaration of a struct type. Its lists are shared: they can be appended to, but not changed.
func Declared[T any]() Declaration { return declare(reflect.TypeFor[T]()) }

// declarations has those of the types seen so far, since reading the tags costs more than all else in planning a rule.
var declarations sync.Map

func declare(structType reflect.Type) (d Declaration) {
	if known, ok := declarations.Load(structType); ok {
		return known.(Declaration)
	}
	d.add(structType, nil)
	for i := range d.Properties {
		d.Properties[i].decodeDefault()
	}
	d = Declaration{slices.Clip(d.Properties), slices.Clip(d.Known), slices.Clip(d.Ignored), slices.Clip(d.Refused)}
	declarations.Store(structType, d)
	return d
}

func (d *Declaration) add(structType reflect.Type, outer []int) {
	var group string
	for field := range structType.Fields() {
		index := slices.Concat(outer, field.Index)
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case field.Anonymous:
			d.add(field.Type, index)
		case name != "" && name != "-":
			p := Property{Name: name, Group: group, Type: field.Type, index: index, nested: structIn(field.Type) != nil}
			p.readTags(field.Tag)
			d.Known, d.Properties = append(d.Known, name), append(d.Properties, p)
		case field.Tag.Get("amend") != "":
			at := slices.Index(d.Known, field.Tag.Get("amend"))
			p := d.Properties[at]
			p.Group = group
			p.readTags(field.Tag)
			d.Known, d.Properties = append(slices.Delete(d.Known, at, at+1), p.Name), append(slices.Delete(d.Properties, at, at+1), p)
		default:
			group = cmp.Or(field.Tag.Get("group"), group)
			d.Ignored = append(d.Ignored, strings.Fields(field.Tag.Get("ignore"))...)
			d.Refused = append(d.Refused, strings.Fields(field.Tag.Get("refuse"))...)
		}
	}
}

func (p *Property) readTags(tags reflect.StructTag) {
	p.Doc, p.Required = cmp.Or(tags.Get("doc"), p.Doc), p.Required || tags.Get("required") == "true"
	p.Syntax = cmp.Or(tags.Get("syntax"), p.Syntax)
	if choices, given := tags.Lookup("choices"); given {
		p.Choices = strings.Fields(choices)
	}
	switch text, given := tags.Lookup("default"); {
	case !given:
	case text == "":
		p.Default = nil
	case p.Type.Kind() != reflect.String && json.Valid([]byte(text)):
		p.Default = json.RawMessage(text)
	default:
		p.Default = JSON(text)
	}
}

func (p *Property) decodeDefault() {
	kind, decoded := p.Type.Kind(), reflect.New(p.Type)
	if (kind <= reflect.Float64 || kind == reflect.String) && json.Unmarshal(p.Default, decoded.Interface()) == nil {
		p.preset = decoded.Elem()
	}
}

// structIn returns the declared struct that a type is, points to or lists, or else nil.
func structIn(t reflect.Type) reflect.Type {
	switch kind := t.Kind(); {
	case readsItself(t):
	case kind == reflect.Pointer || kind == reflect.Slice:
		return structIn(t.Elem())
	case kind == reflect.Struct:
		return t
	}
	return nil
}

func readsItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) || reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// setDefaults leaves alone the fields that are set.
func (d Declaration) setDefaults(fields reflect.Value) error {
	for i := range d.Properties {
		var err error
		p := &d.Properties[i]
		if field := fields.FieldByIndex(p.index); p.preset.IsValid() && field.IsZero() {
			field.Set(p.preset)
		} else if p.Default != nil && field.IsZero() {
			err = json.Unmarshal(p.Default, field.Addr().Interface())
		} else if p.nested && p.Type.Kind() == reflect.Struct {
			err = declare(p.Type).setDefaults(field)
		}
		if err != nil {
			return fmt.Errorf("the default of %s: %w", p.Name, err)
		}
	}
	return nil
}

// check also puts a choice in its declared spelling.
func (p *Property) check(field reflect.Value) error {
	if p.Required && (field.IsZero() || field.Kind() == reflect.Slice && field.Len() == 0) {
		return fmt.Errorf("%s is required", p.Name)
	}
	if len(p.Choices) == 0 {
		return nil
	}
	chosen := field.String()
	if chosen == "" {
		if p.preset.IsValid() {
			field.Set(p.preset)
		}
		return nil
	}
	err := Choose(p.Name, &chosen, p.Choices...)
	field.SetString(chosen)
	return err
}
