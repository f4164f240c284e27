package jsonpath

import (
	"testing"

	"github.com/PaesslerAG/gval"
	"github.com/stretchr/testify/assert"
)

func TestEqualityIsThatOfGval(t *testing.T) {
	operands := []any{nil, true, false, 0.0, 1.0, 2.0, "", "1", "1.0", "0", "true", "TRUE", "false", "NaN", "Inf", "infinity", "fan", "Fan", "é", " 1", []any{1.0}, map[string]any{}}
	for _, text := range []string{"a == b", "a != b", "a == b && 1 < 2", "a != b || 1 + 1 == 3"} {
		ours := gval.Full(equality("==", true), equality("!=", false))
		for _, a := range operands {
			for _, b := range operands {
				want, wantErr := gval.Evaluate(text, map[string]any{"a": a, "b": b})
				got, err := ours.Evaluate(text, map[string]any{"a": a, "b": b})
				assert.Equal(t, []any{want, wantErr}, []any{got, err}, "%s with %#v and %#v", text, a, b)
			}
		}
	}
}
