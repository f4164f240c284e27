package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"runnel/internal/codec"
	"runnel/sql/value"
)

// pageRows is how many rows of a table are aligned together, and so held in memory.
const pageRows = 1000

// printer prints a query's rows. A row with a new column begins a new table, after a blank line.
type printer struct {
	*query
	to      io.Writer
	printed bool
	columns *codec.Table
	page    [][]string
	arena   value.Arena
	line    []byte
}

var spreadsheet = codec.Dialect{Delimiter: ",", EscapeFormulas: true}

func (q *query) newPrinter() *printer {
	p := &printer{query: q, to: q.buffer}
	if q.terminal() != nil {
		p.to = q.out
	}
	return p
}

func (p *printer) print(rows []value.Value) {
	for _, row := range rows {
		if p.output == "lines" {
			p.write(row.AppendJSON(p.line[:0]))
			continue
		}
		members := row.Members(&p.arena)
		cells, fits := p.columns.Arrange(members)
		if !fits {
			p.widen(members)
			cells, _ = p.columns.Arrange(members)
		}
		if p.output == "csv" {
			p.write(spreadsheet.AppendLine(p.line[:0], cells))
		} else {
			p.addToPage(cells)
		}
		p.arena.Reset()
	}
}

func (p *printer) write(line []byte) {
	line = append(line, '\n')
	p.line, p.printed = line, true
	_, _ = p.to.Write(p.line) // the buffer remembers a failure
}

func (p *printer) widen(row []value.Member) {
	p.finish()
	var names []string
	if p.columns != nil && len(p.columns.Columns) < codec.WidestTable {
		names = p.columns.Columns
	}
	known := map[string]bool{}
	for _, name := range names {
		known[name] = true
	}
	for _, member := range row {
		if !known[member.Name] {
			names = append(names, strings.Clone(member.Name))
		}
	}
	if p.columns = codec.NewTable(slices.Clip(names), false); p.output == "csv" {
		p.separate()
		p.write(spreadsheet.AppendHeader(p.line[:0], names))
	}
}

func (p *printer) separate() {
	if p.printed {
		fmt.Fprintln(p.to)
	}
}

func (p *printer) addToPage(cells []value.Value) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = string(cell.AppendText(nil))
	}
	if p.page = append(p.page, texts); len(p.page) == pageRows {
		p.finish()
	}
}

// finish prints the rows that wait to be aligned.
func (p *printer) finish() {
	if len(p.page) > 0 {
		p.separate()
		p.table(slices.Insert(p.page, 0, p.columns.Columns))
		p.page, p.printed = nil, true
	}
}
