package operators

import "runnel/sql/expr"

// Count is a window of the last Size rows, at each multiple of Every once so many have come.
// A pane is labelled with the number of the row that ends its last window.
// A partition's times are those of the first rows of its open windows.
type Count struct{ Size, Every int64 }

// Overlaps implements Shape.
func (c *Count) Overlaps() bool { return c.Size > c.Every }

func (c *Count) push(w *Window, p *partition, env *expr.Env) {
	p.rows++
	lastEnd := p.rows + c.Size - 1
	if w.keep(p, env, lastEnd-lastEnd%c.Every); lastEnd%c.Every == 0 {
		w.remember(p, env.Time)
	}
	if p.rows%c.Every != 0 || p.rows < c.Size {
		return
	}
	if w.emit(p, env, w.recall(p), env.Time, p.rows); c.Overlaps() {
		p.content.evict(p.rows+1, env.Arena)
	} else {
		w.reset(p)
	}
}
