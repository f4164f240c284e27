package template

import (
	"reflect"
	"slices"
	"text/template/parse"

	"runnel/sql/value"
)

// call is a place that calls a function or a method.
type call struct {
	site
	name string
	// args ends with what is piped in, if piped is set. That has no node.
	args  []expression
	nodes []parse.Node
	piped bool
}

func (c *compiler) call(name string, at site, with *given, forJSON bool) *call {
	made := &call{site: at, name: name, nodes: with.args, piped: len(with.piped) > 0}
	for _, node := range with.args {
		made.args = append(made.args, c.operand(node, &given{command: node}, forJSON))
	}
	if made.piped {
		made.args = append(made.args, c.commands(with.piped, forJSON))
	}
	return made
}

func (c *compiler) function(name string, with *given, forJSON bool) expression {
	native, collects := lookUp(name), name == "dict" || name == "list"
	call := c.call(name, c.site(with.command), with, slices.Contains(jsonWriters, name) || collects && forJSON)
	function, quick := reflect.ValueOf(native), shortcutFor(name, native, forJSON)
	switch {
	case !call.fits(function.Type()):
		quick = nil
	case name == "and" || name == "or":
		return call.firstThatIs(name == "or")
	case collects && c.changesMaps:
		quick = nil
	}
	return func(r *run, dot datum) (result datum) {
		args, done := call.push(r, dot), false
		if quick != nil {
			result, done = quick(r, args)
		}
		if !done {
			result = call.byReflection(r, function, args)
		}
		r.arguments = r.arguments[:len(r.arguments)-len(args)]
		return result
	}
}

// push evaluates the arguments onto the run's stack, first the one that is piped in.
func (c *call) push(r *run, dot datum) []datum {
	var piped datum
	if c.piped {
		piped = c.args[len(c.nodes)](r, dot)
	}
	for _, arg := range c.args[:len(c.nodes)] {
		result := arg(r, dot)
		r.arguments = append(r.arguments, result)
	}
	if r.calling = c; c.piped {
		r.arguments = append(r.arguments, piped)
	}
	return r.arguments[len(r.arguments)-len(c.args):]
}

// firstThatIs gives the first argument of some truth, or else the last, and evaluates no more than it must.
func (c *call) firstThatIs(truth bool) expression {
	return func(r *run, dot datum) (result datum) {
		var piped datum
		if c.piped {
			piped = c.args[len(c.nodes)](r, dot)
		}
		for _, arg := range c.args[:len(c.nodes)] {
			if result = arg(r, dot); r.isTrue(result) == truth {
				return result
			}
		}
		if c.piped {
			return piped
		}
		return result
	}
}

func (c *call) failed(err error) failure { return c.errorf("error calling %s: %w", c.name, err) }

func (c *call) fits(function reflect.Type) bool {
	return len(c.args) == function.NumIn() || function.IsVariadic() && len(c.args) >= function.NumIn()-1
}

// selectFrom is .name on anything but an object of the row.
func (c *call) selectFrom(r *run, dot, of datum) datum {
	switch of.Kind() {
	case value.Missing:
		if c.piped {
			c.args[len(c.nodes)](r, dot)
		}
		return datum{}
	case value.Null:
		panic(c.errorf("nil pointer evaluating interface {}.%s", c.name))
	}
	args := c.push(r, dot)
	result, done := timeMethod(r, of, c.name, args)
	if !done {
		result = c.selectByReflection(r, reflect.ValueOf(of.native(r.arena)), args)
	}
	r.arguments = r.arguments[:len(r.arguments)-len(args)]
	return result
}

func (c *call) selectByReflection(r *run, of reflect.Value, args []datum) datum {
	if method := of.MethodByName(c.name); method.IsValid() {
		return c.byReflection(r, method, args)
	}
	var found reflect.Value
	switch within := reflect.Indirect(of); {
	case within.Kind() == reflect.Map:
		found = within.MapIndex(reflect.ValueOf(c.name))
	case within.Kind() == reflect.Struct && within.FieldByName(c.name).IsValid() && within.FieldByName(c.name).CanInterface():
		found = within.FieldByName(c.name)
	default:
		panic(c.errorf("can't evaluate field %s in type %s", c.name, of.Type()))
	}
	if len(args) > 0 {
		panic(c.errorf("%s is not a method but has arguments", c.name))
	}
	return reflectedDatum(found)
}

func (c *call) byReflection(r *run, function reflect.Value, args []datum) datum {
	signature := function.Type()
	last, results := signature.NumIn()-1, signature.NumOut()
	switch {
	case !c.fits(signature) && signature.IsVariadic():
		panic(c.errorf("wrong number of args for %s: want at least %d got %d", c.name, last, len(args)))
	case !c.fits(signature):
		panic(c.errorf("wrong number of args for %s: want %d got %d", c.name, last+1, len(args)))
	case results != 1 && (results != 2 || signature.Out(1) != reflect.TypeFor[error]()):
		panic(c.errorf("%s does not give one value", c.name))
	}
	converted := make([]reflect.Value, 0, 8)
	for i, arg := range args {
		wanted := signature.In(min(i, last))
		if signature.IsVariadic() && i >= last {
			wanted = wanted.Elem()
		}
		converted = append(converted, c.convert(r, i, arg, wanted))
	}
	out := function.Call(converted)
	if results == 2 && !out[1].IsNil() {
		panic(c.failed(out[1].Interface().(error)))
	}
	return reflectedDatum(out[0])
}

// convert gives argument number i the type of its parameter. Only a literal number may change its type.
func (c *call) convert(r *run, i int, arg datum, wanted reflect.Type) reflect.Value {
	at, zero := c.site, reflect.Zero(wanted)
	if i < len(c.nodes) {
		at.node = c.nodes[i]
	}
	if literal, ok := at.node.(*parse.NumberNode); ok && literal.IsInt && zero.CanInt() {
		return reflect.ValueOf(literal.Int64).Convert(wanted)
	} else if ok && literal.IsFloat && zero.CanFloat() {
		return reflect.ValueOf(literal.Float64).Convert(wanted)
	}
	switch v, kind := reflect.ValueOf(arg.native(r.arena)), wanted.Kind(); {
	case v.IsValid() && v.Type().AssignableTo(wanted):
		return v
	case v.IsValid():
		panic(at.errorf("wrong type for value; expected %s; got %s", wanted, v.Type()))
	case kind == reflect.Interface:
	case arg.Kind() == value.Null:
		panic(at.errorf("wrong type for value; expected %s; got interface {}", wanted))
	case kind != reflect.Map && kind != reflect.Slice && kind != reflect.Pointer:
		panic(at.errorf("invalid value; expected %s", wanted))
	}
	return zero
}
