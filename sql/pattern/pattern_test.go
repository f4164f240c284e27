package pattern

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func randomPattern(random *rand.Rand, depth int) (text string) {
	atoms := strings.Fields(`a b ab K é \n . (?s:.) [a-c] [^a] \d \s \w \W \pL ^ $ \b \B (?m:^) (?m:$) (?i:k) (?i:É) \x{FFFD} (?:)`)
	for range 1 + random.IntN(3) {
		part := atoms[random.IntN(len(atoms))]
		if choice := random.IntN(6); depth > 0 && choice == 0 {
			part = "(" + randomPattern(random, depth-1) + ")"
		} else if depth > 0 && choice == 1 {
			part = "(?:" + randomPattern(random, depth-1) + "|" + randomPattern(random, depth-1) + ")"
		}
		text += part + []string{"", "", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{0,2}"}[random.IntN(12)]
	}
	return text
}

func agree(t *testing.T, p *Pattern, text string) {
	want, about := regexp.MustCompile(p.String()), []any{"%q on %q", p.String(), text}
	require.Equal(t, want.MatchString(text), p.MatchString(text), about...)
	require.Equal(t, want.FindString(text), p.FindString(text), about...)
	for _, replacement := range []string{"#", "<$0$1>"} {
		require.Equal(t, ">"+want.ReplaceAllString(text, replacement), string(p.AppendReplaced([]byte(">"), text, replacement)), about...)
	}
}

func TestAgreesWithRegexp(t *testing.T) {
	random, characters := rand.New(rand.NewPCG(1, 2)), strings.Split("a,a,a,b,b,c,k,K,\u212a,é,É,1,_, ,\n,\x7f,\xff,\xc3", ",")
	for range 1500 {
		p, err := Compile(randomPattern(random, 2))
		require.NoError(t, err)
		for range 8 {
			text := ""
			for range random.IntN(10) {
				text += characters[random.IntN(len(characters))]
			}
			agree(t, p, text)
		}
	}
}

func TestPastItsLimits(t *testing.T) {
	random, text := rand.New(rand.NewPCG(1, 2)), make([]byte, 3000)
	for i := range text {
		text[i] = "ab"[random.IntN(2)]
	}
	for pattern, keepsWorking := range map[string]bool{`[ab]*a[ab]{12}c`: false, `\pL+`: false, `[ab]*c|b`: true, `[ab]*c`: true} {
		p, err := Compile(pattern)
		require.NoError(t, err)
		agree(t, p, string(text))
		agree(t, p, string(text)+"c")
		require.Equal(t, keepsWorking, p.automaton.works(), pattern)
	}
}
