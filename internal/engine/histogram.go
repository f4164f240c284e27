package engine

import (
	"math/bits"
	"time"
)

// FirstBucket is the upper bound of a Histogram's first bucket. Each other has twice that of the one before, and the last none.
const FirstBucket = 10 * time.Microsecond

// Histogram counts durations.
type Histogram struct {
	Buckets [21]int64
	Sum     time.Duration
}

func (h *Histogram) add(d time.Duration) {
	d = max(d, 1)
	h.Buckets[min(bits.Len64(uint64((d-1)/FirstBucket)), len(h.Buckets)-1)]++
	h.Sum += d
}
