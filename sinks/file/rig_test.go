package file

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"runnel/internal/compress"
	"runnel/internal/disk"
	"runnel/internal/fileroot"
	"runnel/internal/props"
	"runnel/sinks"
	"runnel/sql/value"
)

// rig drives one action as the engine does.
type rig struct {
	t           testing.TB
	root, state string
	files       disk.FS
	limits      Limits
	kind        sinks.Type
	properties  string
	action      *sinks.Action
	sink        *sink

	batch, committed uint64
	arena            value.Arena
	lost             []string
}

// newRig returns a rig whose action has not started.
func newRig(t testing.TB, properties string) *rig {
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	r := &rig{t: t, root: root, state: t.TempDir(), files: disk.OS{}, limits: Limits{OpenFiles: 256, Paths: 1000}, properties: properties}
	r.boot()
	t.Cleanup(r.kill)
	return r
}

func started(t testing.TB, properties string) *rig { return newRig(t, properties).start(false) }

// beside starts another action in the same daemon.
func (r *rig) beside(properties string) *rig {
	other := &rig{t: r.t, root: r.root, state: r.t.TempDir(), files: r.files, kind: r.kind, properties: properties}
	return other.start(false)
}

func (r *rig) boot() {
	roots, err := fileroot.New(r.files, []string{r.root}, []string{r.path("private")})
	require.NoError(r.t, err)
	r.kind = Type(roots, r.limits)
}

func (r *rig) check() (*sinks.Action, error) {
	set, err := props.Parse([]byte("{" + r.properties + "}"))
	require.NoError(r.t, err)
	return r.kind.Check(set)
}

func (r *rig) start(replay bool) *rig {
	var err error
	r.action, err = r.check()
	require.NoError(r.t, err)
	opened, err := r.action.Open(sinks.Env{Rule: "r", Dir: r.state, Home: r.state, Files: r.files, After: r.committed, Replay: replay,
		Acknowledged: func() bool { return false }, SyncInput: func() error { return nil }})
	require.NoError(r.t, err)
	r.sink = opened.(*sink)
	r.flush(0)
	return r
}

func (r *rig) Write(item *sinks.Item) {
	if err := r.sink.Write(item); err != nil {
		r.Lost(err)
	}
}

func (r *rig) Lost(err error) { r.lost = append(r.lost, err.Error()) }

// send passes on one result, as the next batch.
func (r *rig) send(rows ...string) {
	r.arena.Reset()
	var values []value.Value
	for _, row := range rows {
		parsed, err := value.ParseJSON([]byte(row), 128, &r.arena)
		require.NoError(r.t, err)
		values = append(values, parsed)
	}
	r.batch++
	r.action.Shaper.Shape(r.batch, values, &r.arena, r)
}

// write sends a result and lets the default interval pass.
func (r *rig) write(rows ...string) {
	r.send(rows...)
	r.flush(250 * time.Millisecond)
}

func (r *rig) flush(ahead time.Duration) (due time.Time) {
	due, err := r.sink.Flush(time.Now().Add(ahead))
	require.NoError(r.t, err)
	return due
}

// checkpoint leaves out the sync, which only a power cut would show.
func (r *rig) checkpoint() {
	_, err := r.sink.Checkpoint(r.committed)
	require.NoError(r.t, err)
	r.committed = r.batch
}

func (r *rig) stop() {
	r.checkpoint()
	require.NoError(r.t, r.sink.Close())
}

func (r *rig) restart() {
	r.stop()
	r.start(true)
}

// kill forgets all that is in memory, and winds the batches back to the last checkpoint.
func (r *rig) kill() {
	if r.sink != nil {
		for _, s := range r.sink.byKey {
			r.sink.closeHandle(s)
		}
	}
	r.sink, r.batch = nil, r.committed
	r.boot()
}

func (r *rig) path(name string) string { return filepath.Join(r.root, name) }

// add appends to a file, as another program would.
func (r *rig) add(name, text string) {
	require.NoError(r.t, os.MkdirAll(filepath.Dir(r.path(name)), 0o755))
	file, err := os.OpenFile(r.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	require.NoError(r.t, err)
	_, err = file.WriteString(text)
	require.NoError(r.t, err)
	require.NoError(r.t, file.Close())
}

// names returns the files in name order, with a current file after its rolled ones.
func (r *rig) names() (names []string) {
	require.NoError(r.t, fs.WalkDir(os.DirFS(r.root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			names = append(names, name)
		}
		return err
	}))
	lastDots := strings.NewReplacer(".", "~")
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(lastDots.Replace(a), lastDots.Replace(b)) })
	return names
}

func (r *rig) read(name string) string {
	content, err := os.ReadFile(r.path(name))
	require.NoError(r.t, err)
	method := map[string]string{".gz": "gzip", ".zst": "zstd"}[filepath.Ext(name)]
	reader, err := compress.NewReader(method, bytes.NewReader(content))
	require.NoError(r.t, err, name)
	defer reader.Close()
	content, err = io.ReadAll(reader)
	require.NoError(r.t, err, name)
	return string(content)
}

var timestamps, hashes = regexp.MustCompile(`\d{13}`), regexp.MustCompile(`~[0-9a-f]{16}`)

// expect takes every file as "name: content", with T for a timestamp and ~H for a hash.
func (r *rig) expect(want ...string) {
	r.t.Helper()
	var got []string
	for _, name := range r.names() {
		got = append(got, timestamps.ReplaceAllString(hashes.ReplaceAllString(name, "~H"), "T")+": "+r.read(name))
	}
	require.Equal(r.t, want, got)
}

const (
	one, two, three, four, five = `{"n":1}`, `{"n":2}`, `{"n":3}`, `{"n":4}`, `{"n":5}`

	asCSV  = `"path":"a.csv","fileType":"csv","hasHeader":true`
	asJSON = `"path":"a.json","fileType":"json"`
	// asText writes just the number, which keeps the expected files short.
	asText = `"path":"a.txt","dataTemplate":"{{.n}}"`
)

func texts(items ...string) []string { return items }
