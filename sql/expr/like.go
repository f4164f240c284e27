package expr

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"runnel/sql"
	"runnel/sql/value"
)

func (c *Compiler) like(node *sql.Binary) Test {
	at, operand, pattern, want := c.site(node), c.comparable(node.Left), c.comparable(node.Right), node.Op == "LIKE"
	if literal, ok := node.Right.(*sql.Literal); ok && literal.Value.Kind() != value.Text {
		c.Refuse(literal, "the pattern of LIKE must be text")
	}
	return func(env *Env) bool {
		v, p := operand(env), pattern(env)
		if v.Kind() == value.Text && p.Kind() == value.Text {
			return matches(v.Text(), p.Text()) == want
		}
		if !v.IsNull() && !p.IsNull() {
			at.fail(env, fmt.Errorf("LIKE needs text, not %v and %v", v, p))
		}
		return false
	}
}

// matches only ever goes back to the latest %, so it needs no stack and cannot take exponential time.
func matches(text, pattern string) bool {
	retryText, retryPattern := -1, 0
	for t, p := 0, 0; t < len(text) || p < len(pattern); {
		switch more := t < len(text) && p < len(pattern); {
		case p < len(pattern) && pattern[p] == '%':
			if p++; p == len(pattern) {
				return true
			}
			retryText, retryPattern = t, p
		case more && pattern[p] == '_':
			_, size := utf8.DecodeRuneInString(text[t:])
			t, p = t+size, p+1
		case more && pattern[p] == text[t]:
			t, p = t+1, p+1
		case retryText >= 0 && retryText < len(text):
			_, size := utf8.DecodeRuneInString(text[retryText:])
			retryText += size
			if c := pattern[retryPattern]; c < utf8.RuneSelf && c != '_' { // no match can start before the next of these
				skipped := strings.IndexByte(text[retryText:], c)
				if skipped < 0 {
					return false
				}
				retryText += skipped
			}
			t, p = retryText, retryPattern
		default:
			return false
		}
	}
	return true
}
