package template

import (
	"strconv"
	"text/template"
)

// sprig counts in int, which on a 32-bit gateway cannot hold a time in milliseconds.

// addWideIntegers makes sprig's integer functions take 64 bits, from text too.
func addWideIntegers(all template.FuncMap) {
	for name, function := range all {
		switch f := function.(type) {
		case func(any) int64:
			all[name] = func(a any) int64 { return f(widen(a)) }
		case func(any, any) int64:
			all[name] = func(a, b any) int64 { return f(widen(a), widen(b)) }
		case func(...any) int64:
			all[name] = func(args ...any) int64 { return f(widenAll(args)...) }
		case func(any, ...any) int64:
			all[name] = func(a any, args ...any) int64 { return f(widen(a), widenAll(args)...) }
		}
	}
	toInt64 := all["int64"].(func(any) int64)
	all["int"] = func(v any) any { return narrow(toInt64(v)) }
	all["atoi"] = func(text string) any {
		n, _ := strconv.ParseInt(text, 10, 64) // as in sprig, what is no number gives 0
		return narrow(n)
	}
}

// narrow returns an int where one will do, since that is what functions such as repeat take.
func narrow(n int64) any {
	if int64(int(n)) == n {
		return int(n)
	}
	return n
}

// widen parses text that is a whole number, and leaves anything else to sprig.
func widen(v any) any {
	if text, ok := v.(string); ok {
		if n, err := strconv.ParseInt(text, 0, 64); err == nil {
			return n
		}
	}
	return v
}

func widenAll(args []any) []any {
	for i := range args {
		args[i] = widen(args[i])
	}
	return args
}
