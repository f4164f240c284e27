package main

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFaultsInOutputsAreFound(t *testing.T) {
	const n0, n1, n2 = `{"n":0,"k":0} `, `{"n":1,"k":1} `, `{"n":2,"k":2} `
	const early, late = `{"first":0,"n":1,"count":2,"sum":1} `, `{"first":2,"n":4,"count":3,"sum":9} `
	const f0, f1 = `{"n":0,"sum":0,"before":-1} `, `{"n":1,"sum":1,"before":-1} `
	for name, c := range map[string]struct {
		output string
		sent   int
		// files are named 0_, 1_ and so on, and have spaces for line ends.
		files []string
		want  result
	}{
		"whole":                    {"lines", 3, []string{n0 + n1, n2}, result{}},
		"no files":                 {"lines", 3, nil, result{lost: 3}},
		"a gap":                    {"lines", 3, []string{n0 + n2}, result{lost: 1}},
		"a repeat for a loss":      {"lines", 3, []string{n0 + n1, n1}, result{lost: 1, repeated: 1}},
		"swapped":                  {"lines", 3, []string{n0 + n2, n1}, result{outOfOrder: 1}},
		"torn":                     {"lines", 2, []string{n0 + `{"n":1 ` + n1}, result{wrong: 1}},
		"never sent":               {"lines", 2, []string{n0 + n1 + n2}, result{wrong: 1}},
		"order is by key":          {"csv", 17, []string{"k,n 0,0 0,16 ", "k,n 1,1 "}, result{lost: 14}},
		"swapped within a key":     {"csv", 17, []string{"k,n 0,16 0,0 "}, result{lost: 15, outOfOrder: 1}},
		"a second header":          {"csv", 1, []string{"k,n k,n 0,0 "}, result{wrong: 1}},
		"in another key's file":    {"csv", 2, []string{"k,n 0,0 1,1 "}, result{lost: 1, wrong: 1}},
		"whole windows":            {"time-window", 5, []string{early + late}, result{}},
		"a window lost":            {"time-window", 5, []string{late}, result{lost: 2}},
		"a window twice":           {"time-window", 5, []string{early + late + late}, result{repeated: 3}},
		"a row twice in a window":  {"time-window", 2, []string{`{"first":0,"n":1,"count":3,"sum":2}`}, result{wrong: 1}},
		"a count window cut short": {"count-window", 2, []string{early}, result{wrong: 1}},
		"whole state":              {"function", 2, []string{f0 + f1}, result{}},
		"a row added twice":        {"function", 3, []string{f0 + f1 + `{"n":2,"sum":4,"before":-1}`}, result{wrong: 1}},
		"a key forgotten":          {"function", 17, []string{`{"n":16,"sum":136,"before":-1}`}, result{lost: 16, wrong: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			for i, text := range c.files {
				require.NoError(t, os.MkdirAll(filepath.Join(root, c.output), 0o700))
				require.NoError(t, os.WriteFile(filepath.Join(root, c.output, string(rune('0'+i))+"_"), []byte(strings.ReplaceAll(text, " ", "\n")), 0o600))
			}
			got, err := outputs[slices.IndexFunc(outputs, func(o output) bool { return o.id == c.output })].result(root, c.sent)
			require.NoError(t, err)
			assert.Equal(t, c.want, got)
		})
	}
}

func TestTapTellsRedeliveriesFromTheBrokersOwnRepeats(t *testing.T) {
	var link tap
	link.note(0, 7, false)
	link.note(1, 8, true) // the first try never reached us
	link.note(0, 7, true)
	link.note(0, 7, false)
	link.note(1, 9, true)
	assert.Equal(t, offers{distinct: 2, redelivered: 1, deepest: 2, asNew: 2}, link.seen())
}

func TestVerdict(t *testing.T) {
	verdict := func(broker offers, r result, mayRepeat bool) error {
		return report(io.Discard, 1, broker, []finding{{"output", r, mayRepeat}})
	}
	assert.NoError(t, verdict(offers{}, result{repeated: 1}, true))
	assert.ErrorIs(t, verdict(offers{redelivered: 1}, result{repeated: 1}, false), errBroken)
	for _, r := range []result{{lost: 1}, {outOfOrder: 1}, {wrong: 1}} {
		assert.ErrorIs(t, verdict(offers{}, r, true), errBroken)
	}
	assert.ErrorIs(t, verdict(offers{asNew: 1}, result{lost: 1}, false), errBroken)
	unclear := verdict(offers{asNew: 1}, result{repeated: 1}, false)
	assert.ErrorContains(t, unclear, "no verdict")
	assert.NotErrorIs(t, unclear, errBroken)
}
