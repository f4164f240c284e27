package timeformat

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func compile(t *testing.T, pattern string) *Format {
	f, err := Compile(pattern)
	require.NoError(t, err)
	return f
}

func TestAppend(t *testing.T) {
	at := time.Date(2026, 9, 2, 0, 5, 9, 120456789, time.FixedZone("NPT", 345*60))
	for pattern, want := range map[string]string{
		"YYYY-MM-dd HH:mm:ss.SSS":      "2026-09-02 00:05:09.120",
		"yyyyMMddHHmmssSSSSSS":         "20260902000509.120456",
		"ss,S":                         "09,1",
		"G yy M d h m s a":             "AD 26 9 2 12 5 9 AM",
		"EEE EEEE MMM MMMM":            "Wed Wednesday Sep September",
		"z Z X XX XXX":                 "NPT +0545 +05 +0545 +05:45",
		`'Mon 1 Jan' 2006_2 HH\h ''\温`: "Mon 1 Jan 2006_2 00h '温",
		"yyyy年M月d日 'days":              "2026年9月2日 days",
		"":                             "",
	} {
		assert.Equal(t, want, string(compile(t, pattern).Append(nil, at)), pattern)
	}
}

func TestCompileRefuses(t *testing.T) {
	for pattern, want := range map[string]string{"YYY": "field YYY", "H:mm": "field H", "EE": "field EE", `dd\`: "backslash"} {
		_, err := Compile(pattern)
		assert.ErrorContains(t, err, want)
	}
}

func TestParse(t *testing.T) {
	for _, c := range [][3]string{
		{"YYYY-MM-dd HH:mm:ss.SSS", "2026-03-04 07:15:09.12", "2026-03-04T07:15:09.12Z"},
		{"YYYY-MM-dd HH:mm:ssSSS", "2026-03-04 07:15:09", "2026-03-04T07:15:09Z"},
		{"yyyy-MM-ddTHH:mm:ssXXX", "2026-03-04T07:15:09.5-03:30", "2026-03-04T07:15:09.5-03:30"},
		{"yyyy-MM-dd'T'HH:mm:ssZ", "2026-03-04T07:15:09Z", "2026-03-04T07:15:09Z"},
		{"EEE d MMM yy h:mm a z", "wed 4 MAR 69 12:15 am GMT+2", "1969-03-04T00:15:00+02:00"},
		{"'v1' yyMMddHHmmss.dd z", "v1 680301071509.04 CET", "2068-03-04T07:15:09Z"},
		{"hh:mm a", "01:30 PM", "1970-01-01T13:30:00Z"},
	} {
		got, err := compile(t, c[0]).Parse(c[1])
		require.NoError(t, err)
		assert.Equal(t, c[2], got.Format(time.RFC3339Nano))
	}
	f := compile(t, "yyyy-MM-dd HH")
	for _, text := range []string{"", "2026-02-30 01", "2026-00-10 01", "2026-01-00 01", "2026-02-03 24", "2026/02/03 01", "2026-02-03 01 x"} {
		_, err := f.Parse(text)
		assert.ErrorContains(t, err, "is not a time of the form", text)
	}
}
