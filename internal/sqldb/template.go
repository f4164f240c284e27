package sqldb

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"runnel/sql/value"
)

// Template is a user's query, in which each {{.name}} is a parameter.
type Template struct {
	// texts are around the parameters.
	texts      []string
	parameters []parameter
}

type parameter struct {
	name   string
	quoted bool
}

// ParseTemplate reads a query. Quotes right around a parameter are dropped, and so are comments and a last semicolon.
func (db *Database) ParseTemplate(query string) (*Template, error) {
	literals, comment := `'[^']*'|"[^"]*"`, `--[^\n]*`
	if db.dialect == &mySQL {
		literals, comment = `'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`, `(?:--\s|#)[^\n]*`
	}
	tokens := regexp.MustCompile(`(?s)` + literals + "|`[^`]*`|" + comment + `|/\*[^+!].*?\*/|\{\{.*?\}\}|.`)
	field, action := regexp.MustCompile(`^['"]?\{\{-?\s*\.([\pL\pN_]+)\s*-?\}\}['"]?$`), regexp.MustCompile(`\{\{-?\s*\.`)
	t, ended := new(Template), false
	var text strings.Builder
	for _, token := range tokens.FindAllString(query, -1) {
		switch parts := field.FindStringSubmatch(token); {
		case strings.HasPrefix(token, "--") || strings.HasPrefix(token, "/*") || token[0] == '#' && db.dialect == &mySQL:
			text.WriteByte(' ')
		case token == ";":
			ended = true
		case ended && strings.TrimSpace(token) != "":
			return nil, errors.New("expected one statement")
		case parts != nil:
			t.texts, t.parameters = append(t.texts, text.String()), append(t.parameters, parameter{parts[1], token[0] != '{'})
			text.Reset()
		case strings.HasPrefix(token, "{{") || action.MatchString(token):
			return nil, fmt.Errorf("%s: values are bound as parameters, so only a plain {{.name}} can be used, alone or alone in quotes", value.Excerpt(token, 60))
		default:
			text.WriteString(token)
		}
	}
	t.texts = append(t.texts, strings.TrimRight(text.String(), " \t\r\n"))
	if len(t.parameters) == 0 && t.texts[0] == "" {
		return nil, errors.New("it is empty")
	}
	return t, nil
}

// Names returns those of the parameters, each once.
func (t *Template) Names() (names []string) {
	for _, p := range t.parameters {
		if !slices.Contains(names, p.name) {
			names = append(names, p.name)
		}
	}
	return names
}

// DropPaging takes away the ORDER BY and LIMIT at the end, unless they may choose rows, as in "the latest" or "the first of each".
func (t *Template) DropPaging() {
	whole := strings.Join(t.texts, "?")
	for nested := regexp.MustCompile(`\([^()]*\)|'[^']*'`); nested.MatchString(whole); {
		whole = nested.ReplaceAllString(whole, " ")
	}
	if !regexp.MustCompile(`(?i)\b(desc|offset|distinct\s+on)\b|\blimit\s+\d+\s*,`).MatchString(whole) {
		last := &t.texts[len(t.texts)-1]
		*last = regexp.MustCompile(`(?is)(\sorder\s+by\s[^()']*|\slimit\s+\d+)$`).ReplaceAllString(*last, "")
	}
}

// Template adds a query, with the values of its parameters by name. With wide, a whole number that was not in
// quotes is a BIGINT, where PostgreSQL would take it for an INTEGER in an expression such as {{.ms}} / 1000.
func (b *Builder) Template(t *Template, wide bool, valueOf func(name string) value.Value) *Builder {
	for i, p := range t.parameters {
		v := valueOf(p.name)
		if b.SQL(t.texts[i]).Bind(v); wide && b.dialect.numbered && !p.quoted && v.Kind() == value.Int {
			b.SQL("::bigint")
		}
	}
	return b.SQL(t.texts[len(t.parameters)])
}
