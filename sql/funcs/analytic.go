package funcs

import (
	"errors"
	"slices"
	"strconv"

	"runnel/sql/value"
)

// Step computes an analytic function for one row. The arguments may be null. Unless the row
// counts, that is passes OVER (WHEN ...), the state stays as it is. The result does not borrow the state.
type Step func(s *State, args []value.Value, counts bool, arena *value.Arena) (value.Value, error)

var (
	skipNulls      = Param{Name: "skipNulls", Type: Boolean}
	optionalValue  = Param{Name: "default", Optional: true}
	startAndReset  = []Param{{Name: "start", Type: Boolean, Optional: true}, {Name: "reset", Type: Boolean}}
	runningNumbers = append([]Param{numberX}, startAndReset...)
)

var analyticFuncs = []Func{
	{Name: "acc_avg", Params: runningNumbers, Doc: "The mean so far.", Example: "acc_avg(v)", Gives: "[4,2.5,2.5,4,4.25]", Analytic: running(average)},
	{
		Name: "acc_count", Params: append([]Param{anyX}, startAndReset...), Doc: "The number of values so far.",
		Example: "acc_count(v)", Gives: "[1,2,2,3,4]", Analytic: running(count),
	},
	{Name: "acc_max", Params: runningNumbers, Doc: "The greatest so far.", Example: "acc_max(v)", Gives: "[4,4,4,7,7]", Analytic: running(greatest)},
	{Name: "acc_min", Params: runningNumbers, Doc: "The least so far.", Example: "acc_min(v)", Gives: "[4,1,1,1,1]", Analytic: running(least)},
	{
		Name: "acc_sum", Params: runningNumbers,
		Doc: "The total so far. Each `acc_` function is 0 before its first value. With `start` and `reset` it runs " +
			"from a row that passes the one to the next that passes the other, both included.",
		Example: "acc_sum(v, v = 1, v = 7)", Gives: "[0,1,1,8,0]", Analytic: running(sum),
	},
	{
		Name: "changed_col", Params: []Param{skipNulls, anyX}, Doc: "x if it differs from the stored value, or else null.",
		Example: "changed_col(true, dev)", Gives: `["a","b",null,"a",null]`, Analytic: changes(func(changed []value.Member) value.Value {
			if len(changed) == 0 {
				return value.Value{}
			}
			return changed[0].Value
		}),
	},
	{
		Name: ChangedCols, Params: []Param{{Name: "prefix", Type: Text}, skipNulls, {Name: "x", Repeats: true}},
		Doc:     "The columns that differ from those of the last result, each after the prefix. `*` means every column. Only in the select list.",
		Example: "changed_cols('new_', true, dev)", Gives: `[{"new_dev":"a"},{"new_dev":"b"},{},{"new_dev":"a"},{}]`,
		Analytic: func([]value.Value) (Step, error) { return changedColumns, nil },
	},
	{
		Name: "had_changed", Params: []Param{skipNulls, {Name: "x", Repeats: true}},
		Doc:     "Whether any x differs from its stored value. The first value is a change.",
		Example: "had_changed(true, dev)", Gives: "[true,true,false,true,false]",
		Analytic: changes(func(changed []value.Member) value.Value { return value.NewBool(len(changed) > 0) }),
	},
	{
		Name: "lag", Params: []Param{anyX, {Name: "n", Type: Integer, Optional: true, Literal: true}, optionalValue, {Name: "skipNulls", Type: Boolean, Optional: true}},
		Doc:     "The value n rows back, 1 unless given. It skips nulls unless told not to.",
		Example: "lag(v, 1, 0)", Gives: "[0,4,1,1,7]", Analytic: lag,
	},
	{
		Name: "latest", Params: []Param{anyX, optionalValue}, Doc: "The last value that is not null, this row's included.",
		Example: "latest(v)", Gives: "[4,1,1,7,5]", Analytic: func([]value.Value) (Step, error) { return latest, nil },
	},
}

// optional returns an argument, or null if it was left out.
func optional(args []value.Value, i int) value.Value {
	if i < len(args) {
		return args[i]
	}
	return value.Value{}
}

func isTrue(v value.Value) bool { return v.Kind() == value.Bool && v.Bool() }

func running(aggregator *Aggregator) func([]value.Value) (Step, error) {
	step := func(s *State, args []value.Value, counts bool, arena *value.Arena) (value.Value, error) {
		if counts && (len(args) == 1 || isTrue(args[1])) {
			s.flags |= started
		}
		if counts && s.flags&started != 0 && !args[0].IsNull() {
			if err := aggregator.Add(s, args[0], 0, arena); err != nil {
				return value.Value{}, err
			}
		}
		result, err := aggregator.Result(s, arena)
		if counts && isTrue(optional(args, 2)) {
			s.Reset()
		}
		switch {
		case result.IsNull():
			return value.NewInt(0), err
		case aggregator == count:
			return result, err
		}
		return result.WithoutBigint(), err
	}
	return func([]value.Value) (Step, error) { return step, nil }
}

// lag keeps a queue of Count values, which starts at the offset whole.
func lag(literals []value.Value) (Step, error) {
	n := int64(1)
	if len(literals) > 1 {
		n = literals[1].Int()
	}
	if n < 0 {
		return nil, errors.New("n cannot be negative")
	}
	return func(s *State, args []value.Value, counts bool, arena *value.Arena) (value.Value, error) {
		if n == 0 {
			return args[0], nil
		}
		result, oldest := optional(args, 2), 0
		if s.Count == n {
			queue := s.Kept[s.whole:]
			_, rest := value.Unpack(queue, arena)
			oldest = len(queue) - len(rest)
			result, _ = value.Unpack(arena.Bytes(queue[:oldest]).Bytes(), arena)
		}
		if keepsNulls := len(args) > 3 && !isTrue(args[3]); counts && (keepsNulls || !args[0].IsNull()) {
			if s.whole += int64(oldest); 2*s.whole >= int64(len(s.Kept)) {
				s.Kept, s.whole = s.Kept[:copy(s.Kept, s.Kept[s.whole:])], 0
			}
			s.Count, s.Kept = min(s.Count+1, n), args[0].AppendPacked(s.Kept)
		}
		return result, nil
	}, nil
}

func latest(s *State, args []value.Value, counts bool, arena *value.Arena) (value.Value, error) {
	switch {
	case counts && !args[0].IsNull():
		s.hold(args[0])
		return args[0], nil
	case len(s.Kept) == 0:
		return optional(args, 1), nil
	}
	return s.held(arena), nil
}

// changed stores the members, and returns those that differ from the object that it holds.
func (s *State) changed(members []value.Member, skipsNulls bool, arena *value.Arena) []value.Member {
	var before []value.Member
	if held := s.held(arena); !held.IsNull() {
		before = held.Members(arena)
	}
	after, changed, next := append(arena.Members(len(before)+len(members)), before...), arena.Members(len(members)), 0
	for _, member := range members {
		switch stored := value.FindMember(after[:len(before)], &next, member.Name); {
		case member.Value.IsNull() && (skipsNulls || stored == nil):
		case stored == nil:
			after, changed = append(after, member), append(changed, member)
		case !value.Same(stored.Value, member.Value, arena):
			stored.Value, changed = member.Value, append(changed, member)
		}
	}
	if len(changed) > 0 {
		s.hold(value.NewObject(after))
	}
	return changed
}

// changes makes a function of skipNulls and some values, whose result depends on which of them changed.
func changes(result func(changed []value.Member) value.Value) func([]value.Value) (Step, error) {
	return func(literals []value.Value) (Step, error) {
		members := make([]value.Member, len(literals)-1)
		for i := range members {
			members[i].Name = strconv.Itoa(i)
		}
		return func(s *State, args []value.Value, counts bool, arena *value.Arena) (value.Value, error) {
			if !counts {
				return result(nil), nil
			}
			for i := range members {
				members[i].Value = args[i+1]
			}
			return result(s.changed(members, isTrue(args[0]), arena)), nil
		}, nil
	}
}

// changedColumns is given all of its columns as one object.
func changedColumns(s *State, args []value.Value, counts bool, arena *value.Arena) (value.Value, error) {
	if !counts {
		return value.Value{}, nil
	}
	changed := s.changed(args[2].Members(arena), isTrue(args[1]), arena)
	for i := range changed {
		changed[i].Name = arena.Text(append(args[0].AppendText(arena.Buffer()), changed[i].Name...)).Text()
	}
	return value.NewObject(slices.Clip(changed)), nil
}
