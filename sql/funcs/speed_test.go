package funcs_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"runnel/sql"
	"runnel/sql/expr"
	"runnel/sql/funcs"
	"runnel/sql/value"
)

// usualSize is the number of elements, members or words in an argument.
const usualSize = 16

// workloads read the columns of sampleRow.
var workloads = []struct {
	name, expression string
	allocates        bool
}{
	{name: "math", expression: "round(sqrt(abs(x)), 2)"},
	{name: "math/trunc", expression: "trunc(x, 1)"},
	{name: "text", expression: "concat(upper(substring(s, 2)), '/', split_value(s, ' ', -1))"},
	{name: "text/match", expression: "regexp_matches(s, 'E[0-9]+')"},
	{name: "text/replace", expression: "regexp_replace(s, '[0-9]+', '#')"},
	{name: "text/format", expression: "format(x, 1)"},
	{name: "text/locale", expression: "format(x, 1, 'de_DE')", allocates: true},
	{name: "array", expression: "array_max(a)"},
	{name: "array/sort", expression: "array_sort(a)"},
	{name: "array/set", expression: "array_intersect(a, array_distinct(a))"},
	{name: "array/map", expression: "array_map('abs', a)"},
	{name: "object", expression: "object_concat(erase(o, 'k1'), object_construct('k', x))"},
	{name: "object/pick", expression: "object_pick(o, keys(o))"},
	{name: "conversion", expression: "cast(decode(encode(s, 'base64'), 'base64'), 'string')"},
	{name: "conversion/gzip", expression: "decompress(compress(s, 'gzip'), 'gzip')", allocates: true},
	{name: "json", expression: "parse_json(to_json(o))"},
	{name: "json/path", expression: "json_path_query(p, '$[*].v')"},
	{name: "json/filter", expression: "json_path_query(p, '$[? @.v > 6].v')", allocates: true},
	{name: "hash", expression: "sha256(s)"},
	{name: "datetime", expression: "format_time(convert_tz(ms, 'Europe/Oslo'), 'yyyy-MM-dd HH:mm:ss')"},
	{name: "datetime/text", expression: "hour(date)"},
	{name: "other", expression: "coalesce(none, newuuid())"},
}

// row is the scope of an expression, in which each column is a constant.
type row map[string]value.Value

func (r row) Resolve(node sql.Expr) (binding expr.Binding) {
	if name, ok := node.(*sql.Name); ok {
		binding.Eval = expr.Constant(r[name.Name])
	}
	return binding
}

// sampleRow leaves arrays and objects in their JSON text, as a decoder does.
func sampleRow(tb testing.TB, size int) row {
	list := func(format, separator string) string {
		parts := make([]string, size)
		for i := range parts {
			parts[i] = fmt.Sprintf(format, i*7%size)
		}
		return strings.Join(parts, separator)
	}
	payload := fmt.Sprintf(`{"x":-1234.567,"ms":1772608509123,"date":"2026-03-04 07:15:09","s":"%s","a":[%s],"o":{%s},"p":[%s]}`,
		list("w%d", " "), list("%d.5", ","), list(`"k%d":1`, ","), list(`{"n":"a","v":%d}`, ","))
	arena, columns := new(value.Arena), row{}
	object, err := value.ParseJSON([]byte(payload), 8, arena)
	require.NoError(tb, err)
	for _, member := range object.Members(arena) {
		columns[member.Name] = member.Value
	}
	return columns
}

// evaluator returns a function that evaluates the expression for one more row.
func evaluator(tb testing.TB, expression string, size int) func() {
	statement, err := sql.ParseSelect("SELECT "+expression+" FROM demo", sql.Limits{Size: 1000, Depth: 20})
	require.NoError(tb, err)
	compiler := expr.Compiler{Text: statement.Text, Scope: sampleRow(tb, size)}
	eval := compiler.Value(statement.Fields[0].Expr)
	require.NoError(tb, compiler.Err)
	env := &expr.Env{Context: funcs.Context{Arena: new(value.Arena), Rule: &funcs.Rule{Zone: time.UTC, ValueLimit: 1 << 20}}}
	return func() {
		env.Arena.Reset()
		if env.Start(nil); eval(env).IsNull() {
			tb.Fatal(expression, "gave null:", env.Err)
		}
	}
}

func TestUsualFunctionsDoNotAllocate(t *testing.T) {
	for _, w := range workloads {
		if !w.allocates {
			assert.Zero(t, testing.AllocsPerRun(100, evaluator(t, w.expression, usualSize)), w.expression)
		}
	}
}

func BenchmarkFunctions(b *testing.B) {
	for _, w := range workloads {
		for _, size := range []int{usualSize, 10 * usualSize} {
			b.Run(fmt.Sprint(w.name, "/", size), func(b *testing.B) {
				evaluate := evaluator(b, w.expression, size)
				b.ReportAllocs()
				for b.Loop() {
					evaluate()
				}
			})
		}
	}
}
