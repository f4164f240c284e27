package timeformat

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestJavaPatterns(t *testing.T) {
	now := time.Date(2026, 3, 4, 0, 5, 9, 7e6, time.FixedZone("CET", 3600))
	for pattern, want := range map[string]string{
		"yyyyMMddHHmmssSSS": "20260304000509007", "d MMM yy h:m:s.S a": "4 Mar 26 12:5:9.7 AM", "y D k:m:s.SSSSSS z": "2026 63 24:5:9.007000 CET",
		"EEEE, MMMM d y 'o''c' K:m:s.SSSXXX": "Wednesday, March 4 2026 o'c 0:5:9.007+01:00",
	} {
		f, err := CompileJava(pattern)
		require.NoError(t, err)
		assert.Equal(t, want, string(f.Append(nil, now)))
		read, err := f.Parse(want, now, false)
		require.NoError(t, err)
		assert.Equal(t, now, read, pattern)
	}
	// Each has the pattern, the text, and the strict and the lenient reading.
	for _, line := range []string{
		"y-M-d|2024-2-30||2024-03-01", "y-M-d|2024-02-29 and so on|2024-02-29|2024-02-29", "M/d/y|13/1/2020||2021-01-01",
		"d.M.yy|1.2.50|1950-02-01|1950-02-01", "d.M.yy|1.2.40|2040-02-01|2040-02-01", "y-M-d|2024/1/1||", "y-M-d HZ|2024-1-1 23-0100|2024-01-02|2024-01-02",
	} {
		c := strings.Split(line, "|")
		f, err := CompileJava(c[0])
		require.NoError(t, err)
		for i, want := range c[2:] {
			read, err := f.Parse(c[1], now, i == 1)
			if assert.Equal(t, want == "", err != nil, line); err == nil {
				assert.Equal(t, want, read.Format(time.DateOnly), line)
			}
		}
	}
	_, err := CompileJava("yyww")
	assert.ErrorContains(t, err, "unknown field ww")
}
