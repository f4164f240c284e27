package file

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/health"
)

func TestAnotherProgramTouchesTheFile(t *testing.T) {
	for name, c := range map[string]struct {
		meddle func(*rig) error
		want   []string
	}{
		"deletes it":    {func(r *rig) error { return os.Remove(r.path("a.csv")) }, texts("a.csv: n\n2\n")},
		"deletes all":   {func(r *rig) error { return os.RemoveAll(r.root) }, texts("a.csv: n\n2\n")},
		"empties it":    {func(r *rig) error { return os.Truncate(r.path("a.csv"), 0) }, texts("a.csv: n\n2\n")},
		"moves it":      {func(r *rig) error { return os.Rename(r.path("a.csv"), r.path("b")) }, texts("a.csv: n\n2\n", "b: n\n1\n")},
		"appends to it": {func(r *rig) error { r.add("a.csv", "x"); return nil }, texts("a_T.csv: n\n1\nx", "a.csv: n\n2\n")},
	} {
		t.Run(name, func(t *testing.T) {
			r := started(t, asCSV+`,"ifExists":"overwrite"`)
			r.write(one)
			require.NoError(t, c.meddle(r))
			r.write(two)
			r.expect(c.want...)
			assert.Contains(t, r.sink.Status().Notices.Example, "a.csv was ")
		})
	}
}

func TestAnEditWhileStoppedIsKept(t *testing.T) {
	for name, stop := range map[string]func(*rig){
		"cleanly":                     (*rig).stop,
		"after a crash and idle run":  func(r *rig) { r.checkpoint(); r.kill(); r.start(true); require.NoError(t, r.sink.Close()) },
		"after a crash and new start": func(r *rig) { r.checkpoint(); r.kill(); r.start(false); require.NoError(t, r.sink.Close()) },
	} {
		t.Run(name, func(t *testing.T) {
			r := started(t, asText)
			r.write(one)
			stop(r)
			r.add("a.txt", "x")
			r.start(true).write(two)
			r.expect("a.txt: 1\nx\n2\n")
		})
	}
}

func TestAnEditFoundByARollIsKept(t *testing.T) {
	for _, restart := range []bool{false, true} {
		r := started(t, asText+`,"rollingInterval":"1h","ifExists":"overwrite"`)
		r.write(one)
		r.checkpoint()
		r.add("a.txt", "x\n")
		r.flush(time.Hour)
		if r.checkpoint(); restart {
			r.restart()
		}
		r.write(two)
		var all string
		for _, name := range r.names() {
			all += r.read(name)
		}
		assert.Equal(t, "1\nx\n2\n", all)
	}
}

func TestStopAfterACompressedFileIsDeleted(t *testing.T) {
	r := started(t, `"path":"a.gz","compression":"gzip"`)
	r.write(one)
	r.write(two)
	require.NoError(t, os.Remove(r.path("a.gz")))
	r.restart()
	r.write(three)
	r.expect("a.gz: " + three + "\n")
}

func (r *rig) expectFailure(backlog int64) {
	r.t.Helper()
	_, err := r.sink.Flush(time.Now().Add(time.Second))
	require.Error(r.t, err)
	assert.NotEqual(r.t, health.Connected, r.sink.Status().State)
	assert.Equal(r.t, backlog, r.sink.Status().Backlog)
}

func TestAFailedWriteIsTriedAgain(t *testing.T) {
	r := started(t, asJSON)
	r.write(one)
	readOnly, err := os.Open(r.path("a.json"))
	require.NoError(t, err)
	require.NoError(t, r.sink.only.handle.Close())
	r.sink.only.handle = readOnly
	r.send(two, three)
	r.expectFailure(2)
	r.add("a.json", `,{"n`) // what a full disk lets through
	r.flush(0)
	r.expect("a.json: [\n" + one + ",\n" + two + ",\n" + three + "\n]\n")
	assert.Equal(t, health.Connected, r.sink.Status().State)
}

func TestAFileThatCannotBeCreated(t *testing.T) {
	r := started(t, `"path":"x/a","dataTemplate":"{{.n}}","rollingNamePattern":"suffix","rollingCount":2`)
	r.add("x", "in the way")
	r.send(one, two, three)
	r.expectFailure(3)
	lines := r.sink.ledger.lines
	r.expectFailure(3)
	assert.Equal(t, lines, r.sink.ledger.lines, "trying again must not wear the flash")
	_, err := r.sink.Checkpoint(0)
	require.Error(t, err)
	require.NoError(t, os.Remove(r.path("x")))
	r.flush(0)
	r.kill()
	r.start(true).write(one, two, three)
	r.expect("x/a_T: 1\n2\n", "x/a_T: 3\n")
}

func TestAnUpdate(t *testing.T) {
	for _, c := range []struct {
		update string
		want   []string
	}{
		{`"path":"a.json","fileType":"json","interval":10`, texts("a.json: [\n" + one + ",\n" + two + "\n]\n")},
		{`"path":"a.json","fileType":"json","rollingCount":1`, texts("a_T.json: [\n"+one+"\n]\n", "a_T.json: [\n"+two+"\n]\n")},
		{`"path":"a.json"`, texts("a_T.json: [\n"+one+"\n]\n", "a.json: "+two+"\n")},
		{`"path":"b"`, texts("a.json: [\n"+one+"\n]\n", "b: "+two+"\n")},
	} {
		for _, crash := range []bool{false, true} {
			r := started(t, asJSON)
			if r.write(one); crash {
				r.checkpoint()
				r.write(two)
				r.kill()
			} else {
				r.stop()
			}
			r.properties = c.update
			r.start(crash).write(two)
			r.expect(c.want...)
		}
	}
}

func TestAnUpdateFreesTheOldPath(t *testing.T) {
	for _, path := range texts("b.txt", "x/{{.n}}.txt", "{{.n}}.csv") {
		r := started(t, asText)
		r.write(one)
		r.checkpoint()
		r.kill()
		r.properties = `"path":"` + path + `"`
		r.start(true)
		other := r.beside(asText + `,"ifExists":"append"`)
		other.write(two)
		other.stop()
		r.kill()
		r.start(true).expect("a.txt: 1\n2\n")
	}
}

func TestAFinishedPathIsNotTakenBackByARestart(t *testing.T) {
	r := started(t, `"path":"{{.n}}","rollingCount":1`)
	r.write(one)
	r.checkpoint()
	r.checkpoint()
	r.kill()
	r.start(true).beside(`"path":"1"`).write(two)
	r.expect("1: "+two+"\n", "1_T: "+one+"\n")
}

func TestACrashBeforeTheFirstRecordLeavesNoEmptyFile(t *testing.T) {
	r := started(t, asJSON+`,"rollingInterval":"1h"`)
	require.NoError(t, r.sink.create(r.sink.seriesFor(nil)))
	r.kill()
	r.start(true).flush(time.Hour)
	r.write(one)
	r.expect("a.json: [\n" + one + "\n]\n")
}

func TestACrashBeforeARollsRename(t *testing.T) {
	r := started(t, asText+`,"rollingCount":2`)
	r.write(one, two)
	r.kill()
	require.NoError(t, os.Rename(r.path(r.names()[0]), r.path("a.txt")))
	r.start(true).write(one, two, three)
	r.expect("a_T.txt: 1\n2\n", "a.txt: 3\n")
}

func TestLedgerOfAnotherVersion(t *testing.T) {
	r := started(t, asText)
	require.NoError(t, os.WriteFile(filepath.Join(r.state, ledgerName), []byte(`{"version":2}`+"\n"), 0o600))
	_, err := r.action.Open(r.sink.env)
	assert.ErrorContains(t, err, "does not know")
}

func TestACheckpointSyncsWhatWasWritten(t *testing.T) {
	r := started(t, asText+`,"rollingCount":2`)
	r.write(one, two, three)
	for _, name := range append(r.names(), ".") {
		assert.Contains(t, r.sink.unsynced, r.path(name))
	}
	sync, err := r.sink.Checkpoint(0)
	require.NoError(t, err)
	require.NoError(t, sync())
	lines := r.sink.ledger.lines
	r.checkpoint()
	assert.Equal(t, lines, r.sink.ledger.lines, "an idle action writes nothing")
}

func TestACheckpointSyncsNewFolders(t *testing.T) {
	r := started(t, `"path":"x/y/a"`)
	r.write(one)
	for _, name := range texts("x/y", "x", ".") {
		assert.Contains(t, r.sink.unsynced, r.path(name))
	}
}
