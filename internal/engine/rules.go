package engine

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"

	"runnel/internal/props"
	"runnel/planner"
	"runnel/planner/graph"
)

// mostActions keeps the work on one request small.
const mostActions = 100

// storedRule is a rule in the store.
type storedRule struct {
	Definition json.RawMessage `json:"definition"`
	Running    bool            `json:"running"`
	Temporary  bool            `json:"temporary,omitempty"`
	// Finished says that it stopped because its input had ended.
	Finished bool `json:"finished,omitempty"`
	// Started is when it was last put or started, in Unix milliseconds.
	Started int64 `json:"started"`
	// ActionKeys names each action's folder, which stays with it when the list is edited.
	ActionKeys []string `json:"actionKeys"`
}

type rule struct {
	storedRule
	// runner is nil while the rule does not run, and failure says why if it should.
	runner  *runner
	failure error
	history history
	// knownLabels spares each list a parse of the definition.
	knownLabels atomic.Pointer[Labels]
}

// CreateRule adds a rule, and returns its id.
func (e *Engine) CreateRule(text []byte) (string, error) {
	def, err := parseDefinition(text)
	if err != nil {
		return "", err
	}
	err = e.apply(func(d *draft) error {
		for n := len(e.rules) + 1; def.ID == ""; n++ {
			if id := fmt.Sprint("rule", n); d.rules.get(id) == nil {
				def.ID = id
			}
		}
		if d.rules.get(def.ID) != nil {
			return fmt.Errorf("rule %s already exists", def.ID)
		}
		return d.putRule(def)
	})
	return def.ID, err
}

// PutRule creates or replaces a rule. Each message goes to the old version or the new, and none to both.
func (e *Engine) PutRule(id string, text []byte) error {
	def, err := parseDefinitionOf(id, text)
	if err != nil {
		return err
	}
	return e.apply(func(d *draft) error { return d.putRule(def) })
}

// putRule adds a rule to the draft. One that is to run is checked when the draft is prepared.
func (d *draft) putRule(def *definition) error {
	if err := checkName("rule", def.ID); err != nil {
		return err
	}
	r, err := d.newRule(def)
	if err != nil {
		return err
	}
	if d.rules.changes[def.ID] = r; !r.Running {
		_, err = d.newRunner(def.ID, r)
	}
	return err
}

func (d *draft) newRule(def *definition) (*rule, error) {
	if len(def.actions()) > mostActions {
		return nil, fmt.Errorf("a rule can have at most %d actions", mostActions)
	}
	var before []actionDef
	var beforeKeys []string
	var beforeGraph *graph.Graph
	if old := d.rules.get(def.ID); old != nil {
		if oldDef, err := parseDefinition(old.Definition); err == nil {
			before, beforeKeys, beforeGraph = oldDef.actions(), old.ActionKeys, oldDef.Graph
		}
	}
	if def.Graph != nil {
		if err := def.Graph.Unmask(def.Graph.Names(graph.Source), beforeGraph); err != nil {
			return nil, err
		}
	}
	keys, err := def.succeed(before, beforeKeys)
	if err != nil {
		return nil, err
	}
	def.set("id", props.JSON(def.ID))
	return &rule{storedRule: storedRule{
		Definition: props.JSON(def.written), Running: def.Triggered, Temporary: def.Temp, Started: time.Now().UnixMilli(), ActionKeys: keys,
	}}, nil
}

// LendSecrets gives the masked sources of a graph that is only tried the secrets of a rule's, where the server is the same.
func (e *Engine) LendSecrets(id string, g *graph.Graph) error {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if r := e.rules[id]; r != nil {
		if def, err := parseDefinition(r.Definition); err == nil {
			return g.Borrow(def.Graph)
		}
	}
	return g.Borrow(nil)
}

// ValidateRule checks a rule as starting it would, and returns the streams that it reads.
func (e *Engine) ValidateRule(text []byte) ([]string, error) {
	def, err := parseDefinition(text)
	if err != nil {
		return nil, err
	}
	if def.ID == "" {
		def.ID = rand.Text() // so that it is not taken for a new version of any rule
	}
	e.change.Lock()
	defer e.change.Unlock()
	d := e.newDraft()
	def.Triggered = true
	if err := d.putRule(def); err != nil {
		return nil, err
	}
	transitions, err := d.prepare()
	if err != nil {
		return nil, err
	}
	runner := transitions[0].next
	var streams []string
	for _, input := range runner.plan.Inputs {
		streams = append(streams, input.Stream.Label())
	}
	return streams, nil
}

// DeleteRule finishes what a rule was given, and deletes it with its state.
func (e *Engine) DeleteRule(id string) error {
	return e.apply(func(d *draft) error {
		if d.rules.get(id) == nil {
			return notFound("rule", id)
		}
		d.rules.changes[id] = nil
		return refuseTask(id)
	})
}

// Command is what can be done to a rule as it stands.
type Command int

// The commands.
const (
	Start Command = iota
	// Stop first finishes what the rule was given.
	Stop
	// Restart misses no message.
	Restart
)

// Command starts, stops or restarts a rule.
func (e *Engine) Command(id string, command Command) error {
	return e.apply(func(d *draft) error { return d.command(id, command) })
}

func (d *draft) command(id string, command Command) error {
	r, running := d.rules.get(id), command != Stop
	switch {
	case r == nil:
		return notFound("rule", id)
	case refuseTask(id) != nil:
		return refuseTask(id)
	case command == Start && r.runner != nil, command == Stop && !r.Running:
		return nil
	}
	changed := &rule{storedRule: r.storedRule}
	changed.Started, changed.Finished = time.Now().UnixMilli(), d.finished[id]
	if d.rules.changes[id] = changed; running == r.Running {
		return nil
	}
	written, err := props.Parse(r.Definition)
	changed.Running, changed.Definition = running, props.JSON(props.Set{"triggered": props.JSON(running)}.Over(written))
	return err
}

// Rule returns a rule as it was written, with its secrets masked.
func (e *Engine) Rule(id string) (json.RawMessage, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if e.rules[id] == nil {
		return nil, notFound("rule", id)
	}
	def, err := parseDefinition(e.rules[id].Definition)
	if err != nil {
		return nil, err
	}
	return def.masked(), nil
}

// Plan returns a new plan of a rule, which does not run.
func (e *Engine) Plan(id string) (*planner.Plan, error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if e.rules[id] == nil {
		return nil, notFound("rule", id)
	}
	runner, err := e.newDraft().newRunner(id, e.rules[id])
	if err != nil {
		return nil, err
	}
	return runner.plan, nil
}

// PlanQuery returns a plan that does not run, of a statement or else a graph, and the limit on the depth of payloads.
func (e *Engine) PlanQuery(id, query string, g *graph.Graph, options planner.Options) (plan *planner.Plan, jsonDepth int, err error) {
	e.mu.RLock()
	defer e.mu.RUnlock()
	plan, err = planner.Build(query, g, options, e.newDraft().setting(id, time.Now()))
	return plan, e.options.JSONDepth, err
}
