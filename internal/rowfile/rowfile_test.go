package rowfile

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/codec"
	"runnel/internal/compress"
	"runnel/sql"
	"runnel/sql/value"
)

// read returns a line for each row and each fault.
func read(src io.Reader, options Options) string {
	options.MaxRow = 1 << 20
	var lines []string
	r, err := NewReader("", src, options)
	for err == nil {
		var row []byte
		if row, err = r.Next(); err == nil {
			lines = append(lines, strings.ReplaceAll(strings.TrimSpace(string(row)), "\n", " "))
		} else if _, skipped := errors.AsType[BadRow](err); skipped {
			lines, err = append(lines, fmt.Sprintf("%d: %v", r.Line(), err)), nil
		}
	}
	if !errors.Is(err, io.EOF) {
		lines = append(lines, fmt.Sprintf("%d: %v", r.Line(), err))
	}
	return strings.Join(lines, "\n")
}

func expect(t *testing.T, file string, options Options, want string) {
	t.Helper()
	assert.Equal(t, want, read(strings.NewReader(file), options), "%.300q", file)
	if len(file) < 1000 {
		assert.Equal(t, want, read(iotest.OneByteReader(strings.NewReader(file)), options), "%q, a byte at a time", file)
	}
}

func TestEveryWayToSaveATableGivesTheSameRows(t *testing.T) {
	const clean = "id,temp,day\n007,1061.5,2024-03-01\n120,20,2024-03-25\n"
	const rows = `{"id":"007","temp":1061.5,"day":"2024-03-01"}` + "\n" + `{"id":"120","temp":20,"day":"2024-03-25"}`
	utf16 := "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00"
	for _, file := range []string{
		clean, utf16, rows, "\uFEFF" + rows + "\r\n\r\n", "[" + strings.ReplaceAll(rows, "\n", ",") + "]", "[" + strings.ReplaceAll(rows, "\n", "]\n[") + "]\n",
		string(compress.Append("gzip", nil, []byte(clean))), string(compress.Append("zstd", nil, []byte(rows))),
		strings.ReplaceAll(rows, "\n", "\r"), strings.ReplaceAll(clean, "\n", "\r"), strings.ReplaceAll(clean, ",", "\t"), "sep=:\n" + strings.ReplaceAll(clean, ",", ":"),
		"\uFEFFid;temp;day\r\n\r\n007;1061,5;01.03.2024\r\n;;\r\n120;20;25.03.2024",
		"Kiln 2, March;;\n\nid;temp;day;\n007;1.061,5;1/3/2024;\n120;20;25/3/2024;\n",
		"Report\n id , temp , day \n 007 , 1061.5 , 3/1/24 \n 120 , +20 , 3/25/24 \n",
		`"id","temp","day"` + "\n" + `"007","1,061.5","Mar 1, 2024"` + "\n" + `"120","20","25-Mar-2024"`,
		"id|temp|day\n007|1 061,5|2024/3/1\nid|temp|day\n120|20|2024/3/25\n",
	} {
		expect(t, file, Options{}, rows)
	}
}

func TestCells(t *testing.T) {
	for cell, want := range map[string]string{
		"": "null", "TRUE": "true", "-0.5": "-0.5", ".5": "0.5", "1.234": "1.234", "1.2E+05": "1.2E+05", "12E3": `"12E3"`,
		"123456789012345678": "123456789012345678", "1234567890123456789012": `"1234567890123456789012"`,
		"+491701234567": `"+491701234567"`, "192.168.100.200": `"192.168.100.200"`, "1.2.10": `"1.2.10"`, "5.": `"5."`,
		" a ": `" a "`, "'=1+1": `"=1+1"`, `5" pipe`: `"5\" pipe"`, "\"a\nb,\"\"\"": `"a\nb,\""`,
		"3/25/2024 1:05 PM": `"2024-03-25 13:05:00"`, "31.02.2024": `"31.02.2024"`,
	} {
		expect(t, "a,b\n1,"+cell+"\n", Options{}, `{"a":1,"b":`+want+`}`)
	}
}

func TestDoubtsAndFaultsNameTheirLine(t *testing.T) {
	no := false
	for _, c := range []struct {
		file    string
		options Options
		want    string
	}{
		{"a;b\nx;1.234\n", Options{}, `2: 1.234 could have decimals or thousands; set decimal to "." or ","`},
		{"a;b\nx;1.234\n", Options{Decimal: ","}, `{"a":"x","b":1234}`},
		{"a;b\n0,5;1.234\n", Options{}, `{"a":0.5,"b":1234}`},
		{"a\n01/02/2024\n", Options{}, "2: 01/02/2024 could have the day or the month first; set date-order to dmy or mdy"},
		{"a\n01/02/2024\n", Options{DateOrder: "mdy"}, `{"a":"2024-01-02"}`},
		{"a\n01/02/2024\n", Options{DateOrder: "text"}, `{"a":"01/02/2024"}`},
		{"kiln,61.5\n", Options{}, "1: this looks like a row, not the names of the columns; set header to true or false"},
		{"kiln,61.5\n", Options{Header: &no}, `{"col0":"kiln","col1":61.5}`},
		{"a,b\n\xb0C,1\n", Options{}, "2: the text is not UTF-8; set encoding to windows-1252 or whichever it is"},
		{"a,b\n\xb0C,1\n", Options{Encoding: "latin1"}, `{"a":"°C","b":1}`},
		{"temp\n61,5\n", Options{}, `{"temp":61.5}`},
		{"a,,a\nx,y,z\n", Options{}, `{"a":"x","col1":"y","a_2":"z"}`},
		{"a,b\n\"x\ny\",1\nx,61,5\nz,2\n", Options{}, `{"a":"x\ny","b":1}` + "\n4: the header has 2 cells and this row has 3\n" + `{"a":"z","b":2}`},
		{"[\n {\"a\": \"}\"},\n", Options{}, `{"a": "}"}` + "\n3: the file ends inside an array, so it may be cut short"},
		{"{\n \"a\": 1\n}\n{\"a\": 2}", Options{}, `{  "a": 1 } {"a": 2}`},
		{`{"a":"` + strings.Repeat("x", 1<<20), Options{}, "1: the row is larger than limits.payloadSize, 1048576 bytes"},
		{"a,b\n,kg\nx,1\ny,2\nz,3\nw,(4)\nTotal,2\n\n", Options{}, "2: this row looks like units, and is left out\n" +
			`{"a":"x","b":1} {"a":"y","b":2} {"a":"z","b":3} {"a":"w","b":-4}` + "\n7: this last row looks like totals, and is left out"},
		{"a,b\nx,n/a\nTotal,2\ny,3\n", Options{}, `{"a":"x","b":null} {"a":"Total","b":2} {"a":"y","b":3}`},
		{"a,b\nx,on\ny,off,door\nz,off,door\n", Options{}, `{"a":"x","b":"on"}` + "\n3: the header has 2 cells and this row has 3\n4: the header has 2 cells and this row has 3"},
		{"Plant:;North;\na;b;c\nx;y;z\n", Options{}, `{"a":"x","b":"y","c":"z"}`},
		{"Where,,What,\na,b,c,d\nx,y,1,2\n", Options{}, `{"a":"x","b":"y","c":1,"d":2}`},
		{"a,b,\nx,y,z\nu,v,w\n", Options{}, `{"a":"x","b":"y","col2":"z"} {"a":"u","b":"v","col2":"w"}`},
		{"a,b\n1.234,\"1,2\"\n", Options{}, `2: 1.234 could have decimals or thousands; set decimal to "." or ","`},
		{"a\n\"1,5\"\n\"1,500\"\n", Options{Decimal: "."}, `{"a":"1,5"} {"a":1500}`},
		{"a\n1.10\n1.2.3\n", Options{}, `{"a":"1.10"} {"a":"1.2.3"}`},
		{"a\noff\noff\noff\n1.5e-05\n", Options{}, `{"a":"off"} {"a":"off"} {"a":"off"} {"a":1.5e-05}`},
		{"a,b\n,off\n1,on\n2,on\n", Options{}, `{"a":null,"b":"off"} {"a":1,"b":"on"} {"a":2,"b":"on"}`},
		{"a,b\nx,\"cut", Options{}, "2: a quote is not closed, so the file may be cut short"},
		{"{\"a\":0,\n{\"a\":[{},{}]}\n", Options{}, "{\"a\":0,\n{\"a\":[{},{}]}"},
		{"[{\"a\":0,\n{\"a\":1}]", Options{}, "{\"a\":0,\n{\"a\":1}"},
		{"[1,2]\n", Options{}, "1\n2"},
		{"", Options{}, ""},
	} {
		expect(t, c.file, c.options, strings.ReplaceAll(c.want, "} {", "}\n{"))
	}
}

func TestALaterRowSettlesTheOrderOfDates(t *testing.T) {
	got := read(strings.NewReader("day\n"+strings.Repeat("01/02/2024\n", 20_000)+"13/02/2024\n"), Options{})
	assert.Equal(t, strings.Repeat(`{"day":"2024-02-01"}`+"\n", 20_000)+`{"day":"2024-02-13"}`, got)
}

func TestWhatIsWrittenAsCSVReadsBack(t *testing.T) {
	random, pieces := rand.New(rand.NewPCG(1, 2)), []string{"x", " ", ",", ";", "\t", `"`, "\n", "\r\n", "=", "'", "é"}
	for _, delimiter := range []string{",", ";", "\t"} {
		dialect, names := codec.Dialect{Delimiter: delimiter, EscapeFormulas: true}, []string{"n", "text"}
		file, want := append(dialect.AppendHeader(nil, names), '\n'), []byte{}
		for n := range int64(20_000) {
			text := ""
			for range 1 + random.IntN(8) {
				text += pieces[random.IntN(len(pieces))]
			}
			cells := []value.Value{value.NewInt(n), value.NewText(text)}
			file = append(dialect.AppendLine(file, cells), '\n')
			want = append(value.NewObject([]value.Member{{Name: "n", Value: cells[0]}, {Name: "text", Value: cells[1]}}).AppendJSON(want), '\n')
		}
		require.True(t, string(want) == read(strings.NewReader(string(file)), Options{})+"\n", "with %q", delimiter)
	}
}

// A text that comes a byte at a time never has a whole line ahead, so none of its rows is simple.
func TestSimpleRowsAreReadAsAnyOther(t *testing.T) {
	cells := []string{
		"", " ", "0", "7", "007", "-1.5", "1.234", "1-2", "5.", "-", "n/a", "TRUE", "fable", "a", " a", "a b", "'=1", "é", "\xb0", `a\`, `5"`, "\r",
		`"x"`, `"x;y"`, `"1"`, `""`, `"a""b"`, "\"a\nb\"", "1,5", "1e+5", "25.03.2024", "2024-03-25", "1234567890123456789", "b", "c", "1;2",
	}
	for seed := range uint64(8) {
		random, file := rand.New(rand.NewPCG(seed, 3)), new(strings.Builder)
		options, usual := Options{Delimiter: ";", Decimal: []string{".", ","}[seed%2]}, random.Perm(len(cells))
		if seed%4 == 0 {
			options.Declared = []sql.ColumnDef{{Name: "b", Type: sql.Type{Kind: value.Text}}, {Name: "c", Type: sql.Type{Kind: value.Float}}}
		}
		file.WriteString("a;b;c\n")
		for file.Len() < sampleSize+20_000 {
			for i, end := range []string{";", ";", []string{"\n", "\r\n"}[random.IntN(2)]} {
				if file.Len() > sampleSize {
					usual[i] = random.IntN(len(cells))
				}
				file.WriteString(cells[usual[i]] + end)
			}
		}
		require.Equal(t, read(iotest.OneByteReader(strings.NewReader(file.String())), options), read(strings.NewReader(file.String()), options))
	}
}

func BenchmarkCSV(b *testing.B) {
	const rows = 1_000_000
	file := "ts,device,site,temp,humidity,ok\n" + strings.Repeat("1699888888000,kiln-17,north hall,61.52,40,true\n", rows)
	for b.Loop() {
		r, err := NewReader("", strings.NewReader(file), Options{MaxRow: 1 << 20})
		for err == nil {
			_, err = r.Next()
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
}

func FuzzCSVGivesJSON(f *testing.F) {
	f.Add("Title\na;b\n1.061,5;\"x\"\"\n\"\n-,5e+1;1/13/24 1:05 pm\n")
	f.Fuzz(func(t *testing.T, file string) {
		r, err := NewReader("", strings.NewReader(file), Options{Type: CSV, MaxRow: 1 << 10})
		for err == nil {
			var row []byte
			if row, err = r.Next(); err == nil {
				if _, err := value.ParseJSON(row, 2, new(value.Arena)); err != nil {
					require.ErrorContains(t, err, "out of range", "%s", row)
				}
			}
		}
	})
}
