package template

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/sql/value"
)

var workloads = []struct {
	name, text string
	allocates  bool
}{
	{name: "fields", text: `{{.device}}: {{.temp}} {{.place.hall}} {{.no}}`},
	{name: "if", text: `{{.device}} {{if gt .temp 30.0}}hot{{else if and .id (eq .status "warn")}}odd{{else}}fine{{end}} {{printf "%.1f" .speed}}`},
	{name: "sprig", text: `{{.device | upper | replace "-" "_"}} {{.status | quote}} {{add (int .id) 1}} {{default "none" .site}}`, allocates: true},
	{name: "json", text: `{"name":{{json .device}},"all":{{json .}}}`},
	{name: "dict", text: `{{dict "id" .id "v" 1 "f" (addf (mulf .temp 1.8) 32) "s" (divf .speed 3.6) | toJson}}`},
	{name: "range", text: `{{range $n, $r := .readings}}{{if $n}};{{end}}{{$r.name}}={{$r.value}}{{end}}`},
	{name: "date", text: `{{now | date "15:04:05"}} {{now.UnixMilli}} {{dateInZone "2006-01-02" .id "Europe/Oslo"}}`},
	{name: "other", text: `{{.device | splitList "-" | last}} {{maxf .temp 3}}`, allocates: true},
}

func renderer(tb testing.TB, text string) func() {
	parsed, err := Parse("t", text, PrintData)
	require.NoError(tb, err)
	data, err := value.ParseJSON([]byte(`{"id":1234,"device":"dev-17","temp":21.5,"speed":88.25,"status":"warn","place":{"hall":"b"},
		"readings":[{"name":"ch0","value":1.5},{"name":"ch1","value":20},{"name":"ch2","value":0.25}]}`), 8, new(value.Arena))
	require.NoError(tb, err)
	data, arena, out := data.Opened(new(value.Arena)), new(value.Arena), []byte(nil)
	return func() {
		arena.Reset()
		if out, err = parsed.Append(out[:0], data, arena); err != nil {
			tb.Fatal(err)
		}
	}
}

func TestUsualTemplatesDoNotAllocate(t *testing.T) {
	for _, w := range workloads {
		if !w.allocates {
			assert.Zero(t, testing.AllocsPerRun(100, renderer(t, w.text)), w.text)
		}
	}
}

func BenchmarkTemplates(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			render := renderer(b, w.text)
			b.ReportAllocs()
			for b.Loop() {
				render()
			}
		})
	}
}
