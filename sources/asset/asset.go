// Package asset declares the input of a flow that a model's task runs.
package asset

import (
	"errors"

	"runnel/internal/assets"
	"runnel/internal/props"
	"runnel/sources"
	"runnel/sql"
)

var errUnbound = errors.New("an asset input belongs in a stored flow, and gets its rows once a task of a model binds it to a property")

// Type declares the source. A task puts its model's journal in the place of each such node, so none is ever started.
func Type() sources.Type {
	return sources.Type{
		Name: assets.Connector, Declaration: props.Declared[assets.Port](), Inherit: props.Set.Over, Defaults: props.Set{},
		Doc:           "Takes each new value of a property, in a flow that a task of a model runs.",
		DatasourceDoc: "Not used.",
		CheckSettings: func(set props.Set) error { return props.Decode(set, new(assets.Port)) },
		Check:         func(*sql.Stream, props.Set) (sources.Starter, error) { return nil, errUnbound },
	}
}
