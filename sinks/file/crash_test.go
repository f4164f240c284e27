package file

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"runnel/internal/testkit/crashfs"
)

const crashSeeds = 6

func TestEachRowOnceAcrossCrashes(t *testing.T) {
	for _, fileType := range texts(typeLines, typeJSON, typeCSV) {
		for method, extension := range map[string]string{"none": "txt", "gzip": "gz", "zstd": "zst"} {
			for seed := range uint64(crashSeeds) {
				t.Run(fmt.Sprint(fileType, "/", method, "/", seed), func(t *testing.T) {
					random := rand.New(rand.NewPCG(seed, uint64(len(fileType)<<8)+uint64(method[0])))
					count := []int{0, 3, 10}[random.IntN(3)]
					r := newRig(t, fmt.Sprintf(`"path":"{{.k}}/a.%s","fileType":%q,"compression":%q,"hasHeader":true,"rollingInterval":"1h",
						"rollingCount":%d,"rollingSize":%d,"rollingNamePattern":%q,"ifExists":%q`, extension, fileType, method, count, random.IntN(2)*300,
						texts(patternNone, patternPrefix, patternSuffix)[seed%3], texts(existsReplace, existsAppend, existsOverwrite)[random.IntN(3)]))
					r.limits = Limits{OpenFiles: 1 + random.IntN(3), Paths: 2 + random.IntN(3)}
					r.boot()
					want, got := r.start(false).live(random), map[string][]int{}
					for _, name := range r.names() {
						numbers := numbersIn(t, fileType, r.read(name))
						require.NotEmpty(t, numbers, name)
						require.True(t, count == 0 || len(numbers) <= count, name)
						got[filepath.Dir(name)] = append(got[filepath.Dir(name)], numbers...)
					}
					require.Equal(t, want, got, r.properties)
					require.Empty(t, r.lost)
				})
			}
		}
	}
}

func TestACheckpointSyncsAFileThatIsRolledMeanwhile(t *testing.T) {
	r := newRig(t, asText+`,"rollingCount":2`)
	d, err := crashfs.New(r.root)
	require.NoError(t, err)
	r.files = d.FS()
	r.boot()
	r.start(false).write(one)
	sync, err := r.sink.Checkpoint(r.committed)
	require.NoError(t, err)
	r.write(two, three)
	require.NoError(t, sync())
	rolled, random := r.path(r.names()[0]), rand.New(rand.NewPCG(1, 1))
	for range 20 {
		require.Regexp(t, "^1\n", string(d.PowerCut(random)[rolled]))
	}
}

// live takes random steps and then stops. It returns the numbers sent under each key.
func (r *rig) live(random *rand.Rand) map[string][]int {
	var journal [][]string
	sent, number := map[string][]int{}, 0
	for range 120 {
		switch step := random.IntN(20); {
		case step < 10:
			if int(r.batch) == len(journal) {
				var rows []string
				for range 1 + random.IntN(4) {
					key, extra := strconv.Itoa(random.IntN(3)), ""
					if random.IntN(15) == 0 {
						extra = `,"extra":"a\n\"b"`
					}
					number++
					rows, sent[key] = append(rows, fmt.Sprintf(`{"k":%s,"n":%d%s}`, key, number, extra)), append(sent[key], number)
				}
				journal = append(journal, rows)
			}
			r.send(journal[r.batch]...)
		case step < 14:
			r.flush(time.Second)
		case step == 14:
			r.flush(time.Hour)
		case step == 15:
			r.checkpoint()
		case step == 16: // a checkpoint that the engine does not get to store
			_, err := r.sink.Checkpoint(r.committed)
			require.NoError(r.t, err)
		case step == 17:
			r.restart()
		default:
			require.Empty(r.t, r.sink.Status().Notices.Example)
			r.tear(random)
			r.kill()
			r.start(true)
		}
	}
	for _, rows := range journal[r.batch:] {
		r.send(rows...)
	}
	r.stop()
	return sent
}

// tear leaves what a kill in the middle of a write would, in some of the files and the ledger.
func (r *rig) tear(random *rand.Rand) {
	halfWrite := func(path string, at int64) {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		require.NoError(r.t, err)
		_, err = file.WriteAt([]byte(`{"key":"torn`)[:1+random.IntN(12)], at)
		require.NoError(r.t, err)
		require.NoError(r.t, file.Close())
	}
	for element := r.sink.byUse.Front(); element != nil; element = element.Next() {
		if f := element.Value.(*series).File; f.Open && random.IntN(2) == 0 {
			halfWrite(f.Name, f.End)
		}
	}
	if l := r.sink.ledger; l.size > 0 && random.IntN(2) == 0 {
		halfWrite(l.path, l.size)
	}
}

// numbersIn reads the column n with the standard library's parsers.
func numbersIn(t *testing.T, fileType, text string) (numbers []int) {
	if fileType == typeCSV {
		lines, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		require.NoError(t, err, text)
		for _, line := range lines[1:] {
			n, err := strconv.Atoi(line[slices.Index(lines[0], "n")])
			require.NoError(t, err, text)
			numbers = append(numbers, n)
		}
		return numbers
	}
	if fileType == typeLines {
		text = "[" + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", ",") + "]"
	}
	var rows []struct{ N int }
	require.NoError(t, json.Unmarshal([]byte(text), &rows), text)
	for _, row := range rows {
		numbers = append(numbers, row.N)
	}
	return numbers
}
