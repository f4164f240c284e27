package engine

import (
	"errors"
	"log/slog"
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
	"runnel/internal/health"
	"runnel/internal/journal"
	"runnel/internal/outbox"
	"runnel/internal/pipes"
	"runnel/internal/props"
	"runnel/internal/store"
	"runnel/sinks"
	assetsink "runnel/sinks/asset"
	"runnel/sinks/file"
	memorysink "runnel/sinks/memory"
	"runnel/sinks/nop"
	"runnel/sources"
	memorysource "runnel/sources/memory"
	"runnel/sql"
)

// rig is an engine with a real store, journal and file action, whose sources the test feeds by hand.
type rig struct {
	*Engine
	t           testing.TB
	home        string
	journalSize int64
	files       disk.FS
	boot        string
	// flags are those of the messages sent.
	flags  journal.Flags
	budget *outbox.Budget

	uplink   uplink
	register register

	mu   sync.Mutex
	taps map[string]*tap
}

// tap is a source.
type tap struct {
	rig      *rig
	stream   string
	settings props.Set
	resumed  bool
	to       sources.Receiver
	batch    journal.Batch
}

func (*tap) Status() health.Link { return health.Link{State: health.Connected} }
func (t *tap) Suspend()          { t.Stop() }
func (*tap) Close()              {}

func (*tap) Settled() <-chan struct{} {
	settled := make(chan struct{})
	close(settled)
	return settled
}

func (t *tap) Stop() {
	t.rig.mu.Lock()
	defer t.rig.mu.Unlock()
	if t.rig.taps[t.stream] == t {
		delete(t.rig.taps, t.stream)
	}
}

// inBubble runs a test on a virtual clock, with the stream demo.
func inBubble(t *testing.T, test func(*testing.T, *rig), adjust ...func(*rig)) {
	synctest.Test(t, func(t *testing.T) { test(t, newRig(t, adjust...)) })
}

func newRig(t testing.TB, adjust ...func(*rig)) *rig {
	r := &rig{t: t, home: t.TempDir(), journalSize: 256 << 20, files: disk.OS{}, taps: map[string]*tap{}}
	r.budget = &outbox.Budget{MaxSize: 64 << 20, WhenFull: outbox.DropOldest, DeadLetterSize: 4 << 10}
	for _, change := range adjust {
		change(r)
	}
	r.open()
	t.Cleanup(func() { r.close() })
	r.stream(`CREATE STREAM demo () WITH (DATASOURCE="t")`)
	return r
}

func (r *rig) sourceType() sources.Type {
	check := func(settings props.Set) error {
		if settings["bad"] != nil {
			return errors.New("bad setting")
		}
		return nil
	}
	return sources.Type{
		Name: "mqtt", Defaults: props.Set{"server": props.JSON("home")}, Inherit: props.Set.Over,
		CheckSettings: check, ConnectionProps: []string{"server", "password"},
		Connect: func(props.Set) (sources.Connection, error) { return &tap{}, nil },
		Check: func(definition *sql.Stream, settings props.Set) (sources.Starter, error) {
			stream := definition.Name
			return func(to sources.Receiver, resume bool) sources.Source {
				r.mu.Lock()
				defer r.mu.Unlock()
				r.taps[stream] = &tap{rig: r, stream: stream, settings: settings, resumed: resume, to: to}
				return r.taps[stream]
			}, check(settings)
		},
	}
}

func (r *rig) open() {
	db, err := store.Open(filepath.Join(r.home, "store"), func(err error) { r.t.Error(err) })
	require.NoError(r.t, err)
	roots, err := fileroot.New(r.files, []string{r.path("")}, nil)
	require.NoError(r.t, err)
	hub := new(pipes.Hub)
	r.Engine, err = Open(Options{
		Dir: r.home, Store: db, Files: r.files, Boot: r.boot, Log: slog.New(slog.DiscardHandler),
		Sources: []sources.Type{r.sourceType(), memorysource.Type(hub, 1<<20), r.register.sourceType()},
		Sinks:   []sinks.Type{memorysink.Type(hub, 128), file.Type(roots, file.Limits{OpenFiles: 256, Paths: 1000}), nop.Type(), r.uplinkType(), assetsink.Type(128)},
		SQL:     sql.Limits{Size: 64 << 10, Depth: 150}, JSONDepth: 128, GraphOperators: 100, StateSize: 1 << 20, ValueSize: 1 << 20, Zone: time.UTC,
		JournalSize: r.journalSize, CheckpointInterval: 10 * time.Second,
	})
	require.NoError(r.t, err)
}

func (r *rig) close() {
	require.NoError(r.t, errors.Join(r.Close(), r.options.Store.Close()))
}

func (r *rig) restart() {
	r.close()
	r.open()
}

// kill starts again from the files as they are now, which is what kill -9 leaves.
func (r *rig) kill() { r.killWith(func() {}) }

func (r *rig) killWith(meanwhile func()) {
	synctest.Wait()
	snapshot := r.t.TempDir()
	require.NoError(r.t, os.CopyFS(snapshot, os.DirFS(r.home)))
	r.uplink.mu.Lock()
	received := maps.Clone(r.uplink.got)
	r.uplink.mu.Unlock()
	r.close()
	r.uplink.got = received
	require.NoError(r.t, errors.Join(os.RemoveAll(r.home), os.CopyFS(r.home, os.DirFS(snapshot))))
	meanwhile()
	r.open()
}

func (r *rig) stream(statement string) {
	r.t.Helper()
	_, err := r.CreateStream(statement)
	require.NoError(r.t, err)
}

func ruleText(statement, actions string) []byte {
	return []byte(`{"sql":` + string(props.JSON(statement)) + `,"actions":[` + actions + `]}`)
}

// rule creates or replaces a rule that writes lines to the file named after it.
func (r *rig) rule(id, statement string) {
	r.t.Helper()
	require.NoError(r.t, r.PutRule(id, ruleText(statement, `{"file":{"path":"`+id+`"}}`)))
}

func (r *rig) tap(stream string) *tap {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.taps[stream]
}

// offer appends one batch, if the stream is being read.
func (r *rig) offer(stream string, payloads ...string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.taps[stream]
	if t == nil {
		return nil
	}
	t.batch.Reset()
	for _, payload := range payloads {
		t.batch.Add(&journal.Message{Topic: []byte("t"), Payload: []byte(payload), Flags: r.flags})
	}
	return t.to.Append(&t.batch)
}

func (r *rig) send(payloads ...string) {
	r.t.Helper()
	require.NoError(r.t, r.offer("demo", payloads...))
}

func (r *rig) path(name string) string { return filepath.Join(r.home, "files", name) }

// pass moves the virtual clock.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) lines(name string) []string {
	content, _ := os.ReadFile(r.path(name))
	return strings.Fields(string(content))
}

func (r *rig) status(id string) Status {
	r.t.Helper()
	status, err := r.Status(id)
	require.NoError(r.t, err)
	return status
}
