package props

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type column struct {
	Name string `json:"name" required:"true" doc:"Its name."`
	Kind string `json:"kind" default:"text" choices:"text number"`
}

type login struct {
	_        struct{} `group:"Login"`
	Password string   `json:"password"`
	Retries  int      `json:"retries" default:"3" doc:"Tries."`
}

type nest struct {
	login
	Columns []column           `json:"columns"`
	Key     column             `json:"key"`
	Order   *column            `json:"order"`
	Weights map[string]float64 `json:"weights"`
	Every   Duration           `json:"every" default:"1s"`
	Rest    Set                `json:"rest"`
	_       struct{}           `amend:"retries" default:"5"`
}

func TestStructsWithinGetDefaultsAndChoices(t *testing.T) {
	var got nest
	require.NoError(t, Decode(parse(t, `{"columns": [{"NAME": "a"}, {"name": "b", "kind": "Number"}], "order": {"name": "c"}}`), &got))
	assert.Equal(t, nest{
		login: login{Retries: 5}, Columns: []column{{"a", "text"}, {"b", "number"}}, Key: column{Kind: "text"}, Order: &column{"c", "text"}, Every: 1e9,
	}, got)
}

func TestAFaultInAStructWithinSaysWhereItIs(t *testing.T) {
	for given, want := range map[string]string{
		`{"columns": [{"name": "a"}, {"nme": "b"}]}`: `columns[1]: unknown property "nme"; did you mean "name"?`,
		`{"columns": [null]}`:                        "columns[0]: name is required",
		`{"columns": {}}`:                            "columns: expected a list, each item an object, but found a JSON object",
		`{"key": {"name": "a", "kind": "date"}}`:     `key: kind: "date" is not one of text, number`,
		`{"order": {"name": 1}}`:                     "order: name: expected text, but found a JSON number",
		`{"order": "a"}`:                             "order: expected an object, but found a JSON string",
	} {
		assert.EqualError(t, Decode(parse(t, given), new(nest)), want)
	}
}

func TestDescribe(t *testing.T) {
	const inner = `"properties": [
		{"name": "name", "type": "text", "doc": "Its name.", "required": true},
		{"name": "kind", "type": "text", "doc": "", "default": "text", "choices": ["text", "number"]}]`
	assert.JSONEq(t, `[
		{"name": "columns", "type": "list", "items": "object", "doc": "", `+inner+`},
		{"name": "key", "type": "object", "doc": "", `+inner+`},
		{"name": "order", "type": "object", "doc": "", `+inner+`},
		{"name": "weights", "type": "object", "items": "number", "doc": ""},
		{"name": "every", "type": "duration", "doc": "", "default": "1s"},
		{"name": "rest", "type": "object", "items": "any", "doc": ""},
		{"name": "retries", "type": "integer", "doc": "Tries.", "default": 5},
		{"name": "password", "type": "text", "doc": "", "group": "Login", "secret": true}
	]`, string(JSON(Declared[nest]().Describe())))
}
