package rowfile

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"runnel/sql/value"
)

// repeatsHeader is true where files have been joined end to end.
func (t *table) repeatsHeader() bool {
	return len(t.columns) > 1 && slices.EqualFunc(t.header, t.cells, func(name string, cell value.Value) bool { return isName(name, cell.Text()) })
}

func isName(name, cell string) bool {
	return name == strings.TrimSpace(strings.TrimPrefix(cell, "\uFEFF"))
}

var (
	totalLabel = regexp.MustCompile(`(?i)^\s*((grand )?totals?|sum|summe|gesamt|合计|总计):?\s*$`)
	unitLabel  = regexp.MustCompile(`^(\[.*\]|\(.*\)|-|)$`)
)

// fewBlankRows is how many bytes from the end totals are looked for. It spares nearly all rows the pattern.
const fewBlankRows = 1000

// checkIsData refuses a first row of units and a last one of totals, which would spoil an aggregate.
func (t *table) checkIsData() error {
	switch t.rows++; {
	case t.header == nil || len(t.columns) == 1:
	case t.rows == 1:
		r := newRecord(t.cells)
		for i, c := range t.columns[:min(len(r), len(t.columns))] {
			if c.hasNumbers() && (r[i] == "-" || r[i] != "" && !isNoValue(r[i])) && unitLabel.MatchString(r[0]) && !r.looksLikeData() {
				return BadRow{errors.New("this row looks like units, and is left out")}
			}
		}
	case len(t.buffer)-t.start < fewBlankRows && totalLabel.MatchString(t.cells[0].Text()):
		for i, cell := range t.cells {
			t.cells[i] = value.NewText(strings.Clone(cell.Text())) // looking ahead moves the buffer
		}
		if rest := t.peek(sampleSize); strings.Trim(string(rest), spaces+t.Delimiter) == "" {
			if t.growing {
				return io.EOF // whether it is the last is not known yet
			}
			return BadRow{errors.New("this last row looks like totals, and is left out")}
		}
	}
	return nil
}
