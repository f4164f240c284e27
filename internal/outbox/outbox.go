// Package outbox queues an action's output on disk, and sends it in order whenever its target can be reached.
package outbox

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"runnel/internal/bell"
	"runnel/internal/health"
	"runnel/internal/journal"
	"runnel/sinks"
)

// closeTimeout is how long a target that works gets for the backlog when its rule stops. The rest stays on disk.
const closeTimeout = 2 * time.Second

// Target is where a network action sends.
type Target interface {
	// Encode makes the message for an item. It may borrow the item.
	Encode(*sinks.Item) (journal.Message, error)
	// Send delivers the first of the messages and returns how many. It may wait for the target to come back.
	Send(context.Context, []journal.Message) (int, error)
	Status() health.Link
	Close()
}

// outbox is a journal of messages. Each batch bears the number of the stream's
// batch that caused it, so a replay can tell what is here already.
type outbox struct {
	target  Target
	journal *journal.Journal
	batch   journal.Batch
	// queued is the last batch that has been taken.
	queued  uint64
	backlog atomic.Int64
	failure error

	wake, emptied bell.Bell
	stop          func()
	stopped       chan struct{}
	cursor        *cursor
}

// Open returns the sink of a network action, which closes the target when it is closed or fails to open.
func Open(env sinks.Env, target Target, maxSize int64) (sinks.Sink, error) {
	o := &outbox{target: target, wake: bell.New(), emptied: bell.New(), stopped: make(chan struct{})}
	report := func(err error) { env.Log.Warn("outbox", "rule", env.Rule, "error", err) }
	var err error
	if o.journal, err = journal.Open(env.Dir, journal.Options{MaxSize: maxSize, Appended: o.wake.Ring, Report: report}); err == nil {
		o.cursor, err = readCursor(env.Dir)
	}
	if err == nil {
		err = o.countBacklog()
	}
	if err != nil {
		target.Close()
		return nil, err
	}
	o.queued = max(o.journal.Last(), o.cursor.done)
	ctx, stop := context.WithCancel(context.Background())
	o.stop = stop
	go func() {
		defer close(o.stopped)
		(&sender{outbox: o, report: report}).run(ctx)
	}()
	return o, nil
}

func (o *outbox) countBacklog() error {
	reader := o.journal.NewReader(o.cursor.done)
	defer reader.Close()
	for {
		batch, err := reader.Next()
		if batch == nil {
			return err
		}
		o.backlog.Add(int64(batch.Count - o.cursor.sentOf(batch)))
	}
}

// Write implements sinks.Sink.
func (o *outbox) Write(item *sinks.Item) error {
	if item.Batch <= o.queued {
		return nil
	}
	message, err := o.target.Encode(item)
	if err != nil {
		return err
	}
	o.batch.Add(&message)
	o.batch.Seq = item.Batch
	o.backlog.Add(1)
	return nil
}

// Flush implements sinks.Sink.
func (o *outbox) Flush(time.Time) (time.Time, error) {
	if seq := o.batch.Seq; o.batch.Count > 0 {
		if o.failure = o.journal.Append(&o.batch); errors.Is(o.failure, journal.ErrFull) {
			o.failure = errors.New("its backlog has reached outbox.maxSize")
		} else if o.failure != nil {
			o.failure = fmt.Errorf("its backlog cannot be written: %w", o.failure)
		} else {
			o.queued = seq
		}
	}
	return time.Time{}, o.failure
}

// Checkpoint implements sinks.Sink.
func (o *outbox) Checkpoint(uint64) (func() error, error) {
	_, err := o.Flush(time.Time{})
	return func() error {
		if o.backlog.Load() == 0 {
			return nil // what has been delivered need not reach the flash
		}
		return o.journal.SyncAll()
	}, err
}

// Status implements sinks.Sink.
func (o *outbox) Status() sinks.Status {
	return sinks.Status{Link: o.target.Status(), Backlog: o.backlog.Load()}
}

// Close implements sinks.Sink.
func (o *outbox) Close() error {
	deadline := time.After(closeTimeout)
	for waiting := o.failure == nil; waiting && o.backlog.Load() > 0 && o.target.Status().State != health.Disconnected; {
		select {
		case <-o.emptied:
		case <-deadline:
			waiting = false
		}
	}
	o.stop()
	<-o.stopped
	o.target.Close()
	return errors.Join(o.cursor.close(), o.journal.Close(o.cursor.done))
}
