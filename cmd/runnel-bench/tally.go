package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"math"
)

// A tally sums up rows, whatever their order and that of their columns.
type tally struct {
	rows   int
	digest uint64
}

func (t *tally) add(row any) { t.merge(tally{1, digest(row)}, 1) }

func (t *tally) addIf(passes bool, row any) {
	if passes {
		t.add(row)
	}
}

func (t *tally) merge(other tally, times int) {
	t.rows += other.rows * times
	t.digest += other.digest * uint64(times)
}

// differences is empty if there are none.
func (t tally) differences(want tally) string {
	switch {
	case t.rows != want.rows:
		return fmt.Sprintf("%d rows for %d", t.rows, want.rows)
	case t != want:
		return "other values"
	}
	return ""
}

var hashSeed = maphash.MakeSeed()

func hash[T comparable](v T) uint64 { return maphash.Comparable(hashSeed, v) }

// digest is the same for values that mean the same in JSON. A null member counts as absent.
func digest(v any) (sum uint64) {
	switch v := v.(type) {
	case nil:
		return 0
	case string:
		return hash(v)
	case bool:
		return hash(v)
	case int:
		return digest(int64(v))
	case int64:
		if v > 1<<53 || v < -1<<53 {
			return hash(v)
		}
		return digest(float64(v))
	case float64:
		// The last digits of a mean depend on the order of the additions. Ids and times need all of theirs.
		if size := math.Abs(v); size < 1e-9 {
			v = 0
		} else if size < 1<<24 {
			v = float64(float32(v))
		}
		return hash(v)
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return digest(n)
		}
		return digest(number(v))
	case []any:
		for _, element := range v {
			sum = hash([2]uint64{sum, digest(element)})
		}
		return sum + 1
	case object:
		for name, member := range v {
			if member != nil {
				sum += hash([2]uint64{hash(name), digest(member)})
			}
		}
		return hash(sum)
	}
	return digest(fromJSON(toJSON(v)))
}

// fromJSON returns text that is not JSON as it is.
func fromJSON(text []byte) (v any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&v) != nil || decoder.InputOffset() < int64(len(bytes.TrimSpace(text))) {
		return string(text)
	}
	return v
}

// number is 0 for what is none.
func number(v any) float64 {
	text, _ := v.(json.Number)
	n, _ := text.Float64()
	return n
}

// A reading takes in what an engine has put out.
type reading struct {
	tally
	// kept has the rows themselves, if keep is set.
	keep bool
	kept []object
	// known saves parsing a record again, since most messages are sent many times.
	known map[string]tally
}

// record takes a row or an array of rows, as parse finds them in a text.
func (r *reading) record(text []byte, parse func([]byte) any) {
	one, known := r.known[string(text)]
	if !known {
		v := parse(text)
		rows, isArray := v.([]any)
		if !isArray {
			rows = []any{v}
		}
		for _, row := range rows {
			one.add(row)
			if columns, ok := row.(object); ok && r.keep {
				r.kept = append(r.kept, columns)
			}
		}
		if !r.keep && len(r.known) < 4*blockMessages {
			r.known[string(text)] = one
		}
	}
	r.merge(one, 1)
}

func (r *reading) json(text []byte) { r.record(text, fromJSON) }
