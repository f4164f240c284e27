package codec

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"runnel/sql/value"
)

// WidestTable bounds the columns that pile up when every row brings new keys.
const WidestTable = 1024

// Dialect is a way to write delimited text, with RFC 4180 quoting.
type Dialect struct {
	Delimiter string
	// EscapeFormulas puts a ' before text that a spreadsheet would compute.
	EscapeFormulas bool
}

// CheckDelimiter refuses one that quoting could not tell from a cell.
func CheckDelimiter(delimiter string) error {
	if strings.ContainsAny(delimiter, "\"\r\n") {
		return errors.New("delimiter: it cannot contain a quote or a line break")
	}
	return nil
}

// Table puts the members of rows under columns.
type Table struct {
	Columns []string
	// fixed columns were chosen by the user, and other members are left out.
	fixed bool
	index map[string]int
	// guesses holds the column of each member of the last row, which is nearly always right for the next.
	guesses []int
	cells   []value.Value
}

// NewTable returns a table with these columns. Unless they are fixed, Widen can add more.
func NewTable(columns []string, fixed bool) *Table {
	t := &Table{Columns: columns, fixed: fixed, index: make(map[string]int, len(columns)), cells: make([]value.Value, len(columns))}
	for i, name := range columns {
		t.index[name] = i
	}
	return t
}

// Widen returns a table that has a row's keys as well, all in alphabetical order. The receiver may be nil.
func (t *Table) Widen(row []value.Member) *Table {
	columns := []string{} // not nil even for an empty row, since that would mean "not chosen yet"
	if t != nil && len(t.Columns) < WidestTable {
		columns = slices.Clone(t.Columns)
	}
	for _, member := range row {
		columns = append(columns, strings.Clone(member.Name))
	}
	slices.Sort(columns)
	return NewTable(slices.Compact(columns), false)
}

// Arrange returns a row's cells, valid until the next call, and whether it has a column for each member.
func (t *Table) Arrange(row []value.Member) (cells []value.Value, fits bool) {
	if t == nil {
		return nil, false
	}
	cells, columns := t.cells, t.Columns
	if clear(cells); len(row) > len(t.guesses) {
		t.guesses = append(t.guesses, make([]int, len(row)-len(t.guesses))...)
	}
	for i, column := range t.guesses[:len(row)] {
		member := &row[i]
		if column >= len(columns) || columns[column] != member.Name {
			var known bool
			if column, known = t.index[member.Name]; !known && t.fixed {
				continue
			} else if !known {
				return nil, false
			}
			t.guesses[i] = column
		}
		cells[column] = member.Value
	}
	return cells, true
}

// AppendHeader appends a line of column names, without its end.
func (d Dialect) AppendHeader(dst []byte, columns []string) []byte {
	lineStart := len(dst)
	for i, name := range columns {
		if i > 0 {
			dst = append(dst, d.Delimiter...)
		}
		if name != "" {
			dst = d.protect(append(dst, name...), len(dst))
		}
	}
	return notBlank(dst, lineStart)
}

// AppendLine appends a line of cells, without its end.
func (d Dialect) AppendLine(dst []byte, cells []value.Value) []byte {
	lineStart := len(dst)
	// A number needs quotes only under a delimiter as odd as "." or "-".
	numbersArePlain := d.Delimiter[0]-'-' > '9'-'-'
	for i := range cells {
		if i > 0 {
			if dst = append(dst, d.Delimiter[0]); len(d.Delimiter) > 1 {
				dst = append(dst, d.Delimiter[1:]...)
			}
		}
		cell, start := &cells[i], len(dst)
		isPlain := cell.IsNumber() && numbersArePlain
		if cell.HasText() {
			dst = append(dst, cell.Bytes()...)
			isPlain = isPlain || !formulaStart[cell.Bytes()[0]] && !needsQuotes(cell.Bytes(), d.Delimiter[0])
		} else {
			dst = cell.AppendText(dst)
		}
		if !isPlain && len(dst) > start {
			dst = d.protect(dst, start)
		}
	}
	return notBlank(dst, lineStart)
}

// notBlank quotes a line's only, empty cell, because readers skip a blank line.
func notBlank(dst []byte, lineStart int) []byte {
	if len(dst) == lineStart {
		return append(dst, `""`...)
	}
	return dst
}

var formulaStart = [256]bool{'=': true, '+': true, '-': true, '@': true, '\'': true, '\t': true, '\r': true}

// UnescapeFormula undoes EscapeFormulas.
func UnescapeFormula(cell string) string {
	if len(cell) > 1 && cell[0] == '\'' && formulaStart[cell[1]] {
		return cell[1:]
	}
	return cell
}

func needsQuotes(cell []byte, delimiter byte) bool {
	for _, c := range cell {
		if c == delimiter || c <= '"' && (c == '"' || c == '\n' || c == '\r') {
			return true
		}
	}
	return false
}

// protect escapes and quotes the cell that dst ends with, where it needs it.
func (d Dialect) protect(dst []byte, start int) []byte {
	if d.EscapeFormulas && formulaStart[dst[start]] {
		if _, isNumber := value.ParseNumber(value.BorrowText(dst[start:]).Text()); !isNumber {
			dst = slices.Insert(dst, start, '\'')
		}
	}
	if !needsQuotes(dst[start:], d.Delimiter[0]) {
		return dst
	}
	// Grow, and then move the cell to its new end from the back.
	from := len(dst) - 1
	dst = append(dst, make([]byte, bytes.Count(dst[start:], []byte{'"'})+2)...)
	to := len(dst) - 1
	for dst[to] = '"'; from >= start; from-- {
		if to--; dst[from] == '"' {
			dst[to] = '"'
			to--
		}
		dst[to] = dst[from]
	}
	dst[start] = '"'
	return dst
}
