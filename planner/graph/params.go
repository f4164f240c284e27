package graph

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"runnel/internal/props"
	"runnel/internal/suggest"
	"runnel/sql"
)

var reference = regexp.MustCompile(`\$\{([\w.]+)\}`)

// sqlPaths returns the properties of a node that are expressions, or lists of them.
func (n *Node) sqlPaths() []string {
	switch {
	case n.Type != Operator:
		return nil
	case n.Is(Operator, "pick"):
		return []string{"fields"}
	}
	return []string{"expr", "when", "cases", "dimensions", "columns.expr", "joins.on", "sorts.field"}
}

// Bind returns the values of some declared parameters.
func Bind(declared, given props.Set) (props.Set, error) {
	names := slices.Sorted(maps.Keys(declared))
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if declared[name] == nil {
			return nil, fmt.Errorf("there is no parameter %q%s", name, suggest.Hint(name, names))
		}
	}
	values := props.Set{}
	maps.Copy(values, declared)
	maps.Copy(values, given)
	for _, name := range names {
		if string(values[name]) == "null" {
			return nil, fmt.Errorf("the parameter %s needs a value", name)
		}
	}
	return values, nil
}

// With returns the flow's graph, with the given parameters or their defaults put in.
func (f *Flow) With(given props.Set) (*Graph, error) {
	values, err := Bind(f.Params, given)
	if err != nil {
		return nil, err
	}
	filled := &Graph{Nodes: map[string]*Node{}, Topo: f.Graph.Topo}
	for _, name := range f.Graph.Names("") {
		node := *f.Graph.Nodes[name]
		node.Props = props.Set{}
		for property, text := range f.Graph.Nodes[name].Props {
			node.Props[property] = fill(text, values, property, node.sqlPaths())
		}
		filled.Nodes[name] = &node
	}
	return filled, nil
}

// Fill puts the values into some JSON that has no expressions.
func Fill(text json.RawMessage, values props.Set) json.RawMessage {
	return fill(text, values, "", nil)
}

func fill(given json.RawMessage, values props.Set, path string, sqlPaths []string) json.RawMessage {
	var text string
	var list []json.RawMessage
	var object props.Set
	switch {
	case !reference.Match(given):
	case json.Unmarshal(given, &text) == nil:
		return fillText(text, values, slices.Contains(sqlPaths, strings.ToLower(path)))
	case json.Unmarshal(given, &list) == nil:
		for i := range list {
			list[i] = fill(list[i], values, path, sqlPaths)
		}
		return props.JSON(list)
	case json.Unmarshal(given, &object) == nil:
		for name := range object {
			object[name] = fill(object[name], values, path+"."+name, sqlPaths)
		}
		return props.JSON(object)
	}
	return given
}

// fillText gives a reference that stands alone the value as it is. In an expression, one
// within quotes stays text, and any other is a number, true, false or the name of a column.
func fillText(text string, values props.Set, isSQL bool) json.RawMessage {
	var filled strings.Builder
	done := 0
	for _, match := range reference.FindAllStringSubmatchIndex(text, -1) {
		given := values[text[match[2]:match[3]]]
		if given == nil {
			continue
		}
		put := string(given)
		isText := json.Unmarshal(given, &put) == nil
		switch filled.WriteString(text[done:match[0]]); {
		case match[1]-match[0] == len(text) && (isText || !isSQL || given[0] == '['):
			return given
		case isSQL:
			put = sql.Embed(filled.String(), put, isText)
		}
		filled.WriteString(put)
		done = match[1]
	}
	return props.JSON(filled.String() + text[done:])
}

// checkReferences notes a misspelt parameter in an operator, where it would be taken for a column that no row has.
func (f *Flow) checkReferences(faults Faults) {
	for _, name := range f.Graph.Names(Operator) {
		for _, match := range reference.FindAllSubmatch(props.JSON(f.Graph.Nodes[name].Props), -1) {
			if used := string(match[1]); f.Params[used] == nil {
				faults.Addf(name, "there is no parameter %q%s", used, suggest.Hint(used, slices.Sorted(maps.Keys(f.Params))))
			}
		}
	}
}

// Sample returns the graph with its defaults, and the nodes that cannot be checked, since they use a parameter without one.
func (f *Flow) Sample() (g *Graph, unsure []string) {
	given := props.Set{}
	for name, preset := range f.Params {
		if string(preset) != "null" {
			continue
		}
		given[name] = props.JSON(1)
		unsure = append(unsure, slices.DeleteFunc(f.Graph.Names(""), func(node string) bool {
			return !strings.Contains(string(props.JSON(f.Graph.Nodes[node].Props)), "${"+name+"}")
		})...)
	}
	g, _ = f.With(given) // each has a value
	return g, unsure
}

// FillSQL puts the values into a statement, each as one token or a part of one.
func FillSQL(statement string, values props.Set) (filled string) {
	_ = json.Unmarshal(fillText(statement+" ", values, true), &filled) // a reference cannot stand alone, so it is text
	return strings.TrimSuffix(filled, " ")
}
