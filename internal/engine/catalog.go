package engine

import (
	"encoding/json"
	"errors"
	"fmt"

	"runnel/internal/assets"
	"runnel/internal/props"
	"runnel/internal/store"
	"runnel/sql"
)

// catalog is what users have defined. In the store a stream is its statement,
// and the others are JSON: a storedRule, a set of properties under "type/name", a Connection, a flow as it was written, a Model and an Asset.
type catalog struct {
	streams     map[string]*sql.Stream
	rules       map[string]*rule
	confKeys    map[string]*props.Set
	connections map[string]*connection
	flows       map[string]*flow
	models      map[string]*assets.Model
	assets      map[string]*assets.Asset
}

func (e *Engine) load() error {
	var errStreams, errRules, errConfKeys, errConnections, errFlows, errModels, errAssets error
	e.streams, errStreams = loadBucket(e, store.Streams, func(text []byte) (*sql.Stream, error) {
		return sql.ParseStream(string(text), sql.NoLimits) // it was accepted, perhaps under higher ones than today's
	})
	e.rules, errRules = loadBucket(e, store.Rules, fromJSON[rule])
	e.confKeys, errConfKeys = loadBucket(e, store.ConfKeys, fromJSON[props.Set])
	e.connections, errConnections = loadBucket(e, store.Connections, fromJSON[connection])
	e.flows, errFlows = loadBucket(e, store.Flows, parseFlow)
	e.models, errModels = loadBucket(e, store.Models, fromJSON[assets.Model])
	e.assets, errAssets = loadBucket(e, store.Assets, fromJSON[assets.Asset])
	if err := errors.Join(errStreams, errRules, errConfKeys, errConnections, errFlows, errModels, errAssets); err != nil {
		return err
	}
	for id, r := range e.rules {
		if r.Running {
			e.failed[id] = true // until it has been started
		}
	}
	for _, c := range e.connections {
		e.connect(c)
	}
	return nil
}

func loadBucket[T any](e *Engine, bucket store.Bucket, parse func([]byte) (*T, error)) (map[string]*T, error) {
	stored, err := e.options.Store.All(bucket)
	if err != nil {
		return nil, err
	}
	loaded := make(map[string]*T, len(stored))
	for key, text := range stored {
		if loaded[key], err = parse(text); err != nil {
			return nil, fmt.Errorf("%s/%s in the store: %w", bucket, key, err)
		}
	}
	return loaded, nil
}

func fromJSON[T any](text []byte) (*T, error) {
	parsed := new(T)
	return parsed, json.Unmarshal(text, parsed)
}

func toJSON[T any](item *T) []byte { return props.JSON(item) }
