package funcs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"runnel/sql/funcs/jsonpath"
	"runnel/sql/value"
)

// deepestJSON bounds the recursion on text that a function parses.
const deepestJSON = 128

var pathArg = Param{Name: "path", Type: Text}

var jsonFuncs = []Func{
	{
		Name: "json_path_exists", Params: []Param{nullable(anyX), nullable(pathArg)},
		Doc:     "Whether `json_path_query` finds something other than null or an empty array. False for null.",
		Example: "json_path_exists('[3, 8]', '$[? @ > 6]')", Gives: "true", Prepare: compiling(1, jsonpath.Compile, pathExists),
	},
	{
		Name: "json_path_query", Params: []Param{anyX, pathArg},
		Doc: "What a JSON path finds in an object, an array or JSON text. A path with `*`, `..`, a slice, a list or a filter " +
			"such as `[? @.bar > 6]` gives an array. Any other gives one value, and fails the row if that is absent.",
		Example: "json_path_query('[3, 8, 9]', '$[? @ > 6]')", Gives: "[8,9]", Prepare: compiling(1, jsonpath.Compile, pathQuery),
	},
	{
		Name: "json_path_query_first", Params: []Param{anyX, pathArg},
		Doc:     "Like `json_path_query`, but of an array it gives the first element, or null if there is none.",
		Example: "json_path_query_first('[3, 8, 9]', '$[? @ > 6]')", Gives: "8", Prepare: compiling(1, jsonpath.Compile, pathQueryFirst),
	},
	{
		Name: "parse_json", Params: []Param{{Name: "s"}}, Doc: "The value that JSON text stands for.",
		Example: "parse_json('[1, 2.5]')", Gives: "[1,2.5]", Prepare: checkedBy(onlyTextLiterals, ofTextOnly(parseJSON)),
	},
	{
		Name: "to_json", Params: []Param{anyX}, Doc: "A value as JSON text, with members ordered by name, and `<`, `>` and `&` escaped.",
		Example: "to_json(array_create(1, true))", Gives: `"[1,true]"`, Call: toJSON,
	},
}

func parseJSON(ctx *Context, args []value.Value) (value.Value, error) {
	return value.ParseJSON(args[0].Bytes(), deepestJSON, ctx.Arena)
}

// toJSON writes what eKuiper does, byte for byte, since rules hash and compare the text.
func toJSON(ctx *Context, args []value.Value) (value.Value, error) {
	ordered := byMemberName(args[0], ctx.Arena)
	text := ctx.Arena.Text(ordered.AppendJSON(ctx.Arena.Buffer()))
	const startOfLineSeparators = 0xe2
	for _, c := range [...]byte{'<', '>', '&', startOfLineSeparators} {
		if bytes.IndexByte(text.Bytes(), c) >= 0 {
			escaped := bytes.NewBuffer(ctx.Arena.Buffer())
			json.HTMLEscape(escaped, text.Bytes())
			return ctx.Arena.Text(escaped.Bytes()), nil
		}
	}
	return text, nil
}

func byMemberName(v value.Value, arena *value.Arena) value.Value {
	switch v.Kind() {
	case value.Array:
		elements := v.Elements(arena)
		ordered := arena.Values(len(elements))
		for _, element := range elements {
			ordered = append(ordered, byMemberName(element, arena))
		}
		return value.NewArray(ordered)
	case value.Object:
		members := v.Members(arena)
		ordered := arena.Members(len(members))
		for _, member := range members {
			ordered = append(ordered, value.Member{Name: member.Name, Value: byMemberName(member.Value, arena)})
		}
		slices.SortFunc(ordered, func(a, b value.Member) int { return strings.Compare(a.Name, b.Name) })
		return value.NewObject(ordered)
	}
	return v
}

// pathRoot returns the first argument, parsed if it is text.
func pathRoot(ctx *Context, args []value.Value) (value.Value, error) {
	switch args[0].Kind() {
	case value.Array, value.Object:
		return args[0], nil
	case value.Text, value.Bytes:
		return parseJSON(ctx, args)
	}
	return value.Value{}, fmt.Errorf("expected an object, an array or JSON text, not %v", args[0])
}

// findPath is Query.Find, but it is an error if there is nothing.
func findPath(ctx *Context, path *jsonpath.Query, args []value.Value, most int) (value.Value, error) {
	root, err := pathRoot(ctx, args)
	if err != nil {
		return value.Value{}, err
	}
	found, err := path.Find(root, most, ctx.ValueLimit, ctx.Arena)
	if err == nil && found.Kind() == value.Missing {
		return found, fmt.Errorf("there is nothing at %s", value.Excerpt(args[1].Text(), 60))
	}
	return found, err
}

func pathQuery(ctx *Context, path *jsonpath.Query, args []value.Value) (value.Value, error) {
	return findPath(ctx, path, args, math.MaxInt)
}

func pathQueryFirst(ctx *Context, path *jsonpath.Query, args []value.Value) (value.Value, error) {
	found, err := findPath(ctx, path, args, 1)
	return firstOf(found, ctx.Arena), err
}

// firstOf returns the first element of an array, which is Missing if there is none, and any other value as it is.
func firstOf(v value.Value, arena *value.Arena) value.Value {
	if v.Kind() != value.Array {
		return v
	}
	if elements := v.Elements(arena); len(elements) > 0 {
		return elements[0]
	}
	return value.Value{}
}

func pathExists(ctx *Context, path *jsonpath.Query, args []value.Value) (_ value.Value, err error) {
	var found value.Value
	if !eitherNull(args) {
		if root, unreadable := pathRoot(ctx, args); unreadable == nil {
			found, err = path.Find(root, 1, ctx.ValueLimit, ctx.Arena)
		}
	}
	return value.NewBool(!found.IsNull() && firstOf(found, ctx.Arena).Kind() != value.Missing), err
}
