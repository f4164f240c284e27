package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"runnel/internal/props"
	"runnel/internal/ruleset"
	"runnel/planner/graph"
	"runnel/sql/value"
)

// params are the values in force at some place in a job.
type params struct {
	values props.Set
	// untyped has those that are text only because they came from a command line.
	untyped map[string]bool
}

func paramsOf(given map[string]string) params {
	p := params{values: props.Set{}, untyped: map[string]bool{}}
	for name, text := range given {
		p.values[name], p.untyped[name] = props.JSON(text), true
		if _, isNumber := value.ParseNumber(text); isNumber && json.Valid([]byte(text)) || isBoolean(text) {
			p.values[name] = json.RawMessage(text)
		}
	}
	return p
}

func textOf(given json.RawMessage) (text string) {
	if given[0] != '"' || json.Unmarshal(given, &text) != nil {
		return string(given)
	}
	return text
}

func (p params) texts() map[string]string {
	texts := map[string]string{}
	for name, given := range p.values {
		texts[name] = textOf(given)
	}
	return texts
}

func (p params) clone() params { return params{maps.Clone(p.values), maps.Clone(p.untyped)} }

// with sets some, whose values can use those from before.
func (p params) with(set props.Set) params {
	inner := p.clone()
	for name, given := range set {
		inner.values[name], inner.untyped[name] = graph.Fill(given, p.values), false
	}
	return inner
}

// declare gives those without a value their defaults, and those from a command line the type of their defaults.
func (p params) declare(defaults props.Set) (params, error) {
	inner := p.clone()
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		switch given, preset := p.values[name], defaults[name]; {
		case given == nil && string(preset) == "null":
			return p, fmt.Errorf("the parameter %s needs a value; give --param %[1]s=VALUE", name)
		case given == nil:
			inner.values[name] = preset
		case !p.untyped[name]:
		case preset[0] == '"':
			inner.values[name] = props.JSON(textOf(given))
		case strings.ContainsAny(string(preset[:1]), "[{") && json.Valid([]byte(textOf(given))):
			inner.values[name] = json.RawMessage(strings.TrimSpace(textOf(given)))
		default:
			var err error
			if inner.values[name], err = likeDefault(given, preset); err != nil {
				return p, fmt.Errorf("the parameter %s: %w, as its default is, not %s", name, err, given)
			}
		}
	}
	return inner, fillDefaults(inner.values, slices.DeleteFunc(slices.Sorted(maps.Keys(defaults)), func(name string) bool { return p.values[name] != nil }))
}

// likeDefault refuses text in place of a number or boolean, which an expression would take for the name of a column.
func likeDefault(given, preset json.RawMessage) (json.RawMessage, error) {
	text := strings.TrimSpace(textOf(given))
	if _, isNumber := value.ParseNumber(string(preset)); isNumber {
		number, isNumber := value.ParseNumber(text)
		if !isNumber {
			return nil, errors.New("expected a number")
		}
		return number.AppendJSON(nil), nil
	} else if !isBoolean(string(preset)) {
		return given, nil
	} else if text = strings.ToLower(text); !isBoolean(text) {
		return nil, errors.New("expected true or false")
	}
	return json.RawMessage(text), nil
}

func isBoolean(text string) bool { return text == "true" || text == "false" }

// fillDefaults puts the other values into those of some names, each after the ones that it uses.
func fillDefaults(values props.Set, waiting []string) error {
	isReady := func(name string) bool {
		return !slices.ContainsFunc(reference().FindAllSubmatch(values[name], -1), func(match [][]byte) bool { return slices.Contains(waiting, string(match[1])) })
	}
	for len(waiting) > 0 {
		i := slices.IndexFunc(waiting, isReady)
		if i < 0 {
			return fmt.Errorf("the parameter %s needs a value, since its default goes round in a circle", waiting[0])
		}
		values[waiting[i]] = graph.Fill(values[waiting[i]], values)
		waiting = slices.Delete(waiting, i, i+1)
	}
	return nil
}

// declared adds the names of the parameters that a rule, flow, job or step has, and those within it.
func declared(item json.RawMessage, names map[string]bool) {
	var outline struct {
		Params, Steps props.Set
		Rule, Job     json.RawMessage
	}
	if json.Unmarshal(item, &outline) != nil {
		return // it is a statement, or is refused later
	}
	for name := range outline.Params {
		names[name] = true
	}
	for _, inner := range append(slices.Collect(maps.Values(outline.Steps)), outline.Rule, outline.Job) {
		declared(inner, names)
	}
}

// fill returns an item with the values put in.
func (p params) fill(kind ruleset.Kind, text string) (string, error) {
	switch kind {
	case ruleset.Stream:
		return graph.FillSQL(text, p.values), nil
	case ruleset.Rule, ruleset.Flow:
		written, err := props.Parse([]byte(text))
		if err == nil {
			written, err = p.fillFlow(written, kind == ruleset.Flow)
		}
		return string(props.JSON(written)), err
	}
	return string(graph.Fill(json.RawMessage(text), p.values)), nil
}

// fillFlow makes a rule of a rule or flow. Of a stored flow it leaves its own parameters for the node that runs it.
func (p params) fillFlow(written props.Set, stored bool) (_ props.Set, err error) {
	var flow struct {
		Description string       `json:"description"`
		Params      props.Set    `json:"params"`
		Graph       *graph.Graph `json:"graph"`
	}
	own, rest := written.Split([]string{"params", "graph", "description"})
	if err := props.Decode(own, &flow); err != nil {
		return nil, err
	}
	if stored {
		p, rest["params"], rest["description"] = p.clone(), props.JSON(flow.Params), props.JSON(flow.Description)
		maps.DeleteFunc(p.values, func(name string, _ json.RawMessage) bool { return flow.Params[name] != nil })
	} else if p, err = p.declare(flow.Params); err != nil {
		return nil, err
	}
	for name, given := range rest {
		if rest[name] = graph.Fill(given, p.values); strings.EqualFold(name, "sql") && given[0] == '"' {
			rest[name] = props.JSON(graph.FillSQL(textOf(given), p.values))
		}
	}
	if flow.Graph != nil {
		flow.Graph, err = (&graph.Flow{Params: p.values, Graph: flow.Graph}).With(nil)
		rest["graph"] = props.JSON(flow.Graph)
	}
	return rest, err
}
