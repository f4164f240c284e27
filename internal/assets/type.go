package assets

import "runnel/sql/value"

// Type is what a property holds.
type Type string

// The types.
const (
	String  Type = "STRING"
	Integer Type = "INTEGER"
	Double  Type = "DOUBLE"
	Object  Type = "OBJECT"
)

// conform returns a value as the type has it. Only numbers are converted, and none is rounded to a whole one.
func (t Type) conform(v value.Value) (conformed value.Value, fits bool) {
	switch {
	case t == String:
		return v, v.Kind() == value.Text
	case t == Object:
		return v, v.Kind() == value.Object || v.Kind() == value.Array
	case !v.IsNumber():
		return v, false
	case t == Integer:
		whole, isWhole := v.Whole()
		return value.NewInt(whole), isWhole
	}
	finite, err := value.Finite(v.Float())
	return finite, err == nil
}
