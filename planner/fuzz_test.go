package planner_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"runnel/internal/journal"
	"runnel/internal/persist"
	"runnel/operators"
	"runnel/sql"
	"runnel/sql/funcs"
	"runnel/sql/value"
)

// statefulQueries have every kind of state between them.
var statefulQueries = []string{
	"SELECT k, count(*), sum(v), avg(v), min(s), stddev(v), window_end() FROM demo GROUP BY k, TUMBLINGWINDOW(ss, 10) HAVING count(*) > 0 ORDER BY k DESC LIMIT 2",
	"SELECT k, max(v), last_value(o, true), var(v) FROM demo GROUP BY k, HOPPINGWINDOW(ss, 8, 2) FILTER (WHERE k IS NOT NULL)",
	"SELECT median(v), collect(*)[0], merge_agg(o), deduplicate(k, true), percentile_cont(v, 0.5) FROM demo GROUP BY SESSIONWINDOW(ss, 60, 5)",
	"SELECT *, last_hit_count() FROM demo GROUP BY SLIDINGWINDOW(ss, 5, 3) OVER (WHEN v > 1)",
	"SELECT v, row_number() OVER (PARTITION BY k ORDER BY v DESC) AS n FROM demo WHERE v >= avg(v) GROUP BY COUNTWINDOW(3, 1)",
	"SELECT unnest(collect(xs)), last_agg_hit_time() FROM demo GROUP BY STATEWINDOW(v > 0, v < 0) OVER (PARTITION BY k)",
	"SELECT d.v, other.* FROM demo AS d FULL JOIN other ON d.k = other.k AND d.v < other.v CROSS JOIN demo e GROUP BY TUMBLINGWINDOW(mi, 1)",
	"SELECT lag(v, 2, 0) OVER (PARTITION BY k WHEN v > 0), latest(o), acc_avg(v, v = 1, v = 2), had_changed(true, *) FROM demo",
	"SELECT changed_cols('c_', true, *), delay(4000, k) FROM demo WHERE last_hit_time() >= 0",
}

var (
	awkwardRows = []string{
		`{"at":1772608509000,"k":"a","v":1,"s":"x","xs":[1,2.5,"3"],"o":{"p":{"q":1}}}`,
		`{"at":1772608511000,"k":"b","v":2.5,"s":"温\n","xs":[],"o":{}}`,
		`{"at":1772608510500,"k":"a","v":9223372036854775807,"s":"","xs":[null,{"p":1},[]],"o":null}`,
		`{"at":"2026-03-04 07:15:12","k":null,"v":"text","s":0,"xs":{},"o":[true]}`,
		`{"at":1772608513000,"k":1,"v":-1e308}`, `{"at":1772608512500,"k":"a","v":3}`, `{}`, "1,a,,\"", "\xff",
	}
	ruleOptions = []string{`{}`, `{"isEventTime":true}`, `{"sendError":true,"sendNilField":true,"sendMetaToSink":true}`}
)

// watcher is an Output that fails the test at a result that is not JSON, or a panic that the chain has survived.
type watcher struct{ *rule }

func (w watcher) Emit(rows []value.Value) {
	if text := value.NewArray(rows).AppendJSON(nil); !json.Valid(text) {
		w.t.Fatalf("%s gave %q", w.query, text)
	}
}

func (w watcher) Lost(_ *operators.Step, err error) {
	if strings.HasPrefix(err.Error(), "a fault in Runnel") {
		w.t.Fatalf("%s: %v", w.query, err)
	}
}

// watched returns a rule with small limits, so that what is merely large is refused quickly.
func watched(t testing.TB, query string, options uint8) *rule {
	r := newRule(t)
	r.query, r.options, r.Output = query, ruleOptions[int(options)%len(ruleOptions)], watcher{r}
	r.streams = []string{`demo () WITH (TIMESTAMP="at")`, `other (at DATETIME, k STRING, v FLOAT) WITH (TIMESTAMP="at")`}
	r.setting.StateLimit, r.setting.ValueLimit = 64<<10, 4<<10
	return r
}

func (r *rule) feed(payloads ...string) {
	for _, payload := range payloads {
		r.start().Wait(time.Second)
		for _, input := range r.plan.Inputs {
			r.Send(input.Stream.Name, journal.Message{Topic: []byte("a/b"), Payload: []byte(payload)})
		}
	}
}

func requirePositionIn(t *testing.T, text string, err error) {
	if len(text) > limits.Size {
		require.ErrorContains(t, err, "limits.sqlSize")
		return
	}
	var at *sql.Error
	require.ErrorAs(t, err, &at)
	lines := strings.Split(text, "\n")
	require.True(t, at.Line >= 1 && at.Line <= len(lines) && at.Column >= 1 && at.Column <= utf8.RuneCountInString(lines[at.Line-1])+1, err)
}

func tryQuery(t *testing.T, query string, options uint8) {
	r := watched(t, query, options)
	plan, err := r.newPlan()
	if err != nil {
		requirePositionIn(t, query, err)
		return
	}
	r.plan = plan
	r.Use(plan)
	r.feed(awkwardRows...)
	r.restore()
	r.feed(awkwardRows[:2]...)
	r.Finish()
}

func FuzzSelect(f *testing.F) {
	for i, query := range append([]string{
		"SELECT * EXCEPT (s) REPLACE (v + 1 AS v), demo.o.p->q, `k`, xs[-1], xs[1:], xs[:v] FROM demo;",
		"select -v * 2 / 3 % 4 & 5 | 6 ^ 7 AS n INVISIBLE, n - .5e1 from demo -- note\nwhere not n between 1 and 2 or k not in ('a', \"b\") /* more */",
		"SELECT CASE k WHEN 'a' THEN 1 ELSE CASE WHEN s NOT LIKE '_%\\'' THEN true END END, CAST(v AS string), v IN xs FROM demo WHERE o IS NULL",
		"SELECT extract(o), meta(*), meta(topic), array_map('abs', xs), json_path_query(*, '$..xs[? @ > 1]'), format_time(at, 'YYYY-MM-dd') FROM demo",
		"SELECT a AS b, b AS a FROM demo", "SELECT 温度,\n\tFROM demo", "SELECT (a FROM demo", "SELECT 'a", "SELECT a FROM demo LIMIT 1, 2", "",
	}, statefulQueries...) {
		f.Add(query, uint8(i))
		f.Add(query, uint8(i+1))
	}
	f.Fuzz(tryQuery)
}

// phrasing turns bytes into a statement that nearly always parses, which mutated text seldom does.
type phrasing struct{ choices []byte }

var phrases = map[byte][]string{
	'E': {
		"v", "k", "s", "xs", "o", "x", "y", "at", "*", "demo.v", "other.k", "demo.*", "0", "1", "-1", "0.5", "9223372036854775807", "'a'", "'$.p'", "true", "null",
		"$F()", "$F($E)", "$F($E)", "$F($E, $E)", "$F($E, $E, $E)", "$A($E)", "$A($E)", "$A($E, $E)", "$A()", "$A($E) OVER ($O)", "row_number() OVER ($O)",
		"($E + $E)", "($E / $E)", "($E = $E)", "($E > $E AND $E)", "(NOT $E OR $E)", "$E IS NULL", "$E IN ($E, $E)", "$E LIKE $E", "$E[$E]", "$E[$E:$E]", "$E.p",
		"CASE WHEN $E THEN $E ELSE $E END", "* EXCEPT (k)", "* REPLACE ($E AS v)",
	},
	'O': {"", "PARTITION BY $E", "WHEN $E", "PARTITION BY $E ORDER BY $E DESC"},
	'L': {"$E", "$E AS x", "$E AS y, $L", "$E AS v, $L", "$E AS x INVISIBLE, $L", "$E, $L"},
	'J': {"", "", "", "JOIN other ON demo.k = other.k", "FULL JOIN other ON $E", "CROSS JOIN demo AS d $J"},
	'W': {
		"TUMBLINGWINDOW(ss, 3)", "HOPPINGWINDOW(ss, 4, 2)", "SLIDINGWINDOW(ss, 2)", "SLIDINGWINDOW(ss, 2, 1) OVER (WHEN $E)", "SESSIONWINDOW(ss, 5, 1)",
		"COUNTWINDOW(3, 1)", "COUNTWINDOW($E)", "STATEWINDOW($E, $E) OVER ($O)", "COUNTWINDOW(2) FILTER (WHERE $E)", "$E, $W",
	},
	'C': {"", "WHERE $E"},
	'G': {"", "GROUP BY $W", "GROUP BY $W HAVING $E"},
	'S': {"", "", "ORDER BY $E", "ORDER BY $E DESC, $E LIMIT 2"},
	'F': funcs.Names(),
	'A': namesOfMany(),
}

// namesOfMany returns the functions that are not scalar.
func namesOfMany() (names []string) {
	for _, name := range funcs.Names() {
		if f := funcs.Lookup(name); f.Call == nil && f.Prepare == nil {
			names = append(names, name)
		}
	}
	return names
}

func (p *phrasing) expand(form string) string {
	before, after, found := strings.Cut(form, "$")
	if !found || phrases[after[0]] == nil {
		return form
	}
	options, choice := phrases[after[0]], 0
	if len(p.choices) > 0 {
		choice, p.choices = int(p.choices[0])%len(options), p.choices[1:]
	}
	return before + p.expand(options[choice]) + p.expand(after[1:])
}

func FuzzPlans(f *testing.F) {
	for seed := range uint64(200) {
		random, choices := rand.New(rand.NewPCG(seed, 0)), make([]byte, 4+seed%20)
		for i := range choices {
			choices[i] = byte(random.Uint32())
		}
		f.Add(choices, uint8(seed))
	}
	f.Fuzz(func(t *testing.T, choices []byte, options uint8) {
		p := phrasing{choices[:min(len(choices), 64)]}
		source := p.expand("FROM demo $J $C $G $S")
		query := p.expand("SELECT $L ") + source
		t.Log(query)
		tryQuery(t, query, options)
	})
}

func FuzzCreateStream(f *testing.F) {
	for i, declaration := range []string{
		`demo () WITH (DATASOURCE="a/#", FORMAT="JSON", SHARED=true, RETAIN_SIZE=1);`,
		`demo (at DATETIME, k STRING DEFAULT "x", v FLOAT DEFAULT -1, b BOOLEAN DEFAULT true) WITH (STRICT_VALIDATION="true", TIMESTAMP="at")`,
		"`demo` (xs ARRAY(FLOAT), o STRUCT(p STRUCT(q BIGINT)),\n s BYTEA) WITH (TIMESTAMP='o.p.q', TIMESTAMP_FORMAT='unix_s')",
		`demo (v BIGINT, k STRING, xs ARRAY(STRING)) WITH (FORMAT="delimited", DELIMITER=",")`,
		`demo () WITH (TIMESTAMP="at", TIMESTAMP_FORMAT="YYYY-MM-dd HH:mm:ss")`,
		`demo (s STRING) WITH (FORMAT="binary")`, `demo (a BIGNT) WITH ()`, `demo (a ARRAY(`, `demo () WITH (KEY=`,
	} {
		f.Add(declaration, uint8(i))
		f.Add(declaration, uint8(i+1))
	}
	f.Fuzz(func(t *testing.T, declaration string, options uint8) {
		if _, err := sql.ParseStream("CREATE STREAM "+declaration, limits); err != nil {
			requirePositionIn(t, "CREATE STREAM "+declaration, err)
			return
		}
		r := watched(t, "SELECT * FROM demo GROUP BY TUMBLINGWINDOW(ss, 3)", options)
		r.streams = []string{declaration}
		if _, err := r.newPlan(); err != nil {
			requirePositionIn(t, r.query, err)
			return
		}
		r.feed(awkwardRows...)
		r.Finish()
	})
}

func TestNoArgumentsMakeAFunctionPanic(t *testing.T) {
	arguments := strings.Fields(`null true 0 -1 3 0.5 9223372036854775807 -9223372036854775808 18446744073709551615 1e308
		"" "a" "温(" "$" "2026-03-04" [] [null] [1,"a"] [[],["a"]] {} {"key":{}}`)
	rows := [][]string{{`{}`}}
	for _, column := range []string{"a", "b", "c"} {
		var longer []string
		for _, row := range rows[len(rows)-1] {
			for _, argument := range arguments {
				longer = append(longer, fmt.Sprintf(`%s,%q:%s}`, row[:len(row)-1], column, argument))
			}
		}
		rows = append(rows, longer)
	}
	for _, name := range funcs.Names() {
		for count, list := range []string{"", "a", "a, b", "a, b, c"} {
			r := watched(t, "SELECT "+name+"("+list+") FROM demo", 0)
			if _, err := r.newPlan(); err == nil {
				r.feed(strings.ReplaceAll("["+strings.Join(rows[count], ",")+"]", "{,", "{"))
				require.EqualValues(t, len(rows[count]), r.plan.Inputs[0].Out, r.query)
			}
		}
	}
}

// restoreWithin restores a state, in memory that is in proportion to it.
func restoreWithin(t *testing.T, r *rule, saved []byte) error {
	var before, after runtime.MemStats
	r.start()
	runtime.ReadMemStats(&before)
	err := r.plan.Chain.Restore(saved)
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(256<<10+200*len(saved)))
	return err
}

// FuzzRestore stops short of sending rows: what is inside a packed row is guarded by the store's checksum.
func FuzzRestore(f *testing.F) {
	for i, query := range statefulQueries {
		for options := range uint8(2) {
			r := watched(f, query, options)
			r.feed(awkwardRows[:6]...)
			saved := r.plan.Chain.Save()
			f.Add(uint8(i), options, saved)
			f.Add(uint8(i), options, saved[:len(saved)/2])
		}
	}
	f.Fuzz(func(t *testing.T, which, options uint8, saved []byte) {
		r := watched(t, statefulQueries[int(which)%len(statefulQueries)], options)
		if err := restoreWithin(t, r, saved); err != nil {
			require.ErrorIs(t, err, persist.ErrDamaged)
			return
		}
		r.restore()
	})
}

func TestACountInDamagedStateReservesNothing(t *testing.T) {
	const claimed = 20_000
	var sums []string
	for i := range 20 {
		sums = append(sums, fmt.Sprintf("sum(v + %d)", i))
	}
	query := "SELECT " + strings.Join(sums, ", ") + " FROM demo GROUP BY k, HOPPINGWINDOW(ss, 8, 2)"
	r := watched(t, query, 1)
	r.feed(awkwardRows[:6]...)
	// The count, and then nothing readable, at each place near the start of each section.
	damage := append(binary.AppendVarint(nil, claimed), bytes.Repeat([]byte{0xFF}, claimed)...)
	for _, section := range r.plan.Chain.States {
		whole := persist.Save(section.Persist)
		for cut := range min(len(whole), 120) {
			content := slices.Concat(whole[:cut], damage)
			saved := persist.Save(func(c *persist.Codec) {
				c.Int(new(int64), new(int64))
				c.Count(1)
				c.Int(&section.Key)
				c.Bytes(&content)
			})
			if err := restoreWithin(t, watched(t, query, 1), saved); err != nil {
				require.ErrorIs(t, err, persist.ErrDamaged)
			}
		}
	}
}

// Mutation seldom builds a long statement, where a step that is slow or recursive would show.
func TestLongStatementsRunOrAreRefused(t *testing.T) {
	chain := func(form string, links int) (list string) {
		for i := range links {
			list += fmt.Sprintf(", "+form+" AS a%[2]d", i, i+1)
		}
		return "v AS a0" + list
	}
	for name, list := range map[string]string{
		"sum":              "v" + strings.Repeat("+v", 10_000),
		"path":             "o" + strings.Repeat(".p", 10_000),
		"indexes":          "xs" + strings.Repeat("[0]", 10_000),
		"signs":            strings.Repeat("- ", 30_000) + "v",
		"negations":        strings.Repeat("NOT ", 15_000) + "v",
		"conditions":       "v=0" + strings.Repeat(" OR v=1", 9000),
		"namesakes":        "o.p" + strings.Repeat(",o.p", 10_000),
		"aliases":          chain("a%[1]d+1", 3000),
		"doubling aliases": chain("a%[1]d+a%[1]d", 60),
		"doubling calls":   chain("lag(a%[1]d)+lag(a%[1]d)", 60),
		"doubling values":  chain("array_create(a%[1]d, a%[1]d)", 60),
		"doubling text":    chain("concat(a%[1]d, a%[1]d)", 60),
		"doubling escapes": strings.Repeat("to_json(", 60) + "s" + strings.Repeat(")", 60),
		"doubling objects": chain("object_construct('p', a%[1]d, 'q', a%[1]d)", 60),
	} {
		for _, window := range []string{"", " GROUP BY COUNTWINDOW(2)"} {
			t.Run(name+window, func(t *testing.T) { tryQuery(t, "SELECT "+list+" FROM demo"+window, 0) })
		}
	}
}
