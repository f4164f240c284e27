package file

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"runnel/internal/disk"
	"runnel/internal/props"
	"runnel/sinks"
	filesink "runnel/sinks/file"
	"runnel/sql/value"
)

// writer drives the file action as the engine does.
type writer struct {
	*rig
	action *sinks.Action
	sink   sinks.Sink
	batch  uint64
}

func newWriter(r *rig, properties string) *writer {
	set, err := props.Parse([]byte("{" + properties + "}"))
	require.NoError(r.t, err)
	w, state := &writer{rig: r}, r.t.TempDir()
	w.action, err = filesink.Type(r.roots, filesink.Limits{OpenFiles: 8, Paths: 100}).Check(set)
	require.NoError(r.t, err)
	w.sink, err = w.action.Open(sinks.Env{
		Rule: "r", Dir: state, Home: state, Files: unsynced{disk.OS{}}, Acknowledged: func() bool { return false }, SyncInput: func() error { return nil },
	})
	require.NoError(r.t, err)
	return w
}

func (w *writer) Write(item *sinks.Item) { require.NoError(w.t, w.sink.Write(item)) }
func (w *writer) Lost(err error)         { require.NoError(w.t, err) }

func (w *writer) send(rows []string) {
	var (
		arena  value.Arena
		values []value.Value
	)
	for _, row := range rows {
		parsed, err := value.ParseJSON([]byte(row), 8, &arena)
		require.NoError(w.t, err)
		values = append(values, parsed)
	}
	w.batch++
	w.action.Shaper.Shape(w.batch, values, &arena, w)
	_, err := w.sink.Flush(time.Now().Add(time.Second))
	require.NoError(w.t, err)
}

// unsynced spares the test the wait for the disk.
type unsynced struct{ disk.FS }

type unsyncedFile struct{ disk.File }

func (unsyncedFile) Sync() error { return nil }

func (u unsynced) OpenFile(path string, flags int, mode fs.FileMode) (disk.File, error) {
	file, err := u.FS.OpenFile(path, flags, mode)
	if err != nil {
		return nil, err
	}
	return unsyncedFile{file}, nil
}

func (u unsynced) Within(root string) disk.FS { return unsynced{u.FS.Within(root)} }

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// randomRow has its keys in the order of a csv header.
func randomRow(random *rand.Rand, n int, nested bool) string {
	text := pick(random, "x", "=", "'", "é", `"`, "+a", " y")
	for range random.IntN(pick(random, 4, 4, 200)) {
		text += pick(random, "x", " ", ",", ";", "\t", `"`, "\n", "\r\n", "{", "]", `\`, "7")
	}
	other := pick(random, "null", "true", "-61.5", "1.234", "123456789012345678")
	if nested {
		other = pick(random, other, `{"a":[1,{"b":"}"}]}`, "[]")
	}
	return fmt.Sprintf(`{"cols0":%d,"cols1":%s,"cols2":%s}`, n, value.NewText(text).AppendJSON(nil), other)
}

func TestItReadsBackWhatTheFileActionWrites(t *testing.T) {
	seed := uint64(0)
	for _, form := range []struct{ name, writes, reads string }{
		{"a.txt", `"fileType":"lines"`, ""},
		{"a.txt", `"fileType":"lines","sendSingle":false`, ""},
		{"a.json", `"fileType":"json"`, ""},
		{"a.json", `"fileType":"json","sendSingle":false`, `"fileType":"json",`},
		{"a.csv", `"fileType":"csv","hasHeader":true`, ""},
		{"a.csv", `"fileType":"csv","hasHeader":true,"delimiter":";"`, `"decimal":".",`},
		{"a.csv", `"fileType":"csv"`, `"hasHeader":false,"delimiter":",",`},
	} {
		for compression, extension := range map[string]string{"": "", "gzip": ".gz", "zstd": ".zst"} {
			for i, rolling := range []string{`"rollingCount":0`, `"rollingCount":7`, `"rollingSize":3000`, `"rollingInterval":700`} {
				random := rand.New(rand.NewPCG(seed+uint64(i), uint64(len(extension))))
				name, pattern := "out/"+form.name+extension, pick(random, "none", "none", "prefix", "suffix")
				source, reads := pick(random, "out", "out/*"), form.reads+follow
				if pattern != "prefix" {
					source = pick(random, source, name, name)
				}
				writes := fmt.Sprintf(`"path":%q,"compression":%q,"rollingNamePattern":%q,%s,%s`, name, compression, pattern, rolling, form.writes)
				withRig(t, source, reads, func(r *rig) {
					want := readWhileWritten(r, newWriter(r, writes), random, form.name != "a.csv", source+" "+writes)

					r.stop()
					clear(r.positions)
					require.NoError(r.t, r.configure("out", form.reads+`"follow":false`))
					require.Equal(r.t, want, r.pass(0), writes)
					require.True(r.t, r.ended, writes)
				})
			}
		}
		seed += 4
	}
}

// readWhileWritten also stops the source now and then. It returns the rows.
func readWhileWritten(r *rig, w *writer, random *rand.Rand, nested bool, about string) (want []string) {
	got, alike := r.pass(0), random.IntN(4) == 0
	for range 25 {
		var rows []string
		for range 1 + random.IntN(pick(random, 2, 10)) {
			row := randomRow(random, len(want)+len(rows), nested)
			if alike {
				row = `{"cols0":0,"cols1":"x","cols2":null}` // so that files cannot be told apart by their text
			}
			rows = append(rows, row)
		}
		w.send(rows)
		switch want = append(want, rows...); random.IntN(6) {
		case 0:
			r.stop()
		case 1, 2:
		default:
			got = append(got, r.pass(pick(random, 150*time.Millisecond, time.Second, 4*time.Second))...)
		}
	}
	require.NoError(r.t, w.sink.Close())
	require.Equal(r.t, strings.Join(want, "\n"), strings.Join(append(got, r.pass(10*time.Second)...), "\n"), about)
	require.Empty(r.t, r.problem(), about)
	return want
}
