// Package rowfile reads the rows of a lines, json or csv file, as people and programs save them, as JSON objects.
package rowfile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"runnel/internal/codec"
	"runnel/internal/compress"
	"runnel/internal/props"
	"runnel/sql"
)

// The types of file.
const (
	Lines = "lines"
	JSON  = "json"
	CSV   = "csv"
)

// Options say what a file does not. One that is empty is found from the file.
type Options struct {
	Type, Encoding string
	// Delimiter, Decimal, DateOrder and Header are for csv.
	Delimiter, Decimal, DateOrder string
	Header                        *bool
	// Names are those of the columns of csv that has no header. Without them, each is Unnamed and its place from 0.
	Names   []string
	Unnamed string
	// Cells, if it is set, says how csv is cut into the Names, which a header then only puts in order.
	Cells *Cells
	// Declared, unless it is empty, has the only columns of csv that are wanted, and their types.
	Declared []sql.ColumnDef
	// SkipLines are passed over before anything is read, and SkipLastLines are never reached.
	SkipLines, SkipLastLines int
	// Verbatim gives the lines as they are, which need not be JSON or even text.
	Verbatim bool
	// Growing says that more may be written, so a last row that is not whole is left for a later reading.
	Growing bool
	// SkipLarge makes a BadRow of a line past MaxRow.
	SkipLarge bool
	// MaxRow bounds the bytes of a row, and of what is read ahead to settle a doubt.
	MaxRow int
}

// Check refuses an unknown value, and puts the others in their usual spelling.
func (o *Options) Check() error {
	if o.Delimiter == `\t` || strings.EqualFold(o.Delimiter, "tab") {
		o.Delimiter = "\t"
	}
	return cmp.Or(
		codec.CheckDelimiter(o.Delimiter),
		props.Choose("type", &o.Type, "", Lines, JSON, CSV),
		props.Choose("decimal", &o.Decimal, "", point, comma),
		props.Choose("date-order", &o.DateOrder, "", dayFirst, monthFirst, asWritten),
	)
}

// BadRow is the error for a row that cannot be read. The rows after it can.
type BadRow struct{ error }

func (e BadRow) Unwrap() error { return e.error }

// Doubt is the error for a file that can be read in two ways.
type Doubt struct {
	Cause string
	// Option is the one that settles it, and Choices are its values.
	Option  string
	Choices []string
}

func (d *Doubt) Error() string {
	return fmt.Sprintf("%s; set %s to %s", d.Cause, d.Option, strings.Join(d.Choices, " or "))
}

// Reader returns a file's rows.
type Reader struct {
	text
	options Options
	// table is nil unless the file is csv.
	table *table
	// grid stands in its place if the options have Cells.
	grid *grid
	next func() ([]byte, error)
}

// NewReader reads as much of a file as it takes to know its form. The name may be empty.
// Even after an error the Reader tells the Line.
func NewReader(name string, src io.Reader, options Options) (*Reader, error) {
	r, err := newReader(options)
	if err != nil {
		return r, err
	}
	packed := bufio.NewReaderSize(src, sampleSize/2) // a larger read goes past this buffer
	magic, _ := packed.Peek(2)                       // the next read has the same error
	if r.src, err = compress.NewReader(compress.MethodOf(magic), packed); err != nil {
		return r, err
	}
	if err = r.decode(options.Encoding); err != nil {
		return r, err
	}
	r.leaveLastLines(options.SkipLastLines)
	return r, r.findForm(name)
}

func newReader(options Options) (*Reader, error) {
	err := options.Check()
	return &Reader{text: text{limit: options.MaxRow, growing: options.Growing, verbatim: options.Verbatim}, options: options}, err
}

// findForm reads up to the first row.
func (r *Reader) findForm(name string) (err error) {
	for range r.options.SkipLines {
		if line, err := r.cut(cutLine); line == nil {
			r.buffer, r.err = r.buffer[:r.start], err // it comes again at the first row
			break
		}
	}
	if r.options.Type == "" {
		r.options.Type = r.findType(name)
	}
	if r.options.Cells != nil {
		r.grid, err = newGrid(&r.text, r.options)
	} else if r.options.Type == CSV {
		r.table, err = newTable(&r.text, r.options)
	}
	r.useForm()
	return err
}

func (r *Reader) useForm() {
	switch {
	case r.grid != nil:
		r.grid.text, r.next = &r.text, r.grid.next
	case r.table != nil:
		r.table.text, r.next = &r.text, r.table.next
	case r.verbatim:
		r.next = r.nextLine
	default:
		r.next = (&document{text: &r.text, byLine: r.options.Type == Lines}).next
	}
}

var (
	jsonStart   = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*[\[\]{"]|\[[-\d., ]*\]\s*([\r\n]|$))`)
	spansLines  = regexp.MustCompile(`^\s*\{([^\r\n]*[{\[,])?[ \t]*[\r\n]`)
	laterObject = regexp.MustCompile(`[\r\n]\{".*\}[\r\n]`)
)

// findType waits for no more than the first line of JSON lines, which may come through a pipe.
func (r *Reader) findType(name string) string {
	extension := filepath.Ext(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".zst"))
	if extension == ".csv" || extension == ".tsv" {
		return CSV
	}
	start := r.peek(1)
	for len(start) < sampleSize && r.err == nil && !bytes.ContainsAny(bytes.TrimLeft(start, spaces), "\r\n") {
		start = r.peek(len(start) + 1)
	}
	isJSON := jsonStart.Match(start) || strings.Contains(extension, "json") || jsonStart.Match(r.peek(sampleSize))
	start = r.peek(1)
	switch {
	case isJSON && spansLines.Match(start):
		return JSON
	case isJSON || laterObject.Match(r.peek(sampleSize)):
		return Lines
	}
	return CSV
}

// Next returns the next row, which is valid until the next call, or io.EOF.
// It leaves the checking of a file's own JSON to whoever decodes it.
func (r *Reader) Next() ([]byte, error) {
	row, err := r.next()
	if err == nil {
		r.markRow()
		return row, nil
	}
	if r.options.SkipLarge && errors.Is(err, errTooLarge) && r.options.Type != JSON && r.openArrays <= 0 {
		err = cmp.Or(r.passLine(), error(BadRow{err}))
	}
	// A row that the file's end cut short may yet be finished.
	if _, skipped := errors.AsType[BadRow](err); skipped && !r.unfinished {
		r.markRow()
	}
	return row, err
}

// IsSound reports whether the last row is known to be valid JSON, with the declared types. One that is not known to be may still be.
func (r *Reader) IsSound() bool {
	return r.table != nil && r.table.sound || r.grid != nil && len(r.options.Declared) == 0
}
