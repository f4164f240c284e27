package engine

import (
	"slices"
	"time"

	"runnel/internal/codec"
	"runnel/internal/journal"
	"runnel/sql/value"
)

// progress is how far a lane or a runner has got.
type progress struct {
	// position is the batch in hand, or else one up to which there is nothing left to read.
	position uint64
	// messages counts for each input. A runner in a lane keeps only its difference from the lane's count.
	messages []int64
	// arrived is when the last batch was received, and latency how long after that it was done.
	arrived time.Time
	latency time.Duration
}

// lane is the runners that are at the same place in the journals, and so share one decoding of each payload.
// Mostly a worker has one lane. A runner that has been held up catches up in a lane of its own.
type lane struct {
	progress
	inputs  []laneInput
	runners []*runner
	// touched has the runners that the batch in hand gave output.
	touched []*runner
	scratch value.Arena
}

type laneInput struct {
	reader *journal.Reader
	// next has been read and waits for its turn.
	next *journal.Batch
	// decoder is nil after the lane's runners have changed.
	decoder *codec.Decoder
}

func newLane(inlets []*inlet, position uint64) *lane {
	l := &lane{progress: progress{position: position, messages: make([]int64, len(inlets))}}
	for _, in := range inlets {
		l.inputs = append(l.inputs, laneInput{reader: in.journal.NewReader(position)})
	}
	return l
}

func (l *lane) close() {
	for _, input := range l.inputs {
		input.reader.Close()
	}
}

func (l *lane) add(r *runner) {
	r.lane, l.runners = l, append(l.runners, r)
	for i := range l.inputs {
		r.messages[i] -= l.messages[i]
		l.inputs[i].decoder = nil
	}
}

func (l *lane) remove(r *runner) {
	r.progress, r.lane = r.current(), nil
	// From the end, so that emptying a lane does not take quadratic time.
	for i, other := range slices.Backward(l.runners) {
		if other == r {
			l.runners = slices.Delete(l.runners, i, i+1)
			break
		}
	}
	for i := range l.inputs {
		l.inputs[i].decoder = nil
	}
}

// current returns a runner's progress, with its lane's counted in.
func (r *runner) current() progress {
	current := r.progress
	if l := r.lane; l != nil {
		current.position, current.messages = l.position, slices.Clone(r.messages)
		for i, count := range l.messages {
			current.messages[i] += count
		}
		if l.arrived.After(r.arrived) && slices.Max(current.messages) > 0 {
			current.arrived, current.latency = l.arrived, l.latency
		}
	}
	return current
}

// advance runs the next batch up to the horizon through the runners, and returns its size, or 0 if there is none.
// Every batch up to the horizon must be in its journal, or the order of two streams could differ in a replay.
func (l *lane) advance(horizon uint64, jsonDepth int) (size int, err error) {
	first := -1
	for i := range l.inputs {
		input := &l.inputs[i]
		if input.next == nil {
			if input.next, err = input.reader.Next(); err != nil {
				return 0, err
			}
		}
		if input.next != nil && input.next.Seq <= horizon && (first < 0 || input.next.Seq < l.inputs[first].next.Seq) {
			first = i
		}
	}
	if first < 0 {
		l.position = max(l.position, horizon)
		return 0, nil
	}
	input := &l.inputs[first]
	batch := input.next
	if input.next = nil; input.decoder == nil {
		input.decoder = l.newDecoder(first, jsonDepth)
	}
	l.position, l.arrived = batch.Seq, batch.Time
	l.messages[first] += int64(batch.Count)
	input.decoder.Decode(batch)
	l.scratch.Shrink()
	return batch.Size(), nil
}

func (l *lane) newDecoder(input, jsonDepth int) *codec.Decoder {
	columns := func(yield func(*value.Column) bool) {
		for _, r := range l.runners {
			for _, column := range r.inputs[input].Columns {
				if !yield(column) {
					return
				}
			}
		}
	}
	return codec.NewDecoder(l.runners[0].inputs[input].Stream, columns, jsonDepth, func(rows []value.Row) {
		for _, r := range l.runners {
			r.plan.Chain.Context().Batch, r.plan.Chain.Context().Now = l.position, l.arrived
			r.plan.Chain.Process(&r.inputs[input].Input, rows, &l.scratch)
		}
	})
}
