package operators

import (
	"bufio"
	"bytes"
	"container/heap"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"runnel/internal/persist"
	"runnel/sql/expr"
	"runnel/sql/value"
)

// largestRun bounds what a WholeSort keeps in memory, and sliceSize what a Drain sends.
const largestRun, sliceSize = 4 << 20, 256 << 10

// Drainer is an operator that holds its rows until the input has ended.
type Drainer interface {
	// Drain sends some of them, and reports whether there were any.
	Drain(env *expr.Env) bool
}

// Spill is room on disk. What is written there must be durable before the state that counts on it.
type Spill interface {
	io.ReaderAt
	io.WriterAt
}

// WholeSort is a Sort of all of a finite input. It writes sorted runs to its Spill, and merges them at the end.
// A run is records, each after its size as a uvarint.
type WholeSort struct {
	Sort
	// Spill may be nil.
	Spill Spill

	scratch  runScratch
	written  int64
	failures int
	runs     []*run
	// last is the run of the rows that were in memory at the end. From then on merging has the runs with rows left.
	last     []byte
	draining bool
	merging  *runHeap
}

// runScratch serves one run after the other, which spares the collector.
type runScratch struct {
	sortRoom
	arena value.Arena
	run   []byte
}

type run struct {
	// offset is that of the head, or of the end if there is none.
	offset, end int64
	inMemory    bool

	reader *bufio.Reader
	head   sortedRow
	size   int64
	arena  value.Arena
}

// Push implements Operator.
func (s *WholeSort) Push(env *expr.Env) {
	if s.In++; s.evaluate(env) {
		s.keep(env)
	}
}

// End implements Operator.
func (*WholeSort) End(*expr.Env) {}

func (s *WholeSort) runSize() int { return int(min(s.chain.limit/16, largestRun)) }

func (s *WholeSort) keep(env *expr.Env) {
	// While the disk is full the rows stay in memory, and it is tried again now and then.
	if s.Spill != nil && s.rows.size() >= (s.failures+1)*s.runSize() {
		if s.failures++; s.spill() == nil {
			s.failures = 0
		}
	}
	if (s.Spill == nil || s.failures > 0) && s.full() {
		return
	}
	s.Waiting++
	s.hold(s.add(env))
}

// sortedRun returns the rows in memory as a run.
func (s *WholeSort) sortedRun() []byte {
	c := &s.scratch
	c.arena.Reset()
	c.run = slices.Grow(c.run[:0], s.rows.size())
	for _, row := range s.sorted(&c.sortRoom, &c.arena) {
		c.run = append(binary.AppendUvarint(c.run, uint64(len(row.record))), row.record...)
	}
	return c.run
}

func (s *WholeSort) spill() error {
	data := s.sortedRun()
	if _, err := s.Spill.WriteAt(data, s.written); err != nil {
		return err
	}
	s.runs = append(s.runs, &run{offset: s.written, end: s.written + int64(len(data))})
	s.written += int64(len(data))
	s.hold(-s.rows.size())
	s.rows.data = s.rows.data[:0]
	return nil
}

// Drain implements Drainer.
func (s *WholeSort) Drain(env *expr.Env) bool {
	if !s.draining && s.rows.size() == 0 && len(s.runs) == 0 {
		return false
	}
	if !s.draining {
		s.last, s.draining = s.sortedRun(), true
		s.scratch = runScratch{}
		s.runs = append(s.runs, &run{end: int64(len(s.last)), inMemory: true})
		s.hold(len(s.last) - s.rows.size())
		s.rows.clear()
	}
	if s.merging == nil {
		s.openRuns()
	}
	for sent := int64(0); sent < sliceSize && len(s.merging.runs) > 0; {
		first := s.merging.runs[0]
		sent, s.Out, s.Waiting = sent+first.size, s.Out+1, max(0, s.Waiting-1)
		first.offset += first.size
		s.Carry.replay(first.head.packed, env, s.Next)
		if s.advance(first) {
			heap.Fix(s.merging, 0)
		} else {
			heap.Pop(s.merging)
		}
	}
	if len(s.merging.runs) == 0 {
		s.hold(-len(s.last))
		s.runs, s.last, s.draining, s.merging = nil, nil, false, nil
	}
	return true
}

func (s *WholeSort) openRuns() {
	const smallestBuffer = 1 << 10
	s.merging = &runHeap{sort: &s.Sort, arena: new(value.Arena)}
	for i, r := range s.runs {
		from := io.ReaderAt(s.Spill)
		if r.inMemory {
			from = bytes.NewReader(s.last)
		}
		r.reader = bufio.NewReaderSize(io.NewSectionReader(from, r.offset, r.end-r.offset), max(s.runSize()/len(s.runs), smallestBuffer))
		if r.head.arrival = i; s.advance(r) {
			s.merging.runs = append(s.merging.runs, r)
		}
	}
	heap.Init(s.merging)
}

// advance reads a run's next row, and reports whether it has one.
func (s *WholeSort) advance(r *run) bool {
	if r.offset == r.end {
		return false
	}
	size, err := binary.ReadUvarint(r.reader)
	record := r.head.record[:0]
	if err == nil && size > uint64(r.end-r.offset) {
		err = io.ErrUnexpectedEOF
	} else if err == nil {
		record = slices.Grow(record, int(size))[:size]
		_, err = io.ReadFull(r.reader, record)
	}
	if err != nil {
		s.chain.lose(&s.Step, fmt.Errorf("%d bytes of the rows on disk cannot be read: %w", r.end-r.offset, err))
		r.offset = r.end
		return false
	}
	r.arena.Reset()
	var prefix [binary.MaxVarintLen64]byte
	r.head, r.size = s.open(record, r.head.arrival, &r.arena), int64(binary.PutUvarint(prefix[:], size))+int64(size)
	return true
}

// Persist saves or restores its state.
func (s *WholeSort) Persist(c *persist.Codec) {
	s.rows.persist(c, &s.Step)
	c.Int(&s.written, &s.Waiting)
	c.Bool(&s.draining)
	persist.List(c, &s.runs, func(r **run) {
		if c.Restoring() {
			*r = new(run)
		}
		c.Int(&(*r).offset, &(*r).end)
		c.Bool(&(*r).inMemory)
	})
	if c.Bytes(&s.last); c.Restoring() {
		s.hold(len(s.last))
	}
}

type runHeap struct {
	runs  []*run
	sort  *Sort
	arena *value.Arena
}

func (h *runHeap) Len() int      { return len(h.runs) }
func (h *runHeap) Swap(i, j int) { h.runs[i], h.runs[j] = h.runs[j], h.runs[i] }
func (h *runHeap) Push(r any)    { h.runs = append(h.runs, r.(*run)) }

func (h *runHeap) Less(i, j int) bool {
	h.arena.Reset()
	return h.sort.compare(&h.runs[i].head, &h.runs[j].head, h.arena) < 0
}

func (h *runHeap) Pop() any {
	last := h.runs[len(h.runs)-1]
	h.runs = h.runs[:len(h.runs)-1]
	return last
}
