package operators

import (
	"bytes"
	"slices"

	"runnel/sql/expr"
	"runnel/sql/value"
)

// SortKey is one key of an order.
type SortKey struct {
	Eval       expr.Eval
	Descending bool
}

// Sort sends the rows of each window in order. Nulls come last either way, and ties stay as they came.
type Sort struct {
	Step
	Keys  []SortKey
	Carry *Carry
	// rows has each row's packed keys, and then the row.
	rows queue
	keys []value.Value
}

type sortedRow struct {
	keys    []value.Value
	packed  []byte
	arrival int
}

// Push implements Operator.
func (s *Sort) Push(env *expr.Env) {
	s.In, s.keys = s.In+1, s.keys[:0]
	for _, key := range s.Keys {
		s.keys = append(s.keys, key.Eval(env))
	}
	if s.failed(env) || s.overflows(s.rows.size()) {
		return
	}
	start := s.rows.begin(0)
	for _, key := range s.keys {
		s.rows.data = key.AppendPacked(s.rows.data)
	}
	s.rows.data = s.Carry.pack(s.rows.data, env)
	s.rows.end(start)
}

// End implements Operator.
func (s *Sort) End(env *expr.Env) {
	mark, sorted := env.Arena.Mark(), make([]sortedRow, 0, 64)
	for _, packed := range s.rows.all() {
		keys := env.Arena.Values(len(s.Keys))[:len(s.Keys)]
		for i := range keys {
			keys[i], packed = value.Unpack(packed, env.Arena)
		}
		sorted = append(sorted, sortedRow{keys, packed, len(sorted)})
	}
	s.rows.clear()
	slices.SortFunc(sorted, func(a, b sortedRow) int {
		for i, key := range s.Keys {
			switch order := value.Order(a.keys[i], b.keys[i], env.Arena); {
			case order == 0:
			case key.Descending && !a.keys[i].IsNull() && !b.keys[i].IsNull():
				return -order
			default:
				return order
			}
		}
		return a.arrival - b.arrival
	})
	for _, row := range sorted {
		s.Out++
		s.Carry.replay(row.packed, env, s.Next)
	}
	env.Arena.Release(mark)
	s.Next.End(env)
}

// Number counts the rows of each window from 1, and starts again wherever the Keys change.
type Number struct {
	Step
	Keys []expr.Eval
	// Count is the number of the row in hand.
	Count       int64
	key, before []byte
}

// Push implements Operator.
func (n *Number) Push(env *expr.Env) {
	n.In++
	if n.key = appendKeys(n.key[:0], n.Keys, env); n.failed(env) {
		return
	}
	if !bytes.Equal(n.key, n.before) {
		n.Count, n.key, n.before = 0, n.before, n.key
	}
	n.Count++
	n.send(env)
}

// End implements Operator.
func (n *Number) End(env *expr.Env) {
	n.Count = 0
	n.Next.End(env)
}
