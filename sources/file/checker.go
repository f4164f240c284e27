package file

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"runnel/internal/codec"
	"runnel/internal/journal"
	"runnel/sql"
	"runnel/sql/value"
)

// checker decodes a row as the rules will, while its line is still known.
type checker struct {
	decoder *codec.Decoder
	batch   journal.Batch
	failure *codec.PayloadError
}

func newChecker(stream *sql.Stream, jsonDepth int) *checker {
	c := new(checker)
	c.decoder = codec.NewDecoder(stream, slices.Values([]*value.Column{}), jsonDepth, func(rows []value.Row) {
		for i := range rows {
			if rows[i].Err != nil {
				c.failure, _ = errors.AsType[*codec.PayloadError](rows[i].Err)
			}
		}
	})
	return c
}

func (c *checker) check(row *journal.Message) error {
	c.failure = nil
	c.batch.Reset()
	c.batch.Add(&journal.Message{Payload: row.Payload, Flags: row.Flags})
	if c.decoder.Decode(&c.batch); c.failure == nil {
		return nil
	}
	return fmt.Errorf("%w; the row is %q", c.failure.Err, strings.TrimSpace(c.failure.Excerpt))
}
