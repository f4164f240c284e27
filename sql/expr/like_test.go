package expr

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestLikeAgreesWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func(most int) (text string) {
		for range random.IntN(most) {
			text += []string{"a", "a", "b", "é", "%", "%", "_"}[random.IntN(7)]
		}
		return text
	}
	for range 5000 {
		text, pattern := some(9), some(6)
		want := regexp.MustCompile("^" + strings.NewReplacer("%", ".*", "_", ".").Replace(pattern) + "$").MatchString(text)
		require.Equal(t, want, matches(text, pattern), "%q LIKE %q", text, pattern)
	}
}
