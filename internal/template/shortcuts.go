package template

import (
	"slices"
	"time"

	"runnel/sql/funcs"
	"runnel/sql/pattern"
	"runnel/sql/value"
)

// shortcut does what a function does for its usual arguments, without reflection or maps. It gets a number of them
// that the function takes. For others, and wherever the function would fail, it gives false and the function is called.
type shortcut func(r *run, args []datum) (result datum, done bool)

var jsonWriters = []string{"json", "toJson", "mustToJson", "toRawJson", "toPrettyJson"}

var shortcuts = map[string]shortcut{
	"eq": equalShortcut(true), "ne": equalShortcut(false),
	"lt": orderShortcut(-1, -1), "le": orderShortcut(-1, 0), "gt": orderShortcut(1, 1), "ge": orderShortcut(0, 1),
	"not": isEmpty, "empty": isEmpty, "default": orDefault, "coalesce": coalesce, "ternary": ternary,
	"len": lengthOf, "index": indexInto, "hasKey": hasKey, "first": endOfList(0), "last": endOfList(1),
	"get": get, "pick": membersNamed(true), "omit": membersNamed(false),

	"print": printAll, "printf": printFormatted, "toString": toString, "quote": quote, "join": join,
	"json": toJSON, "toJson": toJSON, "mustToJson": toJSON, "toRawJson": toRawJSON, "toPrettyJson": toPrettyJSON, "base64": toBase64,

	"add": integers(func(a, b int64) int64 { return a + b }), "sub": integers(func(a, b int64) int64 { return a - b }),
	"mul": integers(func(a, b int64) int64 { return a * b }), "div": integers(func(a, b int64) int64 { return a / b }),
	"max": integers(func(a, b int64) int64 { return max(a, b) }), "min": integers(func(a, b int64) int64 { return min(a, b) }),
	"mod": integers(func(a, b int64) int64 { return a % b }), "int64": integers(nil), "int": toInt, "add1": addOne,
	"addf": decimals(decimal.plus), "subf": decimals(decimal.minus), "mulf": decimals(decimal.times), "divf": divideDecimals,

	"now": func(*run, []datum) (datum, bool) { return datum{Value: value.NewTime(time.Now())}, true },
}

// shortcutFor returns nil if there is none.
func shortcutFor(name string, function any, forJSON bool) shortcut {
	switch name {
	case "dict":
		return dict(forJSON)
	case "list":
		return list(forJSON)
	case "date", "dateInZone", "date_in_zone":
		return formatDate()
	case "regexMatch", "regexFind", "regexReplaceAll":
		return withRegexp(name)
	}
	if named := shortcuts[name]; named != nil {
		return named
	}
	return direct(function)
}

// direct calls a function of a common signature as it is.
func direct(function any) shortcut {
	switch f := function.(type) {
	case func(string) string:
		return taking("s", func(a []datum) datum { return textDatum(f(a[0].Text())) })
	case func(string, string) string:
		return taking("ss", func(a []datum) datum { return textDatum(f(a[0].Text(), a[1].Text())) })
	case func(string, string) bool:
		return taking("ss", func(a []datum) datum { return boolDatum(f(a[0].Text(), a[1].Text())) })
	case func(string, string, string) string:
		return taking("sss", func(a []datum) datum { return textDatum(f(a[0].Text(), a[1].Text(), a[2].Text())) })
	case func(int, string) string:
		return taking("is", func(a []datum) datum { return textDatum(f(int(a[0].Int()), a[1].Text())) })
	case func(int, int, string) string:
		return taking("iis", func(a []datum) datum { return textDatum(f(int(a[0].Int()), int(a[1].Int()), a[2].Text())) })
	case func(time.Time) string:
		return taking("t", func(a []datum) datum { return textDatum(f(a[0].Time())) })
	case func(any) float64:
		return taking("n", func(a []datum) datum { return floatDatum(f(a[0].Float())) })
	case func(any, int, ...float64) float64:
		return taking("ni", func(a []datum) datum { return floatDatum(f(a[0].Float(), int(a[1].Int()))) })
	case func(string, string) []string:
		return taking("ss", func(a []datum) datum { return foreign(f(a[0].Text(), a[1].Text())) })
	}
	return nil
}

func taking(types string, call func(args []datum) datum) shortcut {
	return func(_ *run, args []datum) (datum, bool) {
		if !are(types, args) {
			return datum{}, false
		}
		return call(args), true
	}
}

// are takes a letter for each argument: s for a string, i for an int, n for any number and t for a time.
func are(types string, args []datum) bool {
	if len(args) != len(types) {
		return false
	}
	for i, arg := range args {
		if t := types[i]; t == 's' && arg.Kind() != value.Text || t == 'i' && arg.as != asInt ||
			t == 'n' && !arg.isNumber() || t == 't' && arg.Kind() != value.Time {
			return false
		}
	}
	return true
}

func equalShortcut(want bool) shortcut {
	return func(r *run, args []datum) (datum, bool) {
		for _, other := range args[1:] {
			if same, err := equal(args[0].printable(r.arena), other.printable(r.arena)); same || err != nil {
				return boolDatum(want), err == nil
			}
		}
		return boolDatum(!want), true
	}
}

func orderShortcut(low, high int) shortcut {
	return func(r *run, args []datum) (datum, bool) {
		holds, err := inOrder(args[0].printable(r.arena), args[1].printable(r.arena), low, high)
		return boolDatum(holds), err == nil
	}
}

func isEmpty(r *run, args []datum) (datum, bool) { return boolDatum(!r.isTrue(args[0])), true }

func orDefault(r *run, args []datum) (datum, bool) {
	if len(args) > 1 && r.isTrue(args[1]) {
		return args[1], true
	}
	return args[0], true
}

func coalesce(r *run, args []datum) (datum, bool) {
	if i := slices.IndexFunc(args, r.isTrue); i >= 0 {
		return args[i], true
	}
	return datum{}, true
}

func ternary(_ *run, args []datum) (datum, bool) {
	if args[2].Bool() {
		return args[0], args[2].Kind() == value.Bool
	}
	return args[1], args[2].Kind() == value.Bool
}

func lengthOf(r *run, args []datum) (datum, bool) {
	switch of := args[0]; of.Kind() {
	case value.Text:
		return intDatum(len(of.Text())), true
	case value.Array:
		return intDatum(len(r.elements(of.Value))), true
	case value.Object:
		return intDatum(len(r.members(of.Value))), true
	}
	return datum{}, false
}

func indexInto(r *run, args []datum) (datum, bool) {
	item := args[0]
	for _, key := range args[1:] {
		switch {
		case item.Kind() == value.Object && key.Kind() == value.Text:
			item = r.member(item.Value, key.Text())
		case item.Kind() == value.Array && key.isInteger() && uint64(key.Int()) < uint64(len(r.elements(item.Value))):
			item = datum{Value: r.elements(item.Value)[key.Int()]}
		default:
			return datum{}, false
		}
	}
	return item, len(args) > 1
}

func hasKey(r *run, args []datum) (datum, bool) {
	if args[0].Kind() != value.Object || args[1].Kind() != value.Text {
		return datum{}, false
	}
	return boolDatum(r.member(args[0].Value, args[1].Text()).Kind() != value.Missing), true
}

func get(r *run, args []datum) (datum, bool) {
	if has, ok := hasKey(r, args); !ok || !has.Bool() {
		return textDatum(""), ok
	}
	return r.member(args[0].Value, args[1].Text()), true
}

// membersNamed keeps the members that are among the names, or those that are not.
func membersNamed(among bool) shortcut {
	return func(r *run, args []datum) (datum, bool) {
		names := args[1:]
		if args[0].Kind() != value.Object || slices.ContainsFunc(names, func(name datum) bool { return name.Kind() != value.Text }) {
			return datum{}, false
		}
		members := r.members(args[0].Value)
		kept := r.arena.Members(len(members))
		for _, member := range members {
			if slices.ContainsFunc(names, func(name datum) bool { return name.Text() == member.Name }) == among {
				kept = append(kept, member)
			}
		}
		return datum{Value: value.NewObject(kept)}, true
	}
}

// endOfList gives the first element for 0, and the last for 1.
func endOfList(end int) shortcut {
	return func(r *run, args []datum) (datum, bool) {
		if args[0].Kind() != value.Array || !r.isTrue(args[0]) {
			return datum{}, false
		}
		elements := r.elements(args[0].Value)
		return datum{Value: elements[end*(len(elements)-1)]}, true
	}
}

// canCollect reports whether each argument can be part of a value, which forgets its Go type.
func canCollect(args []datum, forJSON bool) bool {
	return !slices.ContainsFunc(args, func(arg datum) bool { return arg.as != nil && (!forJSON || !arg.isNumber()) })
}

func list(forJSON bool) shortcut {
	return func(r *run, args []datum) (datum, bool) {
		elements := r.arena.Values(len(args))
		for _, arg := range args {
			elements = append(elements, arg.Value)
		}
		return datum{Value: value.NewArray(elements)}, canCollect(args, forJSON)
	}
}

func dict(forJSON bool) shortcut {
	return func(r *run, args []datum) (datum, bool) {
		members := r.arena.Members(len(args) / 2)
		for pair := args; len(pair) > 0; pair = pair[2:] {
			if len(pair) < 2 || pair[0].Kind() != value.Text {
				return datum{}, false
			}
			members = append(members, value.Member{Name: pair[0].Text(), Value: pair[1].Value})
		}
		return datum{Value: value.NewObject(r.arena.Unique(members))}, canCollect(args, forJSON)
	}
}

func formatDate() shortcut {
	zoneNamed := funcs.Remembering(time.LoadLocation)
	return func(r *run, args []datum) (datum, bool) {
		at, err := toTime(args[1].printable(r.arena))
		if err != nil || !are("s", args[:1]) || len(args) > 2 && !are("s", args[2:]) {
			return datum{}, false
		}
		zone := time.Local
		if len(args) > 2 {
			if zone, err = zoneNamed(args[2].Text()); err != nil {
				zone = time.UTC
			}
		}
		return r.text(at.In(zone).AppendFormat(r.scratch[:0], args[0].Text())), true
	}
}

func timeMethod(r *run, of datum, name string, args []datum) (datum, bool) {
	switch {
	case of.Kind() != value.Time:
	case name == "Format" && are("s", args):
		return r.text(of.Time().AppendFormat(r.scratch[:0], args[0].Text())), true
	case len(args) > 0:
	case name == "UTC":
		return datum{Value: value.NewTime(of.Time().UTC())}, true
	case name == "Unix":
		return int64Datum(of.Time().Unix()), true
	case name == "UnixMilli":
		return int64Datum(of.Time().UnixMilli()), true
	case name == "UnixNano":
		return int64Datum(of.Time().UnixNano()), true
	}
	return datum{}, false
}

func withRegexp(name string) shortcut {
	compiled := funcs.Remembering(pattern.Compile)
	return func(r *run, args []datum) (datum, bool) {
		if !are("sss"[:len(args)], args) {
			return datum{}, false
		}
		switch p, err := compiled(args[0].Text()); {
		case err != nil:
			return datum{}, false
		case name == "regexMatch":
			return boolDatum(p.MatchString(args[1].Text())), true
		case name == "regexFind":
			return textDatum(p.FindString(args[1].Text())), true
		default:
			return r.text(p.AppendReplaced(r.scratch[:0], args[1].Text(), args[2].Text())), true
		}
	}
}
