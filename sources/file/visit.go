package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"runnel/internal/rowfile"
)

// errLater says that a file is in the middle of a change, and is left for the next look.
var errLater = errors.New("the file is changing")

// visit reads what is new in a file, and deletes or moves one that is finished.
func (r *reading) visit(ctx context.Context, e *entry, open []*record, l *listing) error {
	if known := e.record; known == nil || !known.Done && (known.tried != e.stamp || known.problem == nil && r.isComplete(e)) {
		if err := r.read(ctx, e, open, l); err != nil || e.record == nil {
			return err
		}
		r.busy = true
	}
	known := e.record
	r.save(known) // it may have been renamed
	switch {
	case known.problem != nil:
		return known.problem
	case !known.Done:
		r.waiting = r.waiting || r.mode != following
		return nil
	}
	return r.dispose(ctx, e)
}

// isSettled reports whether a file has been as it is for settleTime. Its own time may be from another clock.
func (r *reading) isSettled(e *entry) bool {
	settleTime := time.Duration(r.SettleTime)
	return time.Since(time.Unix(0, e.Modified)) >= settleTime ||
		e.record != nil && e.record.Stamp == e.stamp && time.Since(e.record.changed) >= settleTime
}

// isComplete reports whether nothing more is expected in a file.
func (r *reading) isComplete(e *entry) bool {
	if r.mode != following && r.ActionAfterRead == keep {
		return true
	}
	return r.isSettled(e) && (!r.followsRolls() || r.FileType == typeRaw || e.superseded)
}

// awaitsWriter keeps a table from taking a file that is being written anew for all of its rows. One that never rests is taken in the end.
func (r *reading) awaitsWriter(e *entry) bool {
	return r.reloads && !r.isSettled(e) && time.Since(r.started) < time.Duration(r.SettleTime)
}

// shrinkable makes an error of a file that is cut back while it is read, since its text did not end there.
type shrinkable struct{ io.ReaderAt }

func (s shrinkable) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.ReaderAt.ReadAt(p, offset)
	if n < len(p) && errors.Is(err, io.EOF) {
		err = &fs.PathError{Op: "read", Err: errLater}
	}
	return n, err
}

func (r *reading) read(ctx context.Context, e *entry, open []*record, l *listing) error {
	handle, info, err := r.roots.OpenToRead(e.path)
	if errors.Is(err, fs.ErrNotExist) {
		return errLater
	} else if err != nil {
		e.hold(open)
		return err
	}
	defer handle.Close()
	now := stampOf(info)
	if now.Inode != e.Inode && r.mode != once {
		return errLater
	}
	if now != e.stamp && e.record != nil {
		return errLater
	}
	if e.stamp = now; r.awaitsWriter(e) {
		return errLater
	}
	file := rowfile.File{Name: e.path, SectionReader: io.NewSectionReader(shrinkable{handle}, 0, e.Size)}
	if r.FileType == typeRaw {
		return r.readRaw(ctx, e, open, file)
	}
	if r.Decompression != "gzip" && r.Decompression != "zstd" {
		file.Compression = r.Decompression
	}
	options := r.options
	options.Growing = !r.isComplete(e)
	rows, err := r.recognize(e, open, l, file, options)
	if e.record == nil {
		return err
	}
	defer rows.Close()
	if err == nil {
		err = r.send(ctx, e, rows)
	}
	known := e.record
	known.problem, known.tried = nil, e.stamp
	if errors.Is(err, io.EOF) {
		if known.Done = !options.Growing; known.Done {
			known.form = rowfile.Form{}
		}
		known.History = false
		return nil
	}
	if isPassingFault(ctx, err) {
		known.tried = stamp{}
		return err
	}
	if known.form = (rowfile.Form{}); e.hasChanged() && !isDoubt(err) {
		return errLater
	}
	known.problem = errors.New(describe(e.path, rows.Line(), err))
	return nil
}

// hold keeps the record of a file that cannot be opened for now.
func (e *entry) hold(open []*record) {
	for _, known := range candidates(e, open) {
		known.missed = 0
	}
}

func (e *entry) hasChanged() bool {
	now, _ := newEntry(e.path)
	return now == nil || now.stamp != e.stamp
}

// dispose carries out actionAfterRead.
func (r *reading) dispose(ctx context.Context, e *entry) (err error) {
	switch {
	case r.ActionAfterRead == keep:
		return nil
	case r.ActionAfterRead == remove && e.record.Faulty:
		return fmt.Errorf("%s is not deleted, since a line of it could not be read", e.path)
	}
	if err := r.Deliver(ctx, &r.batch); err != nil {
		return err
	}
	if err := r.Sync(); err != nil {
		return fmt.Errorf("%s is kept, since its rows are not durable: %w", e.path, err)
	}
	if e.hasChanged() {
		return errLater
	}
	if r.ActionAfterRead == remove {
		err = r.roots.Discard(e.path)
	} else {
		err = r.roots.Move(e.path, freeName(filepath.Join(r.MoveTo, filepath.Base(e.path))))
	}
	if err != nil {
		return err
	}
	r.tookFile = true
	r.forget(e.record)
	return r.Deliver(ctx, &r.batch)
}

// isPassingFault tells a fault of the moment from one of the file's content, which stays until that changes.
func isPassingFault(ctx context.Context, err error) bool {
	_, failed := errors.AsType[*fs.PathError](err)
	return failed || errors.Is(err, errLater) || ctx.Err() != nil
}

func isDoubt(err error) bool {
	_, is := errors.AsType[*rowfile.Doubt](err)
	return is
}

// describe names the place of a fault, and an option as this source spells it.
func describe(path string, line int64, err error) string {
	if doubt, ok := errors.AsType[*rowfile.Doubt](err); ok {
		doubt.Option = strings.NewReplacer("header", "hasHeader", "date-order", "dateOrder").Replace(doubt.Option)
	}
	if line == 0 {
		return fmt.Sprintf("%s: %v", path, err)
	}
	return fmt.Sprintf("%s:%d: %v", path, line, err)
}
