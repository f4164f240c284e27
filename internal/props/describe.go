package props

import (
	"encoding/json"
	"reflect"
	"strings"
)

// Description is a property as forms and the manual show it.
type Description struct {
	Name string `json:"name"`
	// Type is text, integer, number, boolean, duration, size, list, object or any.
	Type string `json:"type"`
	// Items is the type of a list's items, or of the values in an object whose names are free.
	Items    string          `json:"items,omitempty"`
	Syntax   string          `json:"syntax,omitempty"`
	Doc      string          `json:"doc"`
	Group    string          `json:"group,omitempty"`
	Default  json.RawMessage `json:"default,omitempty"`
	Choices  []string        `json:"choices,omitempty"`
	Required bool            `json:"required,omitempty"`
	Secret   bool            `json:"secret,omitempty"`
	// Properties are those of an object, or of each one in a list.
	Properties []Description `json:"properties,omitempty"`
}

// Describe returns the properties, those in no group first.
func (d Declaration) Describe() []Description { return d.describe(isSecret) }

func (d Declaration) describe(secret secrecy) []Description {
	own, shared := []Description{}, []Description{}
	for _, p := range d.Properties {
		if p.Group == "" {
			own = append(own, p.describe(secret))
		} else {
			shared = append(shared, p.describe(secret))
		}
	}
	return append(own, shared...)
}

func (p *Property) describe(secret secrecy) Description {
	d := Description{
		Name: p.Name, Type: typeName(p.Type), Syntax: p.Syntax, Doc: p.Doc, Group: p.Group,
		Default: p.Default, Choices: p.Choices, Required: p.Required, Secret: secret != nil && secret(p.Name),
	}
	if kind := p.Type.Kind(); !readsItself(p.Type) && (kind == reflect.Slice || kind == reflect.Map) {
		d.Items = typeName(p.Type.Elem())
	}
	if inner := structIn(p.Type); inner != nil {
		d.Properties = declare(inner).describe(nested[strings.ToLower(p.Name)])
	}
	return d
}

func typeName(t reflect.Type) string {
	switch kind, zero := t.Kind(), reflect.Zero(t); {
	case t == reflect.TypeFor[Duration]():
		return "duration"
	case t == reflect.TypeFor[Size]():
		return "size"
	case kind == reflect.Pointer:
		return typeName(t.Elem())
	case kind == reflect.String:
		return "text"
	case readsItself(t) || kind == reflect.Interface:
		return "any"
	case kind == reflect.Bool:
		return "boolean"
	case zero.CanInt() || zero.CanUint():
		return "integer"
	case zero.CanFloat():
		return "number"
	case kind == reflect.Slice:
		return "list"
	}
	return "object"
}
