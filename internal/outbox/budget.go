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

	used  atomic.Int64
	mu    sync.Mutex
	boxes []*outbox
}

// segmentSize is also how much is given up at a time.
func (b *Budget) segmentSize() int64 { return min(b.MaxSize/64, 2<<20) }

func (b *Budget) join(o *outbox) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.boxes = append(b.boxes, o)
}

func (b *Budget) leave(o *outbox) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.boxes = slices.DeleteFunc(b.boxes, func(other *outbox) bool { return other == o })
	b.used.Add(-o.size.Swap(0))
}

// makeRoom has the outbox that is furthest behind give up its oldest output, until there is room for
// another to write. It reports false if that one must wait instead. An outbox that keeps up always has room.
func (b *Budget) makeRoom(writer *outbox) bool {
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
