package template

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"

	"runnel/sql/value"
)

// builtins are the functions of text/template that we do not replace.
var builtins = strings.Fields("and call html index js len not or print printf println urlquery")

var functions = sync.OnceValue(func() template.FuncMap {
	all := sprig.TxtFuncMap()
	for _, outward := range []string{"env", "expandenv", "getHostByName"} {
		delete(all, outward)
	}
	all["json"], all["base64"] = all["toJson"], encodeBase64
	// Go's own comparisons refuse a float beside an integer, and a user cannot tell which a field is.
	all["eq"], all["ne"] = equalsAny, func(a, b any) (bool, error) {
		equal, err := equalsAny(a, b)
		return !equal, err
	}
	all["lt"], all["le"] = ordered(-1, -1), ordered(-1, 0)
	all["gt"], all["ge"] = ordered(1, 1), ordered(0, 1)
	addDateFunctions(all)
	addWideIntegers(all)
	return all
})

func functionNames() []string {
	return slices.AppendSeq(slices.Clone(builtins), maps.Keys(functions()))
}

func equalsAny(first any, others ...any) (bool, error) {
	for _, other := range others {
		a, b := printable(first), printable(other)
		if a.IsNull() || b.IsNull() {
			if a.IsNull() == b.IsNull() {
				return true, nil
			}
		} else if equal, err := value.Equal(a, b); equal || err != nil {
			return equal, err
		}
	}
	return false, nil
}

// ordered makes a comparison that holds for orders from low to high. As in SQL, it is false for null.
func ordered(low, high int) func(a, b any) (bool, error) {
	return func(a, b any) (bool, error) {
		if a == nil || b == nil {
			return false, nil
		}
		order, err := value.Compare(printable(a), printable(b))
		return order >= low && order <= high, err
	}
}

func encodeBase64(native any) (string, error) {
	content, isBytes := native.([]byte)
	var err error
	switch kind := reflect.ValueOf(native).Kind(); {
	case isBytes:
	case kind == reflect.Map || kind == reflect.Slice:
		content, err = json.Marshal(native)
	default:
		content = printable(native).AppendText(nil)
	}
	return base64.StdEncoding.EncodeToString(content), err
}
