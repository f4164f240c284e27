package engine

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"runnel/internal/assets"
	"runnel/internal/ruleset"
	"runnel/planner/graph"
	"runnel/sql/value"
)

// ModelNames returns those of all models.
func (e *Engine) ModelNames() []string {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return slices.Sorted(maps.Keys(e.models))
}

// Model returns a model, which must not be changed.
func (e *Engine) Model(name string) (*assets.Model, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if e.models[name] == nil {
		return nil, notFound("model", name)
	}
	return e.models[name], nil
}

// CreateModel adds a model that has its name in it, and returns that.
func (e *Engine) CreateModel(text []byte) (string, error) {
	m, err := assets.ParseModel(text)
	if err != nil {
		return "", err
	}
	return m.Name, e.create(ruleset.Key{Kind: ruleset.Model, Name: m.Name}, text, func(d *draft) bool { return d.models.get(m.Name) != nil })
}

func (e *Engine) create(key ruleset.Key, text []byte, exists func(*draft) bool) error {
	return e.apply(func(d *draft) error {
		if exists(d) {
			return fmt.Errorf("%v already exists", key)
		}
		return d.put(key, string(text))
	})
}

// PutModel creates or replaces a model. The tasks and the properties that are as they were keep their state and values.
func (e *Engine) PutModel(name string, text []byte) error {
	return e.apply(func(d *draft) error { return d.putModel(name, text) })
}

// putModel adds a model to the draft. Its tasks are checked when the draft is prepared.
func (d *draft) putModel(name string, text []byte) error {
	m, err := assets.ParseModel(text)
	if err = cmp.Or(err, checkName("model", name)); err != nil {
		return err
	} else if m.Name != "" && m.Name != name {
		return fmt.Errorf("the body has the name %s, not %s", value.Excerpt(m.Name, longestName), name)
	}
	if m.Name = name; !bytes.Equal(toJSON(m), toJSON(d.models.get(name))) {
		d.models.changes[name] = m
	}
	return nil
}

// DeleteModel deletes a model that has no assets, with its tasks.
func (e *Engine) DeleteModel(name string) error {
	return e.apply(func(d *draft) error {
		if d.models.get(name) == nil {
			return notFound("model", name)
		}
		d.models.changes[name] = nil
		return nil
	})
}

// ModelStatus is how a model is doing.
type ModelStatus struct {
	Assets int
	// Tasks has the status of the rule that runs each.
	Tasks map[string]Status
}

// ModelStatus returns how a model's tasks are doing.
func (e *Engine) ModelStatus(name string) (ModelStatus, error) {
	m, err := e.Model(name)
	if err != nil {
		return ModelStatus{}, err
	}
	status := ModelStatus{Assets: e.assetHub.Count(name), Tasks: map[string]Status{}}
	for task := range m.Tasks {
		if own, err := e.Status(assets.TaskID(name, task)); err == nil { // or it has just been deleted
			status.Tasks[task] = own
		}
	}
	return status, nil
}

// checkModels notes the faults of the assets and tasks that the draft bears on, and adds the rules of those tasks.
func (d *draft) checkModels() {
	d.checkAssets()
	if len(d.models.changes)+len(d.flows.changes) == 0 {
		return
	}
	for name := range d.models.changes {
		for task := range cmp.Or(d.models.base[name], new(assets.Model)).Tasks {
			d.rules.changes[assets.TaskID(name, task)] = nil // unless it is put again
		}
	}
	for _, name := range d.models.names() {
		m := d.models.get(name)
		var faults []string
		for _, task := range slices.Sorted(maps.Keys(m.Tasks)) {
			flow := m.Tasks[task].Flow
			_, flowChanges := d.flows.changes[flow]
			if d.models.changes[name] == nil && !flowChanges {
				continue
			}
			switch err := d.putTask(m, task); {
			case err == nil:
			case d.models.changes[name] == nil:
				d.blameFlow(flow, fmt.Sprintf("task %s of model %s", task, name), err)
			default:
				faults = append(faults, fmt.Sprintf("task %s: %s", task, oneLine(err)))
			}
		}
		if faults != nil {
			d.note(ruleset.Model, name, errors.New(strings.Join(faults, "\n")))
		}
	}
}

// wantModel adds the keys of a model, if there is one, and of the flows that its tasks run.
func (d *draft) wantModel(name string, wanted map[ruleset.Key]bool) {
	wanted[ruleset.Key{Kind: ruleset.Model, Name: name}] = true
	for _, task := range cmp.Or(d.models.get(name), new(assets.Model)).Tasks {
		used := []string{task.Flow}
		if g, err := d.Flow(task.Flow).With(task.Params); err == nil {
			used = append(used, cmp.Or(graph.Expand(g, d, d.engine.options.GraphOperators, graph.Faults{}), new(graph.Expansion)).Used...)
		}
		for _, flow := range used {
			wanted[ruleset.Key{Kind: ruleset.Flow, Name: flow}] = true
		}
	}
}
