package codec

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/journal"
	"runnel/sql"
	"runnel/sql/value"
)

// decoded returns a column of each row as JSON, and each failure after "! ".
func decoded(t *testing.T, declaration string, column value.Column, payloads ...string) (got []string) {
	stream, err := sql.ParseStream("CREATE STREAM s "+declaration, sql.Limits{Size: 1000, Depth: 10})
	require.NoError(t, err)
	var batch journal.Batch
	for _, payload := range payloads {
		batch.Add(&journal.Message{Topic: []byte("t"), Payload: []byte(payload)})
	}
	NewDecoder(stream, slices.Values([]*value.Column{&column}), 8, func(rows []value.Row) {
		for _, row := range rows {
			if row.Err != nil {
				got = append(got, "! "+row.Err.Error())
			} else {
				got = append(got, string(row.Slots[column.Slot].AppendJSON(nil)))
			}
		}
	}).Decode(&batch)
	return got
}

const (
	schemaless = `() WITH ()`
	typed      = `(n BIGINT, s STRING, at STRUCT(xs ARRAY(FLOAT)), b BYTEA) WITH ()`
	strict     = `(n BIGINT DEFAULT 7, at DATETIME) WITH (STRICT_VALIDATION="true", TIMESTAMP_FORMAT="unix_s")`
	cells      = `() WITH (FORMAT="delimited", DELIMITER="||")`
	typedCells = `(n BIGINT, s STRING, xs ARRAY(BOOLEAN)) WITH (FORMAT="delimited")`
)

// The rows wanted are one a line, and a failure is given by its start.
var decodings = []struct{ declaration, payload, want string }{
	{schemaless, "\uFEFF{ \"a\": 1 }", `{"a":1}`},
	{schemaless, `[{"a":1},2,{}]`, "{\"a\":1}\n! expected an object in the array, not number 2\n{}"},
	{schemaless, `[{"a":1},{`, `! invalid JSON at byte 11`},
	{schemaless, `7.30`, `! expected an object or an array; a bare value needs FORMAT="binary"; the payload on t is "7.30"`},
	{schemaless, ``, `! invalid JSON at byte 1`},
	{typed, `{"other":0,"b":"/wCB","at":{"xs":[1,null],"y":2},"s":5,"n":2.0}`, `{"n":2,"s":"5","at":{"xs":[1,null]},"b":"/wCB"}`},
	{typed, `[{"n":2.5},{"at":{"xs":["1"]}},{"n":null}]`, "! column n: expected bigint\n! column at: column xs: expected float\n{\"n\":null}"},
	{strict, `[{"at":1772608509.42},{"n":1}]`, "{\"n\":7,\"at\":\"2026-03-04T07:15:09.42Z\"}\n! column at is absent"},
	{strict, `{"at":1772608509123}`, `! column at: number 1772608509123 is out of range`},
	{cells, "a|b||\"c||\"\"\n\"\r\n\r\n\"open||", `{"col0":"a|b","col1":"c||\"\n"}` + "\n" + `{"col0":"\"open","col1":""}`},
	{cells, "\r\n", `! the payload is empty`},
	{typedCells, " 1 ,007,\"[true,0]\",more\n,\nx", `{"n":1,"s":"007","xs":[true,false]}` + "\n" + `{"n":null,"s":""}` + "\n! column n: expected bigint"},
	{`() WITH (FORMAT="binary")`, "\xff\x00\x81", `{"self":"/wCB"}`},
	{`(state STRING) WITH (FORMAT="binary")`, "ON", `{"state":"ON"}`},
}

func TestDecoding(t *testing.T) {
	for _, c := range decodings {
		got, want := decoded(t, c.declaration, value.Column{}, c.payload), strings.Split(c.want, "\n")
		for i := range min(len(got), len(want)) {
			if want[i][0] == '!' && strings.HasPrefix(got[i], want[i]) {
				got[i] = want[i]
			}
		}
		assert.Equal(t, want, got, c.payload)
	}
}

func TestRowsKeepTheirOwnValuesAcrossChunks(t *testing.T) {
	payload := "[" + strings.Repeat(`{"a":{"b":"\n"}},{"a":1},{"a":{"b":"\t"}},`, chunkSlots) + "{}]"
	want := append(slices.Repeat([]string{`"\n"`, `null`, `"\t"`}, chunkSlots), `null`)
	assert.Equal(t, want, decoded(t, schemaless, value.Column{Path: []string{"a", "b"}}, payload))
	assert.Equal(t, slices.Repeat([]string{`"t"`}, len(want)), decoded(t, schemaless, value.Column{Path: []string{"topic"}, Meta: true}, payload))
}

func FuzzDecoder(f *testing.F) {
	for i, c := range decodings {
		f.Add(uint8(i), c.payload)
	}
	f.Fuzz(func(t *testing.T, which uint8, payload string) {
		c := decodings[int(which)%len(decodings)]
		alone, next := decoded(t, c.declaration, value.Column{}, payload), decoded(t, c.declaration, value.Column{}, c.payload)
		for _, row := range alone {
			require.True(t, row[0] == '!' || row[0] == '{' && json.Valid([]byte(row)), row)
		}
		require.Equal(t, slices.Concat(next, alone, next), decoded(t, c.declaration, value.Column{}, c.payload, payload, c.payload), "a payload changed its neighbours")
	})
}
