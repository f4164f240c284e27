package engine

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/journal"
	"runnel/internal/testkit/crashfs"
)

func onTestDisk(t *testing.T, test func(*testing.T, *rig, *crashfs.Disk)) {
	var d *crashfs.Disk
	inBubble(t, func(t *testing.T, r *rig) { test(t, r, d) }, func(r *rig) {
		var err error
		d, err = crashfs.New(r.home)
		require.NoError(r.t, err)
		r.files = d.FS()
	})
}

func TestWorkGoesOnWhenADiskTakesWritesAgain(t *testing.T) {
	for _, failure := range []error{syscall.ENOSPC, syscall.EROFS} {
		onTestDisk(t, func(t *testing.T, r *rig, d *crashfs.Disk) {
			all := numbered(0, 6)
			r.rule("a", "SELECT * FROM demo")
			r.rule("window", "SELECT count(*) AS n FROM demo GROUP BY TUMBLINGWINDOW(ss, 5)")
			r.uplinkRule("b", `"sendSingle":true`)
			r.send(all[:2]...)
			pass(time.Second)
			r.send(all[2:4]...)
			d.Fail(failure)
			require.ErrorIs(t, r.offer("demo", all[4:]...), failure)
			pass(time.Minute)
			assert.Contains(t, r.status("a").Message, "held up by action file_0: write "+r.path("a")+": "+failure.Error())
			assert.Contains(t, r.status("b").Message, "stream demo is not being read, since its journal cannot be written")

			d.Fail(nil)
			pass(2 * time.Second)
			r.send(all[4:]...)
			r.kill()
			pass(time.Minute)
			assert.Equal(t, all, r.lines("a"))
			assert.Equal(t, all, r.uplink.received("b"))
			assert.Equal(t, []string{`{"n":4}`, `{"n":2}`}, r.lines("window"))
			assert.Empty(t, r.status("a").Message)
		})
	}
}

func TestOnlyAcknowledgedMessagesAreSyncedBetweenCheckpoints(t *testing.T) {
	onTestDisk(t, func(t *testing.T, r *rig, d *crashfs.Disk) {
		require.NoError(t, r.PutRule("a", ruleText("SELECT * FROM demo", `{"file":{"path":"a","rollingCount":3}},{"uplink":{}}`)))
		for range 90 {
			r.send(`{}`)
			pass(100 * time.Millisecond)
		}
		assert.Zero(t, d.Syncs())
		pass(time.Minute)
		r.flags = journal.WithQoS(1)
		before := d.Syncs()
		r.send(`{}`)
		pass(time.Second)
		assert.Greater(t, d.Syncs(), before)
	})
}

func TestDamageInTheJournalIsReportedAndTheRestIsKept(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.rule("a", "SELECT * FROM demo")
		all := numbered(10, 20)
		for _, payload := range all {
			r.send(payload)
		}
		r.killWith(func() { replaceInFiles(t, filepath.Join(r.journalDir("demo"), "*"), `"n":13`, `"n":99`) })
		pass(time.Second)
		assert.Equal(t, slices.Delete(all, 3, 4), r.lines("a"))
		assert.Regexp(t, `the journal of stream demo: .*: \d+ bytes are damaged or gone`, r.status("a").Message)
	})
}

func TestALargeStateIsSavedLessOften(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.rule("a", "SELECT collect(text) AS c FROM demo GROUP BY COUNTWINDOW(1000)")
		r.send(fmt.Sprintf(`{"text":%q}`, strings.Repeat("x", 900<<10)))
		saves := map[uint64]bool{}
		for range 120 {
			r.send(`{}`)
			pass(time.Second)
			saves[r.lastCheckpoint(r.rules["a"].runner).after] = true
		}
		assert.InDelta(t, 6, len(saves), 1)
		pass(time.Minute)
		assert.Equal(t, r.sequence.Load(), r.lastCheckpoint(r.rules["a"].runner).after)
	})
}
