package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"time"

	"runnel/internal/codec"
	"runnel/internal/compress"
	"runnel/internal/journal"
	"runnel/internal/props"
	"runnel/internal/rowfile"
	"runnel/sources"
	"runnel/sql"
	"runnel/sql/value"
)

const batchSize = 128 << 10

func messageOf(path string, flags journal.Flags) journal.Message {
	meta := props.JSON(map[string]string{"file": path})
	return journal.Message{Topic: journal.AppendMeta([]byte(path), meta), Flags: journal.WithQoS(1) | flags}
}

// send passes rows on, each batch with the place after it, and returns what ended them.
func (r *reading) send(ctx context.Context, e *entry, rows *rowfile.Reader) error {
	row := messageOf(e.path, journal.Unshaped)
	if r.options.Verbatim {
		row.Flags &^= journal.Unshaped
	}
	check := !r.options.Verbatim && (!rows.IsCSV() || len(r.stream.Columns) > 0)
	if err := r.Deliver(ctx, &r.batch); err != nil {
		return err
	}
	for {
		var err error
		row.Payload, err = rows.Next()
		switch {
		case e.record.History && (err == nil || isBadRow(err)):
			if err = ctx.Err(); err == nil {
				continue
			}
		case err == nil:
			r.batch.Add(&row)
			r.lines = append(r.lines, rows.Line())
		case isBadRow(err):
			r.addFault(&r.batch, e, rows.Line(), err)
			r.lines, err = append(r.lines, rows.Line()), nil
		}
		if err == nil && r.batch.Size() < batchSize && r.SendInterval == 0 {
			continue
		}
		if check && r.checker.failure(&r.batch) != nil {
			r.nameFaults(e)
		}
		r.lines, e.record.Place = r.lines[:0], rows.Place()
		r.save(e.record)
		if err != nil {
			return err // the caller knows whether the file is done, which is stored with these last rows
		}
		if err := r.deliverAndPause(ctx); err != nil {
			return err
		}
	}
}

func (r *reading) deliverAndPause(ctx context.Context) error {
	err := r.Deliver(ctx, &r.batch)
	if err == nil && r.SendInterval > 0 {
		sources.Wait(ctx, time.After(time.Duration(r.SendInterval)))
	}
	return errors.Join(err, ctx.Err())
}

func isBadRow(err error) bool {
	_, is := errors.AsType[rowfile.BadRow](err)
	return is
}

func (r *reading) addFault(batch *journal.Batch, e *entry, line int64, err error) {
	e.record.Faulty = true
	batch.Add(&journal.Message{Payload: []byte(describe(e.path, line, err)), Flags: journal.WithQoS(1) | journal.Unreadable})
}

// nameFaults puts its file and line in the place of each row of the batch that does not decode.
func (r *reading) nameFaults(e *entry) {
	var named, single journal.Batch
	for i, m := 0, r.batch.Messages(); m.Next(); i++ {
		single.Reset()
		single.Add(&m.Message)
		if failure := r.checker.failure(&single); failure == nil || m.Flags&journal.Unreadable != 0 {
			named.Add(&m.Message)
		} else {
			r.addFault(&named, e, r.lines[i], fmt.Errorf("%w; the row is %q", failure.Err, bytes.TrimSpace([]byte(failure.Excerpt))))
		}
	}
	r.batch = named
}

// checker decodes rows as the rules will, while their lines are still known.
type checker struct {
	decoder *codec.Decoder
	last    *codec.PayloadError
}

func newChecker(stream *sql.Stream, jsonDepth int) *checker {
	c := new(checker)
	c.decoder = codec.NewDecoder(stream, slices.Values([]*value.Column{}), jsonDepth, func(rows []value.Row) {
		for i := range rows {
			if rows[i].Err != nil {
				c.last, _ = errors.AsType[*codec.PayloadError](rows[i].Err)
			}
		}
	})
	return c
}

func (c *checker) failure(batch *journal.Batch) *codec.PayloadError {
	c.last = nil
	c.decoder.Decode(batch)
	return c.last
}

// readRaw sends a complete file as one message, unless that is what it sent last.
func (r *reading) readRaw(ctx context.Context, e *entry, open []*record, file rowfile.File) error {
	if e.record == nil {
		likely := slices.DeleteFunc(candidates(e, open), func(known *record) bool { return known.Path != e.path })
		if len(likely) == 0 {
			likely = append(likely, r.newRecord())
		}
		r.take(likely[0], e)
	}
	known := e.record
	if known.tried, known.problem = e.stamp, nil; !r.isComplete(e) {
		return nil
	}
	message, err := messageOf(e.path, 0), r.Deliver(ctx, &r.batch)
	if err == nil {
		message.Payload, err = r.content(file)
	}
	if isPassingFault(ctx, err) {
		return err
	} else if err != nil {
		known.problem = errors.New(describe(e.path, 0, err))
		return nil
	}
	end := rowfile.Point{Offset: int64(len(message.Payload)), Sum: crc32.ChecksumIEEE(message.Payload)}
	if end != known.Place.Point && end.Offset > 0 && !known.History {
		r.batch.Add(&message)
		known.Faulty = r.checker.failure(&r.batch) != nil
	}
	known.Place.Point, known.Done, known.History = end, true, false
	r.save(known)
	return r.deliverAndPause(ctx)
}

func (r *reading) content(file rowfile.File) ([]byte, error) {
	unpacked, err := compress.NewReader(r.Decompression, file)
	if err != nil {
		return nil, err
	}
	defer unpacked.Close()
	content, err := io.ReadAll(io.LimitReader(unpacked, int64(r.PayloadSize)+1))
	if len(content) > r.PayloadSize {
		return nil, fmt.Errorf("the file is larger than limits.payloadSize, %d bytes", r.PayloadSize)
	}
	return content, err
}
