package trial

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"runnel/internal/rowfile"
)

// Row is a JSON object, on one line, and the file and line that it came from.
type Row struct {
	Place string
	JSON  json.RawMessage
}

// ParseRows reads objects that follow each other, as JSON lines do, or are in arrays.
func ParseRows(path string, content []byte) (rows []Row, err error) {
	const largestRow = 256 << 20
	reader, err := rowfile.NewReader(path, bytes.NewReader(content), rowfile.Options{Type: rowfile.JSON, MaxRow: largestRow})
	for err == nil {
		var row []byte
		if row, err = reader.Next(); errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			break
		}
		var compact bytes.Buffer
		if err = json.Compact(&compact, row); err != nil {
			err = fmt.Errorf("invalid JSON: %w", err)
		} else if row[0] != '{' {
			err = errors.New("expected a row, which is a JSON object")
		}
		rows = append(rows, Row{fmt.Sprint(path, ":", reader.Line()), compact.Bytes()})
	}
	if doubt, ok := errors.AsType[*rowfile.Doubt](err); ok {
		err = errors.New(doubt.Cause) // there is no option here
	}
	return nil, &FileError{path, reader.Line(), err}
}
