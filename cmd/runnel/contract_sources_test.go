package main

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/testkit"
)

// origin is the counterpart of a source.
type origin struct {
	counterpart
	datasource string
	// send offers payloads, which are rows such as {"n":1} if it has only rows. It is nil if its rows are among its properties.
	send     func(payloads ...string)
	onlyRows bool
	// needsDaemon says that nothing can be sent while the daemon is down or cut off.
	needsDaemon bool
	// keepsPlace says that a rule that is stopped and started misses nothing.
	keepsPlace bool
}

var sourceContract = contract[*origin]{"sources", origins}

// read starts the rule "r", which writes the source's rows to a file.
func (o *origin) read(s *site, kind described, file string) {
	if s.t.Helper(); o.send == nil {
		s.t.Skip("nothing can be sent to it")
	}
	s.must("PUT", "/metadata/sources/"+kind.Name+"/confKeys/k", o.properties)
	s.createStream(fmt.Sprintf(`CREATE STREAM in1 () WITH (TYPE=%q, DATASOURCE=%q, CONF_KEY="k")`, kind.Name, o.datasource))
	s.must("POST", "/rules", contractRule("SELECT n FROM in1", "file", fmt.Sprintf(`{"path": %q, "interval": 10}`, file)))
	s.awaitConnected("r")
}

func TestEachSourceRefusesWrongProperties(t *testing.T) {
	sourceContract.each(t, true, func(t *testing.T, s *site, kind described, o *origin) {
		put := func(properties string) (int, string) {
			return s.call("PUT", "/metadata/sources/"+kind.Name+"/confKeys/k", properties)
		}
		o.checkRefusals(t, kind, put)
		assert.NotContains(t, s.must("GET", "/metadata/sources/yaml/"+kind.Name, ""), `"k":`)
		for _, name := range kind.Ignored {
			status, reply := put(o.with(t, name, json.RawMessage("1")))
			assert.Equal(t, 200, status, reply)
		}
	})
}

func TestEachSourceGivesItsRowsInOrderPastABadOne(t *testing.T) {
	sourceContract.each(t, true, func(t *testing.T, s *site, kind described, o *origin) {
		o.read(s, kind, "out")
		if o.send(testkit.Numbered(0, 10)...); !o.onlyRows {
			o.send(`{"n": oops`)
		}
		o.send(testkit.Numbered(10, 20)...)
		s.awaitLines("out", testkit.Numbered(0, 20)...)
		if !o.onlyRows {
			testkit.Eventually(t, func(c *assert.CollectT) {
				status := s.status("r")
				assert.EqualValues(c, 1, status["dropped_undecodable_total"])
				assert.NotEmpty(c, status["dropped_undecodable_example"])
			})
		}
	})
}

func TestEachSourceGoesOnAfterAnUpdateAndARestart(t *testing.T) {
	sourceContract.each(t, true, func(t *testing.T, s *site, kind described, o *origin) {
		o.read(s, kind, "out")
		o.send(testkit.Numbered(0, 5)...)
		s.awaitLines("out", testkit.Numbered(0, 5)...)

		// Secrets go back as the masks that they were shown as.
		var shown map[string]json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(s.must("GET", "/metadata/sources/yaml/"+kind.Name, "")), &shown))
		s.must("PUT", "/metadata/sources/"+kind.Name+"/confKeys/k", string(shown["k"]))
		s.must("PUT", "/rules/r", contractRule("SELECT n FROM in1 WHERE n >= 0", "file", `{"path": "out", "interval": 10}`))
		o.send(testkit.Numbered(5, 10)...)
		s.awaitLines("out", testkit.Numbered(0, 10)...)

		if s.stop(); o.needsDaemon {
			s.start()
			o.send(testkit.Numbered(10, 15)...)
		} else {
			o.send(testkit.Numbered(10, 15)...)
			s.start()
		}
		o.send(testkit.Numbered(15, 20)...)
		s.awaitLines("out", testkit.Numbered(0, 20)...)
	})
}

func TestEachSourceKeepsAStoppedRulesPlaceFromAPreview(t *testing.T) {
	sourceContract.each(t, true, func(t *testing.T, s *site, kind described, o *origin) {
		if !o.keepsPlace {
			t.Skip("it keeps nothing for a stopped rule")
		}
		o.read(s, kind, "out")
		o.send(testkit.Numbered(0, 5)...)
		s.awaitLines("out", testkit.Numbered(0, 5)...)
		s.must("POST", "/rules/r/stop", "")
		o.send(testkit.Numbered(5, 10)...)

		s.must("POST", "/ruletest", `{"id": "t", "sql": "SELECT n FROM in1 WHERE n = 9"}`)
		next := s.listen("/test/t")
		s.must("POST", "/ruletest/t/start", "")
		assert.Equal(t, `[{"n":9}]`, next())
		s.must("DELETE", "/ruletest/t", "")

		s.must("POST", "/rules/r/start", "")
		o.send(testkit.Numbered(10, 15)...)
		s.awaitLines("out", testkit.Numbered(0, 15)...)
	})
}

func TestEachSourceShowsAnOutageWithoutItsSecretAndHeals(t *testing.T) {
	sourceContract.using("sql", sqlOrigin(postgresTable)).each(t, true, func(t *testing.T, s *site, kind described, o *origin) {
		if o.cut == nil {
			t.Skip("it cannot be cut off")
		}
		o.read(s, kind, "out")
		o.send(testkit.Numbered(0, 5)...)
		s.awaitLines("out", testkit.Numbered(0, 5)...)
		o.cut()
		s.awaitTrouble(true)
		o.checkSecretIsHidden(s, kind, "/metadata/sources/yaml/"+kind.Name, "/streams/in1")

		s.stop()
		s.start()
		s.awaitTrouble(true)
		o.mend()
		s.awaitTrouble(false)
		o.send(testkit.Numbered(5, 10)...)
		s.awaitLines("out", testkit.Numbered(0, 10)...)
	})
}

func TestEachSourceLeavesNothingBehind(t *testing.T) {
	sourceContract.using("sql", sqlOrigin(postgresTable)).each(t, false, func(t *testing.T, s *site, kind described, o *origin) {
		checkNoLeak(t, func(n int) {
			file, row := fmt.Sprint("out", n), testkit.Numbered(n, n+1)[0]
			o.read(s, kind, file)
			o.send(row)
			testkit.Eventually(t, func(c *assert.CollectT) { assert.Contains(c, s.lines(file), row) })
			s.must("POST", "/rules/r/stop", "")
			s.must("POST", "/rules/r/start", "")
			s.must("DELETE", "/rules/r", "")
			s.must("DELETE", "/streams/in1", "")
		})
	})
}
