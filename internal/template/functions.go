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

// mapChangers are the functions that change a map in place.
var mapChangers = strings.Fields("set unset merge mergeOverwrite mustMerge mustMergeOverwrite")

var functions = sync.OnceValue(func() template.FuncMap {
	all := sprig.TxtFuncMap()
	for _, outward := range []string{"env", "expandenv", "getHostByName"} {
		delete(all, outward)
	}
	all["json"], all["base64"] = all["toJson"], encodeBase64
	// Go's own comparisons refuse a float beside an integer, and a user cannot tell which a field is.
	all["eq"], all["ne"] = equalsAny, func(a, b any) (bool, error) {
		same, err := equalsAny(a, b)
		return !same, err
	}
	all["lt"], all["le"] = ordered(-1, -1), ordered(-1, 0)
	all["gt"], all["ge"] = ordered(1, 1), ordered(0, 1)
	addDateFunctions(all)
	addWideIntegers(all)
	return all
})

// lookUp returns a function, or nil.
func lookUp(name string) any {
	if function := builtins[name]; function != nil {
		return function
	}
	return functions()[name]
}

func functionNames() []string {
	return slices.AppendSeq(slices.Collect(maps.Keys(builtins)), maps.Keys(functions()))
}

func equalsAny(first any, others ...any) (bool, error) {
	for _, other := range others {
		if same, err := equal(printable(first), printable(other)); same || err != nil {
			return same, err
		}
	}
	return false, nil
}

func equal(a, b value.Value) (bool, error) {
	if a.IsNull() || b.IsNull() {
		return a.IsNull() == b.IsNull(), nil
	}
	return value.Equal(a, b)
}

func ordered(low, high int) func(a, b any) (bool, error) {
	return func(a, b any) (bool, error) { return inOrder(printable(a), printable(b), low, high) }
}

// inOrder holds for orders from low to high. As in SQL, it is false for null.
func inOrder(a, b value.Value, low, high int) (bool, error) {
	if a.IsNull() || b.IsNull() {
		return false, nil
	}
	order, err := value.Compare(a, b)
	return order >= low && order <= high, err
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
