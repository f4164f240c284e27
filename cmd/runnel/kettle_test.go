package main

import (
	"compress/gzip"
	"fmt"
	"html"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// tags writes elements from "a=1|b/c=2". What begins with < is XML already.
func tags(list ...string) string {
	var xml strings.Builder
	for _, settings := range list {
		if settings == "" || settings[0] == '<' {
			xml.WriteString(settings)
			continue
		}
		for setting := range strings.SplitSeq(settings, "|") {
			path, text, _ := strings.Cut(setting, "=")
			xml.WriteString(nested(path, html.EscapeString(text)))
		}
	}
	return xml.String()
}

func nested(path, content string) string {
	tag, rest, goesOn := strings.Cut(path, "/")
	if goesOn {
		content = nested(rest, content)
	}
	return "<" + tag + ">" + content + "</" + tag + ">"
}

// each writes an element at a path for each list of settings.
func each(path string, lists ...string) (xml string) {
	for _, settings := range lists {
		xml += nested(path, tags(settings))
	}
	return xml
}

func kettleStep(name, kind string, settings ...string) string {
	return nested("step", tags("name="+name+"|type="+kind)+tags(settings...)) + "\n"
}

// ktr takes hops as "a>b>c b>d".
func ktr(hops string, parts ...string) string {
	var order string
	for _, chain := range strings.Fields(hops) {
		names := strings.Split(chain, ">")
		for i := range names[1:] {
			order += each("hop", "from="+names[i]+"|to="+names[i+1])
		}
	}
	return nested("transformation", nested("order", order)+"\n"+strings.Join(parts, ""))
}

// grid is a DataGrid of fields such as "id Integer", and of lines with ; between their items.
func grid(name, fields string, lines ...string) string {
	var xml string
	for field := range strings.SplitSeq(fields, ", ") {
		words := append(strings.SplitN(field, " ", 3), "")
		xml += each("fields/field", "name="+words[0]+"|type="+words[1]+"|format="+words[2])
	}
	for _, line := range lines {
		xml += each("data/line", "item="+strings.ReplaceAll(line, ";", "|item="))
	}
	return kettleStep(name, "DataGrid", xml)
}

// textOutput writes to the file of its name.
func textOutput(name string, settings ...string) string {
	return kettleStep(name, "TextFileOutput", tags(settings...), "separator=;|header=Y|format=UNIX|file/name="+name)
}

func ranKettle(t *testing.T, transformation string, files ...string) *folder {
	t.Helper()
	f := newFolder(t, append(files, "t.ktr", transformation)...)
	f.run(0, "done", "t.ktr")
	return f
}

func leaf(left, function, kind, text string) string {
	return tags("leftvalue=" + left + "|function=" + function + "|value/type=" + kind + "|value/text=" + text)
}

func TestKettleSteps(t *testing.T) {
	t.Parallel()
	people := grid("in", "id Integer, Name String, pay Number, born Date yyyy-MM-dd",
		"1;ann;10.5;1990-01-31", "2;Bo;;1985-07-04", "3;ANN;4;", "4;;7.25;2000-02-29")
	calc := func(lines ...string) string { return each("calculation", lines...) }
	only := func(names ...string) string { return each("fields/field", names...) }
	for name, c := range map[string]struct{ in, kind, settings, out, want string }{
		"default masks": {people, "Dummy", "", "",
			"id;Name;pay;born\n1;ann;10.5;1990-01-31\n2;Bo;;1985-07-04\n3;ANN;4.0;\n4;;7.25;2000-02-29\n"},
		"constants": {kettleStep("in", "RowGenerator", "limit=2", only("name=n|type=Number|length=5|precision=2|nullif=3.5", "name=i|type=Integer|length=5|nullif=42")),
			"Constant", only("name=N|type=Boolean|nullif=yes", "name=d|type=Date|nullif=2024/03/01 10:00:00.250", "name=s|type=String|nullif=${x}\"\\"), "",
			"n;i;N_1;d;s\n" + strings.Repeat(" 003.50; 00042;N;2024/03/01 10:00:00.250;${x}\"\\\n", 2)},
		"mapped in place": {people, "ValueMapper", tags("field_to_use=ID", only("source_value=1|target_value=9", "source_value=1|target_value=10", "source_value=2")),
			only("name=id"), "id\n10\n\n3\n4\n"},
		"mapped to a new field": {people, "ValueMapper", tags("field_to_use=pay|target_field=m|non_match_default=other", only("source_value=4.0|target_value=four", "target_value=none")),
			only("name=m"), "m\nother\nnone\nfour\nother\n"},
		"selected": {people, "SelectValues", nested("fields", each("field", "name=name|rename=id", "name=id|rename=name", "name=id|rename=gone")+tags("select_unspecified=Y")+
			each("remove", "name=gone")+each("meta", "name=pay|type=Integer", "name=born|rename=b|type=String|conversion_mask=d MMM yy")), "",
			"id;name;b;pay\nann;1;31 Jan 90;11\nBo;2;4 Jul 85;\nANN;3;;4\n;4;29 Feb 00;7\n"},
		"arithmetic": {grid("in", "a Integer, b Integer, x Number", "7;2;-2.345", "-5;;2.5"), "Calculator", calc(
			"field_name=q|calc_type=DIVIDE|field_a=a|field_b=b|value_type=Number", "field_name=two|calc_type=CONSTANT|field_a=2|value_type=Integer|remove=Y",
			"field_name=r|calc_type=ROUND_2|field_a=x|field_b=two", "field_name=s|calc_type=ROUND_STD_2|field_a=x|field_b=two",
			"field_name=p|calc_type=PERCENT_1|field_a=b|field_b=a", "field_name=n|calc_type=NVL|field_a=b|field_b=x", "field_name=m|calc_type=MULTIPLY|field_a=a|field_b=x",
			"field_name=h|calc_type=COMBINATION_2|field_a=a|field_b=two", "field_name=d|calc_type=DIVIDE|field_a=x|field_b=two"), "",
			"a;b;x;q;r;s;p;n;m;h;d\n7;2;-2.345;3.0;-2.34;-2.35;28;2;-14;7;-1.1725\n-5;;2.5;;2.5;2.5;;3;-15;5;1.25\n"},
		"text": {grid("in", "s String, n Integer", "aB 1c;2", ";1"), "Calculator", calc(
			"field_name=a|calc_type=ADD|field_a=s|field_b=n", "field_name=i|calc_type=INIT_CAP|field_a=s", "field_name=d|calc_type=GET_ONLY_DIGITS|field_a=s|value_type=Integer",
			"field_name=l|calc_type=STRING_LEN|field_a=s", "field_name=m|calc_type=MULTIPLY|field_a=s|field_b=n"), "",
			"s;n;a;i;d;l;m\naB 1c;2;aB 1c2;Ab 1c;1;5;aB 1caB 1c\n;1;;;;0;\n"},
		"dates": {grid("in", "t Date yyyy-MM-dd HH:mm, n Integer", "2024-02-28 23:30;2"), "Calculator", calc(
			"field_name=l|calc_type=ADD_DAYS|field_a=t|field_b=n", "field_name=h|calc_type=ADD_HOURS|field_a=t|field_b=n|conversion_mask=dd HH",
			"field_name=w|calc_type=DAY_OF_WEEK|field_a=t", "field_name=q|calc_type=QUARTER_OF_DATE|field_a=l", "field_name=z|calc_type=REMOVE_TIME_FROM_DATE|field_a=t",
			"field_name=d|calc_type=DATE_DIFF|field_a=l|field_b=z", "field_name=ms|calc_type=SUBTRACT|field_a=h|field_b=t|value_type=Integer"), "",
			"t;n;l;h;w;q;z;d;ms\n2024-02-28 23:30;2;2024/03/01 23:30:00.000;29 01;4;1;2024/02/28 00:00:00.000;2;7200000\n"},
		"nulls sort first": {people, "SortRows", only("name=name|ascending=Y|case_sensitive=N", "name=pay|ascending=N"), only("name=id"), "id\n4\n1\n3\n2\n"},
		"or else last":     {people, "SortRows", only("name=born|ascending=N"), only("name=id"), "id\n4\n1\n2\n3\n"},
		"sorted unique":    {people, "SortRows", tags("unique_rows=Y", only("name=name|ascending=Y|case_sensitive=N")), only("name=id"), "id\n4\n1\n2\n"},
		"adjacent unique": {grid("in", "k String, v Integer", ";0", "a;1", "A;2", "b;3", "a;4"), "Unique", tags("count_rows=Y|count_field=n", only("name=k")), "",
			"k;v;n\n;0;1\na;1;2\nb;3;1\na;4;1\n"},
		"adjacent groups": {grid("in", "k String, v Integer #", "a;", "a;1", "a;4", "a;4", "b;", "a;7"), "GroupBy", tags("group/field/name=K", only(
			"aggregate=v|subject=v|type=SUM", "aggregate=avg|subject=v|type=AVERAGE", "aggregate=f|subject=v|type=FIRST", "aggregate=fn|subject=v|type=FIRST_INCL_NULL",
			"aggregate=c|subject=v|type=COUNT_ALL", "aggregate=n|type=COUNT_ANY", "aggregate=d|subject=v|type=COUNT_DISTINCT", "aggregate=l|subject=v|type=CONCAT_COMMA",
			"aggregate=p|subject=v|type=PERCENTILE|valuefield=40")), "",
			"k;v;avg;f;fn;c;n;d;l;p\na;9;3;1;;3;4;2;1, 4, 4;3\nb;;;;;0;1;0;;\na;7;7;7;7;1;1;1;7;7\n"},
		"all groups": {grid("in", "k String, v Number", "a;1", "b;2", "a;4"), "MemoryGroupBy", tags("group/field/name=k|give_back_row=Y", only(
			"aggregate=m|subject=v|type=MEDIAN", "aggregate=s|subject=v|type=STD_DEV", "aggregate=x|subject=v|type=MAX")), "", "k;m;s;x\na;2.5;1.5;4.0\nb;2.0;0.0;2.0\n"},
		"all rows": {grid("in", "k String, v Integer", "a;", "a;1", "a;4", "b;2"), "GroupBy", tags("group/field/name=k|all_rows=Y|add_linenr=Y|linenr_fieldname=nr", only(
			"aggregate=s|subject=v|type=SUM", "aggregate=c|subject=v|type=CUM_SUM", "aggregate=a|subject=v|type=CUM_AVG")), "",
			"k;v;s;c;a;nr\na;;5;;;1\na;1;5;1;1.0;2\na;4;5;5;2.5;3\nb;2;2;2;2.0;1\n"},
		"a row for no rows": {grid("in", "k String"), "GroupBy", tags("group/field/name=k|give_back_row=Y", only("aggregate=n|type=COUNT_ANY")), "", "k;n\n;0\n"},
		"no rows":           {grid("in", "k String"), "GroupBy", only("aggregate=n|type=COUNT_ANY"), "", ""},
		"formats": {people, "Dummy", "", tags("enclosure='|enclosure_fix_disabled=N|footer=Y|endedLine=end|format=DOS", only(
			"name=name|length=2|nullif=a;'", "name=pay|format=#,##0.0|decimal=;", "name=id|length=2")),
			"name;pay;id\r\nan;'10;5'; 01\r\nBo;; 02\r\nAN;'4;0'; 03\r\n'a;''';'7;2'; 04\r\nname;pay;id\r\nend"},
		"encoding": {grid("in", "é String", "€→"), "Dummy", "", "encoding=windows-1252|enclosure=\"|enclosure_forced=Y|format=CR", "\"\xe9\"\r\"\x80?\"\r"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := ranKettle(t, ktr("in>step>out", c.in, kettleStep("step", c.kind, c.settings), textOutput("out", c.out)), "out", "stale")
			assert.Equal(t, c.want, f.read("out"))
		})
	}
}

func TestKettleConditions(t *testing.T) {
	t.Parallel()
	group := func(children ...string) string { return each("conditions/condition", children...) }
	one, two, small := leaf("id", "=", "Integer", "1"), leaf("id", "=", "String", "2"), leaf("n", "<", "Number", "5.5")
	conditions := map[string]string{
		leaf("n", "<>", "Integer", "5"): "134", small: "2", leaf("n", ">=", "Integer", "5"): "234", leaf("n", "=", "Integer", ""): "1",
		tags("leftvalue=n|function=>|rightvalue=m"): "24", tags("leftvalue=n|function==|rightvalue=m"): "13", tags("leftvalue=n|function=>=|rightvalue=m"): "1234",
		leaf("s", "IN LIST", "String", `a.c;x\;y;abc`): "12", leaf("n", "IN LIST", "String", "5;70"): "24", leaf("s", "LIKE", "String", "a?c%"): "12",
		leaf("s", "REGEXP", "String", "b"): "", leaf("s", "CONTAINS", "String", "b") + tags("negated=Y"): "234", leaf("s", "ENDS WITH", "String", "C"): "4",
		leaf("d", ">", "Date", "2024/01/01 00:00:00.000"): "3", tags("function=TRUE"): "1234",
		group(one, tags("operator=OR")+two, tags("operator=AND")+small): "2", group(two, tags("operator=XOR")+small, tags("operator=OR NOT")+one): "234",
	}
	hops, parts := "", []string{strings.Replace(grid("in", "id Integer, n Integer, m Number, s String, d Date yyyyMMdd",
		"1;;;abc;", "2;5;;a.c;20240101", "3;6;6;;20240102", "4;70;8;ABC;"), "<type>", "<distribute>N</distribute><type>", 1)}
	wanted := map[string]string{}
	for condition := range conditions {
		out := fmt.Sprint("out", len(wanted))
		wanted[out], hops = condition, hops+fmt.Sprintf(" in>if%s>%[1]s", out)
		parts = append(parts, kettleStep("if"+out, "FilterRows", nested("compare/condition", condition)), textOutput(out, "header=N|format=None|fields/field/name=id"))
	}
	f := ranKettle(t, ktr(hops, parts...))
	for out, condition := range wanted {
		assert.Equal(t, conditions[condition], f.read(out), condition)
	}
}

func TestKettleHops(t *testing.T) {
	t.Parallel()
	ids := func(name string) string { return textOutput(name, "header=N|format=None") }
	f := ranKettle(t, ktr("in>a>both in>b>both both>sort>case case>low case>also case>null case>rest case>never other>both",
		grid("in", "id Integer", "1", "2", "3", "4", "5"), grid("other", "n Integer", "6", ""), ids("a"), ids("b"), kettleStep("both", "Dummy"),
		kettleStep("sort", "SortRows", each("fields/field", "name=id|ascending=Y")), ids("low"), ids("also"), ids("rest"), ids("never"), ids("off"),
		textOutput("null", "header=N", each("fields/field", "name=id|nullif=none")), each("order/hop", "from=in|to=off|enabled=N"),
		kettleStep("case", "SwitchCase", "fieldname=id|case_value_type=Number|default_target_step=rest",
			each("cases/case", "value=1|target_step=low", "value=2.0|target_step=low", "value=2|target_step=also", "target_step=null"))))
	for name, want := range map[string]string{"a": "135", "b": "24", "low": "12", "also": "2", "null": "none\n", "rest": "3456", "never": ""} {
		assert.Equal(t, want, f.read(name), name)
	}
	assert.NoFileExists(t, f.path("off"))
}

func TestKettleReadsText(t *testing.T) {
	t.Parallel()
	f := ranKettle(t, ktr("csv>a text>b fixed>c none>d", textOutput("a"), textOutput("b"), textOutput("c"), textOutput("d"),
		kettleStep("csv", "CsvInput", `filename=${Internal.Entry.Current.Directory}\in.csv|separator=$[09]|enclosure='|header=Y|newline_possible=Y|rownum_field=nr`,
			each("fields/field", "name=n|type=Number|format=#,##0.0|decimal=,|group=.", "name=s|trim_type=both", "name=z|type=String")),
		kettleStep("text", "TextFileInput", `separator=,|enclosure="|escapechar=\|header=Y|nr_headerlines=2|footer=Y|noempty=Y|rownum=Y|rownumByFile=Y|rownum_field=nr`,
			"error_ignored=Y|error_count_field=bad|limit=3", nested("file", tags(`name=logs|filemask=.*\.log|exclude_filemask=c.*`)), each("filters/filter", "filter_string=#|filter_position=0"),
			each("fields/field", "name=k|repeat=Y", "name=n|type=Integer|nullif=-|ifnull=9")),
		kettleStep("fixed", "TextFileInput", "encoding=ISO-8859-1|file/name=fixed.txt|file/type=Fixed",
			each("fields/field", "name=a|position=0|length=2", "name=n|type=Integer|position=2|length=3|trim_type=left|format=#")),
		kettleStep("none", "TextFileInput", "separator=,|file/name=absent|fields/field/name=a")),
		"in.csv", "\ufeffz\tfirst\tsecond\r\n007\t1.234,5\t' it''s\ta\r\nb '\r\n1,50\r\n", "fixed.txt", "\xe9a 12x\nb\n",
		"logs/a.log", "title\nk,n\na\\,b,1\n\n# remark\n,-\ntotal\n", "logs/b.log", "title\nk,n\n\"c,\",x\nd,4\ntotal\n", "logs/c.log", "\n\nno,0\n\n", "logs/a.txt", "\n\nno,0\n\n")
	assert.Equal(t, "n;s;z;nr\n1.234,5;it's\ta\r\nb;007;1\n;;1,50;2\n", f.read("a"))
	assert.Equal(t, "k;n;bad;nr\na,b;1;0;1\na,b;9;0;2\nc,;;1;1\n", f.read("b"))
	assert.Equal(t, "a;n\néa;12\nb ;\n", f.read("c"))
	assert.Empty(t, f.read("d"))
}

//nolint:misspell // Kettle spells it so
func TestKettleWritesFiles(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "t.ktr", ktr("in>part>add>by>log", grid("in", "k String", "x", "y", "x"), textOutput("part", "file/splitevery=3|file/extention=txt"),
		textOutput("add", "file/append=Y"), textOutput("by", "fileNameInField=Y|fileNameField=k|file/extention=csv"),
		kettleStep("log", "WriteToLog", "logmessage=seen|displayHeader=Y|limitRows=Y|limitRowsNumber=1")))
	assert.NotContains(t, f.run(0, "k = x", "t.ktr"), "k = y")
	f.run(0, "done", "t.ktr")
	for name, want := range map[string]string{"part_0.txt": "k\nx\ny\n", "part_1.txt": "k\nx\n", "add": "k\nx\ny\nx\nx\ny\nx\n", "x.csv": "k\nx\nx\n", "y.csv": "k\ny\n"} {
		assert.Equal(t, want, f.read(name), name)
	}
	f.write("t.ktr", ktr("in>by", grid("in", "k String", "a/.b"), textOutput("by", "fileNameInField=Y|fileNameField=k")))
	f.run(1, "begins with a dot", "t.ktr")
}

func TestKettleErrorHops(t *testing.T) {
	t.Parallel()
	handling := func(from, to, more string) string {
		return each("step_error_handling/error", "source_step="+from+"|target_step="+to+"|is_enabled=Y|nr_valuename=nr|fields_valuename=f|codes_valuename=code"+more)
	}
	steps := kettleStep("csv", "CsvInput", "filename=in.csv|separator=,", each("fields/field", "name=a|type=Integer", "name=b|type=Number", "name=d")) +
		kettleStep("date", "SelectValues", each("fields/meta", "name=d|type=Date|conversion_mask=yyyy-MM-dd")) + textOutput("good")
	f := ranKettle(t, ktr("csv>date>once>good csv>unread date>undated once>twice", steps, textOutput("unread"), textOutput("undated"), textOutput("twice"),
		kettleStep("once", "Unique", "reject_duplicate_row=Y|fields/field/name=a"), handling("csv", "unread", ""), handling("date", "undated", ""), handling("once", "twice", "")),
		"in.csv", "1,1,2024-01-01\nx,2,\nx,y,\n4,4,2024-02-30\n1,5,\n")
	assert.Equal(t, "a;b;d\n1;1.0;2024-01-01\n", f.read("good"))
	assert.Equal(t, "a;b;d;nr;f;code\n;2.0;;1;a;CSVINPUT001\n;;;2;a, b;CSVINPUT001\n", f.read("unread"))
	assert.Equal(t, "a;b;d;nr;f;code\n4;4.0;2024-02-30;1;d;SELECT001\n", f.read("undated"))
	assert.Equal(t, "a;b;d;nr;f;code\n1;5.0;;1;a;UNR001\n", f.read("twice"))

	for limit, code := range map[string]int{"|max_errors=1": 1, "|max_errors=2": 0, "|max_pct_errors=66": 1, "|max_pct_errors=67": 0} {
		f.write("t.ktr", ktr("csv>good csv>date", strings.Replace(steps, "<type>Date", "<type>String", 1), handling("csv", "date", limit)))
		f.run(code, []string{"done", "more rows are rejected"}[code], "t.ktr")
	}
	f.write("t.ktr", ktr("csv>date>good", steps))
	f.run(1, `"x" is not a number`, "t.ktr")
}

func TestKettleMappingsAndJobs(t *testing.T) {
	t.Parallel()
	const here = "filename=${Internal.Entry.Current.Directory}/"
	entry := func(settings ...string) string { return nested("entries/entry", tags(settings...)) }
	f := newFolder(t, "etl/add.ktr", ktr("in>sum>out", kettleStep("in", "MappingInput", "fields/field/name=x"), kettleStep("out", "MappingOutput"),
		kettleStep("sum", "Calculator", each("calculation", "field_name=y|calc_type=ADD|field_a=x|field_b=x"))),
		"etl/t.ktr", ktr("in>map>out", each("info/parameters/parameter", "name=N|default_value=1", "name=OUT|default_value=default"),
			kettleStep("in", "RowGenerator", "limit=${N}", each("fields/field", "name=a|type=Integer|nullif=4")), textOutput("out", "file/name=${OUT}"),
			kettleStep("map", "SimpleMapping", here+"add.ktr", nested("mappings",
				nested("input/mapping", tags("rename_on_output=Y")+each("connector", "parent=a|child=x"))+nested("output/mapping", each("connector", "parent=y|child=double"))))),
		"etl/bad.ktr", ktr("", kettleStep("in", "CsvInput", here+"j.kjb|separator=,", each("fields/field", "name=a|type=Integer"))),
		"etl/j.kjb", nested("job", each("parameters/parameter", "name=N|default_value=2")+
			entry("name=start|type=SPECIAL|start=Y")+entry("name=bad|type=TRANS", here+"bad.ktr")+entry("name=ok|type=SUCCESS")+entry("name=mail|type=MAIL")+
			entry("name=not|type=TRANS", here+"t.ktr")+entry("name=rescue|type=TRANS", here+"t.ktr", each("parameters/parameter", "name=OUT|value=rescued${N}"))+
			each("hops/hop", "from=start|to=bad|unconditional=Y", "from=bad|to=not|evaluation=Y", "from=bad|to=rescue|evaluation=N", "from=rescue|to=ok|evaluation=Y", "from=ok|to=mail|enabled=N")))
	f.run(0, "done", "-file=etl/j.kjb", "-param:N=3")
	assert.Equal(t, "a;double\n4;8\n4;8\n4;8\n", f.read("rescued3"))
	assert.NoFileExists(t, f.path("default"))
	f.run(1, `there is no parameter "OUTPUT"`, "etl/t.ktr", "--param", "OUTPUT=x")

	s := newSite(t)
	f.write("job.json", s.expect(0, `"onFailure"`, "import", "--print", f.path("etl/j.kjb")))
	f.run(0, "done", "job.json")
	assert.Equal(t, "a;double\n4;8\n4;8\n", f.read("rescued2"))
	s.expect(1, "is a job", "import", f.path("etl/j.kjb"))
}

func TestKettleTables(t *testing.T) {
	t.Parallel()
	f := newFolder(t, "t.ktr", ktr("in>half>out>text", each("connection", "name=db|type=SQLITE|database=a.db"), textOutput("text"),
		kettleStep("in", "TableInput", "connection=db|sql=SELECT *, n + 1 AS next FROM a|limit=2"),
		kettleStep("half", "Calculator", each("calculation", "field_name=q|calc_type=DIVIDE|field_a=N|field_b=next")),
		kettleStep("out", "TableOutput", "connection=db|table=b|specify_fields=Y", each("fields/field", "column_name=n|stream_name=s", "column_name=s|stream_name=at"))))
	db := f.database("a.db", `CREATE TABLE a (n INT, x REAL, s TEXT, at DATETIME); CREATE TABLE b (n DEFAULT 'unset', s);
		INSERT INTO a VALUES (7, 2, '', '2024-03-01 10:00:00'), (1, NULL, 'b', NULL), (0, 0, 'c', NULL)`)
	f.run(0, "done", "t.ktr")
	assert.Equal(t, "n;x;s;at;next;q\n7;2.0;;2024/03/01 10:00:00.000000000;8;0\n1;;b;;2;0\n", f.read("text"))
	assert.JSONEq(t, `[[null,"2024-03-01 10:00:00.000000"],["b",null]]`, f.query(db, "SELECT json_group_array(json_array(n, s)) FROM b"))
}

func TestTheKettleExample(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	example, err := os.ReadFile(exampleFlows + "/orders.ktr")
	require.NoError(t, err)
	// Over REST the database is not asked for its types.
	rule := s.must("POST", "/kettle/translate?REJECTED=other", string(example))
	for file, rejected := range map[string]string{"orders.ktr": "rejected.txt", "rule.json": "other.txt"} {
		f := examplesCopy(t)
		f.write("rule.json", rule)
		db := f.database("orders.db", f.read("orders-tables.sql"))
		f.run(0, "done", file)
		assert.Equal(t, "1 Ada 19.5 paid, 3 Bo 120.5 shipped, 5 Di 8.75 unknown",
			f.query(db, `SELECT string_agg(concat_ws(' ', id, customer, amount, status), ', ' ORDER BY id) FROM clean_orders`))
		assert.Equal(t, "id;customer;amount;status\n2;;7.25;N\n4;Cy;-3.5;N\n", f.read(rejected))
	}
	status, reply := s.call("POST", "/kettle/translate", ktr("", kettleStep("m", "Mapping", "filename="+exampleFlows+"/orders.ktr")))
	assert.Equal(t, 400, status)
	assert.Contains(t, reply, "it needs another file")

	f := newFolder(t, "copy.ktr", ktr("in>out", grid("in", "a Integer", "1"), textOutput("out", "file/name=${TO}")))
	s.expect(0, "imported 1 rule", "import", f.path("copy.ktr"), "--param", "TO=imported")
	s.awaitLines("imported", "a", "1")
}

func TestAKettleMappingWithSeveralEnds(t *testing.T) {
	t.Parallel()
	inner := ktr("left>x right>y", kettleStep("left", "MappingInput", nested("fields", tags("select_unspecified=Y|field/name=n"))),
		kettleStep("right", "MappingInput"), kettleStep("x", "MappingOutput"), kettleStep("y", "MappingOutput"))
	f := ranKettle(t, ktr("one>map>a two>map>b", grid("one", "m Integer, n Integer", "1;2"), grid("two", "s String", "x"), textOutput("a"), textOutput("b"),
		kettleStep("map", "Mapping", "filename=inner.ktr", nested("mappings",
			nested("input", each("mapping", "input_step=one|output_step=left", "input_step=two|output_step=right"))+
				nested("output", each("mapping", "input_step=y|output_step=a", "input_step=x|output_step=b"))))),
		"inner.ktr", inner)
	assert.Equal(t, "s\nx\n", f.read("a"))
	assert.Equal(t, "n;m\n2;1\n", f.read("b"))
}

func TestKettleDatesAreLocal(t *testing.T) {
	t.Setenv("TZ", "Europe/Oslo")
	f := ranKettle(t, ktr("in>calc>out", grid("in", "t Date yyyy-MM-dd HH, n Integer", "2024-03-31 00;1"), textOutput("out", "compression=GZip|footer=Y"),
		kettleStep("calc", "Calculator", each("calculation", "field_name=next|calc_type=ADD_DAYS|field_a=t|field_b=n|conversion_mask=d HH Z",
			"field_name=days|calc_type=DATE_DIFF|field_a=next|field_b=t", "field_name=ms|calc_type=SUBTRACT|field_a=next|field_b=t", "field_name=d|calc_type=DAY_OF_MONTH|field_a=t"))))
	packed, err := gzip.NewReader(strings.NewReader(f.read("out.gz")))
	require.NoError(t, err)
	text, err := io.ReadAll(packed)
	require.NoError(t, err)
	assert.Equal(t, "t;n;next;days;ms;d\n2024-03-31 00;1;1 00 +0200;1;82800000;31\nt;n;next;days;ms;d\n", string(text))
}
