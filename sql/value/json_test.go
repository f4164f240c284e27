package value

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// standardDepth is where encoding/json gives up.
const standardDepth = 10_000

var documents = []string{
	`null`, `true`, ` false `, `0`, `-0`, `-0.0`, `-0e3`, `1.50`, `100.000`, `0.1`, `1E+2`, `1e-7`, `1e21`, `1e-400`, `1e400`, `[1e400]`,
	`123456789012345.6`, `9007199254740993`, `9007199254740993.0`, `9223372036854775807`, `-9223372036854775808`, `18446744073709551615`,
	`0.1234567890123456789`, "1" + strings.Repeat("0", 309),
	`""`, `"eight by8 and more"`, `"é温😀"`, `"\"\\\/\b\f\n\r\t\u0000"`, `"\ud83d\ude00"`, `"\ud83d"`, `"\ude00\ud83d\u0041"`, "\"\xff\xc3\"", "\"\x7f\u2028\ufffd\"",
	`[]`, `{}`, `[ [ ], { } ]`, `[1.0,"\u0061",[2e0]]`, `{"a":{"b":1,"c":[2]},"b":"x"}`, `{"a":{"b":1},"a":2}`, `{"a":{"b":1},"\u0061":{"c":2}}`,
	"{\"\":1,\"\xff\":2,\"\xfe\":3}", "{\n\t\"a\" : { \"b\" : { \"c\" : -1.10 } }\r\n}",
	`{"a":0,"b":0,"c":0,"d":0,"e":0,"f":0,"g":0,"h":0,"i":0,"j":0,"k":0,"l":0,"m":0,"n":0,"o":0,"p":0,"q":0,"r":0,"s":0,"t":0,"u":0,"v":0,"w":0,"x":0,"y":0,"a":1}`,
	``, ` `, `-`, `01`, `1.`, `.5`, `+1`, `1e`, `nan`, `tru`, `1 2`, "1\x00", `"open`, `"\x"`, `"\u12"`, `"\u+123"`, "\"\n\"", `[1,]`, `[,1]`, `[1}`, `{"a"}`, `{"a":1,}`, `{a:1}`, `{"a":`,
}

func parse(t *testing.T, text string) Value {
	t.Helper()
	v, err := ParseJSON([]byte(text), standardDepth, new(Arena))
	require.NoError(t, err, text)
	return v
}

// standardTree is what encoding/json makes of a text, with the numbers left as they were written.
func standardTree(t *testing.T, text []byte) (tree any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&tree), "%s", text)
	return tree
}

// standardAccepts is json.Valid, less the texts with a number too large for a float.
func standardAccepts(text []byte) bool {
	if !json.Valid(text) {
		return false
	}
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		if _, err := decoder.Token(); err != nil {
			_, outOfRange := errors.AsType[*json.UnmarshalTypeError](err)
			return !outOfRange
		}
	}
}

// matches holds a value to a standard tree. With exact, whole numbers of 64 bits must have every digit.
func matches(tree any, v Value, exact bool, arena *Arena) bool {
	switch tree := tree.(type) {
	case bool:
		return v.Kind() == Bool && v.Bool() == tree
	case string:
		return v.Kind() == Text && v.Text() == tree
	case json.Number:
		if whole, err := tree.Int64(); err == nil && (exact || v.Kind() == Int) {
			return v.Kind() == Int && v.Int() == whole
		}
		f, err := tree.Float64()
		return err == nil && v.IsNumber() && v.Float() == f
	case []any:
		if v.Kind() != Array {
			return false
		}
		elements := v.Elements(arena)
		same := len(elements) == len(tree)
		for i := range elements {
			same = same && matches(tree[i], elements[i], exact, arena)
		}
		return same
	case map[string]any:
		if v.Kind() != Object {
			return false
		}
		members := v.Members(arena)
		same := len(members) == len(tree)
		for _, member := range members {
			want, has := tree[member.Name]
			same = same && has && matches(want, member.Value, exact, arena)
		}
		return same
	}
	return v.Kind() == Null
}

// built returns a value with nothing left in its JSON text, as functions make them.
func built(v Value, arena *Arena) Value {
	switch v.Kind() {
	case Text:
		return NewText(v.Text())
	case Array:
		var elements []Value
		for _, element := range v.Elements(arena) {
			elements = append(elements, built(element, arena))
		}
		return NewArray(elements)
	case Object:
		var members []Member
		for _, member := range v.Members(arena) {
			members = append(members, Member{member.Name, built(member.Value, arena)})
		}
		return NewObject(members)
	}
	return v
}

var testedPaths = [][]string{{"a"}, {"b"}, {""}, {"a", "b"}, {"a", "c"}, {"a", "b", "c"}}

// reader holds the ways to read a text to each other and to encoding/json. Its layouts remember the texts before.
type reader struct{ picking, opening Layout }

func newReader() *reader {
	r := &reader{opening: Layout{Opens: true}}
	for _, path := range testedPaths {
		r.picking.Slot(path)
		r.opening.Slot(path)
	}
	r.opening.OpenedSlot()
	r.opening.List([]string{"a"})
	return r
}

func (r *reader) check(t *testing.T, text []byte) {
	arena, width := new(Arena), r.opening.Width()
	scanned, filled, opened := make([]Value, width), make([]Value, width), make([]Value, width)
	v, err := ParseJSON(text, standardDepth, arena)
	require.Equal(t, standardAccepts(text), err == nil, "%s: %v", text, err)
	require.Equal(t, err, r.picking.ScanJSON(text, scanned, standardDepth, arena), "%s", text)
	require.Equal(t, err, r.opening.ScanJSON(text, opened, standardDepth, arena), "%s", text)
	if err != nil {
		var syntax *SyntaxError
		require.ErrorAs(t, err, &syntax)
		require.True(t, syntax.Offset >= 0 && syntax.Offset <= len(text), syntax)
		return
	}
	tree := standardTree(t, text)
	require.True(t, matches(tree, v, true, arena), "read as %v", v)
	for _, form := range []Value{v, built(v, arena)} {
		written := form.AppendJSON(nil)
		require.True(t, json.Valid(written) && utf8.Valid(written) && !bytes.ContainsAny(written, "\r\n"), "%q", written)
		require.True(t, matches(standardTree(t, written), v, false, arena), "written as %s", written)
		require.Equal(t, string(written), string(parse(t, string(written)).AppendJSON(nil)))
	}
	whole := opened[r.opening.OpenedSlot()]
	require.True(t, matches(tree, whole, true, arena), "%s opened as %v", text, whole)
	r.picking.Fill(v, filled, arena)
	for _, path := range append(testedPaths, nil) {
		want, slot := v.At(path, arena).AppendPacked(nil), r.picking.Slot(path)
		require.Equal(t, want, scanned[slot].AppendPacked(nil), "%s at %q", text, path)
		require.Equal(t, want, filled[slot].AppendPacked(nil), "%s at %q", text, path)
		require.Equal(t, scanned[slot].AppendJSON(nil), opened[slot].AppendJSON(nil), "%s at %q", text, path)
	}
}

func FuzzJSON(f *testing.F) {
	for _, text := range documents {
		f.Add([]byte(text))
		f.Add([]byte(`{"padding":` + text + `,"a":` + text + `,"z":[` + text + `,` + text + `,"padding"]}`))
	}
	r := newReader()
	f.Fuzz(r.check)
}

// Each payload is much like the one before, so that what a layout remembers is right, or nearly right.
func TestWhatALayoutRemembersChangesNoResult(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var object func(depth int) string
	object = func(depth int) string {
		var members []string
		for range random.IntN(6) {
			name := pick("a", "b", "c", "", `\u0061`, "tag17", "é", "a name of some length", "a name of same length", strings.Repeat("long", 30))
			content := pick("7", "0", "12.5", "1.50", "-3", "0.001", "1234567", "1700000000000", `"ok"`, `"a\nb"`, "null", "[1,2.0,33]",
				"[-0,-0.5,0,-10,1.25,-7.5,10,3]", `["\u00e9",1]`)
			if depth > 0 && random.IntN(3) == 0 {
				content = fmt.Sprintf(pick("%s", "%s", "[%[1]s,%[1]s]"), object(depth-1))
			}
			members = append(members, pick("", "", "", " ")+`"`+name+`":`+pick("", "", "", " ")+content)
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	for range 150 {
		usual := []byte(object(2))
		r := newReader()
		for range 15 {
			r.check(t, usual)
			r.check(t, usual)
			odd, at := bytes.Clone(usual), random.IntN(len(usual))
			odd[at] = pick("a", "b", "0", "1", ".", "e", "-", " ", ",", `"`, "}", "\xc3")[0]
			r.check(t, [][]byte{odd, odd, odd, usual[:at], []byte(object(2))}[random.IntN(5)])
		}
	}
}

func TestALayoutRemembersOnlySoMuch(t *testing.T) {
	var members []string
	for i := range 2 * mostLeads {
		members = append(members, fmt.Sprintf(`"n%d":%d`, i, i))
	}
	r := newReader()
	for _, last := range []string{`"a":1`, `"a":2`, `"n0":3`} {
		r.check(t, []byte("{"+strings.Join(members, ",")+","+last+"}"))
	}
	assert.Equal(t, mostLeads, r.opening.leadsKept)
}

func TestJSONIsWrittenCompactlyWithEveryDigit(t *testing.T) {
	for text, want := range map[string]string{
		"{ \"b\" : [ 1.50, -0, 2.0, 1e2 ],\n\"a\" : \"\xff\" }": "{\"b\":[1.5,0,2,100],\"a\":\"\ufffd\"}",
		`[18446744073709551615, 0.1234567890123456789]`:         `[18446744073709551615,0.1234567890123456789]`,
	} {
		assert.Equal(t, want, string(parse(t, text).AppendJSON(nil)))
	}
}

func TestDepthCountsNestingAndNotNeighbours(t *testing.T) {
	_, err := ParseJSON([]byte(`[{"a":1},[],[2]]`), 2, new(Arena))
	require.NoError(t, err)
	_, err = ParseJSON([]byte(`[{"a":[]}]`), 2, new(Arena))
	assert.EqualError(t, err, "invalid JSON at byte 7: nested deeper than 2 levels (limits.jsonDepth)")
}
