package ruleset

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"

	"runnel/internal/props"
	"runnel/internal/suggest"
	"runnel/internal/textfile"
	"runnel/sql"
)

// Extensions are those of the files that hold definitions.
var Extensions = []string{".json", ".yaml", ".yml", ".sql"}

// File is the definitions in a file: a rule, a stream, a list of those, or sections as in an export.
type File struct {
	Path  string
	Set   Set
	lines map[Key]int

	// name is for a rule without an id.
	name   string
	getenv func(string) (string, bool)
}

// Locate adds the place of an item to an error about it.
func (f *File) Locate(key Key, err error) error {
	return fmt.Errorf("%s: %v: %w", f.Place(key), key, err)
}

// Place returns the file of an item and, if it is known, the line.
func (f *File) Place(key Key) string {
	if f.lines[key] == 0 {
		return f.Path
	}
	return fmt.Sprint(f.Path, ":", f.lines[key])
}

type lineError struct {
	line int
	error
}

func at(node ast.Node, err error) error {
	if _, located := errors.AsType[lineError](err); err == nil || located {
		return err
	}
	return lineError{node.GetToken().Position.Line, err}
}

// ParseFile reads JSON, YAML or, from a .sql file, statements. It puts in the variables that ${NAME} stands for.
// A rule without an id is named after the file, if it is alone there.
func ParseFile(path string, content []byte, getenv func(string) (string, bool)) (*File, error) {
	return Parse(path, NameOf(path), content, getenv)
}

// NameOf returns the id of a rule that is alone in a file, and has none.
func NameOf(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }

// Parse is ParseFile with the name for a rule without an id. Without a known extension, the content shows its form.
func Parse(path, name string, content []byte, getenv func(string) (string, bool)) (*File, error) {
	f := &File{Path: path, Set: Set{}, lines: map[Key]int{}, name: name, getenv: getenv}
	err := f.parse(textfile.Decode(content))
	if located, ok := errors.AsType[lineError](err); ok {
		return nil, fmt.Errorf("%s:%d: %w", path, located.line, located.error)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func (f *File) parse(content []byte) error {
	if !bytes.Contains(content, []byte("\n")) {
		content = bytes.ReplaceAll(content, []byte("\r"), []byte("\n")) // or a comment would hide the rest of the file
	}
	lines := bytes.Split(content, []byte("\n"))
	if i := slices.IndexFunc(lines, func(line []byte) bool { return !utf8.Valid(line) }); i >= 0 {
		return lineError{i + 1, errors.New("this is not UTF-8; save the file as that")}
	}
	switch extension := strings.ToLower(filepath.Ext(f.Path)); {
	case extension == ".sql", !slices.Contains(Extensions, extension) && IsSQL(string(content)):
		return f.parseStatements(string(content))
	case extension == ".json", json.Valid(content):
		// JSON is YAML too, but a slip in it should be called one.
		if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(content, new(json.RawMessage))); ok {
			return lineError{bytes.Count(content[:max(syntax.Offset-1, 0)], []byte("\n")) + 1, syntax}
		}
		content = bytes.ReplaceAll(content, []byte("\t"), []byte(" "))
	}
	documents, line, err := textfile.ParseYAML(content)
	if err != nil {
		if bytes.ContainsRune(content, '\u00a0') {
			err = fmt.Errorf("%w; the file has no-break spaces, which only look like spaces", err)
		}
		return lineError{line, err}
	}
	for _, document := range documents {
		if err := f.addAny(document, len(documents) == 1); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) parseStatements(text string) error {
	// A variable outside quotes is no SQL, so a name of its length stands in while the statements are found.
	masked := variable.ReplaceAllStringFunc(text, func(match string) string { return strings.Repeat("v", len(match)) })
	for _, span := range sql.Statements(masked) {
		line := strings.Count(text[:span.Start], "\n") + 1
		statement, err := f.expand(text[span.Start:span.End])
		if err == nil && selectStatement.MatchString(statement) {
			err = f.addRule(f.name, string(props.JSON(props.Set{"sql": props.JSON(statement)})), line)
		} else if err == nil {
			err = f.addStatement(statement, line)
		}
		if inside, ok := errors.AsType[*sql.Error](err); ok {
			return lineError{line + inside.Line - 1, errors.New(inside.Message)}
		} else if err != nil {
			return lineError{line, err}
		}
	}
	return nil
}

func (f *File) put(key Key, text string, line int) error {
	if earlier, twice := f.lines[key]; twice {
		return fmt.Errorf("%v is also on line %d", key, earlier)
	}
	f.Set[key], f.lines[key] = text, line
	return nil
}

func (f *File) addStatement(statement string, line int) error {
	stream, err := sql.ParseStream(statement, sql.NoLimits)
	if err != nil {
		return err
	}
	return f.put(Key{Stream, stream.Name}, statement, line)
}

var fileSections = map[string]Kind{
	"streams": Stream, "tables": Table, "rules": Rule, "confKeys": ConfKey, "connections": Connection, "flows": Flow, "models": Model, "assets": Asset,
}

func sectionOf(name string) Kind {
	if slices.Contains(Sections, Kind(name)) {
		return Kind(name)
	}
	return fileSections[name]
}

func (f *File) addAny(node ast.Node, alone bool) error {
	switch node := node.(type) {
	case *ast.SequenceNode:
		for _, item := range node.Values {
			if err := f.addAny(item, false); err != nil {
				return err
			}
		}
		return nil
	case *ast.MappingNode:
		if slices.ContainsFunc(node.Values, func(pair *ast.MappingValueNode) bool { return sectionOf(pair.Key.GetToken().Value) != "" }) {
			return f.addSections(node)
		}
	}
	name := ""
	if alone {
		name = f.name
	}
	return at(node, f.addItem(node, name))
}

func (f *File) addSections(sections *ast.MappingNode) error {
	for _, section := range sections.Values {
		name := section.Key.GetToken().Value
		named, isNamed := section.Value.(*ast.MappingNode)
		switch kind := sectionOf(name); {
		case kind == "":
			return at(section.Key, fmt.Errorf("unknown section %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(fileSections)))))
		case section.Value.Type() == ast.NullType:
		case isNamed:
			for _, pair := range named.Values {
				if err := at(pair.Key, f.addNamed(Key{kind, pair.Key.GetToken().Value}, pair)); err != nil {
					return err
				}
			}
		case kind == Flow, kind == Model, kind == Asset:
			return at(section.Key, fmt.Errorf("%s: expected each name, and under it the %s", name, kind.Noun()))
		case isByType(kind):
			return at(section.Key, fmt.Errorf("%s: expected a type such as mqtt, and under it each name with its settings", name))
		default:
			if err := f.addAny(section.Value, false); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *File) addNamed(key Key, pair *ast.MappingValueNode) error {
	if key.Kind == Stream || key.Kind == Table || key.Kind == Rule {
		return f.addItem(pair.Value, key.Name)
	}
	item, err := f.toJSON(pair.Value)
	added := Set{}
	if err == nil {
		err = added.add(key, textOf(item))
	}
	for key, text := range added {
		err = cmp.Or(err, f.put(key, text, pair.Key.GetToken().Position.Line))
	}
	return err
}

const comments = `(?is)^(\s|--[^\n]*\n|/\*.*?\*/)*`

var createStatement, selectStatement = regexp.MustCompile(comments + `CREATE\b`), regexp.MustCompile(comments + `SELECT\b`)

// IsSQL reports whether a text starts as a statement does.
func IsSQL(text string) bool {
	return createStatement.MatchString(text) || selectStatement.MatchString(text)
}

// addItem adds a statement, the body of a request that has one, or a rule.
func (f *File) addItem(node ast.Node, name string) error {
	item, err := f.toJSON(node)
	if err != nil {
		return err
	}
	line, text := node.GetToken().Position.Line, textOf(item)
	if createStatement.MatchString(text) {
		return f.addStatement(text, line)
	}
	rule, err := props.Parse([]byte(text))
	switch name = cmp.Or(rule.Text("id"), name); {
	case err != nil:
		return errors.New("expected a rule, or a CREATE STREAM statement")
	case createStatement.MatchString(rule.Text("sql")):
		return f.addStatement(rule.Text("sql"), line)
	}
	return f.addRule(name, text, line)
}

// ErrNoID is the fault of a rule that nothing names.
var ErrNoID = errors.New("a rule needs an id")

func (f *File) addRule(name, text string, line int) error {
	if name == "" && f.name == "" {
		return ErrNoID
	} else if name == "" {
		return errors.New("a rule needs an id, unless it is alone in its file")
	}
	return f.put(Key{Rule, name}, text, line)
}

var variable = regexp.MustCompile(`\$?\$\{[A-Za-z_]\w*(:-[^}"]*)?\}`)

// EscapeVariables returns a text that a file can hold in place of the given one.
func EscapeVariables(text []byte) []byte { return variable.ReplaceAll(text, []byte("$$$0")) }

// expand works on parsed text, so that no value can break the file's syntax.
func (f *File) expand(text string) (expanded string, err error) {
	return variable.ReplaceAllStringFunc(text, func(match string) string {
		if escaped, ok := strings.CutPrefix(match, "$$"); ok {
			return "$" + escaped
		}
		name, fallback, hasFallback := strings.Cut(match[2:len(match)-1], ":-")
		content, set := f.getenv(name)
		if hasFallback {
			return cmp.Or(content, fallback)
		}
		if !set && err == nil {
			err = fmt.Errorf("the variable in %s is not set; for the text itself write $%[1]s", match)
		}
		return content
	}), err
}

func (f *File) toJSON(node ast.Node) (json.RawMessage, error) {
	switch node := node.(type) {
	case *ast.MappingNode:
		object := props.Set{}
		for _, pair := range node.Values {
			member, err := f.toJSON(pair.Value)
			if object[pair.Key.GetToken().Value] = member; err != nil {
				return nil, err
			}
		}
		return props.JSON(object), nil
	case *ast.SequenceNode:
		elements := make([]json.RawMessage, len(node.Values))
		for i, element := range node.Values {
			var err error
			if elements[i], err = f.toJSON(element); err != nil {
				return nil, err
			}
		}
		return props.JSON(elements), nil
	case *ast.NullNode:
		return json.RawMessage("null"), nil
	case *ast.BoolNode:
		return props.JSON(node.Value), nil
	case *ast.AliasNode, *ast.AnchorNode:
		return nil, at(node, errors.New("anchors and aliases are not supported; put text that starts with * or & in quotes"))
	}
	var text string
	if literal := []byte(node.GetToken().Value); node.Type() != ast.StringType && json.Valid(literal) {
		return literal, nil
	} else if _, isScalar := node.(ast.ScalarNode); isScalar && node.Type() != ast.LiteralType && node.Type() != ast.TagType {
		text = string(literal) // such as 007, which keeps its digits
	} else if err := yaml.NodeToValue(node, &text); err != nil {
		return nil, at(node, errors.New("expected a plain value; put it in quotes if it starts with a symbol"))
	}
	text, err := f.expand(text)
	return props.JSON(text), at(node, err)
}
