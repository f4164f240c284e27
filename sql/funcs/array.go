package funcs

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"runnel/sql/value"
)

const valueSize = int64(unsafe.Sizeof(value.Value{}))

var (
	arrayA         = Param{Name: "a", Type: Array}
	arrayB         = Param{Name: "b", Type: Array}
	oneArray       = []Param{arrayA}
	twoArrays      = []Param{arrayA, arrayB}
	twoArraysOrNot = []Param{nullable(arrayA), nullable(arrayB)}
	searchParams   = []Param{nullable(arrayA), nullable(anyX)}
)

var arrayFuncs = []Func{
	{
		Name: "array_cardinality", Params: []Param{nullable(arrayA)}, Doc: "The number of elements that are not null. 0 for null.",
		Example: "array_cardinality(parse_json('[4, null]'))", Gives: "1",
		Call: func(_ *Context, args []value.Value) (value.Value, error) {
			count := 0
			for _, element := range opened(args[0]) {
				if !element.IsNull() {
					count++
				}
			}
			return bigint(count)
		},
	},
	{
		Name: "array_concat", Params: []Param{{Name: "a", Type: Array, Repeats: true, Nullable: true}}, Doc: "Joins arrays. Nulls are skipped.",
		Example: "array_concat(array_create(1), array_create(2, 1))", Gives: "[1,2,1]", Call: concatArrays,
	},
	{
		Name: "array_contains", Params: searchParams, Doc: "Whether x is an element. False for null.",
		Example: "array_contains(array_create(3, 7), 7)", Gives: "true",
		Call: func(ctx *Context, args []value.Value) (value.Value, error) {
			return value.NewBool(position(ctx, args, false) >= 0), nil
		},
	},
	{
		Name: "array_contains_any", Params: twoArraysOrNot, Doc: "Whether two arrays have an element in common. False for null.",
		Example: "array_contains_any(array_create(1, 2), array_create(2, 3))", Gives: "true", Call: containsAny,
	},
	{
		Name: "array_create", Params: []Param{{Name: "x", Optional: true, Repeats: true, Nullable: true}}, Doc: "An array of the arguments that are not null.",
		Example: "array_create(1.5, 'mm')", Gives: `[1.5,"mm"]`,
		Call: func(ctx *Context, args []value.Value) (value.Value, error) {
			return value.NewArray(slices.DeleteFunc(copyValues(ctx, args), value.Value.IsNull)), nil
		},
	},
	{
		Name: "array_distinct", Params: oneArray, Doc: "Each element once, in the order in which they first occur. Null if a is empty.",
		Example: "array_distinct(array_create(2, 1, 2))", Gives: "[2,1]", Call: unlessEmpty(union),
	},
	{
		Name: "array_except", Params: []Param{arrayA, nullable(arrayB)}, Doc: "The elements of a that are not in b, each once. b may be null.",
		Example: "array_except(array_create(1, 1, 2), array_create(2))", Gives: "[1]", Call: except,
	},
	{
		Name: "array_flatten", Params: oneArray, Doc: "Opens the arrays within a, one level deep. Null if a is empty.",
		Example: "array_flatten(parse_json('[1, [2, [3]]]'))", Gives: "[1,2,[3]]", Call: unlessEmpty(flatten),
	},
	{
		Name: "array_intersect", Params: twoArrays, Doc: "The elements of b that are also in a, each once. Null if either is empty.",
		Example: "array_intersect(array_create(1, 2), array_create(2, 2, 3))", Gives: "[2]", Call: unlessEmpty(intersect),
	},
	{
		Name: "array_join", Params: []Param{arrayA, {Name: "separator", Type: Text}, {Name: "for_null", Type: Text, Optional: true}},
		Doc:     "The elements as one text. Null elements are left out, unless there is text for them. Null if a is empty.",
		Example: "array_join(parse_json('[1, null, 2.5]'), ';', '?')", Gives: `"1;?;2.5"`, Call: unlessEmpty(joinArray),
	},
	{
		Name: "array_last_position", Params: searchParams, Doc: "Where x last occurs, from 0. Otherwise, and for null, -1.",
		Example: "array_last_position(array_create(7, 3, 7), 7)", Gives: "2",
		Call: func(ctx *Context, args []value.Value) (value.Value, error) { return bigint(position(ctx, args, true)) },
	},
	{
		Name: "array_map", Params: []Param{{Name: "function", Type: Text}, arrayA},
		Volatile: true, // the function may be
		Doc:      "Calls the named function of one argument on each element. Null if a is empty.",
		Example:  "array_map('abs', array_create(-1, 2))", Gives: "[1,2]", Prepare: compiling(0, elementFunc, mapArray),
	},
	{
		Name: "array_max", Params: oneArray, Doc: "The greatest number, text or datetime. Null elements are skipped.",
		Example: "array_max(array_create(4, 9.5))", Gives: "9.5", Call: extremeElement(1),
	},
	{
		Name: "array_min", Params: oneArray, Doc: "The least number, text or datetime. Null elements are skipped.",
		Example: "array_min(array_create(4, 9.5))", Gives: "4", Call: extremeElement(-1),
	},
	{
		Name: "array_position", Params: searchParams, Doc: "Where x first occurs, from 0. Otherwise, and for null, -1.",
		Example: "array_position(array_create(3, 7, 7), 7)", Gives: "1",
		Call: func(ctx *Context, args []value.Value) (value.Value, error) { return bigint(position(ctx, args, false)) },
	},
	{
		Name: "array_remove", Params: []Param{arrayA, anyX}, Doc: "The elements other than x.",
		Example: "array_remove(array_create(7, 3, 7), 7)", Gives: "[3]",
		Call: func(ctx *Context, args []value.Value) (value.Value, error) {
			return elementsWhere(ctx, args[0], func(element value.Value) bool { return !sameValue(element, args[1], ctx.Arena) }), nil
		},
	},
	{
		Name: "array_shuffle", Params: oneArray, Volatile: true, Doc: "The elements in random order. Null if a is empty.",
		Example: "array_sort(array_shuffle(sequence(1, 3)))", Gives: "[1,2,3]", Call: unlessEmpty(shuffle),
	},
	{
		Name: "array_sort", Params: oneArray, Doc: "The elements in rising order: numbers come before text, and nulls last. Null if a is empty.",
		Example: "array_sort(array_create('b', 10, 9))", Gives: `[9,10,"b"]`, Call: unlessEmpty(sortArray),
	},
	{
		Name: "array_union", Params: twoArraysOrNot, Doc: "The elements of both arrays, each once. A null is skipped.",
		Example: "array_union(array_create(1, 2), array_create(2, 3))", Gives: "[1,2,3]", Call: union,
	},
	{
		Name: "cardinality", Params: []Param{nullable(arrayA)}, Doc: "The number of elements. 0 for null.",
		Example: "cardinality(parse_json('[4, null]'))", Gives: "2",
		Call: func(_ *Context, args []value.Value) (value.Value, error) { return bigint(len(opened(args[0]))) },
	},
	{
		Name: "element_at", Params: []Param{{Name: "a"}, {Name: "index"}},
		Doc:     "An element, counting from 0 or when negative from the end; or the named member of an object. Null if a is empty.",
		Example: "element_at(array_create(10, 20, 30), -1)", Gives: "30", Call: elementAt,
	},
	{
		Name: "repeat", Params: []Param{anyX, integerN}, Doc: "An array of n times x.",
		Example: "repeat('na', 2)", Gives: `["na","na"]`, Call: repeat,
	},
	{
		Name: "sequence", Params: []Param{{Name: "start", Type: Integer}, {Name: "end", Type: Integer}, {Name: "step", Type: Integer, Optional: true}},
		Doc:     "The whole numbers from start to end, both included. The step is 1 or -1 unless given.",
		Example: "sequence(0, 10, 5)", Gives: "[0,5,10]", Call: sequence,
	},
}

// opened returns the elements of an Array argument, and none for null.
func opened(arg value.Value) []value.Value { return arg.Elements(nil) }

func copyValues(ctx *Context, values []value.Value) []value.Value {
	return append(ctx.Arena.Values(len(values)), values...)
}

// unlessEmpty gives null if an argument is an empty array or object, as many functions do in eKuiper.
// Its parameters must be typed, so that the arguments arrive opened.
func unlessEmpty(call Call) Call {
	return func(ctx *Context, args []value.Value) (value.Value, error) {
		for _, arg := range args {
			if arg.Kind() == value.Array && len(opened(arg)) == 0 || arg.Kind() == value.Object && len(arg.Members(nil)) == 0 {
				return value.Value{}, nil
			}
		}
		return call(ctx, args)
	}
}

func elementsWhere(ctx *Context, array value.Value, keep func(value.Value) bool) value.Value {
	kept := ctx.Arena.Values(len(opened(array)))
	for _, element := range opened(array) {
		if keep(element) {
			kept = append(kept, element)
		}
	}
	return value.NewArray(kept)
}

func position(ctx *Context, args []value.Value, last bool) int {
	if eitherNull(args) {
		return -1
	}
	elements := opened(args[0])
	for i := range elements {
		if last {
			i = len(elements) - 1 - i
		}
		if sameValue(elements[i], args[1], ctx.Arena) {
			return i
		}
	}
	return -1
}

func concatArrays(ctx *Context, args []value.Value) (value.Value, error) {
	if err := ctx.CheckTotal(args...); err != nil {
		return value.Value{}, err
	}
	return spliced(ctx, slices.DeleteFunc(copyValues(ctx, args), value.Value.IsNull)), nil
}

func flatten(ctx *Context, args []value.Value) (value.Value, error) {
	return spliced(ctx, copyValues(ctx, opened(args[0]))), nil
}

// spliced returns the parts, with each array's elements in its place. It opens those arrays in place.
func spliced(ctx *Context, parts []value.Value) value.Value {
	size := 0
	for i, part := range parts {
		if size++; part.Kind() == value.Array {
			parts[i] = value.NewArray(part.Elements(ctx.Arena))
			size += len(opened(parts[i])) - 1
		}
	}
	all := ctx.Arena.Values(size)
	for _, part := range parts {
		if part.Kind() == value.Array {
			all = append(all, opened(part)...)
		} else {
			all = append(all, part)
		}
	}
	return value.NewArray(all)
}

func joinArray(ctx *Context, args []value.Value) (value.Value, error) {
	elements, separator, forNull := opened(args[0]), args[1].Text(), ""
	if len(args) > 2 {
		forNull = args[2].Text()
	}
	if err := ctx.CheckSize(int64(len(elements)), int64(len(separator)+len(forNull))); err != nil {
		return value.Value{}, err
	}
	joined, before := ctx.Arena.Buffer(), ""
	for _, element := range elements {
		if element.IsNull() {
			if forNull == "" {
				continue
			}
			element = args[2]
		}
		joined, before = appendAsText(append(joined, before...), element), separator
	}
	return ctx.Arena.Text(joined), nil
}

// elementFunc returns a call of the named function that checks its argument.
func elementFunc(name string) (Call, error) {
	f := Lookup(name)
	if f == nil {
		return nil, unknownName("function", name, Names())
	}
	if f.Call == nil && f.Prepare == nil || f.CheckCount(1) != nil {
		return nil, fmt.Errorf("%s is not a scalar function of one argument", name)
	}
	call, err := f.Prepared(make([]value.Value, 1))
	return func(ctx *Context, args []value.Value) (value.Value, error) { return f.Apply(call, ctx, args) }, err
}

func mapArray(ctx *Context, call Call, args []value.Value) (_ value.Value, err error) {
	mapped := copyValues(ctx, opened(args[1]))
	for i := range mapped {
		if mapped[i], err = call(ctx, mapped[i:i+1]); err != nil {
			break
		}
	}
	if err != nil || len(mapped) == 0 {
		return value.Value{}, err
	}
	return value.NewArray(mapped), nil
}

func extremeElement(sign int) Call {
	return func(_ *Context, args []value.Value) (value.Value, error) { return extremeOf(opened(args[0]), sign) }
}

func extremeOf(elements []value.Value, sign int) (best value.Value, _ error) {
	// Most numbers fall short of the best by more than a float could hide.
	direction, bar := float64(sign), math.Inf(-1)
	for i := range elements {
		if e := &elements[i]; e.IsNull() || e.IsNumber() && e.Float()*direction < bar {
			continue
		}
		element := elements[i]
		if best.IsNull() {
			best = element // and is compared with itself, which refuses what has no order
		}
		order, err := value.Compare(element, best)
		if err != nil {
			return value.Value{}, err
		}
		if order*sign > 0 {
			best = element
		}
		if best.IsNumber() {
			bar = best.Float() * direction
		}
	}
	return best, nil
}

func shuffle(ctx *Context, args []value.Value) (value.Value, error) {
	elements := copyValues(ctx, opened(args[0]))
	ctx.Random().Shuffle(len(elements), func(i, j int) { elements[i], elements[j] = elements[j], elements[i] })
	return value.NewArray(elements), nil
}

func sortArray(ctx *Context, args []value.Value) (value.Value, error) {
	elements := copyValues(ctx, opened(args[0]))
	if sortNumbers(elements) {
		return value.NewArray(elements), nil
	}
	slices.SortFunc(elements, func(a, b value.Value) int {
		defer ctx.Arena.Release(ctx.Arena.Mark()) // else nested arrays would be kept open once for each comparison
		return value.Order(a, b, ctx.Arena)
	})
	return value.NewArray(elements), nil
}

// sortNumbers sorts elements if they are all numbers that floats tell apart.
func sortNumbers(elements []value.Value) bool {
	if slices.ContainsFunc(elements, func(v value.Value) bool { return !v.IsNumber() || math.Abs(v.Float()) >= 1<<53 }) {
		return false
	}
	slices.SortFunc(elements, func(a, b value.Value) int { return cmp.Compare(a.Float(), b.Float()) })
	return true
}

func elementAt(ctx *Context, args []value.Value) (value.Value, error) {
	from, at := args[0], args[1]
	if from.Kind() == value.Object && at.Kind() == value.Text {
		return from.Member(at.Text(), ctx.Arena), nil
	}
	index, whole := at.Whole()
	if from.Kind() != value.Array || !whole {
		return value.Value{}, fmt.Errorf("needs an array and a whole number, or an object and a name, not %v and %v", from, at)
	}
	elements := from.Elements(ctx.Arena)
	if len(elements) == 0 {
		return value.Value{}, nil
	}
	if index < 0 {
		index += int64(len(elements))
	}
	if index < 0 || index >= int64(len(elements)) {
		return value.Value{}, fmt.Errorf("%v is not an index into %d elements", at, len(elements))
	}
	return elements[index], nil
}

func repeat(ctx *Context, args []value.Value) (value.Value, error) {
	// The copies share their content, but it is written out once for each.
	each, count := valueSize+int64(len(textOf(ctx, args[0]))), args[1].Int()
	if err := checkCount(ctx, count, each); err != nil {
		return value.Value{}, err
	}
	elements := ctx.Arena.Values(int(count))
	for range count {
		elements = append(elements, args[0])
	}
	return value.NewArray(elements), nil
}

func sequence(ctx *Context, args []value.Value) (value.Value, error) {
	start, end, step := args[0].Int(), args[1].Int(), int64(1)
	distance := uint64(end - start) // unsigned, since it may not fit an int64
	if end < start {
		distance, step = -distance, -1
	}
	if len(args) > 2 {
		step = args[2].Int()
	}
	if step == 0 {
		return value.Value{}, errors.New("the step must not be 0")
	}
	steps := int64(min(distance/uint64(max(step, -step)), 1<<62))
	if end < start != (step < 0) {
		steps = -steps
	}
	if steps < -1 { // one step back, as in sequence(0, n - 1, 1) for n = 0, is an empty array
		return value.Value{}, fmt.Errorf("steps of %d do not lead from %d to %d", step, start, end)
	}
	if err := ctx.CheckSize(steps+1, valueSize); err != nil {
		return value.Value{}, err
	}
	elements := ctx.Arena.Values(int(steps + 1))
	for i := range steps + 1 {
		elements = append(elements, value.NewBigint(start+i*step))
	}
	return value.NewArray(elements), nil
}
