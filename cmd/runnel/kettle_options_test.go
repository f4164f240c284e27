package main

import (
	"archive/zip"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestKettleNumbersCanBeInfinite(t *testing.T) {
	t.Parallel()
	f := ranKettle(t, ktr("in>calc>sort>all>large>some", grid("in", "a Number, b Integer", "1;0", "0;0", "-4;0", "9;2", ";0"), textOutput("all"),
		kettleStep("calc", "Calculator", each("calculation", "field_name=q|calc_type=DIVIDE|field_a=a|field_b=b", "field_name=s|calc_type=ADD|field_a=q|field_b=a",
			"field_name=r|calc_type=ROUND_1|field_a=q", "field_name=m|calc_type=ABS|field_a=q", "field_name=root|calc_type=SQUARE_ROOT|field_a=a")),
		kettleStep("sort", "SortRows", each("fields/field", "name=q|ascending=Y")),
		kettleStep("large", "FilterRows", nested("compare/condition", leaf("q", ">", "Number", "5"))), textOutput("some", "file/fast_dump=Y|fields/field/name=q")))
	assert.Equal(t, "a;b;q;s;r;m;root\n;0;;;;;\n-4.0;0;-∞;-∞;-∞;∞;NaN\n9.0;2;4.5;13.5;5.0;4.5;3.0\n1.0;0;∞;∞;∞;∞;1.0\n0.0;0;NaN;NaN;NaN;NaN;0.0\n", f.read("all"))
	assert.Equal(t, "q\nInfinity\nNaN\n", f.read("some"))

	f.write("t.ktr", ktr("in>calc", grid("in", "a Integer", "0"), kettleStep("calc", "Calculator", each("calculation", "field_name=q|calc_type=DIVIDE|field_a=a|field_b=a"))+
		textOutput("out")+each("order/hop", "from=calc|to=out")))
	f.run(1, "division by zero", "t.ktr")
}

func zipOf(t *testing.T, contents ...string) string {
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	for i, content := range contents {
		file, err := archive.Create(strings.Repeat("a", i+1))
		require.NoError(t, err)
		_, err = file.Write([]byte(content))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return packed.String()
}

func TestKettleReadsSubfoldersAndZip(t *testing.T) {
	t.Parallel()
	f := ranKettle(t, ktr("deep>a packed>b", textOutput("a"), textOutput("b"),
		kettleStep("deep", "TextFileInput", "fields/field/name=k", nested("file", tags(`name=.|filemask=.*\.txt|include_subfolders=Y`))),
		kettleStep("packed", "TextFileInput", "fields/field/name=k|header=Y", nested("file", tags("name=in.zip|compression=Zip")))),
		"1.txt", "1;x\n", "d/2.txt", "2\n", "d/e/3.txt", "3\n", "d/e/4.csv", "4\n", "in.zip", zipOf(t, "k\nz\n"), "a", "from the run before")
	assert.Equal(t, "k\n1\n2\n3\n", f.read("a"))
	assert.Equal(t, "k\nz\n", f.read("b"))

	f.write("in.zip", zipOf(t, "k\nx\n", "k\ny\n"))
	f.run(1, "expected one file in the zip archive, and there are 2", "t.ktr")
	f.write("t.ktr", strings.Replace(f.read("t.ktr"), "<file><name>a<", "<file><name>d/2.txt<", 1))
	f.run(1, "is both read and written", "t.ktr")
}

func TestKettleGeneratesRowsWithoutEnd(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "ticks.ktr", ktr("in>keep>out",
		kettleStep("in", "RowGenerator", "never_ending=Y|interval_in_ms=5|row_time_field=now|last_time_field=before", each("fields/field", "name=k|nullif=x")),
		kettleStep("keep", "FilterRows", nested("compare/condition", tags("leftvalue=before|function=<=|rightvalue=now"))),
		textOutput("out", "file/name=ticks|file/splitevery=3|fields/field/name=k")))
	f.run(1, "never ends, so it needs a daemon", "ticks.ktr")
	s := newSite(t)
	s.expect(0, "imported 1 rule", "import", f.path("ticks.ktr"))
	s.awaitLines("ticks_1", "k", "x", "x")
}

func TestKettleFilesWrittenByHand(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "in file.csv", "1,2,3,a,Y\n4,5,6,b,N\n", "sub/inner.ktr", ktr("i>o", kettleStep("i", "MappingInput"), kettleStep("o", "MappingOutput")),
		"sub/t.ktr", ktr("in>calc>map>label>out>keep>group>totals calc>bad",
			kettleStep("in", "CsvInput", "filename=file://${user.dir}/in%20file.csv|encoding=ISO8859_1",
				each("fields/field", "name=a`b", "name=a'b", "name=~1|type=Integer", "name=k", "name=on|type=Boolean")),
			kettleStep("calc", "Calculator", each("calculation", "field_name=u|calc_type=upper_case|field_a=k")), textOutput("bad"),
			each("step_error_handling/error", "source_step=calc|target_step=bad|is_enabled=Y"), kettleStep("map", "SimpleMapping", "filename=inner.ktr"),
			kettleStep("label", "ValueMapper", "field_to_use=~1|target_field=l|non_match_default=other", each("fields/field", "source_value=3|target_value=x")),
			kettleStep("out", "TextFileOutput", "file/name=out"), kettleStep("keep", "FilterRows", nested("compare/condition", tags("leftvalue=k|function=is not null"))),
			kettleStep("group", "GroupBy", each("fields/field", "aggregate=n|subject=k|type=count_all", "aggregate=m|subject=on|type=MAX")), textOutput("totals")))
	f.run(0, "done", "-file=sub/t.ktr", "-safemode", "-level=Loud")
	assert.Equal(t, "1;2;3;a;Y;A;x\r\n4;5;6;b;N;B;other\r\n", f.read("out"))
	assert.Equal(t, "n;m\n2;Y\n", f.read("totals"))
	assert.Empty(t, f.read("bad"))
}

func TestKettleValueMapperOnText(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string]string{
		"":                               "x\n\nc\n\n",
		"non_match_default=d":            "x\n\nd\n\n",
		"target_field=m":                 "a;x\nb;\nc;\n;\n",
		"fields/field/target_value=none": "x\n\nc\nnone\n",
	} {
		f := ranKettle(t, ktr("in>map>out", grid("in", "k String", "a", "b", "c", ""), textOutput("out", "header=N"),
			kettleStep("map", "ValueMapper", "field_to_use=k", settings, each("fields/field", "source_value=a|target_value=x", "source_value=b"))))
		assert.Equal(t, want, f.read("out"), settings)
	}
}

func TestKettleRefusesWhatWouldBeAmbiguous(t *testing.T) {
	t.Parallel()
	for want, step := range map[string]string{
		"k is listed twice":        kettleStep("s", "SelectValues", each("fields/field", "name=k", "name=K")),
		"with {{ is not supported": textOutput("s", "file/name=a{|file/SpecifyFormat=Y|file/date_time_format='{.k}}'"),
	} {
		newFolder(t, "t.ktr", ktr("in>s", grid("in", "k String"), step)).run(1, want, "t.ktr")
	}
}

func TestAKettleJobFollowsHopsInTheirOrder(t *testing.T) {
	t.Parallel()
	write := func(text string) string {
		return ktr("in>out", grid("in", "k String", text), textOutput("out", "header=N|file/append=Y"))
	}
	job := nested("job", each("entries/entry", "name=Start|type=SPECIAL|start=Y", "name=a|type=TRANS|filename=a.ktr", "name=b|type=TRANS|filename=b.ktr", "name=c|type=TRANS|filename=c.ktr")+
		each("hops/hop", "from=START|to=a", "from=a|to=b|unconditional=Y", "from=a|to=c|evaluation=Y"))
	f := newFolder(t, "j.kjb", job, "a.ktr", write("a"), "b.ktr", write("b"), "c.ktr", write("c"))
	f.run(0, "done", "j.kjb")
	assert.Equal(t, "a\nb\nc\n", f.read("out"))
	f.write("j.kjb", strings.Replace(job, "START<", "Begin<", 1))
	f.run(1, `from: there is no entry "Begin"`, "j.kjb")
}

func TestKettleReadsSeveralFilesInTurn(t *testing.T) {
	t.Parallel()
	var long strings.Builder
	for i := range 30_000 {
		fmt.Fprintln(&long, i)
	}
	f := ranKettle(t, ktr("in>out>both", textOutput("out", "header=N|fields/field/name=k"), textOutput("both", "header=N"),
		kettleStep("in", "TextFileInput", "fields/field/name=k|rownum=Y|rownumByFile=Y|rownum_field=nr", nested("file", tags("name=z|name=a")))),
		"z", long.String(), "a", "last\n")
	assert.Equal(t, long.String()+"last\n", f.read("out"))
	assert.True(t, strings.HasSuffix(f.read("both"), "29999;30000\nlast;1\n"))
}

func TestAPrintedTranslationKeepsItsText(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "t.ktr", ktr("in>map>out", grid("in", "${k} String", "${HOME}", "$${PATH}"), textOutput("out"),
		kettleStep("map", "ValueMapper", "field_to_use=${k}", each("fields/field", "source_value=${HOME}|target_value=${USER}"))))
	var printed screen
	require.Zero(t, execute(t.Context(), &printed, "import", "--print", f.path("t.ktr")))
	f.write("t.json", printed.String())
	f.run(0, "done", "t.json")
	assert.Equal(t, "${k}\n${USER}\n$${PATH}\n", f.read("out"))
}
