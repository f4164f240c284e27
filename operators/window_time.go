package operators

import (
	"time"

	"runnel/sql/expr"
)

// Hopping is a window of Size that ends at every multiple of a hop. It tumbles if the two are equal.
// A pane is labelled with the end of the last window that it is in, and a partition's last is its highest label.
// If keyed windows overlap, its times are pairs: the label of a pane, and the birth that the partition has once that is gone.
type Hopping struct {
	size int64
	ends calendar
}

// NewHopping returns the shape. Its lengths are milliseconds.
func NewHopping(size, hop int64, zone *time.Location) *Hopping {
	return &Hopping{size: size, ends: calendar{step: hop, zone: zone}}
}

// Overlaps implements Shape.
func (h *Hopping) Overlaps() bool { return h.size > h.ends.step }

func (h *Hopping) lastEnd(at int64) int64 {
	if h.size == h.ends.step {
		return h.ends.after(at)
	}
	return h.ends.atOrBefore(h.ends.add(at, h.size))
}

func (h *Hopping) start(end int64) int64 {
	if h.size == h.ends.step {
		return h.ends.atOrBefore(end - 1)
	}
	return h.ends.add(end, -h.size)
}

// Admits reports whether a late row still has an open window.
func (h *Hopping) Admits(at, watermark int64) bool { return h.lastEnd(at) > watermark }

func (h *Hopping) push(w *Window, p *partition, env *expr.Env) {
	pane := h.lastEnd(env.Time)
	if pane <= w.clock {
		return // it falls between two windows
	}
	opens := p.born == 0
	if w.keep(p, env, pane); opens {
		p.last = pane
		w.schedule(p, h.ends.after(w.clock))
	} else if pane > p.last && len(w.Keys) > 0 {
		w.remember(p, p.last)
		w.remember(p, w.birth())
	}
	p.last = max(p.last, pane)
}

func (h *Hopping) expire(w *Window, p *partition, env *expr.Env) {
	end := p.due
	if w.emit(p, env, h.start(end), end, end); p.last <= end {
		w.reset(p)
		return
	}
	p.content.evict(end+1, env.Arena)
	for p.times.first() <= end {
		w.recall(p)
		w.rebirth(p, w.recall(p))
	}
	w.schedule(p, h.ends.after(end))
}

// Sliding is a window around each row that passes When, or each row if that is nil.
// A pane is a millisecond, and a partition's times are the triggers that wait for their Delay.
type Sliding struct {
	Size, Delay int64
	When        expr.Test
	// AwaitsTies has a trigger without a Delay wait for the other rows of its time that the Sorter holds.
	AwaitsTies bool
}

// Overlaps implements Shape.
func (*Sliding) Overlaps() bool { return true }

func (s *Sliding) push(w *Window, p *partition, env *expr.Env) {
	at, triggers := env.Time, s.When == nil || s.When(env)
	if w.failed(env) {
		return
	}
	p.content.evict(min(at, p.times.first())-s.Size, env.Arena)
	switch w.keep(p, env, at); {
	case !triggers:
	case s.Delay == 0 && !s.AwaitsTies:
		w.emit(p, env, at-s.Size, at, at-s.Size)
	case !w.full():
		w.remember(p, at)
		w.schedule(p, p.times.first()+max(s.Delay, 1))
	}
}

func (s *Sliding) expire(w *Window, p *partition, env *expr.Env) {
	at, due := w.recall(p), int64(never)
	if p.times.size() > 0 {
		due = p.times.first() + max(s.Delay, 1)
	}
	w.schedule(p, due)
	w.emit(p, env, at-s.Size, at+s.Delay, at-s.Size)
}

// Session is a window that lasts until a silence longer than its timeout.
// A partition's first and last are the times of those rows.
type Session struct {
	timeout int64
	cuts    calendar
}

// NewSession returns the shape. A busy session is cut at the first multiple of
// longest that is more than longest after its start, or never if that is 0.
func NewSession(longest, timeout int64, zone *time.Location) *Session {
	return &Session{timeout: timeout, cuts: calendar{step: longest, zone: zone}}
}

// Overlaps implements Shape.
func (*Session) Overlaps() bool { return false }

func (s *Session) push(w *Window, p *partition, env *expr.Env) {
	if p.born == 0 {
		if p.cut = never; s.cuts.step > 0 {
			p.cut = s.cuts.after(s.cuts.add(env.Time, s.cuts.step))
		}
	}
	w.keep(p, env, 0)
	p.last = env.Time
	w.schedule(p, min(p.last+s.timeout+1, p.cut))
}

func (s *Session) expire(w *Window, p *partition, env *expr.Env) {
	w.emit(p, env, p.first, min(p.last+s.timeout, p.cut), 0)
	w.reset(p)
}
