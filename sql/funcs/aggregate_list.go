package funcs

import (
	"errors"
	"math"
	"slices"

	"runnel/sql/value"
)

// The aggregates here need their values, and keep them as a list of Count packed ones.

func addToList(s *State, x value.Value, _ int64, _ *value.Arena) error {
	s.Count, s.Kept = s.Count+1, x.AppendPacked(s.Kept)
	return nil
}

func (s *State) list(arena *value.Arena) []value.Value {
	list, rest := arena.Values(int(s.Count))[:s.Count], s.Kept
	for i := range list {
		list[i], rest = value.Unpack(rest, arena)
	}
	return list
}

// condensing is an Add that drops what the result cannot depend on, each time that the list has doubled.
func condensing(condense func([]value.Value, *value.Arena) []value.Value) func(*State, value.Value, int64, *value.Arena) error {
	const slack = 2 << 10
	return func(s *State, x value.Value, ordinal int64, arena *value.Arena) error {
		if int64(len(s.Kept)) > 2*s.whole+slack {
			kept, end := condense(s.list(arena), arena), len(s.Kept)
			for _, v := range kept {
				s.Kept = v.AppendPacked(s.Kept)
			}
			s.Kept = slices.Delete(s.Kept, 0, end)
			s.Count, s.whole = int64(len(kept)), int64(len(s.Kept))
		}
		return addToList(s, x, ordinal, arena)
	}
}

var collect = &Aggregator{TakesNulls: true, Add: addToList, Result: func(s *State, arena *value.Arena) (value.Value, error) {
	return value.NewArray(s.list(arena)), nil
}}

func merged(objects []value.Value, arena *value.Arena) []value.Value {
	total := 0
	objects = slices.DeleteFunc(objects, func(v value.Value) bool { return v.Kind() != value.Object })
	for i, object := range objects {
		objects[i] = object.Opened(arena)
		total += len(objects[i].Members(arena))
	}
	members := arena.Members(total)
	for _, object := range objects {
		members = append(members, object.Members(arena)...)
	}
	return append(objects[:0], value.NewObject(arena.Unique(members)))
}

var mergeObjects = &Aggregator{Add: condensing(merged), Result: func(s *State, arena *value.Arena) (value.Value, error) {
	return merged(s.list(arena), arena)[0], nil
}}

// firstOfEachKey filters pairs of key and row in place.
func firstOfEachKey(pairs []value.Value, arena *value.Arena) []value.Value {
	seen := newValueSet(arena, nil, len(pairs))
	return slices.DeleteFunc(pairs, func(pair value.Value) bool { return !seen.add(pair.Elements(arena)[0]) })
}

func deduplicate(literals []value.Value) (*Aggregator, error) {
	aggregator := &Aggregator{TakesRow: true, Add: condensing(firstOfEachKey), Result: firstRows}
	if !literals[1].Bool() {
		aggregator.Result, aggregator.Roll = newestIfNew, func() Roller { return &rollingNewest{counts: map[string]*int{}} }
	}
	return aggregator, nil
}

func firstRows(s *State, arena *value.Arena) (value.Value, error) {
	rows := firstOfEachKey(s.list(arena), arena)
	for i, pair := range rows {
		rows[i] = pair.Elements(arena)[1]
	}
	return value.NewArray(rows), nil
}

func newestIfNew(s *State, arena *value.Arena) (value.Value, error) {
	pairs := s.list(arena)
	newest := pairs[len(pairs)-1].Elements(arena)
	if slices.ContainsFunc(pairs[:len(pairs)-1], func(pair value.Value) bool { return value.Same(pair.Elements(arena)[0], newest[0], arena) }) {
		return value.Value{}, nil
	}
	return newest[1], nil
}

var percentileParams = []Param{numberX, {Name: "p", Type: Number, Literal: true}}

// ranking is at least one number. Unless they are sorted, asking for one reorders them.
type ranking struct {
	numbers []value.Value
	sorted  bool
}

func (r ranking) nth(n int) value.Value {
	if r.sorted {
		return r.numbers[n]
	}
	return nthSmallest(r.numbers, n)
}

// after returns the number that follows the nth, once that has been asked for.
func (r ranking) after(n int) value.Value {
	if r.sorted {
		return r.numbers[n+1]
	}
	return slices.MinFunc(r.numbers[n+1:], value.CompareNumbers)
}

// picker finds a percentile.
type picker func(r ranking, p float64) (value.Value, error)

func percentileAt(pick picker) func([]value.Value) (*Aggregator, error) {
	return func(literals []value.Value) (*Aggregator, error) {
		p := literals[1].Float()
		if p < 0 || p > 1 {
			return nil, errors.New("p must be from 0 to 1")
		}
		return percentile(p, pick), nil
	}
}

func percentile(p float64, pick picker) *Aggregator {
	return &Aggregator{
		Add: func(s *State, x value.Value, ordinal int64, arena *value.Arena) error {
			if !x.IsNumber() {
				return notANumber(x)
			}
			return addToList(s, x, ordinal, arena)
		},
		Result: func(s *State, arena *value.Arena) (value.Value, error) {
			if s.Count == 0 {
				return value.Value{}, nil
			}
			return pick(ranking{numbers: s.list(arena)}, p)
		},
		Roll: func() Roller { return &rollingPercentile{p: p, pick: pick} },
	}
}

func interpolate(r ranking, p float64) (value.Value, error) {
	below, fraction := math.Modf(p * float64(len(r.numbers)-1))
	low := r.nth(int(below))
	if fraction == 0 {
		return low.WithoutBigint(), nil
	}
	high := r.after(int(below))
	return value.Finite(low.Float() + fraction*(high.Float()-low.Float()))
}

func nearestRank(r ranking, p float64) (value.Value, error) {
	const roundingError = 1e-9 // 0.07 * 100 is a little over 7
	rank := math.Ceil(p*float64(len(r.numbers)) - roundingError)
	return r.nth(max(int(rank), 1) - 1).WithoutBigint(), nil
}

// nthSmallest puts that number in its sorted place, with none less after it. It is Hoare's selection.
func nthSmallest(numbers []value.Value, n int) value.Value {
	const mostRounds = 64 // past this the pivots are unlucky, and sorting bounds the time
	for low, high, round := 0, len(numbers)-1, 0; low < high; round++ {
		if round == mostRounds {
			slices.SortFunc(numbers[low:high+1], value.CompareNumbers)
			break
		}
		pivot, i, j := numbers[(low+high)/2], low, high
		for i <= j {
			for value.CompareNumbers(numbers[i], pivot) < 0 {
				i++
			}
			for value.CompareNumbers(numbers[j], pivot) > 0 {
				j--
			}
			if i <= j {
				numbers[i], numbers[j], i, j = numbers[j], numbers[i], i+1, j-1
			}
		}
		if j < n {
			low = i
		}
		if n < i {
			high = j
		}
	}
	return numbers[n]
}
