package rowfile

import (
	"regexp"
	"slices"
	"strings"

	"runnel/internal/codec"
	"runnel/sql/value"
)

// record is the cells of a line of csv.
type record []string

func newRecord(cells []value.Value) record {
	r := make(record, len(cells))
	for i, cell := range cells {
		r[i] = strings.TrimSpace(cell.Text())
	}
	return r
}

// width leaves out the empty cells at the end, with which spreadsheets pad their rows.
func (r record) width() int {
	width := len(r)
	for width > 0 && r[width-1] == "" {
		width--
	}
	return width
}

func (r record) filled() (count int) {
	for _, cell := range r {
		if cell != "" {
			count++
		}
	}
	return count
}

var year = regexp.MustCompile(`^(19|20)\d\d$`)

// looksLikeData reports whether it has a cell that would be a strange name for a column.
func (r record) looksLikeData() bool {
	return slices.ContainsFunc(r, func(cell string) bool {
		_, isDate := readDate(cell)
		return isDate || isoDate.MatchString(cell) || numberMarks(cell) != noMark && !year.MatchString(cell)
	})
}

// sample is the first records of a file under some delimiter, without the blank ones.
type sample struct {
	codec.Dialect
	records []record
	// header is the index of the first record that is not a title.
	header int
}

// newSample borrows the text. It leaves out a last record that may be cut short, unless the text is whole.
func newSample(text string, whole bool, delimiter string) *sample {
	s, arena := &sample{Dialect: codec.Dialect{Delimiter: delimiter}}, new(value.Arena)
	var cells []value.Value
	for ; text != ""; text = strings.TrimLeft(text, "\r\n") {
		cells, text, _ = s.CutLine(cells[:0], text, arena)
		if r := newRecord(cells); r.width() > 0 && (text != "" || whole) {
			s.records = append(s.records, r)
		}
	}
	s.header = s.findHeader()
	return s
}

// findHeader passes over the lines that fill at most half of the columns, or are such as "Plant:;North".
func (s *sample) findHeader() int {
	counts, usual := map[int]int{}, 0
	for _, r := range s.records {
		width := r.width()
		if counts[width]++; counts[width] > counts[usual] || counts[width] == counts[usual] && width > usual {
			usual = width
		}
	}
	const longestTitle = 30
	header := max(0, slices.IndexFunc(s.records[:min(len(s.records), longestTitle)], func(r record) bool {
		return r.width()*2 > usual && (r.width() >= usual || !strings.HasSuffix(r[0], ":"))
	}))
	if header > 0 && s.records[header].looksLikeData() {
		return header - 1 // the header it is that lacks names
	}
	if s.groupsColumns(header, usual) {
		return header + 1
	}
	return header
}

// groupsColumns reports whether a record is the gappy upper row of a header of two, as merged cells leave it.
func (s *sample) groupsColumns(i, usual int) bool {
	return i+2 < len(s.records) && s.records[i].filled() <= usual-2 &&
		s.records[i+1].filled() == usual && !s.records[i+1].looksLikeData() && s.records[i+2].looksLikeData()
}

// fit is the share of the records that are split as the header is. A count would favour a delimiter that tears quoted lines apart.
func (s *sample) fit() float64 {
	if len(s.records) == 0 || len(s.records[s.header]) < 2 {
		return 0
	}
	count := 0
	for _, r := range s.records[s.header:] {
		if header := s.records[s.header]; len(r) >= header.width() && r.width() <= len(header) {
			count++
		}
	}
	return float64(count) / float64(len(s.records))
}

// bestSample tries the usual delimiters. In a tie the comma loses, since it is also a decimal mark;
// and so a file of one column is not split at its commas.
func bestSample(text string, whole bool) *sample {
	best := newSample(text, whole, "\t")
	for _, delimiter := range []string{";", ",", "|"} {
		if !strings.Contains(text, delimiter) {
			continue
		}
		if s := newSample(text, whole, delimiter); s.fit() > best.fit() {
			best = s
		}
	}
	return best
}
