package engine

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/journal"
	"runnel/internal/props"
)

var record = flag.String("record", "", "save the data folder of this build in `folder`, which must not exist")

// Each rule's result needs what it saw before a checkpoint, after it, and after the folder is opened again.
var storedRules = []struct{ id, statement, want string }{
	{"analytic", "SELECT lag(n, 2) OVER (PARTITION BY k) AS l, acc_sum(n) AS s, had_changed(true, *) AS c, last_hit_count() AS h FROM demo WHERE n = 3",
		`{"l":1,"s":6,"c":true,"h":0}`},
	{"groups", "SELECT k, sum(n) AS s, min(n) AS lo, var(n) > 0 AS v, collect(n) AS c FROM demo GROUP BY k, TUMBLINGWINDOW(hh, 1)",
		`{"k":"a","s":6,"lo":1,"v":true,"c":[1,2,3]}`},
	{"panes", "SELECT sum(n) AS s, last_value(n, true) AS l FROM demo GROUP BY SLIDINGWINDOW(hh, 1) OVER (WHEN n = 3)", `{"s":6,"l":3}`},
	{"rows", "SELECT * FROM demo GROUP BY STATEWINDOW(n = 1, n = 3) OVER (PARTITION BY k) LIMIT 1", `{"n":1,"k":"a","ts":1000}`},
	{"events", "SELECT collect(n) AS c FROM demo GROUP BY COUNTWINDOW(2)", `{"c":[1,2]}`},
}

func storedRow(n int) string { return fmt.Sprintf(`{"n":%d,"k":"a","ts":%d}`, n, n*n*1000) }

// fill leaves what a kill would: a checkpoint, a journal that goes on after it, a backlog and an open file.
func (r *rig) fill() {
	require.NoError(r.t, r.PutConfKey("mqtt", "plant", props.Set{"server": props.JSON("plant"), "password": props.JSON("kept")}))
	require.NoError(r.t, r.PutStream("demo", `CREATE STREAM demo () WITH (DATASOURCE="t", CONF_KEY="plant", TIMESTAMP="ts")`))
	for _, rule := range storedRules {
		require.NoError(r.t, r.PutRule(rule.id, fmt.Appendf(nil, `{"sql":%q,"actions":[{"file":{"path":%q}}],"options":{"isEventTime":%t}}`,
			rule.statement, rule.id, rule.id == "events")))
	}
	r.rule("file", "SELECT n FROM demo")
	r.uplinkRule("uplink", `"sendSingle":true`)
	r.uplink.set(func(_, payload string) error { return map[bool]error{false: errDown}[payload == storedRow(1)] })
	r.flags = journal.WithQoS(1)
	r.send(storedRow(1))
	pass(11 * time.Second)
	r.send(storedRow(2))
	pass(time.Second)
}

// homeMark stands for the data folder in the file action's ledgers, which hold absolute paths.
const homeMark = "/HOME"

// A folder in testdata is never changed. A build with a new format adds its own, with -record.
func TestDataFoldersOfEveryFormatOpenWhole(t *testing.T) {
	if *record != "" {
		inBubble(t, func(t *testing.T, r *rig) {
			r.fill()
			require.NoError(t, os.CopyFS(*record, os.DirFS(r.home)))
			replaceInFiles(t, filepath.Join(*record, ActionsDir, "*", "*", "ledger"), r.home, homeMark)
		})
	}
	folders, _ := filepath.Glob("testdata/format*")
	require.NotEmpty(t, folders)
	for _, folder := range folders {
		inBubble(t, func(t *testing.T, r *rig) {
			r.close()
			require.NoError(t, errors.Join(os.RemoveAll(r.home), os.CopyFS(r.home, os.DirFS(folder))))
			replaceInFiles(t, filepath.Join(r.home, ActionsDir, "*", "*", "ledger"), homeMark, r.home)
			pass(time.Minute)
			r.open()
			assert.Equal(t, "kept", r.tap("demo").settings.Text("password"))
			r.send(storedRow(3))
			pass(time.Hour)
			for _, rule := range storedRules {
				assert.Equal(t, []string{rule.want}, r.lines(rule.id), rule.id)
				assert.Empty(t, r.status(rule.id).Message)
			}
			assert.Equal(t, numbered(1, 4), r.lines("file"))
			assert.Equal(t, []string{storedRow(2), storedRow(3)}, r.uplink.received("uplink"))
		})
	}
}
