package trial

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"runnel/internal/textfile"
)

// Row is a JSON object, on one line, and the file and line that it came from.
type Row struct {
	Place string
	JSON  json.RawMessage
}

// ParseRows reads objects that follow each other, as JSON lines do, or are in arrays.
func ParseRows(path string, content []byte) ([]Row, error) {
	r := &rowReader{path: path, content: textfile.Decode(content), line: 1}
	decoder := json.NewDecoder(bytes.NewReader(r.content))
	for {
		var item json.RawMessage
		start := int(decoder.InputOffset())
		switch err := decoder.Decode(&item); {
		case errors.Is(err, io.EOF):
			return r.rows, nil
		case err != nil:
			// The decoder's own offsets leave out what is between items.
			syntax, _ := errors.AsType[*json.SyntaxError](json.Unmarshal(bytes.TrimRight(r.content[start:], " \t\n"), &item))
			if syntax != nil {
				start, err = start+max(int(syntax.Offset)-1, 0), syntax
			}
			return nil, fmt.Errorf("%s: invalid JSON: %w", r.place(start), err)
		}
		if err := r.add(item, int(decoder.InputOffset())-len(item)); err != nil {
			return nil, err
		}
	}
}

type rowReader struct {
	path    string
	content []byte
	rows    []Row
	// line is that of the offset counted, which only grows.
	line, counted int
}

func (r *rowReader) place(offset int) string {
	r.line, r.counted = r.line+bytes.Count(r.content[r.counted:offset], []byte("\n")), offset
	return fmt.Sprint(r.path, ":", r.line)
}

// add takes valid JSON.
func (r *rowReader) add(item json.RawMessage, offset int) error {
	switch {
	case item[0] == '[':
		elements := json.NewDecoder(bytes.NewReader(item))
		_, err := elements.Token()
		for err == nil && elements.More() {
			var element json.RawMessage
			if err = elements.Decode(&element); err == nil {
				err = r.add(element, offset+int(elements.InputOffset())-len(element))
			}
		}
		return err
	case item[0] != '{':
		return fmt.Errorf("%s: expected a row, which is a JSON object", r.place(offset))
	case !utf8.Valid(item):
		return fmt.Errorf("%s: this is not UTF-8; save the file as that", r.place(offset))
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, item)
	r.rows = append(r.rows, Row{r.place(offset), compact.Bytes()})
	return err
}
