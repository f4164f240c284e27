package outbox

import (
	"slices"
	"sync"
	"sync/atomic"
)

// Budget is the disk space that all running outboxes share.
type Budget struct {
	MaxSize int64
	// WhenFull is for the actions that do not say.
	WhenFull string
	// DeadLetterSize bounds each action's dead letters.
	DeadLetterSize int64

	// held is the part of used that cannot be taken back, since its outboxes block.
	used, held atomic.Int64
	// keptOpen counts the outboxes whose files stay open between messages.
	keptOpen atomic.Int32

	mu    sync.Mutex
	boxes []*backlog
}

// Usage returns the bytes in the running outboxes, and the most that they may hold.
func (b *Budget) Usage() (used, most int64) { return b.used.Load(), b.MaxSize }

// segmentSize is also how much is given up at a time.
func (b *Budget) segmentSize() int64 { return min(b.MaxSize/64, 2<<20) }

// keepOpen reports whether one more outbox may keep its files open. There can be thousands, and opening costs more than writing.
func (b *Budget) keepOpen() bool {
	const most = 64
	if b.keptOpen.Add(1) > most {
		b.keptOpen.Add(-1)
		return false
	}
	return true
}

func (b *Budget) join(o *backlog) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.boxes = append(b.boxes, o)
}

func (b *Budget) leave(o *backlog) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.boxes = slices.DeleteFunc(b.boxes, func(other *backlog) bool { return other == o })
	b.resize(o, 0)
}

// resize notes an outbox's size on disk.
func (b *Budget) resize(o *backlog, size int64) {
	was := o.size.Swap(size)
	if o.blocks {
		// It has more than half only from other settings, and the others must not pay for that.
		size, was = min(size, b.MaxSize/2), min(was, b.MaxSize/2)
		b.held.Add(size - was)
	}
	b.used.Add(size - was)
}

// crowds reports whether an outbox is so large that rows which wait for their batch could come to cost it output.
func (b *Budget) crowds(o *backlog) bool {
	size := o.size.Load()
	if size <= b.segmentSize() {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return size*4*int64(len(b.boxes)) >= b.MaxSize-b.held.Load()
}

// makeRoom has the outbox that is furthest behind give up its oldest output, until there is room for
// another to write. It reports false if that one must wait instead. An outbox that keeps up always has room.
func (b *Budget) makeRoom(writer *backlog) bool {
	// One that blocks never gives room back, so it leaves as much as it takes.
	if size := writer.size.Load(); writer.blocks && size > b.segmentSize() && size >= b.MaxSize-b.held.Load() {
		return false
	}
	if b.used.Load() < b.MaxSize {
		return true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for b.used.Load() >= b.MaxSize {
		largest := writer
		for _, o := range b.boxes {
			if !o.blocks && o.size.Load() > largest.size.Load() {
				largest = o
			}
		}
		switch {
		case largest.size.Load() <= b.segmentSize():
			return true
		case largest.blocks:
			return false
		}
		largest.giveUpOldest()
	}
	return true
}
