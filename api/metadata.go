package api

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"runnel/internal/engine"
	"runnel/internal/props"
	"runnel/planner"
	"runnel/sql/funcs"
	"runnel/sql/value"
)

// connector describes a type of source, action, operator or named connection.
type connector struct {
	Name       string              `json:"name"`
	About      string              `json:"about"`
	DataSource string              `json:"dataSource,omitempty"`
	Meta       []string            `json:"meta,omitempty"`
	Lookup     bool                `json:"lookup,omitempty"`
	Shelf      string              `json:"shelf,omitempty"`
	Blocking   bool                `json:"blocking,omitempty"`
	Properties []props.Description `json:"properties"`
	Ignored    []string            `json:"ignored,omitempty"`
	Refused    []string            `json:"refused,omitempty"`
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
		c.Shelf, c.Blocking = kind.Shelf, kind.Blocking
		all = append(all, c)
	}
	return all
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
