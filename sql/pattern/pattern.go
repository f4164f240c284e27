// Package pattern matches regular expressions as package regexp does, and mostly ten times as fast.
package pattern

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// Pattern is a compiled expression. One goroutine may use it at a time.
// It asks its automaton first, and package regexp wherever that gives up.
type Pattern struct {
	*regexp.Regexp
	automaton *automaton
}

// Compile reads an expression in RE2's syntax.
func Compile(text string) (*Pattern, error) {
	compiled, err := regexp.Compile(text)
	if err != nil {
		return nil, err
	}
	parsed, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	prefix, _ := compiled.LiteralPrefix()
	return &Pattern{compiled, newAutomaton(program, prefix)}, nil
}

// MatchString reports whether there is a match anywhere in the text.
func (p *Pattern) MatchString(text string) bool {
	if found, sure := p.automaton.matches(text); sure {
		return found
	}
	return p.Regexp.MatchString(text)
}

// FindString returns the first match, or else "".
func (p *Pattern) FindString(text string) string {
	switch start, end, sure := p.automaton.find(text, 0, new(budgetFor(text))); {
	case !sure:
		return p.Regexp.FindString(text)
	case end < 0:
		return ""
	default:
		return text[start:end]
	}
}

// AppendReplaced appends what ReplaceAllString gives.
func (p *Pattern) AppendReplaced(dst []byte, text, replacement string) []byte {
	if !strings.Contains(replacement, "$") {
		if replaced, sure := p.appendLiteral(dst, text, replacement); sure {
			return replaced
		}
	} else if prefix, _ := p.LiteralPrefix(); prefix == "" && !p.MatchString(text) { // regexp itself is quick to look for a prefix
		return append(dst, text...)
	}
	return append(dst, p.ReplaceAllString(text, replacement)...)
}

func (p *Pattern) appendLiteral(dst []byte, text, replacement string) (_ []byte, sure bool) {
	copied, budget := 0, budgetFor(text)
	for from := 0; from <= len(text); {
		start, end, sure := p.automaton.find(text, from, &budget)
		if !sure {
			return nil, false
		} else if end < 0 {
			break
		}
		// An empty match right after another does not count.
		if dst = append(dst, text[copied:start]...); end > copied || start == 0 {
			dst = append(dst, replacement...)
		}
		_, size := utf8.DecodeRuneInString(text[from:])
		copied, from = end, max(end, from+max(size, 1))
	}
	return append(dst, text[copied:]...), true
}

// budgetFor bounds the characters that are read, since trying each start in turn can take quadratic time.
func budgetFor(text string) int { return 8*len(text) + 64 }
