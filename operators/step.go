package operators

import (
	"errors"

	"runnel/sql/expr"
)

// The ways to lose a row that are counted apart.
var (
	ErrStateLimit = errors.New("the rule's state has reached limits.stateSize")
	ErrLate       = errors.New("the row is late")
	ErrTimestamp  = errors.New("the row has no usable timestamp")
)

// Operator is a step of a rule.
type Operator interface {
	// Push borrows the row until it returns, and leaves it in env.Slots.
	Push(env *expr.Env)
	// End follows the last row of a window.
	End(env *expr.Env)
}

// Step names an operator, counts its rows, and leads to the next.
type Step struct {
	// Kind is the last part of its name in the status, such as "filter".
	Kind    string
	In, Out int64
	// Held is the bytes of its state.
	Held int64
	// Waiting counts the rows that it has taken and not yet sent.
	Waiting int64
	Next    Operator
	// Rescue, if it is set, gets the rows that fail, which are then not lost.
	Rescue *Rescue
	chain  *Chain
}

// End implements Operator for those that hold nothing back.
func (s *Step) End(env *expr.Env) { s.Next.End(env) }

func (s *Step) send(env *expr.Env) {
	s.Out++
	s.Next.Push(env)
}

func (s *Step) lose(err error) {
	if s.Rescue == nil || s.chain.quiet {
		s.chain.lose(s, err)
	} else {
		s.Rescue.take(err)
	}
}

// failed loses the row if an expression has failed on it.
func (s *Step) failed(env *expr.Env) bool {
	if env.Err != nil {
		s.lose(env.Err)
		env.Err = nil
		return true
	}
	return false
}

// hold accounts for state that is added or, if negative, given up.
func (s *Step) hold(bytes int) {
	s.Held += int64(bytes)
	s.chain.held += int64(bytes)
}

// atLimit reports whether its state may not grow. A small share is always allowed,
// since keys that another operator never gives up would otherwise silence the rule for good.
func (s *Step) atLimit() bool { return s.chain.held >= s.chain.limit && s.Held >= s.chain.limit/8 }

// full loses the row if the state may not grow.
func (s *Step) full() bool {
	if s.atLimit() {
		s.lose(ErrStateLimit)
		return true
	}
	return false
}

// overflows reports whether the result in the making is lost for its size. A buffer that lives only
// while a window is sent has the whole limit to itself, since the window's state may have used it up.
func (s *Step) overflows(buffered int) bool {
	s.chain.overflowed = s.chain.overflowed || int64(buffered) > s.chain.limit
	return s.chain.overflowed
}

// entrySize is about what a key costs in a map, beside its text.
const entrySize = 96

func appendKeys(dst []byte, keys []expr.Eval, env *expr.Env) []byte {
	for _, key := range keys {
		dst = key(env).AppendKey(dst, env.Arena)
	}
	return dst
}
