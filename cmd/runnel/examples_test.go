package main

import (
	"context"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/testkit"
)

const exampleFlows = "../../etc/examples/flows"

// examplesCopy is a folder that has the example flows.
func examplesCopy(t *testing.T) *folder {
	f := newFolder(t)
	require.NoError(t, os.CopyFS(f.dir, os.DirFS(exampleFlows)))
	return f
}

func TestTheAlarmExample(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.expect(0, "imported 1 rule", "import", exampleFlows+"/alarm.yaml")
	s.awaitConnected("alarm")
	s.publishTo("rooms/any", `{"room": "a", "temperature": 71}`, `{"room": "b", "smoke": true}`, `{"room": "a", "smoke": true}`,
		`{"room": "a", "temperature": 71}`, `{"room": "a", "smoke": false}`, `{"room": "a", "temperature": 80}`, `{"room": "b", "temperature": 61}`)
	s.awaitLines("alarms.jsonl", `{"room":"a","temperature":71,"smoke":true}`, `{"room":"b","temperature":61,"smoke":true}`)
}

func TestTheNoisySensorExample(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.expect(0, "imported 1 rule, 1 model, 1 asset", "import", exampleFlows+"/noisy.yaml")
	s.awaitConnected("noisy")
	for _, level := range strings.Fields("50 50 99 50 50 50 0 52 52 54 54 54") {
		s.publishTo("tanks", `{"tank": "tank-1", "level": `+level+`}`)
	}
	s.awaitLines("levels.jsonl", `{"tank":"tank-1","level":50}`, `{"tank":"tank-1","level":51}`, `{"tank":"tank-1","level":52}`)
	testkit.Eventually(t, func(c *assert.CollectT) { assert.Contains(c, s.must("GET", "/assets/tank-1", ""), `"value":52,`) })
}

func TestTheOrdersExample(t *testing.T) {
	t.Parallel()
	f := examplesCopy(t)
	db := f.database("orders.db", f.read("orders-tables.sql"))
	for range 2 {
		f.run(0, "orders: done", "orders.yaml")
		assert.Equal(t, "1 Ada 19.5 paid, 3 Bo 120.5 shipped, 5 Di 8.75 unknown",
			f.query(db, `SELECT string_agg(concat_ws(' ', id, customer, amount, status), ', ' ORDER BY id) FROM clean_orders`))
		assert.Equal(t, "id;customer;amount;status\n2;;7.25;N\n4;Cy;-3.5;N\n", f.read("rejected.txt"))
	}
}

func TestTheOrdersExampleAsKettles(t *testing.T) {
	t.Parallel()
	f := examplesCopy(t)
	db := f.database("orders.db", f.read("orders-tables.sql"))
	f.run(0, "orders: done", "/file:orders.ktr", "-param:REJECTED=bad", "-level:Rowset")
	assert.Equal(t, "1 paid, 3 shipped, 5 unknown", f.query(db, `SELECT string_agg(id || ' ' || status, ', ' ORDER BY id) FROM clean_orders`))
	assert.Regexp(t, `^id;customer;amount;status\s+2;;7.25;N\s+4;Cy;-3.5;N\s+$`, f.read("bad.txt"))

	f.write("job.yaml", "{params: {other: 1}, steps: {load: {file: orders.ktr, params: {DATABASE: shop.db}}}}")
	f.database("shop.db", f.read("orders-tables.sql"))
	f.run(0, "load/orders: done", "job.yaml")
	assert.Equal(t, f.read("bad.txt"), f.read("rejected.txt"))
}

func TestTheJobExample(t *testing.T) {
	t.Parallel()
	f := examplesCopy(t)
	f.run(0, "peaks: done", "daily.yaml", "--param", "margin=3")
	assert.Equal(t, "device,mean\nkiln,65\noven,184\n", f.read("means.csv"))
	assert.Equal(t, "ts,device,temperature,mean\n3000,kiln,73,65\n3000,oven,188,184\n", f.read("peaks.csv"))

	f.run(0, "clean/once", "means.yaml", "--include", "clean.yaml")
	assert.NotContains(t, f.run(1, "step means: readings: there is no file", "daily.yaml", "--param", "readings=none.csv"), "peaks")
	newSite(t).expect(0, "imported 1 flow", "import", exampleFlows+"/clean.yaml")
}

func TestTheDemoRunsTheExampleFlows(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	var out screen
	tmp, ended := t.TempDir(), make(chan error)
	go func() { ended <- runDemo(ctx, &out, tmp, "127.0.0.1:0", "127.0.0.1:0") }()
	testkit.Eventually(t, func(c *assert.CollectT) {
		assert.Regexp(c, `alarms\.jsonl +\{"room":"paint shop","temperature":75,"smoke":true\}`, out.String())
		assert.Regexp(c, `levels\.jsonl +\{"tank":"tank-1","level":50\}`, out.String())
	})
	tank := regexp.MustCompile(`\S+/assets/tank-1`).FindString(out.String())
	testkit.Eventually(t, func(c *assert.CollectT) {
		_, reply := call(t, "GET", tank, "")
		assert.Contains(c, reply, `"value":`)
	})
	cancel()
	assert.NoError(t, <-ended)
}
