package engine

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/health"
	"runnel/internal/props"
	"runnel/internal/testkit"
)

var numbered = testkit.Numbered

func TestRowsReachTheFileWithinTheInterval(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.rule("a", "SELECT * FROM demo WHERE n >= 2")
		r.rule("b", "SELECT n * 2 AS m FROM demo WHERE n < 2")
		r.send(numbered(0, 4)...)
		pass(250 * time.Millisecond)
		assert.Equal(t, numbered(2, 4), r.lines("a"))
		assert.Equal(t, []string{`{"m":0}`, `{"m":2}`}, r.lines("b"))
	})
}

func TestStopFinishesWhatWasGivenAndHoldsNothing(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.rule("a", "SELECT * FROM demo")
		r.rule("b", "SELECT * FROM demo")
		r.send(numbered(0, 3)...)
		require.NoError(t, r.Command("a", Stop))
		assert.Equal(t, numbered(0, 3), r.lines("a"))
		assert.EqualValues(t, 3, r.status("a").Nodes[0].In, "a stopped rule keeps its counts")

		r.send(numbered(3, 5)...)
		require.NoError(t, r.Command("a", Start))
		r.send(numbered(5, 6)...)
		require.NoError(t, r.Command("a", Stop))
		require.NoError(t, r.Command("b", Stop))
		assert.Equal(t, append(numbered(0, 3), numbered(5, 6)...), r.lines("a"))
		assert.Equal(t, numbered(0, 6), r.lines("b"))
		assert.EqualValues(t, 1, r.status("a").Nodes[0].In, "a start zeroes the counts")
		assert.Nil(t, r.tap("demo"))
		segments, _ := filepath.Glob(filepath.Join(r.journalDir("demo"), "*"))
		assert.Empty(t, segments)
	})
}

func TestEverythingSurvivesARestart(t *testing.T) {
	for name, restart := range map[string]func(*rig){"clean": (*rig).restart, "killed": (*rig).kill} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, r *rig) {
				require.NoError(t, r.CreateConnection(Connection{"cloud", "mqtt", props.Set{"server": props.JSON("far")}}))
				require.NoError(t, r.PutConfKey("mqtt", "default", props.Set{"connectionSelector": props.JSON("cloud")}))
				r.rule("a", "SELECT * FROM demo")
				r.rule("idle", "SELECT * FROM demo")
				require.NoError(t, r.Command("idle", Stop))
				require.NoError(t, r.PutRule("temporary", []byte(`{"sql":"SELECT * FROM demo","actions":[{"nop":{}}],"temp":true}`)))
				// The waits end before the write, before the checkpoint, and after it.
				for i, wait := range []time.Duration{0, time.Second, time.Minute} {
					r.send(numbered(3*i, 3*i+3)...)
					pass(wait)
					restart(r)
				}
				pass(time.Second)
				assert.Equal(t, numbered(0, 9), r.lines("a"))
				assert.Equal(t, Stopped, r.status("idle").State)
				assert.Len(t, r.Rules(), 2)
				assert.True(t, r.tap("demo").resumed)
				assert.Equal(t, "far", r.tap("demo").settings.Text("server"))
			})
		})
	}
}

func TestChangesUnderTrafficLeaveNoGapAndNoOverlap(t *testing.T) {
	r, stop, sent := newRig(t), make(chan struct{}), 0
	r.rule("a", "SELECT n FROM demo")
	var publisher sync.WaitGroup
	publisher.Go(func() {
		for ; sent < 100_000; sent += 3 {
			select {
			case <-stop:
				return
			case <-time.After(50 * time.Microsecond):
				r.send(numbered(sent, sent+3)...)
			}
		}
	})
	for i := range 20 {
		r.rule("a", fmt.Sprintf("SELECT n FROM demo WHERE n > -%d", i+1))
		r.rule("other", "SELECT m, n FROM demo")
		require.NoError(t, r.Command("a", Restart))
		require.NoError(t, r.PutStream("demo", fmt.Sprintf(`CREATE STREAM demo (n BIGINT, m BIGINT) WITH (DATASOURCE="t%d")`, i)))
		require.NoError(t, r.DeleteRule("other"))
	}
	close(stop)
	publisher.Wait()
	require.NoError(t, r.Command("a", Stop))
	require.NotZero(t, sent)
	assert.Equal(t, numbered(0, sent), r.lines("a"))
}

func TestUpdatesLeakNothing(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		held := func() [2]int {
			pass(time.Minute)
			descriptors, _ := os.ReadDir("/dev/fd")
			return [2]int{runtime.NumGoroutine(), len(descriptors)}
		}
		cycle := func() {
			r.rule("a", "SELECT * FROM demo")
			r.send(`{}`)
			r.rule("a", "SELECT n FROM demo")
			require.NoError(t, r.DeleteRule("a"))
		}
		cycle()
		before := held()
		for range 20 {
			cycle()
		}
		after := held()
		// The runtime's own cleanups count while they run, but a leak would add one for each cycle.
		assert.Less(t, after[0], before[0]+5, "goroutines")
		assert.LessOrEqual(t, after[1], before[1], "descriptors")
		assert.NoDirExists(t, r.actionsDir("a"))
	})
}

// obstruct makes a rule's file impossible to write until the returned function is called.
func obstruct(r *rig, id string) (clear func()) {
	require.NoError(r.t, os.MkdirAll(r.path(id), 0o755))
	return func() { require.NoError(r.t, os.Remove(r.path(id))) }
}

func TestABlockedRuleHoldsUpNoOtherAndLosesNothing(t *testing.T) {
	for name, meanwhile := range map[string]func(*rig){
		"left alone": func(*rig) {},
		"restarted":  func(r *rig) { require.NoError(r.t, r.Command("stuck", Restart)) },
		"moved": func(r *rig) {
			require.NoError(r.t, r.PutRule("stuck", ruleText("SELECT * FROM demo", `{"file":{"path":"d/stuck"}}`)))
		},
		"killed": (*rig).kill,
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, r *rig) {
				require.NoError(t, r.PutRule("stuck", ruleText("SELECT * FROM demo", `{"file":{"path":"d/stuck"}}`)))
				r.rule("free", "SELECT * FROM demo")
				require.NoError(t, os.MkdirAll(r.path(""), 0o755))
				require.NoError(t, os.WriteFile(r.path("d"), nil, 0o644))
				for i := range 3 {
					r.send(numbered(i, i+1)...)
					pass(time.Minute)
				}
				assert.Equal(t, numbered(0, 3), r.lines("free"))
				assert.Regexp(t, "^held up by action file_0: .*not a directory", r.status("stuck").Message)

				meanwhile(r)
				require.NoError(t, os.Remove(r.path("d")))
				r.send(numbered(3, 4)...)
				pass(2 * time.Second)
				assert.Equal(t, numbered(0, 4), r.lines("d/stuck"))
				assert.Equal(t, numbered(0, 4), r.lines("free"))
				assert.Empty(t, r.status("stuck").Message)
				assert.Len(t, r.workers["demo"].lanes, 1, "it shares the decoding again")
			})
		})
	}
}

func TestStoppingABlockedRuleSaysWhatWasGivenUp(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.rule("a", "SELECT * FROM demo")
		defer obstruct(r, "a")()
		r.send(`{}`)
		pass(time.Second)
		r.send(`{}`, `{}`)
		require.NoError(t, r.Command("a", Stop))
		assert.EqualValues(t, 3, r.status("a").Drops[dropAbandoned].Count)
		assert.Contains(t, r.status("a").Message, "gave up the messages that were held up by action file_0")
	})
}

func TestAFullJournalRefusesUntilItsRuleGoesOn(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.journalSize = 64 << 10
		r.restart()
		r.rule("a", "SELECT * FROM demo")
		clear, sent := obstruct(r, "a"), 0
		for ; r.offer("demo", numbered(sent, sent+100)...) == nil; sent += 100 {
			pass(time.Second)
			require.Less(t, sent, 10_000)
		}
		assert.Contains(t, r.status("a").Message, "its journal has reached journal.maxSize with messages for rule a")
		clear()
		pass(2 * time.Second)
		for range 200 { // several journals' worth, well within one checkpoint interval
			r.send(numbered(sent, sent+100)...)
			sent += 100
			pass(time.Millisecond)
		}
		pass(time.Second)
		assert.Equal(t, numbered(0, sent), r.lines("a"))
	})
}

func TestAnIdleEngineWritesNothing(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		files := func() map[string]string {
			contents := map[string]string{}
			require.NoError(t, filepath.WalkDir(r.home, func(path string, _ fs.DirEntry, err error) error {
				content, _ := os.ReadFile(path)
				contents[path] = string(content)
				return err
			}))
			return contents
		}
		r.rule("a", "SELECT * FROM demo")
		r.send(`{"n":1}`)
		pass(time.Minute)
		before := files()
		pass(24 * time.Hour)
		assert.Equal(t, before, files())
	})
}

func TestBadPayloadsAreCountedAndStopNothing(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.rule("a", "SELECT 6 / n AS m FROM demo")
		require.NoError(t, r.PutRule("told", []byte(`{"sql":"SELECT 6 / n AS m FROM demo","options":{"sendError":true},"actions":[{"file":{"path":"told"}}]}`)))
		r.send(`{"n":`, "Online", `{"n":0}`, `{"n":2}`)
		pass(time.Second)
		assert.Equal(t, []string{`{"m":3}`}, r.lines("a"))
		drops := r.status("a").Drops
		assert.EqualValues(t, 2, drops[dropUndecodable].Count)
		assert.Contains(t, drops[dropUndecodable].Example, `"Online"`)
		assert.Equal(t, health.Failures{Count: 1, Example: "6 / n: division by zero", Time: time.Now().Add(-time.Second)}, drops[dropExpression])
		assert.Equal(t, 3, strings.Count(strings.Join(r.lines("told"), ""), `{"error":`))
	})
}

func TestARefusedChangeChangesNothing(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.rule("a", "SELECT n FROM demo")
		r.rule("b", "SELECT n FROM demo")
		before, source := r.Rules(), r.tap("demo")
		for want, err := range map[string]error{
			`line 1, column 15: unknown stream "dmeo"; did you mean "demo"?`:             r.PutRule("a", ruleText("SELECT n FROM dmeo", `{"nop":{}}`)),
			`action 2 (fiel): unknown type of action; did you mean "file"?`:              r.PutRule("a", ruleText("SELECT n FROM demo", `{"nop":{}},{"fiel":{}}`)),
			"rule b already writes to the file":                                          r.PutRule("a", ruleText("SELECT n FROM demo", `{"file":{"path":"b"}}`)),
			"rule c already writes to the file":                                          r.PutRule("c", ruleText("SELECT n FROM demo", `{"file":{"path":"c"}},{"file":{"path":"./c"}}`)),
			"cannot be the name of a rule":                                               r.PutRule("../a", ruleText("SELECT n FROM demo", `{"nop":{}}`)),
			`rule a would stop working: line 1, column 8: stream demo has no column "n"`: r.PutStream("demo", `CREATE STREAM demo (m BIGINT) WITH (DATASOURCE="u")`),
			"referenced by other rules: a, b":                                            r.DeleteStream("demo", false),
			"bad setting":                                                                r.PutConfKey("mqtt", "default", props.Set{"bad": props.JSON(1)}),
		} {
			assert.ErrorContains(t, err, want)
		}
		assert.Equal(t, before, r.Rules())
		assert.Same(t, source, r.tap("demo"))
		r.send(`{"n":1}`)
		r.restart()
		assert.Equal(t, []string{`{"n":1}`}, r.lines("a"))
		assert.Len(t, r.Rules(), 2)
	})
}

func TestRulesWaitForAStreamThatWasDroppedByForce(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.rule("a", "SELECT * FROM demo")
		r.send(numbered(0, 1)...)
		require.NoError(t, r.DeleteStream("demo", true))
		r.restart()
		assert.Equal(t, Failed, r.status("a").State)
		assert.Contains(t, r.status("a").Message, `unknown stream "demo"`)
		r.stream(`CREATE STREAM demo () WITH (DATASOURCE="t")`)
		r.send(numbered(1, 2)...)
		pass(time.Second)
		assert.Equal(t, numbered(0, 2), r.lines("a"))
	})
}

func TestAStreamFollowsItsConfKey(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.stream(`CREATE STREAM far () WITH (DATASOURCE="t", CONF_KEY="plant")`)
		r.rule("a", "SELECT * FROM far")
		assert.Contains(t, r.status("a").Message, "confKey plant, which does not exist")
		require.NoError(t, r.PutConfKey("mqtt", "plant", props.Set{"server": props.JSON("plant"), "password": props.JSON("hush")}))
		assert.Empty(t, r.status("a").Message)

		keys, err := r.ConfKeys("mqtt")
		require.NoError(t, err)
		assert.Equal(t, props.Mask, keys["plant"].Text("password"))
		keys["plant"]["server"] = props.JSON("moved")
		require.NoError(t, r.PutConfKey("mqtt", "plant", keys["plant"]))
		assert.Equal(t, props.Set{"server": props.JSON("moved"), "password": props.JSON("hush")}, r.tap("far").settings)

		require.NoError(t, r.DeleteConfKey("mqtt", "plant"))
		assert.Equal(t, "home", r.tap("far").settings.Text("server"))
	})
}

func TestAnActionKeepsItsFileWhenTheListIsEdited(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		for i, actions := range []string{`{"file":{"path":"x"}}`, `{"file":{"path":"y"}},{"file":{"path":"x"}}`, `{"nop":{}},{"file":{"path":"x"}}`} {
			require.NoError(t, r.PutRule("a", ruleText("SELECT * FROM demo", actions)))
			r.send(numbered(i, i+1)...)
		}
		pass(time.Second)
		assert.Equal(t, numbered(0, 3), r.lines("x"))
		assert.Equal(t, numbered(1, 2), r.lines("y"))
	})
}
