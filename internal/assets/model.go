// Package assets has models, and the latest values of their instances.
//
// Each model has a journal. An update goes into it as a message for the model's tasks, whose topic is the
// asset's id, and as a position for each value. So checkpoints store the values, and no update needs a commit.
package assets

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"runnel/internal/props"
	"runnel/internal/suggest"
	"runnel/sql/value"
)

// Connector is the name of the source and of the action.
const Connector = "asset"

// TimeColumn has an update's time in its message. No property can have its name.
const TimeColumn = "$time"

const mostProperties, mostTasks = 1000, 100

// Model is a kind of asset.
type Model struct {
	Name        string              `json:"name"`
	Description string              `json:"description,omitempty"`
	Properties  map[string]Property `json:"properties"`
	Tasks       map[string]Task     `json:"tasks"`
}

// Property is a value that each asset of a model can have.
type Property struct {
	Type        Type   `json:"type" required:"true" choices:"STRING INTEGER DOUBLE OBJECT"`
	Unit        string `json:"unit,omitempty"`
	Description string `json:"description,omitempty"`
}

// Task runs a stored flow on the updates of each asset.
type Task struct {
	Flow   string    `json:"flow" required:"true"`
	Params props.Set `json:"params,omitempty"`
	// Inputs and Outputs have the property for each param.
	Inputs  map[string]string `json:"inputs"`
	Outputs map[string]string `json:"outputs"`
	// Options are those of a rule.
	Options props.Set `json:"options,omitempty"`
}

// Port is what an asset input or output of a flow declares.
type Port struct {
	Param     string `json:"param" required:"true" doc:"The column that has the value. A model's task binds it to a property."`
	ParamType Type   `json:"paramType" required:"true" choices:"STRING INTEGER DOUBLE OBJECT" doc:"The type that this property must have."`
}

// Asset is an instance of a model.
type Asset struct {
	ID          string `json:"id"`
	Model       string `json:"model" required:"true"`
	Description string `json:"description,omitempty"`
}

// ParseModel checks all of a model that does not depend on flows, apart from its own name.
func ParseModel(text []byte) (*Model, error) {
	var written struct {
		Name        string    `json:"name"`
		Description string    `json:"description"`
		Properties  props.Set `json:"properties"`
		Tasks       props.Set `json:"tasks"`
	}
	if err := decode(text, &written); err != nil {
		return nil, err
	} else if len(written.Properties) > mostProperties || len(written.Tasks) > mostTasks {
		return nil, fmt.Errorf("a model can have %d properties and %d tasks", mostProperties, mostTasks)
	}
	m := &Model{Name: written.Name, Description: written.Description}
	var errProperties, errTasks error
	m.Properties, errProperties = decodeEach[Property]("property", written.Properties)
	m.Tasks, errTasks = decodeEach[Task]("task", written.Tasks)
	if err := errors.Join(errProperties, errTasks); err != nil {
		return nil, err
	}
	return m, m.checkCycles()
}

func decode[T any](text []byte, target *T) error {
	set, err := props.Parse(text)
	if err != nil {
		return err
	}
	return props.Decode(set, target)
}

func decodeEach[T any](what string, written props.Set) (decoded map[string]T, err error) {
	decoded = map[string]T{}
	folded := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		var item T
		if failure := CheckName(what, name); failure != nil {
			err = errors.Join(err, failure)
		} else if other := folded[strings.ToLower(name)]; other != "" {
			err = errors.Join(err, fmt.Errorf("%s %s: it differs from %s only in case", what, name, other))
		} else if failure := decode(written[name], &item); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s %s: %w", what, name, failure))
		}
		decoded[name], folded[strings.ToLower(name)] = item, name
	}
	return decoded, err
}

// ParseAsset does not check the id, which may be given elsewhere.
func ParseAsset(text []byte) (*Asset, error) {
	a := new(Asset)
	return a, decode(text, a)
}

// CheckName checks the name of a property, a task or a param.
func CheckName(what, name string) error { return checkWord(what, name, "_-", 64) }

// CheckID checks an asset's id, which is often a device's address or serial number.
func CheckID(id string) error { return checkWord("asset", id, "_-.:", 128) }

func checkWord(what, word, signs string, longest int) error {
	foreign := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune(signs, r)
	}
	if word == "" || len(word) > longest || strings.ContainsFunc(word, foreign) || strings.IndexAny(word, signs) == 0 {
		return fmt.Errorf("%s %q: use letters, digits and, after the first, any of %s, up to %d bytes", what, value.Excerpt(word, 60), signs, longest)
	}
	return nil
}

// Bind returns the property that one of a task's two lists has for a port.
func (m *Model) Bind(port Port, list string, bound map[string]string) (string, error) {
	name, isBound := bound[port.Param]
	switch property, exists := m.Properties[name]; {
	case !isBound:
		return "", fmt.Errorf("%s: %s is bound to no property", list, port.Param)
	case !exists:
		return "", fmt.Errorf("%s: %w", list, m.noProperty(name))
	case property.Type != port.ParamType:
		return "", fmt.Errorf("%s: %s has the type %s, but the property %s has %s", list, port.Param, port.ParamType, name, property.Type)
	}
	return name, nil
}

func (m *Model) noProperty(name string) error {
	return fmt.Errorf("model %s has no property %q%s", m.Name, value.Excerpt(name, 64), suggest.Hint(name, slices.Sorted(maps.Keys(m.Properties))))
}

func (m *Model) checkCycles() error {
	names, cleared := slices.Sorted(maps.Keys(m.Tasks)), map[string]bool{}
	var visit func(path []string, name string) error
	visit = func(path []string, name string) error {
		if i := slices.Index(path, name); i >= 0 {
			return fmt.Errorf("updates could go round for ever, from task %s to %s", strings.Join(path[i:], " to "), name)
		}
		for i := 0; !cleared[name] && i < len(names); i++ {
			if m.Tasks[name].feeds(m.Tasks[names[i]]) {
				if err := visit(append(path, name), names[i]); err != nil {
					return err
				}
			}
		}
		cleared[name] = true
		return nil
	}
	for _, name := range names {
		if err := visit(nil, name); err != nil {
			return err
		}
	}
	return nil
}

func (t Task) feeds(other Task) bool {
	written := map[string]bool{}
	for _, property := range t.Outputs {
		written[property] = true
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(other.Inputs)), func(property string) bool { return written[property] })
}

// taskSeparator is in no name of a model, and in no id that a user can give a rule.
const taskSeparator = "."

// TaskID returns the id of the rule that runs a task.
func TaskID(model, task string) string { return model + taskSeparator + task }

// ModelOf returns the model whose task a rule runs, or "".
func ModelOf(rule string) string {
	if model, _, isTask := strings.Cut(rule, taskSeparator); isTask {
		return model
	}
	return ""
}
