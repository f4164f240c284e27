package engine

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"time"

	"runnel/internal/store"
)

// checkpoint says that a rule's actions durably have all output of the batches up to after,
// and has the rule's state at that point. It is stored under the rule's id, big-endian:
//
//	+-----------+-------------------------------+
//	| after u64 | the chain's state, if it has  |
//	+-----------+-------------------------------+
//
// To spare the flash, a stream also has a floor, stored as 8 such bytes, that
// all of its rules have reached. A rule's own checkpoint is written only when it says more.
type checkpoint struct {
	after uint64
	state []byte
}

func (c checkpoint) write(id string) store.Write {
	return store.Write{Bucket: store.Checkpoints, Key: id, Value: append(binary.BigEndian.AppendUint64(nil, c.after), c.state...)}
}

func (e *Engine) lastCheckpoint(r *runner) checkpoint {
	var last checkpoint
	stored, err := e.options.Store.Get(store.Checkpoints, r.id)
	if e.warn("reading a checkpoint", err); len(stored) >= 8 {
		last.after = binary.BigEndian.Uint64(stored)
	}
	if len(stored) > 8 {
		last.state = stored[8:]
	}
	for _, name := range r.inletNames {
		last.after = max(last.after, e.storedFloor(name))
	}
	return last
}

// mark is where a runner stands, on its way to becoming a checkpoint.
type mark struct {
	runner *runner
	checkpoint
	// complete says that the runner's output so far is durable. Otherwise the checkpoint is its last one.
	complete bool
	// changed says that the runner has done something since its last checkpoint.
	changed bool
	// seen is the last batch that its state has seen.
	seen  uint64
	syncs []func() error
}

func (r *runner) lastMark() mark {
	return mark{runner: r, checkpoint: checkpoint{after: r.committed}, seen: r.saved}
}

// mark has the runner's actions pass on all that they hold. It has the state if that
// has changed, or the runner has been cut. The caller holds the worker's mutex.
func (w *worker) mark(r *runner) mark {
	if r.blocked != nil {
		return r.lastMark()
	}
	r.settle()
	m := mark{runner: r, checkpoint: checkpoint{after: r.position}, complete: true, changed: r.dirty, seen: r.plan.Chain.LastBatch()}
	if r.lane != nil {
		m.after = r.lane.position
	}
	for i := 0; r.dirty && i < len(r.actions); i++ {
		sync, err := r.actions[i].sink.Checkpoint(r.committed)
		if err != nil {
			w.blockForCheckpoint(r, r.actions[i].fault(err))
			return w.mark(r)
		}
		m.syncs = append(m.syncs, sync)
	}
	for _, s := range r.spills {
		if r.dirty && s.file != nil {
			m.syncs = append(m.syncs, s.sync)
		}
	}
	if r.dirty = false; (m.seen != r.saved || r.lane == nil) && !w.engine.options.Once {
		m.state = r.plan.Chain.Save()
	}
	return m
}

func (w *worker) blockForCheckpoint(r *runner, err error) {
	if r.lane == nil { // it has been cut, and must not be tried again
		r.blocked = err
		return
	}
	w.block(r, err)
	w.wake.Ring()
}

// syncMarks makes the runners' output durable, while they go on working.
func (e *Engine) syncMarks(runners []*runner) []mark {
	marks := make([]mark, 0, len(runners))
	for w, own := range byWorker(runners) {
		w.mu.Lock()
		for _, r := range own {
			marks = append(marks, w.mark(r))
		}
		w.mu.Unlock()
	}
	var errPositions error
	if len(marks) > 0 {
		errPositions = e.syncPositions()
	}
	for i, m := range marks {
		err := errPositions
		for _, sync := range m.syncs {
			err = errors.Join(err, sync())
		}
		if r := m.runner; err != nil {
			e.warn("syncing the output of rule "+r.id, err)
			marks[i] = r.lastMark()
			r.markDirty()
		}
	}
	return marks
}

// savePause spaces out the checkpoints of a large state, which would wear the flash more than a longer replay costs.
func savePause(size int) time.Duration {
	const smallState, bytesPerSecond, longestPause = 256 << 10, 32 << 10, 10 * time.Minute
	return min(time.Duration((size-smallState)/bytesPerSecond)*time.Second, longestPause)
}

func (r *runner) noteCheckpoint(m mark) {
	r.worker.mu.Lock()
	defer r.worker.mu.Unlock()
	if r.committed, r.saved = m.after, m.seen; m.state != nil {
		r.savedAt, r.savePause = time.Now(), savePause(len(m.state))
	}
}

func (r *runner) markDirty() {
	r.worker.mu.Lock()
	defer r.worker.mu.Unlock()
	r.dirty = true
}

// checkpoint records where all rules stand, and trims the journals. The caller holds change.
// Unless it is urgent, it can leave out a rule with a large state, and a stream with many positions.
func (e *Engine) checkpoint(urgent bool) error {
	marks := e.markAll(urgent)
	floors := e.floorsOf(marks)
	if !urgent {
		e.holdFloors(floors)
	}
	raised := risen(floors)
	if err := e.commitMarks(marks, floors, raised); err != nil {
		for _, m := range marks {
			if m.changed {
				m.runner.markDirty()
			}
		}
		return err
	}
	for _, m := range marks {
		m.runner.noteCheckpoint(m)
	}
	for in, floor := range raised {
		in.floor = floor
		e.warn("trimming the journal", in.journal.Trim(in.needless()))
	}
	return nil
}

// markAll gives the runners that are due a new mark, and the others their last.
func (e *Engine) markAll(urgent bool) []mark {
	var due []*runner
	var unchanged []mark
	for _, w := range e.workers {
		for r := range w.runners {
			if urgent || r.savePause <= 0 || time.Since(r.savedAt) >= r.savePause {
				due = append(due, r)
			} else {
				unchanged = append(unchanged, r.lastMark())
				e.checkpoints.request(false)
			}
		}
	}
	return append(e.syncMarks(due), unchanged...)
}

func lowestMarks(marks []mark) map[*inlet]uint64 {
	floors := map[*inlet]uint64{}
	for _, m := range marks {
		for _, in := range m.runner.worker.inlets {
			if floor, known := floors[in]; !known || m.after < floor {
				floors[in] = m.after
			}
		}
	}
	return floors
}

// floorsOf returns for each inlet the batch that all of its rules have reached.
func (e *Engine) floorsOf(marks []mark) map[*inlet]uint64 {
	floors := lowestMarks(marks)
	for _, in := range e.inlets {
		if len(in.readers()) == 0 {
			floors[in] = in.journal.Last() // it is only followed
		}
	}
	return floors
}

// risen returns the floors that are worth a write.
func risen(floors map[*inlet]uint64) map[*inlet]uint64 {
	floors = maps.Clone(floors)
	maps.DeleteFunc(floors, func(in *inlet, floor uint64) bool { return min(floor, in.journal.Last()) <= in.floor })
	return floors
}

// commitMarks stores a checkpoint. Once every rule has one, a power cut before it is dealt with.
func (e *Engine) commitMarks(marks []mark, floors, raised map[*inlet]uint64) error {
	if err := e.syncReplays(floors); err != nil {
		return err
	}
	var writes []store.Write
	recovered := e.powerLost.Load()
	for _, m := range marks {
		if m.state != nil || m.changed && slices.ContainsFunc(m.runner.worker.inlets, func(in *inlet) bool { return m.after > floors[in] }) {
			writes = append(writes, m.write(m.runner.id))
		}
		recovered = recovered && m.complete
	}
	for in, floor := range raised {
		more, err := in.floorWrites(floor)
		if writes = append(writes, more...); err != nil {
			return err
		}
	}
	if recovered {
		writes = append(writes, e.bootWrite())
	}
	err := e.options.Store.Commit(writes)
	if err == nil && recovered {
		e.powerLost.Store(false)
	}
	return err
}

// syncReplays syncs the journals in which a rule is still replaying an earlier run. Its sinks are ahead of
// its state there, and a checkpoint makes all that they have final, so the batches between must not be lost.
func (e *Engine) syncReplays(floors map[*inlet]uint64) (err error) {
	for in, floor := range floors {
		if floor < e.epochStart() {
			err = errors.Join(err, in.journal.Sync())
		}
	}
	return err
}
