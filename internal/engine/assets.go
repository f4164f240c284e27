package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"runnel/internal/assets"
	"runnel/internal/ruleset"
	"runnel/internal/suggest"
	"runnel/internal/textfile"
	"runnel/sql/value"
)

// AssetState is an asset with its latest values.
type AssetState struct {
	assets.Asset
	Properties map[string]assets.Reading `json:"properties"`
}

// Asset returns an asset as it is now.
func (e *Engine) Asset(id string) (AssetState, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if e.assets[id] == nil {
		return AssetState{}, notFound("asset", id)
	}
	return AssetState{*e.assets[id], e.assetHub.Readings(id)}, nil
}

// Assets returns by id up to so many assets that come after an id: those of one model or, given "", of all.
func (e *Engine) Assets(model, after string, limit int) ([]AssetState, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if model != "" && e.models[model] == nil {
		return nil, notFound("model", model)
	}
	// Only a page's worth is ever sorted: an id past the end of a full page cannot be on it.
	var ids []string
	pageEnd := ""
	for id, a := range e.assets {
		if id <= after || pageEnd != "" && id > pageEnd || model != "" && a.Model != model {
			continue
		}
		if ids = append(ids, id); len(ids)/2 > limit {
			slices.Sort(ids)
			ids, pageEnd = ids[:limit], ids[limit]
		}
	}
	slices.Sort(ids)
	list := []AssetState{}
	for _, id := range ids[:min(limit, len(ids))] {
		list = append(list, AssetState{*e.assets[id], e.assetHub.Readings(id)})
	}
	return list, nil
}

// CreateAsset adds an asset that has its id in it, and returns that.
func (e *Engine) CreateAsset(text []byte) (string, error) {
	a, err := assets.ParseAsset(text)
	if err != nil {
		return "", err
	}
	return a.ID, e.create(ruleset.Key{Kind: ruleset.Asset, Name: a.ID}, text, func(d *draft) bool { return d.assets.get(a.ID) != nil })
}

// PutAsset creates or replaces an asset, which keeps its values unless its model is another.
func (e *Engine) PutAsset(id string, text []byte) error {
	return e.apply(func(d *draft) error { return d.putAsset(id, text) })
}

func (d *draft) putAsset(id string, text []byte) error {
	a, err := assets.ParseAsset(text)
	if err = cmp.Or(err, assets.CheckID(id)); err != nil {
		return err
	} else if a.ID != "" && a.ID != id {
		return fmt.Errorf("the body has the id %s, not %s", value.Excerpt(a.ID, longestName), id)
	}
	if a.ID = id; d.assets.get(id) == nil || *d.assets.get(id) != *a {
		d.assets.changes[id] = a
	}
	return nil
}

// DeleteAsset deletes an asset with its values.
func (e *Engine) DeleteAsset(id string) error {
	return e.apply(func(d *draft) error {
		if d.assets.get(id) == nil {
			return notFound("asset", id)
		}
		d.assets.changes[id] = nil
		return nil
	})
}

// checkAssets notes the assets that would be without their model.
func (d *draft) checkAssets() {
	for id, a := range d.assets.changes {
		// A model that has a fault of its own is not blamed on each of its assets.
		if a != nil && d.models.get(a.Model) == nil && d.faults[ruleset.Key{Kind: ruleset.Model, Name: a.Model}] == nil {
			d.note(ruleset.Asset, id, fmt.Errorf("there is no model %q%s", value.Excerpt(a.Model, longestName), suggest.Hint(a.Model, d.models.names())))
		}
	}
	if !d.models.deletes() {
		return
	}
	for _, id := range d.assets.names() {
		if model := d.assets.get(id).Model; d.models.get(model) == nil && d.assets.changes[id] == nil {
			d.note(ruleset.Model, model, errorOf(ErrInUse, "model %s is used by asset %s", model, id))
		}
	}
}

// SetProperties returns once an update, which is a JSON object, is in the journal. Its time is in Unix milliseconds, or 0 for now.
func (e *Engine) SetProperties(id string, text []byte, at int64) error {
	arena := new(value.Arena)
	values, err := value.ParseJSON(textfile.Decode(text), e.options.JSONDepth, arena)
	if err != nil {
		return err
	} else if values.Kind() != value.Object {
		return errors.New(`expected an object of properties, such as {"temperature": 21.5}`)
	}
	e.mu.RLock()
	defer e.mu.RUnlock()
	if e.assets[id] == nil {
		return notFound("asset", id)
	}
	err = e.assetHub.Set(&assets.Update{Asset: []byte(id), Values: values.Members(arena), Time: at})
	if errors.Is(err, assets.ErrUnwritable) {
		return errorOf(ErrUnavailable, "%w", err)
	}
	return err
}
