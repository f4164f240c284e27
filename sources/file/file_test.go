package file

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/compress"
	"runnel/internal/props"
	"runnel/internal/testkit"
	"runnel/sql"
)

const (
	one, two, three, four = `{"n":1}`, `{"n":2}`, `{"n":3}`, `{"n":4}`

	follow = `"follow":true`
)

func lines(rows ...string) string { return strings.Join(rows, "\n") + "\n" }

func packed(method, text string) string { return string(compress.Append(method, nil, []byte(text))) }

func TestOnce(t *testing.T) {
	const delimited, binary = `() WITH (DATASOURCE="a", FORMAT="delimited"`, `() WITH (DATASOURCE="a", FORMAT="binary")`
	for _, c := range []struct{ stream, settings, file, want string }{
		{"a", "", "[" + one + ",\n" + two + "]", one + "|" + two},
		{"a", "", one + "\r" + two + "\r", one + "|" + two},
		{"a", "", packed("zstd", "n\n1\n") + packed("zstd", "2"), one + "|" + two},
		{"a", `"decompression":"zlib"`, packed("zlib", one), one},
		{"a", "", "\xff\xfen\x00\n\x001\x00", one},
		{"a", "", "\uFEFFReport\r\nd;t\r\n\r\nkiln;61,5\r\n", `{"d":"kiln","t":61.5}`},
		{"a", `"encoding":"latin1"`, "u\n\xb0C\n", `{"u":"°C"}`},
		{"a", `"fileType":"CSV","hasHeader":false`, "1,x\n", `{"cols0":1,"cols1":"x"}`},
		{"a", `"columns":["a","b"]`, "x,y\n", `{"a":"x","b":"y"}`},
		{"a", `"columns":["a","b"],"hasHeader":true`, "c,d\nx,y\n", `{"c":"x","d":"y"}`},
		{"a", `"ignoreStartLines":2,"ignoreEndLines":2`, "by me\n\n" + lines(one, two, "the", "end"), one + "|" + two},
		{delimited + `, DELIMITER=" ")`, "", "id name\n1 John\n", `{"id":1,"name":"John"}`},
		{delimited + ")", `"fileType":"lines"`, "x,\"y\nz\"\n", `{"col0":"x","col1":"y\nz"}`},
		{binary, `"fileType":"lines"`, "a b\r\n\n\xff\n", "a b|\xff"},
		{binary, "", "a\nb", "a\nb"},
		{
			`(s STRING, f FLOAT, i BIGINT, a ARRAY(BIGINT)) WITH (DATASOURCE="a")`, "", "s;f;i;a;day\n1.50;61,5;007;[1];01/02/2024\ntrue;;12E3;;\nx;off;1;;\n",
			`{"s":"1.50","f":61.5,"i":7,"a":[1]}|{"s":"true","f":null,"i":12000,"a":null}|` +
				`a:4: column f: expected float, not text "off"; the row is "{\"s\":\"x\",\"f\":\"off\",\"i\":1,\"a\":null}"`,
		},
		{`(s STRING, n BIGINT) WITH (DATASOURCE="a")`, `"hasHeader":false`, "1,2\n", `{"s":"1","n":2}`},
		{"a", "", lines(one, `{"n":"`+strings.Repeat("x", 3<<20)+`"}`, two) + `{"n"`, one + "|a:2: the row is larger than limits.payloadSize, 1048576 bytes|" +
			two + "|a:4: the file ends inside a row, so it may be cut short"},
	} {
		withRig(t, c.stream, c.settings, func(r *rig) {
			r.write("a", c.file)
			assert.Equal(t, c.want, strings.Join(r.pass(0), "|"), "%.100q", c.file)
			assert.True(t, r.ended, r.problem())
		})
	}
}

func TestRefusals(t *testing.T) {
	r := newRig(t)
	for _, c := range [][3]string{
		{"../a", "", "outside the file roots"},
		{"private/*", "", "the daemon's own files"},
		{"", "", "DATASOURCE: expected"},
		{"**/a", "", "a glob can have"},
		{"a", `"fileType":"parquet"`, "is not one of"},
		{"a", `"encoding":"klingon"`, "encoding: unknown name"},
		{"a", `"actionAfterRead":3`, "actionAfterRead: expected"},
		{"a", `"actionAfterRead":2`, "moveTo is required"},
		{"in/*", `"actionAfterRead":2,"moveTo":"in"`, "the folder that is read"},
		{"a", `"actionAfterRead":2,"moveTo":"../out"`, "outside the file roots"},
	} {
		assert.ErrorContains(t, r.configure(c[0], c[1]), c[2])
	}
}

func TestALinkOutOfTheRootsIsNotRead(t *testing.T) {
	withRig(t, "in", "", func(r *rig) {
		r.write("private/secret", lines(two))
		r.write("in/b", lines(one))
		require.NoError(t, os.Symlink(r.path("private/secret"), r.path("in/a")))
		require.NoError(t, os.Symlink("b", r.path("in/current")))
		r.expect(one)
		assert.Contains(t, r.problem(), "the daemon's own files")
	})
}

func TestAMissingFileIsAwaited(t *testing.T) {
	withRig(t, "a", "", func(r *rig) {
		r.expect()
		assert.Equal(t, "there is no file a", r.problem())
		r.write("a", one)
		r.expect(one)
		assert.True(t, r.ended)
	})
}

func TestADoubtHoldsUpOnlyItsFile(t *testing.T) {
	withRig(t, "*.csv", "", func(r *rig) {
		r.write("a.csv", "day\n01/01/2024\n01/02/2024\n")
		r.write("b.csv", "n\n1\n")
		r.expect(`{"day":"2024-01-01"}`, one)
		assert.Equal(t, "a.csv:3: 01/02/2024 could have the day or the month first; set dateOrder to dmy or mdy", r.problem())
		assert.False(t, r.ended)
		r.stop()
		require.NoError(t, r.configure("*.csv", `"dateOrder":"dmy"`))
		r.expect(`{"day":"2024-02-01"}`)
		assert.True(t, r.ended)
	})
}

func TestOrder(t *testing.T) {
	withRig(t, "in", `"follow":false`, func(r *rig) {
		names := []string{"a.log.10.gz", "a.log.2", "a.log", "b_1699888888000.json.gz", "b_1699888888001.json.gz", "b.json.gz", "c"}
		for i, name := range append(names, ".hidden", "d.part", "sub/e") {
			r.write("in/"+name, fmt.Sprintf(`{"n":%d}`, i))
		}
		r.expect(testkit.Numbered(0, len(names))...)
	})
}

func TestIntervals(t *testing.T) {
	withRig(t, "a", `"interval":"1m","sendInterval":"2s"`, func(r *rig) {
		r.write("a", lines(one, two))
		for range 2 {
			assert.Equal(t, []string{one}, r.pass(time.Second))
			assert.Equal(t, []string{two}, r.pass(59*time.Second-time.Millisecond))
		}
	})
	withRig(t, "in", `"interval":"9s"`, func(r *rig) {
		r.write("in/a", lines(one))
		r.write("in/b", lines(two))
		r.expect(one, two)
		r.add("in/b", lines(three))
		r.expect(two, three)
		r.expect()
	})
}

func TestFollowing(t *testing.T) {
	// Each begins when one has been read from a.log, and two has not.
	for name, roll := range map[string]func(*rig){
		"rolled":  func(r *rig) { r.rename("a.log", "a.log.1") },
		"renamed": func(r *rig) { r.rename("a.log", "old") },
		"dated":   func(r *rig) { r.rename("a.log", "a-2024-03-25T10-00-00.000.log") },
		"packed":  func(r *rig) { r.write("a.log.1.gz", packed("gzip", r.content("a.log"))); r.remove("a.log") },
		"copied":  func(r *rig) { r.write("a.log-20240325", r.content("a.log")) },
		"emptied": func(r *rig) { r.rows = r.pass(time.Second) },
		"packed slowly": func(r *rig) {
			whole := packed("gzip", r.content("a.log"))
			r.remove("a.log")
			r.write("a.log.1.gz", whole[:12])
			r.rows = r.pass(2 * time.Second)
			r.add("a.log.1.gz", whole[12:])
		},
		"hidden for a look": func(r *rig) {
			r.rename("a.log", "../hidden")
			r.stop()
			r.write("a.log", lines(three))
			r.rows = r.pass(0)
			r.rename("../hidden", "a.log.1")
		},
		"copied slowly": func(r *rig) {
			r.write("a.log.1", r.content("a.log"))
			r.rows = r.pass(time.Second)
		},
	} {
		for _, restart := range []bool{false, true} {
			t.Run(fmt.Sprint(name, restart), func(t *testing.T) {
				withRig(t, "a.log", follow, func(r *rig) {
					r.write("a.log.7", lines(`{"old":true}`))
					r.write("a.log", one+"\n"+two[:3])
					r.expect(one)
					if restart {
						r.stop()
					}
					r.add("a.log", two[3:]+"\n")
					roll(r)
					r.write("a.log", lines(three, four))
					r.expect(two, three, four)
					r.rename("a.log.7", "a.log.8")
					r.expect()
					appends := r.appends
					r.pass(time.Minute)
					assert.Equal(t, appends, r.appends, "idle")
					assert.Empty(t, r.problem())
				})
			})
		}
	}
}

func TestARolledFileThatIsPackedLaterIsNotReadAgain(t *testing.T) {
	withRig(t, "in", "", func(r *rig) {
		r.write("in/a.csv", "n\n1\n")
		r.write("in/b.csv", "n\n1\n")
		r.expect(one, one)
		whole := packed("zstd", "n\n1\n")
		r.write("in/a.csv.zst", whole[:5])
		assert.Empty(t, r.pass(2*time.Second))
		r.write("in/a.csv.zst", whole)
		r.remove("in/a.csv")
		r.write("in/.new", "n\n1\n2\n")
		r.rename("in/.new", "in/b.csv")
		r.expect(two)
		r.remove("in/b.csv")
		r.expect()
		assert.Len(t, r.positions, 1)
	})
}

func TestAFileThatIsCutBackIsGivenTimeToGrowAgain(t *testing.T) {
	withRig(t, "a", follow, func(r *rig) {
		r.write("a", lines(one, two))
		r.expect(one, two)
		r.write("a", lines(one))
		assert.Empty(t, r.pass(2*time.Second))
		r.add("a", lines(two, three))
		r.expect(three)
		r.write("a", lines(one))
		r.expect(one)
	})
}

func TestAnUnfinishedLastLine(t *testing.T) {
	withRig(t, "a.csv", follow, func(r *rig) {
		r.write("a.csv", "n")
		r.expect()
		r.add("a.csv", "\n1")
		r.expect()
		r.add("a.csv", "2\n3")
		r.expect(`{"n":12}`)
		r.rename("a.csv", "a.csv.1")
		r.expect(three)
	})
	withRig(t, "in", "", func(r *rig) {
		r.write("in/a", "n\n1")
		r.write("in/b", two[:3])
		assert.Empty(t, r.pass(2*time.Second))
		r.expect(one, "in/b:1: the file ends inside a row, so it may be cut short")
		r.add("in/a", "0\n3\n")
		r.add("in/b", two[3:])
		r.expect("in/a:2: this line had been read when more was added to it; set follow to true", three, two)
	})
}

func TestItGoesOnAfterAnyBatch(t *testing.T) {
	const count = 30_000
	want := testkit.Numbered(0, count)
	table := "n\n" + strings.NewReplacer(`{"n":`, "", "}", "").Replace(lines(want...))
	for _, file := range []string{lines(want...), "\uFEFF" + table, "[" + strings.Join(want, ",") + "]", packed("gzip", table), packed("zstd", table)} {
		withRig(t, "a", "", func(r *rig) {
			r.write("a", file)
			var got []string
			for !r.ended {
				r.room = 1
				got = append(got, r.pass(0)...)
				r.stop()
			}
			assert.Greater(t, r.appends, 2)
			assert.True(t, lines(want...) == lines(got...), "%.20q", file)
		})
	}
}

func TestDeleting(t *testing.T) {
	withRig(t, "in", `"actionAfterRead":1`, func(r *rig) {
		r.onSync = func() error { return errors.New("no disk") }
		r.write("in/a", lines(one))
		r.expect(one)
		assert.Equal(t, "in/a is kept, since its rows are not durable: no disk", r.problem())
		r.stop()
		r.onSync = func() error { return nil }
		r.expect()
		assert.Empty(t, r.names("in"))

		r.write("in/a", lines(one))
		r.write("in/b", lines(`{"n" 2}`, three))
		rows := r.pass(time.Minute)
		require.Len(t, rows, 3)
		assert.Regexp(t, `^in/b:1: invalid JSON.*; the row is "\{\\"n\\" 2\}"$`, rows[1])
		assert.Equal(t, []string{"b"}, r.names("in"))
		assert.Equal(t, "in/b is not deleted, since a line of it could not be read", r.problem())

		second := r.start(r, false)
		defer second.Stop()
		r.expect()
		assert.Contains(t, second.Status().Problem, `SHARED="true"`)
	})
}

func TestATableIsReadOnceAndItsFilesAreKept(t *testing.T) {
	withRig(t, "in", "", func(r *rig) {
		r.write("in/a", lines(one))
		var err error
		r.start, err = r.kind.Check(&sql.Stream{IsTable: true, Options: sql.StreamOptions{Datasource: "in"}},
			props.Set{"interval": props.JSON(1000), "actionAfterRead": props.JSON(remove)})
		require.NoError(t, err)
		for range 2 {
			r.ended = false
			r.expect(one)
			assert.True(t, r.ended)
			r.stop()
		}
	})
}

func TestATableThatIsReloadedWaitsForItsFileToBeWritten(t *testing.T) {
	withRig(t, "a", "", func(r *rig) {
		var err error
		r.start, err = r.kind.Check(&sql.Stream{IsTable: true, Options: sql.StreamOptions{Datasource: "a"}}, props.Set{"interval": props.JSON(1000)})
		require.NoError(t, err)
		r.write("a", "")
		assert.Empty(t, r.pass(2*time.Second))
		r.add("a", lines(one, two))
		assert.Equal(t, []string{one, two}, r.pass(2*time.Second), "though it has not yet rested")
		assert.True(t, r.ended)
	})
}

func TestMovingOverwritesNothing(t *testing.T) {
	withRig(t, "a.json", `"actionAfterRead":2,"moveTo":"done"`, func(r *rig) {
		r.write("done/a.json", "earlier")
		r.write("a.json", lines(one))
		r.expect(one)
		assert.True(t, r.ended)
		assert.Equal(t, "earlier", r.content("done/a.json"))
		assert.Equal(t, lines(one), r.content("done/a_2.json"))
		assert.NoFileExists(t, r.path("a.json"))
	})
}
