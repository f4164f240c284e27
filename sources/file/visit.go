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
	e.stamp = now
	file := rowfile.File{Name: e.path, SectionReader: io.NewSectionReader(shrinkable{handle}, 0, e.Size)}
	if r.FileType == typeRaw {
		return r.readRaw(ctx, e, open, file)
	}
	if r.Decompression == "zlib" || r.Decompression == "flate" {
		file.Compression = r.Decompression
	}
	options := r.options
	options.Growing = !r.isComplete(e)
	rows, err := r.resume(e, open, l, file, options)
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

// resume gives a file the record whose text it has, or else a new one, and reads on from there.
func (r *reading) resume(e *entry, open []*record, l *listing, file rowfile.File, options rowfile.Options) (*rowfile.Reader, error) {
	likely := candidates(e, open)
	if e.record != nil {
		likely = []*record{e.record}
	} else if r.mode == following && r.isBeingCopied(e) {
		return nil, errLater
	}
	for _, known := range likely {
		place := known.Place
		if known.Stamp.Inode != e.Inode || known.Stamp != e.stamp && e.Size <= known.Stamp.Size {
			place.Seam = rowfile.Seam{} // it has not just grown, so all of it is compared
		}
		rows, err := file.Resume(options, place, &known.form)
		if errors.Is(err, rowfile.ErrOtherText) && place.Seam != (rowfile.Seam{}) {
			place.Seam = rowfile.Seam{}
			rows, err = file.Resume(options, place, &known.form)
		}
		r.rest += time.Duration(min(place.Offset-place.Seam.Offset, 100*e.Size)) * pausePerByte
		if !errors.Is(err, rowfile.ErrOtherText) {
			known.Place = place
			r.take(known, e)
			return rows, err
		}
	}
	if e.record != nil {
		r.forget(e.record)
		e.record = nil
	}
	if e.stray {
		return nil, nil // the inode has been used again
	}
	if replaced := len(likely) > 0; replaced && e.isRewritten() || r.mode == following && !e.isRolled() && l.isStale(e, replaced) {
		return nil, errLater
	}
	r.take(r.newRecord(), e)
	return file.Resume(options, rowfile.Place{}, &e.record.form)
}

// isRewritten reports whether a file has changed by more than growing while it was compared.
func (e *entry) isRewritten() bool {
	now, _ := newEntry(e.path)
	return now == nil || now.Inode != e.Inode || now.Size < e.Size
}

// isBeingCopied reports whether a new file may be the copy that logrotate or gzip makes before it empties
// or deletes the original. One that has been left so for settleTime is a file of its own.
func (r *reading) isBeingCopied(e *entry) bool {
	if !e.isRolled() && e.path == withoutPacking(e.path) {
		return false
	}
	originals := 0
	for _, known := range r.records {
		if known.Stamp.Inode == e.Inode && known.Path == e.path {
			return false
		}
		if known.Path != e.path && known.Place.Offset > 0 && strings.HasPrefix(e.path, known.Path) {
			if original, _ := newEntry(known.Path); original != nil && original.Inode == known.Stamp.Inode && original.Size >= known.Stamp.Size {
				originals++
			}
		}
	}
	if originals == 0 {
		return false
	}
	if _, seen := r.copies[e.stamp]; !seen {
		r.copies[e.stamp] = time.Now()
	}
	return time.Since(r.copies[e.stamp]) < time.Duration(r.SettleTime)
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
