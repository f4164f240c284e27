package props

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Declaration lists the properties that a struct takes. Their checks, their manual and their forms come from it.
//
// A field takes the name in its json tag, and can have the tags doc, default, choices and required.
// The tags of a blank field list more names: under "ignore" those that are accepted and mean
// nothing here, and under "refuse" those that would change results, and so must be unset.
type Declaration struct {
	Properties []Property
	// Known has the names of the properties.
	Known, Ignored, Refused []string
}

// Property is a field of a declared struct.
type Property struct {
	Name, Doc string
	Type      reflect.Type
	// Default is nil where the zero value is. Its tag is JSON, or else bare text.
	Default json.RawMessage
	// Choices are what text can be, apart from empty. Their tag has spaces between them.
	Choices  []string
	Required bool
	index    []int
}

// Declared returns the declaration of a struct type.
func Declared[T any]() Declaration {
	var d Declaration
	d.add(reflect.TypeFor[T](), nil)
	return d
}

func (d *Declaration) add(structType reflect.Type, outer []int) {
	for field := range structType.Fields() {
		index := slices.Concat(outer, field.Index)
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case field.Anonymous:
			d.add(field.Type, index)
		case name != "":
			d.Known, d.Properties = append(d.Known, name), append(d.Properties, Property{
				Name: name, Doc: field.Tag.Get("doc"), Type: field.Type, Default: defaultOf(field),
				Choices: strings.Fields(field.Tag.Get("choices")), Required: field.Tag.Get("required") == "true", index: index,
			})
		default:
			d.Ignored = append(d.Ignored, strings.Fields(field.Tag.Get("ignore"))...)
			d.Refused = append(d.Refused, strings.Fields(field.Tag.Get("refuse"))...)
		}
	}
}

func defaultOf(field reflect.StructField) json.RawMessage {
	switch tag := field.Tag.Get("default"); {
	case tag == "":
		return nil
	case field.Type.Kind() != reflect.String && json.Valid([]byte(tag)):
		return json.RawMessage(tag)
	default:
		return JSON(tag)
	}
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
		field.SetString(Set{p.Name: p.Default}.Text(p.Name))
		return nil
	}
	err := Choose(p.Name, &chosen, p.Choices...)
	field.SetString(chosen)
	return err
}
