package file

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
)

func (c *config) isPlainText() bool {
	return c.ending == "\n" && c.Preamble+c.Postamble+c.Encoding == ""
}

// checkText checks the properties that give a lines file another form than the usual.
func (c *config) checkText() (err error) {
	if c.ending = *cmp.Or(c.LineEnding, new("\n")); c.FileType != typeLines && !c.isPlainText() {
		return errors.New("lineEnding, preamble, postamble and encoding are for the fileType lines")
	}
	if c.Encoding != "" {
		if c.charset, err = htmlindex.Get(c.Encoding); err != nil {
			return fmt.Errorf("encoding: unknown name %q", c.Encoding)
		}
	}
	return nil
}

// encode puts the end of some UTF-8 into the file's encoding.
func (c *config) encode(data []byte, from int) []byte {
	if c.charset == nil {
		return data
	}
	encoder, text := c.charset.NewEncoder(), data[from:]
	if encoded, err := encoder.Bytes(text); err == nil {
		return append(data[:from], encoded...)
	}
	for text, data = slices.Clone(text), data[:from]; len(text) > 0; {
		_, size := utf8.DecodeRune(text)
		encoded, err := encoder.Bytes(text[:size])
		if err != nil {
			encoded = []byte("?")
		}
		data, text = append(data, encoded...), text[size:]
	}
	return data
}

// createEmpty deals with a file at the path as the first row would, and leaves an empty one, which the first row replaces.
func (k *sink) createEmpty() error {
	s := k.seriesFor(nil)
	if _, err := os.Lstat(s.Path); err == nil && k.IfExists == existsAppend {
		return nil
	}
	if err := k.clear(s); err != nil {
		return err
	}
	file, err := k.paths.roots.Create(s.Path)
	if err != nil {
		return err
	}
	return file.Close()
}
