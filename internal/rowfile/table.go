package rowfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"runnel/internal/codec"
	"runnel/sql/value"
)

// table reads csv.
type table struct {
	*text
	codec.Dialect
	options Options
	// header is nil if the file has none.
	header  record
	columns []*column
	// padded says that spaces around the cells are layout, as those around the names are.
	padded bool
	rows   int64
	// sound is for IsSound.
	sound bool
	// classes is nil if no row is simple.
	classes *classes

	// unclosed says that one of the cells begins with a quote that nothing ends.
	unclosed bool
	cells    []value.Value
	arena    value.Arena
	row      []byte
}

// delimiterLine is how a file tells Excel its delimiter.
var delimiterLine = regexp.MustCompile(`^"?sep=(.)"?[\r\n]`)

func newTable(source *text, options Options) (*table, error) {
	t := &table{text: source, options: options}
	if match := delimiterLine.FindSubmatch(t.peek(sampleSize)); match != nil {
		t.options.Delimiter = cmp.Or(options.Delimiter, string(match[1]))
		_, _ = t.cut(cutLine) // it has been read
	}
	s := t.sample(sampleSize)
	if len(s.records) < 2 {
		s = t.sample(t.limit)
	}
	if t.Dialect = s.Dialect; len(s.records) == 0 {
		return t, nil
	}
	if err := t.readHeader(s); err != nil {
		return t, err
	}
	t.options.Delimiter, t.classes = t.Delimiter, classesFor(t.Delimiter)
	if !t.survey(t.sample(sampleSize)) {
		t.survey(t.sample(t.limit))
	}
	return t, nil
}

func (t *table) sample(size int) *sample {
	// More may have been read, but the rows must not depend on how the bytes came.
	ahead := t.peek(size + 1)
	text, whole := string(ahead[:min(len(ahead), size)]), len(ahead) <= size && errors.Is(t.err, io.EOF) && !t.growing
	if t.options.Delimiter == "" {
		return bestSample(text, whole)
	}
	return newSample(text, whole, t.options.Delimiter)
}

// readHeader passes over the title, and names the columns.
func (t *table) readHeader(s *sample) error {
	if t.options.Header != nil && !*t.options.Header {
		t.header = t.options.Names
		for _, name := range t.header {
			t.columns = append(t.columns, newColumn(name, t.options))
		}
		return nil
	} else if t.options.Header != nil {
		s.header = 0
	}
	for range s.header + 1 {
		if err := t.nextCells(); err != nil {
			return err
		}
	}
	t.header = s.records[s.header]
	if t.options.Header == nil && t.header.looksLikeData() {
		return &Doubt{"this looks like a row, not the names of the columns", "header", []string{"true", "false"}}
	}
	t.padded = !slices.EqualFunc(t.header, t.cells, func(name string, cell value.Value) bool { return name == cell.Text() })
	taken, width := map[string]bool{}, 0
	for _, r := range s.records[s.header:] {
		width = max(width, min(r.width(), len(t.header)))
	}
	for i, given := range t.header[:width] {
		name := cmp.Or(codec.UnescapeFormula(given), codec.ColumnName(i))
		if taken[name] {
			name += "_" + strconv.Itoa(i)
		}
		taken[name] = true
		t.columns = append(t.columns, newColumn(name, t.options))
	}
	return nil
}

// widen adds columns to a file that has no header.
func (t *table) widen(width int) {
	for t.header == nil && len(t.columns) < width {
		name := codec.ColumnName(len(t.columns))
		if t.options.Unnamed != "" {
			name = t.options.Unnamed + strconv.Itoa(len(t.columns))
		}
		t.columns = append(t.columns, newColumn(name, t.options))
	}
}

// survey learns how the columns spell their values, and reports whether no doubt is left.
func (t *table) survey(s *sample) (settled bool) {
	for _, r := range s.records {
		t.widen(len(r))
		for i, cell := range r[:min(len(r), len(t.columns))] {
			t.columns[i].see(cell)
		}
	}
	return settle(t.columns, t.Delimiter)
}

// cutRecord also leaves the record's cells in t.cells.
func (t *table) cutRecord(bytes []byte) (size int, open bool) {
	var rest string
	t.arena.Reset()
	t.cells, rest, t.unclosed = t.CutLine(t.cells[:0], value.BorrowText(bytes).Text(), &t.arena)
	open = t.unclosed || rest == "" || rest == "\r"
	return len(bytes) - len(strings.TrimPrefix(strings.TrimPrefix(rest, "\r"), "\n")), open
}

// nextCells passes over blank records.
func (t *table) nextCells() error {
	for {
		piece, err := t.cut(t.cutRecord)
		if err != nil || slices.ContainsFunc(t.cells, isFilled) || len(t.columns) == 1 && piece[0] == '"' {
			return err
		}
	}
}

func isFilled(cell value.Value) bool { return strings.TrimSpace(cell.Text()) != "" }

func (t *table) next() ([]byte, error) {
	if row := t.nextSimple(); row != nil {
		return row, nil
	}
	t.sound = len(t.options.Declared) == 0
	err := t.nextCells()
	for err == nil && t.repeatsHeader() {
		err = t.nextCells()
	}
	if err != nil {
		return nil, err
	}
	if t.unclosed {
		return nil, BadRow{errors.New("a quote is not closed, so the file may be cut short")}
	}
	t.widen(len(t.cells))
	count := min(len(t.cells), len(t.columns))
	// Some programs leave out the empty cells at the end, but a lone cell is more likely a remark.
	if slices.ContainsFunc(t.cells[count:], isFilled) || count == 1 && len(t.columns) > 1 && t.header != nil {
		return nil, BadRow{fmt.Errorf("the header has %d cells and this row has %d", len(t.columns), len(t.cells))}
	}
	if err := t.checkIsData(); err != nil {
		return nil, err
	}
	row := t.row[:0]
	for i, c := range t.columns {
		cell := ""
		if i < count {
			cell = t.cells[i].Text()
		}
		if row, err = c.appendCell(append(row, c.key...), cell, t.padded); err != nil {
			return nil, err
		}
	}
	return t.endRow(row), nil
}

func (t *table) endRow(row []byte) []byte {
	t.row = closeObject(row)
	return t.row
}

// closeObject makes an object of members that each follow a comma.
func closeObject(row []byte) []byte {
	if len(row) == 0 {
		row = append(row, ',')
	}
	row[0] = '{'
	return append(row, '}')
}
