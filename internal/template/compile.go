package template

import (
	"strings"
	"text/template/parse"

	"runnel/sql/value"
)

// Templates are compiled to closures over values. They do what text/template does on the maps of toNative,
// and a test holds them to that.

type (
	statement  func(r *run, dot datum) jump
	expression func(r *run, dot datum) datum
)

// jump is how a statement ends.
type jump uint8

const (
	onward jump = iota
	broken
	continued
)

// deepestCalls is the limit of text/template on templates that call each other.
const deepestCalls = 100000

type compiler struct {
	tree  *parse.Tree
	print Printer
	// defined has all templates of the text by name, once they are compiled.
	defined map[string]statement
	// changesMaps says that a function may change a map in place, so that each must be one of Go's.
	changesMaps bool
}

func (c *compiler) site(node parse.Node) site { return site{c.tree, node} }

func (c *compiler) list(list *parse.ListNode) statement {
	if list == nil {
		return func(*run, datum) jump { return onward }
	}
	statements := make([]statement, len(list.Nodes))
	for i, node := range list.Nodes {
		statements[i] = c.statement(node)
	}
	if len(statements) == 1 {
		return statements[0]
	}
	return func(r *run, dot datum) jump {
		for _, statement := range statements {
			if end := statement(r, dot); end != onward {
				return end
			}
		}
		return onward
	}
}

func (c *compiler) statement(node parse.Node) statement {
	switch node := node.(type) {
	case *parse.TextNode:
		return func(r *run, _ datum) jump {
			r.write(append(r.out, node.Text...))
			return onward
		}
	case *parse.ActionNode:
		pipeline, prints, print := c.pipeline(node.Pipe, false), len(node.Pipe.Decl) == 0, c.print
		return func(r *run, dot datum) jump {
			if result := pipeline(r, dot); prints {
				r.write(print(r.out, result.printable(r.arena)))
			}
			return onward
		}
	case *parse.IfNode:
		return c.branch(&node.BranchNode, false)
	case *parse.WithNode:
		return c.branch(&node.BranchNode, true)
	case *parse.RangeNode:
		return c.loop(node)
	case *parse.TemplateNode:
		return c.invocation(node)
	case *parse.BreakNode:
		return func(*run, datum) jump { return broken }
	case *parse.ContinueNode:
		return func(*run, datum) jump { return continued }
	}
	return c.list(nil)
}

func (c *compiler) branch(node *parse.BranchNode, setsDot bool) statement {
	test, then, otherwise := c.pipeline(node.Pipe, false), c.list(node.List), c.list(node.ElseList)
	return func(r *run, dot datum) jump {
		scope, chosen := len(r.variables), otherwise
		if result := test(r, dot); r.isTrue(result) {
			if chosen = then; setsDot {
				dot = result
			}
		}
		end := chosen(r, dot)
		r.variables = r.variables[:scope]
		return end
	}
}

func (c *compiler) loop(node *parse.RangeNode) statement {
	at, names := c.site(node.Pipe), node.Pipe.Decl
	over, body, otherwise := c.pipeline(node.Pipe, false), c.list(node.List), c.list(node.ElseList)
	return func(r *run, dot datum) (end jump) {
		outer, all := len(r.variables), over(r, dot)
		inner, empty := len(r.variables), true
		r.each(all, len(names) > 1, at, func(key, element datum) bool {
			r.leaveFullArena()
			if len(names) > 1 {
				*r.variable(names[0].Ident[0], at) = key
			}
			if len(names) > 0 {
				*r.variable(names[len(names)-1].Ident[0], at) = element
			}
			goesOn := body(r, element) != broken
			r.variables, empty = r.variables[:inner], false
			return goesOn
		})
		if empty && otherwise(r, dot) == continued {
			end = continued
		}
		r.variables = r.variables[:outer]
		return end
	}
}

func (c *compiler) invocation(node *parse.TemplateNode) statement {
	at, defined, data := c.site(node), c.defined, constant(datum{})
	if node.Pipe != nil {
		data = c.pipeline(node.Pipe, false)
	}
	return func(r *run, dot datum) jump {
		body := defined[node.Name]
		if body == nil {
			panic(at.errorf("template %q not defined", node.Name))
		} else if r.depth == deepestCalls {
			panic(at.errorf("exceeded maximum template depth (%v)", deepestCalls))
		}
		r.leaveFullArena()
		dot = data(r, dot)
		base := r.base
		r.base, r.depth, r.variables = len(r.variables), r.depth+1, append(r.variables, variable{"$", dot})
		body(r, dot)
		r.base, r.depth, r.variables = base, r.depth-1, r.variables[:r.base]
		return onward
	}
}

// pipeline with forJSON is one whose result is only written as JSON, where the Go type of a number does not show.
func (c *compiler) pipeline(pipe *parse.PipeNode, forJSON bool) expression {
	commands, at := c.commands(pipe.Cmds, forJSON && len(pipe.Decl) == 0), c.site(pipe)
	if len(pipe.Decl) == 0 {
		return commands
	}
	return func(r *run, dot datum) datum {
		result := commands(r, dot)
		for _, declared := range pipe.Decl {
			if name := declared.Ident[0]; pipe.IsAssign {
				*r.variable(name, at) = result
			} else {
				r.variables = append(r.variables, variable{name, result})
			}
		}
		return result
	}
}

// commands compiles the last one, into which the others are piped.
func (c *compiler) commands(commands []*parse.CommandNode, forJSON bool) expression {
	last := commands[len(commands)-1]
	if last.Args[0].Type() == parse.NodeNil {
		return failing(c.site(last), "nil is not a command")
	}
	operand := c.operand(last.Args[0], &given{last, last.Args[1:], commands[:len(commands)-1]}, forJSON)
	return func(r *run, dot datum) datum {
		if result := operand(r, dot); result.Kind() != value.Null {
			return result
		}
		return datum{}
	}
}

// given is what a command gives its first word.
type given struct {
	command parse.Node
	args    []parse.Node
	piped   []*parse.CommandNode
}

func (g *given) count() int { return len(g.args) + min(len(g.piped), 1) }

func (c *compiler) operand(node parse.Node, with *given, forJSON bool) expression {
	at := c.site(node)
	switch node := node.(type) {
	case *parse.IdentifierNode:
		return c.function(node.Ident, with, forJSON)
	case *parse.FieldNode:
		return c.fields(nil, node.Ident, at, with)
	case *parse.ChainNode:
		return c.fields(c.operand(node.Node, &given{command: node.Node}, false), node.Field, at, with)
	case *parse.VariableNode:
		read := func(r *run, _ datum) datum { return *r.variable(node.Ident[0], at) }
		if len(node.Ident) > 1 {
			return c.fields(read, node.Ident[1:], at, with)
		} else if with.count() == 0 {
			return read
		}
	}
	if with.count() > 0 {
		return failing(at, "can't give argument to non-function %s", node)
	}
	switch node := node.(type) {
	case *parse.PipeNode:
		return c.pipeline(node, forJSON)
	case *parse.DotNode:
		return func(_ *run, dot datum) datum { return dot }
	case *parse.BoolNode:
		return constant(boolDatum(node.True))
	case *parse.StringNode:
		return constant(textDatum(node.Text))
	case *parse.NumberNode:
		return numberLiteral(node, at)
	}
	return constant(datum{})
}

func numberLiteral(node *parse.NumberNode, at site) expression {
	isHex := len(node.Text) > 2 && strings.EqualFold(node.Text[:2], "0x") && !strings.ContainsAny(node.Text, "pP")
	switch {
	case node.IsComplex:
		return constant(foreign(node.Complex128))
	case node.IsFloat && !isHex && node.Text[0] != '\'' && strings.ContainsAny(node.Text, ".eEpP"):
		return constant(floatDatum(node.Float64))
	case node.IsInt:
		return constant(narrowDatum(node.Int64)) // on a 32-bit gateway an int cannot hold a time in milliseconds
	}
	return failing(at, "%s overflows int", node.Text)
}

func constant(d datum) expression { return func(*run, datum) datum { return d } }

func failing(at site, format string, args ...any) expression {
	return func(*run, datum) datum { panic(at.errorf(format, args...)) }
}

// fields follows names from a value, or if that is nil from the dot. The last may be a method with arguments.
func (c *compiler) fields(from expression, names []string, at site, with *given) expression {
	name := names[len(names)-1]
	if len(names) > 1 {
		from = c.fields(from, names[:len(names)-1], at, &given{})
	}
	method := c.call(name, at, with, false)
	return func(r *run, dot datum) datum {
		of := dot
		if from != nil {
			of = from(r, dot)
		}
		if of.Kind() == value.Object && len(method.args) == 0 {
			return r.member(of.Value, name)
		}
		return method.selectFrom(r, dot, of)
	}
}
