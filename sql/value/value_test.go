package value

import (
	"bytes"
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// rising has values of every kind in their order. Those in one list are the same.
func rising(t *testing.T) [][]Value {
	moment, arena := time.Date(2026, 3, 4, 7, 15, 9, 123456789, time.UTC), new(Arena)
	read := func(texts ...string) (values []Value) {
		for _, text := range texts {
			values = append(values, parse(t, text), built(parse(t, text), arena))
		}
		return values
	}
	return [][]Value{
		read(`false`), read(`true`),
		read(`-9223372036854775809`), append(read(`-9223372036854775808`), NewFloat(-1<<63)), read(`-1.5`), read(`0`, `-0.0`, `-0e0`),
		append(read(`1`, `1.0`, `10e-1`), NewBigint(1)), append(read(`9007199254740992`), NewFloat(1<<53)), read(`9007199254740992.5`), read(`9007199254740993`),
		read(`9223372036854775807`), read(`9223372036854775807.5`), append(read(`9223372036854775808`), NewFloat(1<<63)),
		read(`18446744073709551614`), read(`18446744073709551615`),
		read(`""`), read(`"1"`), read(`"a"`, `"\u0061"`), read(`"a\n"`), {NewBytes(nil)}, {NewBytes([]byte("a"))},
		{NewTime(time.Time{})}, {NewTime(moment), NewTime(moment.In(time.FixedZone("", -9000)))}, {NewTime(moment.Add(1))},
		read(`[]`), read(`[1]`, `[ 1.0 ]`), read(`[1,2]`), read(`["a","b"]`), read(`["ab"]`), read(`[[1],2]`), read(`[[1,2]]`),
		read(`{}`), read(`{"a":1}`, `{"a":0,"a":1}`), read(`{"a":1,"b":[null]}`, `{"b":[null],"a":1.0}`),
		{NewNull(), {}},
	}
}

// requireOrder holds Order, Same and AppendKey to one verdict.
func requireOrder(t *testing.T, want int, a, b Value) {
	arena := new(Arena)
	require.Equal(t, want, cmp.Compare(Order(a, b, arena), 0), "the order of %v and %v", a, b)
	require.Equal(t, want == 0, Same(a, b, arena), "whether %v and %v are the same", a, b)
	// A key that began another would make joined keys ambiguous.
	require.Equal(t, want == 0, bytes.HasPrefix(a.AppendKey(nil, arena), b.AppendKey(nil, arena)), "the keys of %v and %v", a, b)
}

func requirePacks(t *testing.T, v Value) Value {
	got, rest := Unpack(append(v.AppendPacked(nil), "next"...), new(Arena))
	require.Equal(t, "next", string(rest), v)
	require.Equal(t, v.tag, got.tag, v)
	requireOrder(t, 0, v, got)
	return got
}

func TestOrderSameAndKeysAgree(t *testing.T) {
	lists := rising(t)
	for i := range lists {
		for j := range lists {
			for _, a := range lists[i] {
				for _, b := range lists[j] {
					requireOrder(t, cmp.Compare(i, j), a, b)
				}
			}
		}
	}
}

func TestPackingKeepsAValueAndHowItIsWritten(t *testing.T) {
	for _, list := range rising(t) {
		for _, v := range list {
			assert.Equal(t, string(v.AppendJSON(nil)), string(requirePacks(t, v).AppendJSON(nil)))
		}
	}
}

func TestAnEndlessFractionIsComparedByItsStart(t *testing.T) {
	start := "9007199254740993." + strings.Repeat("3", 4<<20)
	requireOrder(t, 0, parse(t, start+"1"), parse(t, start+"2"))
	requireOrder(t, 1, parse(t, start), parse(t, "9007199254740993.3"))
}

func FuzzOrder(f *testing.F) {
	for i, text := range documents[1:] {
		f.Add(documents[i], text)
	}
	f.Add(`[9007199254740993.5]`, `[9007199254740994]`)
	f.Add(`{"a":-9223372036854775808,"b":1}`, `{"b":1,"a":-9.223372036854775808e18}`)
	f.Fuzz(func(t *testing.T, left, right string) {
		arena := new(Arena)
		a, errA := ParseJSON([]byte(left), 128, arena)
		b, errB := ParseJSON([]byte(right), 128, arena)
		if errA != nil || errB != nil {
			a, b = NewText(left), NewText(right)
		}
		order := cmp.Compare(Order(a, b, arena), 0)
		requireOrder(t, order, requirePacks(t, a), b)
		requireOrder(t, -order, requirePacks(t, built(b, arena)), a)
	})
}
