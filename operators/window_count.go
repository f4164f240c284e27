package operators

import "runnel/sql/expr"

// Count is a window of the last Size rows, at each multiple of Every once so many have come.
// A pane is labelled with the number of the row that ends its last window.
// A partition's times are those of the first rows of its open windows.
type Count struct {
	Size, Every int64
	// Partial also sends the first windows, which have fewer rows.
	Partial bool
}

// Overlaps implements Shape.
func (c *Count) Overlaps() bool { return c.Size > c.Every }

func (c *Count) push(w *Window, p *partition, env *expr.Env) {
	p.rows++
	lastEnd := p.rows + c.Size - 1
	if w.keep(p, env, lastEnd-lastEnd%c.Every); lastEnd%c.Every == 0 {
		w.remember(p, env.Time)
	}
	if p.rows%c.Every != 0 || p.rows < c.Size && !c.Partial {
		return
	}
	start := p.first
	if p.rows >= c.Size {
		start = w.recall(p)
	}
	if w.emit(p, env, start, env.Time, p.rows); c.Overlaps() {
		p.content.evict(p.rows+1, env.Arena)
	} else {
		w.reset(p)
	}
}

// TimedCount is a window of the last Size rows, once Every have come since it was last sent, or Timeout after the first of those.
// A pane is one row, unless it Tumbles. A partition's cut counts the rows that have not been sent.
// If it slides, its times are the births of the rows in the window, of which the partition has the first.
type TimedCount struct {
	Size, Every, Timeout int64
	Tumbles              bool
}

// Overlaps implements Shape.
func (c *TimedCount) Overlaps() bool { return !c.Tumbles }

func (c *TimedCount) push(w *Window, p *partition, env *expr.Env) {
	if p.born == 0 {
		p.cut = 0
	}
	if p.rows++; c.Tumbles {
		w.keep(p, env, 0)
	} else {
		w.keep(p, env, p.rows)
		if w.remember(p, w.birth()); p.rows > c.Size {
			w.recall(p)
			w.rebirth(p, p.times.first())
		}
	}
	if p.cut++; p.cut == c.Every {
		c.close(w, p, env, env.Time)
	} else if p.cut == 1 {
		w.schedule(p, env.Time+c.Timeout)
	}
}

func (c *TimedCount) expire(w *Window, p *partition, env *expr.Env) { c.close(w, p, env, p.due) }

func (c *TimedCount) close(w *Window, p *partition, env *expr.Env, end int64) {
	if c.Tumbles {
		w.emit(p, env, p.first, end, 0)
		w.reset(p)
		return
	}
	w.emit(p, env, p.first, end, p.rows-c.Size+1)
	p.content.evict(p.rows-c.Size+2, env.Arena)
	w.schedule(p, never)
	p.cut = 0
}
