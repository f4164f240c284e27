// Package outbox queues an action's output on disk, and sends it in order whenever its target can be reached.
package outbox

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"runnel/internal/bell"
	"runnel/internal/disk"
	"runnel/internal/health"
	"runnel/internal/journal"
	"runnel/sinks"
)

// closeTimeout is how long a target that works gets for the backlog when its rule stops. The rest stays on disk.
const closeTimeout = 2 * time.Second

var errSpent = errors.New("its backlog has reached its share of outbox.maxSize")

// outbox is a journal of messages. Each batch bears the number of the stream's
// batch that caused it, so a replay can tell what is here already.
type outbox struct {
	env    sinks.Env
	target Target
	budget *Budget
	blocks bool

	// These belong to the rule's goroutine. With unshaped, items are rows that the sender makes into batches.
	encoder  *sinks.Encoder
	unshaped bool
	batch    journal.Batch
	// queued is the last batch that has been taken.
	queued  uint64
	failure error

	journal *journal.Journal
	// size is what the budget knows of.
	size atomic.Int64

	mu     sync.Mutex
	cursor cursor
	status sinks.Status

	wake, progressed bell.Bell
	closing          atomic.Bool
	stop             func()
	stopped          chan struct{}
}

func (o *outbox) cursorPath() string { return filepath.Join(o.env.Dir, cursorName) }

func (o *outbox) open(batches *batching) (err error) {
	o.wake, o.progressed, o.stopped = bell.New(), bell.New(), make(chan struct{})
	options := journal.Options{
		Files: o.env.Files, Home: o.env.Home, MaxSize: math.MaxInt64, SegmentSize: o.budget.segmentSize(),
		Frugal: true, Appended: o.wake.Ring, Report: o.warn,
	}
	if o.env.PowerLost {
		options.Until = o.env.After // what follows can have holes, and comes again
	}
	if o.journal, err = journal.Open(o.env.Dir, options); err != nil {
		return err
	}
	if o.cursor, err = readCursor(o.cursorPath()); err != nil {
		return err
	}
	if o.status.Backlog, err = o.journal.CountAfter(o.cursor.done); err != nil {
		return err
	}
	if o.journal.Last() >= o.cursor.partial {
		o.status.Backlog = max(0, o.status.Backlog-int64(o.cursor.sent))
	}
	o.queued = max(o.journal.Last(), o.cursor.done)
	o.account()
	o.budget.join(o)
	ctx, stop := context.WithCancel(context.Background())
	o.stop = stop
	go func() {
		defer close(o.stopped)
		(&sender{outbox: o, batches: batches}).run(ctx)
	}()
	return nil
}

func (o *outbox) warn(err error) {
	if err != nil {
		o.env.Log.Warn("outbox", "rule", o.env.Rule, "error", err)
	}
}

// account tells the budget the journal's size. The caller holds mu.
func (o *outbox) account() { o.budget.resize(o, o.journal.Size()) }

// Write implements sinks.Sink.
func (o *outbox) Write(item *sinks.Item) (err error) {
	if item.Batch <= o.queued {
		return nil
	}
	var message journal.Message
	if message.Topic, err = o.target.Address(item); err != nil {
		return err
	}
	if message.Payload, err = o.encoder.Payload(item); err != nil {
		return err
	}
	if o.unshaped {
		message.Flags = journal.Unshaped
	}
	o.batch.Add(&message)
	o.batch.Seq = item.Batch
	return nil
}

// Flush implements sinks.Sink.
func (o *outbox) Flush(time.Time) (time.Time, error) {
	switch {
	case o.batch.Count == 0:
	case o.budget.makeRoom(o):
		o.failure = o.append()
	default:
		o.failure = errSpent
		o.wake.Ring() // rows that wait for their batch must go now
	}
	return time.Time{}, o.failure
}

func (o *outbox) append() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	seq, count := o.batch.Seq, o.batch.Count
	if err := o.journal.Append(&o.batch); err != nil {
		return fmt.Errorf("its backlog cannot be written: %w", err)
	}
	if seq == o.cursor.partial {
		count -= o.cursor.sent // they went out before a power cut
	}
	o.queued, o.status.Backlog = seq, o.status.Backlog+int64(count)
	o.account()
	return nil
}

func (o *outbox) giveUpOldest() {
	o.mu.Lock()
	defer o.mu.Unlock()
	oldest := o.journal.Oldest()
	if oldest > o.cursor.done {
		left, err := o.journal.CountAfter(oldest)
		o.warn(err)
		o.status.GivenUp.Add(o.status.Backlog-left, "its oldest output was given up, since the backlogs have reached outbox.maxSize")
		o.cursor, o.status.Backlog = cursor{done: oldest}, left
		o.saveCursor()
	}
	o.warn(o.journal.Release(oldest))
	o.account()
}

// saveCursor is not needed for progress: without it messages would only be sent again after a restart.
func (o *outbox) saveCursor() {
	o.warn(disk.WriteAt(o.env.Files, o.cursorPath(), o.cursor.encode(), 0))
}

// Checkpoint implements sinks.Sink.
func (o *outbox) Checkpoint(uint64) (func() error, error) {
	_, err := o.Flush(time.Time{})
	return func() error {
		o.mu.Lock()
		backlog := o.status.Backlog
		o.warn(o.journal.Release(o.cursor.done)) // what has been delivered need not reach the flash
		o.account()
		if o.mu.Unlock(); backlog == 0 {
			return nil
		}
		return errors.Join(o.journal.Sync(), disk.Sync(o.env.Files, o.cursorPath()))
	}, err
}

// Status implements sinks.Sink.
func (o *outbox) Status() sinks.Status {
	o.mu.Lock()
	status := o.status
	o.mu.Unlock()
	status.Link, status.Backlog, status.Unsaved = o.target.Status(), status.Backlog+int64(o.batch.Count), int64(o.batch.Count)
	return status
}

// Close implements sinks.Sink.
func (o *outbox) Close() error {
	o.closing.Store(true)
	o.wake.Ring()
	deadline := time.After(closeTimeout)
	for waiting := true; waiting; {
		if status := o.Status(); status.Backlog == status.Unsaved || status.State == health.Disconnected {
			break
		}
		select {
		case <-o.progressed:
		case <-deadline:
			waiting = false
		}
	}
	o.stop()
	<-o.stopped
	o.target.Close()
	o.budget.leave(o)
	return o.journal.Close(o.cursor.done)
}
