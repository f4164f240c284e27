package funcs

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"runnel/sql/value"
)

var (
	objectO        = Param{Name: "o", Type: Object}
	oneObject      = []Param{objectO}
	objectAndNames = []Param{objectO, {Name: "names", Repeats: true}}
)

var objectFuncs = []Func{
	{
		Name: "erase", Params: objectAndNames, Doc: "The object without the members of a name, or of an array of names. Null if o is empty.",
		Example: "erase(object_construct('pin', 1, 'hz', 50), 'pin')", Gives: `{"hz":50}`, Call: erase,
	},
	{
		Name: "items", Params: oneObject, Doc: "The members as arrays of a name and a value. Null if o is empty.",
		Example: "items(object_construct('rpm', 900))", Gives: `[["rpm",900]]`,
		Call: perMember(func(arena *value.Arena, m value.Member) value.Value {
			return value.NewArray(append(arena.Values(2), value.NewText(m.Name), m.Value))
		}),
	},
	{
		Name: "keys", Params: oneObject, Doc: "The names of the members. Null if o is empty.", Example: "keys(object_construct('rpm', 900))", Gives: `["rpm"]`,
		Call: perMember(func(_ *value.Arena, m value.Member) value.Value { return value.NewText(m.Name) }),
	},
	{
		Name: "kvpair_array_to_obj", Params: oneArray, Doc: "An object from objects that have just a `key` and a `value`. Null if a is empty.",
		Example: "kvpair_array_to_obj(array_create(object_construct('key', 'rpm', 'value', 900)))", Gives: `{"rpm":900}`, Call: unlessEmpty(fromKeyValues),
	},
	{
		Name: "obj_to_kvpair_array", Params: oneObject, Doc: "The members as objects with a `key` and a `value`. Null if o is empty.",
		Example: "obj_to_kvpair_array(object_construct('rpm', 900))", Gives: `[{"key":"rpm","value":900}]`,
		Call: perMember(func(arena *value.Arena, m value.Member) value.Value {
			return value.NewObject(append(arena.Members(2), value.Member{Name: "key", Value: value.NewText(m.Name)}, value.Member{Name: "value", Value: m.Value}))
		}),
	},
	{
		Name: "object", Params: []Param{{Name: "names", Type: Array}, {Name: "values", Type: Array}},
		Doc:     "An object from two arrays of the same length. Null if either is empty.",
		Example: "object(array_create('rpm'), array_create(900))", Gives: `{"rpm":900}`, Call: unlessEmpty(fromNamesAndValues),
	},
	{
		Name: "object_concat", Params: []Param{nullable(objectO), {Name: "other", Type: Object, Repeats: true, Nullable: true}},
		Doc:     "The members of all the objects; nulls are skipped. Of those with the same name, the last counts.",
		Example: "object_concat(object_construct('a', 1, 'b', 1), object_construct('b', 2))", Gives: `{"a":1,"b":2}`, Call: concatObjects,
	},
	{
		Name: "object_construct", Params: []Param{{Name: "name", Optional: true, Nullable: true}, {Name: "value", Repeats: true, Nullable: true}},
		Doc:     "An object from names and values in turn. A null value is kept, and a null name is skipped.",
		Example: "object_construct('dev', 'd7', 't', null)", Gives: `{"dev":"d7","t":null}`, Prepare: checkedBy(checkPairs, constructObject),
	},
	{
		Name: "object_pick", Params: objectAndNames,
		Doc:     "Just the members of a name, or of an array of names. A name such as `pos.lat` reaches into a member.",
		Example: "object_pick(object_construct('pin', 1, 'hz', 50), 'hz')", Gives: `{"hz":50}`, Call: pickMembers,
	},
	{
		Name: "object_size", Params: []Param{nullable(objectO)}, Doc: "The number of members. 0 for null.",
		Example: "object_size(object_construct('rpm', 900))", Gives: "1", Call: lengthOf,
	},
	{
		Name: "values", Params: oneObject, Doc: "The values of the members. Null if o is empty.", Example: "values(object_construct('rpm', 900))", Gives: "[900]",
		Call: perMember(func(_ *value.Arena, m value.Member) value.Value { return m.Value }),
	},
	{
		Name: "zip", Params: oneArray, Doc: "An object from arrays of a name and a value. Null elements are skipped. Null if a is empty.",
		Example: "zip(array_create(array_create('rpm', 900)))", Gives: `{"rpm":900}`, Call: unlessEmpty(fromPairs),
	},
}

func perMember(element func(*value.Arena, value.Member) value.Value) Call {
	return unlessEmpty(func(ctx *Context, args []value.Value) (value.Value, error) {
		members := args[0].Members(nil)
		elements := ctx.Arena.Values(len(members))
		for _, member := range members {
			elements = append(elements, element(ctx.Arena, member))
		}
		return value.NewArray(elements), nil
	})
}

// objectBuilder notes the first failure, after which its members mean nothing.
type objectBuilder struct {
	members []value.Member
	err     error
}

func (b *objectBuilder) add(name, v value.Value) {
	if name.Kind() != value.Text {
		b.reject("text as a name", name)
		return
	}
	b.members = append(b.members, value.Member{Name: name.Text(), Value: explicitNull(v)})
}

func (b *objectBuilder) reject(expected string, found value.Value) {
	if b.err == nil {
		b.err = fmt.Errorf("expected %s, not %v", expected, found)
	}
}

func (b *objectBuilder) object(ctx *Context) (value.Value, error) {
	return value.NewObject(ctx.Arena.Unique(b.members)), b.err
}

func checkPairs(literals []value.Value) error {
	if len(literals)%2 != 0 {
		return errors.New("each name needs a value")
	}
	for i := 0; i < len(literals); i += 2 {
		if err := checkText(literals[i]); err != nil {
			return err
		}
	}
	return nil
}

func constructObject(ctx *Context, args []value.Value) (value.Value, error) {
	b := objectBuilder{members: ctx.Arena.Members(len(args) / 2)}
	for i := 0; i < len(args); i += 2 {
		if !args[i].IsNull() {
			b.add(args[i], args[i+1])
		}
	}
	return b.object(ctx)
}

func fromNamesAndValues(ctx *Context, args []value.Value) (value.Value, error) {
	names, values := opened(args[0]), opened(args[1])
	if len(names) != len(values) {
		return value.Value{}, fmt.Errorf("the arrays differ in length: %d and %d", len(names), len(values))
	}
	b := objectBuilder{members: ctx.Arena.Members(len(names))}
	for i, name := range names {
		b.add(name, values[i])
	}
	return b.object(ctx)
}

func fromPairs(ctx *Context, args []value.Value) (value.Value, error) {
	b := objectBuilder{members: ctx.Arena.Members(len(opened(args[0])))}
	for _, element := range opened(args[0]) {
		var pair []value.Value
		if element.Kind() == value.Array {
			pair = element.Elements(ctx.Arena)
		}
		if len(pair) == 2 {
			b.add(pair[0], pair[1])
		} else if !element.IsNull() {
			b.reject("an array of a name and a value", element)
		}
	}
	return b.object(ctx)
}

func fromKeyValues(ctx *Context, args []value.Value) (value.Value, error) {
	b := objectBuilder{members: ctx.Arena.Members(len(opened(args[0])))}
	for _, element := range opened(args[0]) {
		pair := element.Opened(ctx.Arena)
		if v := pair.Member("value", nil); v.Kind() != value.Missing && len(pair.Members(nil)) == 2 {
			b.add(pair.Member("key", nil), v)
		} else {
			b.reject("an object with just a key and a value", element)
		}
	}
	return b.object(ctx)
}

func concatObjects(ctx *Context, args []value.Value) (value.Value, error) {
	if err := ctx.CheckTotal(args...); err != nil {
		return value.Value{}, err
	}
	args, size := slices.DeleteFunc(args, value.Value.IsNull), 0
	for _, arg := range args {
		size += len(arg.Members(nil))
	}
	members := ctx.Arena.Members(size)
	for _, arg := range args {
		members = append(members, arg.Members(nil)...)
	}
	return value.NewObject(ctx.Arena.Unique(members)), nil
}

// memberNames returns the names in arguments that are each a name or an array of them.
func memberNames(ctx *Context, args []value.Value) (names []value.Value, err error) {
	for _, arg := range args {
		if arg.Kind() != value.Text && arg.Kind() != value.Array {
			return nil, fmt.Errorf("expected a name or an array of names, not %v", arg)
		}
	}
	names = opened(spliced(ctx, copyValues(ctx, args)))
	for i := 0; i < len(names) && err == nil; i++ {
		names[i], err = names[i].Cast(value.Text, ctx.Arena)
	}
	return names, err
}

func erase(ctx *Context, args []value.Value) (value.Value, error) {
	members := args[0].Members(nil)
	names, err := memberNames(ctx, args[1:])
	if err != nil || len(members) == 0 {
		return value.Value{}, err
	}
	unwanted, kept := newValueSet(ctx.Arena, names, 0), ctx.Arena.Members(len(members))
	for _, member := range members {
		if !unwanted.has(value.NewText(member.Name)) {
			kept = append(kept, member)
		}
	}
	return value.NewObject(kept), nil
}

func pickMembers(ctx *Context, args []value.Value) (value.Value, error) {
	names, err := memberNames(ctx, args[1:])
	if err != nil {
		return value.Value{}, err
	}
	return value.NewObject(picked(ctx.Arena, args[0].Members(nil), names)), nil
}

func picked(arena *value.Arena, members []value.Member, names []value.Value) []value.Member {
	wanted, entered, kept := newValueSet(arena, names, 0), newValueSet(arena, nil, len(names)), arena.Members(len(members))
	for _, name := range names {
		if first, _, dotted := strings.Cut(name.Text(), "."); dotted {
			entered.add(value.NewText(first))
		}
	}
	for _, member := range members {
		if name := value.NewText(member.Name); wanted.has(name) {
			kept = append(kept, member)
		} else if member.Value.Kind() == value.Object && entered.has(name) {
			if inner := picked(arena, member.Value.Members(arena), namesWithin(arena, member.Name, names)); len(inner) > 0 {
				kept = append(kept, value.Member{Name: member.Name, Value: value.NewObject(inner)})
			}
		}
	}
	return kept
}

// namesWithin returns what follows "outer." in the names that start so.
func namesWithin(arena *value.Arena, outer string, names []value.Value) []value.Value {
	within := arena.Values(0)
	for _, name := range names {
		if first, rest, dotted := strings.Cut(name.Text(), "."); dotted && first == outer {
			if len(within) == cap(within) {
				within = append(arena.Values(2*len(within)+1), within...)
			}
			within = append(within, value.NewText(rest))
		}
	}
	return within
}
