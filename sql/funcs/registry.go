package funcs

import (
	"maps"
	"slices"
)

// Family is a group of functions in the manual.
type Family struct {
	Name  string
	Funcs []Func
}

// Scalars lists the functions of one row.
var Scalars = []Family{
	{"Math", mathFuncs},
	{"Text", textFuncs},
	{"Arrays", arrayFuncs},
	{"Objects", objectFuncs},
	{"Conversion", conversionFuncs},
	{"JSON", jsonFuncs},
	{"Hashes", hashFuncs},
	{"Dates and times", datetimeFuncs},
	{"Java's patterns", javaFuncs},
	{"Records", recordFuncs},
	{"Other", otherFuncs},
}

// byName is filled by init, since a function may look up another.
var byName = map[string]*Func{}

func init() {
	Aggregates.Funcs = append(Aggregates.Funcs, rankAggregates...)
	for _, family := range Families() {
		for i := range family.Funcs {
			f := &family.Funcs[i]
			for _, name := range append([]string{f.Name}, f.Also...) {
				byName[name] = f
			}
		}
	}
}

// Lookup returns the function with a lower-case name, or nil.
func Lookup(name string) *Func { return byName[name] }

// Names returns the names of all functions.
func Names() []string { return slices.Sorted(maps.Keys(byName)) }
