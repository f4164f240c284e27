package operators

import "runnel/sql/expr"

// tap shows each row to someone on its way.
type tap struct {
	Step
	watch func(*expr.Env)
}

// Tap has each row that leaves a step shown, until remove is called. A step that nobody watches pays nothing.
func (s *Step) Tap(watch func(*expr.Env)) (remove func()) {
	added := &tap{Step: Step{Next: s.Next}, watch: watch}
	s.Next = added
	return func() {
		link := &s.Next
		for *link != added {
			link = &(*link).(*tap).Next
		}
		*link = added.Next
	}
}

func (t *tap) Push(env *expr.Env) {
	if t.watch(env); t.Next != nil {
		t.Next.Push(env)
	}
}
