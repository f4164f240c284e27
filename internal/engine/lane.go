package engine

import (
	"slices"
	"strings"
	"time"

	"runnel/internal/codec"
	"runnel/internal/journal"
	"runnel/operators"
	"runnel/sql/value"
)

// progress is how far a lane or a runner has got.
type progress struct {
	// position is the batch in hand, or else one up to which there is nothing left to read.
	position uint64
	// messages counts for each input. A runner in a lane keeps only its difference from the lane's count.
	messages []int64
	// taken counts the messages of all inputs up to position, from the start of their journals.
	taken int64
	// arrived is when the last batch was received, and latency how long after that it was done.
	arrived time.Time
	latency time.Duration
}

// lane is the runners that are at the same place in the journals, and so share one decoding of each payload.
// Mostly a worker has one lane. A runner that has been held up catches up in a lane of its own, and heavy ones are spread over several.
type lane struct {
	progress
	inputs  []laneInput
	runners []*runner
	// touched has the runners that the batch in hand gave output.
	touched []*runner
	crowd   operators.Crowd
	// changes counts the runners that have come or gone since the decoders were last dropped.
	changes int
	scratch value.Arena
	// ran is the size of the batch that it has just run, or 0 if there was none, perhaps for a failure to read.
	ran     int
	failure error
	effort  effort
	// heavy counts the batches in a row that would have been worth a split.
	heavy int
	// timing says that the batch in hand is timed.
	timing bool
	// opened counts the rows of the batch in hand whose members were read.
	opened int
	// waiting says that the next batch needs rows that its one runner's tables do not have yet.
	waiting bool
	// decoding is the batch whose rows are on their way through the runners, and decodingInput is where it is from.
	decoding      *journal.Batch
	decodingInput int
}

type laneInput struct {
	reader *journal.Reader
	// next has been read and waits for its turn.
	next *journal.Batch
	// decoder is nil after many of the lane's runners have changed.
	decoder *codec.Decoder
}

func newLane(inlets []*inlet, position uint64) *lane {
	l := &lane{progress: progress{position: position, messages: make([]int64, len(inlets))}}
	for _, in := range inlets {
		l.inputs = append(l.inputs, laneInput{reader: in.journal.NewReader(position)})
		taken, _ := in.journal.CountUpTo(position) // the lane's own reader meets any error too
		l.taken += taken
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
	l.noteChange()
	inputs := make([]*operators.Input, len(l.inputs))
	for i, input := range l.inputs {
		r.messages[i] -= l.messages[i]
		if inputs[i] = &r.inputs[i].Input; input.decoder != nil {
			for _, column := range r.inputs[i].Columns {
				input.decoder.Want(column)
			}
		}
	}
	l.crowd.Add(r.plan.Chain, inputs)
}

func (l *lane) remove(r *runner) {
	l.crowd.Remove(r.plan.Chain)
	r.progress, r.lane, l.runners = r.current(), nil, without(l.runners, r)
	l.noteChange()
}

// move gives the runners from an index on to a lane at the same position.
func (l *lane) move(from int, to *lane) {
	moved := slices.Clone(l.runners[from:])
	for _, r := range slices.Backward(moved) {
		l.remove(r)
	}
	for _, r := range moved {
		to.add(r)
	}
}

// noteChange starts afresh once a part of the runners has changed, so that one change costs no more among many rules than among few.
func (l *lane) noteChange() {
	if l.changes++; 8*l.changes < len(l.runners) {
		return
	}
	for i := range l.inputs {
		l.inputs[i].decoder = nil
	}
	l.crowd.Regroup()
	l.changes = 0
}

// settle comes before a look at a runner's steps or state.
func (r *runner) settle() {
	if r.lane != nil {
		r.lane.crowd.Settle(r.plan.Chain)
	}
}

// without searches from the end, so that emptying a lane does not take quadratic time.
func without(runners []*runner, r *runner) []*runner {
	for i, other := range slices.Backward(runners) {
		if other == r {
			return slices.Delete(runners, i, i+1)
		}
	}
	return runners
}

// due returns when a runner may next need a batch, or zero.
func (l *lane) due(now time.Time) time.Time {
	if l.waiting {
		return time.Time{}
	}
	return l.crowd.Due(now)
}

// current returns a runner's progress, with its lane's counted in.
func (r *runner) current() progress {
	current := r.progress
	if l := r.lane; l != nil {
		current.position, current.taken, current.messages = l.position, l.taken, slices.Clone(r.messages)
		for i, count := range l.messages {
			current.messages[i] += count
		}
		if l.arrived.After(r.arrived) && slices.Max(current.messages) > 0 {
			current.arrived, current.latency = l.arrived, l.latency
		}
	}
	return current
}

// run touches only the lane and its runners.
func (l *lane) run(horizon uint64, jsonDepth int) {
	if l.effort = (effort{}); len(l.runners) > 0 {
		l.ran, l.failure = l.advance(horizon, jsonDepth)
	}
	if l.heavy++; !l.effort.exceeds(splitRatio) {
		l.heavy = 0
	}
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
		l.position, l.taken = max(l.position, horizon), max(l.taken, l.readersCount())
		return 0, nil
	}
	input := &l.inputs[first]
	batch := input.next
	if input.decoder == nil {
		input.decoder = l.newDecoder(first, jsonDepth)
	}
	r := l.runners[0]
	if l.waiting = r.feeder != nil && !r.feeder.Ready(r.inputs[first], batch.Seq, batch, input.decoder); l.waiting {
		return 0, nil
	}
	input.next = nil
	l.position, l.arrived, l.taken = batch.Seq, batch.Time, l.taken+int64(batch.Count)
	l.crowd.Begin(operators.Batch{Seq: batch.Seq, Time: batch.Time, Scratch: &l.scratch})
	if l.messages[first] += int64(batch.Count); batch.Count > 0 {
		l.decode(first, batch)
	} else {
		l.finish(string(batch.Note()))
	}
	l.scratch.Shrink()
	return batch.Size(), nil
}

func (l *lane) decode(input int, batch *journal.Batch) {
	decoder := l.inputs[input].decoder
	l.decoding, l.decodingInput, l.opened = batch, input, 0
	if l.timing = batch.Count >= timedBatch; l.timing {
		defer func(began time.Time) { l.effort.decoding = time.Since(began) - l.effort.rules }(time.Now())
	}
	decoder.Decode(batch)
	// Opening a row as it is decoded costs about a third of opening it later.
	decoder.OpenRows(3*l.opened > batch.Count)
	l.decoding = nil
}

func (l *lane) process(rows []value.Row) {
	if l.timing {
		defer func(began time.Time) { l.effort.rules += time.Since(began) }(time.Now())
	}
	l.crowd.Process(l.decodingInput, rows)
}

// readersCount includes the messages that damage made the readers skip.
func (l *lane) readersCount() (count int64) {
	for _, input := range l.inputs {
		if count += input.reader.Count(); input.next != nil {
			count -= int64(input.next.Count)
		}
	}
	return count
}

// finish closes the windows of the rules whose ids a mark lists.
func (l *lane) finish(note string) {
	if note == "" {
		return
	}
	ids := strings.Fields(note)
	for _, r := range l.runners {
		if _, listed := slices.BinarySearch(ids, r.id); listed {
			for l.crowd.Drain(r.plan.Chain) {
				continue
			}
		} else if id, drains := strings.CutPrefix(note, drainNote); drains && id == r.id {
			r.draining = l.crowd.Drain(r.plan.Chain)
		}
	}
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
	return codec.NewDecoder(l.runners[0].inputs[input].Stream, columns, jsonDepth, l.process)
}
