package template

import (
	"fmt"
	"text/template"
	"time"

	"runnel/sql/value"
)

// addDateFunctions replaces those of sprig that take the present for any time whose type they do not know,
// such as a number or text from a row.
func addDateFunctions(all template.FuncMap) {
	format, since := all["dateInZone"].(func(string, any, string) string), all["ago"].(func(any) string)
	inZone := func(layout string, native any, zone string) (string, error) {
		at, err := toTime(printable(native))
		return format(layout, at, zone), err
	}
	all["dateInZone"], all["date_in_zone"] = inZone, inZone
	all["date"] = func(layout string, native any) (string, error) { return inZone(layout, native, "Local") }
	all["htmlDate"] = func(native any) (string, error) { return inZone(time.DateOnly, native, "Local") }
	all["htmlDateInZone"] = func(native any, zone string) (string, error) { return inZone(time.DateOnly, native, zone) }
	all["ago"] = func(native any) (string, error) {
		at, err := toTime(printable(native))
		return since(at), err
	}
}

// toTime takes a number for Unix seconds, as sprig takes an integer.
func toTime(v value.Value) (time.Time, error) {
	switch {
	case v.IsNumber():
		return time.UnixMicro(int64(v.Float() * 1e6)), nil
	case v.Kind() == value.Time:
		return v.Time(), nil
	case v.Kind() == value.Text:
		return v.ToTime()
	default:
		return time.Time{}, fmt.Errorf("expected a time, not %v", v)
	}
}
