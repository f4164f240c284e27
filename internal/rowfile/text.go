package rowfile

import (
	"bytes"
	"cmp"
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

var errTooLarge = errors.New("the row is larger than limits.payloadSize")

// text is a file's decoded bytes, cut into pieces.
type text struct {
	src   io.Reader
	limit int
	// readAhead, if it is set, spares a short text a large buffer.
	readAhead int
	// growing and verbatim are as in Options.
	growing, verbatim bool
	// buffer[start:] has been read and not cut yet, and err is what ended the reading.
	buffer []byte
	start  int
	err    error
	// line is where the last piece began, and breaks counts the line breaks that have been cut.
	line, breaks int64
	// unfinished says that the last piece ended only because the text did.
	unfinished bool
	// openArrays counts the arrays of JSON that the next piece is in.
	openArrays int
	trail
}

// Line returns the number of the line on which the last row, or fault, began.
func (t *text) Line() int64 { return t.line }

// peek returns what has not been cut, which is at least size bytes unless the text ends.
func (t *text) peek(size int) []byte {
	for len(t.buffer)-t.start < size && t.err == nil {
		if t.start > 0 {
			t.sumCut()
			t.buffer, t.start, t.summed = t.buffer[:copy(t.buffer, t.buffer[t.start:])], 0, 0
		}
		t.buffer = slices.Grow(t.buffer, cmp.Or(t.readAhead, sampleSize))
		var n int
		n, t.err = t.src.Read(t.buffer[len(t.buffer):cap(t.buffer)])
		if t.buffer = t.buffer[:len(t.buffer)+n]; t.growing && errors.Is(t.err, io.ErrUnexpectedEOF) {
			t.err = io.EOF // the rest of the frame is still to be written
		}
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
			return nil, fmt.Errorf("%w, %d bytes", errTooLarge, t.limit)
		case open && t.err == nil && len(rest) <= t.limit:
			// Doubling keeps the cost of a long piece linear, but would make a short one wait on a pipe.
			rest = t.peek(len(rest) + 1 + len(rest)/sampleSize*sampleSize)
		case open && t.err != nil && (t.growing || !errors.Is(t.err, io.EOF)):
			return nil, t.err
		default:
			t.start, t.unfinished = t.start+size, open && size == len(rest)
			if t.breaks += countBreaks(rest[:size]); !t.verbatim && !utf8.Valid(rest[:size]) {
				return rest[:size], BadRow{&Doubt{"the text is not UTF-8", "encoding", []string{"windows-1252", "whichever it is"}}}
			}
			return rest[:size], nil
		}
	}
	return nil, t.err
}

// passLine goes past a line of any length.
func (t *text) passLine() error {
	for rest := t.peek(1); len(rest) > 0; rest = t.peek(1) {
		size, open := cutLine(rest)
		if t.start, t.unfinished = t.start+size, open && rest[size-1] != '\r'; !t.unfinished {
			t.breaks++
			return nil
		}
	}
	if t.growing || !errors.Is(t.err, io.EOF) {
		return t.err
	}
	return nil
}

// nextLine returns the next line that is not empty, without its end.
func (t *text) nextLine() ([]byte, error) {
	for {
		line, err := t.cut(cutLine)
		if line = bytes.TrimRight(line, "\r\n"); len(line) > 0 || err != nil {
			return line, err
		}
	}
}

func countBreaks(piece []byte) int64 {
	breaks := bytes.Count(piece, []byte("\n"))
	if breaks == 0 && bytes.HasSuffix(piece, []byte("\r")) {
		return 1
	}
	return int64(breaks)
}

// cutLine cuts after LF, CRLF or CR.
func cutLine(text []byte) (size int, open bool) {
	const stride = 1 << 10 // so that a file without LF is not searched to its end for each line
	for from := 0; from < len(text); from += stride {
		part := text[from:min(from+stride, len(text))]
		lf := bytes.IndexByte(part, '\n')
		if lf >= 0 {
			part = part[:lf]
		}
		switch cr := bytes.IndexByte(part, '\r'); {
		case cr >= 0 && bytes.HasPrefix(text[from+cr+1:], []byte("\n")):
			return from + cr + 2, false
		case cr >= 0:
			return from + cr + 1, from+cr+1 == len(text)
		case lf >= 0:
			return from + lf + 1, false
		}
	}
	return len(text), true
}
