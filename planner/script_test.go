package planner_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/journal"
	"runnel/internal/props"
	"runnel/planner/graph"
)

// TestScripts runs the language tests in testdata, whose README has their format.
// Each runs twice: straight through, and with its state saved and restored after every line.
func TestScripts(t *testing.T) {
	require.NoError(t, filepath.WalkDir("testdata", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) != ".txt" {
			return err
		}
		content, err := os.ReadFile(path)
		cases := strings.Split("\n"+string(content), "\n=== ")[1:]
		require.NotEmpty(t, cases, path)
		for _, text := range cases {
			name, script, _ := strings.Cut(text, "\n")
			t.Run(strings.TrimPrefix(path, "testdata/")+"/"+name, func(t *testing.T) {
				if runScript(t, script, false); !t.Failed() {
					runScript(t, script, true)
				}
			})
		}
		return err
	}))
}

func runScript(t *testing.T, script string, restoring bool) {
	r := newRule(t)
	var want []string
	checks := 0
	settle := func() {
		r.expect(want)
		checks, want = checks+len(want), nil
	}
	for line := range strings.Lines(strings.ReplaceAll(script, "\n  ", "\r  ")) {
		line = strings.TrimSuffix(strings.ReplaceAll(line, "\r", "\n"), "\n")
		word, rest, _ := strings.Cut(line, " ")
		switch {
		case word == "" || word == "#":
		case word == ">" || word == "!":
			want = append(want, line)
		case word == "refused":
			_, err := r.newPlan()
			for want := range strings.SplitSeq(rest, "\n  ") {
				require.ErrorContains(t, err, want)
			}
			return
		case r.configure(word, rest):
		default:
			if len(want) > 0 {
				settle()
			}
			if r.start(); word == "nothing" {
				settle()
				checks++
			} else {
				r.perform(word, rest)
			}
			if restoring {
				r.restore()
			}
		}
	}
	settle()
	assert.NotZero(t, checks, "the script expects nothing at all")
}

func (r *rule) configure(word, rest string) bool {
	var err error
	switch word {
	case "query":
		r.query = rest
	case "stream":
		r.streams = append(r.streams, rest)
	case "table":
		r.tables = append(r.tables, rest)
	case "node":
		r.draw(rest)
	case "flow":
		name, text, _ := strings.Cut(rest, " ")
		r.flows[name], _, err = graph.ParseFlow([]byte(text))
	case "finite":
		r.finite = true
	case "partition":
		r.setting.Partition = rest
	case "options":
		r.options = rest
	case "sink":
		r.sink = rest
	case "zone":
		r.setting.Zone, err = time.LoadLocation(rest)
	case "limit":
		err = (*props.Size)(&r.setting.StateLimit).Set(rest)
	default:
		return false
	}
	require.NoError(r.t, err)
	return true
}

func (r *rule) perform(word, rest string) {
	var err error
	switch word {
	case "wait":
		var d time.Duration
		d, err = time.ParseDuration(rest)
		r.Wait(d)
	case "clock":
		r.Now, err = time.Parse(time.RFC3339, rest)
		r.Wait(0)
	case "update":
		r.update(rest)
	case "finish":
		r.Finish()
	default:
		topic, isPayload := strings.CutPrefix(word, "<")
		require.True(r.t, isPayload, "unknown line %q", word)
		if topic == "" {
			topic = r.plan.Inputs[0].Stream.Name
		}
		stream, _, _ := strings.Cut(topic, "/")
		r.Send(stream, journal.Message{Topic: []byte(topic), Payload: []byte(unescaped(rest))})
	}
	require.NoError(r.t, err)
}

// unescaped reads raw "..." as the bytes of that JSON text.
func unescaped(text string) string {
	if quoted, isRaw := strings.CutPrefix(text, "raw "); isRaw {
		if err := json.Unmarshal([]byte(quoted), &text); err != nil {
			panic(err)
		}
	}
	return text
}

// expect holds all that has come out since the last time to the lines wanted.
func (r *rule) expect(want []string) {
	got := r.take()
	for i := range min(len(got), len(want)) {
		expected, actual := unescaped(want[i][2:]), got[i][2:]
		if want[i][0] == got[i][0] && (want[i][0] == '!' && strings.Contains(actual, expected) || expected == actual || sameJSON(expected, actual)) {
			got[i] = want[i]
		}
	}
	require.Equal(r.t, strings.Join(want, "\n"), strings.Join(got, "\n"))
}

func sameJSON(a, b string) bool {
	var trees [2]any
	for i, text := range []string{a, b} {
		decoder := json.NewDecoder(strings.NewReader(text))
		if decoder.UseNumber(); decoder.Decode(&trees[i]) != nil || !json.Valid([]byte(text)) {
			return false
		}
	}
	return sameTree(trees[0], trees[1])
}

// sameTree lets fractions differ in their last digits, and whole numbers not at all.
func sameTree(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		other, ok := b.(map[string]any)
		for name, member := range a {
			_, has := other[name]
			ok = ok && has && sameTree(member, other[name])
		}
		return ok && len(a) == len(other)
	case []any:
		other, ok := b.([]any)
		ok = ok && len(a) == len(other)
		for i := range a {
			ok = ok && sameTree(a[i], other[i])
		}
		return ok
	case json.Number:
		other, ok := b.(json.Number)
		x, _ := a.Float64()
		y, _ := other.Float64()
		return ok && (a == other || strings.ContainsAny(fmt.Sprint(a, other), ".e") && math.Abs(x-y) <= 1e-9*math.Abs(x)+1e-12)
	}
	return a == b
}
