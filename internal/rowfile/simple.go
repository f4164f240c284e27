package rowfile

import (
	"bytes"
	"unicode/utf8"

	"runnel/sql/value"
)

// class is a set of the kinds of byte in a cell.
type class uint8

const (
	digit class = 1 << iota
	// numeric is the other bytes of a plain number.
	numeric
	space
	// letter is any other byte that JSON takes as it is.
	letter
	// special needs escaping, or is part of a longer character.
	special
	delimiter
	carriageReturn
)

type classes [256]class

func classesFor(between string) *classes {
	if len(between) != 1 {
		return nil
	}
	all := new(classes)
	for c := range all {
		switch {
		case c == int(between[0]):
			all[c] = delimiter
		case c == '\r':
			all[c] = carriageReturn
		case c < ' ' || c >= utf8.RuneSelf || c == '"' || c == '\\':
			all[c] = special
		case c >= '0' && c <= '9':
			all[c] = digit
		case c == '-' || c == '.':
			all[c] = numeric
		case c == ' ':
			all[c] = space
		default:
			all[c] = letter
		}
	}
	return all
}

// nextSimple makes the usual row in one pass: a line with a cell for each column, and no quote within a cell.
// For any other it returns nil and has cut nothing.
func (t *table) nextSimple() []byte {
	rest, classes := t.buffer[t.start:], t.classes
	if classes == nil || t.rows == 0 || len(rest) <= fewBlankRows {
		return nil
	}
	const longest = 4 << 10 // so that a file without LF is not searched to its end for each row
	size := bytes.IndexByte(rest[:min(len(rest)-fewBlankRows, longest, t.limit)], '\n') + 1
	if size < 2 {
		return nil
	}
	line := value.BorrowText(rest[:size-1]).Text()
	if line[len(line)-1] == '\r' {
		line = line[:len(line)-1]
	}
	row, start, inLine, sound := t.row[:0], 0, class(0), true
	for i, c := range t.columns {
		if start > len(line) {
			return nil
		}
		cell, inCell := classes.cutCell(line[start:])
		end := start + len(cell)
		if inCell&special != 0 && cell[0] == '"' {
			if cell, end, inCell = classes.cutQuoted(line, start); end < 0 {
				return nil
			}
		}
		if i == 0 && len(t.header) > 0 && (cell == t.header[0] || inCell&(space|special) != 0 && isName(t.header[0], cell)) {
			return nil
		}
		if row, start, inLine = c.appendSimple(append(row, c.key...), cell, inCell, t.padded), end+1, inLine|inCell; row == nil {
			return nil
		}
		sound = sound && (c.declared == value.Missing || c.isSound(cell, inCell, row[len(row)-1]))
	}
	if start <= len(line) || inLine&(digit|letter) == 0 || inLine&carriageReturn != 0 || inLine&special != 0 && !utf8.ValidString(line) {
		return nil
	}
	t.start, t.breaks, t.line, t.rows, t.unfinished = t.start+size, t.breaks+1, t.breaks+1, t.rows+1, false
	t.sound = sound
	return t.endRow(row)
}

// cutCell is not inlined, so that its loop has the registers to itself.
//
//go:noinline
func (all *classes) cutCell(line string) (cell string, inCell class) {
	for end := range len(line) {
		next := all[line[end]]
		if next == delimiter {
			return line[:end], inCell
		}
		inCell |= next
	}
	return line, inCell
}

// cutQuoted returns an end of -1 unless the next quote ends the cell.
func (all *classes) cutQuoted(line string, start int) (cell string, end int, inCell class) {
	for end = start + 1; end < len(line) && line[end] != '"'; end++ {
		inCell |= all[line[end]]
	}
	if end == len(line) || end+1 < len(line) && all[line[end+1]] != delimiter {
		return "", -1, 0
	}
	return line[start+1 : end], end + 1, inCell
}

// appendSimple gives what appendCell does, or nil for its error.
func (c *column) appendSimple(dst []byte, cell string, inCell class, padded bool) []byte {
	switch {
	case c.key == nil || cell == "" || inCell&^(digit|numeric|space|letter) != 0:
	case inCell == digit && !c.hasIDs && cell[0] != '0' && len(cell) <= mostDigits:
		return append(dst, cell...)
	case inCell&(space|letter) == 0 && !c.hasIDs:
		if c.isAsJSON(cell) {
			return append(dst, cell...)
		}
	case cell == "true" && !c.hasIDs, cell == "false" && !c.hasIDs:
		return append(dst, cell...)
	case cell[0] == ' ' || cell[0] == '\'' || cell[len(cell)-1] == ' ':
	case c.hasIDs || !c.isNumber && !c.isDate && c.numbers == 0 && c.declared < value.Array && !couldBeBool(cell):
		return append(append(append(dst, '"'), cell...), '"')
	}
	dst, _ = c.appendCell(dst, cell, padded)
	return dst
}

func couldBeBool(cell string) bool {
	const lowerCase = 0x20
	return len(cell) == len("true") && cell[0]|lowerCase == 't' || len(cell) == len("false") && cell[0]|lowerCase == 'f'
}

// isSound reports whether a cell plainly has the declared type, given the last byte of its JSON.
func (c *column) isSound(cell string, inCell class, last byte) bool {
	switch c.declared {
	case value.Int:
		return cell == "" || inCell == digit && len(cell) <= mostDigits
	case value.Float:
		return cell == "" || last != '"' && inCell&letter == 0 && len(cell) <= mostDigits
	case value.Bool:
		return cell == "" || cell == "true" || cell == "false"
	}
	return cell == "" || c.declared == value.Text
}
