package sinks

import (
	"errors"
	"fmt"
	"net/url"

	"runnel/internal/codec"
	"runnel/internal/compress"
	"runnel/sql"
	"runnel/sql/value"
)

// Encoder turns items into the payloads of messages.
type Encoder struct {
	format  *Format
	dialect codec.Dialect
	// table only grows, so that a row without some column does not shift the others.
	table         *codec.Table
	plain, packed []byte
}

// NewEncoder returns an encoder for a checked format.
func NewEncoder(format *Format) *Encoder {
	return &Encoder{format: format, dialect: codec.Dialect{Delimiter: format.Delimiter}, table: format.FixedTable()}
}

// Payload returns an item as one message, compressed if so asked. It is valid until the next call.
func (e *Encoder) Payload(item *Item) (payload []byte, err error) {
	if e.plain, err = e.Append(e.plain[:0], item); err != nil || e.format.Compression == "" {
		return e.plain, err
	}
	e.packed = compress.Append(e.format.Compression, e.packed[:0], e.plain)
	return e.packed, nil
}

// Append appends an item, not compressed.
func (e *Encoder) Append(dst []byte, item *Item) ([]byte, error) {
	switch {
	case item.Templated:
		return append(dst, item.Data.Bytes()...), nil
	case e.format.Format == sql.FormatJSON:
		return item.Data.AppendJSON(dst), nil
	case e.format.Format == sql.FormatBinary:
		return appendBinary(dst, item.Data, item.Arena)
	case e.format.Format == FormatForm:
		return appendForm(dst, item.Data, item.Arena)
	}
	return e.appendDelimited(dst, item)
}

// Rows returns the objects in an item's data.
func (i *Item) Rows() ([]value.Value, error) {
	var rows []value.Value
	if i.Data.Kind() == value.Array {
		rows = i.Data.Elements(i.Arena)
	} else {
		rows = append(i.Arena.Values(1), i.Data)
	}
	for _, row := range rows {
		if row.Kind() != value.Object {
			return nil, fmt.Errorf("expected an object, not %v", row)
		}
	}
	return rows, nil
}

// Parse reads what a dataTemplate has written, for a sink that needs values.
func (i *Item) Parse(jsonDepth int) (err error) {
	if !i.Templated {
		return nil
	}
	if i.Data, err = value.ParseJSON(i.Data.Bytes(), jsonDepth, i.Arena); err != nil {
		return fmt.Errorf("the dataTemplate must write JSON: %w", err)
	}
	i.Templated = false
	return nil
}

func (e *Encoder) appendDelimited(dst []byte, item *Item) ([]byte, error) {
	rows, err := item.Rows()
	if err != nil || len(rows) == 0 {
		return dst, err
	}
	for _, row := range rows {
		members := row.Members(item.Arena)
		if _, fits := e.table.Arrange(members); !fits {
			e.table = e.table.Widen(members)
		}
	}
	if e.format.HasHeader {
		dst = append(e.dialect.AppendHeader(dst, e.table.Columns), '\n')
	}
	for i, row := range rows {
		cells, fits := e.table.Arrange(row.Members(item.Arena))
		if !fits {
			return dst, errors.New("the rows have too many different keys for one table; choose some with fields")
		}
		if i > 0 {
			dst = append(dst, '\n')
		}
		dst = e.dialect.AppendLine(dst, cells)
	}
	return dst, nil
}

// appendBinary appends the bytes of the column self, or of the only column.
func appendBinary(dst []byte, data value.Value, arena *value.Arena) ([]byte, error) {
	content := data
	if data.Kind() == value.Object {
		if members := data.Members(arena); len(members) == 1 {
			content = members[0].Value
		} else {
			content = data.Member(codec.BinaryColumn, arena)
		}
	}
	if content.Kind() != value.Bytes && content.Kind() != value.Text {
		return dst, fmt.Errorf("the binary format needs bytes or text, as the only column or as self, not %v", data)
	}
	return append(dst, content.Bytes()...), nil
}

// appendForm repeats a name for each element of an array.
func appendForm(dst []byte, row value.Value, arena *value.Arena) ([]byte, error) {
	if row.Kind() != value.Object {
		return dst, fmt.Errorf("the urlencoded format needs an object, not %v", row)
	}
	form := url.Values{}
	for _, member := range row.Members(arena) {
		values := []value.Value{member.Value}
		if member.Value.Kind() == value.Array {
			values = member.Value.Elements(arena)
		}
		for _, v := range values {
			var text []byte
			if !v.IsNull() {
				text = v.AppendText(nil)
			}
			form.Add(member.Name, string(text))
		}
	}
	return append(dst, form.Encode()...), nil
}
