package template

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"

	"runnel/sql/value"
)

// run is the state of a template at work. A failure is a panic, which execute turns into an error.
type run struct {
	out   []byte
	arena *value.Arena
	// variables are those in scope, the latest last. A template that another has called sees them from base on.
	variables   []variable
	base, depth int
	arguments   []datum
	// calling is the latest call, which is to blame for any other panic.
	calling *call
	scratch []byte

	lastClosed, lastOpened value.Value
	opened                 map[value.Value]value.Value
}

type variable struct {
	name string
	datum
}

// site is a node, as a failure names it.
type site struct {
	tree *parse.Tree
	node parse.Node
}

type failure struct{ error }

func (s site) errorf(format string, args ...any) failure {
	location, context := s.tree.ErrorContext(s.node)
	return failure{fmt.Errorf("template: %s: executing %q at <%s>: %w", location, s.tree.Name, context, fmt.Errorf(format, args...))}
}

func (r *run) execute(body statement, dst []byte, data datum, arena *value.Arena) (out []byte, err error) {
	r.out, r.arena, r.base, r.depth = dst, arena, 0, 0
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			err = r.calling.failed(fmt.Errorf("%v", cause)).error
		}
		out = r.out
		r.forget()
	}()
	data.Value = r.open(data.Value)
	r.variables = append(r.variables, variable{"$", data})
	body(r, data)
	return
}

// forget lets go of the row, and of what an unusual one has made large.
func (r *run) forget() {
	const mostKept, largestScratch = 64, 64 << 10
	if max(cap(r.variables), cap(r.arguments), len(r.opened)) > mostKept || cap(r.scratch) > largestScratch {
		*r = run{}
	}
	clear(r.variables[:cap(r.variables)])
	clear(r.arguments[:cap(r.arguments)])
	clear(r.opened)
	r.variables, r.arguments = r.variables[:0], r.arguments[:0]
	r.out, r.lastClosed, r.lastOpened = nil, value.Value{}, value.Value{}
}

func (r *run) write(out []byte) {
	if r.out = out; len(out) > largestOutput {
		panic(failure{fmt.Errorf("the template wrote more than %d MiB", largestOutput>>20)})
	}
}

// leaveFullArena is called in each round of a loop, so that the collector can take what earlier rounds made.
func (r *run) leaveFullArena() {
	const full = 4 << 20
	if r.arena.Size() > full {
		r.arena = new(value.Arena)
	}
}

// text returns a copy of what has been appended to the emptied scratch.
func (r *run) text(scratch []byte) datum {
	r.scratch = scratch
	return datum{Value: r.arena.Text(scratch)}
}

func (r *run) variable(name string, at site) *datum {
	for i := len(r.variables) - 1; i >= r.base; i-- {
		if r.variables[i].name == name {
			return &r.variables[i].datum
		}
	}
	panic(at.errorf("undefined variable: %s", name))
}

// open reads an array or object out of its JSON text. A long one is read once, however often a loop looks into it.
func (r *run) open(v value.Value) value.Value {
	const long = 256
	if !v.IsEncoded() {
		return v
	}
	if v == r.lastClosed {
		return r.lastOpened
	}
	opened, found, isLong := v, false, len(v.Source()) > long
	if isLong {
		opened, found = r.opened[v]
	}
	if !found {
		if opened = v.Opened(r.arena); v.Kind() == value.Array {
			opened = value.NewArray(v.Elements(r.arena))
		}
		if isLong && r.opened == nil {
			r.opened = map[value.Value]value.Value{v: opened}
		} else if isLong {
			r.opened[v] = opened
		}
	}
	r.lastClosed, r.lastOpened = v, opened
	return opened
}

func (r *run) elements(array value.Value) []value.Value  { return r.open(array).Elements(nil) }
func (r *run) members(object value.Value) []value.Member { return r.open(object).Members(nil) }

func (r *run) member(object value.Value, name string) datum {
	members := r.members(object)
	for i := range members {
		if members[i].Name == name {
			return partDatum(members[i].Value)
		}
	}
	return datum{}
}

// sortedMembers has them in the order in which Go goes through a map.
func (r *run) sortedMembers(object value.Value) []value.Member {
	members := r.members(object)
	sorted := append(r.arena.Members(len(members)), members...)
	if len(sorted) > 12 {
		slices.SortFunc(sorted, func(a, b value.Member) int { return strings.Compare(a.Name, b.Name) })
		return sorted
	}
	for i, member := range members { // for a few, an insertion sort in line takes a third of the time
		for ; i > 0 && sorted[i-1].Name > member.Name; i-- {
			sorted[i] = sorted[i-1]
		}
		sorted[i] = member
	}
	return sorted
}

func (r *run) isTrue(d datum) bool {
	switch d.Kind() {
	case value.Missing, value.Null:
		return false
	case value.Bool:
		return d.Bool()
	case value.Int, value.Float:
		return d.Float() != 0
	case value.Text:
		return d.Text() != ""
	case value.Array:
		return len(r.elements(d.Value)) > 0
	case value.Object:
		return len(r.members(d.Value)) > 0
	}
	truth, _ := template.IsTrue(d.native(r.arena))
	return truth
}

// each goes through what range does, until visit returns false.
func (r *run) each(over datum, withKeys bool, at site, visit func(key, element datum) bool) {
	switch over.Kind() {
	case value.Missing:
		return
	case value.Array:
		for i, element := range r.elements(over.Value) {
			if !visit(intDatum(i), partDatum(element)) {
				break
			}
		}
		return
	case value.Object:
		for _, member := range r.sortedMembers(over.Value) {
			if !visit(textDatum(member.Name), partDatum(member.Value)) {
				break
			}
		}
		return
	}
	switch v := reflect.Indirect(reflect.ValueOf(over.native(r.arena))); {
	case v.Kind() == reflect.Slice:
		for i := 0; i < v.Len() && visit(intDatum(i), reflectedDatum(v.Index(i))); i++ {
		}
	case v.Kind() == reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		elements := make([]datum, len(keys)) // taken first, since the loop may change the map
		for i, key := range keys {
			elements[i] = reflectedDatum(v.MapIndex(key))
		}
		for i := 0; i < len(keys) && visit(reflectedDatum(keys[i]), elements[i]); i++ {
		}
	case !v.CanInt() && !v.CanUint():
		panic(at.errorf("range can't iterate over %v", v))
	case withKeys:
		panic(at.errorf("can't use %v to iterate over more than one variable", v))
	default:
		count := v.Convert(reflect.TypeFor[int64]()).Int()
		for i := int64(0); i < count && visit(datum{}, reflectedDatum(reflect.ValueOf(i).Convert(v.Type()))); i++ {
		}
	}
}
