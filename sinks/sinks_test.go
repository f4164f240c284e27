package sinks

import (
	"bytes"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/compress"
	"runnel/internal/props"
	"runnel/internal/template"
	"runnel/sql/value"
)

// collector notes each message as its place and then its payload, and each loss as "lost: why".
type collector struct {
	*Action
	encoder *Encoder
	got     []string
	quiet   bool
}

func newCollector(t *testing.T, properties, place string) (*collector, error) {
	set, err := props.Parse([]byte("{" + properties + "}"))
	require.NoError(t, err)
	format := new(Format)
	if err := props.Decode(set, format); err != nil {
		return nil, err
	}
	parsed, err := template.Parse("topic", place, PlacePrinter(func(r rune, first bool) bool { return r == '#' || r == '$' && first }))
	require.NoError(t, err)
	action, err := NewAction(format, parsed, nil)
	return &collector{Action: action, encoder: NewEncoder(format)}, err
}

func (c *collector) Write(item *Item) {
	if payload, err := c.encoder.Payload(item); err != nil {
		c.Lost(err)
	} else if !c.quiet {
		c.got = append(c.got, string(item.Place)+string(payload))
	}
}

func (c *collector) Lost(err error) { c.got = append(c.got, "lost: "+err.Error()) }

func rowsOf(t *testing.T, array string) []value.Value {
	parsed, err := value.ParseJSON([]byte(array), 8, new(value.Arena))
	require.NoError(t, err)
	return parsed.Elements(new(value.Arena))
}

func TestMessages(t *testing.T) {
	const first, second = `{"id":1,"m":{"t":20}}`, `{"id":2,"m":{"t":21}}`
	const both = "[" + first + "," + second + "]"
	type texts = []string
	for _, c := range []struct {
		properties, place, rows string
		want                    texts
	}{
		{``, ``, both, texts{both}},
		{``, ``, `[]`, nil},
		{`"sendSingle":true,"batchSize":9,"enableCache":true`, ``, both, texts{first, second}},
		{`"omitIfEmpty":true`, ``, `[{}]`, nil},
		{`"omitIfEmpty":true`, ``, `[{},{"a":1}]`, texts{`[{"a":1}]`}},
		{`"sendSingle":true,"fields":["id"]`, ``, both, texts{`{"id":1}`, `{"id":2}`}},
		{`"fields":["x","id"]`, ``, both, texts{`[{"x":null,"id":1},{"x":null,"id":2}]`}},
		{`"excludeFields":["m"]`, ``, both, texts{`[{"id":1},{"id":2}]`}},
		{`"dataField":"m"`, ``, both, texts{`{"t":20}`, `{"t":21}`}},
		{`"dataField":"m","fields":["t"]`, ``, `[{"m":[{"t":1,"u":2}]},{"m":3},{}]`,
			texts{`[{"t":1}]`, `lost: fields: expected an object, not number 3`, `lost: dataField: there is no "m" in object {}`}},
		{`"dataField":"x","omitIfEmpty":true`, ``, both, nil},

		{`"dataTemplate":"{{.id}}: {{.m.t}}"`, ``, both, texts{`1: 20`, `2: 21`}},
		{`"dataTemplate":"{{len .}} rows"`, ``, both, texts{`2 rows`}},
		{`"dataTemplate":"{{json .}}","sendSingle":true`, ``, both, texts{first, second}},
		{`"dataTemplate":"{{json .}}","dataField":"id"`, ``, both, texts{`1`, `2`}},
		{`"dataTemplate":"{\"a\":{{.id}},\"b\":0}","fields":["a"]`, ``, both, texts{`{"a":1}`, `{"a":2}`}},

		{`"format":"delimited","sendSingle":true`, ``, both, texts{`1,"{""t"":20}"`, `2,"{""t"":21}"`}},
		{`"format":"Delimited","hasHeader":true,"delimiter":";"`, ``, `[{"b":1},{"a":"=2"}]`, texts{"a;b\n;1\n=2;"}},
		{`"format":"delimited","sendSingle":true`, ``, `[{"a":1,"b":2},{"b":3}]`, texts{`1,2`, `,3`}},
		{`"format":"delimited","hasHeader":true,"fields":["b","a"]`, ``, `[{"a":1,"b":2,"c":3}]`, texts{"b,a\n2,1"}},
		{`"format":"binary"`, ``, `[{"a":"x"},{"a":1,"self":"y"},{"a":1}]`,
			texts{`x`, `y`, `lost: the binary format needs bytes or text, as the only column or as self, not object {"a":1}`}},

		{``, `t/{{.k}} `, `[{"k":1},{"k":1},{},{"k":1}]`, texts{`t/1 [{"k":1},{"k":1}]`, `t/_missing [{}]`, `t/1 [{"k":1}]`}},
		{`"dataField":"id"`, `{{(index . 0).m.t}} `, both, texts{`20 1`, `21 2`}},
		{`"dataField":"n"`, `{{.k}} `, `[{"k":"$a$/$é#x","n":1}]`, texts{`%24a$/%24é%23x 1`}},
		{`"dataField":"id"`, `t/{{upper .id}}`, both, texts{`t/_missing1`, `t/_missing2`}},
	} {
		action, err := newCollector(t, c.properties, c.place)
		require.NoError(t, err, c.properties)
		action.Shaper.Shape(1, rowsOf(t, c.rows), new(value.Arena), action)
		assert.Equal(t, c.want, action.got, c.properties)
	}
}

func TestAFailingTemplateLosesOnlyItsRow(t *testing.T) {
	for properties, want := range map[string]string{
		`"dataTemplate":"{{lt .a 2}}"`:                    "calling lt",
		`"dataTemplate":"{\"b\":{{.a}}}","dataField":"b"`: "need the dataTemplate to write JSON",
	} {
		action, err := newCollector(t, properties, "")
		require.NoError(t, err)
		action.Shaper.Shape(1, rowsOf(t, `[{"a":"x"},{"a":1}]`), new(value.Arena), action)
		require.Len(t, action.got, 2)
		assert.Contains(t, action.got[0], want)
		assert.NotContains(t, action.got[1], "lost")
	}
}

func TestCompressedMessages(t *testing.T) {
	action, err := newCollector(t, `"compression":"ZLIB"`, "")
	require.NoError(t, err)
	action.Shaper.Shape(1, rowsOf(t, `[{"a":1}]`), new(value.Arena), action)
	reader, err := compress.NewReader("zlib", bytes.NewBufferString(action.got[0]))
	require.NoError(t, err)
	plain, err := io.ReadAll(reader)
	require.NoError(t, err)
	assert.Equal(t, `[{"a":1}]`, string(plain))
}

func TestRefusedFormats(t *testing.T) {
	for properties, want := range map[string]string{
		`"format":"xml"`:                       "format",
		`"compression":"rar"`:                  "compression",
		`"delimiter":"\""`:                     "a quote or a line break",
		`"fields":["a"],"excludeFields":["b"]`: "not both",
		`"fields":["a","b","a"]`:               "given twice",
		`"lingerInterval":5`:                   "here they need sendSingle",
		`"schemaId":"x"`:                       "schemaId",
		`"dataTemplate":"{{"`:                  "dataTemplate",
	} {
		_, err := newCollector(t, properties, "")
		assert.ErrorContains(t, err, want, properties)
	}
}

func TestAResultAllocatesNothing(t *testing.T) {
	rows, arena := rowsOf(t, `[{"k":"a#","m":{"t":"x"}},{"k":"b","m":{"t":"y"}}]`), new(value.Arena)
	for _, properties := range []string{``, `"sendSingle":true`, `"fields":["m"]`, `"excludeFields":["m"]`, `"dataTemplate":"{{.m.t}}"`,
		`"dataField":"m","format":"binary"`, `"format":"delimited"`, `"format":"delimited","hasHeader":true`} {
		action, err := newCollector(t, properties, "t/{{.k}}")
		require.NoError(t, err)
		action.quiet = true
		assert.Zero(t, testing.AllocsPerRun(100, func() {
			arena.Reset()
			action.Shaper.Shape(1, rows, arena, action)
		}), properties)
		assert.Empty(t, action.got)
	}
}

func TestPlacesAreValidUTF8(t *testing.T) {
	printer := PlacePrinter(func(rune, bool) bool { return false })
	assert.Equal(t, "x/é%FF%C3", string(printer([]byte("x/"), value.NewText("é\xff\xc3"))))
}

func TestEarliest(t *testing.T) {
	never, soon, late := time.Time{}, time.Unix(1, 0), time.Unix(2, 0)
	for _, c := range [][3]time.Time{{never, never, never}, {never, late, late}, {late, never, late}, {soon, late, soon}, {late, soon, soon}} {
		assert.Equal(t, c[2], Earliest(c[0], c[1]))
	}
}
