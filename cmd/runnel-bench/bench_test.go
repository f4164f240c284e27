package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/child"
)

// tiny sends a few hundred messages, in bursts that no time cuts short.
var tiny = options{seed: 7, qos: 1, seconds: 60, most: 250, patience: child.Patience}

func TestMain(m *testing.M) {
	var err error
	if tiny.dir, err = os.MkdirTemp("", "runnel-bench-test-"); err == nil {
		defer os.RemoveAll(tiny.dir)
		err = tiny.findPrograms(context.Background())
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

// shrunk has enough messages to close each workload's windows, and few where they are slow or large.
func shrunk(w *workload) (options, *play) {
	o, p := tiny, w.script(tiny.seed)
	for p.endless && w.rate == 0 && p.expect(p.prepare(o.most)).rows == 0 {
		o.most *= 3
	}
	if p.prepare(1); len(p.at(0).payload) > 5000 {
		o.most = 6
	} else if w.roundTrip || len(p.at(0).payload) > 500 {
		o.most = 20
	}
	return o, p
}

// Workloads that repeat another at a larger size are left out, and so are those that need Mosquitto.
// Outside CI it takes every third, to be quick.
func TestWorkloadsGiveTheRowsThatTheyExpect(t *testing.T) {
	var running sync.WaitGroup
	places := make(chan struct{}, 16) // they mostly wait
	for n, w := range catalog() {
		if n%3 != 0 && os.Getenv("CI") != "true" {
			continue
		}
		larger := len(w.rules) > 100 || w.least > blockMessages || w.group == "growth"
		if larger || w.probe != nil || w.rate > 0 && !slices.Contains([]string{"latency-embedded", "latency-http"}, w.name) || w.name == "in-mosquitto" {
			continue
		}
		places <- struct{}{}
		running.Go(func() {
			defer func() { <-places }()
			t.Run(w.name, func(t *testing.T) {
				o, p := shrunk(w)
				got := try(t.Context(), o, w, p, false)
				require.Empty(t, got.Error+got.Unable+got.Wrong)
				assert.Positive(t, got.Rows)
			})
		})
	}
	running.Wait()
}

func TestWrongOutputFailsTheRun(t *testing.T) {
	for sql, fault := range map[string]string{
		strings.Replace(projectSQL, "3.6", "3.601", 1):  "other values",
		strings.Replace(projectSQL, "kmh", "mph", 1):    "other values",
		strings.Replace(projectSQL, "21.0", "22.0", 1):  " rows for ",
		strings.Replace(projectSQL, "21.0", "20.0", 1):  " rows for ",
		strings.Replace(projectSQL, "demo", "other", 1): "is refused",
	} {
		t.Run(sql, func(t *testing.T) {
			t.Parallel()
			var printed strings.Builder
			r := report{out: &printed, options: tiny}
			r.patience = time.Millisecond // a stop writes all rows out
			r.add(compare(t.Context(), r.options, &workload{name: "altered", sql: sql, script: projected}))
			assert.ErrorIs(t, r.end(), errMissed)
			assert.Contains(t, printed.String(), fault)
		})
	}
}

func TestDigestTellsValuesApart(t *testing.T) {
	same := [][]string{
		{`{"a":1,"b":[2.5,"x"]}`, `{"b":[2.50,"x"],"a":1.0,"c":null}`}, {`{"a":1,"b":["x",2.5]}`}, {`{"b":1,"a":[2.5,"x"]}`},
		{`0.3`, `0.30000000000000004`}, {`0.30001`}, {`"0.3"`}, {`9007199254740993`}, {`9007199254740992`}, {`1700000000001`, `1.700000000001e12`}, {`1700000000002`},
	}
	seen := map[uint64]bool{}
	for _, texts := range same {
		first := digest(fromJSON([]byte(texts[0])))
		assert.False(t, seen[first], texts[0])
		seen[first] = true
		assert.Equal(t, first, digest(fromJSON([]byte(texts[len(texts)-1]))), texts[0])
	}
}

func TestNeedSparesRoundTripsButNotLosingToThePeer(t *testing.T) {
	for _, c := range []struct {
		ratio             float64
		roundTrip, passes bool
	}{{10, false, true}, {9, false, false}, {1.1, true, true}, {0.9, true, false}} {
		r := report{options: options{need: 10}, results: []result{{Ratio: c.ratio, RoundTrip: c.roundTrip, Runnel: &outcome{}, Peer: &outcome{}}}}
		assert.Equal(t, c.passes, r.end() == nil, fmt.Sprint(c))
	}
}

func TestEachNameChoosesOneWorkload(t *testing.T) {
	for _, w := range catalog() {
		chosen, err := choose([]string{w.name})
		require.NoError(t, err)
		assert.Len(t, chosen, 1, w.name)
	}
	_, err := choose([]string{"nonesuch"})
	assert.ErrorContains(t, err, `"nonesuch"`)
}
