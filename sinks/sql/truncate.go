package sql

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"runnel/internal/disk"
	"runnel/internal/sqldb"
	"runnel/sinks"
)

// truncatedName is an empty file in the action's folder. It is durable before the first
// row is sent, so a table is emptied again only if it has had none of the action's rows.
const truncatedName = "truncated"

// truncation empties a table once in the life of an action.
type truncation struct {
	wanted bool
	env    sinks.Env
	due    atomic.Bool
	// done spares the table while the file cannot be written.
	done bool
	// released is closed once it need not wait for a first row.
	released chan struct{}
	release  func()
}

func newTruncation(wanted bool) *truncation {
	released := make(chan struct{})
	return &truncation{wanted: wanted, released: released, release: sync.OnceFunc(func() { close(released) })}
}

func (t *truncation) path() string { return filepath.Join(t.env.Dir, truncatedName) }

func (t *truncation) load(env sinks.Env) error {
	if t.env = env; !t.wanted {
		return nil
	}
	_, err := os.Stat(t.path())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	t.due.Store(true) // a file that a kill has left may still need its sync
	// A file or a query may turn out to be unreadable, and the table is then better left as it is.
	if t.done = err == nil; t.done || !env.CanWait {
		t.release()
	}
	return nil
}

// ensure must succeed before any row is written.
func (t *truncation) ensure(ctx context.Context, writer *sqldb.Writer) error {
	if !t.due.Load() {
		return nil
	}
	if !t.done {
		if err := writer.Truncate(ctx); err != nil {
			return t.explain(err)
		}
		t.done = true
	}
	if err := t.record(); err != nil {
		return fmt.Errorf("that the table has been emptied cannot be recorded: %w", err)
	}
	t.due.Store(false)
	return nil
}

// explain adds to a failure that the emptying waits for it, if it does.
func (t *truncation) explain(err error) error {
	if err == nil || !t.wanted || t.done {
		return err
	}
	return fmt.Errorf("the table has yet to be emptied: %w", err)
}

func (t *truncation) record() error {
	if err := t.env.Files.MkdirAll(t.env.Dir, disk.PrivateDir); err != nil {
		return err
	}
	if err := disk.Change(t.env.Files, t.path(), disk.File.Sync); err != nil {
		return err
	}
	return disk.Sync(t.env.Files, disk.Folders(t.env.Dir, t.env.Home)...)
}
