package template

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/sql/value"
)

const row = `{"n":3,"f":2.5,"big":1e21,"small":1e-7,"id":9007199254740993,"unsigned":18446744073709551615,"ms":1699888888000,"sec":1699888888,
	"s":"a<b","yes":true,"nil":null,"zero":0,"list":[10,20,30,40],"d":{"id":9007199254740993},"a b":1}`

func parseRow(t *testing.T) value.Value {
	data, err := value.ParseJSON([]byte(row), 8, new(value.Arena))
	require.NoError(t, err)
	return data
}

func TestOutput(t *testing.T) {
	for text, want := range map[string]string{
		``:                                      ``,
		`{{.n}} {{.f}} {{.s}} {{.yes}} {{.ms}}`: `3 2.5 a<b true 1699888888000`,
		`{{.big}} {{.small}}`:                   `1000000000000000000000 0.0000001`,
		`{{.d.id}} {{.unsigned}}`:               `9007199254740993 18446744073709551615`,
		`{{.nil}} {{.no}} {{.no.x}}`:            `null null null`,
		`{{.d.no}} {{.d.no.x}} {{json .no}}`:    `null null null`,
		`{{.list}} {{.d}}`:                      `[10 20 30 40] map[id:9007199254740993]`,
		`{{json .d}} {{toJson .list}} {{json .ms}} {{json .unsigned}}`:                                     `{"id":9007199254740993} [10,20,30,40] 1699888888000 18446744073709551615`,
		`{{base64 .s}} {{base64 .list}} {{base64 .n}}`:                                                     `YTxi WzEwLDIwLDMwLDQwXQ== Mw==`,
		`{{printf "%.2f %03d %v %s %x" .n .n .ms .f .n}}`:                                                  `3.00 003 1699888888000 2.5 3`,
		`{{add .n 1}} {{mulf .f 2}} {{round .f 0}} {{int .f}} {{max .n 2}} {{add .id 1}}`:                  `4 5 3 2 3 9007199254740994`,
		`{{toString .ms}} {{quote .n}} {{join "," .list}} {{.no | default "x"}}`:                           `1699888888000 "3" 10,20,30,40 x`,
		`{{eq .n 3}} {{eq .n 1 3.0}} {{ne .s "x"}} {{eq .no 1}} {{eq .nil .no}}`:                           `true true true false true`,
		`{{gt .f 2}} {{le .n 3}} {{lt .no 1}} {{ge .id 9007199254740994}}`:                                 `true true false false`,
		`{{gt .ms 1600000000000}} {{sub .ms 1699888887000}} {{$t := -5000000000}}{{$t}} {{1e10}}`:          `true 1000 -5000000000 10000000000`,
		`{{int .ms}} {{atoi "1699888888000"}} {{atoi "010"}} {{repeat (atoi "2") "x"}}`:                    `1699888888000 1699888888000 10 xx`,
		`{{$t := "5000000000"}}{{int $t}} {{add $t 1}} {{div $t 1000}} {{max 1 $t}}`:                       `5000000000 5000000001 5000000 5000000000`,
		`{{if .zero}}a{{else if .n}}b{{end}} {{with .d}}{{.id}}{{end}} {{index . "a b"}}`:                  `b 9007199254740993 1`,
		`{{range $i, $v := .list}}{{if eq $i 2}}{{break}}{{end}}{{$v}}{{$.n}};{{end}}`:                     `103;203;`,
		`{{define "x"}}<{{.}}>{{end}}{{$v := .no}}{{template "x" $v}}`:                                     `<null>`,
		`{{dateInZone "2006-01-02" .sec "UTC"}} {{dateInZone "2006" (div .ms 1000) "UTC"}}`:                `2023-11-13 2023`,
		`{{index .list (int .n)}} {{repeat (int .n) "x"}} {{htmlDateInZone "2021-02-03T23:00:00Z" "UTC"}}`: `40 xxx 2021-02-03`,
	} {
		// A variable keeps a template from being run in the direct way, and both ways must agree.
		for _, text := range []string{text, "{{$_ := 0}}" + text} {
			parsed, err := Parse("t", text, PrintData)
			require.NoError(t, err, text)
			got, err := parsed.Append([]byte(">"), parseRow(t), new(value.Arena))
			assert.NoError(t, err, text)
			assert.Equal(t, ">"+want, string(got), text)
		}
	}
}

func TestFaults(t *testing.T) {
	for text, want := range map[string]string{
		`{{.a`:                  "t:1: unclosed action",
		`{{uper .a}}`:           `"upper"`,
		`{{env "HOME"}}`:        `unknown function "env"`,
		`{{expandenv "$HOME"}}`: `unknown function "expandenv"`,
		`{{define "x"}}{{getHostByName ""}}{{end}}`: `unknown function "getHostByName"`,
	} {
		_, err := Parse("t", text, PrintData)
		assert.ErrorContains(t, err, want, text)
	}
	for text, want := range map[string]string{
		`{{lt .s 1}}`:         "calling lt",
		`{{date "2006" .no}}`: "expected a time",
		`{{ago .s}}`:          "calling ago",
		`{{fail "no"}}`:       "no",
		`{{$m := repeat 1048576 "x"}}{{range 65}}{{$m}}{{end}}`: "more than 64 MiB",
	} {
		parsed, err := Parse("t", text, PrintData)
		require.NoError(t, err)
		_, err = parsed.Append(nil, parseRow(t), new(value.Arena))
		assert.ErrorContains(t, err, want, text)
	}
}

func TestWhatIsKnownBeforeARun(t *testing.T) {
	type known struct {
		prefix          string
		fixed, readsRow bool
	}
	for text, want := range map[string]known{
		`a/b`:                             {"a/b", true, false},
		`a{{/* note */}}/b`:               {"a/b", true, false},
		`a/ {{- .k}}/b`:                   {"a/", false, true},
		`{{index . "k"}}`:                 {"", false, true},
		`{{(index . 0).k}}`:               {"", false, false},
		`{{json .}}`:                      {"", false, false},
		`{{range .}}{{.k}}{{end}}`:        {"", false, false},
		`{{range .}}{{$.k}}{{end}}`:       {"", false, true},
		`{{with 0}}{{else}}{{.k}}{{end}}`: {"", false, true},
	} {
		parsed, err := Parse("t", text, PrintData)
		require.NoError(t, err)
		assert.Equal(t, want, known{parsed.Prefix, parsed.Fixed, parsed.ReadsRow}, text)
	}
}
