// Package template runs Go templates, with the sprig functions, over rows.
package template

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template/parse"

	"runnel/internal/suggest"
	"runnel/sql/value"
)

// largestOutput stops a loop that a payload drives from taking all memory.
const largestOutput = 64 << 20

// Printer appends a value that a template prints. It is where values get escaped.
type Printer func(dst []byte, v value.Value) []byte

// PrintData is the Printer for the text of a message. Null prints as in JSON.
func PrintData(dst []byte, v value.Value) []byte {
	if v.IsNull() {
		return append(dst, "null"...)
	}
	return v.AppendText(dst)
}

// Template is a parsed template.
type Template struct {
	// Prefix is the text before the first action, and so all of a template without any.
	Prefix string
	// Fixed says that there is no action.
	Fixed bool
	// ReadsRow says that it names a field of its data, which then cannot be an array of rows.
	ReadsRow bool
	// ReadsArray says that it goes through its data, or takes an element by number, as of an array of rows.
	ReadsArray bool

	print Printer
	// steps is set if the template only has text and fields. Such a one never fails: a field of what is no object is null.
	steps []step
	// general is set for any other.
	general statement
	run     *run
	running sync.Mutex
	// changesMaps says that it calls one of the mapChangers.
	changesMaps bool
	// combined is set if it is made of others.
	combined Renderer
}

// step is literal text or, with a path, a field.
type step struct {
	text string
	path []string
}

// Parse checks and prepares a template. The name is that of its property.
func Parse(name, text string, print Printer) (*Template, error) {
	tree, trees := parse.New(name), map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(text, "", "", trees); err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "template: "))
	}
	t := &Template{print: print}
	var simple bool
	t.steps, simple = simpleSteps(tree.Root)
	t.Prefix, t.Fixed = leadingText(tree.Root)

	for _, each := range trees {
		if err := t.inspect(each.Root, each == tree); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	if simple {
		return t, nil
	}
	defined := map[string]statement{}
	for treeName, each := range trees {
		c := compiler{tree: each, print: print, defined: defined, changesMaps: t.changesMaps}
		defined[treeName] = c.list(each.Root)
	}
	t.general, t.run = defined[name], new(run)
	return t, nil
}

// Renderer appends text for some data.
type Renderer func(dst []byte, data value.Value, arena *value.Arena) []byte

// Combine returns one template for a renderer that runs several over the same data.
func Combine(parts []*Template, render Renderer) *Template {
	t := &Template{combined: render}
	for _, part := range parts {
		t.ReadsRow, t.ReadsArray = t.ReadsRow || part.ReadsRow, t.ReadsArray || part.ReadsArray
	}
	return t
}

// anyAction includes the space around it, which {{- and -}} may trim.
var anyAction = regexp.MustCompile(`(?s)\s*\{\{.*?\}\}\s*`)

// Sample returns a template's text with an x for each action, so that the rest can be checked.
func Sample(text string) string { return anyAction.ReplaceAllString(text, "x") }

// leadingText joins the pieces of text before the first action. A comment makes more than one.
func leadingText(root *parse.ListNode) (text string, isAll bool) {
	for _, node := range root.Nodes {
		piece, ok := node.(*parse.TextNode)
		if !ok {
			return text, false
		}
		text += string(piece.Text)
	}
	return text, true
}

func simpleSteps(root *parse.ListNode) (steps []step, simple bool) {
	for _, node := range root.Nodes {
		switch node := node.(type) {
		case *parse.TextNode:
			steps = append(steps, step{text: string(node.Text)})
		case *parse.ActionNode:
			args := node.Pipe.Cmds[0].Args
			field, ok := args[0].(*parse.FieldNode)
			if !ok || len(args) > 1 || len(node.Pipe.Cmds) > 1 || len(node.Pipe.Decl) > 0 {
				return nil, false
			}
			steps = append(steps, step{path: field.Ident})
		default:
			return nil, false
		}
	}
	return steps, true
}

// inspect checks the names of functions, and notes fields of the data.
// atTop says that the dot is still the template's data.
func (t *Template) inspect(node parse.Node, atTop bool) error {
	var below []parse.Node
	switch node := node.(type) {
	case *parse.ListNode:
		if node != nil {
			below = node.Nodes
		}
	case *parse.ActionNode:
		below = []parse.Node{node.Pipe}
	case *parse.IfNode:
		below = []parse.Node{node.Pipe, node.List, node.ElseList}
	case *parse.RangeNode:
		// With two variables it may as well be after a row's names and values.
		overData := len(node.Pipe.Cmds) == 1 && node.Pipe.Cmds[0].String() == "."
		t.ReadsArray = t.ReadsArray || atTop && overData && (len(node.Pipe.Decl) < 2 || strings.Contains(node.List.String(), node.Pipe.Decl[1].String()+"."))
		return t.inspectBranch(&node.BranchNode, atTop)
	case *parse.WithNode:
		return t.inspectBranch(&node.BranchNode, atTop)
	case *parse.TemplateNode:
		below = []parse.Node{node.Pipe}
	case *parse.PipeNode:
		for i := 0; node != nil && i < len(node.Cmds); i++ {
			below = append(below, node.Cmds[i])
		}
	case *parse.CommandNode:
		below = node.Args
		if atTop && len(below) > 2 && below[0].String() == "index" && below[1].Type() == parse.NodeDot {
			t.ReadsRow, t.ReadsArray = t.ReadsRow || below[2].Type() == parse.NodeString, t.ReadsArray || below[2].Type() == parse.NodeNumber
		}
	case *parse.ChainNode:
		below = []parse.Node{node.Node}
	case *parse.FieldNode:
		t.ReadsRow = t.ReadsRow || atTop
	case *parse.VariableNode:
		t.ReadsRow = t.ReadsRow || node.Ident[0] == "$" && len(node.Ident) > 1
	case *parse.IdentifierNode:
		t.changesMaps = t.changesMaps || slices.Contains(mapChangers, node.Ident)
		if lookUp(node.Ident) == nil {
			return fmt.Errorf("unknown function %q%s", node.Ident, suggest.Hint(node.Ident, functionNames()))
		}
	}
	for _, child := range below {
		if err := t.inspect(child, atTop); err != nil {
			return err
		}
	}
	return nil
}

func (t *Template) inspectBranch(node *parse.BranchNode, atTop bool) error {
	return errors.Join(t.inspect(node.Pipe, atTop), t.inspect(node.List, false), t.inspect(node.ElseList, atTop))
}

// Columns returns the names of the fields of a template that prints one in each cell of a line, or else nil.
func (t *Template) Columns(delimiter string) (names []string) {
	for _, step := range t.steps {
		if names == nil {
			names = []string{""}
		}
		if last := &names[len(names)-1]; step.path != nil && *last != "" {
			return nil
		} else if step.path != nil {
			*last = strings.Join(step.path, ".")
		}
		names = append(names, make([]string, strings.Count(step.text, delimiter))...)
	}
	if slices.Contains(names, "") {
		return nil
	}
	return names
}

// Outline returns the text with <name> for each field, or "" if the template does more than print fields.
func (t *Template) Outline() string {
	var text strings.Builder
	for _, step := range t.steps {
		if text.WriteString(step.text); step.path != nil {
			text.WriteString("<" + strings.Join(step.path, ".") + ">")
		}
	}
	return text.String()
}

// Append appends the template's output for some data.
func (t *Template) Append(dst []byte, data value.Value, arena *value.Arena) ([]byte, error) {
	if t.combined != nil {
		return t.combined(dst, data, arena), nil
	}
	if t.general != nil {
		dot := datum{Value: data}
		if data.IsNull() {
			dot = datum{}
		} else if t.changesMaps {
			dot = reflectedDatum(reflect.ValueOf(toNative(data, arena)))
		}
		t.running.Lock()
		defer t.running.Unlock()
		return t.run.execute(t.general, dst, dot, arena)
	}
	for i := range t.steps {
		step := &t.steps[i]
		if step.path == nil {
			dst = append(dst, step.text...)
			continue
		}
		field := data.At(step.path, arena)
		if field.Kind() >= value.Array {
			field = printable(toNative(field, arena))
		}
		dst = t.print(dst, field)
	}
	return dst, nil
}
