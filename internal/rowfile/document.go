package rowfile

import (
	"bytes"
	"errors"
	"io"
	"strings"
)

// document reads JSON objects, alone or in arrays, and holds one at a time.
type document struct {
	*text
	// byLine takes each line outside an array for one object, so that a torn one spoils no other.
	byLine bool
}

const betweenObjects = spaces + ",[]"

func (d *document) next() ([]byte, error) {
	for {
		piece, err := d.cut(d.cutPiece)
		switch {
		case errors.Is(err, io.EOF) && d.openArrays > 0 && !d.growing:
			d.openArrays, d.unfinished = 0, true
			return nil, BadRow{errors.New("the file ends inside an array, so it may be cut short")}
		case err == nil && d.unfinished && piece[0] == '{' && !isWhole(piece):
			return nil, BadRow{errors.New("the file ends inside a row, so it may be cut short")}
		case err != nil || strings.IndexByte(betweenObjects, piece[0]) < 0:
			return piece, err
		}
		d.openArrays += bytes.Count(piece, []byte("[")) - bytes.Count(piece, []byte("]"))
	}
}

func (d *document) cutPiece(text []byte) (size int, open bool) {
	switch {
	case text[0] != '{' && strings.IndexByte(betweenObjects, text[0]) >= 0:
		return len(text) - len(bytes.TrimLeft(text, betweenObjects)), false
	case d.byLine && d.openArrays <= 0:
		size, open = cutLine(text)
		isLast := open && d.growing && d.err != nil
		return size, open && (!isLast || !isWhole(text))
	}
	return cutObject(text)
}

// isWhole reports whether a line that has no end yet holds an object that has.
func isWhole(line []byte) bool {
	size, open := cutObject(line)
	return !open && size > 0 && line[size-1] == '}' && len(bytes.TrimSpace(line[size:])) == 0
}

// cutObject cuts an object, or else what stands in the place of one.
func cutObject(text []byte) (size int, open bool) {
	// brackets are those that are open, and last is the last byte that is no space.
	brackets, quoted, last := make([]byte, 0, 32), false, byte(0)
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted && (c == '\n' || c == '\r'):
			return i, false // JSON has no such text, so the next line is the best place to go on
		case quoted:
		case c == '{' && last != ':' && bytes.HasSuffix(brackets, []byte("{")):
			return i, false // the object is torn, and this is the next
		case c == '{' || c == '[':
			brackets = append(brackets, c)
		case len(brackets) == 0 && (c == ',' || c == ']' || c == '\n'):
			return i, false
		case c == '}' || c == ']':
			if len(brackets) <= 1 {
				return i + 1, false
			}
			brackets = brackets[:len(brackets)-1]
		}
		if c > ' ' {
			last = c
		}
	}
	return len(text), true
}
