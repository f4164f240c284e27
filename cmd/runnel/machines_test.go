package main

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"runnel/internal/testkit"
)

// machine is a daemon in a process of its own, with one rule that writes its stream to a file.
type machine struct {
	*testkit.Server
	*site
}

func newMachine(t *testing.T, sourceType, settings, datasource string) *machine {
	address, files := testkit.FreeAddress(t), t.TempDir()
	m := &machine{
		testkit.StartServer(t, address, program(t), "serve", "--data", t.TempDir(), "--file-root", files, "--listen", address),
		&site{daemon: &daemon{url: "http://" + address}, t: t, files: files},
	}
	m.must("PUT", "/metadata/sources/"+sourceType+"/confKeys/k", settings)
	m.createStream(fmt.Sprintf(`CREATE STREAM part () WITH (TYPE=%q, DATASOURCE=%q, CONF_KEY="k")`, sourceType, datasource))
	m.must("POST", "/rules", `{"id": "r", "sql": "SELECT n FROM part", "actions": [{"file": {"path": "r", "interval": 10}}]}`)
	m.awaitConnected("r")
	return m
}

func (m *machine) rows() []string { return m.lines("r") }

func (m *machine) awaitCount(count int) {
	m.t.Helper()
	testkit.Eventually(m.t, func(c *assert.CollectT) { assert.Equal(c, count, len(m.rows())) })
}

// awaitAll waits until the machines have the rows up to a number between them, and returns how many they have twice.
func awaitAll(t *testing.T, count int, a, b *machine) (repeats int) {
	t.Helper()
	want := slices.Sorted(slices.Values(testkit.Numbered(0, count)))
	testkit.Eventually(t, func(c *assert.CollectT) {
		all := slices.Sorted(slices.Values(append(a.rows(), b.rows()...)))
		distinct := slices.Compact(all)
		assert.True(c, slices.Equal(want, distinct), "%d of %d rows", len(distinct), count)
		repeats = len(all) - len(distinct)
	})
	return repeats
}

func sharingMachines(t *testing.T, settings ...string) (a, b *machine, client *testkit.Client) {
	t.Parallel()
	broker := testkit.Mosquitto(t, settings...).Address
	server := `{"server": "tcp://` + broker + `"}`
	return newMachine(t, "mqtt", server, "$share/g/in"), newMachine(t, "mqtt", server, "$share/g/in"), testkit.Connect(t, broker)
}

func TestMosquittoKeepsAKilledMachinesShare(t *testing.T) {
	a, b, client := sharingMachines(t)
	client.Send("in", testkit.Numbered(0, 1000)...)
	for _, row := range testkit.Numbered(1000, 5000) {
		client.Publish("in", 1, false, row) // not awaited, so that some are in flight at the kill
	}
	a.Stop(os.Kill)
	client.Send("in", testkit.Numbered(5000, 6000)...)
	b.awaitCount(3000)
	a.Start()
	assert.Zero(t, awaitAll(t, 6000, a, b))
	assert.Len(t, b.rows(), 3000)

	a.must("POST", "/rules/r/stop", "")
	// The session ends just after the reply. From then on, the other has both of two rows in a row.
	var pairs [][]string
	testkit.Eventually(t, func(c *assert.CollectT) {
		rows, n := b.rows(), 6000+2*len(pairs)
		assert.True(c, slices.ContainsFunc(pairs, func(pair []string) bool { return slices.Contains(rows, pair[0]) && slices.Contains(rows, pair[1]) }))
		pairs = append(pairs, testkit.Numbered(n, n+2))
		client.Send("in", pairs[len(pairs)-1]...)
	})
}

func TestMosquittoDiscardsAShareBeyondItsQueue(t *testing.T) {
	a, b, client := sharingMachines(t, "max_queued_messages 100")
	a.Stop(os.Kill)
	for n := 0; n < 400; n += 40 {
		client.Send("in", testkit.Numbered(n, n+40)...)
		b.awaitCount(n/2 + 20)
	}
	a.Start()
	testkit.Eventually(t, func(c *assert.CollectT) { assert.GreaterOrEqual(c, len(a.rows()), 100) })
	client.Send("in", `{"n":-1}`, `{"n":-1}`)
	testkit.Eventually(t, func(c *assert.CollectT) { assert.Contains(c, a.rows(), `{"n":-1}`) })
	assert.InDelta(t, 110, len(a.rows())-1, 10, "the queue, and at most 20 that were in flight")
	b.awaitCount(201)
}

func groupMember(t *testing.T, kafka *testkit.Kafka) *machine {
	return newMachine(t, "kafka", fmt.Sprintf(`{"brokers": %q, "groupID": "g", "sessionTimeout": "3s"}`, kafka.Brokers), "in")
}

func TestAConsumerGroupTakesOverFromAKilledMachine(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	kafka, sent := testkit.StartKafka(t, kfake.SeedTopics(4, "in")), 0
	send := func() {
		kafka.Send("in", 4, testkit.Numbered(sent, sent+400)...)
		sent += 400
	}
	a := groupMember(t, kafka)
	send()
	b := groupMember(t, kafka)
	feedUntilItHasMore := func(m *machine) {
		had := len(m.rows())
		testkit.Eventually(t, func(c *assert.CollectT) {
			send()
			assert.Greater(c, len(m.rows()), had)
		})
	}
	feedUntilItHasMore(b)
	assert.Zero(t, awaitAll(t, sent, a, b), "a rebalance repeats nothing")

	send()
	a.Stop(os.Kill)
	send()
	testkit.Eventually(t, func(c *assert.CollectT) { assert.Subset(c, b.rows(), testkit.Numbered(sent-4, sent)) })
	a.Start()
	awaitAll(t, sent, a, b)
	feedUntilItHasMore(a)
	awaitAll(t, sent, a, b)
	rows := a.rows()
	assert.Equal(t, len(rows), len(slices.Compact(slices.Sorted(slices.Values(rows)))), "no machine has a row twice")
}

func TestAKillBeforeTheCommitRepeatsNothing(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	kafka := testkit.StartKafka(t, kfake.SeedTopics(1, "in"))
	m := groupMember(t, kafka)
	kafka.Send("in", 1, testkit.Numbered(0, 100)...)
	testkit.Eventually(t, func(c *assert.CollectT) { assert.EqualValues(c, 100, kafka.Committed("g", "in")) })
	refusal := kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Err: kerr.UnknownServerError, Count: -1})
	kafka.Send("in", 1, testkit.Numbered(100, 200)...)
	m.awaitCount(200)
	m.Stop(os.Kill)
	require.EqualValues(t, 100, kafka.Committed("g", "in"))
	refusal.Remove()
	kafka.Send("in", 1, testkit.Numbered(200, 300)...)
	m.Start()
	m.awaitLines("r", testkit.Numbered(0, 300)...)
}
