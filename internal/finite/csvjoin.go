package finite

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"runnel/internal/codec"
	"runnel/internal/compress"
	"runnel/sql/value"
)

// csvFiles is how some files with a header are written.
type csvFiles struct {
	codec.Dialect
	compression string
}

// join puts the rows of some files before those of the last, under all of their columns, and removes those files.
func (c csvFiles) join(earlier []string, last string) error {
	paths := append(slices.Clip(earlier), last)
	var columns []string
	for _, path := range slices.Backward(paths) {
		for header, err := range c.records(path) {
			if err != nil {
				return err
			}
			for _, name := range header {
				if !slices.Contains(columns, name.Text()) {
					columns = append(columns, strings.Clone(name.Text()))
				}
			}
			break
		}
	}
	joined, err := os.CreateTemp(filepath.Dir(last), "."+filepath.Base(last))
	if err != nil {
		return err
	}
	defer os.Remove(joined.Name())
	info, err := os.Stat(last)
	if err == nil {
		err = errors.Join(joined.Chmod(info.Mode()), c.write(joined, columns, paths))
	}
	if err = errors.Join(err, joined.Close()); err == nil {
		err = os.Rename(joined.Name(), last)
	}
	for i := 0; err == nil && i < len(earlier); i++ {
		err = os.Remove(earlier[i])
	}
	return err
}

func (c csvFiles) write(to io.Writer, columns, paths []string) error {
	const writeSize = 1 << 20
	text := append(c.AppendHeader(nil, columns), '\n')
	flush := func() error {
		_, err := to.Write(compress.Append(c.compression, nil, text))
		text = text[:0]
		return err
	}
	for _, path := range paths {
		var places []int
		row := make([]value.Value, len(columns))
		for cells, err := range c.records(path) {
			switch {
			case err != nil:
				return err
			case places == nil:
				if places, err = placesOf(cells, columns); err != nil {
					return err
				}
				continue
			case len(cells) > len(places):
				return fmt.Errorf("a row of %s has more cells than its header", path)
			}
			clear(row)
			for i, cell := range cells {
				row[places[i]] = cell
			}
			if text = append(c.AppendLine(text, row), '\n'); len(text) >= writeSize {
				if err := flush(); err != nil {
					return err
				}
			}
		}
	}
	return flush()
}

// placesOf returns where the cells under a header go among some columns.
func placesOf(header []value.Value, columns []string) (places []int, _ error) {
	for _, name := range header {
		place := slices.Index(columns, name.Text())
		if slices.Contains(places, place) {
			return nil, fmt.Errorf("a header has the column %v twice", name)
		}
		places = append(places, place)
	}
	return places, nil
}

// records yields the cells of each, which last until the next.
func (c csvFiles) records(path string) iter.Seq2[[]value.Value, error] {
	return func(yield func([]value.Value, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer file.Close()
		content, err := compress.NewReader(c.compression, file)
		if err != nil {
			yield(nil, err)
			return
		}
		defer content.Close()
		lines, arena := bufio.NewReader(content), new(value.Arena)
		var cells []value.Value
		for record, first := "", true; err == nil; first = false {
			var line string
			if line, err = lines.ReadString('\n'); err != nil && !errors.Is(err, io.EOF) {
				yield(nil, err)
				return
			} else if first {
				line = strings.TrimPrefix(line, "\uFEFF")
			}
			if record += line; strings.Trim(record, "\r\n") == "" {
				record = ""
				continue
			}
			var unclosed bool
			arena.Reset()
			if cells, _, unclosed = c.CutLine(cells[:0], record, arena); unclosed && err == nil {
				continue
			}
			if record = ""; !yield(cells, nil) {
				return
			}
		}
	}
}
