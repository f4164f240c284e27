package operators

import "runnel/sql/expr"

// State is a window from a row that passes Begin to the next that passes Emit.
// Without Emit it lasts up to the next row that passes Begin, which opens another.
type State struct{ Begin, Emit expr.Test }

// Overlaps implements Shape.
func (*State) Overlaps() bool { return false }

func (s *State) push(w *Window, p *partition, env *expr.Env) {
	open, test := p.born != 0, s.Begin
	if open && s.Emit != nil {
		test = s.Emit
	}
	passes := test(env)
	if w.failed(env) || !open && !passes {
		return
	}
	closes := open && passes
	if closes && s.Emit == nil {
		s.close(w, p, env)
	}
	if w.keep(p, env, 0); closes && s.Emit != nil {
		s.close(w, p, env)
	}
}

func (*State) close(w *Window, p *partition, env *expr.Env) {
	w.emit(p, env, p.first, env.Time, 0)
	w.reset(p)
}
