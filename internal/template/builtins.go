package template

import (
	"errors"
	"fmt"
	"reflect"
	"text/template"
)

// builtins are the functions of text/template that sprig does not replace. The compiler does and and or itself.
var builtins = template.FuncMap{
	"and": (func(any, ...any) any)(nil), "or": (func(any, ...any) any)(nil),
	"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
	"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
	"index": index, "len": length,
	"not": func(native any) bool {
		truth, _ := template.IsTrue(native)
		return !truth
	},
	"call": func(native any, _ ...any) (any, error) { return nil, fmt.Errorf("non-function of type %T", native) },
}

func length(native any) (int, error) {
	switch v := reflect.ValueOf(native); v.Kind() {
	case reflect.Map, reflect.Slice, reflect.String:
		return v.Len(), nil
	}
	return 0, fmt.Errorf("len of type %T", native)
}

func index(item any, keys ...any) (any, error) {
	if item == nil {
		return nil, errors.New("index of untyped nil")
	}
	for _, key := range keys {
		var found reflect.Value
		switch v, at := reflect.ValueOf(item), reflect.ValueOf(key); {
		case v.Kind() == reflect.Map && at.IsValid() && at.Type() == v.Type().Key():
			if found = v.MapIndex(at); !found.IsValid() {
				found = reflect.Zero(v.Type().Elem())
			}
		case v.Kind() == reflect.Map:
			return nil, fmt.Errorf("value has type %T; should be %s", key, v.Type().Key())
		case v.Kind() != reflect.Slice && v.Kind() != reflect.String:
			return nil, fmt.Errorf("can't index item of type %T", item)
		case !at.CanInt() && !at.CanUint():
			return nil, fmt.Errorf("cannot index slice/array with type %T", key)
		default:
			i := at.Convert(reflect.TypeFor[int64]()).Int()
			if i < 0 || i >= int64(v.Len()) {
				return nil, fmt.Errorf("index out of range: %d", i)
			}
			found = v.Index(int(i))
		}
		item = found.Interface()
	}
	return item, nil
}
