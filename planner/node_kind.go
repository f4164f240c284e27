package planner

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"runnel/internal/props"
)

// OperatorKind declares a nodeType.
type OperatorKind struct {
	Name, Doc string
	// Shelf is where an editor has it: transform or advanced.
	Shelf    string
	Blocking bool
	// Outputs labels its outputs, if it has several that are fixed. OutputsFrom names the list that has one for each item, and one more.
	Outputs     []string
	OutputsFrom string
	props.Declaration
	plan func(*nodeBuilder)
	// timeOf, if it is set, returns the kind of time that some properties ask for, or false if they need none.
	timeOf func(props.Set) (kind string, timed bool)
}

// ErrorRoute is the property that every source and operator has.
type ErrorRoute struct {
	ErrorTo string `json:"errorTo" doc:"A node that gets each row that this one fails on, with the reason in the column error."`
}

type everyOperator struct {
	ErrorRoute
	_ struct{} `group:"Every operator"`
	_ struct{} `amend:"errorTo"`
}

func declareOperator[T any](kind OperatorKind, plan func(*nodeBuilder, *T)) *OperatorKind {
	kind.Declaration, kind.Shelf = props.Declared[T](), cmp.Or(kind.Shelf, "transform")
	kind.Properties = append(kind.Properties, props.Declared[everyOperator]().Properties...)
	kind.plan = func(n *nodeBuilder) {
		properties := new(T)
		if err := props.Decode(n.Props, properties); err != nil {
			n.fault("", err)
		} else {
			plan(n, properties)
		}
	}
	return &kind
}

// OperatorKinds returns those that a graph can have.
var OperatorKinds func() []*OperatorKind

func init() {
	OperatorKinds = sync.OnceValue(func() []*OperatorKind { return slices.Concat(rowKinds(), keyedKinds(), windowedKinds()) })
}

func operatorKind(nodeType string) *OperatorKind {
	if i := slices.IndexFunc(OperatorKinds(), func(kind *OperatorKind) bool { return strings.EqualFold(kind.Name, nodeType) }); i >= 0 {
		return OperatorKinds()[i]
	}
	return nil
}
