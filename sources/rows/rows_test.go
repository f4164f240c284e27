package rows

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/journal"
	"runnel/internal/props"
	"runnel/sources"
	"runnel/sql"
)

// receiver takes so many batches, and is then full.
type receiver struct {
	sources.Receiver
	room      int
	rows      []string
	positions map[string][]byte
	ended     bool
}

func (r *receiver) Append(batch *journal.Batch) error {
	if r.room--; r.room < 0 {
		return journal.ErrFull
	}
	for m := batch.Messages(); m.Next(); {
		r.rows = append(r.rows, string(m.Payload))
	}
	batch.Positions(func(key, value []byte) { r.positions = map[string][]byte{string(key): []byte(string(value))} })
	batch.Reset()
	return nil
}

func (r *receiver) Positions() (map[string][]byte, error) { return r.positions, nil }
func (r *receiver) End()                                  { r.ended = true }

func (r *receiver) read(t *testing.T, room int, settings string) {
	set, err := props.Parse([]byte(settings))
	require.NoError(t, err)
	start, err := Type().Check(new(sql.Stream), set)
	require.NoError(t, err)
	r.room = room
	synctest.Test(t, func(*testing.T) {
		defer start(r, true).Stop()
		synctest.Wait()
	})
}

func TestRowsComeOnceEachAcrossARestart(t *testing.T) {
	const settings = `{"rows": [{"n": 0}, {"n": 1}, {"n": 2}], "repeat": 20000}`
	r := new(receiver)
	r.read(t, 1, settings)
	assert.False(t, r.ended)
	assert.NotEmpty(t, r.rows)
	r.read(t, 100, settings)
	assert.True(t, r.ended)
	require.Len(t, r.rows, 60000)
	for i, row := range r.rows {
		require.Equal(t, []string{`{"n":0}`, `{"n":1}`, `{"n":2}`}[i%3], row)
	}
}

func TestNoRowsEndAtOnce(t *testing.T) {
	for _, settings := range []string{`{}`, `{"rows": [{}], "repeat": 0}`} {
		r := new(receiver)
		r.read(t, 1, settings)
		assert.True(t, r.ended)
		assert.Empty(t, r.rows)
	}
}

func TestARowMustBeAnObject(t *testing.T) {
	assert.ErrorContains(t, Type().CheckSettings(props.Set{"rows": []byte(`[{}, null]`)}), "row 2 is no object")
}

func TestRowsComeAgainAtEachInterval(t *testing.T) {
	start, err := Type().Check(new(sql.Stream), props.Set{"rows": []byte(`[{"n": 0}, {"n": 1}]`), "interval": []byte(`"10s"`)})
	require.NoError(t, err)
	r := &receiver{room: 100}
	synctest.Test(t, func(*testing.T) {
		defer start(r, true).Stop()
		time.Sleep(25 * time.Second)
	})
	assert.Len(t, r.rows, 6)
	assert.False(t, r.ended)
}
