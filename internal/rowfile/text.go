package rowfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"
)

const (
	readSize = 128 << 10
	// sampleSize is how much of a file shows its form.
	sampleSize = 64 << 10
	spaces     = " \t\r\n"
)

// text is a file's decoded bytes, cut into pieces.
type text struct {
	src   io.Reader
	limit int
	// buffer[start:] has been read and not cut yet, and err is what ended the reading.
	buffer []byte
	start  int
	err    error
	// line is where the last piece began, and breaks counts the line breaks that have been cut.
	line, breaks int64
}

// Line returns the number of the line on which the last row, or fault, began.
func (t *text) Line() int64 { return t.line }

// peek returns what has not been cut, which is at least size bytes unless the text ends.
func (t *text) peek(size int) []byte {
	for len(t.buffer)-t.start < size && t.err == nil {
		if t.start > 0 {
			t.buffer, t.start = t.buffer[:copy(t.buffer, t.buffer[t.start:])], 0
		}
		t.buffer = slices.Grow(t.buffer, sampleSize)
		var n int
		n, t.err = t.src.Read(t.buffer[len(t.buffer):cap(t.buffer)])
		t.buffer = t.buffer[:len(t.buffer)+n]
	}
	return t.buffer[t.start:]
}

// A cutter returns the size of the first piece, and whether more text could change that.
type cutter func(text []byte) (size int, open bool)

// cut returns the next piece, which is valid until the next call.
func (t *text) cut(first cutter) ([]byte, error) {
	t.line = t.breaks + 1
	for rest := t.peek(1); len(rest) > 0; {
		size, open := first(rest)
		switch {
		case size > t.limit:
			return nil, fmt.Errorf("the row is larger than limits.payloadSize, %d bytes", t.limit)
		case open && t.err == nil && len(rest) <= t.limit:
			// Doubling keeps the cost of a long piece linear, but would make a short one wait on a pipe.
			rest = t.peek(len(rest) + 1 + len(rest)/sampleSize*sampleSize)
		case open && t.err != nil && !errors.Is(t.err, io.EOF):
			return nil, t.err
		default:
			t.start += size
			if t.breaks += countBreaks(rest[:size]); !utf8.Valid(rest[:size]) {
				return rest[:size], BadRow{&Doubt{"the text is not UTF-8", "encoding", []string{"windows-1252", "whichever it is"}}}
			}
			return rest[:size], nil
		}
	}
	return nil, t.err
}

func countBreaks(piece []byte) int64 {
	breaks := bytes.Count(piece, []byte("\n"))
	if breaks == 0 && bytes.HasSuffix(piece, []byte("\r")) {
		return 1
	}
	return int64(breaks)
}

func cutLine(text []byte) (size int, open bool) {
	if end := bytes.IndexByte(text, '\n'); end >= 0 {
		return end + 1, false
	}
	return len(text), true
}
