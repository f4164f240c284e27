package props

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parse(t *testing.T, text string) Set {
	t.Helper()
	set, err := Parse([]byte(text))
	require.NoError(t, err)
	return set
}

func TestParseSaysWhereAFaultIs(t *testing.T) {
	for text, want := range map[string]string{
		"":                   "line 1, column 1",
		`{"a":1,}`:           "line 1, column 8",
		`{"äöü":1,}`:         "line 1, column 10",
		"\uFEFF{\r\n  a: 1}": "line 2, column 3",
		"{\"a\":\"b\nc\"}":   "line 1, column 8",
		"{} {}":              "line 1, column 4",
		"[]":                 "expected a JSON object",
		"null":               "expected a JSON object",
	} {
		_, err := Parse([]byte(text))
		assert.ErrorContains(t, err, want, text)
	}
}

type shared struct {
	Fields []string `json:"fields"`
}

type sample struct {
	shared
	Path   string   `json:"path,omitempty"`
	QoS    uint8    `json:"qos"`
	Ratio  float64  `json:"ratio"`
	Header *bool    `json:"header"`
	Every  Duration `json:"every"`
	Size   Size     `json:"size"`
	_      struct{} `ignore:"concurrency bufferLength" refuse:"encryption"`
}

func TestDecodeKeepsDefaultsAndTakesAnyLetterCase(t *testing.T) {
	got := sample{Path: "default", QoS: 1, Every: 5, Size: 6}
	given := `{"FIELDS":["a"], "Header":false, "qos":null, "every":"", "size":"1KiB", "bufferlength":9, "encryption":{ }}`
	require.NoError(t, Decode(parse(t, given), &got))
	assert.Equal(t, sample{shared: shared{[]string{"a"}}, Path: "default", QoS: 1, Header: new(false), Every: 5, Size: 1024}, got)
}

func TestDecodeRefusals(t *testing.T) {
	for given, want := range map[string]string{
		`{"pth":"a"}`:          `unknown property "pth"; did you mean "path"?`,
		`{"encryption":"aes"}`: "encryption is not supported",
		`{"path":1234}`:        "path: expected text, but found a JSON number",
		`{"qos":"1"}`:          "qos: expected a whole number from 0 up, but found a JSON string",
		`{"qos":1.5}`:          "qos: expected a whole number from 0 up, but found a JSON number 1.5",
		`{"ratio":true}`:       "ratio: expected a number, but found a JSON bool",
		`{"header":"yes"}`:     "header: expected true or false, but found a JSON string",
		`{"fields":"a"}`:       "fields: expected a list, each item text, but found a JSON string",
		`{"size":true}`:        `size: expected bytes or a size such as "64MiB", not true`,
	} {
		assert.EqualError(t, Decode(parse(t, given), new(sample)), want)
	}
}

func TestOverReplacesInAnyLetterCase(t *testing.T) {
	base := parse(t, `{"clientid":"a","qos":1}`)
	assert.Equal(t, `{"clientId":"<b>","qos":1}`, string(JSON(parse(t, `{"clientId":"<b>"}`).Over(base))))
	assert.Equal(t, "a", base.Text("clientId"))
}

func TestChoose(t *testing.T) {
	for given, want := range map[string]string{"": "lines", "CSV": "csv"} {
		require.NoError(t, Choose("type", &given, "lines", "csv"))
		assert.Equal(t, want, given)
	}
	assert.EqualError(t, Choose("type", new("zip"), "", "gzip", "zstd"), `type: "zip" is not one of gzip, zstd`)
}

func TestDurations(t *testing.T) {
	for given, want := range map[string]time.Duration{
		`0`: 0, `1500`: 1500 * time.Millisecond, `"1500"`: 1500 * time.Millisecond, `0.5`: 500 * time.Microsecond, `3.6e+06`: time.Hour,
		`"1h30m"`: 90 * time.Minute, `"7d"`: 168 * time.Hour, `"0.5d"`: 12 * time.Hour,
	} {
		var got Duration
		require.NoError(t, got.UnmarshalJSON([]byte(given)), given)
		assert.Equal(t, want, time.Duration(got), given)
	}
	for _, given := range []string{"", "-1", "-1s", "-1d", "d", "1h2d", "1dd", "1w", "1,5h", "1e30", "106752d", "-106753d", "NaN"} {
		assert.ErrorContains(t, new(Duration).Set(given), "expected milliseconds or a time", given)
	}
}

func TestSizes(t *testing.T) {
	for given, want := range map[string]Size{`0`: 0, `1024`: 1024, `1e6`: 1e6, `"10MB"`: 1e7, `"64 MiB"`: 64 << 20, `"1.5kib"`: 1536, `"8GiB"`: 8 << 30} {
		var got Size
		require.NoError(t, got.UnmarshalJSON([]byte(given)), given)
		assert.Equal(t, want, got, given)
	}
	for _, given := range []string{"", "-1", "MiB", "1,5MB", "1 parsec", "8EiB", "1e30"} {
		assert.ErrorContains(t, new(Size).Set(given), "expected bytes or a size", given)
	}
}

func TestAWholeNumberMayHaveAPoint(t *testing.T) {
	var settings struct {
		Count int `json:"count"`
	}
	require.NoError(t, Decode(Set{"count": []byte("1000.0")}, &settings))
	assert.Equal(t, 1000, settings.Count)
	assert.ErrorContains(t, Decode(Set{"count": []byte("1000.5")}, &settings), "expected a whole number")
}
