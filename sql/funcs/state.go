package funcs

import (
	"slices"

	"runnel/internal/persist"
	"runnel/sql/value"
)

// StateSize is the bytes of a State, less what it keeps.
const StateSize = 64

// State is what one call of an aggregate or analytic function remembers for one key. Each function
// gives the fields its own meaning. That they all share this type is what lets operators pool,
// measure and save state without knowing the function. The zero State has seen no row.
type State struct {
	Count int64
	whole int64
	x, y  float64
	// Kept holds packed values.
	Kept  []byte
	flags int64
}

const (
	failed = 1 << iota
	notBigint
	fractional
	holdsNumber
	started
)

// Reset makes it a zero State again, and keeps a modest buffer.
func (s *State) Reset() {
	if cap(s.Kept) > 4<<10 {
		s.Kept = nil
	}
	*s = State{Kept: s.Kept[:0]}
}

// CopyFrom makes it equal to another.
func (s *State) CopyFrom(other *State) {
	own := s.Kept
	*s = *other
	s.Kept = own[:0]
	s.Kept = append(s.Kept, other.Kept...)
}

// Persist saves or restores it.
func (s *State) Persist(c *persist.Codec) {
	c.Int(&s.Count, &s.whole, &s.flags)
	c.Float(&s.x, &s.y)
	c.Bytes(&s.Kept)
}

// Fail spoils an aggregate, since a result that left out a bad value in silence would be wrong.
func (s *State) Fail(err error) {
	if !s.Failed() {
		s.flags, s.Kept = failed, append(s.Kept[:0], err.Error()...)
	}
}

// Failed reports whether it is spoilt. Then Kept is the text of the error.
func (s *State) Failed() bool { return s.flags&failed != 0 }

func (s *State) hold(v value.Value) {
	const packedNumber = 11
	s.Kept = v.AppendPacked(slices.Grow(s.Kept[:0], packedNumber))
}

// held returns the value last given to hold, or null. It outlives changes to the state.
func (s *State) held(arena *value.Arena) value.Value {
	if len(s.Kept) == 0 {
		return value.Value{}
	}
	v, _ := value.Unpack(arena.Bytes(s.Kept).Bytes(), arena)
	return v
}
