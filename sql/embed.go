package sql

import (
	"errors"
	"strings"

	"runnel/sql/value"
)

var textEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `'`, `\'`)

// QuoteText returns a literal.
func QuoteText(text string) string { return `"` + textEscaper.Replace(text) + `"` }

// QuoteName returns a name in backticks, of which it can have none itself.
func QuoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "'") + "`" }

// Embed returns what to write after the start of an expression, so that a value is one token or a part of one.
// Outside quotes, text that is no number is a name.
func Embed(before, given string, isText bool) string {
	_, err := tokenize(Text(before), NoLimits)
	open, _ := errors.AsType[*Error](err)
	switch _, isNumber := value.ParseNumber(given); {
	case open != nil && open.Message == unclosedText:
		return textEscaper.Replace(given)
	case open != nil && open.Message == unclosedName:
		return strings.Trim(QuoteName(given), "`")
	case isNumber || !isText && (given == "true" || given == "false"):
		return "(" + given + ")"
	}
	return QuoteName(given)
}
