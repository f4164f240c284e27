package planner_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/internal/journal"
	"runnel/sql/funcs"
	"runnel/sql/value"
)

var update = flag.Bool("update", false, "write docs/functions.md anew")

var sampleRows = []string{`{"dev":"a","v":4}`, `{"dev":"b","v":1}`, `{"dev":"b"}`, `{"dev":"a","v":7}`, `{"dev":"a","v":5}`}

// example returns what an expression gives on the sample rows, as the manual shows it.
func example(t *testing.T, family funcs.Family, f *funcs.Func) string {
	r, rows, perRow := newRule(t), sampleRows, family.Name == funcs.Analytics.Name || family.Name == funcs.Rows.Name
	r.query, r.options, r.sink = "SELECT "+f.Example+" AS x FROM demo", `{"sendNilField":true}`, `{"sendSingle":true}`
	if family.Name == funcs.Aggregates.Name || family.Name == funcs.Windows.Name {
		r.query += " GROUP BY TUMBLINGWINDOW(ss, 10)"
	} else if !perRow {
		rows = rows[:1]
	}
	for _, row := range rows {
		r.start().Send("demo", journal.Message{Topic: []byte("demo"), Payload: []byte(row)})
	}
	r.Finish()
	results := r.take()
	for i, line := range results {
		row, err := value.ParseJSON([]byte(line[2:]), 100, &r.arena)
		require.NoError(t, err, line)
		if f.Name != funcs.Extract && f.Name != funcs.ChangedCols {
			row = row.Member("x", &r.arena)
		}
		results[i] = string(row.AppendJSON(nil))
	}
	if perRow {
		return "[" + strings.Join(results, ",") + "]"
	}
	return strings.Join(results, "\n")
}

func TestEachFunctionGivesWhatItsExampleSays(t *testing.T) {
	var names []string
	for _, family := range funcs.Families() {
		for _, f := range family.Funcs {
			names = append(append(names, f.Name), f.Also...)
			assert.Contains(t, strings.ToLower(f.Example), f.Name+"(")
			assert.Equal(t, f.Gives, example(t, family, &f), f.Example)
		}
	}
	assert.Equal(t, funcs.Names(), slices.Sorted(slices.Values(names)), "a name is declared twice")
}

// The page is written by hand down to its first family.
func TestTheManualListsTheFunctions(t *testing.T) {
	const path = "../docs/functions.md"
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	page, _, _ := strings.Cut(string(content), "\n## "+funcs.Families()[0].Name+"\n")
	for _, row := range sampleRows {
		assert.Contains(t, page, row)
	}
	cell := strings.NewReplacer("|", `\|`).Replace
	for _, family := range funcs.Families() {
		page += "\n## " + family.Name + "\n\n| Function | Meaning | Example | Gives |\n|---|---|---|---|\n"
		for _, f := range family.Funcs {
			call := "`" + f.Signature() + "`"
			for _, name := range f.Also {
				call += ", `" + name + "`"
			}
			page += fmt.Sprintf("| %s | %s | `%s` | `%s` |\n", call, cell(f.Doc), cell(f.Example), cell(f.Gives))
		}
	}
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(page), 0o644))
	} else {
		assert.Equal(t, page, string(content), "run: go test ./planner -run Manual -update")
	}
}
