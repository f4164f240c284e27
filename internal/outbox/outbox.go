// Package outbox queues an action's output on disk, and sends it in order whenever its target can be reached.
package outbox

import (
	"context"
	"errors"
	"fmt"
	"time"

	"runnel/internal/bell"
	"runnel/internal/health"
	"runnel/internal/journal"
	"runnel/sinks"
)

// closeTimeout is how long a target that works gets for the backlog when its rule stops. The rest stays on disk.
const closeTimeout = 2 * time.Second

var errSpent = errors.New("its backlog has reached its share of outbox.maxSize")

// outbox is the rule's end of a backlog. Each batch bears the number of the stream's
// batch that caused it, so a replay can tell what is here already.
type outbox struct {
	backlog *backlog
	target  Target

	// With unshaped, items are rows that the sender makes into batches.
	encoder  *sinks.Encoder
	unshaped bool
	batch    journal.Batch
	// queued is the last batch that has been taken.
	queued  uint64
	failure error

	sender  *sender
	stop    func()
	stopped chan struct{}
}

func (o *outbox) open(batches *batching) (err error) {
	o.sender = &sender{backlog: o.backlog, target: o.target, batches: batches, wake: bell.New(), progressed: bell.New()}
	o.backlog.appended = o.sender.wake.Ring
	if o.queued, err = o.backlog.open(); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	o.stop, o.stopped = stop, make(chan struct{})
	go func() {
		defer close(o.stopped)
		o.sender.run(ctx)
	}()
	return nil
}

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
	case o.backlog.budget.makeRoom(o.backlog):
		o.failure = o.append()
	default:
		o.failure = errSpent
		o.sender.wake.Ring() // rows that wait for their batch must go now
	}
	return time.Time{}, o.failure
}

func (o *outbox) append() error {
	seq := o.batch.Seq
	if err := o.backlog.append(&o.batch); err != nil {
		return fmt.Errorf("its backlog cannot be written: %w", err)
	}
	o.queued = seq
	return nil
}

// Checkpoint implements sinks.Sink.
func (o *outbox) Checkpoint(uint64) (func() error, error) {
	_, err := o.Flush(time.Time{})
	end := o.backlog.end()
	return func() error { return o.backlog.sync(end) }, err
}

// Status implements sinks.Sink.
func (o *outbox) Status() sinks.Status {
	status := o.backlog.status(o.target.Status())
	status.Backlog, status.Unsaved = status.Backlog+int64(o.batch.Count), int64(o.batch.Count)
	return status
}

// EndBatches implements sinks.Batcher.
func (o *outbox) EndBatches() {
	o.sender.closing.Store(true)
	o.sender.wake.Ring()
}

// Close implements sinks.Sink.
func (o *outbox) Close() error {
	o.EndBatches()
	deadline := time.After(closeTimeout)
	for waiting := true; waiting; {
		if status := o.Status(); status.Backlog == status.Unsaved || status.State == health.Disconnected {
			break
		}
		select {
		case <-o.sender.progressed:
		case <-deadline:
			waiting = false
		}
	}
	o.stop()
	<-o.stopped
	o.target.Close()
	return o.backlog.close()
}
