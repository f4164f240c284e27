package kettle

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"runnel/planner/graph"
)

// With any settings changed, and any step of another type, a file is either refused or gives a sound graph.
func TestADamagedFileIsRefusedOrSound(t *testing.T) {
	example, err := os.ReadFile("../../etc/examples/flows/orders.ktr")
	require.NoError(t, err)
	random, setting := rand.New(rand.NewPCG(1, 2)), regexp.MustCompile(`<\w+>[^<]*</`)
	words := append(slices.Sorted(maps.Keys(stepTypes())), "", "", "Y", "N", "-1", "99999999999", "id", "Orders", "Status", "Valid?", "${DATABASE}")
	sound := 0
	for range 600 {
		damaged := setting.ReplaceAllStringFunc(string(example), func(match string) string {
			if random.IntN(30) > 0 {
				return match
			}
			return match[:strings.IndexByte(match, '>')+1] + words[random.IntN(len(words))] + "</"
		})
		text, err := Translate([]byte(damaged), nil)
		if err != nil {
			continue
		}
		var rule struct{ Graph *graph.Graph }
		require.NoError(t, json.Unmarshal(text, &rule))
		faults := graph.Faults{}
		rule.Graph.Check(faults)
		require.NoError(t, faults.Err(), damaged)
		sound++
	}
	require.Greater(t, sound, 50)
}
