package sql

import (
	"context"
	"errors"
	"time"

	"runnel/internal/health"
	"runnel/internal/journal"
	"runnel/internal/outbox"
	"runnel/internal/sqldb"
	"runnel/sinks"
	"runnel/sql/value"
)

const (
	// grace lets a transaction finish when the rule stops, since one that is cut off may have been committed all the same.
	grace = 2 * time.Second
	// probeInterval is how often a database that has never answered is asked again while there is nothing to write.
	probeInterval = 2 * time.Second
)

type target struct {
	writer   *sqldb.Writer
	emptying *truncation
	count    int
	linger   time.Duration
	// The writer is the probe's until probed is closed. endProbe lets an attempt finish, and cutProbe does not.
	probed             chan struct{}
	endProbe, cutProbe func()

	health.Monitor
}

// newTarget makes contact at once, so that a wrong password or a missing table shows before the first row.
func newTarget(writer *sqldb.Writer, emptying *truncation, count int, linger time.Duration) *target {
	attempts, cut := context.WithCancel(context.Background())
	pauses, end := context.WithCancel(attempts)
	t := &target{writer: writer, emptying: emptying, count: count, linger: linger, probed: make(chan struct{}), endProbe: end, cutProbe: cut}
	insist := func(attempt func(context.Context) error) {
		health.Insist(pauses, probeInterval, probeInterval, func() error {
			err := attempt(attempts)
			if attempts.Err() == nil {
				t.Report(err)
			}
			return err
		})
	}
	go func() {
		defer close(t.probed)
		if insist(func(ctx context.Context) error { return emptying.explain(writer.Open(ctx)) }); !emptying.due.Load() {
			return
		}
		select {
		case <-emptying.released:
			insist(func(ctx context.Context) error { return emptying.ensure(ctx, writer) })
		case <-pauses.Done():
		}
	}()
	return t
}

func (t *target) Bulk() (int, time.Duration)        { return t.count, t.linger }
func (*target) Address(*sinks.Item) ([]byte, error) { return nil, nil }
func (t *target) Show([]byte) string                { return t.writer.Table.String() }

func (t *target) Send(ctx context.Context, messages []journal.Message) (int, error) {
	patient, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		if t.Status().State == health.Connected {
			time.AfterFunc(grace, cancel)
		} else {
			cancel()
		}
	})()
	t.endProbe() // a TRUNCATE that was cut off could still take effect, after the first rows
	select {
	case <-t.probed:
	case <-patient.Done():
		return 0, patient.Err()
	}
	if err := t.emptying.ensure(patient, t.writer); err != nil {
		t.Report(err)
		return 0, err
	}
	written, err := t.writer.Write(patient, len(messages), func(i int, arena *value.Arena) (value.Value, error) {
		return value.ParseJSON(messages[i].Payload, anyDepth, arena)
	})
	if _, isBadRow := errors.AsType[sqldb.RowError](err); isBadRow {
		t.Report(nil)
		return written, &outbox.Refusal{Err: err}
	}
	t.Report(err)
	return written, err
}

func (t *target) Close() {
	t.cutProbe()
	<-t.probed
	t.writer.Close()
}
