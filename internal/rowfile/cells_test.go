package rowfile

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCellsAreReadOnFromAnyRow(t *testing.T) {
	const content = "b;a\r\n'1;\r\n''2''';007\r\n\r\nx\\;y\r\n'open"
	file := File{SectionReader: io.NewSectionReader(strings.NewReader(content), 0, int64(len(content)))}
	options := Options{
		Type: CSV, Delimiter: ";", Header: new(true), Names: []string{"a", "other"}, MaxRow: 100, Cells: &Cells{Quote: "'", Escape: `\`, Multiline: true},
	}
	var place Place
	next := func() (string, error) {
		r, err := file.Resume(options, place, new(Form))
		require.NoError(t, err)
		row, err := r.Next()
		place = r.Place()
		return string(row), err
	}
	for _, want := range []string{`{"a":"007","other":"1;\r\n'2'"}`, `{"a":null,"other":"x;y"}`} {
		row, err := next()
		require.NoError(t, err)
		assert.Equal(t, want, row)
	}
	_, err := next()
	assert.ErrorContains(t, err, "a quote is not closed")
}
