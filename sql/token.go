package sql

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"runnel/internal/suggest"
	"runnel/sql/value"
)

type tokenKind uint8

const (
	endOfText tokenKind = iota
	word                // a keyword or a name
	quotedName
	literal
	symbol
)

type token struct {
	Span
	kind tokenKind
	// key is the symbol, or the word in upper case.
	key string
	// value is the literal, or the name as text.
	value value.Value
}

func (t *token) isName() bool { return t.kind == word || t.kind == quotedName }

func (t *token) name() *Name { return &Name{Span: t.Span, Name: t.value.Text()} }

const unclosedName, unclosedText = "the name has no closing backtick", "the text has no closing quote"

// symbols has the longer ones first.
var symbols = strings.Fields("-> <= >= <> != = < > + - * / % & | ^ ( ) [ ] , . : ;")

// mistakes are what people bring from other languages and from word processors.
var mistakes = [][2]string{
	{"==", "write = to compare"}, {"&&", "write AND"}, {"||", "write OR, or use concat to join text"},
	{"“", `write a straight quote (")`}, {"”", `write a straight quote (")`},
	{"‘", "write a straight quote (')"}, {"’", "write a straight quote (')"},
}

// tokens is a cursor over the tokens of a statement. The last one is endOfText.
type tokens struct {
	text     Text
	all      []token
	at       int
	maxDepth int
}

func tokenize(text Text, limits Limits) (*tokens, error) {
	if len(text) > limits.Size {
		return nil, fmt.Errorf("the statement has %d bytes, and the limit is %d (limits.sqlSize)", len(text), limits.Size)
	}
	t := &tokens{text: text, maxDepth: limits.Depth, all: make([]token, 0, min(len(text)/3, 64))}
	for offset := 0; ; {
		rest := skipBlanks(string(text[offset:]))
		offset = len(text) - len(rest)
		if rest == "" {
			t.all = append(t.all, token{Span: Span{offset, offset}})
			return t, nil
		}
		next, size, problem := scan(rest)
		if next.Span = (Span{offset, offset + size}); problem != "" {
			return nil, text.Errorf(next, "%s", problem)
		}
		t.all, offset = append(t.all, next), next.End
	}
}

func skipBlanks(text string) string {
	for {
		text = strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
		switch {
		case strings.HasPrefix(text, "--"):
			_, text, _ = strings.Cut(text, "\n")
		case strings.HasPrefix(text, "/*") && strings.Contains(text[2:], "*/"):
			_, text, _ = strings.Cut(text[2:], "*/")
		default:
			return text
		}
	}
}

func isWordRune(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func isDigitAt(text string, i int) bool { return i < len(text) && text[i]-'0' <= 9 }

func scan(text string) (next token, size int, problem string) {
	first, _ := utf8.DecodeRuneInString(text)
	switch {
	case isDigitAt(text, 0) || first == '.' && isDigitAt(text, 1):
		return scanNumber(text)
	case isWordRune(first):
		size = len(text) - len(strings.TrimLeftFunc(text, isWordRune))
		return token{kind: word, key: strings.ToUpper(text[:size]), value: value.NewText(text[:size])}, size, ""
	case first == '"' || first == '\'':
		return scanText(text)
	case first == '`':
		name, _, closed := strings.Cut(text[1:], "`")
		if !closed {
			return token{}, 0, unclosedName
		}
		return token{kind: quotedName, value: value.NewText(name)}, len(name) + 2, ""
	case strings.HasPrefix(text, "/*"):
		return token{}, 0, "the comment has no closing */"
	}
	for _, mistake := range mistakes {
		if strings.HasPrefix(text, mistake[0]) {
			return token{}, 0, fmt.Sprintf("unexpected %s; %s", mistake[0], mistake[1])
		}
	}
	for _, s := range symbols {
		if strings.HasPrefix(text, s) {
			return token{kind: symbol, key: s}, len(s), ""
		}
	}
	return token{}, 0, fmt.Sprintf("unexpected %q; a name that contains it needs `backticks`", first)
}

func scanNumber(text string) (next token, size int, problem string) {
	for size < len(text) {
		r, width := utf8.DecodeRuneInString(text[size:])
		isExponentSign := (r == '+' || r == '-') && text[size-1]|0x20 == 'e'
		if !isWordRune(r) && r != '.' && !isExponentSign {
			break
		}
		size += width
	}
	number, ok := value.ParseNumber(text[:size])
	if !ok {
		return token{}, 0, fmt.Sprintf("%s is not a number; a name that starts with a digit needs `backticks`", value.Excerpt(text[:size], 40))
	}
	if number.Kind() == value.Int {
		if number = value.NewBigint(number.Int()); strings.Contains(text[:size], ".") {
			number = value.NewFloat(number.Float())
		}
	}
	return token{kind: literal, value: number}, size, ""
}

// scanText reads Go's escapes. An unknown one keeps its backslash, so '\d+' is the pattern it looks like.
func scanText(text string) (next token, size int, problem string) {
	var content []byte
	for quote, rest := text[0], text[1:]; rest != ""; {
		if rest[0] == quote {
			return token{kind: literal, value: value.BorrowText(content)}, len(text) - len(rest) + 1, ""
		}
		if strings.HasPrefix(rest, `\'`) || strings.HasPrefix(rest, `\"`) {
			content, rest = append(content, rest[1]), rest[2:]
			continue
		}
		switch r, multibyte, tail, err := strconv.UnquoteChar(rest, quote); {
		case err != nil:
			content, rest = append(content, rest[0]), rest[1:]
		case multibyte:
			content, rest = utf8.AppendRune(content, r), tail
		default:
			content, rest = append(content, byte(r)), tail
		}
	}
	return token{}, 0, unclosedText
}

func (t *tokens) peek() *token { return &t.all[t.at] }

func (t *tokens) take() *token {
	next := t.peek()
	t.at = min(t.at+1, len(t.all)-1)
	return next
}

// accept takes the next token if it is the given keyword or symbol.
func (t *tokens) accept(key string) bool {
	if t.peek().key != key {
		return false
	}
	t.at++
	return true
}

// expect takes the given keywords or symbols in turn.
func (t *tokens) expect(keys ...string) error {
	for _, key := range keys {
		if !t.accept(key) {
			return t.unexpected(t.peek(), key)
		}
	}
	return nil
}

func (t *tokens) expectName(what string) (*token, error) {
	if !t.peek().isName() {
		return nil, t.unexpected(t.peek(), what)
	}
	return t.take(), nil
}

// checkDepth refuses nesting past the limit.
func (t *tokens) checkDepth(at Expr, depth int) error {
	if depth > t.maxDepth {
		return t.text.Errorf(at, "nested deeper than %d levels (limits.sqlDepth)", t.maxDepth)
	}
	return nil
}

// unexpected reports a token, with the nearest of the keywords that could have stood there.
func (t *tokens) unexpected(found *token, expected string, keywords ...string) error {
	if found.Start == len(t.text) {
		return t.text.Errorf(found, "expected %s, but the statement ends", expected)
	}
	hint := ""
	if nearest := suggest.Nearest(found.key, keywords); found.kind == word && nearest != "" && nearest != found.key {
		hint = fmt.Sprintf("; did you mean %s?", nearest)
	}
	return t.text.Errorf(found, "expected %s, but found %s%s", expected, t.text.Excerpt(found), hint)
}
