package trial

import (
	"encoding/json"
	"slices"

	"runnel/sql/value"
)

// Difference is a row that was expected and did not come, one that came unexpected, or both in the same position.
type Difference struct {
	// Place is that of the expected row, and Row counts those that came from 1.
	Place    string          `json:"place,omitempty"`
	Row      int             `json:"row,omitempty"`
	Expected json.RawMessage `json:"expected,omitempty"`
	Got      json.RawMessage `json:"got,omitempty"`
	Columns  []string        `json:"columns,omitempty"`
}

// lookAhead is how many rows may be missing or extra before the rows after them are out of step.
const lookAhead = 100

const deepest = 10_000

// Diff compares rows in order. The order of their columns and the spelling of numbers do not count.
func Diff(expected []Row, got []json.RawMessage) []Difference {
	var arena value.Arena
	parse := func(text []byte) value.Value {
		if row, err := value.ParseJSON(text, deepest, &arena); err == nil {
			return row.Opened(&arena)
		}
		return value.NewObject([]value.Member{{Name: "the row", Value: value.BorrowText(text)}})
	}
	wanted, have := make([]value.Value, len(expected)), make([]value.Value, len(got))
	for i, row := range expected {
		wanted[i] = parse(row.JSON)
	}
	for j, row := range got {
		have[j] = parse(row)
	}
	differences := []Difference{}
	for i, j := 0, 0; i < len(wanted) || j < len(have); {
		missing, extra := nextMatch(wanted[i:], have[j:], &arena)
		if missing+extra == 0 {
			i, j = i+1, j+1
		}
		for ; missing > 0 || extra > 0; missing, extra = missing-1, extra-1 {
			var d Difference
			if missing > 0 && extra > 0 {
				d.Columns = differingColumns(wanted[i], have[j], &arena)
			}
			if missing > 0 {
				d.Place, d.Expected, i = expected[i].Place, expected[i].JSON, i+1
			}
			if extra > 0 {
				d.Row, d.Got, j = j+1, got[j], j+1
			}
			differences = append(differences, d)
		}
	}
	return differences
}

// nextMatch returns the fewest rows to skip on each side for the next to be the same.
func nextMatch(wanted, have []value.Value, arena *value.Arena) (missing, extra int) {
	for skipped := range lookAhead {
		for missing := max(0, skipped-len(have)+1); missing <= min(skipped, len(wanted)-1); missing++ {
			mark := arena.Mark()
			same := value.Same(wanted[missing], have[skipped-missing], arena)
			if arena.Release(mark); same {
				return missing, skipped - missing
			}
		}
	}
	return min(len(wanted), lookAhead/2), min(len(have), lookAhead/2)
}

func differingColumns(a, b value.Value, arena *value.Arena) (names []string) {
	left, right := a.Members(arena), b.Members(arena)
	for _, member := range slices.Concat(left, right) {
		same := func(other value.Member) bool {
			return other.Name == member.Name && value.Same(member.Value, other.Value, arena)
		}
		if (!slices.ContainsFunc(left, same) || !slices.ContainsFunc(right, same)) && !slices.Contains(names, member.Name) {
			names = append(names, member.Name)
		}
	}
	return names
}
