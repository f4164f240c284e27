// Package funcs declares the dialect's functions, each once: its checks, its
// entry in the manual and its tested example all come from its Func.
package funcs

import (
	"errors"
	"fmt"
	"strings"

	"runnel/sql/value"
)

// Call computes a function. The arguments have been checked against the
// Params, and the slice is reused after the call.
type Call func(ctx *Context, args []value.Value) (value.Value, error)

// Func declares a function. One without Call, Prepare, Aggregate or Analytic needs the plan around it, and is the planner's.
type Func struct {
	Name string
	// Also has other names of the same function.
	Also   []string
	Params []Param
	Doc    string
	// Example is an expression, and Gives is its result as JSON. The manual says on which rows and at what time.
	Example, Gives string
	// Volatile says that it can give another result when called again on the same row.
	Volatile bool

	// Call makes it a scalar function. A null argument gives null without a call, unless its Param is Nullable.
	Call Call
	// Prepare is used in place of Call by a function that has work to do when
	// the rule is created. An argument that is not a literal is Missing.
	Prepare func(literals []value.Value) (Call, error)
	// Aggregate and Analytic are like Prepare, for functions of many rows.
	Aggregate func(literals []value.Value) (*Aggregator, error)
	Analytic  func(literals []value.Value) (Step, error)
}

// Param declares an argument.
type Param struct {
	Name     string
	Type     Type
	Optional bool
	// Repeats lets the last Param take any number of further arguments.
	Repeats  bool
	Nullable bool
	// Literal demands that the argument is written out in the rule.
	Literal bool
}

// Type is what an argument must be.
type Type uint8

// The types of arguments.
const (
	Any     Type = iota
	Number       // an Int or a Float
	Integer      // arrives as an Int
	Text         // arrives as Text; numbers and booleans are turned into it
	Boolean
	Array  // arrives opened, so that Elements costs nothing
	Object // arrives opened, so that Members costs nothing
	Time   // arrives as a Time; milliseconds and text are turned into one
)

func (t Type) String() string {
	return [...]string{"any value", "a number", "a whole number", "text", "true or false", "an array", "an object", "a datetime"}[t]
}

// Convert returns an argument that is not null in the form that the function expects.
func (p *Param) Convert(arg value.Value, arena *value.Arena) (value.Value, error) {
	switch kind := arg.Kind(); p.Type {
	case Any:
		return arg, nil
	case Number:
		if arg.IsNumber() {
			return arg, nil
		}
	case Integer:
		if kind == value.Int {
			return arg, nil
		}
		if whole, ok := arg.Whole(); ok {
			return value.NewInt(whole), nil
		}
	case Text:
		if kind == value.Text {
			return arg, nil
		}
		if kind < value.Array {
			return arg.Cast(value.Text, arena)
		}
	case Boolean:
		if kind == value.Bool {
			return arg, nil
		}
	case Array:
		if kind == value.Array {
			return value.NewArray(arg.Elements(arena)), nil
		}
	case Object:
		if kind == value.Object {
			return arg.Opened(arena), nil
		}
	case Time:
		return arg.Cast(value.Time, arena)
	}
	return value.Value{}, fmt.Errorf("%s must be %v, not %v", p.Name, p.Type, arg)
}

// Param returns the declaration of argument number i, from 0.
func (f *Func) Param(i int) *Param { return &f.Params[min(i, len(f.Params)-1)] }

// CheckCount refuses a wrong number of arguments.
func (f *Func) CheckCount(count int) error {
	tooFew := count < len(f.Params) && !f.Params[count].Optional
	tooMany := count > len(f.Params) && (len(f.Params) == 0 || !f.Param(count).Repeats)
	if tooFew || tooMany {
		return errors.New("wrong number of arguments; write " + f.Signature())
	}
	return nil
}

// Signature returns how the function is called, such as round(x[, places]).
func (f *Func) Signature() string {
	var list, closers strings.Builder
	for i, param := range f.Params {
		if param.Optional {
			list.WriteString("[")
			closers.WriteString("]")
		}
		if i > 0 {
			list.WriteString(", ")
		}
		if list.WriteString(param.Name); param.Repeats {
			list.WriteString(", ...")
		}
	}
	return f.Name + "(" + list.String() + closers.String() + ")"
}
