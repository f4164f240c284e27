package file

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/sql/value"
)

func TestRefusedProperties(t *testing.T) {
	r := newRig(t, "")
	r.add("folder/x", "x")
	for properties, want := range map[string]string{
		``:                                          "path is required",
		`"path":"a/"`:                               "is a folder",
		`"path":"folder"`:                           "not a regular file",
		`"path":"../a"`:                             "outside the file roots",
		`"path":"../{{.k}}"`:                        "outside the file roots",
		`"path":"private/a"`:                        "the daemon's own files",
		`"path":"a\u0000"`:                          "NUL",
		`"path":"{{.k"`:                             "unclosed action",
		`"path":"a","fileType":"xml"`:               "fileType",
		`"path":"a","ifExists":"x"`:                 "ifExists",
		`"path":"a","interval":-1`:                  "interval",
		`"path":"a","rollingCont":1`:                "rollingCount",
		`"path":"a","rollingHook":"x"`:              "rollingHook",
		`"path":"a","rollingCount":-1`:              "rollingCount",
		`"path":"a","compression":"zlib"`:           "compression",
		`"path":"a","rollingNamePattern":"x"`:       "rollingNamePattern",
		asCSV + `,"format":"json"`:                  "a csv file needs the format delimited",
		asJSON + `,"format":"delimited"`:            "a json file needs the format json",
		`"path":"` + strings.Repeat("a", 221) + `"`: "longer than 220",
	} {
		r.properties = properties
		_, err := r.check()
		assert.ErrorContains(t, err, want, properties)
	}
}

// Each case also runs with a restart after every row, which must change nothing.
func TestFiles(t *testing.T) {
	for name, c := range map[string]struct {
		properties string
		rows, want []string
	}{
		"lines":           {`"path":"x/y/a"`, texts(one, "{\"m\": {\n\"a\": [1,\n2]}}"), texts("x/y/a: " + one + "\n{\"m\":{\"a\":[1,2]}}\n")},
		"json":            {asJSON, texts(one, two), texts("a.json: [\n" + one + ",\n" + two + "\n]\n")},
		"any case":        {`"path":"a","FileType":"CSV","format":"Delimited","compression":"None","ifExists":"APPEND"`, texts(one, two), texts("a: 1\n2\n")},
		"csv":             {asCSV + `,"delimiter":";"`, texts(`{"b":1,"a":"x;y"}`, `{"a":null}`), texts("a.csv: a;b\n\"x;y\";1\n;\n")},
		"no csv":          {`"path":"a","format":"delimited","hasHeader":true`, texts(one, two), texts("a: 1\n2\n")},
		"fields":          {asCSV + `,"fields":["z","n"]`, texts(one, `{"z":2,"q":3}`), texts("a.csv: z,n\n,1\n2,\n")},
		"dataField":       {asCSV + `,"dataField":"d"`, texts(`{"d":[{"n":1},{"n":2}]}`, `{"d":{"n":3}}`), texts("a.csv: n\n1\n2\n3\n")},
		"new key":         {asCSV, texts(one, `{"a":2}`, three), texts("a_T.csv: n\n1\n", "a.csv: a,n\n2,\n,3\n")},
		"no keys first":   {asCSV, texts(`{}`, one), texts("a_T.csv: \"\"\n\"\"\n", "a.csv: n\n1\n")},
		"omitIfEmpty":     {asCSV + `,"omitIfEmpty":true`, texts(`{}`, one), texts("a.csv: n\n1\n")},
		"formulas":        {asCSV, texts(`{"=a":"=1+1"}`, `{"=a":-1}`), texts("a.csv: '=a\n'=1+1\n-1\n")},
		"raw formulas":    {asCSV + `,"escapeFormulas":false`, texts(`{"a":"=1+1"}`), texts("a.csv: a\n=1+1\n")},
		"own newline":     {`"path":"a","dataTemplate":"{{.n}}\n"`, texts(one, two), texts("a: 1\n2\n")},
		"templated csv":   {asCSV + `,"dataTemplate":"<{{.n}}>"`, texts(one, two), texts("a.csv: n\n<1>\n<2>\n")},
		"template header": {asCSV + `,"dataTemplate":"{{.n}},{{.a.b}}"`, texts(`{"a":{"b":1},"n":2,"z":3}`), texts("a.csv: n,a.b\n2,1\n")},
		"array template":  {`"path":"a","dataTemplate":"{{range .}}{{.n}}\n{{end}}"`, texts(one, two), texts("a: 1\n2\n")},
		"templated json":  {asJSON + `,"dataTemplate":"[{{.n}}]"`, texts(one, two), texts("a.json: [\n[1],\n[2]\n]\n")},
		"large id":        {`"path":"a","fileType":"csv"`, texts(`{"d":{"id":9007199254740993},"id":9007199254740993}`), texts("a: \"{\"\"id\"\":9007199254740993}\",9007199254740993\n")},
		"own columns":     {`"path":"{{.k}}.csv","fileType":"csv","hasHeader":true`, texts(`{"k":"a","x":1}`, `{"k":"b","y":2}`, `{"k":"a","x":3}`), texts("a.csv: k,x\na,1\na,3\n", "b.csv: k,y\nb,2\n")},
		"failing path":    {`"path":"x/{{upper .k}}.txt"`, texts(one, two), texts("x/_missing.txt: " + one + "\n" + two + "\n")},
		"gzip":            {`"path":"a.csv.gz","fileType":"csv","hasHeader":true,"compression":"gzip","rollingCount":2`, texts(one, two, three), texts("a_T.csv.gz: n\n1\n2\n", "a.csv.gz: n\n3\n")},
		"zstd":            {`"path":"a.zst","fileType":"json","compression":"zstd"`, texts(one, two), texts("a.zst: [\n" + one + ",\n" + two + "\n]\n")},

		"count":          {asCSV + `,"rollingCount":2`, texts(one, two, three, four, five), texts("a_T.csv: n\n1\n2\n", "a_T.csv: n\n3\n4\n", "a.csv: n\n5\n")},
		"prefix":         {asText + `,"rollingCount":2,"rollingNamePattern":"prefix"`, texts(one, two, three), texts("T_a.txt: 1\n2\n", "T_a.txt: 3\n")},
		"suffix":         {asText + `,"rollingCount":2,"rollingNamePattern":"suffix"`, texts(one, two, three), texts("a_T.txt: 1\n2\n", "a_T.txt: 3\n")},
		"size":           {asCSV + `,"rollingSize":6,"rollingCount":3`, texts(one, two, three), texts("a_T.csv: n\n1\n2\n", "a.csv: n\n3\n")},
		"count first":    {asText + `,"rollingSize":"1KiB","rollingCount":1,"rollingInterval":"1h"`, texts(one, two), texts("a_T.txt: 1\n", "a_T.txt: 2\n")},
		"maxFiles":       {asText + `,"rollingCount":1,"maxFiles":2`, texts(one, two, three, four), texts("a_T.txt: 3\n", "a_T.txt: 4\n")},
		"maxTotalSize":   {asText + `,"rollingCount":2,"maxTotalSize":7`, texts(one, two, three, four, five), texts("a_T.txt: 3\n4\n", "a.txt: 5\n")},
		"own, overwrite": {asText + `,"ifExists":"overwrite"`, texts(one, two), texts("a.txt: 1\n2\n")},
	} {
		t.Run(name, func(t *testing.T) {
			together, apart := started(t, c.properties), started(t, c.properties)
			together.write(c.rows...)
			for _, row := range c.rows {
				apart.send(row)
				apart.restart()
			}
			for _, r := range []*rig{together, apart} {
				r.expect(c.want...)
				assert.Empty(t, r.lost)
				assert.Empty(t, r.sink.Status().Notices.Example)
			}
		})
	}
}

func TestWholeResults(t *testing.T) {
	r := started(t, `"path":"a","sendSingle":false`)
	r.write(one, two)
	r.write(three)
	r.expect("a: [" + one + "," + two + "]\n[" + three + "]\n")
}

func TestRefusedRecordsLeaveNoTrace(t *testing.T) {
	for _, c := range []struct{ properties, lost, want string }{
		{asJSON + `,"dataTemplate":"{{.d}}"`, "needs the dataTemplate to write JSON", "a.json: [\n1\n]\n"},
		{asCSV + `,"dataField":"n"`, "expected an object", "a.csv: a\n1\n"},
	} {
		r := started(t, c.properties)
		r.write(`{"d":"x","n":1}`)
		r.expect()
		r.write(`{"d":1,"n":{"a":1}}`)
		r.expect(c.want)
		require.Len(t, r.lost, 1)
		assert.Contains(t, r.lost[0], c.lost)
	}
}

func TestInterval(t *testing.T) {
	r := started(t, asText+`,"interval":"1h"`)
	assert.Zero(t, r.flush(0), "an idle action needs no timer")
	r.send(one)
	assert.WithinRange(t, r.flush(0), time.Now(), time.Now().Add(time.Hour))
	r.expect()
	assert.Zero(t, r.flush(time.Hour))
	r.expect("a.txt: 1\n")
}

func TestAReaderSeesWholeRecords(t *testing.T) {
	r, row := started(t, `"path":"a","interval":"1h"`), `{"n":"`+strings.Repeat("x", 1000)+`"}`
	r.send(row)
	r.checkpoint()
	for range 200 {
		r.send(row)
		require.Zero(t, len(r.read("a"))%(len(row)+1))
	}
	assert.Greater(t, len(r.read("a")), 100*len(row), "a full buffer does not wait for the interval")
}

func TestRollingIntervalAndMaxAge(t *testing.T) {
	r := started(t, asText+`,"rollingInterval":"1h","checkInterval":"2h","maxAge":"3h"`)
	r.write(one)
	r.restart()
	assert.WithinDuration(t, time.Now().Add(time.Hour), r.flush(50*time.Minute), time.Minute)
	r.expect("a.txt: 1\n")
	assert.WithinDuration(t, time.Now().Add(3*time.Hour), r.flush(time.Hour), time.Minute)
	r.expect("a_T.txt: 1\n")
	r.restart()
	assert.Zero(t, r.flush(3*time.Hour))
	r.expect()
}

func TestRetentionDeletesOnlyOurFiles(t *testing.T) {
	r := newRig(t, asText+`,"rollingCount":2,"maxFiles":1,"ifExists":"append"`)
	r.add("a_0000000000001.txt", "theirs\n")
	r.add("a.txt", "shared\n")
	r.start(false).write(one, two, three)
	r.add(r.names()[2], "edited\n")
	r.write(four, four, five, five)
	r.expect("a_T.txt: theirs\n", "a_T.txt: shared\n1\n", "a_T.txt: 2\n3\nedited\n", "a_T.txt: 5\n5\n")
}

func TestNamesSortAfterTheClockStepsBack(t *testing.T) {
	r := started(t, asText+`,"rollingCount":1,"rollingNamePattern":"prefix"`)
	r.sink.stamp = time.Now().Add(time.Hour).UnixMilli()
	var want []string
	for n := range 430 { // enough to have the ledger rewritten
		r.send(fmt.Sprintf(`{"n":%d}`, n))
		if want = append(want, fmt.Sprintf("T_a.txt: %d\n", n)); n%140 == 0 {
			r.restart()
		}
	}
	r.stop()
	r.expect(want...)
	assert.Less(t, r.sink.ledger.lines, 500)
	listed, err := inventory{}.Written(r.sink.env.Dir)
	require.NoError(t, err)
	assert.Greater(t, len(listed), remembered)
	assert.Less(t, len(listed), len(want))
}

func TestIfExists(t *testing.T) {
	const appending = `,"ifExists":"append"`
	for _, c := range []struct {
		properties, name, before string
		want                     []string
	}{
		{asText, "a.txt", "old", texts("a_T.txt: old", "a.txt: 1\n")},
		{asText, "a.txt", "", texts("a.txt: 1\n")},
		{asText + `,"ifExists":"overwrite"`, "a.txt", "old", texts("a.txt: 1\n")},
		{asText + appending, "a.txt", "old", texts("a.txt: old\n1\n")},
		{asText + appending, "a.txt", "\xff\n", texts("a_T.txt: \xff\n", "a.txt: 1\n")},
		{asText + appending + `,"rollingSize":4`, "a.txt", "old\n", texts("a_T.txt: old\n", "a.txt: 1\n")},
		{asCSV + appending, "a.csv", "\uFEFFz,n\r\n7,8\r\n", texts("a.csv: \uFEFFz,n\r\n7,8\r\n,1\n")},
		{asCSV + appending, "a.csv", "z\n7\n", texts("a_T.csv: z\n7\n", "a.csv: n\n1\n")},
		{asCSV + appending + `,"fields":["n"]`, "a.csv", "n,z\n", texts("a_T.csv: n,z\n", "a.csv: n\n1\n")},
		{asJSON + appending, "a.json", " [0 ]  \n\n", texts("a.json:  [0,\n" + one + "\n]\n")},
		{asJSON + appending, "a.json", "[]", texts("a.json: [\n" + one + "\n]\n")},
		{asJSON + appending, "a.json", "[0][1]", texts("a_T.json: [0][1]", "a.json: [\n"+one+"\n]\n")},
	} {
		r := newRig(t, c.properties)
		r.add(c.name, c.before)
		r.start(false).write(one)
		r.expect(c.want...)
	}
}

func TestValuesInAPath(t *testing.T) {
	for key, want := range map[string]string{
		`"/north//kiln"`:                      "north/kiln.csv",
		`"../../x"`:                           "%2E./%2E./x.csv",
		`"a\\b%\n\u0000é"`:                    "a%5Cb%25%0A%00é.csv",
		`1e11`:                                "100000000000.csv",
		`null`:                                "_missing.csv",
		`""`:                                  "_missing.csv",
		`"a/"`:                                "a/_missing.csv",
		`"private/a"`:                         "private%2Fa~H.csv",
		`"` + strings.Repeat("é", 200) + `"`:  strings.Repeat("é", 99) + "~H.csv",
		`"` + strings.Repeat("a/", 17) + `b"`: strings.Repeat("a%2F", 17) + "b~H.csv",
	} {
		for _, path := range texts(`{{.k}}.csv`, `{{(.k)}}.csv`) { // the direct way, and text/template's
			r := started(t, `"path":"`+path+`","dataTemplate":"x"`)
			r.write(`{"k":` + key + `}`)
			r.expect(want + ": x\n")
		}
	}
}

func TestAPathThatCannotBeUsedLosesNoRow(t *testing.T) {
	r, outside := started(t, `"path":"{{.k}}","dataTemplate":"{{.k}}"`), t.TempDir()
	require.NoError(t, os.Symlink(outside, r.path("link")))
	r.beside(`"path":"theirs"`).write(one)
	for range 2 {
		r.write(`{"k":"a"}`, `{"k":"a/b"}`, `{"k":"c/d"}`, `{"k":"c"}`, `{"k":"link/x"}`, `{"k":"theirs"}`)
		r.restart()
	}
	r.expect("a: a\na\n", "a%2Fb~H: a/b\na/b\n", "c/d: c/d\nc/d\n", "c~H: c\nc\n", "link%2Fx~H: link/x\nlink/x\n",
		"theirs: "+one+"\n", "theirs~H: theirs\ntheirs\n")
}

func TestSpellingsOfAPathAreOneFile(t *testing.T) {
	r := started(t, `"path":"x/a"`)
	assert.Equal(t, r.action.Exclusive, r.beside(`"path":"`+r.root+`/x/../x//a"`).action.Exclusive)
	assert.NotEqual(t, r.action.Exclusive, r.beside(`"path":"x/b"`).action.Exclusive)
}

func TestLimits(t *testing.T) {
	r := newRig(t, `"path":"{{.n}}","fileType":"csv","hasHeader":true`)
	r.limits = Limits{OpenFiles: 2, Paths: 3}
	r.boot()
	r.start(false).write(one, two, three)
	r.write(one, two, three)
	assert.Equal(t, 2, r.sink.byUse.Len())
	r.expect("1: n\n1\n1\n", "2: n\n2\n2\n", "3: n\n3\n3\n")
	r.write(four)
	r.expect("1_T: n\n1\n1\n", "2: n\n2\n2\n", "3: n\n3\n3\n", "4: n\n4\n")
}

func TestTrickledRowsStillCompress(t *testing.T) {
	for method, name := range map[string]string{"gzip": "a.gz", "zstd": "a.zst"} {
		r := started(t, `"path":"`+name+`","compression":"`+method+`"`)
		for range manyFrames + 50 {
			r.write(one)
		}
		r.stop()
		r.expect(name + ": " + strings.Repeat(one+"\n", manyFrames+50))
		info, err := os.Stat(r.path(name))
		require.NoError(t, err)
		assert.Less(t, info.Size(), int64(500), method)
	}
}

func TestARowAllocatesNothing(t *testing.T) {
	for _, properties := range texts(asJSON, asCSV, asText, asCSV+`,"fields":["n"]`, `"path":"{{.k}}/{{.odd}}.gz","compression":"gzip"`) {
		r := started(t, properties)
		row, err := value.ParseJSON([]byte(`{"n":1.5,"k":"a,\"b","odd":"50%","m":{"a":[1]}}`), 128, new(value.Arena))
		require.NoError(t, err)
		rows := []value.Value{row}
		assert.Zero(t, testing.AllocsPerRun(5000, func() {
			r.arena.Reset()
			r.batch++
			r.action.Shaper.Shape(r.batch, rows, &r.arena, r)
		}), properties)
	}
}

func TestAClockThatIsSetAgesNoFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // its clock starts in 2000
		r := started(t, asText+`,"rollingCount":1,"maxAge":"1h"`)
		r.write(one)
		r.flush(30 * 365 * 24 * time.Hour)
		assert.Len(t, r.names(), 1)
		r.flush(30*365*24*time.Hour + time.Hour)
		assert.Empty(t, r.names())
	})
}
