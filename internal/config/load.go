package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"runnel/internal/suggest"
	"runnel/internal/textfile"
)

// Load returns the checked settings from a file, which may be "", the environment, and the flags that were given.
func Load(file string, getenv func(string) string, flags map[string][]string) (*Config, error) {
	c := Default()
	settings := c.Settings()
	if c.File = cmp.Or(file, getenv("RUNNEL_CONFIG")); c.File != "" {
		if err := loadFile(c.File, settings); err != nil {
			return nil, err
		}
	}
	for _, s := range settings {
		for _, name := range s.Variables() {
			if given := getenv(name); given == "" {
				continue
			} else if err := s.Value.Set(given); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
		if given := flags[s.Flag]; len(given) > 0 {
			if _, isList := s.Value.(*list); !isList {
				given = given[len(given)-1:]
			}
			if err := s.assign(given...); err != nil {
				return nil, fmt.Errorf("--%s: %w", s.Flag, err)
			}
		}
	}
	c.Token = strings.TrimSpace(c.Token) // as HTTP does with the header that carries it
	return c, c.Check()
}

func loadFile(path string, settings []Setting) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	documents, line, err := textfile.ParseYAML(content)
	if err != nil {
		return fmt.Errorf("%s:%d: %w", path, line, err)
	}
	for _, document := range documents {
		if at, err := loadNode(document, document, "", settings); err != nil {
			return fmt.Errorf("%s:%d: %w", path, at.GetToken().Position.Line, err)
		}
	}
	return nil
}

// loadNode loads the node that follows name. It returns the place of a fault along with the error.
func loadNode(name, node ast.Node, key string, settings []Setting) (ast.Node, error) {
	index := slices.IndexFunc(settings, func(s Setting) bool { return strings.EqualFold(s.Key, key) })
	isSection := key == "" || slices.ContainsFunc(settings, func(s Setting) bool { return strings.HasPrefix(s.Key, strings.ToLower(key)+".") })
	mapping, isMapping := node.(*ast.MappingNode)
	switch {
	case index < 0 && !isSection && (!isMapping || len(mapping.Values) == 0):
		var keys []string
		for _, s := range settings {
			keys = append(keys, s.Key)
		}
		return name, fmt.Errorf("unknown setting %q%s", key, suggest.Hint(key, keys))
	case node == nil || node.Type() == ast.NullType:
		return nil, nil
	case index >= 0:
		items, err := scalars(node)
		if err == nil {
			err = settings[index].assign(items...)
		}
		if err != nil {
			return name, fmt.Errorf("%s: %w", key, err)
		}
	case !isMapping:
		return node, errors.New(strings.TrimPrefix(key+": expected settings, each as name: value on its own line", ": "))
	default:
		for _, pair := range mapping.Values {
			if at, err := loadNode(pair.Key, pair.Value, strings.TrimPrefix(key+"."+pair.Key.GetToken().Value, "."), settings); err != nil {
				return at, err
			}
		}
	}
	return nil, nil
}

// scalars returns values as they were typed, so that a password such as 007 keeps its digits.
func scalars(node ast.Node) ([]string, error) {
	nodes := []ast.Node{node}
	if sequence, ok := node.(*ast.SequenceNode); ok {
		nodes = sequence.Values
	}
	var items []string
	for _, item := range nodes {
		if tagged, ok := item.(*ast.TagNode); ok && tagged.Start.Value == "!!str" {
			item = tagged.Value
		}
		switch item := item.(type) {
		case *ast.LiteralNode:
			items = append(items, strings.TrimSpace(item.Value.Value))
		case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.InfinityNode, *ast.NanNode:
			items = append(items, item.GetToken().Value)
		default:
			return nil, errors.New("expected a plain value; put it in quotes if it starts with a symbol")
		}
	}
	return items, nil
}
