package file

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"runnel/internal/disk"
	"runnel/internal/fileroot"
	"runnel/internal/journal"
	"runnel/internal/props"
	"runnel/sources"
	"runnel/sql"
)

// rig runs a source on a virtual clock, and stands for its stream's journal.
type rig struct {
	t      *testing.T
	root   string
	roots  *fileroot.Roots
	kind   sources.Type
	start  sources.Starter
	source sources.Source

	mu        sync.Mutex
	rows      []string
	positions map[string][]byte
	appends   int
	ended     bool
	// room is how many more batches are taken, or negative for any number.
	room   int
	onSync func() error
}

// withRig takes the stream from its columns on, and the members of the settings.
func withRig(t *testing.T, stream, settings string, test func(*rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		require.NoError(t, r.configure(stream, settings))
		defer r.stop()
		test(r)
	})
}

func newRig(t *testing.T) *rig {
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	r := &rig{t: t, root: root, positions: map[string][]byte{}, room: -1, onSync: func() error { return nil }}
	r.roots, err = fileroot.New(unsynced{disk.OS{}}, []string{root}, []string{r.path("private")})
	require.NoError(t, err)
	r.kind = Type(r.roots, Limits{PayloadSize: 1 << 20, JSONDepth: 32})
	return r
}

func (r *rig) configure(stream, settings string) error {
	if !strings.HasPrefix(stream, "(") {
		stream = `() WITH (DATASOURCE="` + stream + `")`
	}
	parsed, err := sql.ParseStream("CREATE STREAM s "+stream, sql.Limits{Size: 1 << 16, Depth: 32})
	require.NoError(r.t, err)
	set, err := props.Parse([]byte("{" + settings + "}"))
	require.NoError(r.t, err)
	r.start, err = r.kind.Check(parsed, set)
	return err
}

func (r *rig) Append(batch *journal.Batch) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.room == 0 {
		return journal.ErrFull
	}
	r.room, r.appends = r.room-1, r.appends+1
	for m := batch.Messages(); m.Next(); {
		r.rows = append(r.rows, strings.ReplaceAll(strings.TrimSpace(string(m.Payload)), r.root+"/", ""))
	}
	batch.Positions(func(key, value []byte) {
		if r.positions[string(key)] = []byte(string(value)); len(value) == 0 {
			delete(r.positions, string(key))
		}
	})
	batch.Reset()
	return nil
}

func (r *rig) Unhurried() bool                       { return false }
func (r *rig) Tail(func(*journal.Message))           {}
func (r *rig) Positions() (map[string][]byte, error) { return maps.Clone(r.positions), nil }
func (r *rig) Sync() error                           { return r.onSync() }
func (r *rig) End()                                  { r.ended = true }

func (r *rig) stop() {
	if r.source != nil {
		r.source.Stop()
		r.source = nil
	}
}

// pass starts the source unless it runs, lets some time go by, and returns the rows that came.
func (r *rig) pass(d time.Duration) (rows []string) {
	if r.source == nil {
		r.source = r.start(r, true)
	}
	<-time.After(d)
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	rows, r.rows = r.rows, nil
	return rows
}

// expect waits for longer than a file takes to settle.
func (r *rig) expect(rows ...string) {
	r.t.Helper()
	require.Equal(r.t, rows, r.pass(10*time.Second))
}

func (r *rig) problem() string {
	if link := r.source.Status(); link.State.String() == "disconnected" {
		return strings.ReplaceAll(link.Problem, r.root+"/", "")
	}
	return ""
}

func (r *rig) path(name string) string { return filepath.Join(r.root, name) }

func (r *rig) write(name, text string) { r.change(name, text, os.O_TRUNC) }
func (r *rig) add(name, text string)   { r.change(name, text, os.O_APPEND) }

func (r *rig) change(name, text string, flag int) {
	require.NoError(r.t, os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
	file, err := os.OpenFile(r.path(name), os.O_WRONLY|os.O_CREATE|flag, 0o644)
	require.NoError(r.t, err)
	_, err = file.WriteString(text)
	require.NoError(r.t, err)
	require.NoError(r.t, file.Close())
	// The disk's clock is not the test's, and hardly moves.
	time.Sleep(time.Microsecond)
	require.NoError(r.t, os.Chtimes(r.path(name), time.Now(), time.Now()))
}

func (r *rig) content(name string) string {
	content, err := os.ReadFile(r.path(name))
	require.NoError(r.t, err)
	return string(content)
}

func (r *rig) rename(name, to string) { require.NoError(r.t, os.Rename(r.path(name), r.path(to))) }
func (r *rig) remove(name string)     { require.NoError(r.t, os.Remove(r.path(name))) }

func (r *rig) names(folder string) []string {
	names, err := namesIn(r.path(folder))
	require.NoError(r.t, err)
	return names
}
