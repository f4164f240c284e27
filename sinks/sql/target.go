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
	writer *sqldb.Writer
	count  int
	linger time.Duration
	// stopProbing returns once the writer is free for Send.
	stopProbing func()

	health.Monitor
}

// newTarget makes contact at once, so that a wrong password or a missing table shows before the first row.
func newTarget(writer *sqldb.Writer, count int, linger time.Duration) *target {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	t := &target{writer: writer, count: count, linger: linger, stopProbing: func() { cancel(); <-done }}
	go func() {
		defer close(done)
		for err := writer.Open(ctx); ctx.Err() == nil; err = writer.Open(ctx) {
			if t.Report(err); err == nil {
				return
			}
			select {
			case <-time.After(probeInterval):
			case <-ctx.Done():
				return
			}
		}
	}()
	return t
}

func (t *target) Bulk() (int, time.Duration)        { return t.count, t.linger }
func (*target) Address(*sinks.Item) ([]byte, error) { return nil, nil }
func (t *target) Show([]byte) string                { return t.writer.Table.String() }

func (t *target) Send(ctx context.Context, messages []journal.Message) (int, error) {
	t.stopProbing()
	patient, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		if t.Status().State == health.Connected {
			time.AfterFunc(grace, cancel)
		} else {
			cancel()
		}
	})()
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
	t.stopProbing()
	t.writer.Close()
}
