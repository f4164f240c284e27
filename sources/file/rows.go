package file

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"time"

	"runnel/internal/compress"
	"runnel/internal/journal"
	"runnel/internal/props"
	"runnel/internal/rowfile"
	"runnel/sources"
)

const batchSize = 128 << 10

// durable has the journal sync a message.
var durable = journal.WithQoS(1)

func messageOf(path string, flags journal.Flags) journal.Message {
	meta := props.JSON(map[string]string{"file": path})
	return journal.Message{Topic: journal.AppendMeta([]byte(path), meta), Flags: durable | flags}
}

// send passes rows on, each batch with the place after it, and returns what ended them.
func (r *reading) send(ctx context.Context, e *entry, rows *rowfile.Reader) error {
	row := messageOf(e.path, journal.Unshaped)
	if r.options.Verbatim {
		row.Flags &^= journal.Unshaped
	}
	// A row that only the rules found bad would have no line, and would not keep its file from being deleted.
	trusting := r.ActionAfterRead != remove && !r.stream.Options.StrictValidation
	if err := r.Deliver(ctx, &r.batch); err != nil {
		return err
	}
	for {
		var err, fault error
		switch row.Payload, err = rows.Next(); {
		case err == nil && (!trusting || !rows.IsSound()):
			fault = r.checker.check(&row)
		case err != nil && isBadRow(err):
			fault, err = err, nil
		}
		if e.record.First.Offset == 0 {
			e.record.First = rows.Place().Point
		}
		switch {
		case err != nil:
		case e.record.History:
			if err = ctx.Err(); err == nil {
				continue
			}
		case fault != nil:
			e.record.Faulty = true
			r.batch.Add(&journal.Message{Payload: []byte(describe(e.path, rows.Line(), fault)), Flags: durable | journal.Unreadable})
		default:
			r.batch.Add(&row)
		}
		if err == nil && r.batch.Size() < batchSize && r.SendInterval == 0 {
			continue
		}
		e.record.Place = rows.Place()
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
		known.Faulty = r.checker.check(&message) != nil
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
