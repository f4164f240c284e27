package funcs

import (
	"cmp"
	"slices"

	"runnel/sql/value"
)

// Roller follows an aggregate through windows that overlap, so that a result need not go through all rows again.
// Between two results it first loses its oldest values, and then gains new ones. None is null, and it keeps none that it borrows.
type Roller interface {
	// Add reports false for a value that the aggregate fails on.
	Add(x value.Value, arena *value.Arena) bool
	Drop(x value.Value, arena *value.Arena)
	// Result is also given the value of the newest row, which it may borrow.
	Result(newest value.Value, arena *value.Arena) (value.Value, error)
}

// rollingPercentile keeps its numbers in order.
type rollingPercentile struct {
	p                      float64
	pick                   picker
	sorted, added, dropped []value.Value
}

// compareExactly tells 1 from 1.0, so that just the number that has left is taken out.
func compareExactly(a, b value.Value) int {
	return cmp.Or(value.CompareNumbers(a, b), int(a.Kind())-int(b.Kind()))
}

// owned returns a number that borrows nothing.
func owned(x value.Value) value.Value {
	if x.HasText() {
		x, _ = value.Unpack(x.AppendPacked(nil), nil)
	} else if x.Kind() == value.Float {
		x = value.NewFloat(x.Float())
	}
	return x
}

func (r *rollingPercentile) Add(x value.Value, _ *value.Arena) bool {
	if x.IsNumber() {
		r.added = append(r.added, owned(x))
	}
	return x.IsNumber()
}

func (r *rollingPercentile) Drop(x value.Value, _ *value.Arena) {
	r.dropped = append(r.dropped, owned(x))
}

func (r *rollingPercentile) Result(value.Value, *value.Arena) (value.Value, error) {
	r.takeOut()
	if r.putIn(); len(r.sorted) == 0 {
		return value.Value{}, nil
	}
	return r.pick(ranking{r.sorted, true}, r.p)
}

// takeOut moves each number at most once, however many have been dropped.
func (r *rollingPercentile) takeOut() {
	slices.SortFunc(r.dropped, compareExactly)
	kept, rest := r.sorted[:0], r.sorted
	for n, x := range r.dropped {
		i, _ := slices.BinarySearchFunc(rest, x, compareExactly)
		if n == 0 {
			kept = rest[:i]
		} else {
			kept = append(kept, rest[:i]...)
		}
		rest = rest[i+1:]
	}
	if len(r.dropped) > 0 {
		kept = append(kept, rest...)
		r.sorted, r.dropped = kept, r.dropped[:0]
	}
}

// putIn does likewise, from the greatest down.
func (r *rollingPercentile) putIn() {
	slices.SortFunc(r.added, compareExactly)
	end := len(r.sorted)
	r.sorted = append(r.sorted, r.added...)
	for n, x := range slices.Backward(r.added) {
		i, _ := slices.BinarySearchFunc(r.sorted[:end], x, compareExactly)
		copy(r.sorted[i+n+1:], r.sorted[i:end])
		r.sorted[i+n], end = x, i
	}
	r.added = r.added[:0]
}

// rollingNewest is newestIfNew. It counts the rows of each key.
type rollingNewest struct {
	counts map[string]*int
	key    []byte
}

func (r *rollingNewest) countOf(pair value.Value, arena *value.Arena) *int {
	r.key = pair.Elements(arena)[0].AppendKey(r.key[:0], arena)
	count := r.counts[string(r.key)]
	if count == nil {
		count = new(int)
		r.counts[string(r.key)] = count
	}
	return count
}

func (r *rollingNewest) Add(pair value.Value, arena *value.Arena) bool {
	*r.countOf(pair, arena)++
	return true
}

func (r *rollingNewest) Drop(pair value.Value, arena *value.Arena) {
	count := r.countOf(pair, arena)
	if *count--; *count == 0 {
		delete(r.counts, string(r.key))
	}
}

func (r *rollingNewest) Result(newest value.Value, arena *value.Arena) (value.Value, error) {
	if *r.countOf(newest, arena) > 1 {
		return value.Value{}, nil
	}
	return newest.Elements(arena)[1], nil
}
