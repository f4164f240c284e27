package numberformat

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/sql/value"
)

func compile(t *testing.T, pattern string) *Format {
	f, err := Compile(pattern, Symbols{})
	require.NoError(t, err)
	return f
}

func TestAppend(t *testing.T) {
	for _, line := range []string{
		"#|0|0", "0.####################|1.50000000000000000001|1.50000000000000000001", "#|1E3|1000", "#|2.5|2", "#|-0.001|-0", "#.##|0.125|0.12", "#.00|0.5|.50", ".##|1|1.0", "0.|1|1.", "0.00|1.005|1.00", "0.00|99.999|100.00",
		"#,####|1234567.891|123,4568", "#,##0.00;(#)|-1234.5678|(1,234.57)", " 000.00;-000.00|-1|-001.00", "#%|0.07|7%", "'#'# 'o''clock'|5|#5 o'clock",
		"¤#,###|9007199254740993|$9,007,199,254,740,993", "0.###E0|1234567.891|1.235E6", "00.##E00|0.0001|10E-05", "##0.##E0|12345|12.345E3",
	} {
		c := strings.Split(line, "|")
		x, _ := value.ParseNumber(c[1])
		assert.Equal(t, c[2], string(compile(t, c[0]).Append(nil, x)), line)
	}
	for x, want := range map[float64]string{5: "5.0", -0.001: "-0.001", 1e-4: "1.0E-4", 12345678: "1.2345678E7"} {
		assert.Equal(t, want, string(AppendDouble(nil, x)))
	}
}

func TestShortFloatsHaveTheirShortestDigits(t *testing.T) {
	f, random := compile(t, "0.###################"), rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		x := float64(random.Int64N(1<<random.IntN(52))+1) / math.Pow10(random.IntN(7)) * float64(1-2*random.IntN(2))
		require.Equal(t, strconv.FormatFloat(x, 'f', -1, 64), string(f.Append(nil, value.NewFloat(x))))
	}
}

func TestParse(t *testing.T) {
	for _, line := range []string{
		"#|-1.5|-1.5", "#|1E3|1000", "#|1e3|", "#| 12|", "#|+1|", "#|1,234|", "#|-|", "#,##0|1,,2.5|12.5", "#,##0|1,234,|",
		"#;(#)|(3.5)|-3.5", "#;(#)|-3|", "0-;0+|1+|-1", "#%|12%|0.12", " 00;-00| 012|12", "#|9007199254740993|9007199254740993",
	} {
		c := strings.Split(line, "|")
		x, err := compile(t, c[0]).Parse(c[1], false, new(value.Arena))
		if assert.Equal(t, c[2] == "", err != nil, line); err == nil {
			assert.Equal(t, c[2], string(x.AppendText(nil)), line)
		}
	}
	x, err := compile(t, "#").Parse("12 kg", true, new(value.Arena))
	require.NoError(t, err)
	assert.EqualValues(t, 12, x.Int())
	_, err = Compile("0.#.#", Symbols{})
	assert.Error(t, err)
}

func TestAUsualNumberAllocatesNothing(t *testing.T) {
	f, arena, text := compile(t, "#,##0.00"), new(value.Arena), make([]byte, 0, 128)
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		arena.Reset()
		x, _ := f.Parse("-1,234.567", false, arena)
		text = f.Append(text[:0], x)
	}))
	assert.Equal(t, "-1,234.57", string(text))
}
