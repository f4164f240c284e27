package funcs

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"runnel/sql/value"
)

func TestCaseChangesAsInPackageStrings(t *testing.T) {
	var all strings.Builder
	for r := range rune(0x20000) {
		all.WriteRune(r)
	}
	for name, want := range map[string]func(string) string{"upper": strings.ToUpper, "lower": strings.ToLower} {
		for _, text := range []string{all.String(), "Az", "bad \xff\xe4\xb8 bytes, and Zebras"} {
			got, err := Lookup(name).Call(&Context{Arena: new(value.Arena)}, []value.Value{value.NewText(text)})
			require.NoError(t, err)
			require.True(t, want(text) == got.Text(), "%s of %.30q", name, text)
		}
	}
}
