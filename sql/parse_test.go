package sql

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var limits = Limits{Size: 64 << 10, Depth: 150}

func TestErrorsPointIntoTheUsersText(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "line 1, column 1: expected SELECT, but the statement ends",
		"SELECT a FORM demo":                     "line 1, column 10: expected an operator, a comma, AS or the next clause, but found FORM; did you mean FROM?",
		"SELECT a\nFROM demo\n  WHER a > 1":      "line 3, column 3: expected an operator, a comma, AS or the next clause, but found WHER; did you mean WHERE?",
		"SELECT 温度, FROM demo":                   "line 1, column 12: expected an expression, but found FROM",
		"SELECT a":                               "line 1, column 9: expected FROM, but the statement ends",
		"SELECT (a FROM demo":                    "line 1, column 11: expected an operator or ), but found FROM",
		"SELECT a FROM demo WHERE a == 1":        "line 1, column 28: unexpected ==; write = to compare",
		"SELECT a FROM demo WHERE a = “x”":       `line 1, column 30: unexpected “; write a straight quote (")`,
		"SELECT 'a FROM demo":                    "line 1, column 8: the text has no closing quote",
		"SELECT p@in FROM demo":                  "line 1, column 9: unexpected '@'; a name that contains it needs `backticks`",
		"SELECT a FROM demo LIMIT 1 WHERE a":     "line 1, column 28: WHERE does not belong here",
		"SELECT CASE WHEN a END FROM demo":       "line 1, column 20: END does not belong here",
		"SELECT a FROM demo WHERE a BETWEEN 1":   "line 1, column 28: write BETWEEN low AND high",
		"SELECT a FROM demo; SELECT b FROM demo": "line 1, column 21: expected nothing after the semicolon",
	} {
		_, err := ParseSelect(text, limits)
		assert.ErrorContains(t, err, want, text)
	}
	for text, want := range map[string]string{
		`CREATE STREAM s (a BIGNT) WITH ()`:                     `line 1, column 20: unknown type "BIGNT"; did you mean "bigint"?`,
		`CREATE STREAM s () WITH (DATASORCE="t")`:               `line 1, column 26: unknown option DATASORCE; did you mean "DATASOURCE"?`,
		`CREATE STREAM s (a FLOAT, a FLOAT) WITH ()`:            `line 1, column 27: column "a" is declared twice`,
		`CREATE STREAM s (a FLOAT) WITH (FORMAT="binary")`:      `line 1, column 17: a binary stream has at most one column`,
		`CREATE STREAM s (a FLOAT DEFAULT "x") WITH (TYPE="a")`: `line 1, column 34: text "x" cannot be the default of a float`,
	} {
		_, err := ParseStream(text, limits)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestAnySequenceOfTokensParsesOrIsRefused(t *testing.T) {
	pieces := strings.Fields(`a b.c demo f( ( ( ) ) [ ] : , , * - + . -> = < 1 'x' NULL NOT IN LIKE BETWEEN AND OR IS AS CASE WHEN THEN ELSE END
		FROM WHERE GROUP_BY ORDER_BY HAVING LIMIT JOIN LEFT CROSS ON OVER( FILTER(WHERE EXCEPT( REPLACE( PARTITION_BY DESC CAST( ;`)
	random, parsed := rand.New(rand.NewPCG(3, 4)), 0
	for range 60_000 {
		text := []string{"SELECT", "SELECT a", "SELECT f(a)", "SELECT * FROM demo", "SELECT a FROM demo WHERE a"}[random.IntN(5)]
		for range random.IntN(7) {
			text += " " + strings.ReplaceAll(pieces[random.IntN(len(pieces))], "_", " ")
		}
		if !strings.Contains(text, "FROM") {
			text += " FROM demo"
		}
		var err error
		require.NotPanics(t, func() { _, err = ParseSelect(text, limits) }, text)
		if err == nil {
			parsed++
		} else {
			require.ErrorContains(t, err, "line 1, column ", text)
		}
	}
	assert.Greater(t, parsed, 1000)
}
