package rowfile

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"runnel/internal/props"
	"runnel/sql/value"
)

// Cells say just how csv is cut, so that nothing is found from the file. Each cell is then text as it is written, or null if it is empty.
type Cells struct {
	Quote     string `json:"quote" doc:"What may be around a cell. It counts only at the start of one, and is doubled within it."`
	Escape    string `json:"escape" doc:"What makes a quote, a delimiter or itself a part of the cell."`
	Multiline bool   `json:"multiline" doc:"Whether a cell in quotes can have line breaks."`
	KeepBlank bool   `json:"keepBlank" doc:"Whether an empty line is a row of nulls."`
	Line      string `json:"line" doc:"A further column, for all of the line."`
}

// grid reads csv as its Cells say.
type grid struct {
	*text
	*Cells
	delimiter string
	// keys has the start of each column's member, and places the number of its cell.
	keys   [][]byte
	places []int

	unclosed bool
	// cells borrow the record, or else unquoted.
	cells         [][]byte
	unquoted, row []byte
}

func newGrid(source *text, options Options) (*grid, error) {
	g := &grid{text: source, Cells: options.Cells, delimiter: options.Delimiter}
	names := options.Names
	for i := range names {
		g.places = append(g.places, i)
	}
	if g.Cells.Line != "" {
		names = append(slices.Clip(names), g.Cells.Line)
	}
	for _, name := range names {
		g.keys = append(g.keys, slices.Concat([]byte(","), props.JSON(name), []byte(":")))
	}
	if options.Header == nil || !*options.Header {
		return g, nil
	}
	if _, err := g.cut(g.cutRecord); err != nil && !errors.Is(err, io.EOF) {
		return g, err
	}
	g.matchHeader(options.Names)
	return g, nil
}

// matchHeader gives a column the cell that has its name. The others pair up in order.
func (g *grid) matchHeader(names []string) {
	for i, name := range names {
		g.places[i] = slices.IndexFunc(g.cells, func(cell []byte) bool { return strings.TrimSpace(string(cell)) == name })
	}
	free := 0
	for i := range g.places {
		for ; g.places[i] < 0; free++ {
			if !slices.Contains(g.places, free) {
				g.places[i] = free
			}
		}
	}
}

func startsWith(text []byte, mark string) bool {
	return mark != "" && len(text) >= len(mark) && text[0] == mark[0] && string(text[:len(mark)]) == mark
}

func withoutBreak(line []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
}

// cutRecord also leaves the record's cells in g.cells.
func (g *grid) cutRecord(text []byte) (size int, open bool) {
	size, open = cutLine(text)
	g.split(withoutBreak(text[:size]))
	// Only a line with a quote can end the cell, so the others are not split again.
	for g.unclosed && g.Multiline && size < len(text) {
		closer := bytes.Index(text[size:], []byte(g.Quote))
		if closer < 0 {
			return len(text), true
		}
		more, stillOpen := cutLine(text[size+closer:])
		size, open = size+closer+more, stillOpen
		g.split(withoutBreak(text[:size]))
	}
	return size, open || g.unclosed && g.Multiline
}

func (g *grid) split(rest []byte) {
	g.cells, g.unquoted, g.unclosed = g.cells[:0], g.unquoted[:0], false
	escapes := g.Escape != "" && bytes.Contains(rest, []byte(g.Escape))
	for found := g.delimiter != ""; found; {
		var cell []byte
		if escapes || startsWith(rest, g.Quote) {
			cell, rest, found = g.cutMarked(rest)
		} else {
			cell, rest, found = cutShort(rest, g.delimiter)
		}
		g.cells = append(g.cells, cell)
	}
}

// cutShort is bytes.Cut for a mark that is near, where a loop beats a search.
func cutShort(text []byte, mark string) (before, after []byte, found bool) {
	first := mark[0]
	for i, c := range text {
		if c == first && (len(mark) == 1 || startsWith(text[i:], mark)) {
			return text[:i], text[i+len(mark):], true
		}
	}
	return text, nil, false
}

// cutMarked is bytes.Cut for a cell that may have quotes or escapes.
func (g *grid) cutMarked(text []byte) (cell, rest []byte, found bool) {
	start := len(g.unquoted)
	if g.unclosed = startsWith(text, g.Quote); g.unclosed {
		text = text[len(g.Quote):]
	}
	for len(text) > 0 {
		skipped, taken := 0, 1
		switch {
		case g.Escape != g.Quote && startsWith(text, g.Escape):
			for _, mark := range [...]string{g.Quote, g.delimiter, g.Escape} {
				if startsWith(text[len(g.Escape):], mark) {
					skipped, taken = len(g.Escape), len(mark)
				}
			}
		case g.unclosed && startsWith(text, g.Quote):
			switch after := text[len(g.Quote):]; {
			case startsWith(after, g.Quote):
				skipped, taken = len(g.Quote), len(g.Quote)
			case len(after) == 0 || startsWith(after, g.delimiter):
				skipped, taken, g.unclosed = len(g.Quote), 0, false
			}
		case !g.unclosed && startsWith(text, g.delimiter):
			return g.unquoted[start:], text[len(g.delimiter):], true
		}
		g.unquoted, text = append(g.unquoted, text[skipped:skipped+taken]...), text[skipped+taken:]
	}
	return g.unquoted[start:], nil, false
}

func (g *grid) next() ([]byte, error) {
	record, err := g.cut(g.cutRecord)
	for err == nil && !g.KeepBlank && len(withoutBreak(record)) == 0 {
		record, err = g.cut(g.cutRecord)
	}
	if err != nil {
		return nil, err
	} else if g.unclosed {
		return nil, BadRow{errors.New("a quote is not closed")}
	}
	row, isPlain := g.row[:0], value.IsPlain(withoutBreak(record))
	for i, key := range g.keys {
		var cell []byte
		if i == len(g.places) {
			cell = withoutBreak(record)
		} else if g.places[i] < len(g.cells) {
			cell = g.cells[g.places[i]]
		}
		switch row = append(row, key...); {
		case len(cell) == 0:
			row = append(row, "null"...)
		case isPlain:
			row = append(append(append(row, '"'), cell...), '"')
		default:
			row = value.BorrowText(cell).AppendJSON(row)
		}
	}
	g.row = closeObject(row)
	return g.row, nil
}
