package codec

import (
	"encoding/csv"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/sql/value"
)

func tableInput(t *testing.T, text string) value.Value {
	parsed, err := value.ParseJSON([]byte(text), 8, new(value.Arena))
	require.NoError(t, err)
	return parsed
}

func TestDialectWritesCells(t *testing.T) {
	for _, c := range []struct{ delimiter, cells, want string }{
		{",", `[1,null,"",true,"é"]`, `1,,,true,é`},
		{",", `[null]`, `""`},
		{",", `["a,b","\"","x\ny","x\ry"]`, "\"a,b\",\"\"\"\",\"x\ny\",\"x\ry\""},
		{",", `[{"a": [1, "b"]},[]]`, `"{""a"":[1,""b""]}",[]`},
		{",", `[1e21,1E-7,-0.5,9007199254740993,18446744073709551615]`, `1000000000000000000000,0.0000001,-0.5,9007199254740993,18446744073709551615`},
		{",", `["=A1","+x","-","@a","'a","\ta","\t1","\r1","=a,b"]`, "'=A1,'+x,'-,'@a,''a,'\ta,'\t1,\"'\r1\",\"'=a,b\""},
		{",", `["-5","+5","-1.5e3","-1+1","-Inf","a=b"]`, `-5,+5,-1.5e3,'-1+1,'-Inf,a=b`},
		{".", `[1.5,2]`, `"1.5".2`},
		{"||", `["a|","b,c"]`, `"a|"||b,c`},
	} {
		dialect := Dialect{Delimiter: c.delimiter, EscapeFormulas: true}
		assert.Equal(t, ">"+c.want, string(dialect.AppendLine([]byte(">"), tableInput(t, c.cells).Elements(new(value.Arena)))))
	}
}

func TestDialectAgreesWithEncodingCSV(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("a,;§¢\"\n '=")
	for range 2000 {
		delimiter, cells := alphabet[1+random.IntN(3)], make([]string, 1+random.IntN(3))
		for i := range cells {
			for range random.IntN(5) {
				cells[i] += string(alphabet[random.IntN(len(alphabet))])
			}
		}
		dialect := Dialect{Delimiter: string(delimiter)}
		reader := csv.NewReader(strings.NewReader(string(dialect.AppendHeader(nil, cells))))
		reader.Comma = delimiter
		got, err := reader.ReadAll()
		require.NoError(t, err)
		require.Equal(t, [][]string{cells}, got)
		dialect.EscapeFormulas = true
		require.Equal(t, cells, dialect.ParseHeader(string(dialect.AppendHeader(nil, cells))))
	}
}

func TestTableArrangesRows(t *testing.T) {
	var growing *Table
	fixed, dialect := NewTable([]string{"c", "a"}, true), Dialect{Delimiter: ","}
	for _, c := range []struct {
		row            string
		fits           bool
		growing, fixed string
	}{
		{`{"c":1,"b":2}`, false, "2,1", "1,"},
		{`{"b":3,"c":4}`, true, "3,4", "4,"},
		{`{}`, true, ",", ","},
		{`{"c":5,"a":6}`, false, "6,,5", "5,6"},
	} {
		members := tableInput(t, c.row).Members(new(value.Arena))
		cells, fits := growing.Arrange(members)
		if assert.Equal(t, c.fits, fits, c.row); !fits {
			growing = growing.Widen(members)
			cells, _ = growing.Arrange(members)
		}
		assert.Equal(t, c.growing, string(dialect.AppendLine(nil, cells)))
		cells, _ = fixed.Arrange(members)
		assert.Equal(t, c.fixed, string(dialect.AppendLine(nil, cells)))
	}
}

func TestTableDoesNotGrowForEver(t *testing.T) {
	var table *Table
	for i := range WidestTable + 1 {
		table = table.Widen([]value.Member{{Name: strconv.Itoa(i)}})
	}
	assert.Equal(t, []string{strconv.Itoa(WidestTable)}, table.Columns)
}
