// Package rowfile reads the rows of a lines, json or csv file, as people and programs save them, as JSON objects.
package rowfile

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"runnel/internal/codec"
	"runnel/internal/compress"
	"runnel/internal/props"
	"runnel/internal/textfile"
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
	// SkipLines are passed over before anything is read.
	SkipLines int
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
	next func() ([]byte, error)
}

// NewReader reads as much of a file as it takes to know its form. The name may be empty.
// Even after an error the Reader tells the Line.
func NewReader(name string, src io.Reader, options Options) (*Reader, error) {
	r := &Reader{text: text{limit: options.MaxRow}}
	if err := options.Check(); err != nil {
		return r, err
	}
	packed := bufio.NewReaderSize(src, readSize)
	magic, _ := packed.Peek(2) // the next read has the same error
	unpacked, err := compress.NewReader(compress.MethodOf(magic), packed)
	if err != nil {
		return r, err
	}
	if r.src, err = textfile.NewReader(unpacked, options.Encoding); err != nil {
		return r, err
	}
	for range options.SkipLines {
		if line, _ := r.cut(cutLine); line == nil {
			break // the error comes again at the first row
		}
	}
	if options.Type == "" {
		options.Type = r.findType(name)
	}
	if options.Type != CSV {
		r.next = (&document{text: &r.text, byLine: options.Type == Lines}).next
		return r, nil
	}
	table, err := newTable(&r.text, options)
	r.next = table.next
	return r, err
}

var (
	jsonStart   = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*[\[\]{"]|\[[-\d., ]*\]\s*(\n|$))`)
	spansLines  = regexp.MustCompile(`^\s*\{([^\n]*[{\[,])?[ \t\r]*\n`)
	laterObject = regexp.MustCompile(`\n\{".*\}\r?\n`)
)

// findType waits for no more than the first line of JSON lines, which may come through a pipe.
func (r *Reader) findType(name string) string {
	extension := filepath.Ext(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".gz"), ".zst"))
	if extension == ".csv" || extension == ".tsv" {
		return CSV
	}
	start := r.peek(1)
	for len(start) < sampleSize && r.err == nil && !bytes.Contains(bytes.TrimLeft(start, spaces), []byte("\n")) {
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
func (r *Reader) Next() ([]byte, error) { return r.next() }
