package sql

import (
	"context"
	"fmt"
	"time"

	"runnel/internal/journal"
	"runnel/internal/sqldb"
	"runnel/sources"
)

const (
	batchSize                   = 128 << 10
	shortestPause, longestPause = 100 * time.Millisecond, 5 * time.Second
)

// cursor knows which rows have been passed on.
type cursor interface {
	// restore takes up the positions that save has set.
	restore(positions map[string][]byte)
	// read asks once, and reports whether to ask again at once.
	read(ctx context.Context) (more bool, err error)
	// save sets the position after the rows passed on, if it has moved.
	save(*journal.Batch)
}

// reader is a running source.
type reader struct {
	plan
	maxPayload int64

	to     *sources.Pump
	conn   *sqldb.Conn
	cursor cursor
	batch  journal.Batch
	text   []byte
}

func (r *reader) run(ctx context.Context, to *sources.Pump) {
	r.to, r.conn = to, r.db.NewConn(sqldb.ReadOnly)
	defer r.conn.Close()
	if len(r.index) > 0 {
		r.cursor = newIndexCursor(r)
	} else {
		r.cursor = &countCursor{reader: r}
	}
	if r.key != "" {
		positions, err := to.Positions()
		if err != nil {
			to.Report(fmt.Errorf("where it had got to cannot be read: %w", err))
			return
		}
		r.cursor.restore(positions)
	}
	for pause := time.Duration(0); ; {
		began := time.Now()
		more, err := r.cursor.read(ctx)
		if r.flush(ctx) != nil || ctx.Err() != nil {
			return
		}
		var wait time.Duration
		switch to.Report(err); {
		case err != nil:
			pause = min(max(2*pause, shortestPause), longestPause)
			wait = pause
		case more:
			pause = 0
			continue
		case r.interval == 0:
			to.End()
			return
		default:
			pause, wait = 0, r.interval-time.Since(began)
		}
		if !sources.Wait(ctx, time.After(wait)) {
			return
		}
	}
}

// encode returns a row as JSON, which is valid until the next call.
func (r *reader) encode(row *sqldb.Row) []byte {
	r.text = row.Object().AppendJSON(r.text[:0])
	return r.text
}

// pass passes on a row that the cursor has already counted.
func (r *reader) pass(ctx context.Context, row []byte) error {
	message := journal.Message{Topic: r.topic, Payload: row, Flags: journal.WithQoS(1) | journal.Unshaped}
	if int64(len(row)) > r.maxPayload {
		message.Flags = journal.WithQoS(1) | journal.Unreadable
		message.Payload = fmt.Appendf(nil, "a row of %d bytes is past the limit of a payload: %.100s", len(row), row)
	}
	if r.batch.Add(&message); r.batch.Size() < batchSize {
		return nil
	}
	r.to.Report(nil)
	return r.flush(ctx)
}

func (r *reader) flush(ctx context.Context) error {
	if r.key != "" {
		r.cursor.save(&r.batch)
	}
	return r.to.Deliver(ctx, &r.batch)
}

// hashStart and hashMore are FNV-1a, whose results are stored and so must never change. Unlike with package fnv, a sum can be continued.
const hashStart = 14695981039346656037

func hashMore(sum uint64, data []byte) uint64 {
	for _, b := range data {
		sum = (sum ^ uint64(b)) * 1099511628211
	}
	return sum
}
