package trial

import (
	"context"
	"errors"
	"fmt"
	"io"

	"runnel/internal/journal"
	"runnel/internal/rowfile"
)

// chunkSize bounds a chunk where one read brings much, as from a compressed file.
const chunkSize = 256 << 10

// FileError is a fault at a line of a file, or in the whole of it if Line is 0.
type FileError struct {
	File string
	Line int64
	Err  error
}

func (e *FileError) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *FileError) Unwrap() error { return e.Err }

// chunk is some rows of a file, the line of each, and perhaps a fault that follows them.
type chunk struct {
	file  string
	batch journal.Batch
	lines []int64
	fault *FileError
}

// reading turns files into chunks, which go round between it and its user.
type reading struct {
	full, empty chan *chunk
	stopped     <-chan struct{}
	chunk       *chunk
	src         io.Reader
}

func startReading(ctx context.Context, files []File, options rowfile.Options) *reading {
	const chunks = 4
	r := &reading{full: make(chan *chunk, chunks+1), empty: make(chan *chunk, chunks), stopped: ctx.Done(), chunk: new(chunk)}
	for range chunks - 1 {
		r.empty <- new(chunk)
	}
	go func() {
		defer close(r.full)
		for _, file := range files {
			r.chunk.file = file.Name
			if line, err := r.readFile(file, options); !errors.Is(err, io.EOF) {
				r.chunk.fault = &FileError{file.Name, line, err}
			}
			if r.send() != nil || ctx.Err() != nil {
				return
			}
		}
	}()
	return r
}

// readFile returns what ended it.
func (r *reading) readFile(file File, options rowfile.Options) (line int64, err error) {
	src, err := file.Open()
	if err != nil {
		return 0, err
	}
	defer src.Close()
	r.src = src
	rows, err := rowfile.NewReader(file.Name, r, options)
	message := journal.Message{Topic: []byte(file.Name)}
	for err == nil {
		if message.Payload, err = rows.Next(); err == nil {
			r.chunk.batch.Add(&message)
			if r.chunk.lines = append(r.chunk.lines, rows.Line()); r.chunk.batch.Size() > chunkSize {
				err = r.send()
			}
		} else if _, skipped := errors.AsType[rowfile.BadRow](err); skipped {
			r.chunk.fault = &FileError{file.Name, rows.Line(), err}
			err = r.send()
		}
	}
	return rows.Line(), err
}

// Read first passes on the rows so far, since on a pipe it may wait.
func (r *reading) Read(p []byte) (int, error) {
	if err := r.send(); err != nil {
		return 0, err
	}
	return r.src.Read(p)
}

func (r *reading) send() error {
	sent := r.chunk
	if len(sent.lines) == 0 && sent.fault == nil {
		return nil
	}
	file := sent.file
	r.full <- sent // it has room for all
	select {
	case r.chunk = <-r.empty:
		r.chunk.batch.Reset()
		r.chunk.file, r.chunk.lines, r.chunk.fault = file, r.chunk.lines[:0], nil
		return nil
	case <-r.stopped:
		r.chunk = new(chunk)
		return context.Canceled
	}
}
