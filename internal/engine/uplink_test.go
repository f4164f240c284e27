package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/health"
	"runnel/internal/journal"
	"runnel/internal/outbox"
	"runnel/internal/props"
	"runnel/sinks"
)

// uplink is what the network actions of a rig send to. It notes each rule's payloads, unless answer fails one.
type uplink struct {
	mu     sync.Mutex
	answer func(rule, payload string) error
	got    map[string][]string
}

var errDown = errors.New("down")

func (u *uplink) set(answer func(rule, payload string) error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.answer = answer
}

func (u *uplink) downFor(rules ...string) {
	u.set(func(rule, _ string) error {
		if slices.Contains(rules, rule) {
			return errDown
		}
		return nil
	})
}

func (u *uplink) received(rule string) []string {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Clone(u.got[rule])
}

func (u *uplink) rows(rule string) int {
	return strings.Count(strings.Join(u.received(rule), ""), `"n":`)
}

type uplinkTarget struct {
	*uplink
	rule string
}

func (uplinkTarget) Address(*sinks.Item) ([]byte, error) { return nil, nil }
func (uplinkTarget) Show([]byte) string                  { return "" }
func (uplinkTarget) Status() health.Link                 { return health.Link{State: health.Connected} }
func (uplinkTarget) Close()                              {}

func (u uplinkTarget) Send(_ context.Context, messages []journal.Message) (int, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for i, m := range messages {
		if u.answer != nil {
			if err := u.answer(u.rule, string(m.Payload)); err != nil {
				return i, err
			}
		}
		u.got[u.rule] = append(u.got[u.rule], string(m.Payload))
	}
	return len(messages), nil
}

func (r *rig) uplinkType() sinks.Type {
	if r.uplink.got == nil {
		r.uplink.got = map[string][]string{}
	}
	return sinks.Type{Name: "uplink", Check: func(set props.Set) (*sinks.Action, error) {
		c := new(outbox.Config)
		if err := props.Decode(set, c); err != nil {
			return nil, err
		}
		return r.budget.NewAction(c, nil, func(env sinks.Env) outbox.Target { return uplinkTarget{&r.uplink, env.Rule} })
	}}
}

func (r *rig) uplinkRule(id, properties string) {
	r.t.Helper()
	require.NoError(r.t, r.PutRule(id, ruleText("SELECT * FROM demo", `{"uplink":{`+properties+`}}`)))
}

func (r *rig) sendEach(payloads []string) {
	for _, payload := range payloads {
		r.send(payload)
		pass(time.Millisecond)
	}
}

func kilobytes(from, to int) (payloads []string) {
	for n := from; n < to; n++ {
		payloads = append(payloads, fmt.Sprintf(`{"n":%d,"text":"%01000d"}`, n, 0))
	}
	return payloads
}

func (r *rig) backlog(id string) int64 {
	nodes := r.status(id).Nodes
	return nodes[len(nodes)-1].Buffered
}

func TestABacklogOutlastsKillsStopsAndUpdates(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.uplink.set(func(_, payload string) error {
			if payload == `{"n":2}` {
				return errDown
			}
			return nil
		})
		r.uplinkRule("a", `"sendSingle":true`)
		r.send(numbered(0, 5)...)
		pass(time.Second)
		r.kill()
		r.send(numbered(5, 7)...)
		r.uplinkRule("a", `"sendSingle":true,"whenFull":"block"`)
		require.NoError(t, r.Command("a", Stop))
		r.restart()
		require.NoError(t, r.Command("a", Start))
		assert.EqualValues(t, 5, r.backlog("a"))
		r.uplink.set(nil)
		pass(5 * time.Second)
		assert.Equal(t, numbered(0, 7), r.uplink.received("a"))
		assert.Zero(t, r.backlog("a"))
	})
}

func smallBudget(r *rig) { r.budget.MaxSize = 64 << 10 }

func TestTheActionFurthestBehindGivesUpItsOldest(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.uplink.downFor("far", "near")
		r.uplinkRule("far", `"sendSingle":true`)
		r.uplinkRule("well", `"sendSingle":true`)
		all := kilobytes(0, 100)
		r.sendEach(all[:90])
		r.uplinkRule("near", `"sendSingle":true`)
		r.sendEach(all[90:])
		status := r.status("far")
		lost := status.Drops[dropOutboxFull].Count
		assert.InDelta(t, 52, lost, 3)
		assert.Contains(t, status.Message, "outbox.maxSize")
		r.kill()
		r.uplink.set(nil)
		pass(5 * time.Second)
		assert.Equal(t, all[lost:], r.uplink.received("far"))
		assert.Equal(t, all[90:], r.uplink.received("near"))
		assert.Equal(t, all, r.uplink.received("well"))
	}, smallBudget)
}

func TestAnActionThatBlocksLosesNothingAndHoldsUpNoOtherRule(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.uplink.downFor("a")
		r.uplinkRule("a", `"sendSingle":true,"whenFull":"block"`)
		r.uplinkRule("well", `"sendSingle":true`)
		all := kilobytes(0, 200)
		r.sendEach(all)
		assert.Contains(t, r.status("a").Message, "held up by action uplink_0: its backlog has reached its share of outbox.maxSize")
		assert.Equal(t, all, r.uplink.received("well"))
		r.uplink.set(nil)
		pass(time.Minute)
		assert.Equal(t, all, r.uplink.received("a"))
	}, smallBudget)
}

func TestOnlyTheActionFurthestBehindPaysForOneThatBlocks(t *testing.T) {
	for _, atFirst := range []string{outbox.Block, outbox.DropOldest} {
		inBubble(t, func(t *testing.T, r *rig) {
			r.uplink.downFor("dead")
			r.uplinkRule("dead", `"whenFull":"`+atFirst+`"`)
			r.sendEach(kilobytes(0, 100))
			r.uplinkRule("dead", `"whenFull":"block"`)
			r.uplinkRule("batched", `"batchSize":5,"lingerInterval":"1s"`)
			r.uplinkRule("brief", `"sendSingle":true`)
			r.uplinkRule("blocks", `"sendSingle":true,"whenFull":"block"`)
			r.uplink.downFor("dead", "brief", "blocks")
			all := kilobytes(100, 200)
			r.sendEach(all[:10])
			assert.Empty(t, r.status("blocks").Message)
			r.uplink.downFor("dead")
			pass(5 * time.Second)
			r.sendEach(all[10:])
			pass(time.Second)
			assert.Equal(t, all, r.uplink.received("brief"))
			assert.Equal(t, all, r.uplink.received("blocks"))
			assert.Equal(t, len(all), r.uplink.rows("batched"))
		}, smallBudget)
	}
}

func TestDeadActionsOfBothKindsStayWithinTheBudget(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.uplink.downFor("a", "b", "drops")
		r.uplinkRule("a", `"whenFull":"block"`)
		r.uplinkRule("b", `"whenFull":"block"`)
		r.uplinkRule("drops", "")
		r.sendEach(kilobytes(0, 200))
		for _, id := range []string{"a", "b", "drops"} {
			assert.InDelta(t, 64/3, r.backlog(id), 3, id)
		}
	}, smallBudget)
}

func TestABatchLargerThanTheBudgetGoesInParts(t *testing.T) {
	for _, whenFull := range []string{outbox.Block, outbox.DropOldest} {
		inBubble(t, func(t *testing.T, r *rig) {
			r.uplinkRule("a", `"batchSize":2000,"whenFull":"`+whenFull+`"`)
			r.sendEach(kilobytes(0, 200))
			assert.Empty(t, r.status("a").Message)
			assert.EqualValues(t, 200, r.uplink.rows("a")+int(r.backlog("a")))
			assert.Less(t, len(r.uplink.received("a")), 20)
		}, smallBudget)
	}
}

func TestBatchesFillOrLingerAndARefusedRowIsFoundInOne(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.uplink.set(func(_, payload string) error {
			if strings.Contains(payload, "<5>") {
				return &outbox.Refusal{Err: errors.New("400 Bad Request")}
			}
			return nil
		})
		r.uplinkRule("a", `"batchSize":4,"lingerInterval":"5s","dataTemplate":"{{range .}}<{{.n}}>{{end}}"`)
		r.sendEach(numbered(0, 12))
		pass(4 * time.Second)
		assert.Equal(t, []string{"<0><1><2><3>", "<4>", "<6><7><8><9>"}, r.uplink.received("a"))
		refused := r.status("a").Drops[dropRefused]
		assert.EqualValues(t, 1, refused.Count)
		_, path, _ := strings.Cut(refused.Example, "400 Bad Request; it is kept in ")
		letters, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Regexp(t, `^\{"time":"[^"]+","reason":"400 Bad Request","payload":\{"n":5\}\}\n$`, string(letters))
		r.kill()
		pass(2 * time.Second)
		assert.Equal(t, []string{"<10><11>"}, r.uplink.received("a")[3:])
	})
}

func TestDeadLettersAreBoundedAndBlockNothing(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.uplink.set(func(_, payload string) error {
			if strings.Contains(payload, "text") {
				return &outbox.Refusal{Err: errDown}
			}
			return nil
		})
		r.uplinkRule("a", "")
		r.send(append(kilobytes(0, 50), `{"n":50}`)...)
		pass(time.Millisecond)
		assert.Equal(t, []string{`[{"n":50}]`}, r.uplink.received("a"))
		assert.EqualValues(t, 50, r.status("a").Drops[dropRefused].Count)
		files, _ := filepath.Glob(filepath.Join(r.actionsDir("a"), "*", "dead-letters*"))
		require.Len(t, files, 2)
		for _, name := range files {
			info, _ := os.Stat(name)
			assert.LessOrEqual(t, info.Size(), r.budget.DeadLetterSize/2)
		}
	})
}

func TestATargetIsLeftAloneForLongerAndLongerOrAsItAsks(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		tries := map[string]int{}
		r.uplink.set(func(rule, _ string) error {
			if tries[rule]++; rule == "asks" {
				return &outbox.Pause{Err: errDown, For: 25 * time.Second}
			}
			return errDown
		})
		r.uplinkRule("asks", "")
		r.uplinkRule("down", "")
		for range 60 {
			r.send(`{}`)
			pass(time.Second)
		}
		r.uplink.set(nil)
		assert.Equal(t, 3, tries["asks"])
		assert.InDelta(t, 19, tries["down"], 3)
	})
}

func TestADamagedBacklogLosesOnlyTheDamagedBatch(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.uplink.downFor("a")
		r.uplinkRule("a", `"sendSingle":true`)
		all := numbered(100, 200)
		r.sendEach(all)
		r.close()
		replaceInFiles(t, filepath.Join(r.actionsDir("a"), "*", "*.seg"), `"n":110`, `"n":111`)
		r.uplink.set(nil)
		r.open()
		pass(time.Second)
		assert.Equal(t, slices.Delete(all, 10, 11), r.uplink.received("a"))
		assert.EqualValues(t, 1, r.status("a").Drops[dropDamaged].Count)
		assert.Zero(t, r.backlog("a"))
	}, smallBudget)
}

func TestDamageToABacklogIsCountedOnceAndShown(t *testing.T) {
	for name, damage := range map[string]func(path string, content []byte) error{
		"flipped": func(path string, content []byte) error {
			content[len(content)/2] ^= 0xff
			return os.WriteFile(path, content, 0o600)
		},
		"halved":  func(path string, content []byte) error { return os.Truncate(path, int64(len(content)/2)) },
		"removed": func(path string, _ []byte) error { return os.Remove(path) },
	} {
		for _, c := range []struct{ rows, segment int }{{20, 0}, {75, 0}, {75, 1}, {75, 2}} {
			t.Run(fmt.Sprint(name, c), func(t *testing.T) {
				inBubble(t, func(t *testing.T, r *rig) {
					r.uplink.downFor("a")
					r.uplinkRule("a", `"sendSingle":true`)
					r.sendEach(numbered(100, 100+c.rows))
					pass(11 * time.Second)
					r.killWith(func() {
						segments, _ := filepath.Glob(filepath.Join(r.actionsDir("a"), "*", "*.seg"))
						content, err := os.ReadFile(segments[c.segment])
						require.NoError(t, errors.Join(err, damage(segments[c.segment], content)))
					})
					r.sendEach(numbered(200, 203))
					r.uplink.set(nil)
					pass(5 * time.Second)
					status, lost := r.status("a"), c.rows+3-len(r.uplink.received("a"))
					assert.Positive(t, lost)
					assert.EqualValues(t, lost, status.Drops[dropDamaged].Count)
					assert.Contains(t, status.Message, "damaged or gone")
					assert.Zero(t, r.backlog("a"))
					r.kill()
					pass(time.Second)
					assert.Empty(t, r.status("a").Message)
				}, smallBudget)
			})
		}
	}
}

func replaceInFiles(t *testing.T, pattern, old, replacement string) {
	names, _ := filepath.Glob(pattern)
	for _, name := range names {
		content, err := os.ReadFile(name)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(name, []byte(strings.ReplaceAll(string(content), old, replacement)), 0o600))
	}
}
