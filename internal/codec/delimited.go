package codec

import (
	"bytes"
	"errors"
	"strconv"
	"strings"

	"runnel/sql/value"
)

// decodeDelimited makes a row of each line that is not blank. Cells may be quoted as in RFC 4180.
func (d *Decoder) decodeDelimited(payload []byte) {
	text := strings.TrimLeft(value.BorrowText(bytes.TrimPrefix(payload, byteOrderMark)).Text(), "\r\n")
	if text == "" {
		d.addFailure(errors.New("the payload is empty"))
	}
	for ; text != ""; text = strings.TrimLeft(text, "\r\n") {
		d.cells, text, _ = d.dialect.CutLine(d.cells[:0], text, &d.arena)
		if d.schema.columns != nil {
			d.cells = d.cells[:min(len(d.cells), len(d.schema.columns))]
		}
		members := d.arena.Members(len(d.cells))
		for i, cell := range d.cells {
			members = append(members, value.Member{Name: d.cellName(i), Value: cell})
		}
		d.addObject(value.NewObject(members), true)
		d.flushIfFull()
	}
}

func (d *Decoder) cellName(index int) string {
	const remembered = 4096
	if d.schema.columns != nil {
		return d.schema.columns[index].Name
	}
	if index < len(d.cellNames) {
		return d.cellNames[index]
	}
	name := ColumnName(index)
	if index < remembered {
		d.cellNames = append(d.cellNames, name)
	}
	return name
}

// ColumnName names a cell that has no header.
func ColumnName(index int) string { return "col" + strconv.Itoa(index) }

// ParseHeader returns the column names in the first line of a text.
func (d Dialect) ParseHeader(text string) []string {
	cells, _, _ := d.CutLine(nil, strings.TrimPrefix(text, string(byteOrderMark)), new(value.Arena))
	names := make([]string, len(cells))
	for i, cell := range cells {
		if names[i] = strings.Clone(cell.Text()); d.EscapeFormulas {
			names[i] = UnescapeFormula(names[i])
		}
	}
	return names
}

// CutLine appends the cells of the first line. With unclosed, more text could still end a quote in it.
func (d Dialect) CutLine(cells []value.Value, text string, arena *value.Arena) (_ []value.Value, rest string, unclosed bool) {
	for more := true; more; text, more = strings.CutPrefix(text, d.Delimiter) {
		var cell value.Value
		cell, text = d.cutCell(text, &unclosed, arena)
		cells = append(cells, cell)
	}
	return cells, text, unclosed
}

func (d Dialect) endsCell(text string) bool {
	return text == "" || text[0] == '\n' || text[0] == '\r' || strings.HasPrefix(text, d.Delimiter)
}

// cutCell returns the first cell. Quotes that do not enclose it are part of its text.
func (d Dialect) cutCell(text string, unclosed *bool, arena *value.Arena) (cell value.Value, rest string) {
	if rest, quoted := strings.CutPrefix(text, `"`); quoted {
		for content, closed := arena.Buffer(), true; closed; content, rest = append(content, '"'), rest[1:] {
			var part string
			part, rest, closed = strings.Cut(rest, `"`)
			if content = append(content, part...); closed && d.endsCell(rest) {
				return arena.Text(content), rest
			}
			if !strings.HasPrefix(rest, `"`) {
				*unclosed = *unclosed || !closed
				break
			}
		}
	}
	end := 0
	for end < len(text) && (text[end] > '\r' && text[end] != d.Delimiter[0] || !d.endsCell(text[end:])) {
		end++
	}
	return value.NewText(text[:end]), text[end:]
}
