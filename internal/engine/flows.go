package engine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"runnel/internal/props"
	"runnel/internal/ruleset"
	"runnel/planner/graph"
	"runnel/sql/value"
)

// flow is a stored graph, for rules to run as a step.
type flow struct {
	graph.Flow
	written props.Set
}

func parseFlow(text []byte) (*flow, error) {
	parsed, written, err := graph.ParseFlow(text)
	if err != nil {
		return nil, err
	}
	return &flow{*parsed, written}, nil
}

func (f *flow) text() []byte { return props.JSON(f.written) }

func (f *flow) masked() json.RawMessage {
	shown, _ := parseFlow(f.text()) // it has been parsed before
	shown.Graph.Mask()
	return props.JSON(shown.Graph.Rewrite(shown.written))
}

// Flow implements graph.Library.
func (d *draft) Flow(name string) *graph.Flow {
	if f := d.flows.get(name); f != nil {
		return &f.Flow
	}
	return nil
}

// FlowNames implements graph.Library.
func (d *draft) FlowNames() []string { return d.flows.names() }

// FlowNames returns those of the stored flows.
func (e *Engine) FlowNames() []string {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return e.newDraft().FlowNames()
}

// Flow returns a flow as it was written, with its secrets masked.
func (e *Engine) Flow(name string) (json.RawMessage, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if e.flows[name] == nil {
		return nil, notFound("flow", name)
	}
	return e.flows[name].masked(), nil
}

// CreateFlow adds a flow that has its name in it, and returns that.
func (e *Engine) CreateFlow(text []byte) (string, error) {
	f, err := parseFlow(text)
	if err != nil {
		return "", err
	}
	return f.Name, e.apply(func(d *draft) error {
		if d.flows.get(f.Name) != nil {
			return fmt.Errorf("flow %s already exists", f.Name)
		}
		return d.putFlow(f.Name, text)
	})
}

// PutFlow creates or replaces a flow. All rules that use it go on with the new one, unless that would break any.
func (e *Engine) PutFlow(name string, text []byte) error {
	return e.apply(func(d *draft) error { return d.putFlow(name, text) })
}

// putFlow adds a flow to the draft. It is checked when the draft is prepared, since it may need others.
func (d *draft) putFlow(name string, text []byte) error {
	f, err := parseFlow(text)
	if err = cmp.Or(err, checkName("flow", name)); err != nil {
		return err
	} else if f.Name != "" && f.Name != name {
		return fmt.Errorf("the body has the name %s, not %s", value.Excerpt(f.Name, longestName), name)
	}
	old := cmp.Or(d.flows.get(name), new(flow))
	if err := f.Graph.Unmask(f.Graph.Connectors(), old.Graph); err != nil {
		return err
	}
	f.Name, f.written = name, props.Set{"name": props.JSON(name)}.Over(f.Graph.Rewrite(f.written))
	if !bytes.Equal(f.text(), old.text()) {
		d.flows.changes[name] = f
	}
	return nil
}

// DeleteFlow deletes a flow that nothing uses.
func (e *Engine) DeleteFlow(name string) error {
	return e.apply(func(d *draft) error {
		if d.flows.get(name) == nil {
			return notFound("flow", name)
		}
		d.flows.changes[name] = nil
		return nil
	})
}

// changedFlowIn returns a flow that a graph runs and the draft changes, or "".
func (d *draft) changedFlowIn(g *graph.Graph) string {
	if expanded := graph.Expand(g, d, d.engine.options.GraphOperators, graph.Faults{}); expanded == nil {
		return slices.Min(slices.Collect(maps.Keys(d.flows.changes))) // it may be what has made it too large
	} else if i := slices.IndexFunc(expanded.Used, func(name string) bool { _, changes := d.flows.changes[name]; return changes }); i >= 0 {
		return expanded.Used[i]
	}
	return ""
}

// blameFlow notes that a flow is deleted under one of its users, or else the error that its change gives that, if any.
func (d *draft) blameFlow(changed, user string, err error) {
	if d.flows.get(changed) == nil {
		d.note(ruleset.Flow, changed, errorOf(ErrInUse, "flow %s is used by %s", changed, user))
	} else if err != nil {
		d.note(ruleset.Flow, changed, fmt.Errorf("%s would stop working: %s", user, oneLine(err)))
	}
}

func oneLine(err error) string { return strings.ReplaceAll(err.Error(), "\n", "; ") }

// checkFlows notes the faults of the flows that change, and of all that use them, models included. It returns the running rules among those.
func (d *draft) checkFlows() (affected []string) {
	for name, f := range d.flows.changes {
		if f != nil {
			d.note(ruleset.Flow, name, d.checkFlow(&f.Flow))
		}
	}
	if d.checkModels(); len(d.flows.changes) == 0 {
		return nil
	}
	for _, name := range d.flows.names() {
		sample, _ := d.flows.get(name).Sample()
		if changed := d.changedFlowIn(sample); changed != "" && d.flows.changes[name] == nil {
			d.blameFlow(changed, "flow "+name, d.checkFlow(d.Flow(name)))
		}
	}
	for _, id := range d.rules.names() {
		r := d.rules.get(id)
		def, err := parseDefinition(r.Definition)
		if err != nil || def.Graph == nil || d.rules.changes[id] != nil {
			continue
		}
		if changed := d.changedFlowIn(def.Graph); changed != "" {
			if _, err = d.newRunner(id, r); r.runner != nil {
				affected = append(affected, id)
			} else if _, before := d.engine.newDraft().newRunner(id, r); before != nil {
				err = nil // it does not work as it is
			}
			d.blameFlow(changed, "rule "+id, err)
		}
	}
	return affected
}
