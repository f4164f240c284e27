package operators

import (
	"runnel/internal/persist"
	"runnel/sql/expr"
	"runnel/sql/value"
)

// Latest keeps the latest value that is not null of each of some fields, for each key.
// It passes on a row that changes one of them, if When holds.
type Latest struct {
	Step
	Keys, Fields []expr.Eval
	// When may be nil.
	When expr.Test
	// Values are the kept ones for the row in hand.
	Values []value.Value

	key, packed []byte
	kept        map[string]*[]byte
}

// NewLatest returns one that still needs its When.
func NewLatest(step Step, keys, fields []expr.Eval) *Latest {
	return &Latest{Step: step, Keys: keys, Fields: fields, Values: make([]value.Value, len(fields)), kept: map[string]*[]byte{}}
}

// Push implements Operator.
func (l *Latest) Push(env *expr.Env) {
	l.In++
	l.key = appendKeys(l.key[:0], l.Keys, env)
	kept := l.kept[string(l.key)]
	if !l.merge(kept, env) || kept == nil && l.full() {
		return
	}
	if kept == nil {
		kept = l.insert(string(l.key))
	}
	// The values may borrow the old bytes, which so stay as they are until the next row.
	l.packed = l.packed[:0]
	for _, v := range l.Values {
		l.packed = v.AppendPacked(l.packed)
	}
	l.hold(len(l.packed) - len(*kept))
	*kept, l.packed = l.packed, *kept
	if passes := l.When == nil || l.When(env); !l.failed(env) && passes {
		l.send(env)
	}
}

// merge sets Values, and reports whether the row changes any.
func (l *Latest) merge(kept *[]byte, env *expr.Env) (changed bool) {
	var packed []byte
	if kept != nil {
		packed = *kept
	}
	for i, field := range l.Fields {
		if l.Values[i] = (value.Value{}); len(packed) > 0 {
			l.Values[i], packed = value.Unpack(packed, env.Arena)
		}
		if v := field(env); !v.IsNull() && !value.Same(v, l.Values[i], env.Arena) {
			l.Values[i], changed = v, true
		}
	}
	return changed
}

func (l *Latest) insert(key string) *[]byte {
	l.kept[key] = new([]byte)
	l.hold(entrySize + len(key))
	return l.kept[key]
}

// Persist saves or restores its state.
func (l *Latest) Persist(c *persist.Codec) {
	persist.Map(c, l.kept, func(key string, kept *[]byte) *[]byte {
		if kept == nil {
			kept = l.insert(key)
		}
		if c.Bytes(kept); c.Restoring() {
			l.hold(len(*kept))
		}
		return kept
	})
}
