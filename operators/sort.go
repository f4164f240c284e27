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
	keys []value.Value
	// record has the packed keys, and then packed has the row.
	record, packed []byte
	arrival        int
}

// Push implements Operator.
func (s *Sort) Push(env *expr.Env) {
	if s.In++; s.evaluate(env) && !s.overflows(s.rows.size()) {
		s.add(env)
	}
}

// evaluate sets the keys, and reports whether it could.
func (s *Sort) evaluate(env *expr.Env) bool {
	s.keys = s.keys[:0]
	for _, key := range s.Keys {
		s.keys = append(s.keys, key.Eval(env))
	}
	return !s.failed(env)
}

// add returns the bytes that the row takes.
func (s *Sort) add(env *expr.Env) int {
	start := s.rows.begin(0)
	for _, key := range s.keys {
		s.rows.data = key.AppendPacked(s.rows.data)
	}
	s.rows.data = s.Carry.pack(s.rows.data, env)
	return s.rows.end(start)
}

func (s *Sort) open(record []byte, arrival int, arena *value.Arena) sortedRow {
	row := sortedRow{arena.Values(len(s.Keys))[:len(s.Keys)], record, record, arrival}
	for i := range row.keys {
		row.keys[i], row.packed = value.Unpack(row.packed, arena)
	}
	return row
}

func (s *Sort) compare(a, b *sortedRow, arena *value.Arena) int {
	for i, key := range s.Keys {
		switch order := value.Order(a.keys[i], b.keys[i], arena); {
		case order == 0:
		case key.Descending && !a.keys[i].IsNull() && !b.keys[i].IsNull():
			return -order
		default:
			return order
		}
	}
	return a.arrival - b.arrival
}

// sortRoom is the memory that sorting needs beside the rows.
type sortRoom struct {
	rows   []sortedRow
	sorted []*sortedRow
}

// sorted returns the rows, which borrow the queue and the room.
func (s *Sort) sorted(room *sortRoom, arena *value.Arena) []*sortedRow {
	count := 0
	for range s.rows.all() {
		count++
	}
	room.rows, room.sorted = slices.Grow(room.rows[:0], count), slices.Grow(room.sorted[:0], count)
	for _, record := range s.rows.all() {
		room.rows = append(room.rows, s.open(record, len(room.rows), arena))
		room.sorted = append(room.sorted, &room.rows[len(room.rows)-1])
	}
	slices.SortFunc(room.sorted, func(a, b *sortedRow) int { return s.compare(a, b, arena) })
	return room.sorted
}

// End implements Operator.
func (s *Sort) End(env *expr.Env) {
	mark := env.Arena.Mark()
	sorted := s.sorted(new(sortRoom), env.Arena)
	s.rows.clear()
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
