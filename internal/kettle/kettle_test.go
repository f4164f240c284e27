package kettle

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func faultsOf(t *testing.T, content string) []string {
	t.Helper()
	_, err := Translate([]byte(content), nil)
	require.Error(t, err)
	return strings.Split(strings.ReplaceAll(err.Error(), "transformation.ktr:", ""), "\n")
}

func TestAMalformedFileGetsItsLineAndCause(t *testing.T) {
	for content, want := range map[string]string{
		"":                                      "1: expected XML",
		"<transformation>\n<step>\n</steps>":    "3: malformed XML: element <step> closed by </steps>",
		"<transformation>\n<step>":              "2: malformed XML: unexpected EOF",
		"<transformation>\n\n<sql>a < b</sql>":  "3: malformed XML",
		"<transformation/>\n<transformation/>":  "2: <transformation> follows the end",
		"\n<html/>":                             "2: expected <transformation> or <job>, not <html>",
		"<transformation/>":                     "1: transformation: it has no step that runs",
		strings.Repeat("<transformation>", 300): "1: elements are nested more than 200 deep",
	} {
		assert.Contains(t, faultsOf(t, content)[0], want)
	}
}

func TestAllThatIsNotSupportedIsToldAtOnce(t *testing.T) {
	assert.ElementsMatch(t, []string{
		`2: hop: to: there is no step "nowhere"`,
		`5: step "a" (RowGenerator): the option cluster_schema is not supported`,
		`5: step "a" (RowGenerator): field n: "x" is not a number of the form "####0"`,
		`6: step "b" (ScriptValueMod): this type of step is not supported`,
		`7: step "c" (Calculator): the calc_type MD5 is not supported`,
		`8: step "d" (SortRows): several copies are not supported here, since each would give rows of its own`,
		`10: step "f" (Unique): fields/field: the rows here have no field "idd"`,
	}, withoutHints(faultsOf(t, `<transformation><order>
		<hop><from>a</from><to>nowhere</to></hop><hop><from>a</from><to>b</to></hop><hop><from>b</from><to>c</to></hop>
		<hop><from>c</from><to>d</to></hop><hop><from>d</from><to>off</to><enabled>N</enabled></hop><hop><from>e</from><to>f</to></hop>
		</order>
		<step><name>a</name><type>RowGenerator</type><limit>1</limit><cluster_schema>c</cluster_schema><fields><field><name>n</name><type>Integer</type><nullif>x</nullif></field></fields></step>
		<step><name>b</name><type>ScriptValueMod</type></step>
		<step><name>c</name><type>Calculator</type><calculation><field_name>h</field_name><calc_type>MD5</calc_type></calculation></step>
		<step><name>d</name><type>SortRows</type><copies>2</copies><fields><field><name>scripted</name></field></fields></step>
		<step><name>e</name><type>DataGrid</type><fields><field><name>id</name></field></fields></step>
		<step><name>f</name><type>Unique</type><fields><field><name>idd</name></field></fields></step>
		<step><name>off</name><type>Mail</type></step></transformation>`)))
}

func withoutHints(faults []string) []string {
	for i := range faults {
		faults[i], _, _ = strings.Cut(faults[i], ";")
	}
	return faults
}

const sketch = `<trans>
	<step><name>Read</name><type>TableInput</type><connection>db</connection><sql>SELECT id, sex FROM people</sql></step>
	<step><name>Filter</name><type>FilterRows</type><field>id</field><condition><>[is not null]</condition></step>
	<step><name>Map</name><type>ValueMapper</type><field_from>sex</field_from><field_to>label</field_to></step>
	<step><name>Bad</name><type>TextFileOutput</type></step>
	<hop><from>Read</from><to>Filter</to></hop>
	<hop><from>Filter</from><to>Map</to><true></hop>
	<hop><from>Filter</from><to>Bad</to><false></false></hop>
</trans>`

func TestTheShortFormOfTutorials(t *testing.T) {
	assert.Equal(t, []string{
		`2: step "Read" (TableInput): connection: the file defines none named "db"`,
		`4: step "Map" (ValueMapper): no values are set: each is a fields/field with a source_value and a target_value`,
		`5: step "Bad" (TextFileOutput): file/name is not set`,
	}, faultsOf(t, sketch))

	whole := strings.NewReplacer(
		"<trans>", "<trans><connection><name>db</name><type>MYSQL</type><server>db</server><port>3306</port><database>hr</database>"+
			"<username>me</username><password>Encrypted 2be98afc86aa7f2e4cb79ce10bec3fd89</password></connection>",
		"</field_to>", "</field_to><fields><field><source_value>1</source_value><target_value>é</target_value></field></fields>",
		"TextFileOutput</type>", "TextFileOutput</type><file><name>bad</name></file>",
	).Replace(sketch)
	rule, err := Translate([]byte(whole), nil)
	require.NoError(t, err)
	for _, want := range []string{`"Filter":[["Map: fields"],["Bad: line"]]`, "IS NOT NULL", "mysql://me:123@db:3306/hr"} {
		assert.Contains(t, string(rule), want)
	}

	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?>` + whole)
	require.NoError(t, err)
	for _, saved := range []string{
		wide, "\ufeff" + strings.ReplaceAll(whole, "\n", "\r\n"), `<?xml version="1.0" encoding="ISO-8859-1"?>` + strings.ReplaceAll(whole, "é", "\xe9"),
	} {
		same, err := Translate([]byte(saved), nil)
		require.NoError(t, err)
		assert.JSONEq(t, string(rule), string(same))
	}
}

func TestVariables(t *testing.T) {
	vars := variables{"a": "${b}/x", "b": "1", "loop": "${loop}${loop}", "n": "b"}
	expanded, err := vars.expand("${a} %%b%% ${B} $[41,09] 50%% ${${n}}")
	require.NoError(t, err)
	assert.Equal(t, "1/x 1 ${B} A\t 50%% 1", expanded)
	_, err = vars.expand("${loop}")
	assert.Error(t, err)
}

func TestSelectedNames(t *testing.T) {
	for query, want := range map[string][]string{
		"select distinct o.id, max(a, (b)) AS \"Top one\", 'a,b' c -- d,\nFROM o": {"id", "Top one", "c"},
		"WITH w AS (SELECT x FROM t) SELECT y FROM w":                             {"y"},
		"SELECT * FROM t": nil, "SELECT a + b FROM t": nil, "SELECT count(*) FROM t": nil, "SELECT CASE WHEN a THEN b END FROM t": nil,
	} {
		assert.Equal(t, want, selectedNames(query), query)
	}
}

func TestAFileCannotRunItself(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.ktr")
	require.NoError(t, os.WriteFile(path, []byte(`<transformation><step><name>m</name><type>Mapping</type>
		<filename>file://${Internal.Entry.Current.Directory}/a.ktr</filename></step></transformation>`), 0o600))
	_, err := Load(path, nil)
	assert.ErrorContains(t, err, "a.ktr would run itself")
}
