package funcs

import (
	"fmt"
	"math"
	"strconv"

	"runnel/sql/value"
)

// Aggregator computes an aggregate, a row at a time.
type Aggregator struct {
	// Add takes a row's value. The ordinal rises with each row, from 1. After an error the state is as it was.
	Add func(s *State, x value.Value, ordinal int64, arena *value.Arena) error
	// Merge adds the rows of another state, in whichever order the two came. Both have seen a value.
	// It is nil for an aggregate whose state grows with its rows.
	Merge func(s, other *State, arena *value.Arena) error
	// Result may borrow the state, if Merge is nil.
	Result func(s *State, arena *value.Arena) (value.Value, error)
	// Roll may be set where Merge is nil.
	Roll func() Roller
	// TakesNulls has Add called for null values too.
	TakesNulls bool
	// TakesRow makes x an array of the argument and the whole row.
	TakesRow bool
}

// Combine is Merge for any two states.
func (a *Aggregator) Combine(s, other *State, arena *value.Arena) {
	switch {
	case s.Failed() || other.Count == 0 && !other.Failed():
	case s.Count == 0 || other.Failed():
		s.CopyFrom(other)
	default:
		if err := a.Merge(s, other, arena); err != nil {
			s.Fail(err)
		}
	}
}

func always(a *Aggregator) func([]value.Value) (*Aggregator, error) {
	return func([]value.Value) (*Aggregator, error) { return a, nil }
}

var anyX = Param{Name: "x"}

var aggregateFuncs = []Func{
	{Name: "avg", Params: []Param{numberX}, Doc: "The mean, with its fraction.", Example: "avg(v)", Gives: "4.25", Aggregate: always(average)},
	{
		Name: "collect", Params: []Param{anyX}, Doc: "An array of the values, nulls included. `collect(*)` has whole rows.",
		Example: "collect(v)", Gives: "[4,1,null,7,5]", Aggregate: always(collect),
	},
	{Name: "count", Params: []Param{anyX}, Doc: "The number of values; `count(*)` is that of rows.", Example: "count(v)", Gives: "4", Aggregate: always(count)},
	{
		Name: "deduplicate", Params: []Param{{Name: "key"}, {Name: "all", Type: Boolean, Literal: true}},
		Doc:     "With `true`, an array of the first row of each key. With `false`, the newest row if its key is new in the window, or else null.",
		Example: "deduplicate(dev, true)", Gives: `[{"dev":"a","v":4},{"dev":"b","v":1}]`, Aggregate: deduplicate,
	},
	{
		Name: "last_value", Params: []Param{anyX, {Name: "skipNulls", Type: Boolean, Literal: true}},
		Doc: "The value in the last row.", Example: "last_value(v, true)", Gives: "5", Aggregate: lastValue,
	},
	{Name: "max", Params: []Param{anyX}, Doc: "The greatest number, text or datetime.", Example: "max(v)", Gives: "7", Aggregate: always(greatest)},
	{
		Name: "median", Params: []Param{numberX}, Doc: "The middle value, or the mean of the middle two.",
		Example: "median(v)", Gives: "4.5", Aggregate: always(percentile(0.5, interpolate)),
	},
	{
		Name: "merge_agg", Params: []Param{anyX}, Doc: "One object with the members of all. Later rows win, and other values are skipped.",
		Example: "merge_agg(*)", Gives: `{"dev":"a","v":5}`, Aggregate: always(mergeObjects),
	},
	{Name: "min", Params: []Param{anyX}, Doc: "The least number, text or datetime.", Example: "min(v)", Gives: "1", Aggregate: always(least)},
	{
		Name: "percentile_cont", Also: []string{"percentile"}, Params: percentileParams,
		Doc:     "Interpolates at position p(n - 1) of the sorted values, counted from 0.",
		Example: "percentile_cont(v, 0.25)", Gives: "3.25", Aggregate: percentileAt(interpolate),
	},
	{
		Name: "percentile_disc", Params: percentileParams, Doc: "The ceil(pn)-th smallest value.",
		Example: "percentile_disc(v, 0.5)", Gives: "4", Aggregate: percentileAt(nearestRank),
	},
	{
		Name: "stddev", Params: []Param{numberX}, Doc: "The standard deviation of a population.",
		Example: "round(stddev(v), 3)", Gives: "2.165", Aggregate: always(spread(0, true)),
	},
	{
		Name: "stddevs", Params: []Param{numberX}, Doc: "The standard deviation of a sample; null for one value.",
		Example: "stddevs(v)", Gives: "2.5", Aggregate: always(spread(1, true)),
	},
	{Name: "sum", Params: []Param{numberX}, Doc: "The total. Whole numbers stay exact to 64 bits.", Example: "sum(v)", Gives: "17", Aggregate: always(sum)},
	{Name: "var", Params: []Param{numberX}, Doc: "The variance of a population.", Example: "var(v)", Gives: "4.6875", Aggregate: always(spread(0, false))},
	{
		Name: "vars", Params: []Param{numberX}, Doc: "The variance of a sample; null for one value.",
		Example: "vars(v)", Gives: "6.25", Aggregate: always(spread(1, false)),
	},
}

var count = &Aggregator{
	Add:    func(s *State, _ value.Value, _ int64, _ *value.Arena) error { s.Count++; return nil },
	Merge:  func(s, other *State, _ *value.Arena) error { s.Count += other.Count; return nil },
	Result: func(s *State, _ *value.Arena) (value.Value, error) { return value.NewBigint(s.Count), nil },
}

func notANumber(x value.Value) error { return fmt.Errorf("x must be a number, not %v", x) }

// A sum is whole + y * 2^64 + x. Whole numbers are kept apart, so that their sum is exact in any order.
func addToSum(s *State, x value.Value, _ int64, _ *value.Arena) error {
	switch x.Kind() {
	case value.Float:
		if n, ok := x.Unsigned(); ok {
			s.addWhole(int64(n))
			s.y, s.flags = s.y+1, s.flags|notBigint
		} else {
			s.x, s.flags = s.x+x.Float(), s.flags|fractional
		}
	case value.Int:
		if s.addWhole(x.Int()); !x.IsBigint() {
			s.flags |= notBigint
		}
	default:
		return notANumber(x)
	}
	s.Count++
	return nil
}

func (s *State) addWhole(n int64) {
	before := s.whole
	if s.whole += n; s.whole > before != (n > 0) {
		s.y += math.Copysign(1, float64(n))
	}
}

func mergeSums(s, other *State, _ *value.Arena) error {
	s.addWhole(other.whole)
	s.Count, s.x, s.y, s.flags = s.Count+other.Count, s.x+other.x, s.y+other.y, s.flags|other.flags
	return nil
}

func (s *State) total() float64 { return float64(s.whole) + s.y*(1<<64) + s.x }

var sum = &Aggregator{Add: addToSum, Merge: mergeSums, Result: func(s *State, _ *value.Arena) (value.Value, error) {
	switch {
	case s.Count == 0:
		return value.Value{}, nil
	case s.flags&fractional == 0 && s.y == 1 && s.whole < 0:
		unsigned, _ := value.ParseNumber(strconv.FormatUint(uint64(s.whole), 10))
		return unsigned, nil
	case s.flags&fractional != 0 || s.y != 0:
		return value.Finite(s.total())
	case s.flags&notBigint != 0:
		return value.NewInt(s.whole), nil
	}
	return value.NewBigint(s.whole), nil
}}

var average = &Aggregator{Add: addToSum, Merge: mergeSums, Result: func(s *State, _ *value.Arena) (value.Value, error) {
	if s.Count == 0 {
		return value.Value{}, nil
	}
	return value.Finite(s.total() / float64(s.Count))
}}

// spread keeps the mean in x and the sum of squared distances from it in y, after Welford and Chan.
// Sums of squares would cancel for a large reading that hardly moves.
func spread(lostDegrees int64, root bool) *Aggregator {
	merge := func(s, other *State, _ *value.Arena) error {
		share, distance := float64(other.Count)/float64(s.Count+other.Count), other.x-s.x
		s.y += other.y + distance*share*float64(s.Count)*distance
		s.Count, s.x = s.Count+other.Count, s.x+distance*share
		return nil
	}
	return &Aggregator{
		Merge: merge,
		Add: func(s *State, x value.Value, _ int64, _ *value.Arena) error {
			if !x.IsNumber() {
				return notANumber(x)
			}
			distance := x.Float() - s.x
			s.Count++
			s.x += distance / float64(s.Count)
			s.y += distance * (x.Float() - s.x)
			return nil
		},
		Result: func(s *State, _ *value.Arena) (value.Value, error) {
			if s.Count <= lostDegrees {
				return value.Value{}, nil
			}
			variance := s.y / float64(s.Count-lostDegrees)
			if root {
				return value.Finite(math.Sqrt(variance))
			}
			return value.Finite(variance)
		},
	}
}

func heldValue(s *State, arena *value.Arena) (value.Value, error) { return s.held(arena), nil }

var least, greatest = extreme(-1), extreme(1)

// extreme holds the best value. If that is a number it is in x too, which settles most comparisons.
func extreme(direction float64) *Aggregator {
	add := func(s *State, x value.Value, _ int64, arena *value.Arena) error {
		if isNumber := s.flags&holdsNumber != 0 && x.IsNumber(); isNumber && x.Float()*direction < s.x*direction {
			return nil
		} else if !isNumber || x.Float() == s.x {
			best := x
			if s.Count > 0 {
				best, _ = value.Unpack(s.Kept, arena)
			}
			if order, err := value.Compare(x, best); err != nil || s.Count > 0 && float64(order)*direction <= 0 {
				return err
			}
		}
		if s.Count = 1; x.IsNumber() {
			s.x, s.flags = x.Float(), s.flags|holdsNumber
		}
		s.hold(x)
		return nil
	}
	return &Aggregator{Add: add, Result: heldValue, Merge: func(s, other *State, arena *value.Arena) error {
		x, _ := value.Unpack(other.Kept, arena)
		return add(s, x, 0, arena)
	}}
}

// First is the first value. It keeps the ordinal in Count.
var First = &Aggregator{
	Result: heldValue,
	Add: func(s *State, x value.Value, ordinal int64, _ *value.Arena) error {
		if s.Count == 0 {
			s.Count = ordinal
			s.hold(x)
		}
		return nil
	},
	Merge: func(s, other *State, _ *value.Arena) error {
		if other.Count < s.Count {
			s.CopyFrom(other)
		}
		return nil
	},
}

// lastValue keeps the ordinal in Count.
func lastValue(literals []value.Value) (*Aggregator, error) {
	return &Aggregator{
		TakesNulls: !literals[1].Bool(), Result: heldValue,
		Add: func(s *State, x value.Value, ordinal int64, _ *value.Arena) error {
			s.Count = ordinal
			s.hold(x)
			return nil
		},
		Merge: func(s, other *State, _ *value.Arena) error {
			if other.Count > s.Count {
				s.CopyFrom(other)
			}
			return nil
		},
	}, nil
}
