package engine

import (
	"strings"

	"runnel/internal/props"
)

func confKeyName(sourceType, key string) string { return sourceType + "/" + key }

// ConfKeys returns the settings for a type of source by key, with their secrets masked.
func (e *Engine) ConfKeys(sourceType string) (map[string]props.Set, error) {
	kind, err := e.sourceType(sourceType)
	if err != nil {
		return nil, err
	}
	e.mu.RLock()
	defer e.mu.RUnlock()
	keys := map[string]props.Set{defaultConfKey: kind.Defaults.Masked()}
	for name, settings := range e.confKeys {
		if key, ok := strings.CutPrefix(name, confKeyName(sourceType, "")); ok {
			keys[key] = settings.Masked()
		}
	}
	return keys, nil
}

// PutConfKey creates or replaces settings. The streams that use them follow at once.
func (e *Engine) PutConfKey(sourceType, key string, settings props.Set) error {
	return e.apply(func(d *draft) error { return d.putConfKey(sourceType, key, settings) })
}

func (d *draft) putConfKey(sourceType, key string, settings props.Set) error {
	kind, err := d.engine.sourceType(sourceType)
	if err != nil {
		return err
	}
	if err := checkName("confKey", key); err != nil {
		return err
	}
	name, inherited := confKeyName(sourceType, key), d.defaultSettings(kind)
	var old props.Set
	if key == defaultConfKey {
		old, inherited = kind.Defaults, kind.Defaults
	}
	if stored := d.confKeys.get(name); stored != nil {
		old = *stored
	}
	if err := settings.Unmask(old); err != nil {
		return err
	}
	d.confKeys.changes[name] = &settings
	effective, _, err := d.withConnection(sourceType, kind.Inherit(settings, inherited))
	if err != nil {
		return err
	}
	return kind.CheckSettings(effective)
}

// DeleteConfKey deletes settings. The streams that use them go back to the default ones.
func (e *Engine) DeleteConfKey(sourceType, key string) error {
	return e.apply(func(d *draft) error {
		name := confKeyName(sourceType, key)
		if d.confKeys.get(name) == nil {
			return notFound("confKey", key)
		}
		d.confKeys.changes[name] = nil
		return nil
	})
}
