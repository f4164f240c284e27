package jsonpath

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"sync"
	"text/scanner"

	"github.com/PaesslerAG/gval"

	"runnel/sql/value"
)

// longestPath bounds the parser's recursion, since a path may come from a payload.
const longestPath = 4096

// language is gval, which is what eKuiper has within brackets, with paths as further operands.
var language = sync.OnceValue(func() gval.Language {
	return gval.Full(
		gval.PrefixExtension('$', func(ctx context.Context, p *gval.Parser) (gval.Evaluable, error) { return parseOperand(ctx, p, true) }),
		gval.PrefixExtension('@', func(ctx context.Context, p *gval.Parser) (gval.Evaluable, error) { return parseOperand(ctx, p, false) }),
		gval.PrefixExtension(scanner.Char, parseSingleQuoted),
		equality("==", true), equality("!=", false),
		// A bare word, as in $[name], is that text.
		gval.VariableSelector(func(words gval.Evaluables) gval.Evaluable { return words[0] }),
	)
})

// equality spares two plain words gval's attempts to read them as numbers, each of which allocates an error.
func equality(operator string, ifEqual bool) gval.Language {
	general, err := gval.Full().NewEvaluable("a " + operator + " b")
	return gval.InfixEvalOperator(operator, func(left, right gval.Evaluable) (gval.Evaluable, error) {
		return func(ctx context.Context, scope any) (any, error) {
			a, err := left(ctx, scope)
			if err != nil {
				return nil, err
			}
			b, err := right(ctx, scope)
			if err != nil {
				return nil, err
			}
			if _, isFloat := a.(float64); isFloat && reflect.TypeOf(a) == reflect.TypeOf(b) || isWord(a) || isWord(b) {
				return a == b == ifEqual, nil
			}
			return general(ctx, map[string]any{"a": a, "b": b})
		}, err
	})
}

// isWord reports whether an operand is text that gval takes for neither a number nor a boolean.
func isWord(operand any) bool {
	text, _ := operand.(string)
	for _, special := range [...]string{"true", "false", "nan", "inf", "infinity"} {
		if len(text) == len(special) && strings.EqualFold(text, special) {
			return false
		}
	}
	return text != "" && text[0] > '9'
}

// outermost is the key under which the parser's context has the Query in the making.
type outermost struct{}

// Compile reads a path. The leading "$." may be left out.
func Compile(text string) (*Query, error) {
	if len(text) > longestPath {
		return nil, fmt.Errorf("the path is longer than %d bytes", longestPath)
	}
	if text = strings.TrimSpace(text); !strings.HasPrefix(text, "$") {
		text = "$." + text
	}
	query := new(Query)
	if _, err := language().NewEvaluableWithContext(context.WithValue(context.Background(), outermost{}, query), text); err != nil {
		return nil, fmt.Errorf("bad JSON path: %w", err)
	}
	return query, nil
}

func parseSingleQuoted(_ context.Context, p *gval.Parser) (gval.Evaluable, error) {
	text, closed := strings.CutSuffix(p.TokenText()[1:], "'")
	if !closed {
		return nil, errors.New("a quote is not closed")
	}
	return p.Const(strings.NewReplacer(`\'`, `'`, `\\`, `\`).Replace(text)), nil
}

var errAbsent = errors.New("nothing is at the path")

// parseOperand reads what follows $ or @.
func parseOperand(ctx context.Context, p *gval.Parser, fromRoot bool) (gval.Evaluable, error) {
	operand, query := new(path), ctx.Value(outermost{}).(*Query)
	if query.path == nil {
		query.path = operand
	}
	if err := operand.parse(ctx, p); err != nil {
		return nil, err
	}
	if query.path == operand && p.Scan() != scanner.EOF {
		return nil, p.Expected("a path", '.', '[')
	}
	return func(_ context.Context, parameter any) (any, error) {
		s := parameter.(*scope)
		from := s.current
		if fromRoot {
			from = s.root
		}
		if found := operand.find(s, from, math.MaxInt); found.Kind() != value.Missing {
			return native(found, s.arena), nil
		}
		return nil, errAbsent
	}, nil
}

// native returns v as gval takes it.
func native(v value.Value, arena *value.Arena) any {
	switch v.Kind() {
	case value.Bool:
		return v.Bool()
	case value.Int, value.Float:
		return v.Float()
	case value.Text, value.Bytes:
		return v.Text()
	case value.Time:
		return v.Time()
	case value.Array:
		elements := []any{}
		for _, element := range v.Elements(arena) {
			elements = append(elements, native(element, arena))
		}
		return elements
	case value.Object:
		members := map[string]any{}
		for _, member := range v.Members(arena) {
			members[member.Name] = native(member.Value, arena)
		}
		return members
	}
	return nil
}

func (p *path) add(selector selector, operands ...gval.Evaluable) {
	p.steps = append(p.steps, step{selector, operands})
	p.many = p.many || selector != byKeys || len(operands) > 1
}

func (p *path) parse(ctx context.Context, in *gval.Parser) (err error) {
	for err == nil {
		switch in.Scan() {
		case '.':
			err = p.parseDot(ctx, in)
		case '[':
			err = p.parseBrackets(ctx, in)
		default:
			in.Camouflage("a path", '.', '[') // leaves the token for the next Scan
			return nil
		}
	}
	return err
}

func (p *path) parseDot(ctx context.Context, in *gval.Parser) error {
	token := in.Scan()
	if token == '.' {
		p.add(descendants)
		if token = in.Scan(); token == '[' {
			return p.parseBrackets(ctx, in)
		}
	}
	switch token {
	case scanner.Ident:
		p.add(byKeys, in.Const(in.TokenText()))
	case '*':
		p.add(children)
	default:
		return in.Expected("a step", scanner.Ident, '*')
	}
	return nil
}

func (p *path) parseBrackets(ctx context.Context, in *gval.Parser) error {
	switch in.Scan() {
	case '*':
		p.add(children)
	case '?':
		condition, err := in.ParseExpression(ctx)
		if err != nil {
			return err
		}
		p.add(children, condition)
	default:
		in.Camouflage("brackets")
		return p.parseOperands(ctx, in)
	}
	if in.Scan() != ']' {
		return in.Expected("brackets", ']')
	}
	return nil
}

// parseOperands reads keys between commas, or the bounds of a slice, and the closing bracket.
func (p *path) parseOperands(ctx context.Context, in *gval.Parser) error {
	var operands []gval.Evaluable
	for separator := rune(0); ; {
		var operand gval.Evaluable
		token := in.Scan()
		if omitted := token == ':' || token == ']' && separator == ':'; !omitted {
			in.Camouflage("brackets")
			var err error
			if operand, err = in.ParseExpression(ctx); err != nil {
				return err
			}
			token = in.Scan()
		}
		switch operands = append(operands, operand); {
		case token == ']' && separator == ':':
			p.add(slice, operands...)
			return nil
		case token == ']':
			p.add(byKeys, operands...)
			return nil
		case token == ',' && separator != ':', token == ':' && separator != ',' && len(operands) < 3:
			separator = token
		default:
			return in.Expected("brackets", ']')
		}
	}
}
