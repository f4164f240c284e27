package api

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"runnel/internal/assets"
	"runnel/internal/engine"
	"runnel/internal/props"
	"runnel/planner"
	"runnel/planner/graph"
	"runnel/sql"
	"runnel/sql/funcs"
	"runnel/sql/value"
)

// connector describes a type of source, action, operator or named connection.
type connector struct {
	Name        string              `json:"name"`
	About       string              `json:"about"`
	DataSource  string              `json:"dataSource,omitempty"`
	Meta        []string            `json:"meta,omitempty"`
	Lookup      bool                `json:"lookup,omitempty"`
	Shelf       string              `json:"shelf,omitempty"`
	Blocking    bool                `json:"blocking,omitempty"`
	Outputs     []string            `json:"outputs,omitempty"`
	OutputsFrom string              `json:"outputsFrom,omitempty"`
	Properties  []props.Description `json:"properties"`
	Ignored     []string            `json:"ignored,omitempty"`
	Refused     []string            `json:"refused,omitempty"`
}

func describeType(name, doc string, declared props.Declaration) connector {
	return connector{Name: name, About: doc, Properties: declared.Describe(), Ignored: declared.Ignored, Refused: declared.Refused}
}

func (s *server) sourceTypes() (all []connector) {
	for _, kind := range s.engine.SourceTypes() {
		c := describeType(kind.Name, kind.Doc, kind.Declaration)
		c.DataSource, c.Meta, c.Lookup = kind.DatasourceDoc, kind.MetaNames, kind.CheckLookup != nil
		all = append(all, c)
	}
	return all
}

func (s *server) sinkTypes() (all []connector) {
	for _, kind := range s.engine.SinkTypes() {
		all = append(all, describeType(kind.Name, kind.Doc, kind.Declaration))
	}
	return all
}

func (s *server) connectionTypes() (all []connector) {
	for _, kind := range s.engine.SourceTypes() {
		if kind.Connect != nil {
			decided := slices.DeleteFunc(kind.Describe(), func(p props.Description) bool {
				return !slices.Contains(kind.ConnectionProps, p.Name) || p.Name == "connectionSelector"
			})
			all = append(all, connector{Name: kind.Name, About: "Says once how to reach a server, for " + kind.Name + " streams and actions.", Properties: decided})
		}
	}
	return all
}

func operatorTypes() (all []connector) {
	for _, kind := range planner.OperatorKinds() {
		c := describeType(kind.Name, kind.Doc, kind.Declaration)
		c.Shelf, c.Blocking, c.Outputs, c.OutputsFrom = kind.Shelf, kind.Blocking, kind.Outputs, kind.OutputsFrom
		all = append(all, c)
	}
	return all
}

// nodeTypes describes the properties that no connector or operator declares.
func (s *server) nodeTypes() []connector {
	type sourceNode struct {
		planner.SourceProps
		sql.StreamOptions
		planner.ErrorRoute
	}
	source := describeType("source", "What any source node takes, beside the settings of its connector.", props.Declared[sourceNode]())
	// A node has its nodeType, and a stream of its own is never shared.
	source.Properties = slices.DeleteFunc(source.Properties, func(p props.Description) bool { return p.Name == "type" || p.Name == "shared" })
	all := []connector{
		source,
		describeType(graph.Input, "Where rows enter a stored flow that runs as a sub-flow.", props.Declaration{}),
		describeType(graph.Output, "Where rows leave a sub-flow. Its outputs are in the order of these nodes' names.", props.Declaration{}),
		describeType("stream", "The options of CREATE STREAM and CREATE TABLE, where confKey is written CONF_KEY, and so on.", props.Declared[sql.StreamOptions]()),
		describeType("rule", "The options of a rule.", props.Declared[engine.RuleOptions]()),
	}
	for _, c := range all {
		for i := range c.Properties {
			s.complete(&c.Properties[i])
		}
	}
	return all
}

// complete adds the choices and defaults that are values of the code, and so in no tag.
func (s *server) complete(p *props.Description) {
	switch p.Name {
	case "type":
		for _, kind := range s.engine.SourceTypes() {
			if kind.Name != assets.Connector {
				p.Choices = append(p.Choices, kind.Name)
			}
		}
	case "format":
		p.Choices, p.Default = sql.Formats, props.JSON(sql.FormatJSON)
	case "kind":
		p.Choices, p.Default = []string{sql.KindScan, sql.KindLookup}, props.JSON(sql.KindScan)
	case "lateTolerance":
		p.Default = props.JSON(time.Duration(planner.DefaultOptions.LateTolerance).String())
	}
}

func listTypes(all func() []connector) func(*gin.Context) error {
	return func(c *gin.Context) error {
		return replyJSON(c, slices.SortedFunc(slices.Values(all()), func(a, b connector) int { return strings.Compare(a.Name, b.Name) }))
	}
}

func showType(all func() []connector) func(*gin.Context) error {
	return func(c *gin.Context) error {
		for _, kind := range all() {
			if strings.EqualFold(kind.Name, c.Param("type")) {
				return replyJSON(c, kind)
			}
		}
		return fmt.Errorf("type %s is %w", value.Excerpt(c.Param("type"), 60), engine.ErrNotFound)
	}
}

type functionFamily struct {
	Name      string     `json:"name"`
	Functions []function `json:"functions"`
}

type function struct {
	Name      string     `json:"name"`
	Aliases   []string   `json:"aliases,omitempty"`
	Signature string     `json:"signature"`
	Doc       string     `json:"doc"`
	Args      []argument `json:"args"`
	Aggregate bool       `json:"aggregate,omitempty"`
	Example   string     `json:"example"`
	Gives     string     `json:"gives"`
}

type argument struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Optional bool   `json:"optional,omitempty"`
	Repeats  bool   `json:"repeats,omitempty"`
	Literal  bool   `json:"literal,omitempty"`
}

var argumentTypes = [...]string{
	funcs.Any: "any", funcs.Number: "number", funcs.Integer: "integer", funcs.Text: "text",
	funcs.Boolean: "boolean", funcs.Array: "list", funcs.Object: "object", funcs.Time: "datetime",
}

func listFunctions(c *gin.Context) error {
	var families []functionFamily
	for _, family := range funcs.Families() {
		described := functionFamily{Name: family.Name}
		for _, f := range family.Funcs {
			args := make([]argument, len(f.Params))
			for i, p := range f.Params {
				args[i] = argument{p.Name, argumentTypes[p.Type], p.Optional, p.Repeats, p.Literal}
			}
			described.Functions = append(described.Functions, function{f.Name, f.Also, f.Signature(), f.Doc, args, f.Aggregate != nil, f.Example, f.Gives})
		}
		families = append(families, described)
	}
	return replyJSON(c, families)
}
