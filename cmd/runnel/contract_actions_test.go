package main

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"runnel/internal/props"
	"runnel/internal/testkit"
)

// destination is the counterpart of an action.
type destination struct {
	counterpart
	// received returns the rows so far, such as {"n":1}. It is nil for an action that discards them.
	received func() []string
}

var actionContract = contract[*destination]{"sinks", destinations}

const contractStream = `CREATE STREAM in1 () WITH (DATASOURCE="in1")`

// write starts the rule "r", which gives the action the rows that are published.
func (d *destination) write(s *site, kind described) {
	s.t.Helper()
	s.createStream(contractStream)
	s.must("POST", "/rules", contractRule("SELECT n FROM in1", kind.Name, d.properties))
}

func (s *site) publishTo(topic string, payloads ...string) {
	s.t.Helper()
	client := testkit.Connect(s.t, s.broker.URL())
	defer client.Disconnect(0)
	client.Send(topic, payloads...)
}

func (s *site) publishNumbered(from, to int) { s.publishTo("in1", testkit.Numbered(from, to)...) }

// awaitNumbered waits until the action has given just the rows below a number, and knows that it has.
func (d *destination) awaitNumbered(s *site, kind described, below int) {
	s.t.Helper()
	testkit.Eventually(s.t, func(c *assert.CollectT) {
		if d.received != nil {
			assert.Equal(c, testkit.Numbered(0, below), d.received())
		}
		status := s.status("r")
		assert.EqualValues(c, 0, status["lag"])
		assert.EqualValues(c, 0, status[actionKey(kind, "buffer_length")])
	})
}

func actionKey(kind described, key string) string { return "sink_" + kind.Name + "_0_0_" + key }

func TestEachActionRefusesWrongProperties(t *testing.T) {
	actionContract.each(t, true, func(t *testing.T, s *site, kind described, d *destination) {
		s.createStream(contractStream)
		d.checkRefusals(t, kind, func(properties string) (int, string) {
			return s.call("POST", "/rules", contractRule("SELECT n FROM in1", kind.Name, properties))
		})
		assert.NotContains(t, s.must("GET", "/rules", ""), `"id":"r"`)
		for _, name := range kind.Ignored {
			s.must("POST", "/rules/validate", contractRule("SELECT n FROM in1", kind.Name, d.with(t, name, json.RawMessage("1"))))
		}
	})
}

func TestEachActionGivesEachRowOnceAndInOrderAcrossAnUpdateAndARestart(t *testing.T) {
	actionContract.each(t, true, func(t *testing.T, s *site, kind described, d *destination) {
		d.write(s, kind)
		s.publishNumbered(0, 100)
		d.awaitNumbered(s, kind, 100)
		testkit.Eventually(t, func(c *assert.CollectT) {
			assert.EqualValues(c, 100, s.status("r")[actionKey(kind, "records_out_total")])
		})

		// Secrets go back as the masks that they were shown as.
		s.must("PUT", "/rules/r", s.must("GET", "/rules/r", ""))
		s.publishNumbered(100, 110)
		d.awaitNumbered(s, kind, 110)
		s.stop()
		s.start()
		s.publishNumbered(110, 120)
		d.awaitNumbered(s, kind, 120)
	})
}

func TestEachActionKeepsItsBacklogAcrossAnOutageAndARestart(t *testing.T) {
	actionContract.using("sql", sqlDestination(postgresTable)).each(t, true, func(t *testing.T, s *site, kind described, d *destination) {
		if d.cut == nil {
			assert.False(t, slices.ContainsFunc(kind.Properties, func(p props.Description) bool { return p.Name == "whenFull" }), "the fixture of a network action must be able to cut it off")
			t.Skip("it cannot be cut off")
		}
		d.write(s, kind)
		s.publishNumbered(0, 10)
		d.awaitNumbered(s, kind, 10)
		d.cut()
		s.publishNumbered(10, 100)
		s.awaitTrouble(true)
		d.checkSecretIsHidden(s, kind)

		s.stop()
		s.start()
		s.publishNumbered(100, 110)
		s.awaitTrouble(true)
		testkit.Eventually(t, func(c *assert.CollectT) { assert.EqualValues(c, 100, s.status("r")[actionKey(kind, "buffer_length")]) })
		d.mend()
		d.awaitNumbered(s, kind, 110)
		s.awaitTrouble(false)
	})
}

func TestEachActionLeavesNothingBehind(t *testing.T) {
	actionContract.using("sql", sqlDestination(postgresTable)).each(t, false, func(t *testing.T, s *site, kind described, d *destination) {
		checkNoLeak(t, func(n int) {
			d.write(s, kind)
			s.publishNumbered(n, n+1)
			testkit.Eventually(t, func(c *assert.CollectT) {
				assert.EqualValues(c, 1, s.status("r")[actionKey(kind, "records_out_total")])
			})
			s.must("POST", "/rules/r/stop", "")
			s.must("POST", "/rules/r/start", "")
			s.must("DELETE", "/rules/r", "")
			s.must("DELETE", "/streams/in1", "")
		})
	})
}
