package engine

import (
	"errors"
	"maps"
	"slices"

	"runnel/internal/props"
	"runnel/internal/ruleset"
	"runnel/internal/store"
)

// Retag changes a rule's tags, and leaves it running as it is.
func (e *Engine) Retag(id string, change func(tags []string) []string) error {
	e.change.Lock()
	defer e.change.Unlock()
	r := e.rules[id]
	if r == nil {
		return notFound("rule", id)
	} else if err := refuseTask(id); err != nil {
		return err
	}
	written, err := props.Parse(r.Definition)
	if err != nil {
		return err
	}
	retagged := r.storedRule
	retagged.Definition = props.JSON(props.Set{"tags": props.JSON(change(slices.Clone(r.labels(id).Tags)))}.Over(written))
	if err := e.options.Store.Commit([]store.Write{{Bucket: store.Rules, Key: id, Value: props.JSON(retagged)}}); err != nil {
		return errorOf(ErrUnavailable, "nothing was changed, because the store cannot be written: %w", err)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	r.storedRule = retagged
	r.knownLabels.Store(nil)
	return nil
}

// Tagged returns the rules that have all of some tags.
func (e *Engine) Tagged(tags []string) []string {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(e.rules)), func(id string) bool {
		own := e.rules[id].labels(id).Tags
		return slices.ContainsFunc(tags, func(tag string) bool { return !slices.Contains(own, tag) })
	})
}

// CommandAll starts or stops rules in one change, and returns why some could not be.
func (e *Engine) CommandAll(ids []string, command Command) map[string]error {
	failures := map[string]error{}
	for {
		err := e.apply(func(d *draft) error {
			for _, id := range ids {
				if failures[id] == nil {
					d.note(ruleset.Rule, id, d.command(id, command))
				}
			}
			return nil
		})
		faults, _ := errors.AsType[ruleset.Faults](err)
		before := len(failures)
		for _, id := range ids {
			if own := faults[ruleset.Key{Kind: ruleset.Rule, Name: id}]; own != nil {
				failures[id] = own
			}
		}
		if len(failures) > before {
			continue
		}
		for _, id := range ids {
			if err != nil && failures[id] == nil {
				failures[id] = err
			}
		}
		return failures
	}
}
