// Package template runs Go templates, with the sprig functions, over rows.
package template

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"

	"runnel/internal/suggest"
	"runnel/sql/value"
)

const (
	// printerName is piped onto every action that prints.
	printerName = "_print"
	// largestOutput stops a loop that a payload drives from taking all memory.
	largestOutput = 64 << 20
)

// Printer appends a value that a template prints. It is where values get escaped.
type Printer func(dst []byte, v value.Value) []byte

// PrintData is the Printer for the text of a message. Null prints as in JSON.
func PrintData(dst []byte, v value.Value) []byte {
	if v.IsNull() {
		return append(dst, "null"...)
	}
	return v.AppendText(dst)
}

// Template is a parsed template. It is for one goroutine.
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
	// steps is set if the template only has text and fields, which spares text/template and its maps.
	steps   []step
	general *template.Template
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

	// Only the functions in use are copied: all of sprig would cost each template 20 KB.
	used := template.FuncMap{printerName: t.printText}
	for _, each := range trees {
		if err := t.inspect(each.Root, each == tree, used); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	if simple {
		return t, nil
	}
	t.steps, t.general = nil, template.New(name).Funcs(used)
	for treeName, each := range trees {
		if _, err := t.general.AddParseTree(treeName, each); err != nil {
			return nil, err
		}
	}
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

// inspect collects functions, notes fields of the data, and pipes actions into the printer.
// atTop says that the dot is still the template's data.
func (t *Template) inspect(node parse.Node, atTop bool, used template.FuncMap) error {
	var below []parse.Node
	switch node := node.(type) {
	case *parse.ListNode:
		if node != nil {
			below = node.Nodes
		}
	case *parse.ActionNode:
		if below = []parse.Node{node.Pipe}; len(node.Pipe.Decl) == 0 {
			printer := &parse.CommandNode{NodeType: parse.NodeCommand, Args: []parse.Node{parse.NewIdentifier(printerName)}}
			node.Pipe.Cmds = append(node.Pipe.Cmds, printer)
		}
	case *parse.IfNode:
		below = []parse.Node{node.Pipe, node.List, node.ElseList}
	case *parse.RangeNode:
		// With two variables it may as well be after a row's names and values.
		overData := len(node.Pipe.Cmds) == 1 && node.Pipe.Cmds[0].String() == "."
		t.ReadsArray = t.ReadsArray || atTop && overData && (len(node.Pipe.Decl) < 2 || strings.Contains(node.List.String(), node.Pipe.Decl[1].String()+"."))
		return t.inspectBranch(&node.BranchNode, atTop, used)
	case *parse.WithNode:
		return t.inspectBranch(&node.BranchNode, atTop, used)
	case *parse.TemplateNode:
		below = []parse.Node{node.Pipe}
	case *parse.PipeNode:
		for i := 0; node != nil && i < len(node.Cmds); i++ {
			below = append(below, node.Cmds[i])
		}
	case *parse.CommandNode:
		widenLiterals(node)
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
		if function := functions()[node.Ident]; function != nil {
			used[node.Ident] = function
		} else if !slices.Contains(builtins, node.Ident) && node.Ident != printerName {
			return fmt.Errorf("unknown function %q%s", node.Ident, suggest.Hint(node.Ident, functionNames()))
		}
	}
	for _, child := range below {
		if err := t.inspect(child, atTop, used); err != nil {
			return err
		}
	}
	return nil
}

func (t *Template) inspectBranch(node *parse.BranchNode, atTop bool, used template.FuncMap) error {
	return errors.Join(t.inspect(node.Pipe, atTop, used), t.inspect(node.List, false, used), t.inspect(node.ElseList, atTop, used))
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

func (t *Template) printText(native any) string { return string(t.print(nil, printable(native))) }

// Append appends the template's output for some data.
func (t *Template) Append(dst []byte, data value.Value, arena *value.Arena) ([]byte, error) {
	if t.combined != nil {
		return t.combined(dst, data, arena), nil
	}
	if t.general != nil {
		output := boundedBuffer{dst}
		err := t.general.Execute(&output, toNative(data, arena))
		return output.bytes, err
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

type boundedBuffer struct{ bytes []byte }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if len(b.bytes)+len(p) > largestOutput {
		return 0, fmt.Errorf("the template wrote more than %d MiB", largestOutput>>20)
	}
	b.bytes = append(b.bytes, p...)
	return len(p), nil
}
