package operators

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"sort"

	"runnel/sql/expr"
	"runnel/sql/value"
)

// rowSet has a bit for each of up to mostRows rows.
type rowSet uint64

const mostRows = 64

// index finds the chains whose guards a row may meet. It can name too many, since each still runs its own filter.
type index struct {
	sieves  []*sieve
	byShape map[string]*sieve
	// sharers counts the guards that have each key, so that a chain can be filed under its rarest.
	sharers map[columnKey]int32
}

// sieve has the guards that differ only in their keys or bounds. A chain is known by its place in a Crowd.
type sieve struct {
	demands []slotKind
	slotKind
	places []int32

	texts   map[string][]int32
	numbers map[uint64][]int32
	// spans are sorted. A sieve has either them or keys.
	spans []span
}

// slotKind is a Demand that stays as it is when the column's rule goes to another decoder.
type slotKind struct {
	slot int
	kind value.Kind
}

type span struct {
	least, most float64
	// reach is the highest most of this span and those before it.
	reach float64
	place int32
}

type columnKey struct {
	slot   int
	text   string
	number uint64
}

// numberKey is the same for equal numbers, or booleans.
func numberKey(v value.Value) uint64 {
	if v.Kind() == value.Bool {
		return uint64(v.Int())
	} else if number := v.Float(); number != 0 {
		return math.Float64bits(number)
	}
	return 0
}

func keyOf(guard *expr.Guard, v value.Value) columnKey {
	if guard.Kind == value.Text {
		return columnKey{slot: guard.Column.Slot, text: v.Text()}
	}
	return columnKey{slot: guard.Column.Slot, number: numberKey(v)}
}

// add files the members from a place on.
func (x *index) add(members []member, from int) {
	if x.sharers == nil {
		x.sharers, x.byShape = map[columnKey]int32{}, map[string]*sieve{}
	}
	for _, m := range members[from:] {
		for _, guard := range m.guards() {
			for _, key := range guard.Keys {
				x.sharers[keyOf(&guard, key)]++
			}
		}
	}
	for place := from; place < len(members); place++ {
		if guards := members[place].guards(); guards != nil {
			best := slices.MinFunc(guards, func(a, b expr.Guard) int { return cmp.Compare(x.company(&a), x.company(&b)) })
			x.sieveFor(&best).add(&best, int32(place))
		}
	}
	for _, s := range x.sieves {
		s.sortSpans()
	}
}

func (s *sieve) sortSpans() {
	slices.SortFunc(s.spans, func(a, b span) int { return cmp.Or(cmp.Compare(a.least, b.least), cmp.Compare(a.most, b.most)) })
	reach := math.Inf(-1)
	for i := range s.spans {
		reach = max(reach, s.spans[i].most)
		s.spans[i].reach = reach
	}
}

// company is lower for a guard that will send a row to fewer chains.
func (x *index) company(guard *expr.Guard) (chains int64) {
	if guard.OpenEnds() != 0 {
		return math.MaxInt64
	}
	for _, key := range guard.Keys {
		chains += int64(x.sharers[keyOf(guard, key)])
	}
	return chains
}

func (x *index) sieveFor(guard *expr.Guard) *sieve {
	s := sieve{slotKind: slotKind{guard.Column.Slot, guard.Kind}}
	shape := binary.AppendUvarint([]byte{byte(min(len(guard.Keys), 1)), guard.OpenEnds(), byte(s.kind)}, uint64(s.slot))
	for _, demand := range guard.Demands {
		if demand != guard.Demand {
			s.demands = append(s.demands, slotKind{demand.Column.Slot, demand.Kind})
			shape = binary.AppendUvarint(append(shape, byte(demand.Kind)), uint64(demand.Column.Slot))
		}
	}
	if x.byShape[string(shape)] == nil {
		s.texts, s.numbers = map[string][]int32{}, map[uint64][]int32{}
		x.sieves = append(x.sieves, new(s))
		x.byShape[string(shape)] = x.sieves[len(x.sieves)-1]
	}
	return x.byShape[string(shape)]
}

func (s *sieve) add(guard *expr.Guard, place int32) {
	if s.places = append(s.places, place); guard.Keys == nil {
		s.spans = append(s.spans, span{least: guard.Least, most: guard.Most, place: place})
	}
	for _, key := range guard.Keys {
		if s.kind == value.Text {
			s.texts[key.Text()] = append(s.texts[key.Text()], place)
		} else {
			s.numbers[numberKey(key)] = append(s.numbers[numberKey(key)], place)
		}
	}
}

// mayFail reports whether a row could be a failure for one of the sieve's chains.
func (s *sieve) mayFail(row *value.Row) bool {
	if row.Err != nil || s.unmet(row) {
		return true
	}
	for _, demand := range s.demands {
		if demand.unmet(row) {
			return true
		}
	}
	return false
}

func (d slotKind) unmet(row *value.Row) bool {
	v := row.Slots[d.slot]
	return !v.IsNull() && expr.ComparedKind(v) != d.kind
}

// sift picks for each chain the rows that may pass or fail there.
func (s *sieve) sift(rows []value.Row, to *picks) {
	failing := rowSet(0)
	for i := range rows {
		row := rowSet(1) << i
		if s.mayFail(&rows[i]) {
			failing |= row
			continue
		}
		switch v := rows[i].Slots[s.slot]; {
		case v.IsNull():
		case s.kind == value.Text:
			to.add(row, s.texts[v.Text()]...)
		case s.spans == nil:
			to.add(row, s.numbers[numberKey(v)]...)
		default:
			s.siftNumber(v.Float(), row, to)
		}
	}
	if failing != 0 {
		to.add(failing, s.places...)
	}
}

func (s *sieve) siftNumber(number float64, row rowSet, to *picks) {
	spans := s.spans
	if number < spans[0].least || number > spans[len(spans)-1].reach {
		return
	}
	for i := sort.Search(len(spans), func(i int) bool { return spans[i].least > number }) - 1; i >= 0 && spans[i].reach >= number; i-- {
		if spans[i].most >= number {
			to.add(row, spans[i].place)
		}
	}
}

// picks has the rows for each place, and the places that have any.
type picks struct {
	rows   []rowSet
	places placeSet
}

func (p *picks) add(rows rowSet, places ...int32) {
	for _, place := range places {
		p.rows[place] |= rows
		p.places.add(int(place))
	}
}

// placeSet has a bit for each place.
type placeSet []uint64

func (s placeSet) add(place int)    { s[uint(place)/64] |= 1 << (uint(place) % 64) }
func (s placeSet) remove(place int) { s[uint(place)/64] &^= 1 << (uint(place) % 64) }
